// Package list has the commands on lists.
package list

import (
	"github.com/understudy-db/understudy/datatypes/list"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// Module is what this package adds to a server.
var Module = engine.Module{
	Types:    []*persistence.Codec{persistence.ListCodec},
	Families: []engine.Family{listCommands, listPopCommands},
}

type call = engine.Call

func listEvent(name string) engine.Event { return engine.Event{Class: config.EventList, Name: name} }

// lists looks up lists.
var lists = engine.Type[*list.List]{Type: list.Type}
