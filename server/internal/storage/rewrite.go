package storage

import (
	"errors"
	"io"
	"time"

	"github.com/understudy-db/understudy/persistence"
)

func (s *Store) layout() persistence.AOF {
	cfg := s.e.Config
	return persistence.AOF{FS: s.files(), Dir: cfg.Path("."), DirName: cfg.AppendDirname, FileName: cfg.AppendFilename}
}

// resumeAOF goes on with the log that has just been replayed.
func (s *Store) resumeAOF() error {
	log, err := persistence.OpenLog(s.layout())
	if err == nil {
		s.aof = newAppender(s, log)
		s.aof.follow()
	}
	return err
}

// enableAOF starts a log that holds nothing until its first rewrite.
func (s *Store) enableAOF() error {
	if s.Rewriting() {
		s.cancelJob() // it belongs to a log that nothing is appended to
	}
	layout := s.layout()
	log, err := persistence.NewLog(layout)
	if err == nil {
		err = layout.FS.Mkdir(s.e.Config.Path(layout.DirName))
	}
	if err == nil {
		s.aof, s.rewrites.scheduled = newAppender(s, log), true
	}
	return err
}

func (s *Store) disableAOF() error {
	if s.Rewriting() {
		s.cancelJob()
	}
	err := s.aof.close()
	if s.aof, s.rewrites.scheduled = nil, false; err != nil {
		s.e.Log.Warningf("Failed to sync the append only file: %v", err)
	}
	return err
}

// finishAOF leaves all of the data in the log, synced. If that takes a rewrite, it cancels any job.
func (s *Store) finishAOF() error {
	a := s.aof
	if a == nil {
		return nil
	}
	if a.log.Active() && a.log.Sync(a.log.End()) == nil {
		return s.claim()
	}
	if s.cancelJob(); s.e.Script.Busy() != nil {
		s.e.Log.Warningf("Not rewriting the append only file: %v", errDamaged)
		return errDamaged
	}
	if err := s.rewriteNow(); err != nil {
		return err
	}
	return s.claim()
}

// Replaced must follow a change of data that was not propagated, such as loading a file or a primary's snapshot.
// Until the rewrite that it begins has ended, a restart would find the data from before the change.
func (s *Store) Replaced() {
	if s.aof == nil {
		return
	}
	_ = s.disableAOF() // it logs its failures
	s.reconfigure()
}

// ScheduleRewrite has a rewrite begin when this atomic unit and any other job have ended.
func (s *Store) ScheduleRewrite() {
	s.rewrites.scheduled = true
	s.planSoon()
}

// planRewrite begins a rewrite that is due, or else returns how long it is until one will be.
func (s *Store) planRewrite() time.Duration {
	if !s.rewrites.scheduled {
		if s.aof == nil || s.aof.log.Active() && (s.e.CronPaused() || !s.overgrown()) {
			return never
		}
		backoff := time.Second << min(s.rewrites.failures, 6) / 2
		if wait := s.rewrites.lastTry + backoff - s.e.Clock.Uptime(); s.rewrites.failures > 0 && wait > 0 {
			return wait
		}
		s.e.Log.Noticef("Starting automatic rewriting of AOF")
	}
	if s.BeginRewrite() != nil {
		return s.planRewrite()
	}
	return never
}

func (s *Store) overgrown() bool {
	cfg := s.e.Config
	size, base := s.aof.log.Sizes()
	return cfg.AutoAOFRewritePercentage > 0 && size > cfg.AutoAOFRewriteMinSize &&
		size*100/max(base, 1)-100 >= int64(cfg.AutoAOFRewritePercentage)
}

// BeginRewrite rewrites the append-only file in the background, whether or not appendonly
// is set. No job may be running, and the present atomic unit must have changed nothing.
func (s *Store) BeginRewrite() error {
	rewrite, keys, err := s.rewriter()
	if err != nil {
		s.rewrites.scheduled, s.rewrites.lastTry = false, s.e.Clock.Uptime()
		s.rewritten(err)
		return err
	}
	s.e.Log.Noticef("Background append only file rewriting started")
	s.begin(&s.rewrites, keys, rewrite, s.rewritten)
	return nil
}

func (s *Store) rewriteNow() error {
	rewrite, _, err := s.rewriter()
	if err == nil {
		err = rewrite(nil)
	}
	s.rewrites.scheduled = false
	s.rewritten(err)
	return err
}

// rewriter returns a function that needs no lock, and must be called, to make the data as it is now the log's base.
func (s *Store) rewriter() (rewrite func(*Pace) error, keys int, err error) {
	if s.e.Damaged {
		return nil, 0, errDamaged
	}
	var log *persistence.Log
	if s.aof != nil {
		log = s.aof.log
	} else if log, err = persistence.NewLog(s.layout()); err != nil {
		return nil, 0, err
	}
	rdb, lone := s.e.Config.AOFUseRDBPreamble, s.aof == nil
	begun, err := log.BeginRewrite(rdb)
	if err != nil {
		return nil, 0, err
	}
	if !lone {
		s.aof.follow()
	}
	image := Capture(s.e)
	image.Aux = append(image.Aux, [2]string{"aof-base", "1"})
	write := image.writeCommands
	if rdb {
		write = image.WriteRDB
	}
	return func(pace *Pace) error {
		err := begun.Finish(func(w io.Writer) error { return write(w, pace) })
		if lone {
			err = errors.Join(err, log.Close())
		}
		return err
	}, image.keys(), nil
}

func (s *Store) rewritten(err error) {
	switch {
	case err == nil:
		s.rewrites.failures = 0
		s.e.Log.Noticef("Background AOF rewrite finished successfully")
	case errors.Is(err, errCancelled):
		s.e.Log.Noticef("Background AOF rewrite cancelled")
	default:
		s.rewrites.failed(err)
		s.e.Log.Warningf("Background AOF rewrite failed: %v", err)
	}
	if s.aof != nil {
		if !errors.Is(err, errCancelled) {
			s.aof.unwritten = err
		}
		s.aof.settle()
	}
}
