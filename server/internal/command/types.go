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
	lists      = engine.Type[*list.List]{Kind: datatypes.KindList}
	sets       = engine.Type[*set.Set]{Kind: datatypes.KindSet}
	sortedSets = engine.Type[*zset.Set]{Kind: datatypes.KindSortedSet}
	hashes     = engine.Type[*hash.Hash]{Kind: datatypes.KindHash}
	streams    = engine.Type[*stream.Stream]{Kind: datatypes.KindStream}
	arrays     = engine.Type[*array.Array]{Kind: datatypes.KindArray}
)

// findString points e at key, which must be missing or a string.
func findString(c *call, e *entry, key []byte, mode engine.Mode) error {
	return c.FindKind(e, key, datatypes.KindString, mode)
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
	if was := e.Kind(); v.Len() > 0 {
		e.Put(keyspace.Item{Value: v})
		c.Changed(key, event.Overwriting(was))
	} else if e.Delete() {
		c.Changed(key, engine.Deleted)
	}
}
