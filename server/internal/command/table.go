// Package command lists the modules that a server has. Each package beneath it is one, with a file for each
// subject that holds its rows and their handlers. A handler parses, looks up, changes and replies; the engine does the rest.
package command

import (
	"sync"

	"github.com/understudy-db/understudy/server/internal/command/admin"
	"github.com/understudy-db/understudy/server/internal/command/array"
	"github.com/understudy-db/understudy/server/internal/command/connection"
	"github.com/understudy-db/understudy/server/internal/command/controls"
	"github.com/understudy-db/understudy/server/internal/command/hash"
	"github.com/understudy-db/understudy/server/internal/command/info"
	"github.com/understudy-db/understudy/server/internal/command/keys"
	"github.com/understudy-db/understudy/server/internal/command/list"
	"github.com/understudy-db/understudy/server/internal/command/scripting"
	"github.com/understudy-db/understudy/server/internal/command/set"
	"github.com/understudy-db/understudy/server/internal/command/stream"
	"github.com/understudy-db/understudy/server/internal/command/strings"
	"github.com/understudy-db/understudy/server/internal/command/topology"
	"github.com/understudy-db/understudy/server/internal/command/zset"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/bloom"
	"github.com/understudy-db/understudy/server/internal/module/json"
	"github.com/understudy-db/understudy/server/internal/module/timeseries"
	"github.com/understudy-db/understudy/server/internal/module/vectorset"
	"github.com/understudy-db/understudy/server/internal/release/adapt"
)

// Imported is the modules that a program has only if it imports them, which is search. They are added before main begins.
var Imported []engine.Module

// Table returns the one table that all servers share. INFO lists types in the order of their modules.
var Table = sync.OnceValue(func() *engine.Table {
	return engine.NewTable(append([]engine.Module{
		strings.Module,
		list.Module,
		set.Module,
		zset.Module,
		hash.Module,
		stream.Module,
		array.Module,
		keys.Module,
		connection.Module,
		scripting.Module,
		topology.Module,
		info.Module,
		admin.Module,
		controls.Module,
		json.Module,
		bloom.Module,
		vectorset.Module,
		timeseries.Module,
		adapt.Module,
	}, Imported...)...)
})
