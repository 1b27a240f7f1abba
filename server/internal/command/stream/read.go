package stream

import (
	"math"

	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/release"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// A streamRead is the request of XREAD or XREADGROUP.
type streamRead struct {
	keys, ids       [][]byte
	limit           int
	timeout         engine.Timeout
	blocks          bool
	group, consumer []byte
	noAck           bool
	claims          bool
	minIdle         int64
}

func (r *streamRead) take(c *call, forGroup bool) error {
	a, hasGroup := &c.Args, false
	needsGroup := func(option string) {
		if !forGroup {
			a.Fail(engine.Errorf("ERR The %s option is only supported by XREADGROUP. You called XREAD instead.", option))
		}
	}
	for r.limit = math.MaxInt; a.More() && r.keys == nil; {
		switch {
		case a.Option("STREAMS", 1):
			if a.Len()%2 != 0 {
				return errUnbalanced(c, forGroup)
			}
			r.keys, r.ids = a.Take(a.Len()/2), a.Rest()
		case a.Option("COUNT", 1):
			r.limit = countOrAll(a.Int())
		case a.Option("BLOCK", 1):
			if c.Origin&engine.InScript != 0 && c.Lacks(release.BlockOptionInScripts) {
				return engine.Errorf("ERR %s command is not allowed with BLOCK option from scripts", a.All()[0])
			}
			r.timeout, r.blocks = a.Millis(), true
		case a.Option("GROUP", 2):
			needsGroup("GROUP")
			r.group, r.consumer, hasGroup = a.Bytes(), a.Bytes(), true
		case a.Flag("NOACK"):
			needsGroup("NOACK")
			r.noAck = true
		case a.Option("CLAIM", 1):
			needsGroup("CLAIM")
			if r.minIdle, r.claims = a.Int64Or("ERR min-idle-time is not an integer or out of range"), true; r.minIdle < 0 {
				return engine.Error("ERR min-idle-time must be a positive integer")
			}
		default:
			return engine.ErrSyntax
		}
	}
	if r.keys == nil {
		a.Fail(engine.ErrSyntax)
	} else if forGroup && !hasGroup {
		a.Fail(engine.Error("ERR Missing GROUP option for XREADGROUP"))
	}
	return a.Err()
}

func errUnbalanced(c *call, forGroup bool) error {
	choices := ", '+', or '$'"
	if forGroup {
		choices = " or '>'"
	}
	return engine.Errorf("ERR Unbalanced '%s' list of streams: for each stream key an ID%s must be specified.", c.Command.FullName, choices)
}

// beginStream starts one stream's part of the reply, which goes on with an array of entries.
func beginStream(w *resp.Writer, key []byte) {
	if !w.RESP3 {
		w.Array(2)
	}
	w.Bulk(key)
}

// encloseStreams completes a reply that has parts for n streams.
func encloseStreams(w *resp.Writer, start resp.Mark, n int) error {
	if w.RESP3 {
		return w.Enclose(start, (*resp.Writer).Map, n)
	}
	return w.Enclose(start, (*resp.Writer).Array, n)
}

// XREAD [COUNT count] [BLOCK milliseconds] STREAMS key [key ...] id [id ...]
func xread(c *call) error {
	var r streamRead
	if err := r.take(c, false); err != nil {
		return err
	}
	positions := make([]stream.ID, 0, 8)
	for i, key := range r.keys {
		after, err := readPosition(c, key, r.ids[i])
		if err != nil {
			return err
		}
		positions = append(positions, after)
	}
	start, served := c.Reply.Mark(), 0
	for i, key := range r.keys {
		s, _ := streams.Read(c, key) // readPosition has checked its kind
		if s == nil {
			continue
		}
		if last, _ := s.Last(); positions[i].Less(last.ID) {
			from, _ := positions[i].Next()
			beginStream(c.Reply, key)
			replyStreamEntries(c.Reply, s, from, last.ID, r.limit, false)
			served++
		}
	}
	switch {
	case served > 0:
		return encloseStreams(c.Reply, start, served)
	case !r.blocks || !c.CanBlock():
		return c.Reply.NullArray()
	}
	// The request will be run again, when "$" must still mean what it does now.
	for i, id := range r.ids {
		if string(id) == "$" {
			r.ids[i] = positions[i].Append(nil)
		}
	}
	return c.Block(engine.Wait{Keys: r.keys, Type: stream.Type, Timeout: r.timeout})
}

// readPosition gives the ID after which XREAD is to read a stream.
func readPosition(c *call, key, text []byte) (after stream.ID, err error) {
	s, err := streams.Read(c, key)
	if err != nil {
		return after, err
	}
	switch string(text) {
	case ">":
		return after, engine.Error("ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option.")
	case "$":
		if s != nil {
			after = s.LastID
		}
	case "+":
		if c.Lacks(release.ReadLastEntry) {
			return after, errStreamID
		}
		if s != nil && s.Len() > 0 {
			last, _ := s.Last()
			after, _ = last.ID.Prev()
		}
	default:
		after = streamIDOf(&c.Args, text, 0)
	}
	return after, c.Args.Err()
}

// XREADGROUP GROUP group consumer [COUNT count] [BLOCK milliseconds] [CLAIM min-idle-time] [NOACK]
// STREAMS key [key ...] id [id ...]
func xreadgroup(c *call) error {
	var r streamRead
	if err := r.take(c, true); err != nil {
		return err
	}
	for i, key := range r.keys {
		if err := r.checkGroup(c, key, r.ids[i]); err != nil {
			return err
		}
	}
	c.PreventPropagation()
	start, served, claimIn := c.Reply.Mark(), 0, engine.Timeout(0)
	for i, key := range r.keys {
		s, _ := editStream(c, key, engine.ToRead) // checkGroup has found it
		m := joinGroup(c, key, s, s.Edit(s.Group(r.group)), r.consumer)
		if after := groupPosition(r.ids[i]); after != stream.MaxID() {
			m.readHistory(after, r.limit)
			r.claims = false // in Redis, for the streams after this one too
			served++
		} else if m.readNew(&r) {
			served++
		} else if r.claims && r.blocks {
			if wait := m.untilClaimable(r.minIdle); wait > 0 && (claimIn == 0 || wait < claimIn) {
				claimIn = wait
			}
		}
		m.finish()
	}
	switch {
	case served > 0:
		return encloseStreams(c.Reply, start, served)
	case !r.blocks:
		return c.Reply.NullArray()
	}
	return c.Block(engine.Wait{
		Keys: r.keys, Type: stream.Type, Timeout: r.timeout, AnyChange: true,
		RetryIn: claimIn, Ripens: r.claims, RipensIn: engine.Timeout(r.minIdle),
	})
}

// groupPosition reads an ID that checkGroup has passed. As in Redis, ">" and the greatest ID are one.
func groupPosition(text []byte) stream.ID {
	if string(text) == ">" {
		return stream.MaxID()
	}
	id, _ := parseStreamID(text, 0)
	return id
}

func (r *streamRead) checkGroup(c *call, key, id []byte) error {
	s, err := streams.Read(c, key)
	if err != nil {
		return err
	}
	if s == nil || s.Group(r.group) == nil {
		return engine.Errorf("%s in XREADGROUP with GROUP option", errNoKeyOrGroup(key, r.group))
	}
	switch string(id) {
	case ">":
		return nil
	case "$", "+":
		if id[0] == '+' && c.Lacks(release.ReadLastEntry) {
			return errStreamID
		}
		return engine.Errorf("ERR The %s ID is meaningless in the context of XREADGROUP: you want to read the history of this consumer by specifying a proper ID, or use the > ID to get new messages. The %[1]s ID would just return an empty result set.", id)
	}
	streamIDOf(&c.Args, id, 0)
	return c.Args.Err()
}

// readHistory delivers the consumer's own pending entries again. Like Redis, it replicates nothing of that.
func (m *groupMember) readHistory(after stream.ID, limit int) {
	w := m.call.Reply
	m.join()
	beginStream(w, m.key)
	start, n := w.Mark(), 0
	for from, more := after.Next(); more && n < limit; n++ {
		p, ok := firstPending(m.group.Group, from, m.consumer)
		if !ok {
			break
		}
		if e, ok := m.stream.Get(p.ID); ok {
			replyStreamEntry(w, e, 0)
			m.group.Deliver(p.ID, m.consumer, m.call.Calendar(), oneMoreDelivery(p))
		} else {
			w.Array(2)
			replyStreamID(w, p.ID)
			w.NullArray()
		}
		from, more = p.ID.Next()
	}
	w.Enclose(start, (*resp.Writer).Array, n)
}

// readNew delivers idle entries, if asked to claim them, and then new ones. It reports whether there were any.
func (m *groupMember) readNew(r *streamRead) bool {
	var idle []stream.Pending
	if r.claims {
		idle = m.claimable(r.minIdle, r.limit)
	}
	c, w, g := m.call, m.call.Reply, m.group
	last, _ := m.stream.Last()
	if len(idle) == 0 && !g.LastID.Less(last.ID) {
		return false
	}
	m.join()
	beginStream(w, m.key)
	start, n, before := w.Mark(), len(idle), g.LastID
	for _, p := range idle {
		e, _ := m.stream.Get(p.ID)
		replyStreamEntry(w, e, 2)
		w.Int64(c.Calendar() - p.DeliveryTime)
		w.Int64(p.DeliveryCount)
		m.deliver(p.ID, c.Calendar(), oneMoreDelivery(p), before)
	}
	if from, _ := before.Next(); n < r.limit && before.Less(last.ID) {
		for e := range m.stream.Range(from, last.ID) {
			if r.claims {
				replyStreamEntry(w, e, 2)
				w.Int(0)
				w.Int(0)
			} else {
				replyStreamEntry(w, e, 0)
			}
			if g.Advance(e.ID); !r.noAck {
				m.deliver(e.ID, c.Calendar(), 1, before)
			}
			if n++; n == r.limit {
				break
			}
		}
		m.statePosition()
	}
	c.Dirty(1)
	w.Enclose(start, (*resp.Writer).Array, n)
	return true
}

// claimable returns the oldest pending entries that have been idle long enough and are still in the stream.
func (m *groupMember) claimable(minIdle int64, limit int) (idle []stream.Pending) {
	for p := range m.group.Oldest() {
		if len(idle) == limit || !isIdle(p, m.call.Calendar(), minIdle) {
			break
		}
		if _, ok := m.stream.Get(p.ID); ok {
			idle = append(idle, p)
		}
	}
	return idle
}

// untilClaimable says how long it is until claimable will find something, or zero if it never will.
func (m *groupMember) untilClaimable(minIdle int64) engine.Timeout {
	for p := range m.group.Oldest() {
		if _, ok := m.stream.Get(p.ID); ok {
			return engine.Timeout(max(minIdle-(m.call.Calendar()-p.DeliveryTime), 0))
		}
	}
	return 0
}
