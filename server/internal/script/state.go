package script

import (
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/lua/stdlib"
)

// Functions is the function libraries as an engine.State. A record is a library's source.
type Functions struct{}

// Codec is nil, since RDB has a kind of record for functions.
func (Functions) Codec() *persistence.StateCodec { return nil }

// Records lists the libraries by name.
func (Functions) Records(e *engine.Engine) (sources [][]byte) {
	if r := runtimeLocal.Peek(e); r != nil {
		for _, library := range r.Libraries() {
			sources = append(sources, library.Source)
		}
	}
	return sources
}

// Install runs each library's code afresh. At a Restart, math.random starts again too.
func (Functions) Install(e *engine.Engine, sources [][]byte, mode engine.InstallMode) error {
	if len(sources) == 0 && runtimeLocal.Peek(e) == nil {
		return nil
	}
	r, policy := Of(e), Flush
	switch mode {
	case engine.Restart:
		r.random = stdlib.NewRandom()
	case engine.Append:
		policy = Append
	case engine.Merge:
		policy = Replace
	}
	_, err := r.Install(sources, policy)
	return err
}

// Clear is FUNCTION FLUSH.
func (Functions) Clear() [][]byte { return [][]byte{[]byte("FUNCTION"), []byte("FLUSH")} }

// Command is FUNCTION LOAD.
func (Functions) Command(source []byte) [][]byte {
	return [][]byte{[]byte("FUNCTION"), []byte("LOAD"), source}
}
