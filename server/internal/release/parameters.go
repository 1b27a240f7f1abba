package release

import (
	"strings"

	"github.com/understudy-db/understudy/server/internal/spec"
)

// HasParameter reports whether CONFIG in release v knows one of the latest's names, given in lower case.
func HasParameter(v spec.Version, name string) bool {
	return v >= spec.Latest || v >= parameterSince(name)
}

func parameterSince(name string) spec.Version {
	switch name {
	case "aof-disable-auto-gc", "aof-timestamp-enabled", "appenddirname", "bind-source-addr", "busy-reply-threshold",
		"cluster-allow-pubsubshard-when-down", "cluster-announce-hostname", "cluster-config-file", "cluster-link-sendbuf-limit",
		"cluster-port", "cluster-preferred-endpoint-type", "enable-debug-command", "enable-module-command",
		"enable-protected-configs", "hash-max-listpack-entries", "hash-max-listpack-value", "latency-tracking",
		"latency-tracking-info-percentiles", "list-max-listpack-size", "loading-process-events-interval-bytes",
		"maxmemory-clients", "propagation-error-behavior", "repl-diskless-sync-max-replicas",
		"replica-ignore-disk-write-errors", "shutdown-on-sigint", "shutdown-on-sigterm", "shutdown-timeout",
		"socket-mark-id", "zset-max-listpack-entries", "zset-max-listpack-value":
		return 7_00_00
	case "replicaof": // 6.2 knows only its alias
		return 7_00_00
	case "cluster-announce-human-nodename", "cluster-ping-interval", "locale-collate", "lua-enable-deprecated-api",
		"set-max-listpack-entries", "set-max-listpack-value":
		return 7_02_00
	case "aof-rewrite-cpulist", "bgsave-cpulist", "bio-cpulist", "hide-user-data-from-log",
		"max-new-connections-per-cycle", "max-new-tls-connections-per-cycle", "server-cpulist":
		return 7_04_00
	case "cluster-compatibility-sample-ratio", "repl-rdb-channel", "replica-full-sync-buffer-limit":
		return 8_00_00
	case "cluster-slot-stats-enabled":
		return 8_02_00
	case "aof-load-corrupt-tail-max-size", "cluster-slot-migration-handoff-max-lag-bytes", "cluster-slot-migration-max-archived-tasks",
		"cluster-slot-migration-sync-buffer-drain-timeout", "cluster-slot-migration-write-pause-timeout", "lookahead",
		"search-default-scorer", "search-io-threads", "search-on-oom":
		return 8_04_00
	case "key-memory-histograms", "lazyexpire-nested-arbitrary-keys", "prefetch-batch-max-size", "stream-idmp-duration",
		"stream-idmp-maxsize", "tls-auth-clients-user", "vset-force-single-threaded-execution":
		return 8_06_00
	case "array-slice-size", "array-sparse-kmax", "array-sparse-kmin", "slowlog-entry-max-argc", "slowlog-entry-max-string-len":
		return 8_08_00
	}
	return 0
}

// Choices gives the words that a parameter takes in release v, or nil if they are the latest's.
func Choices(v spec.Version, parameter string) []string {
	switch {
	case parameter == "loglevel" && v < 7_02_00:
		return strings.Fields("debug verbose notice warning")
	case parameter == "maxmemory-policy" && v < 8_06_00:
		return strings.Fields("volatile-lru volatile-lfu volatile-random volatile-ttl allkeys-lru allkeys-lfu allkeys-random noeviction")
	case parameter == "repl-diskless-load" && v < 8_06_00:
		return strings.Fields("disabled on-empty-db swapdb")
	}
	return nil
}

// EventClasses gives the letters that notify-keyspace-events takes in an older release, and those that its error names.
func EventClasses(v spec.Version) (taken, named string) {
	const letters = "Ag$lshzxeKEtmd"
	switch {
	case v < 7_00_00:
		return letters, letters
	case v < 8_02_00:
		return letters + "n", letters + "n"
	}
	return letters + "noc", letters + "n"
}
