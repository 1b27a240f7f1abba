package handler

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

type call = engine.Call

type entry = keyspace.Entry

// KeyEvent is an event that a key of any type can have.
func KeyEvent(name string) engine.Event { return engine.Event{Class: config.EventGeneric, Name: name} }

// RunWith makes a handler of one that takes a parameter. A closure built in a row is
// compiled without inlining, and its iterators would allocate, so this one only calls.
func RunWith[T any](run func(*call, T) error, parameter T) func(*call) error {
	return func(c *call) error { return run(c, parameter) }
}

// Store makes a collection the value of key, as the *STORE commands do, or if it is empty removes the key.
func Store(c *call, key []byte, v datatypes.Value, event engine.Event) {
	var e entry
	c.Find(&e, key, engine.ToWrite)
	if was := e.Type(); v.Len() > 0 {
		e.Put(keyspace.Item{Value: v})
		c.Changed(key, event.Overwriting(was))
	} else if e.Delete() {
		c.Changed(key, engine.Deleted)
	}
}

// PropagateToReplicas sends a request that changes no data to the replicas, and not to the append-only file.
func PropagateToReplicas(c *call) {
	if args := c.Args.All(); c.Propagating() && !c.Config.ClusterEnabled {
		withheld := c.Withhold
		c.Withhold |= engine.ToAOF
		c.AlsoPropagate(args[0]).All(args[1:])
		c.Withhold = withheld
	}
}
