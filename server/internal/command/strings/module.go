// Package strings has the commands on strings, and on the bitmaps and HyperLogLogs that strings hold.
package strings

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// Module is what this package adds to a server.
var Module = engine.Module{
	Families: []engine.Family{bitmapCommands, counterCommands, hyperLogLogCommands, lcsCommands, setStringCommands, stringCommands},
}

type (
	call  = engine.Call
	entry = keyspace.Entry
)

// findString points e at key, which must be missing or a string.
func findString(c *call, e *entry, key []byte, mode engine.Mode) error {
	return c.FindType(e, key, datatypes.String, mode)
}

func stringEvent(name string) engine.Event {
	return engine.Event{Class: config.EventString, Name: name}
}
