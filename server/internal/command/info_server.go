package command

import (
	"cmp"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/understudy-db/understudy/blocking"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/host"
	"github.com/understudy-db/understudy/server/internal/replication"
)

// identity is what tells this run of a server from every other.
type identity struct {
	runID    string
	restarts int
}

func runID(e *engine.Engine) string {
	id := engine.Part[identity](e)
	if id.runID == "" || id.restarts != e.Restarts {
		*id = identity{replication.NewID(), e.Restarts}
	}
	return id.runID
}

func infoServer(r *infoReport) {
	e, cfg := r.engine, r.engine.Config
	supervised := "no"
	if cfg.Standalone && cfg.Supervised != config.SupervisedNo && os.Getenv("NOTIFY_SOCKET") != "" {
		supervised = "systemd"
	}
	build := host.ThisBuild()
	r.text("redis_version", e.Version().String())
	r.text("understudy_version", build.Version)
	r.text("redis_git_sha1", build.Commit)
	r.flag("redis_git_dirty", build.Modified)
	r.text("redis_build_id", build.ID)
	r.text("redis_mode", e.Mode())
	r.text("os", host.System())
	r.int("arch_bits", strconv.IntSize)
	r.text("monotonic_clock", "Go runtime")
	r.text("multiplexing_api", "netpoll")
	r.text("atomicvar_api", "sync/atomic")
	r.text("gcc_version", "0.0.0")
	r.text("go_version", runtime.Version())
	r.int("process_id", os.Getpid())
	r.text("process_supervised", supervised)
	r.text("run_id", runID(e))
	r.int("tcp_port", cmp.Or(cfg.Port, cfg.TLS.Port))
	r.count("server_time_usec", e.Time().UnixMicro())
	r.count("uptime_in_seconds", secondsSince(e, 0))
	r.count("uptime_in_days", int64(e.Uptime()/(24*time.Hour)))
	r.int("hz", cfg.Hz)
	r.int("configured_hz", cfg.Hz)
	r.count("lru_clock", int64(e.IdleStamp(0)))
	r.text("executable", host.Executable())
	r.text("config_file", cfg.File)
	r.zero("io_threads_active")
	var binds string
	for _, address := range cfg.Bind {
		binds += ",bind=" + address
	}
	if cfg.Port != 0 {
		r.text("listener0", "name=tcp"+binds+",port="+strconv.Itoa(cfg.Port))
	}
	if cfg.UnixSocket != "" {
		r.text("listener1", "name=unix,bind="+cfg.UnixSocket)
	}
	if cfg.TLS.Port != 0 {
		r.text("listener2", "name=tls"+binds+",port="+strconv.Itoa(cfg.TLS.Port))
	}
}

func infoClients(r *infoReport) {
	e := r.engine
	var mostInput, mostOutput, tracking, subscribed, watching, active, replicas int
	blockingKeys := map[blocking.Key]bool{} // true if a waiter also wakes when the key goes
	for _, cl := range e.Clients() {
		mostInput, mostOutput = max(mostInput, cl.Pending()), max(mostOutput, cl.Buffered())
		if cl.Tracking.On {
			tracking++
		}
		if cl.Flags&engine.Subscribed != 0 {
			subscribed++
		}
		if cl.Flags&engine.Replica != 0 {
			replicas++
		}
		if keys, _ := cl.Watching(); keys > 0 {
			watching++
		}
		if cl.Batches > 0 && e.Uptime()-cl.LastActive < activeWithin {
			active++
		}
		if cl.Blocked() {
			for key := range cl.BlockedKeys {
				blockingKeys[key] = blockingKeys[key] || cl.WakesOnAnyChange()
			}
		}
	}
	onNoKey := 0
	for _, wakes := range blockingKeys {
		if wakes {
			onNoKey++
		}
	}
	r.int("connected_clients", e.Stats.Clients-replicas)
	r.zero("cluster_connections")
	r.int("maxclients", e.Config.MaxClients)
	r.int("client_recent_max_input_buffer", mostInput)
	r.int("client_recent_max_output_buffer", mostOutput)
	r.int("blocked_clients", e.Waiters().Len()+e.Postponed())
	r.int("tracking_clients", tracking)
	r.int("pubsub_clients", subscribed)
	r.int("watching_clients", watching)
	r.int("clients_in_timeout_table", e.Waiters().Timed())
	r.int("active_clients", active)
	r.int("total_watched_keys", e.WatchedKeys())
	r.int("total_blocking_keys", len(blockingKeys))
	r.int("total_blocking_keys_on_nokey", onNoKey)
}

// activeWithin is how recently a client must have sent something to count as active.
const activeWithin = 512 * time.Millisecond

func infoThreads(r *infoReport) {
	stats := &r.engine.Stats
	r.linef("io_thread_0:clients=%d,reads=%d,writes=%d", stats.Clients, stats.Batches, stats.Writes)
}

// infoCPU tells of the whole process, which an embedded server shares. It has no children, and no thread is the main one.
func infoCPU(r *infoReport) {
	user, system := host.CPUTime()
	r.decimal("used_cpu_sys", system.Seconds(), 6)
	r.decimal("used_cpu_user", user.Seconds(), 6)
	r.line("used_cpu_sys_children:0.000000")
	r.line("used_cpu_user_children:0.000000")
	r.line("used_cpu_sys_main_thread:0.000000")
	r.line("used_cpu_user_main_thread:0.000000")
}
