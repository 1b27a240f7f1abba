package storage

import (
	"errors"

	"github.com/understudy-db/understudy/server/internal/engine"
)

func functionSources(*engine.Engine) [][]byte { return nil }

func installFunctions(_ *engine.Engine, sources [][]byte, _ bool) error {
	if len(sources) > 0 {
		return errors.New("it holds function libraries, which this server cannot load")
	}
	return nil
}
