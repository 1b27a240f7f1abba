package engine

import (
	"cmp"
	"maps"
	"slices"
)

// Removed reports whether rename-command has left cmd, or its parent, without a name.
func (e *Engine) Removed(cmd *Command) bool {
	cmd = cmp.Or(cmd.Parent, cmd)
	_, renamed := e.aliases[cmd.Name]
	return renamed && !slices.Contains(slices.Collect(maps.Values(e.aliases)), cmd)
}
