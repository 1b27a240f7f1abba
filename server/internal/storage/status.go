package storage

import "time"

// A Status is what INFO tells of a Store.
type Status struct {
	Saves, Rewrites        JobStatus
	KeysWritten, KeysTotal int64      // by the job that is running
	Unsaved                int64      // changes since the last save
	Loaded, Expired        int64      // keys, in the last load
	Log                    *LogStatus // nil unless appendonly
}

// A JobStatus is the record of background saves, or of rewrites.
type JobStatus struct {
	Scheduled, Running bool
	Started, Failures  int64         // the failures are those in a row
	Elapsed            time.Duration // of the one that is running
	Took               time.Duration // of the last, if Ran
	Ran                bool
}

// A LogStatus is the state of the append-only file.
type LogStatus struct {
	Size, BaseSize   int64
	Buffered         int
	Syncing, Failing bool
}

// Status describes the store.
func (s *Store) Status() Status {
	status := Status{
		Saves: s.jobStatus(&s.saves), Rewrites: s.jobStatus(&s.rewrites),
		Unsaved: s.e.Stats.Changes - s.savedChanges, Loaded: s.loaded, Expired: s.expired,
	}
	if s.job != nil {
		status.KeysWritten, status.KeysTotal = s.job.pace.keys.Load(), int64(s.job.keys)
	}
	if a := s.aof; a != nil {
		status.Log = &LogStatus{Buffered: a.log.Buffered(), Syncing: a.syncing, Failing: a.failure != nil}
		status.Log.Size, status.Log.BaseSize = a.log.Sizes()
	}
	return status
}

func (s *Store) jobStatus(h *history) JobStatus {
	return JobStatus{
		Scheduled: h.scheduled, Running: s.running(h), Started: h.started, Failures: h.failures,
		Elapsed: s.e.Clock.Uptime() - h.lastTry, Took: h.took, Ran: h.ran,
	}
}

// ResetStats is for CONFIG RESETSTAT.
func (s *Store) ResetStats() { s.saves.started, s.rewrites.started = 0, 0 }
