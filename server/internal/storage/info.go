package storage

import (
	"fmt"
	"time"
)

// AppendInfo appends the fields of INFO persistence. Nothing is forked here, so the figures for that are zero.
func (s *Store) AppendInfo(b []byte) []byte {
	number := func(name string, n int64) { b = fmt.Appendf(b, "%s:%d\r\n", name, n) }
	either := func(name string, which bool, yes, no string) {
		if !which {
			yes = no
		}
		b = fmt.Appendf(b, "%s:%s\r\n", name, yes)
	}
	zero := func(names ...string) {
		for _, name := range names {
			number(name, 0)
		}
	}
	var done, total int64
	if s.job != nil {
		done, total = s.job.pace.keys.Load(), int64(s.job.keys)
	}
	zero("loading", "async_loading", "current_cow_peak", "current_cow_size", "current_cow_size_age")
	b = fmt.Appendf(b, "current_fork_perc:%.2f\r\n", 100*float64(done)/float64(max(total, 1)))
	number("current_save_keys_processed", done)
	number("current_save_keys_total", total)
	number("rdb_changes_since_last_save", s.e.Stats.Changes-s.savedChanges)
	either("rdb_bgsave_in_progress", s.Saving(), "1", "0")
	number("rdb_last_save_time", s.savedUnix)
	either("rdb_last_bgsave_status", s.saves.failures == 0, "ok", "err")
	number("rdb_last_bgsave_time_sec", seconds(s.saves.ran, s.saves.took))
	number("rdb_current_bgsave_time_sec", seconds(s.Saving(), s.e.Uptime()-s.saves.lastTry))
	number("rdb_saves", s.saves.started)
	number("rdb_saves_consecutive_failures", s.saves.failures)
	zero("rdb_last_cow_size")
	number("rdb_last_load_keys_expired", s.lapsed)
	number("rdb_last_load_keys_loaded", s.loaded)
	either("aof_enabled", s.aof != nil, "1", "0")
	either("aof_rewrite_in_progress", s.Rewriting(), "1", "0")
	either("aof_rewrite_scheduled", s.rewrites.scheduled, "1", "0")
	number("aof_last_rewrite_time_sec", seconds(s.rewrites.ran, s.rewrites.took))
	number("aof_current_rewrite_time_sec", seconds(s.Rewriting(), s.e.Uptime()-s.rewrites.lastTry))
	either("aof_last_bgrewrite_status", s.rewrites.failures == 0, "ok", "err")
	number("aof_rewrites", s.rewrites.started)
	number("aof_rewrites_consecutive_failures", s.rewrites.failures)
	either("aof_last_write_status", s.aof == nil || s.aof.failure == nil, "ok", "err")
	zero("aof_last_cow_size", "module_fork_in_progress", "module_fork_last_cow_size")
	if a := s.aof; a != nil {
		size, base := a.log.Sizes()
		number("aof_current_size", size)
		number("aof_base_size", base)
		either("aof_pending_rewrite", s.rewrites.scheduled, "1", "0")
		number("aof_buffer_length", int64(a.log.Buffered()))
		either("aof_pending_bio_fsync", a.syncing, "1", "0")
		zero("aof_delayed_fsync")
	}
	return b
}

// ResetStats is for CONFIG RESETSTAT.
func (s *Store) ResetStats() { s.saves.started, s.rewrites.started = 0, 0 }

func seconds(known bool, d time.Duration) int64 {
	if !known {
		return -1
	}
	return int64(d / time.Second)
}
