// Package admin has the commands that administer a server: CONFIG, COMMAND, DEBUG, MODULE and those that save.
package admin

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// Module is what this package adds to a server.
var Module = engine.Module{
	Families: []engine.Family{commandCommands, configCommands, debugCommands, lolwutCommands, moduleCommands, persistenceCommands, timeCommands},
}

type (
	call  = engine.Call
	entry = keyspace.Entry
)
