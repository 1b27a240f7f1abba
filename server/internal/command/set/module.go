// Package set has the commands on sets.
package set

import (
	"github.com/understudy-db/understudy/datatypes/set"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// Module is what this package adds to a server.
var Module = engine.Module{
	Types:    []*persistence.Codec{persistence.SetCodec},
	Families: []engine.Family{setAlgebraCommands, setCommands},
}

type call = engine.Call

func setEvent(name string) engine.Event { return engine.Event{Class: config.EventSet, Name: name} }

// sets looks up sets.
var sets = engine.Type[*set.Set]{Type: set.Type}
