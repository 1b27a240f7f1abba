// Package timeseries has the TS commands, as RedisTimeSeries gives them.
package timeseries

import (
	"github.com/understudy-db/understudy/datatypes/timeseries"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
)

const category = "timeseries"

// Module is time series.
var Module = engine.Module{
	Bundled:    &config.Module{Name: "timeseries", Listed: "timeseries", Version: 80800, File: "redistimeseries.so", Options: "handle-io-errors"},
	Types:      []*persistence.Codec{codec},
	Categories: []string{category},
	Settings:   settings,
	Placed:     placed,
	Families: []engine.Family{
		{Group: "timeseries", Category: category, Commands: createCommands},
		{Group: "timeseries", Category: category, Commands: writeCommands},
		{Group: "timeseries", Category: category, Commands: ruleCommands},
		{Group: "timeseries", Category: category, Commands: readCommands},
		{Group: "timeseries", Category: category, Commands: multiCommands},
		{Group: "timeseries", Commands: clusterCommands},
	},
}

type (
	call   = engine.Call
	series = timeseries.Series
	sample = timeseries.Sample
)

// A workspace is what a server keeps between TS commands.
type workspace struct {
	reader timeseries.Reader
	query  rangeQuery
	rows   rowWriter
	labels labelIndex
}

var workspaces = engine.NewLocal[workspace]()

func workspaceOf(c *call) *workspace { return workspaces.Of(c.Engine) }

func event(name string) engine.Event { return engine.Event{Class: config.EventModule, Name: name} }
