// Package info has the commands that report on a server: INFO, MEMORY, LATENCY, SLOWLOG and HOTKEYS.
package info

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// Module is what this package adds to a server.
var Module = engine.Module{
	Families: []engine.Family{hotkeysCommands, infoCommands, latencyCommands, memoryCommands, slowlogCommands},
}

type (
	call  = engine.Call
	entry = keyspace.Entry
)
