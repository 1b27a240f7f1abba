package stream

import (
	"math"

	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// XACK key group id [id ...]
func xack(c *call) error {
	s, g, err := editGroup(c, c.Args.Key(), c.Args.Bytes(), engine.ToRead)
	if s == nil {
		return handler.ZeroUnless(c, err)
	}
	ids := streamIDs(c.Args.Rest())
	if err := ids.check(); err != nil {
		return err
	}
	acked := 0
	for id := range ids.all {
		if g.Ack(id) {
			acked++
			c.Dirty(1)
		}
	}
	return c.Reply.Int(acked)
}

// XACKDEL key group [KEEPREF | DELREF | ACKED] IDS numids id [id ...]
func xackdel(c *call) error {
	key := c.Args.Key()
	s, g, err := editGroup(c, key, c.Args.Bytes(), engine.ToRead)
	if err != nil {
		return err
	}
	deleted, err := deleteEach(c, s, func(id stream.ID, policy stream.RefPolicy) int {
		if !g.Ack(id) {
			return entryMissing
		}
		if c.Dirty(1); policy == stream.OnlyAcked && s.Referenced(id) {
			return entryReferenced
		}
		if policy == stream.DropRefs {
			s.DropRefs(id)
		}
		s.Delete(id)
		return entryDeleted
	})
	if deleted > 0 {
		c.Changed(key, streamEvent("xdel").Times(0))
	}
	return err
}

// A streamNack is the request of XNACK.
type streamNack struct {
	ids    streamIDs
	force  bool
	count  int64 // the delivery count to set, or -1 to keep it
	silent bool  // the last delivery does not count
}

func (n *streamNack) take(a *engine.Args) error {
	switch n.count = -1; {
	case a.Flag("SILENT"):
		n.silent = true
	case a.Flag("FATAL"):
		n.count = math.MaxInt64
	case !a.Flag("FAIL"):
		return engine.Error("ERR mode must be SILENT, FAIL, or FATAL")
	}
	for a.More() {
		switch {
		case a.Option("IDS", 1):
			count := a.IntIn(1, math.MaxInt32, "ERR numids must be a positive integer")
			if count > a.Len() {
				return engine.Error("ERR number of IDs doesn't match numids")
			}
			n.ids = a.Take(count)
		case a.Flag("FORCE"):
			n.force = true
		case a.Option("RETRYCOUNT", 1):
			if n.count = a.Int64(); n.count < 0 {
				return engine.Error("ERR Invalid RETRYCOUNT value, must be >= 0")
			}
		default:
			return engine.Errorf("ERR Unrecognized XNACK option '%s'", handler.CString(a.Bytes()))
		}
	}
	if n.ids == nil {
		a.Fail(engine.Error("ERR syntax error, expected IDS keyword"))
	}
	a.Fail(n.ids.check())
	return a.Err()
}

// XNACK key group <SILENT | FAIL | FATAL> IDS numids id [id ...] [RETRYCOUNT count] [FORCE]
func xnack(c *call) error {
	key := c.Args.Key()
	s, g, err := editExistingGroup(c, key, c.Args.Bytes(), engine.ToWrite)
	if err != nil {
		return err
	}
	var n streamNack
	if err := n.take(&c.Args); err != nil {
		return err
	}
	released := 0
	for id := range n.ids.all {
		p, pending := g.Pending(id)
		if !pending {
			if _, exists := s.Get(id); !exists || !n.force {
				continue
			}
		}
		if n.count >= 0 {
			p.DeliveryCount = n.count
		} else if n.silent {
			p.DeliveryCount = max(p.DeliveryCount-1, 0)
		}
		g.Release(id, p.DeliveryCount)
		released++
	}
	if released > 0 {
		c.Dirty(released)
		c.Wake(key)
	}
	return c.Reply.Int(released)
}

// XPENDING key group [[IDLE min-idle-time] start end count [consumer]]
func xpending(c *call) error {
	a := &c.Args
	key, name, summary := a.Key(), a.Bytes(), !a.More()
	var lo, hi stream.ID
	var minIdle int64
	var limit int
	if !summary {
		if a.Len() < 3 || a.Len() > 6 {
			return engine.ErrSyntax
		}
		if a.Flag("IDLE") {
			minIdle = a.Int64()
		}
		start, end := a.Bytes(), a.Bytes()
		limit, lo, hi = a.Int(), streamStartOf(a, start), streamEndOf(a, end)
	}
	if err := a.Err(); err != nil {
		return err
	}
	s, err := streams.Read(c, key)
	if err != nil {
		return err
	} else if s == nil || s.Group(name) == nil {
		return errNoKeyOrGroup(key, name)
	}
	g, w := s.Group(name), c.Reply
	if summary {
		return replyPendingSummary(w, g)
	}
	var consumer *stream.Consumer
	if a.More() {
		if consumer = g.Consumer(a.Bytes()); consumer == nil {
			return w.Array(0)
		}
	}
	start, n := w.Mark(), 0
	for p := range g.PendingFrom(lo, consumer) {
		if n >= limit || hi.Less(p.ID) {
			break
		}
		if isIdle(p, c.Calendar(), minIdle) {
			idle := max(c.Calendar()-p.DeliveryTime, 0)
			if p.Released() {
				idle = -1
			}
			replyPending(w, p, idle)
			n++
		}
	}
	return w.Enclose(start, (*resp.Writer).Array, n)
}

func replyPending(w *resp.Writer, p stream.Pending, time int64) {
	w.Array(4)
	replyStreamID(w, p.ID)
	w.Bulk(p.Consumer())
	w.Int64(time)
	w.Int64(p.DeliveryCount)
}

func replyPendingSummary(w *resp.Writer, g *stream.Group) error {
	w.Array(4)
	if w.Int(g.PendingCount()); g.PendingCount() == 0 {
		w.Null()
		w.Null()
		return w.NullArray()
	}
	first, last := g.PendingBounds()
	replyStreamID(w, first)
	replyStreamID(w, last)
	start, n := w.Mark(), 0
	for consumer := range g.Consumers() {
		if consumer.PendingCount() > 0 {
			w.Array(2)
			w.Bulk(consumer.Name)
			w.BulkInt(int64(consumer.PendingCount()))
			n++
		}
	}
	return w.Enclose(start, (*resp.Writer).Array, n)
}
