package stream

import (
	"math"

	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/release"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// A streamClaim is the terms on which XCLAIM and XAUTOCLAIM take entries.
type streamClaim struct {
	minIdle int64
	time    int64 // of the delivery
	count   int64 // the delivery count to set, or negative to count this delivery as usual
	justID  bool
	force   bool
	lastID  stream.ID
}

// claim gives the consumer p, whose entry is e, and writes that to the reply. Only an older release claims one that no longer exists.
func (m *groupMember) claim(terms *streamClaim, p stream.Pending, e stream.Entry, exists bool) {
	if m.join(); !exists {
		e.ID = p.ID
	}
	if terms.count >= 0 {
		p.DeliveryCount = terms.count
	} else if !terms.justID {
		p.DeliveryCount = oneMoreDelivery(p)
	}
	m.deliver(e.ID, terms.time, p.DeliveryCount, m.group.LastID)
	if m.call.Dirty(1); terms.justID {
		replyStreamID(m.call.Reply, e.ID)
	} else {
		replyEntryOrNull(m.call.Reply, e, exists)
	}
}

// discard takes p, whose entry has been deleted, off the pending list. A replica does the same when told to claim it.
func (m *groupMember) discard(p stream.Pending) {
	m.group.Ack(p.ID)
	m.stateClaim(p.ID, p.DeliveryTime, p.DeliveryCount, m.group.LastID)
	m.call.Dirty(1)
}

// takeClaim takes what XCLAIM has after the consumer.
func takeClaim(c *call) (terms streamClaim, ids streamIDs, err error) {
	a := &c.Args
	terms = streamClaim{minIdle: a.Int64Or("ERR Invalid min-idle-time argument for XCLAIM"), time: c.Calendar(), count: -1}
	n := 0
	for _, text := range a.All()[a.Pos():] {
		if _, ok := parseStreamID(text, 0); !ok {
			break
		}
		n++
	}
	for ids = a.Take(n); a.More(); {
		switch {
		case a.Flag("FORCE"):
			terms.force = true
		case a.Flag("JUSTID"):
			terms.justID = true
		case a.Option("IDLE", 1):
			terms.time = c.Calendar() - a.Int64Or("ERR Invalid IDLE option argument for XCLAIM")
		case a.Option("TIME", 1):
			terms.time = a.Int64Or("ERR Invalid TIME option argument for XCLAIM")
		case a.Option("RETRYCOUNT", 1):
			terms.count = a.Int64Or("ERR Invalid RETRYCOUNT option argument for XCLAIM")
		case a.Option("LASTID", 1):
			terms.lastID = takeStreamID(a)
		default:
			a.Fail(engine.Errorf("ERR Unrecognized XCLAIM option '%s'", handler.CString(a.Bytes())))
		}
	}
	if terms.time < 0 || terms.time > c.Calendar() {
		terms.time = c.Calendar()
	}
	return terms, ids, a.Err()
}

// XCLAIM key group consumer min-idle-time id [id ...] [IDLE ms] [TIME unix-time-milliseconds]
// [RETRYCOUNT count] [FORCE] [JUSTID] [LASTID lastid]
func xclaim(c *call) error {
	key := c.Args.Key()
	s, g, err := editExistingGroup(c, key, c.Args.Bytes(), engine.ToRead)
	if err != nil {
		return err
	}
	name := c.Args.Bytes()
	terms, ids, err := takeClaim(c)
	if err != nil {
		return err
	}
	moved := g.LastID.Less(terms.lastID)
	if moved {
		g.LastID = terms.lastID
	}
	c.PreventPropagation()
	m, start, n := joinGroup(c, key, s, g, name), c.Reply.Mark(), 0
	for id := range ids.all {
		p, pending := g.Pending(id)
		switch e, exists := s.Get(id); {
		case pending && !exists && !c.Lacks(release.ClaimsDropDeleted):
			m.discard(p)
			moved = false
		case pending && isIdle(p, c.Calendar(), terms.minIdle):
			m.claim(&terms, p, e, exists)
			n++
		case !pending && exists && terms.force:
			m.claim(&terms, stream.Pending{DeliveryCount: 1}, e, exists)
			n++
		}
	}
	if moved && n == 0 {
		m.statePosition()
		c.Dirty(1)
	}
	m.finish()
	return c.Reply.Enclose(start, (*resp.Writer).Array, n)
}

// XAUTOCLAIM key group consumer min-idle-time start [COUNT count] [JUSTID]
func xautoclaim(c *call) error {
	const looksPerClaim, mostClaims = 10, math.MaxInt / 16
	a, w := &c.Args, c.Reply
	key, group, name := a.Key(), a.Bytes(), a.Bytes()
	s, g, err := editGroup(c, key, group, engine.ToRead)
	terms := streamClaim{minIdle: a.Int64Or("ERR Invalid min-idle-time argument for XAUTOCLAIM"), time: c.Calendar(), count: -1}
	from, limit := streamStartOf(a, a.Bytes()), 100
	for a.More() {
		switch {
		case a.Option("COUNT", 1):
			limit = a.IntIn(1, mostClaims, "ERR COUNT must be > 0")
		case a.Flag("JUSTID"):
			terms.justID = true
		default:
			return engine.ErrSyntax
		}
	}
	if a.Fail(err); a.Err() != nil {
		return a.Err()
	} else if s == nil {
		return errNoKeyOrGroup(key, group)
	}
	c.PreventPropagation()
	m := joinGroup(c, key, s, g, name)

	// The reply starts with where the scan ended, so the scan comes before the claims.
	var idle, deleted []stream.Pending
	var cursor stream.ID
	looks := limit * looksPerClaim
	for p := range g.PendingFrom(from, nil) {
		if looks--; looks < 0 || len(idle)+len(deleted) == limit {
			cursor = p.ID
			break
		}
		if _, exists := s.Get(p.ID); !exists && !c.Lacks(release.ClaimsDropDeleted) {
			deleted = append(deleted, p)
		} else if isIdle(p, c.Calendar(), terms.minIdle) {
			idle = append(idle, p)
		}
	}
	w.Array(3)
	replyStreamID(w, cursor)
	w.Array(len(idle))
	for _, p := range idle {
		e, exists := s.Get(p.ID)
		m.claim(&terms, p, e, exists)
	}
	w.Array(len(deleted))
	for _, p := range deleted {
		m.discard(p)
		replyStreamID(w, p.ID)
	}
	m.finish()
	return nil
}
