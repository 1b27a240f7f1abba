// Package hash has the commands on hashes, and on their fields' deadlines.
package hash

import (
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// Module is what this package adds to a server.
var Module = engine.Module{
	Types:        []*persistence.Codec{persistence.HashCodec},
	ExpireFields: expireFieldsActively,
	Families:     []engine.Family{hashExpireCommands, hashCommands, hashReadCommands},
}

type (
	call  = engine.Call
	entry = keyspace.Entry
)

func hashEvent(name string) engine.Event { return engine.Event{Class: config.EventHash, Name: name} }

// hashes looks up hashes.
var hashes = engine.Type[*hash.Hash]{Type: hash.Type}
