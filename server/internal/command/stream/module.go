// Package stream has the commands on streams and their consumer groups.
package stream

import (
	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// Module is what this package adds to a server.
var Module = engine.Module{
	Types:    []*persistence.Codec{persistence.StreamCodec},
	Families: []engine.Family{streamCommands},
}

type (
	call  = engine.Call
	entry = keyspace.Entry
)

func streamEvent(name string) engine.Event {
	return engine.Event{Class: config.EventStream, Name: name}
}

// streams looks up streams.
var streams = engine.Type[*stream.Stream]{Type: stream.Type}
