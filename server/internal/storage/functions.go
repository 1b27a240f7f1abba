package storage

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/script"
)

func functionSources(e *engine.Engine) [][]byte { return script.Sources(e) }

// installFunctions loads libraries in place of those there, or beside them if keep is set.
func installFunctions(e *engine.Engine, sources [][]byte, keep bool) error {
	policy := script.Flush
	if keep {
		policy = script.Replace
	}
	_, err := script.Of(e).Install(sources, policy)
	return err
}
