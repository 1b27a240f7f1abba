package storage

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/script"
)

func functionSources(e *engine.Engine) [][]byte { return script.Sources(e) }

// installFunctions loads libraries in place of those there, or beside them if keep is set.
// Then only merge lets one replace another of its name.
func installFunctions(e *engine.Engine, sources [][]byte, keep, merge bool) error {
	policy := script.Flush
	switch {
	case keep && merge:
		policy = script.Replace
	case keep:
		policy = script.Append
	}
	_, err := script.Of(e).Install(sources, policy)
	return err
}
