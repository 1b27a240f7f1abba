package stream

import (
	"bytes"
	"math"

	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/release"
)

// streamOptions are the options of XADD, of which XTRIM has those for trimming.
type streamOptions struct {
	trim              stream.Trim
	trims             bool
	hasLimit, hasRefs bool
	noCreate          bool
	producer, message []byte // with a producer and no message, the fields stand for it
}

// takeTrimOption takes an option that XADD and XTRIM share, and reports whether there was one.
func (o *streamOptions) takeTrimOption(a *engine.Args) bool {
	switch byLength := a.Option("MAXLEN", 1); {
	case byLength || a.Option("MINID", 1):
		if o.trims {
			a.Fail(engine.Error("ERR syntax error, MAXLEN and MINID options at the same time are not compatible"))
		}
		o.trims, o.trim.ByID = true, !byLength
		if next := a.All()[a.Pos()]; a.Len() > 1 && (string(next) == "~" || string(next) == "=") {
			o.trim.Approximate = a.Bytes()[0] == '~'
		}
		if !byLength {
			o.trim.MinID = takeStreamID(a)
		} else if o.trim.MaxLen = a.Int64(); o.trim.MaxLen < 0 {
			a.Fail(engine.Error("ERR The MAXLEN argument must be >= 0."))
		}
	case a.Option("LIMIT", 1):
		if o.trim.Limit, o.hasLimit = a.Int64(), true; o.trim.Limit < 0 {
			a.Fail(engine.Error("ERR The LIMIT argument must be >= 0."))
		}
	case o.hasRefs:
		return false
	default:
		o.trim.Refs, o.hasRefs = takeRefPolicy(a)
		return o.hasRefs
	}
	return true
}

func (o *streamOptions) takeAddOption(a *engine.Args) bool {
	switch {
	case a.Flag("NOMKSTREAM"):
		o.noCreate = true
	case a.Option("IDMPAUTO", 1):
		o.takeProducer(a, "IDMPAUTO")
	case a.Option("IDMP", 2):
		o.takeProducer(a, "IDMP")
		if o.message = a.Bytes(); len(o.message) == 0 {
			a.Fail(engine.Error("ERR syntax error, IDMP requires a non-empty idempotent ID"))
		}
	default:
		return false
	}
	return true
}

func (o *streamOptions) takeProducer(a *engine.Args, option string) {
	if len(o.producer) > 0 {
		a.Fail(engine.Error("ERR syntax error, IDMP/IDMPAUTO specified multiple times"))
	}
	if o.producer = a.Bytes(); len(o.producer) == 0 {
		a.Fail(engine.Errorf("ERR syntax error, %s requires a non-empty producer ID", option))
	}
}

// settleLimit checks LIMIT against the other options, and gives it its default.
func (o *streamOptions) settleLimit(c *call) error {
	switch {
	case c.Args.Err() != nil:
		return c.Args.Err()
	case o.trim.Limit != 0 && !o.trims:
		return engine.Error("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy")
	case c.Client.Flags&engine.MustObey != 0:
		// Redis replicates an approximate trim as an exact one, and leaves its LIMIT in.
		o.trim.Limit = 0
	case o.hasLimit && !o.trim.Approximate:
		return engine.Error("ERR syntax error, LIMIT cannot be used without the special ~ option")
	case !o.hasLimit && o.trim.Approximate:
		const blocks, usualBlock, largestBlock = 100, 100, 10_000
		o.trim.Limit = blocks * usualBlock
		if n := c.Env.StreamNodeMaxEntries; n > 0 {
			o.trim.Limit = blocks * int64(min(n, largestBlock))
		}
	}
	return nil
}

// withTrim adds to an effect the trim that leaves s as it now is, whatever the blocks of the replica's copy.
func (o *streamOptions) withTrim(f engine.Propagated, s *stream.Stream) engine.Propagated {
	switch o.trim.Refs {
	case stream.DropRefs:
		f.Text("DELREF")
	case stream.OnlyAcked:
		f.Text("ACKED")
	}
	return f.Text("MAXLEN").Text("=").Int(int64(s.Len()))
}

// XTRIM key <MAXLEN | MINID> [= | ~] threshold [LIMIT count] [KEEPREF | DELREF | ACKED]
func xtrim(c *call) error {
	var o streamOptions
	key := c.Args.Key()
	for c.Args.More() {
		if !o.takeTrimOption(&c.Args) {
			return engine.ErrSyntax
		}
	}
	if !o.trims && o.trim.Limit == 0 {
		c.Args.Fail(engine.Error("ERR syntax error, XTRIM must be called with a trimming strategy"))
	}
	if err := o.settleLimit(c); err != nil {
		return err
	}
	s, err := streams.Edit(c, key)
	if s == nil {
		return handler.ZeroUnless(c, err)
	}
	removed := s.Trim(&o.trim)
	if removed > 0 {
		c.Changed(key, streamEvent("xtrim").Times(removed))
		if o.trim.Approximate {
			o.withTrim(c.Propagate("XTRIM").Bytes(key), s)
		}
	}
	return c.Reply.Int(removed)
}

