package script

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/lua/stdlib"
)

// Reinstall gives an engine just these libraries, as a new process would have them: their
// variables and math.random start afresh. The caller records the change.
func Reinstall(e *engine.Engine, sources [][]byte) error {
	if len(sources) == 0 && engine.FindPart[Runtime](e) == nil {
		return nil
	}
	r := Of(e)
	r.random = stdlib.NewRandom()
	_, err := r.Install(sources, Flush)
	return err
}
