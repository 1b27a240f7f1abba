// Package search is Redis's query engine: indexes of hashes and JSON documents, and the FT commands.
package search

import (
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/aggregate"
	"github.com/understudy-db/understudy/server/internal/module/search/catalog"
	"github.com/understudy-db/understudy/server/internal/module/search/find"
	"github.com/understudy-db/understudy/server/internal/module/search/manage"
	"github.com/understudy-db/understudy/server/internal/module/search/settings"
	"github.com/understudy-db/understudy/server/internal/module/search/spelling"
	"github.com/understudy-db/understudy/server/internal/module/search/suggest"
)

// Module is what search adds to a server.
var Module = engine.Module{
	Bundled:    &config.Module{Name: "search", Listed: "search", Version: 80800, File: "redisearch.so", Options: "handle-io-errors", Arguments: settings.Arguments},
	Types:      []*persistence.Codec{suggest.Codec},
	States:     []engine.State{catalog.State{}, spelling.Dictionaries{}},
	Info:       manage.ServerInfo,
	Categories: []string{"search"},
	Settings:   settings.Parameters,
	Families: clustered([]engine.Family{
		{Group: "search", Category: "search", Commands: manage.Commands},
		find.Commands(aggregate.Others),
		{Group: "search", Category: "search", Commands: aggregate.Commands},
		suggest.Commands,
		{Group: "search", Category: "search", Commands: spelling.Commands},
	}),
}
