package storage

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/understudy-db/understudy/internal/disk"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// saveRetry is how long save points wait after a failure.
const saveRetry = 5 * time.Second

// ErrSaving refuses a save while one is running in the background.
const ErrSaving engine.Error = "ERR Background save already in progress"

var errDamaged = errors.New("a command was cut short, so the data may be half changed; to save it all the same, set dbfilename to a new name and SAVE; to give it up, FLUSHALL or SHUTDOWN NOSAVE")

// Saving reports whether a background save is running.
func (s *Store) Saving() bool { return s.running(&s.saves) }

// Rewriting reports whether the append-only file is being rewritten.
func (s *Store) Rewriting() bool { return s.running(&s.rewrites) }

// LastSave is the Unix time of the last successful save, or of the start.
func (s *Store) LastSave() int64 { return s.savedUnix }

// dumper returns a function that needs no lock, and replaces the RDB file with the data as it is now.
func (s *Store) dumper() (dump func(*Pace) error, keys int) {
	cfg, fs, fixture, image := s.e.Config, s.files(), s.fixture, Capture(s.e)
	if s.Notes != nil {
		image.Aux = append(image.Aux, s.Notes()...)
	}
	image.Aux = append(image.Aux, [2]string{"aof-base", "0"})
	path, damaged, claims := cfg.Path(cfg.DBFilename), s.e.Damaged, s.aof == nil && s.leads()
	return func(pace *Pace) error {
		if damaged {
			if _, err := fs.Size(path); !errors.Is(err, os.ErrNotExist) {
				return errDamaged
			}
		}
		if fs == (disk.OS{}) && sameFile(path, fixture) {
			return fmt.Errorf("%s is the fixture that this server started from", path)
		}
		err := disk.ReplaceShared(fs, path, 0o644, func(w io.Writer) error { return image.WriteRDB(w, pace) })
		if err == nil && claims {
			err = s.claim()
		}
		return err
	}, image.keys()
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a) // nil, and so like no file, if it cannot be found
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

// Save writes the RDB file before it returns, in place of any background save.
func (s *Store) Save() error {
	if s.Saving() {
		s.cancelJob()
	}
	s.saves.started++
	dump, _ := s.dumper()
	if err := dump(nil); err != nil {
		s.e.Log.Warningf("Failed saving the DB: %v", err)
		return err
	}
	s.saved(s.e.Stats.Changes)
	return nil
}

// Persist leaves all of the data in the files from which the next start loads it, if the server keeps those up by itself.
func (s *Store) Persist() error {
	if s.aof == nil && len(s.e.Config.Save) > 0 {
		return s.Save()
	}
	return s.finishAOF()
}

func (s *Store) saved(changes int64) {
	s.e.Log.Noticef("DB saved on disk")
	s.savedChanges, s.savedAt, s.savedUnix, s.saves.failures = changes, s.e.Clock.Uptime(), s.e.Clock.Time().Unix(), 0
	s.setGate()
	s.planSoon()
}

// ScheduleSave has a background save begin when this atomic unit and any other job have ended.
func (s *Store) ScheduleSave() {
	s.saves.scheduled = true
	s.planSoon()
}

func (s *Store) beginSave() {
	e, changes := s.e, s.e.Stats.Changes
	dump, keys := s.dumper()
	if e.Damaged && !s.saves.scheduled {
		dump = func(*Pace) error { return errDamaged }
	}
	e.Log.Noticef("Background saving started")
	s.begin(&s.saves, keys, dump, func(err error) {
		switch {
		case err == nil:
			s.saved(changes)
			e.Log.Noticef("Background saving terminated with success")
		case errors.Is(err, errCancelled), errors.Is(err, errDamaged) && !e.Damaged:
			e.Log.Noticef("Background saving cancelled")
		default:
			e.Log.Warningf("Background saving error: %v", err)
			s.saves.failed(err)
			s.setGate()
		}
	})
}

// planSave begins a save that is due. Otherwise it sets planAt for the save points whose
// time has come, and returns how long it is until the next one's does.
func (s *Store) planSave() time.Duration {
	const longest = 100 * 365 * 24 * 3600 // seconds that cannot overflow a Duration
	e, wait := s.e, never
	if e.CronPaused() {
		return never
	}
	if s.saves.scheduled {
		s.beginSave()
		return never
	}
	for _, point := range e.Config.Save {
		due := s.savedAt + max(min(point.Seconds, longest), 1).Duration()
		if s.saves.failures > 0 {
			due = max(due, s.saves.lastTry+saveRetry)
		}
		switch changes := e.Stats.Changes - s.savedChanges; {
		case changes < point.Changes:
			s.planAt = min(s.planAt, s.savedChanges+min(point.Changes, 1<<62))
		case due > e.Clock.Uptime():
			wait = min(wait, due-e.Clock.Uptime())
		default:
			e.Log.Noticef("%d changes in %d seconds. Saving...", point.Changes, point.Seconds)
			s.beginSave()
			return never
		}
	}
	return wait
}

// forgetDamage takes writes again, if only the damage kept the data from being stored.
func (s *Store) forgetDamage() {
	saves, rewrites := s.saves.forgetRefusals(), s.rewrites.forgetRefusals()
	if rewrites && s.aof != nil {
		s.aof.unwritten = nil
		s.aof.setFailure(s.aof.log.Err())
	}
	if saves || rewrites {
		s.setGate()
		s.planSoon()
	}
}

// emptied saves at once when all keys have gone, so that they do not come back at the next start.
func (s *Store) emptied() {
	if !s.e.Damaged {
		s.forgetDamage()
	}
	if s.stopped || s.loading {
		return
	}
	for range s.e.Data.All() {
		return
	}
	if s.Saving() {
		s.cancelJob()
	}
	if len(s.e.Config.Save) > 0 {
		_ = s.Save() // it logs its failure
	}
}
