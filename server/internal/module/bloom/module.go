// Package bloom is Redis's module bf: Bloom and cuckoo filters, count-min and Top-K sketches, and t-digests.
//
// It sends no keyspace events of its own. Many of its errors have no code, and some of its options are
// matched loosely; both are as in Redis.
package bloom

import (
	"github.com/understudy-db/understudy/datatypes/bloom"
	"github.com/understudy-db/understudy/datatypes/countmin"
	"github.com/understudy-db/understudy/datatypes/cuckoo"
	"github.com/understudy-db/understudy/datatypes/tdigest"
	"github.com/understudy-db/understudy/datatypes/topk"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// Module registers the five types, their commands and their settings.
var Module = engine.Module{
	Bundled:    &config.Module{Name: "bloom", Listed: "bf", Version: 8_08_00, File: "redisbloom.so", Options: "handle-io-errors"},
	Types:      []*persistence.Codec{bloomCodec, cuckooCodec, countMinCodec, topKCodec, digestCodec},
	Families:   []engine.Family{bloomCommands, cuckooCommands, countMinCommands, topKCommands, digestCommands},
	Categories: []string{"bloom", "cuckoo", "cms", "topk", "tdigest"},
	Settings:   settings,
}

type call = engine.Call

var (
	blooms    = kind[*bloom.Filter]{bloom.Type, errNotFound}
	cuckoos   = kind[*cuckoo.Filter]{cuckoo.Type, errNotFound}
	countMins = kind[*countmin.Sketch]{countmin.Type, "CMS: key does not exist"}
	topKs     = kind[*topk.Sketch]{topk.Type, "TopK: key does not exist"}
	digests   = kind[*tdigest.Digest]{tdigest.Type, "ERR T-Digest: key does not exist"}
)

const (
	errNotFound engine.Error = "ERR not found"
	errExists   engine.Error = "ERR item exists"
)

// What the rows share. The module declares flags and ACL categories apart, and they often disagree about what is fast.
const (
	writes    = spec.Write | spec.DenyOOM
	reads     = spec.ReadOnly
	readsFast = spec.ReadOnly | spec.Fast

	aclWrite     = spec.ACLWrite
	aclWriteFast = spec.ACLWrite | spec.ACLFast
	aclRead      = spec.ACLRead
	aclReadFast  = spec.ACLRead | spec.ACLFast
)

var (
	readKey       = spec.KeyAt(1, spec.RO)
	writtenKey    = spec.KeyAt(1, spec.RW)
	undeclaredKey = spec.KeyAt(1, spec.RW|spec.Access|spec.Update) // what Redis assumes of a command with no key specs
)
