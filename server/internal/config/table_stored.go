package config

import "math"

// storedParameters declares the parameters that tune parts of Redis which this
// server does not have. They are validated as Redis does, and kept for CONFIG GET.
func storedParameters() []*parameter {
	var (
		flag  = yesNo()
		text  = plainText()
		small = integer[int64](0, math.MaxInt32)
		count = integer[int64](0, math.MaxInt64)
	)
	return []*parameter{
		// Threads, the event loop and the process.
		stored("io-threads", "1", integer[int64](1, 128)).is(immutable),
		stored("lookahead", "16", integer[int64](1, math.MaxInt32)),
		stored("prefetch-batch-max-size", "16", integer[int64](0, 128)).is(hidden),
		stored("dynamic-hz", "yes", flag),
		stored("tcp-backlog", "511", small).is(immutable),
		stored("max-new-connections-per-cycle", "10", integer[int64](1, 1000)),
		stored("max-new-tls-connections-per-cycle", "1", integer[int64](1, 1000)),
		stored("server-cpulist", "", text).is(immutable).aka("server_cpulist"),
		stored("bio-cpulist", "", text).is(immutable).aka("bio_cpulist"),
		stored("aof-rewrite-cpulist", "", text).is(immutable).aka("aof_rewrite_cpulist"),
		stored("bgsave-cpulist", "", text).is(immutable).aka("bgsave_cpulist"),
		stored("always-show-logo", "no", flag).is(immutable),
		stored("set-proc-title", "yes", flag).is(immutable),
		stored("proc-title-template", "{title} {listen-addr} {server-mode}", only(text, isTitleTemplate, "template format is invalid or contains unknown variables")),
		stored("ignore-warnings", "", text),
		stored("crash-log-enabled", "yes", flag),
		stored("crash-memcheck-enabled", "yes", flag),
		stored("use-exit-on-panic", "no", flag).is(hidden),
		stored("watchdog-period", "0", small).is(hidden),
		stored("syslog-ident", "redis", text).is(immutable),
		stored("syslog-facility", "local0", enum[uint8]("user", "local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7")).is(immutable),
		stored("oom-score-adj-values", "0 200 800", oomScores()),
		stored("vset-force-single-threaded-execution", "no", flag),

		// The allocator, and when memory is given back.
		stored("disable-thp", "yes", flag).is(immutable),
		stored("jemalloc-bg-thread", "yes", flag),
		stored("activedefrag", "no", flag),
		stored("active-defrag-cycle-min", "1", integer[int64](1, 99)),
		stored("active-defrag-cycle-max", "25", integer[int64](1, 99)),
		stored("active-defrag-ignore-bytes", "100mb", memory[int64](1)),
		stored("active-defrag-max-scan-fields", "1000", integer[int64](1, math.MaxInt64)),
		stored("active-defrag-threshold-lower", "10", integer[int64](0, 1000)),
		stored("active-defrag-threshold-upper", "100", integer[int64](0, 1000)),
		stored("active-expire-effort", "1", integer[int64](1, 10)),
		stored("activerehashing", "yes", flag),
		stored("lazyfree-lazy-user-del", "no", flag),
		stored("replica-lazy-flush", "no", flag).aka("slave-lazy-flush"),
		stored("maxmemory-eviction-tenacity", "10", integer[int64](0, 100)),
		stored("list-compress-depth", "0", small),

		// The pace of saving and loading. Payloads are always checked in full.
		stored("aof-rewrite-incremental-fsync", "yes", flag),
		stored("rdb-save-incremental-fsync", "yes", flag),
		stored("aof-disable-auto-gc", "no", flag).is(hidden | unhonoured),
		stored("key-load-delay", "0", integer[int64](math.MinInt32, math.MaxInt32)).is(hidden | unhonoured),
		stored("loading-process-events-interval-bytes", "524288", integer[int64](1024, math.MaxInt32)).is(hidden),
		stored("sanitize-dump-payload", "no", enum[uint8]("no", "yes", "clients")),

		// OpenSSL's workings.
		stored("tls-ciphers", "", text).honouredIf(tlsIsOff),
		stored("tls-ciphersuites", "", text).honouredIf(tlsIsOff),
		stored("tls-dh-params-file", "", text),
		stored("tls-prefer-server-ciphers", "no", flag),
		stored("tls-session-cache-size", "20480", small),
		stored("tls-session-cache-timeout", "300", small),

		// How a replica is fed.
		stored("rdb-del-sync-files", "no", flag),
		stored("repl-disable-tcp-nodelay", "no", flag),
		stored("repl-diskless-load", "disabled", enum[uint8]("disabled", "on-empty-db", "swapdb", "flushdb")),
		stored("repl-diskless-sync", "yes", flag),
		stored("repl-diskless-sync-delay", "5", small),
		stored("repl-diskless-sync-max-replicas", "0", small),
		stored("repl-rdb-channel", "yes", flag).is(hidden),
		stored("replica-full-sync-buffer-limit", "0", memory[int64](0)),
		stored("replica-ignore-disk-write-errors", "no", flag),
		stored("propagation-error-behavior", "ignore", enum[uint8]("ignore", "panic", "panic-on-replicas")).is(unhonoured),

		// What passes between the nodes of a cluster, which here have no bus.
		stored("cluster-config-file", "nodes.conf", text).is(immutable),
		stored("cluster-allow-replica-migration", "yes", flag),
		stored("cluster-announce-human-nodename", "", only(text, isNodeName, "Announced human node name contained invalid character")),
		stored("cluster-compatibility-sample-ratio", "0", integer[int64](0, 100)),
		stored("cluster-link-sendbuf-limit", "0", anyMemory()),
		stored("cluster-migration-barrier", "1", small),
		stored("cluster-node-timeout", "15000", count),
		stored("cluster-ping-interval", "0", count).is(hidden),
		stored("cluster-replica-no-failover", "no", flag).aka("cluster-slave-no-failover"),
		stored("cluster-replica-validity-factor", "10", small).aka("cluster-slave-validity-factor"),
		stored("cluster-slot-migration-handoff-max-lag-bytes", "1mb", memory[int64](0)),
		stored("cluster-slot-migration-max-archived-tasks", "32", integer[int64](1, math.MaxInt32)).is(hidden),
		stored("cluster-slot-migration-sync-buffer-drain-timeout", "60000", count).is(hidden),
		stored("cluster-slot-migration-write-pause-timeout", "10000", count),

		// What the server lacks.
		stored("locale-collate", "", text).honouredIf(sortsBytewise).refusedWith("Invalid locale name"),
		stored("syslog-enabled", "no", flag).is(immutable | unhonoured),
		stored("lua-enable-deprecated-api", "no", flag).is(immutable | hidden | unhonoured),
		stored("socket-mark-id", "0", integer[int64](0, math.MaxUint32)).is(immutable | unhonoured),
		stored("oom-score-adj", "no", enum[uint8]("no", "yes", "relative", "absolute")).is(unhonoured),
		stored("key-memory-histograms", "no", flag).refusedWith("memory tracking cannot be enabled at runtime"),
		stored("cluster-slot-stats-enabled", "no", flagSet[uint8]("no", "yes", "cpu", "net", "mem")).is(unhonoured),
	}
}
