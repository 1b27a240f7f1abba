// Package zset has the commands on sorted sets, and on the places that they hold.
package zset

import (
	"github.com/understudy-db/understudy/datatypes/zset"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// Module is what this package adds to a server.
var Module = engine.Module{
	Types:    []*persistence.Codec{persistence.SortedSetCodec},
	Families: []engine.Family{sortedSetAlgebraCommands, geoCommands, sortedSetPopCommands, sortedSetRangeCommands, sortedSetCommands},
}

type (
	call  = engine.Call
	entry = keyspace.Entry
)

func sortedSetEvent(name string) engine.Event {
	return engine.Event{Class: config.EventZset, Name: name}
}

// sortedSets looks up sorted sets.
var sortedSets = engine.Type[*zset.Set]{Type: zset.Type}
