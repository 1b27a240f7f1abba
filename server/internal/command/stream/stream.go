package stream

import (
	"math"

	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// editStream is streams.Edit in another mode: Redis counts most work on groups as reading the key.
func editStream(c *call, key []byte, mode engine.Mode) (*stream.Stream, error) {
	var e entry
	if err := c.FindType(&e, key, stream.Type, mode); err != nil || !e.Found() {
		return nil, err
	}
	return e.Edit(stream.Type).(*stream.Stream), nil
}

// existingStream passes on the result of a lookup, but makes a missing key an error.
func existingStream(s *stream.Stream, err error) (*stream.Stream, error) {
	if err == nil && s == nil {
		err = engine.ErrNoSuchKey
	}
	return s, err
}

// countOrAll gives the most elements to reply with, for a count where zero or less means no limit.
func countOrAll(count int) int {
	if count <= 0 {
		return math.MaxInt
	}
	return count
}

// replyStreamEntry writes an entry as an array that has room for extra more elements.
func replyStreamEntry(w *resp.Writer, e stream.Entry, extra int) {
	w.Array(2 + extra)
	replyStreamID(w, e.ID)
	w.Array(2 * e.Pairs)
	for name, value := range e.Fields() {
		w.Bulk(name)
		w.Bulk(value)
	}
}

// replyStreamEntries writes an array of at most limit entries, which is at least one.
func replyStreamEntries(w *resp.Writer, s *stream.Stream, lo, hi stream.ID, limit int, reverse bool) {
	start, n := w.Mark(), 0
	write := func(e stream.Entry) bool {
		replyStreamEntry(w, e, 0)
		n++
		return n < limit
	}
	// Choosing between the iterators as values would move all this to the heap.
	if reverse {
		s.ReverseRange(lo, hi)(write)
	} else {
		s.Range(lo, hi)(write)
	}
	w.Enclose(start, (*resp.Writer).Array, n)
}

// XLEN key
func xlen(c *call) error {
	s, err := streams.Read(c, c.Args.Key())
	if s == nil {
		return handler.ZeroUnless(c, err)
	}
	return c.Reply.Int(s.Len())
}

// XRANGE key start end [COUNT count]
func xrange(c *call) error { return streamRange(c, false) }

// XREVRANGE key end start [COUNT count]
func xrevrange(c *call) error { return streamRange(c, true) }

func streamRange(c *call, reverse bool) error {
	a := &c.Args
	key, start, end := a.Key(), a.Bytes(), a.Bytes()
	if reverse {
		start, end = end, start
	}
	lo, hi, limit := streamStartOf(a, start), streamEndOf(a, end), math.MaxInt
	for a.Option("COUNT", 1) {
		limit = a.Int()
	}
	if err := a.Done(); err != nil {
		return err
	}
	s, err := streams.Read(c, key)
	switch {
	case err != nil:
		return err
	case s == nil:
		return c.Reply.Array(0)
	case limit <= 0:
		return c.Reply.NullArray()
	}
	replyStreamEntries(c.Reply, s, lo, hi, limit, reverse)
	return nil
}

// XDEL key id [id ...]
func xdel(c *call) error {
	key, ids := c.Args.Key(), streamIDs(c.Args.Rest())
	s, err := streams.Edit(c, key)
	if s == nil {
		return handler.ZeroUnless(c, err)
	}
	if err := ids.check(); err != nil {
		return err
	}
	deleted := 0
	for id := range ids.all {
		if s.Delete(id) {
			deleted++
		}
	}
	if deleted > 0 {
		c.Changed(key, streamEvent("xdel").Times(deleted))
	}
	return c.Reply.Int(deleted)
}

// What XDELEX and XACKDEL say of each ID.
const (
	entryMissing    = -1
	entryDeleted    = 1
	entryReferenced = 2
)

func takeRefPolicy(a *engine.Args) (stream.RefPolicy, bool) {
	switch {
	case a.Flag("KEEPREF"):
		return stream.KeepRefs, true
	case a.Flag("DELREF"):
		return stream.DropRefs, true
	case a.Flag("ACKED"):
		return stream.OnlyAcked, true
	}
	return stream.KeepRefs, false
}

// takeDeletions takes [KEEPREF | DELREF | ACKED] IDS numids id [id ...], in either order.
func takeDeletions(a *engine.Args) (policy stream.RefPolicy, ids streamIDs, err error) {
	for chosen := false; a.More(); {
		if !chosen {
			if policy, chosen = takeRefPolicy(a); chosen {
				continue
			}
		}
		if !a.Option("IDS", 1) {
			return 0, nil, engine.ErrSyntax
		}
		n := a.IntIn(1, math.MaxInt, "ERR Number of IDs must be a positive integer")
		if n > a.Len() {
			a.Fail(engine.Error("ERR The `numids` parameter must match the number of arguments"))
		}
		ids = a.Take(n)
	}
	if ids == nil {
		a.Fail(engine.Error("ERR IDS option is required"))
	}
	return policy, ids, a.Err()
}

// deleteEach takes the rest of XDELEX or XACKDEL, and replies with what remove says of each ID.
// It returns the number of entries that have gone. The stream may be nil.
func deleteEach(c *call, s *stream.Stream, remove func(stream.ID, stream.RefPolicy) int) (int, error) {
	policy, ids, err := takeDeletions(&c.Args)
	if err != nil {
		return 0, err
	}
	if c.Reply.Array(len(ids)); s == nil {
		for range ids {
			c.Reply.Int(entryMissing)
		}
		return 0, nil
	}
	if err := ids.check(); err != nil {
		return 0, err
	}
	before := s.Len()
	for id := range ids.all {
		c.Reply.Int(remove(id, policy))
	}
	return before - s.Len(), nil
}

// XDELEX key [KEEPREF | DELREF | ACKED] IDS numids id [id ...]
func xdelex(c *call) error {
	key := c.Args.Key()
	s, err := streams.Edit(c, key)
	if err != nil {
		return err
	}
	deleted, err := deleteEach(c, s, func(id stream.ID, policy stream.RefPolicy) int {
		dropped := policy == stream.DropRefs && s.DropRefs(id)
		switch {
		case policy == stream.OnlyAcked && s.Referenced(id):
			return entryReferenced
		case s.Delete(id):
			return entryDeleted
		case dropped:
			c.Dirty(0) // Redis does not count this, but replicas must see it
		}
		return entryMissing
	})
	if deleted > 0 {
		c.Changed(key, streamEvent("xdel").Times(deleted))
	}
	return err
}

// XSETID key last-id [ENTRIESADDED entries-added] [MAXDELETEDID max-deleted-id]
func xsetid(c *call) error {
	a := &c.Args
	key, id, added := a.Key(), takeStreamID(a), int64(-1)
	var maxDeleted stream.ID
	for a.More() {
		switch {
		case a.Option("ENTRIESADDED", 1):
			if added = a.Int64(); added < 0 {
				return engine.Error("ERR entries_added must be positive")
			}
		case a.Option("MAXDELETEDID", 1):
			if maxDeleted = takeStreamID(a); id.Less(maxDeleted) {
				a.Fail(engine.Error("ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id"))
			}
		default:
			return engine.ErrSyntax
		}
	}
	if err := a.Err(); err != nil {
		return err
	}
	s, err := existingStream(streams.Edit(c, key))
	if err != nil {
		return err
	}
	switch last, _ := s.Last(); {
	case id.Less(s.MaxDeletedID):
		return engine.Error("ERR The ID specified in XSETID is smaller than current max_deleted_entry_id")
	case id.Less(last.ID):
		return engine.Error("ERR The ID specified in XSETID is smaller than the target stream top item")
	case added >= 0 && added < int64(s.Len()):
		return engine.Error("ERR The entries_added specified in XSETID is smaller than the target stream length")
	}
	if s.LastID = id; added >= 0 {
		s.EntriesAdded = added
	}
	if !maxDeleted.IsZero() {
		s.MaxDeletedID = maxDeleted
	}
	c.Dirty(1)
	c.Notify(key, streamEvent("xsetid"))
	return c.Reply.OK()
}
