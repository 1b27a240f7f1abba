package timeseries

import (
	"bytes"
	"slices"

	"github.com/understudy-db/understudy/datatypes/timeseries"
	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/nocopy"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// A rule links two keys of one database by name, and each end names the other. It counts only while both agree, which
// is checked at each use. So nothing need follow a deletion, an expiry or a flush, and snapshots hold links whole.
// Writes and TS.INFO drop the ends that they find dead, and other reads pass over them.

var ruleCommands = []engine.Command{
	{Name: "ts.createrule", Arity: -5, Flags: spec.Write | spec.Fast, ACL: spec.ACLWrite, Run: createrule,
		Keys:    spec.KeyAt(1, spec.RO).Noted("Source time series key").And(spec.KeyAt(2, spec.RW).Noted("Destination time series key")),
		Syntax:  "source:key destination:key1 AGGREGATION=aggregator bucket-duration:int [alignment:int]",
		Summary: "Has one time series compacted into another from now on."},
	{Name: "ts.deleterule", Arity: 3, Flags: spec.Write, ACL: spec.ACLWrite | spec.ACLFast, Keys: spec.KeyAt(1, spec.RO).And(spec.KeyAt(2, spec.RW)), Run: deleterule,
		Syntax: "source:key destination:key1", Summary: "Ends the compaction of one time series into another."},
}

const (
	errMayNotRead  engine.Error = "NOPERM the current user doesn't have the read permission to one or more keys that match the specified filter"
	errMayNotWrite engine.Error = "NOPERM the current user doesn't have the write permission to one or more keys that match the specified filter"
)

// TS.CREATERULE source destination AGGREGATION aggregator duration [alignment]
func createrule(c *call) error {
	r := request(c.Args.All())
	if len(r) != 6 && len(r) != 7 || r.find("AGGREGATION") == absent {
		return r.arityError()
	}
	var q timeseries.Query
	at, err := r.aggregation(&q)
	if err != nil {
		return err
	}
	if at+3 < len(r) {
		var ok bool
		if q.Alignment, ok = parseTime(r[at+3]); !ok {
			return engine.Error("ERR TSDB: Couldn't parse alignTimestamp")
		}
	}
	if len(q.Aggregators) > 1 {
		return engine.Error("ERR TSDB: CREATERULE requires exactly one aggregation type")
	} else if bytes.Equal(r[1], r[2]) {
		return engine.Error("ERR TSDB: the source key and destination key should be different")
	}
	source, err := editEnd(c, r[1])
	if err != nil {
		return err
	} else if source.HasSource {
		return engine.Error("ERR TSDB: the source key already has a source rule")
	}
	destination, err := editEnd(c, r[2])
	switch {
	case err != nil:
		return err
	case len(destination.Rules) > 0:
		return engine.Error("ERR TSDB: the destination key already has a dst rule")
	case destination.HasSource:
		return engine.Error("ERR TSDB: the destination key already has a src rule")
	}
	link(source, destination, q.Aggregators[0], q.Buckets)
	c.Changed(r[1], event("ts.createrule:src"))
	c.Changed(r[2], event("ts.createrule:dest").Times(0))
	return c.Reply.OK()
}

// editEnd opens one end of a new rule.
func editEnd(c *call, key []byte) (*series, error) {
	if !acl.MayUseKey(c, key, spec.Access) {
		return nil, errMayNotRead
	} else if !acl.MayUseKey(c, key, spec.Update) {
		return nil, errMayNotWrite
	}
	c.SignalModified(key)
	s, err := edit(c, key)
	if err == nil {
		propagateDeadLinks(c, key, s)
		dropDeadLinks(c, s)
	}
	return s, err
}

func link(source, destination *series, a timeseries.Aggregator, b timeseries.Buckets) {
	source.Rules = append(source.Rules, timeseries.NewRule(destination.Name, a, b))
	destination.Source, destination.HasSource = source.Name, true
}

// TS.DELETERULE source destination
func deleterule(c *call) error {
	from, to := c.Args.Key(), c.Args.Key()
	source, err := edit(c, from)
	if err != nil {
		return refuse(c, from, err)
	}
	propagateDeadLinks(c, from, source)
	dropDeadLinks(c, source)
	i := source.RuleTo(string(to))
	if i < 0 {
		return refuse(c, from, engine.Error("ERR TSDB: compaction rule does not exist"))
	}
	destination := editKnown(c, to)
	source.Rules = slices.Delete(source.Rules, i, i+1)
	destination.Source, destination.HasSource = "", false
	c.Changed(from, event("ts.deleterule:src"))
	c.Changed(to, event("ts.deleterule:dest").Times(0))
	return c.Reply.OK()
}

// feeds reports whether the rule of s to a key is alive.
func feeds(c *call, s *series, key string, mode engine.Mode) bool {
	destination, err := look(c, nocopy.Bytes(key), mode)
	return err == nil && destination != s && destination.HasSource && destination.Source == s.Name
}

// sourceOf returns the series that is compacted into s, or nil.
func sourceOf(c *call, s *series, mode engine.Mode) *series {
	if s.HasSource {
		if source, err := look(c, nocopy.Bytes(s.Source), mode); err == nil && source != s && source.RuleTo(s.Name) >= 0 {
			return source
		}
	}
	return nil
}

func dropDeadRules(c *call, s *series) {
	alive := s.Rules[:0]
	for i := range s.Rules {
		if feeds(c, s, s.Rules[i].Destination, engine.ToRead) {
			alive = append(alive, s.Rules[i])
		}
	}
	s.Rules = alive
}

func hasDeadLinks(c *call, s *series) bool {
	for i := range s.Rules {
		if !feeds(c, s, s.Rules[i].Destination, engine.Quietly) {
			return true
		}
	}
	return s.HasSource && sourceOf(c, s, engine.Quietly) == nil
}

// propagateDeadLinks has replicas and the AOF drop them too, for a command that may not be propagated itself.
// Otherwise a key that was moved away and back would be fed there, and not here.
func propagateDeadLinks(c *call, key []byte, s *series) {
	if c.Propagating() && hasDeadLinks(c, s) {
		c.AlsoPropagate([]byte("TS.INFO")).Bytes(key)
	}
}

func dropDeadLinks(c *call, s *series) {
	if sourceOf(c, s, engine.ToRead) == nil {
		s.Source, s.HasSource = "", false
	}
	dropDeadRules(c, s)
}

// compact passes on a sample that s has just taken, after all the others if follows.
func compact(c *call, s *series, added sample, follows bool) {
	dropDeadRules(c, s)
	for i := range s.Rules {
		rule := &s.Rules[i]
		key := nocopy.Bytes(rule.Destination)
		if follows {
			if bucket, ok := rule.Advance(added); ok {
				if destination := editKnown(c, key); bucket.Time >= destination.Horizon() && !destination.Ignores(bucket) {
					destination.Put(bucket, timeseries.KeepLast)
				}
				samplesChanged(c, key, event("ts.add:dest").Times(0))
			}
		} else if bucket, ok := rule.Revise(&workspaceOf(c).reader, s, added.Time); ok {
			editKnown(c, key).Backfill(bucket)
			samplesChanged(c, key, engine.Event{}.Times(0))
		}
	}
}

// editKnown opens a series that is known to be there, as at the other end of a live link.
func editKnown(c *call, key []byte) *series {
	var entry keyspace.Entry
	c.DB.Find(&entry, key)
	return entry.Edit(timeseries.Type).(*series)
}

// retract passes on a deletion from s, whose last sample was at last.
func retract(c *call, s *series, from, to, last uint64) {
	dropDeadRules(c, s)
	for i := range s.Rules {
		key := nocopy.Bytes(s.Rules[i].Destination)
		destination := editKnown(c, key)
		if s.Rules[i].Retract(&workspaceOf(c).reader, s, destination, from, to, last) {
			samplesChanged(c, key, engine.Event{}.Times(0))
		}
	}
}

// placed gives a series the name of its new key. A renamed one takes its links along, and a copy has none.
func placed(c *call, key []byte, how engine.Placement) {
	s := editKnown(c, key)
	switch name := string(key); how {
	case engine.Copied:
		s.Name, s.Rules, s.Source, s.HasSource = name, nil, "", false
	case engine.Renamed:
		rename(c, s, name)
	default:
		s.Name = name
	}
}

func rename(c *call, s *series, name string) {
	dropDeadLinks(c, s)
	if s.HasSource {
		key := nocopy.Bytes(s.Source)
		source := editKnown(c, key)
		// Any rule to the key that has been overwritten would come back to life.
		source.Rules = slices.DeleteFunc(source.Rules, func(r timeseries.Rule) bool { return r.Destination == name })
		source.Rules[source.RuleTo(s.Name)].Destination = name
		c.SignalModified(key)
	}
	for i := range s.Rules {
		key := nocopy.Bytes(s.Rules[i].Destination)
		destination := editKnown(c, key)
		destination.Source = name
		c.SignalModified(key)
	}
	s.Name = name
}
