// Package array has the commands on arrays.
package array

import (
	"github.com/understudy-db/understudy/datatypes/array"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// Module is what this package adds to a server.
var Module = engine.Module{
	Types:    []*persistence.Codec{persistence.ArrayCodec},
	Families: []engine.Family{arrayCommands},
}

type call = engine.Call

func arrayEvent(name string) engine.Event { return engine.Event{Class: config.EventArray, Name: name} }

// arrays looks up arrays.
var arrays = engine.Type[*array.Array]{Type: array.Type}
