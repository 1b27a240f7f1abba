package info

import (
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/storage"
)

// infoPersistence gives zeros for the figures of a fork, since nothing is forked here.
func infoPersistence(r *Report) {
	store := storage.Of(r.engine)
	s := store.Status()
	outcome := func(name string, failed bool) {
		if failed {
			r.Text(name, "err")
		} else {
			r.Text(name, "ok")
		}
	}
	r.Zero("loading", "async_loading", "current_cow_peak", "current_cow_size", "current_cow_size_age")
	r.decimal("current_fork_perc", 100*handler.Ratio(s.KeysWritten, s.KeysTotal), 2)
	r.Count("current_save_keys_processed", s.KeysWritten)
	r.Count("current_save_keys_total", s.KeysTotal)
	r.Count("rdb_changes_since_last_save", s.Unsaved)
	r.flag("rdb_bgsave_in_progress", s.Saves.Running)
	r.Count("rdb_last_save_time", store.LastSave())
	outcome("rdb_last_bgsave_status", s.Saves.Failures > 0)
	r.seconds("rdb_last_bgsave_time_sec", s.Saves.Took, s.Saves.Ran)
	r.seconds("rdb_current_bgsave_time_sec", s.Saves.Elapsed, s.Saves.Running)
	r.Count("rdb_saves", s.Saves.Started)
	r.Count("rdb_saves_consecutive_failures", s.Saves.Failures)
	r.Zero("rdb_last_cow_size")
	r.Count("rdb_last_load_keys_expired", s.Expired)
	r.Count("rdb_last_load_keys_loaded", s.Loaded)
	r.flag("aof_enabled", s.Log != nil)
	r.flag("aof_rewrite_in_progress", s.Rewrites.Running)
	r.flag("aof_rewrite_scheduled", s.Rewrites.Scheduled)
	r.seconds("aof_last_rewrite_time_sec", s.Rewrites.Took, s.Rewrites.Ran)
	r.seconds("aof_current_rewrite_time_sec", s.Rewrites.Elapsed, s.Rewrites.Running)
	outcome("aof_last_bgrewrite_status", s.Rewrites.Failures > 0)
	r.Count("aof_rewrites", s.Rewrites.Started)
	r.Count("aof_rewrites_consecutive_failures", s.Rewrites.Failures)
	outcome("aof_last_write_status", s.Log != nil && s.Log.Failing)
	r.Zero("aof_last_cow_size", "module_fork_in_progress", "module_fork_last_cow_size")
	if log := s.Log; log != nil {
		r.Count("aof_current_size", log.Size)
		r.Count("aof_base_size", log.BaseSize)
		r.flag("aof_pending_rewrite", s.Rewrites.Scheduled)
		r.Int("aof_buffer_length", log.Buffered)
		r.flag("aof_pending_bio_fsync", log.Syncing)
		r.Zero("aof_delayed_fsync")
	}
}