// A wantedID is XADD's ID argument: "*", "ms-*" or an ID in full.
type wantedID struct {
	stream.ID
	hasMs, hasSeq bool
}

func takeWantedID(c *call) wantedID {
	a := &c.Args
	text := a.Bytes()
	if string(text) == "*" {
		return wantedID{}
	}
	if ms, ok := bytes.CutSuffix(text, []byte("-*")); ok && bytes.IndexByte(ms, '-') < 0 && !c.Lacks(release.AutomaticSequence) {
		return wantedID{streamIDOf(a, ms, 0), true, false}
	}
	return wantedID{streamIDOf(a, text, 0), true, true}
}

// in gives the ID for the next entry of s.
func (w wantedID) in(s *stream.Stream, now int64) (stream.ID, error) {
	next, ok := s.NextID(now)
	switch {
	case !ok:
		return next, engine.Error("ERR The stream has exhausted the last possible ID, unable to add more items")
	case !w.hasMs:
		return next, nil
	case !w.hasSeq && w.Ms == s.LastID.Ms && s.LastID.Seq < math.MaxUint64:
		w.Seq = s.LastID.Seq + 1
	case !s.LastID.Less(w.ID):
		return next, engine.Error("ERR The ID specified in XADD is equal or smaller than the target stream top item")
	}
	return w.ID, nil
}

// takeEntry takes all of XADD's arguments after the key.
func (o *streamOptions) takeEntry(c *call) (want wantedID, fields [][]byte, err error) {
	a := &c.Args
	for a.More() && len(a.All()[a.Pos()]) > 1 {
		if !o.takeTrimOption(a) && !o.takeAddOption(a) {
			break
		}
	}
	if a.More() {
		want = takeWantedID(c)
	}
	if want.hasMs && len(o.producer) > 0 && c.Client.Flags&engine.MustObey == 0 {
		a.Fail(engine.Error("ERR syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs"))
	}
	if err := o.settleLimit(c); err != nil {
		return want, nil, err
	}
	fields = a.Rest()
	size := 0
	for _, f := range fields {
		size += len(f)
	}
	switch {
	case len(fields) == 0 || len(fields)%2 != 0:
		err = c.ArityError()
	case want.hasSeq && want.IsZero():
		err = engine.Error("ERR The ID specified in XADD must be greater than 0-0")
	case size > stream.MaxEntryBytes:
		err = engine.Error("ERR Elements are too large to be stored")
	}
	return want, fields, err
}

// XADD key [NOMKSTREAM] [KEEPREF | DELREF | ACKED] [IDMPAUTO pid | IDMP pid iid]
// [<MAXLEN | MINID> [= | ~] threshold [LIMIT count]] <* | id> field value [field value ...]
func xadd(c *call) error {
	var o streamOptions
	key := c.Args.Key()
	want, fields, err := o.takeEntry(c)
	if err != nil {
		return err
	}
	var s *stream.Stream
	if o.noCreate {
		s, err = streams.Edit(c, key)
	} else {
		s, err = streams.Create(c, key)
	}
	if err != nil {
		return err
	} else if s == nil {
		return c.Reply.Null()
	}
	settleIdempotency(c, s)
	message := o.message
	if len(o.producer) > 0 {
		if len(message) == 0 {
			message = digestFields(fields)
		}
		// An entry that was replicated with its ID was no duplicate where it was first added.
		if id, seen := s.Recall(o.producer, message, c.Calendar()); seen && !want.hasMs {
			s.Idempotency.Duplicates++
			c.Dirty(1)
			c.PreventPropagation()
			replyStreamID(c.Reply, id)
			return nil
		} else if !want.hasMs && c.Client.Flags&engine.MustObey != 0 {
			// Redis logs only a duplicate without its ID. Adding it now would put every later entry out of order.
			return c.Reply.Null()
		}
	}
	id, err := want.in(s, c.Calendar())
	if err != nil {
		return err
	}
	s.Add(c.Env, id, fields)
	if s.Sweep(c.Calendar()); len(o.producer) > 0 {
		s.Remember(o.producer, message, id, c.Calendar())
		s.Idempotency.Added++
	}
	trimmed := o.trims && s.Trim(&o.trim) > 0
	c.Wake(key)
	if c.Changed(key, streamEvent("xadd")); trimmed {
		c.Notify(key, streamEvent("xtrim"))
	}
	if c.Propagating() && (!want.hasSeq || o.trim.Approximate) {
		withStreamID(o.asAdd(c, key, s, trimmed), id).All(fields)
	}
	replyStreamID(c.Reply, id)
	return nil
}

// asAdd begins XADD's effect, up to the ID.
func (o *streamOptions) asAdd(c *call, key []byte, s *stream.Stream, trimmed bool) engine.Propagated {
	f := c.Propagate("XADD").Bytes(key)
	if len(o.message) > 0 {
		f.Text("IDMP").Bytes(o.producer).Bytes(o.message)
	} else if len(o.producer) > 0 {
		f.Text("IDMPAUTO").Bytes(o.producer)
	}
	if trimmed {
		o.withTrim(f, s)
	}
	return f
}
