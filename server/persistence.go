package server

import (
	"errors"
	"time"

	"github.com/understudy-db/understudy/persistence/memfs"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/replication"
	"github.com/understudy-db/understudy/server/internal/storage"
)

// Load starts the server with the keys and functions of an RDB file, such as a dump.rdb
// that Redis or Valkey saved, in place of any files of its own. It never writes to that file.
func Load(path string) Option {
	return func(s *settings) error {
		s.fixture = path
		return nil
	}
}

// open prepares the engine, and loads the data while any client from within a group waits.
func (s *Server) open(set settings) error {
	const reason = "loading"
	cfg, fixture := set.config, set.fixture
	e, loads := s.engine, fixture != "" || cfg.Persistent()
	var err error
	e.Do(func() {
		if err = s.prepare(set); loads || err != nil {
			e.Pauses.Begin(reason, engine.PauseAll, time.Hour)
		}
	})
	if err != nil {
		return err
	}
	e.Do(func() {
		err = errors.New("internal error while loading") // unless Start returns
		store := storage.Of(e)
		if set.parent != nil || (set.group != nil || cfg.Throwaway) && !cfg.Persistent() {
			store.FS = memfs.New() // whatever it is told later, a fork, a node or a throwaway server stays away from others' files
		}
		store.Join(set.succession)
		store.Stop, store.Background = func() { go s.Close() }, set.onSaving
		if err = replication.Start(e, func() error { return store.Start(fixture) }); err != nil {
			return
		}
		if set.seed == nil {
			control.Of(e).Begin()
		}
		if loads {
			e.Pauses.End(reason)
		}
	})
	return err
}
