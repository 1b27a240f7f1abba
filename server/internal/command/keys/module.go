// Package keys has the commands on keys of any type, and on whole databases.
package keys

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// Module is what this package adds to a server.
var Module = engine.Module{
	Families: []engine.Family{databaseCommands, dumpCommands, expireCommands, keyCommands, migrationCommands, objectCommands, scanCommands, sortCommands},
}

type (
	call  = engine.Call
	entry = keyspace.Entry
)
