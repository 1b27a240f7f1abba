package command

import "github.com/understudy-db/understudy/server/internal/storage"

// infoPersistence gives zeros for the figures of a fork, since nothing is forked here.
func infoPersistence(r *infoReport) {
	store := storage.Of(r.engine)
	s := store.Status()
	outcome := func(name string, failed bool) {
		if failed {
			r.text(name, "err")
		} else {
			r.text(name, "ok")
		}
	}
	r.zero("loading", "async_loading", "current_cow_peak", "current_cow_size", "current_cow_size_age")
	r.decimal("current_fork_perc", 100*ratio(s.KeysWritten, s.KeysTotal), 2)
	r.count("current_save_keys_processed", s.KeysWritten)
	r.count("current_save_keys_total", s.KeysTotal)
	r.count("rdb_changes_since_last_save", s.Unsaved)
	r.flag("rdb_bgsave_in_progress", s.Saves.Running)
	r.count("rdb_last_save_time", store.LastSave())
	outcome("rdb_last_bgsave_status", s.Saves.Failures > 0)
	r.seconds("rdb_last_bgsave_time_sec", s.Saves.Took, s.Saves.Ran)
	r.seconds("rdb_current_bgsave_time_sec", s.Saves.Elapsed, s.Saves.Running)
	r.count("rdb_saves", s.Saves.Started)
	r.count("rdb_saves_consecutive_failures", s.Saves.Failures)
	r.zero("rdb_last_cow_size")
	r.count("rdb_last_load_keys_expired", s.Lapsed)
	r.count("rdb_last_load_keys_loaded", s.Loaded)
	r.flag("aof_enabled", s.Log != nil)
	r.flag("aof_rewrite_in_progress", s.Rewrites.Running)
	r.flag("aof_rewrite_scheduled", s.Rewrites.Scheduled)
	r.seconds("aof_last_rewrite_time_sec", s.Rewrites.Took, s.Rewrites.Ran)
	r.seconds("aof_current_rewrite_time_sec", s.Rewrites.Elapsed, s.Rewrites.Running)
	outcome("aof_last_bgrewrite_status", s.Rewrites.Failures > 0)
	r.count("aof_rewrites", s.Rewrites.Started)
	r.count("aof_rewrites_consecutive_failures", s.Rewrites.Failures)
	outcome("aof_last_write_status", s.Log != nil && s.Log.Failing)
	r.zero("aof_last_cow_size", "module_fork_in_progress", "module_fork_last_cow_size")
	if log := s.Log; log != nil {
		r.count("aof_current_size", log.Size)
		r.count("aof_base_size", log.BaseSize)
		r.flag("aof_pending_rewrite", s.Rewrites.Scheduled)
		r.int("aof_buffer_length", log.Buffered)
		r.flag("aof_pending_bio_fsync", log.Syncing)
		r.zero("aof_delayed_fsync")
	}
}
