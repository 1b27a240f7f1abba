// Package controls has TEST, the command that steers a server.
package controls

import (
	"github.com/understudy-db/understudy/server/internal/engine"
)

// Module is what this package adds to a server.
var Module = engine.Module{
	Families: []engine.Family{testCommands},
}

type call = engine.Call
