package info

import (
	"cmp"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/understudy-db/understudy/blocking"
	"github.com/understudy-db/understudy/server/internal/clientinfo"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/host"
	"github.com/understudy-db/understudy/server/internal/replication"
	"github.com/understudy-db/understudy/server/internal/tracking"
)

// identity is what tells this run of a server from every other.
type identity struct {
	runID    string
	restarts int
}

var identityLocal = engine.NewLocal[identity]()

func RunID(e *engine.Engine) string {
	id := identityLocal.Of(e)
	if id.runID == "" || id.restarts != e.Restarts {
		*id = identity{replication.NewID(), e.Restarts}
	}
	return id.runID
}

func infoServer(r *Report) {
	e, cfg := r.engine, r.engine.Config
	supervised := "no"
	if cfg.Standalone && cfg.Supervised != config.SupervisedNo && os.Getenv("NOTIFY_SOCKET") != "" {
		supervised = "systemd"
	}
	build := host.ThisBuild()
	r.Text("redis_version", e.Served.Version().String())
	r.Text("understudy_version", build.Version)
	r.Text("redis_git_sha1", build.Commit)
	r.flag("redis_git_dirty", build.Modified)
	r.Text("redis_build_id", host.BuildID())
	r.Text("redis_mode", e.Mode())
	r.Text("os", host.System())
	r.Int("arch_bits", strconv.IntSize)
	r.Text("monotonic_clock", "Go runtime")
	r.Text("multiplexing_api", "netpoll")
	r.Text("atomicvar_api", "sync/atomic")
	r.Text("gcc_version", "0.0.0")
	r.Text("go_version", runtime.Version())
	r.Int("process_id", os.Getpid())
	r.Text("process_supervised", supervised)
	r.Text("run_id", RunID(e))
	r.Int("tcp_port", cmp.Or(cfg.Port, cfg.TLS.Port))
	r.Count("server_time_usec", e.Clock.Time().UnixMicro())
	r.Count("uptime_in_seconds", clientinfo.SecondsSince(e, 0))
	r.Count("uptime_in_days", int64(e.Clock.Uptime()/(24*time.Hour)))
	r.Int("hz", cfg.Hz)
	r.Int("configured_hz", cfg.Hz)
	r.Count("lru_clock", int64(e.Stamps.IdleStamp(0)))
	r.Text("executable", host.Executable())
	r.Text("config_file", cfg.File)
	r.Zero("io_threads_active")
	if left, waiting := replication.ShutdownIn(e); waiting {
		r.Count("shutdown_in_milliseconds", left.Milliseconds())
	}
	var binds string
	for _, address := range cfg.Bind {
		binds += ",bind=" + address
	}
	if cfg.Port != 0 {
		r.Text("listener0", "name=tcp"+binds+",port="+strconv.Itoa(cfg.Port))
	}
	if cfg.UnixSocket != "" {
		r.Text("listener1", "name=unix,bind="+cfg.UnixSocket)
	}
	if cfg.TLS.Port != 0 {
		r.Text("listener2", "name=tls"+binds+",port="+strconv.Itoa(cfg.TLS.Port))
	}
}

func infoClients(r *Report) {
	e := r.engine
	var mostInput, mostOutput, trackers, subscribed, watching, active, replicas int
	blockingKeys := map[blocking.Key]bool{} // true if a waiter also wakes when the key goes
	for _, cl := range e.Clients() {
		mostInput, mostOutput = max(mostInput, cl.Pending()), max(mostOutput, cl.Buffered())
		if tracking.ModeOf(cl).On {
			trackers++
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
		if cl.Batches > 0 && e.Clock.Uptime()-cl.LastActive < activeWithin {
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
	r.Int("connected_clients", e.Stats.Clients-replicas)
	r.Zero("cluster_connections")
	r.Int("maxclients", e.Config.MaxClients)
	r.Int("client_recent_max_input_buffer", mostInput)
	r.Int("client_recent_max_output_buffer", mostOutput)
	r.Int("blocked_clients", e.Waiters().Len()+e.Postponed())
	r.Int("tracking_clients", trackers)
	r.Int("pubsub_clients", subscribed)
	r.Int("watching_clients", watching)
	r.Int("clients_in_timeout_table", e.Waiters().Timed())
	r.Int("active_clients", active)
	r.Int("total_watched_keys", e.WatchedKeys())
	r.Int("total_blocking_keys", len(blockingKeys))
	r.Int("total_blocking_keys_on_nokey", onNoKey)
}

// activeWithin is how recently a client must have sent something to count as active.
const activeWithin = 512 * time.Millisecond

func infoThreads(r *Report) {
	stats := &r.engine.Stats
	r.linef("io_thread_0:clients=%d,reads=%d,writes=%d", stats.Clients, stats.Batches, stats.Writes)
}

// infoCPU tells of the whole process, which an embedded server shares. It has no children, and no thread is the main one.
func infoCPU(r *Report) {
	user, system := host.CPUTime()
	r.decimal("used_cpu_sys", system.Seconds(), 6)
	r.decimal("used_cpu_user", user.Seconds(), 6)
	r.line("used_cpu_sys_children:0.000000")
	r.line("used_cpu_user_children:0.000000")
	r.line("used_cpu_sys_main_thread:0.000000")
	r.line("used_cpu_user_main_thread:0.000000")
}
