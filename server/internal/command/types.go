package command

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/array"
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/datatypes/list"
	"github.com/understudy-db/understudy/datatypes/set"
	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/datatypes/zset"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

type (
	call  = engine.Call
	entry = keyspace.Entry
)

// The typed lookups, which own WRONGTYPE.
var (
	lists      = engine.Type[*list.List]{Type: list.Type}
	sets       = engine.Type[*set.Set]{Type: set.Type}
	sortedSets = engine.Type[*zset.Set]{Type: zset.Type}
	hashes     = engine.Type[*hash.Hash]{Type: hash.Type}
	streams    = engine.Type[*stream.Stream]{Type: stream.Type}
	arrays     = engine.Type[*array.Array]{Type: array.Type}
)

// findString points e at key, which must be missing or a string.
func findString(c *call, e *entry, key []byte, mode engine.Mode) error {
	return c.FindType(e, key, datatypes.String, mode)
}

func keyEvent(name string) engine.Event { return engine.Event{Class: config.EventGeneric, Name: name} }
func stringEvent(name string) engine.Event {
	return engine.Event{Class: config.EventString, Name: name}
}
func listEvent(name string) engine.Event { return engine.Event{Class: config.EventList, Name: name} }
func setEvent(name string) engine.Event  { return engine.Event{Class: config.EventSet, Name: name} }
func sortedSetEvent(name string) engine.Event {
	return engine.Event{Class: config.EventZset, Name: name}
}
func hashEvent(name string) engine.Event { return engine.Event{Class: config.EventHash, Name: name} }
func streamEvent(name string) engine.Event {
	return engine.Event{Class: config.EventStream, Name: name}
}
func arrayEvent(name string) engine.Event { return engine.Event{Class: config.EventArray, Name: name} }

// runWith makes a handler of one that takes a parameter. A closure built in a row is
// compiled without inlining, and its iterators would allocate, so this one only calls.
func runWith[T any](run func(*call, T) error, parameter T) func(*call) error {
	return func(c *call) error { return run(c, parameter) }
}

// store makes a collection the value of key, as the *STORE commands do, or if it is empty removes the key.
func store(c *call, key []byte, v datatypes.Value, event engine.Event) {
	var e entry
	c.Find(&e, key, engine.ToWrite)
	if was := e.Type(); v.Len() > 0 {
		e.Put(keyspace.Item{Value: v})
		c.Changed(key, event.Overwriting(was))
	} else if e.Delete() {
		c.Changed(key, engine.Deleted)
	}
}
