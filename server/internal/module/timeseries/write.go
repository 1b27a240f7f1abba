package timeseries

import (
	"math"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/timeseries"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/number"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const incrementSyntax = "key value:float [TIMESTAMP=timestamp] " + encodingSyntax + optionsSyntax

var writeCommands = []engine.Command{
	{Name: "ts.add", Arity: -4, Flags: spec.Write | spec.DenyOOM | engine.Quick, ACL: spec.ACLWrite, Keys: spec.KeyAt(1, spec.RW|spec.Insert).Noted(""), Run: add,
		Syntax: "key timestamp value:float [ON_DUPLICATE=override" + policySyntax + "] " + encodingSyntax + optionsSyntax, Summary: "Adds a sample to a time series, making the series if need be."},
	{Name: "ts.madd", Arity: -4, Flags: spec.Write | spec.DenyOOM, ACL: spec.ACLWrite, Keys: spec.Keys{{Flags: spec.RW | spec.Insert, Index: 1, Last: -1, Step: 3}}, Run: madd,
		Syntax: "samples(key timestamp value:float)...", Summary: "Adds samples to time series that exist."},
	{Name: "ts.incrby", Arity: -3, Flags: spec.Write | spec.DenyOOM | engine.Quick, ACL: spec.ACLWrite, Keys: spec.KeyAt(1, spec.RW), Run: incrby,
		Syntax: incrementSyntax, Summary: "Adds a sample that is the last value plus a number."},
	{Name: "ts.decrby", Arity: -3, Flags: spec.Write | spec.DenyOOM | engine.Quick, ACL: spec.ACLWrite, Keys: spec.KeyAt(1, spec.RW), Run: decrby,
		Syntax: incrementSyntax, Summary: "Adds a sample that is the last value less a number."},
	{Name: "ts.del", Arity: 4, Flags: spec.Write, ACL: spec.ACLWrite, Keys: spec.KeyAt(1, spec.RW), Run: del,
		Syntax: "key from to", Summary: "Removes the samples between two times."},
}

const (
	errNotSeries engine.Error = "ERR TSDB: the key is not a TSDB key"
	errTimestamp engine.Error = "ERR TSDB: invalid timestamp"
	errDuplicate engine.Error = "ERR TSDB: Error at upsert, update is not supported when DUPLICATE_POLICY is set to BLOCK mode, " +
		"or either current or new value is NaN and DUPLICATE_POLICY is MAX/MIN/SUM"
)

func parseSample(c *call, time, value []byte) (s sample, err error) {
	var ok bool
	if s.Value, ok = parseValue(value); !ok {
		return s, engine.Error("ERR TSDB: invalid value")
	}
	n, ok := c.Calendar(), true
	if string(time) != "*" {
		n, ok = datatypes.ParseInt(time)
	}
	if s.Time = uint64(n); !ok {
		return s, errTimestamp
	} else if n < 0 {
		return s, errTimestamp + ", must be a nonnegative integer"
	}
	return s, nil
}

// store adds a sample as the series' options say, and compacts it. It reports false for one that is ignored.
func store(c *call, s *series, added sample, policy timeseries.Policy) (stored bool, err error) {
	if added.Time < s.Horizon() {
		return false, engine.Error("ERR TSDB: Timestamp is older than retention")
	}
	if policy == timeseries.NoPolicy {
		if policy = s.Duplicates; policy == timeseries.NoPolicy {
			policy = defaultDuplicates(c.Config)
		}
	}
	if policy == timeseries.KeepLast && s.Ignores(added) {
		return false, nil
	}
	follows := s.Follows(added.Time)
	if !s.Put(added, policy) {
		return false, errDuplicate
	}
	if len(s.Rules) > 0 {
		compact(c, s, added, follows)
	}
	return true, nil
}

// replyStored answers with the sample's time, or if it was ignored with that of the last.
func replyStored(c *call, s *series, added sample, stored bool) error {
	if !stored {
		added = s.Last()
	}
	return c.Reply.Int64(int64(added.Time))
}

// samplesChanged is Changed for a write that leaves the labels alone, and so need not trouble their index.
func samplesChanged(c *call, key []byte, e engine.Event) {
	x := &workspaceOf(c).labels
	x.unaffected = true
	c.Changed(key, e)
	x.unaffected = false
}

// TS.ADD key timestamp value [option ...]
func add(c *call) error {
	r := request(c.Args.All())
	relabel := labelsTakeTime(c, r, 2)
	s, added, stored, err := addSample(c, r)
	if !stored {
		c.PreventPropagation()
		c.SignalModified(r[1])
		if c.Notify(r[1], event("ts.add")); err != nil {
			return err
		}
	} else if samplesChanged(c, r[1], event("ts.add")); c.Propagating() {
		c.Propagate("TS.ADD").Bytes(r[1]).Int(int64(added.Time)).All(r[3:])
		if relabel {
			c.Propagate("TS.ALTER").All(r[1:])
		}
	}
	return replyStored(c, s, added, stored)
}

// labelsTakeTime reports whether a request will make a series whose labels begin before the place of its time, as they do
// for a key named labels. Replicas get the time spelled out, and would take it for a label, so a TS.ALTER must follow.
func labelsTakeTime(c *call, r request, place int) bool {
	var entry keyspace.Entry
	return c.Propagating() && r[:place].find("LABELS") != absent && find(c, &entry, r[1], engine.Quietly) == errNoKey
}

func addSample(c *call, r request) (s *series, added sample, stored bool, err error) {
	if added, err = parseSample(c, r[2], r[3]); err != nil {
		return nil, added, false, err
	}
	var entry keyspace.Entry
	policy := timeseries.NoPolicy
	switch find(c, &entry, r[1], engine.ToWrite) {
	case nil:
		s = entry.Edit(timeseries.Type).(*series)
		policy, err = r.policy("ON_DUPLICATE", policy)
	case errNoKey:
		s, err = createForSample(c, &entry)
	default:
		err = errNotSeries
	}
	if err == nil {
		stored, err = store(c, s, added, policy)
	}
	return s, added, stored, err
}

// TS.MADD key timestamp value [key timestamp value ...]
func madd(c *call) error {
	triples := c.Args.Rest()
	if len(triples)%3 != 0 {
		return request(c.Args.All()).arityError()
	}
	var kept []propagatedSample
	changed := false
	c.Reply.Array(len(triples) / 3)
	for i := 0; i < len(triples); i += 3 {
		added, stored, err := maddSample(c, triples[i], triples[i+1], triples[i+2])
		if err != nil {
			c.Fail(err)
		}
		if changed = changed || stored; !stored {
			c.SignalModified(triples[i])
		} else if samplesChanged(c, triples[i], engine.Event{}.Times(0)); c.Propagating() {
			kept = append(kept, propagatedSample{i, added.Time})
		}
	}
	for i := 0; i < len(triples); i += 3 {
		c.Notify(triples[i], event("ts.add"))
	}
	if c.PreventPropagation(); changed {
		c.Dirty(1)
		p := c.Propagate("TS.MADD")
		for _, k := range kept {
			p.Bytes(triples[k.position]).Int(int64(k.time)).Bytes(triples[k.position+2])
		}
	}
	return nil
}

type propagatedSample struct {
	position int
	time     uint64
}

// maddSample replies for itself, unless it fails.
func maddSample(c *call, key, time, value []byte) (added sample, stored bool, err error) {
	if added, err = parseSample(c, time, value); err != nil {
		return added, false, err
	}
	s, err := edit(c, key)
	if err != nil {
		return added, false, errNotSeries
	}
	if stored, err = store(c, s, added, timeseries.NoPolicy); err != nil {
		return added, false, err
	}
	return added, stored, replyStored(c, s, added, stored)
}

// TS.INCRBY key value [TIMESTAMP timestamp] [option ...]
func incrby(c *call) error { return increment(c, +1) }

// TS.DECRBY key value [TIMESTAMP timestamp] [option ...]
func decrby(c *call) error { return increment(c, -1) }

func increment(c *call, sign float64) error {
	r := request(c.Args.All())
	key, at := r[1], r.find("TIMESTAMP")
	relabel := at == absent && labelsTakeTime(c, r, 2) || at != absent && string(r.at(at+1)) == "*" && labelsTakeTime(c, r, at)
	s, added, err := nextTotal(c, r, sign)
	if err != nil {
		return refuse(c, key, err)
	}
	stored, err := store(c, s, added, timeseries.KeepLast)
	if err != nil {
		return refuse(c, key, err)
	}
	samplesChanged(c, key, event(c.Command.Name))
	// Redis leaves the time to its replicas' clocks. They get ours, so that they hold the same.
	if at == absent {
		if at = r.findAfter(2, "LABELS"); at == absent { // anywhere earlier, it could part an option from its values
			at = len(r)
		}
		c.Propagate(c.Command.Name).All(r[1:at]).Text("TIMESTAMP").Int(int64(added.Time)).All(r[at:])
	} else if string(r[at+1]) == "*" {
		c.Propagate(c.Command.Name).All(r[1 : at+1]).Int(int64(added.Time)).All(r[at+2:])
	}
	if relabel {
		c.Propagate("TS.ALTER").All(r[1:])
	}
	return replyStored(c, s, added, stored)
}

// nextTotal finds or makes the series that an increment is for, and works out its sample.
func nextTotal(c *call, r request, sign float64) (s *series, added sample, err error) {
	var entry keyspace.Entry
	if err := find(c, &entry, r[1], engine.ToWrite); err == errWrongType {
		return nil, added, err
	}
	by, ok := number.ParseDouble(r[2])
	if !ok {
		return nil, added, engine.Error("ERR TSDB: invalid increase/decrease value")
	}
	time := c.Calendar()
	if at := r.find("TIMESTAMP"); at != absent && string(r.at(at+1)) != "*" {
		if time, ok = datatypes.ParseInt(r.at(at + 1)); !ok {
			return nil, added, errTimestamp
		}
	}
	if entry.Found() {
		s = entry.Edit(timeseries.Type).(*series)
	} else if s, err = createForSample(c, &entry); err != nil {
		return nil, added, err
	}
	last := s.Last()
	if uint64(time) < last.Time {
		return nil, added, engine.Error("TSDB: timestamp must be equal to or higher than the maximum existing timestamp")
	} else if math.IsNaN(last.Value) {
		return nil, added, engine.Error("ERR TSDB: cannot increment/decrement NaN value")
	}
	return s, sample{Time: uint64(time), Value: last.Value + float64(sign*by)}, nil
}

// TS.DEL key from to
func del(c *call) error {
	key := c.Args.Key()
	from, to, err := parseSpan(c.Args.Bytes(), c.Args.Bytes())
	if err != nil {
		return err
	}
	s, err := edit(c, key)
	if err != nil {
		return refuse(c, key, err)
	}
	for i := range s.Rules {
		if s.Rules[i].Start(from) < s.Horizon() && feeds(c, s, s.Rules[i].Destination, engine.Quietly) {
			return refuse(c, key, engine.Error("ERR TSDB: When a series has compactions, deleting samples or compaction buckets beyond the series retention period is not possible"))
		}
	}
	last := s.Last().Time
	removed := s.Delete(from, to)
	retract(c, s, from, to, last)
	samplesChanged(c, key, event("ts.del"))
	return c.Reply.Int(removed)
}
