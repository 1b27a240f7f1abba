// Package storage keeps an engine's data on disk: it loads files at the start, saves
// snapshots, and feeds the append-only file. The formats are package persistence's.
//
// Unless its comment says otherwise, everything here needs the engine's lock. File
// work that clients must not wait for runs on other goroutines, which never wait for
// that lock until they are done, so whoever holds it may wait for them.
package storage

import (
	"errors"
	"math"
	"time"

	"github.com/understudy-db/understudy/internal/disk"
	"github.com/understudy-db/understudy/persistence/memfs"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const hookName = "storage"

// A Store is one engine's persistence.
type Store struct {
	// FS, if set, stands in for the disk.
	FS disk.FS
	// Stop ends the server once Shutdown has succeeded. It must not block.
	Stop func()
	// Background, if set, is called before each background save or rewrite.
	Background func()
	// Notes, if set, gives more notes for the head of each RDB file that is saved.
	Notes func() [][2]string
	// StartNotes are those of the RDB file that a replica started from.
	StartNotes map[string]string

	e       *engine.Engine
	memory  *memfs.FS // for a server that must touch no disk
	fixture string
	loading bool
	stopped bool
	unsaved error // why a forced stop could not store the data

	succession *Succession // nil outside a group that keeps files
	folder     string

	job             *job // at most one save or rewrite runs in the background
	saves           history
	rewrites        history
	savedAt         time.Duration // uptime
	savedUnix       int64         // the same instant on the data clock
	savedChanges    int64         // the count of changes that the last save holds
	planAt          int64         // the count of changes at which plan must run
	planTimer       *engine.Timer
	loaded, expired int64 // keys, in the last load

	aof *appender // nil unless appendonly
}

var storeLocal = engine.NewLocal[Store]()

// Of returns e's Store.
func Of(e *engine.Engine) *Store { return storeLocal.Of(e) }

// Init is for engine.Local.
func (s *Store) Init(e *engine.Engine) { s.e, s.savedUnix = e, e.Clock.Time().Unix() }

// Start loads the RDB file fixture if one is named, or else the server's own files if
// its settings speak of any. From then on the Store follows the settings.
func (s *Store) Start(fixture string) error {
	e := s.e
	s.fixture = fixture
	if s.FS == nil && e.Config.Persistent() {
		disk.RemoveAbandoned(e.Config.Path("."))
	}
	if err := s.loadAtStart(); err != nil {
		return err
	}
	s.savedChanges = e.Stats.Changes
	engine.SetHook(&e.Hooks.Reconfigured, hookName, s.reconfigure)
	e.Observers.AddForDrops(func(db int) {
		if db == engine.AllDatabases {
			s.emptied()
		}
	})
	engine.SetHook(&e.Hooks.Closing, hookName, func() { _ = s.finish(config.ShutdownForce) }) // it logs its failures
	s.reconfigure()
	return nil
}

func (s *Store) files() disk.FS {
	switch {
	case s.FS != nil:
		return s.FS
	case s.e.Config.Persistent():
		return disk.OS{}
	case s.memory == nil:
		s.memory = memfs.New()
	}
	return s.memory
}

// reconfigure may run inside a transaction, so it leaves starting a save or rewrite to Store.plan.
func (s *Store) reconfigure() {
	e := s.e
	if s.stopped {
		return
	}
	if e.Config.AppendOnly && s.aof == nil {
		if err := s.enableAOF(); err != nil {
			e.Log.Warningf("Can't turn on the append only file: %v", err)
			e.Config.AppendOnly = false
		}
	} else if !e.Config.AppendOnly && s.aof != nil {
		_ = s.disableAOF() // it logs its failures
	}
	if s.aof != nil {
		s.aof.configure()
	}
	s.setGate()
	if len(e.Config.Save) > 0 || s.aof != nil || s.saves.scheduled {
		s.planSoon()
	}
}

// planSoon has plan run when the present atomic unit ends.
func (s *Store) planSoon() {
	s.planAt = math.MinInt64
	engine.SetHook(&s.e.Hooks.UnitEnded, hookName, func() {
		if s.e.Stats.Changes >= s.planAt {
			s.plan()
		}
	})
}

// plan starts any background work that is due, and otherwise arranges to run again
// when some will be. It runs only between atomic units.
func (s *Store) plan() {
	e := s.e
	s.planTimer.Stop()
	s.planAt = math.MaxInt64
	if s.job == nil && !s.stopped {
		wait := s.planRewrite()
		if s.job == nil {
			wait = min(wait, s.planSave())
		}
		if s.job == nil && wait != never {
			s.planTimer = e.After(wait, s.planSoon)
		}
	}
	if s.planAt == math.MaxInt64 {
		engine.UnsetHook(&e.Hooks.UnitEnded, hookName)
	}
}

const never = time.Duration(math.MaxInt64)

const errSaveFailed engine.Error = "MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist to disk. " +
	"Commands that may modify the data set are disabled, because this instance is configured to report errors during writes " +
	"if RDB snapshotting fails (stop-writes-on-bgsave-error option). Please check the Redis logs for details about the RDB error."

// setGate refuses writes, and PING for the sake of health checks, while the disk is failing.
func (s *Store) setGate() {
	var refusal error
	if cfg := s.e.Config; s.saves.failures > 0 && cfg.StopWritesOnBgsaveError && len(cfg.Save) > 0 {
		refusal = errSaveFailed
	} else if s.aof != nil && s.aof.failure != nil {
		// Only the root cause, since clients have no business with paths.
		refusal = engine.Errorf("MISCONF Errors writing to the AOF file: %v", config.SystemReason(s.aof.failure))
	}
	if refusal == nil {
		s.e.SetGate(engine.StageDisk, nil)
		return
	}
	s.e.SetGate(engine.StageDisk, func(c *engine.Call) error {
		if c.Client.Flags&engine.MustObey == 0 && (c.Flags()&spec.Write != 0 || c.Command.FullName == "ping") {
			return refusal
		}
		return nil
	})
}

// Shutdown makes the data durable as flags ask and stops the server. If that fails,
// and flags do not force it, the server carries on.
func (s *Store) Shutdown(flags config.ShutdownFlags) error {
	e := s.e
	if err := s.finish(flags); err != nil {
		e.Log.Warningf("Errors trying to shut down the server. Check the logs for more information.")
		return err
	}
	e.Pauses.Begin(hookName, engine.PauseAll, 24*time.Hour) // nothing may be acknowledged while the server closes
	s.Stop()
	return nil
}

// Unsaved is why the data could not be stored when the server was forced to stop, or nil.
func (s *Store) Unsaved() error { return s.unsaved }

func (s *Store) finish(flags config.ShutdownFlags) error {
	if s.stopped {
		return nil
	}
	e, force := s.e, flags&config.ShutdownForce != 0
	s.cancelJob()
	err := s.finishAOF()
	if flags&config.ShutdownSave != 0 || flags&config.ShutdownNoSave == 0 && len(e.Config.Save) > 0 {
		if e.Damaged && flags&config.ShutdownSave == 0 {
			e.Log.Warningf("Failed saving the DB: %v", errDamaged)
			err = errors.Join(err, errDamaged)
		} else {
			e.Log.Noticef("Saving the final RDB snapshot before exiting.")
			err = errors.Join(err, s.Save())
		}
	}
	if err != nil && !force {
		s.planSoon()
		return err
	}
	if s.stopped, s.unsaved = true, err; s.aof != nil {
		_ = s.disableAOF() // finishAOF has synced it
	}
	return nil
}
