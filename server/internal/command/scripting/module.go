// Package scripting has the commands that run and manage Lua scripts and functions.
package scripting

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/script"
)

// Module is what this package adds to a server.
var Module = engine.Module{
	States:   []engine.State{script.Functions{}},
	Families: []engine.Family{functionCommands, scriptCommands},
}

type call = engine.Call
