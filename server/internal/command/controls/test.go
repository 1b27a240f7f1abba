package controls

import (
	"slices"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const testFlags = spec.Admin | spec.NoScript | spec.NoMulti | spec.Loading | spec.Stale | spec.Protected | engine.Own | engine.External

var testCommands = engine.Family{Group: "test", Setup: control.FollowShuffle, Commands: []engine.Command{
	{Name: "test", Arity: -2, Flags: engine.Own, Summary: "Steers the server for a test.", Subcommands: slices.Concat(
		stateRows, spawnRows, faultRows, outageRows, awaitRows, logRows, showRows, topologyRows, nodeRows, helpRows)},
}}

var helpRows = []engine.Command{
	{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale | engine.Own, Run: handler.Help, Summary: "Lists these subcommands."},
}
