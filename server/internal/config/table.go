package config

import (
	"io/fs"
	"math"

	"github.com/understudy-db/understudy/server/internal/logging"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// maxDatabases bounds what the list of databases can cost before any is used.
const maxDatabases = 1 << 20

// effectiveParameters declares the parameters that change what the server does.
func effectiveParameters() []*parameter {
	var (
		flag         = yesNo()
		text         = plainText()
		port         = integer[int](0, math.MaxUint16)
		small        = integer[int](0, math.MaxInt32)
		count        = integer[int](0, math.MaxInt64)
		size         = memory[int](0)
		seconds      = integer[Seconds](0, math.MaxInt32)
		millis       = integer[Millis](0, math.MaxInt64)
		access       = enum[Access]("no", "yes", "local")
		level        = enum[logging.Level]("debug", "verbose", "notice", "warning", "nothing")
		supervisor   = enum[Supervisor]("upstart", "systemd", "auto", "no")
		endpointType = enum[EndpointType]("ip", "hostname", "unknown-endpoint")
		databases    = only(integer[int](1, math.MaxInt32), func(n int) bool { return n <= maxDatabases }, "more than 1048576 databases are not supported")
		sliceSize    = only(integer[int](256, 65536), func(n int) bool { return n&(n-1) == 0 }, "array-slice-size must be a power of two")
		aofName      = except(baseName("appendfilename", "filename"), "", "appendfilename can't be empty")
		aofDir       = except(baseName("appenddirname", "dirname"), "", "appenddirname can't be empty")
	)
	return []*parameter{
		portParameter("port", "6379", func(c *Config) (*int, *bool) { return &c.Port, &c.PortAuto }),
		field("bind", "127.0.0.1 -::1", bindAddresses(), func(c *Config) *[]string { return &c.Bind }),
		field("bind-source-addr", "", text, func(c *Config) *string { return &c.BindSourceAddr }),
		field("unixsocket", "", text, func(c *Config) *string { return &c.UnixSocket }).is(immutable),
		field("unixsocketperm", "0", permissions(), func(c *Config) *fs.FileMode { return &c.UnixSocketPerm }).is(immutable),
		field("tcp-keepalive", "300", seconds, func(c *Config) *Seconds { return &c.TCPKeepalive }),

		tlsPortParameter(),
		field("tls-cert-file", "", text, func(c *Config) *string { return &c.TLS.CertFile }),
		field("tls-key-file", "", text, func(c *Config) *string { return &c.TLS.KeyFile }),
		field("tls-key-file-pass", "", text, func(c *Config) *string { return &c.TLS.KeyFilePass }).is(secret),
		field("tls-client-cert-file", "", text, func(c *Config) *string { return &c.TLS.ClientCertFile }),
		field("tls-client-key-file", "", text, func(c *Config) *string { return &c.TLS.ClientKeyFile }),
		field("tls-client-key-file-pass", "", text, func(c *Config) *string { return &c.TLS.ClientKeyFilePass }).is(secret),
		field("tls-ca-cert-file", "", text, func(c *Config) *string { return &c.TLS.CACertFile }),
		field("tls-ca-cert-dir", "", text, func(c *Config) *string { return &c.TLS.CACertDir }),
		authClientsParameter(),
		field("tls-auth-clients-user", "off", enum[ClientUser]("CN", "off"), func(c *Config) *ClientUser { return &c.TLS.AuthClientsUser }),
		field("tls-protocols", "", text, func(c *Config) *string { return &c.TLS.Protocols }),
		field("tls-session-caching", "yes", flag, func(c *Config) *bool { return &c.TLS.SessionCaching }),
		field("tls-replication", "no", flag, func(c *Config) *bool { return &c.TLS.Replication }),
		field("tls-cluster", "no", flag, func(c *Config) *bool { return &c.TLS.Cluster }),

		field("protected-mode", "yes", flag, func(c *Config) *bool { return &c.ProtectedMode }),
		field("requirepass", "", binaryText(), func(c *Config) *string { return &c.RequirePass }).is(secret),
		field("maxclients", "10000", integer[int](1, math.MaxUint32), func(c *Config) *int { return &c.MaxClients }),
		field("timeout", "0", seconds, func(c *Config) *Seconds { return &c.Timeout }),
		field("proto-max-bulk-len", "512mb", memory[int64](1<<20), func(c *Config) *int64 { return &c.ProtoMaxBulkLen }),
		field("client-query-buffer-limit", "1gb", memory[int64](1<<20), func(c *Config) *int64 { return &c.ClientQueryBufferLimit }),
		bufferLimitParameter(),
		field("maxmemory-clients", "0", memoryOrPercent(), func(c *Config) *int64 { return &c.MaxmemoryClients }),
		field("tracking-table-max-keys", "1000000", count, func(c *Config) *int { return &c.TrackingTableMaxKeys }),

		field("aclfile", "", text, func(c *Config) *string { return &c.ACLFile }).is(immutable),
		field("acllog-max-len", "128", count, func(c *Config) *int { return &c.ACLLogMaxLen }),
		pubsubDefaultParameter(),
		field("enable-debug-command", "no", access, func(c *Config) *Access { return &c.EnableDebugCommand }).is(immutable),
		field("enable-module-command", "no", access, func(c *Config) *Access { return &c.EnableModuleCommand }).is(immutable),
		field("enable-protected-configs", "no", access, func(c *Config) *Access { return &c.EnableProtectedConfigs }).is(immutable),

		field("daemonize", "no", flag, func(c *Config) *bool { return &c.Daemonize }).is(immutable),
		field("supervised", "no", supervisor, func(c *Config) *Supervisor { return &c.Supervised }).is(immutable),
		field("pidfile", "", text, func(c *Config) *string { return &c.PidFile }).is(immutable),
		field("logfile", "", text, func(c *Config) *string { return &c.LogFile }).is(immutable),
		field("loglevel", "notice", level, func(c *Config) *logging.Level { return &c.LogLevel }),
		field("hide-user-data-from-log", "no", flag, func(c *Config) *bool { return &c.HideUserDataFromLog }),
		field("shutdown-on-sigint", "default", shutdownFlags(), func(c *Config) *ShutdownFlags { return &c.ShutdownOnSigint }),
		field("shutdown-on-sigterm", "default", shutdownFlags(), func(c *Config) *ShutdownFlags { return &c.ShutdownOnSigterm }),
		field("shutdown-timeout", "10", integer[Seconds](0, math.MaxInt32), func(c *Config) *Seconds { return &c.ShutdownTimeout }),
		field("hz", "10", clamped(small, 1, 500), func(c *Config) *int { return &c.Hz }),

		field("databases", "16", databases, func(c *Config) *int { return &c.Databases }).is(immutable),
		field("notify-keyspace-events", "", events(), func(c *Config) *Events { return &c.NotifyKeyspaceEvents }),
		field("maxmemory", "0", anyMemory(), func(c *Config) *uint64 { return &c.Maxmemory }),
		field("maxmemory-policy", "noeviction", enum[Policy](policyNames[:]...), func(c *Config) *Policy { return &c.MaxmemoryPolicy }),
		field("maxmemory-samples", "5", integer[int](1, 64), func(c *Config) *int { return &c.MaxmemorySamples }),
		field("lazyexpire-nested-arbitrary-keys", "yes", flag, func(c *Config) *bool { return &c.LazyexpireNestedArbitraryKeys }).is(hidden),
		field("lazyfree-lazy-eviction", "no", flag, func(c *Config) *bool { return &c.Lazyfree.Eviction }),
		field("lazyfree-lazy-expire", "no", flag, func(c *Config) *bool { return &c.Lazyfree.Expire }),
		field("lazyfree-lazy-server-del", "no", flag, func(c *Config) *bool { return &c.Lazyfree.ServerDel }),
		field("lazyfree-lazy-user-flush", "no", flag, func(c *Config) *bool { return &c.Lazyfree.UserFlush }),
		field("lfu-log-factor", "10", small, func(c *Config) *int { return &c.LFULogFactor }),
		field("lfu-decay-time", "1", small, func(c *Config) *int { return &c.LFUDecayTime }),

		field("hash-max-listpack-entries", "512", count, func(c *Config) *int { return &c.HashMaxListpackEntries }).aka("hash-max-ziplist-entries"),
		field("hash-max-listpack-value", "64", size, func(c *Config) *int { return &c.HashMaxListpackValue }).aka("hash-max-ziplist-value"),
		field("list-max-listpack-size", "-2", integer[int](math.MinInt32, math.MaxInt32), func(c *Config) *int { return &c.ListMaxListpackSize }).aka("list-max-ziplist-size"),
		field("set-max-intset-entries", "512", count, func(c *Config) *int { return &c.SetMaxIntsetEntries }),
		field("set-max-listpack-entries", "128", count, func(c *Config) *int { return &c.SetMaxListpackEntries }),
		field("set-max-listpack-value", "64", count, func(c *Config) *int { return &c.SetMaxListpackValue }),
		field("zset-max-listpack-entries", "128", count, func(c *Config) *int { return &c.ZsetMaxListpackEntries }).aka("zset-max-ziplist-entries"),
		field("zset-max-listpack-value", "64", size, func(c *Config) *int { return &c.ZsetMaxListpackValue }).aka("zset-max-ziplist-value"),
		field("hll-sparse-max-bytes", "3000", size, func(c *Config) *int { return &c.HLLSparseMaxBytes }),
		field("stream-node-max-bytes", "4096", size, func(c *Config) *int { return &c.StreamNodeMaxBytes }),
		field("stream-node-max-entries", "100", count, func(c *Config) *int { return &c.StreamNodeMaxEntries }),
		field("stream-idmp-duration", "100", integer[Seconds](1, 86400), func(c *Config) *Seconds { return &c.StreamIdmpDuration }),
		field("stream-idmp-maxsize", "100", integer[int](1, 10000), func(c *Config) *int { return &c.StreamIdmpMaxsize }),
		field("array-slice-size", "4096", sliceSize, func(c *Config) *int { return &c.ArraySliceSize }),
		field("array-sparse-kmax", "10", integer[int](0, 256), func(c *Config) *int { return &c.ArraySparseKmax }).checked(checkSparseKmax),
		field("array-sparse-kmin", "5", integer[int](0, 256), func(c *Config) *int { return &c.ArraySparseKmin }).checked(checkSparseKmin),

		field("busy-reply-threshold", "5000", millis, func(c *Config) *Millis { return &c.BusyReplyThreshold }).aka("lua-time-limit"),

		field("slowlog-log-slower-than", "10000", integer[Micros](-1, math.MaxInt64), func(c *Config) *Micros { return &c.SlowlogLogSlowerThan }),
		field("slowlog-max-len", "128", count, func(c *Config) *int { return &c.SlowlogMaxLen }),
		field("slowlog-entry-max-argc", "32", integer[int](2, math.MaxInt32), func(c *Config) *int { return &c.SlowlogEntryMaxArgc }),
		field("slowlog-entry-max-string-len", "128", integer[int](1, math.MaxInt64), func(c *Config) *int { return &c.SlowlogEntryMaxStringLen }),
		field("latency-monitor-threshold", "0", millis, func(c *Config) *Millis { return &c.LatencyMonitorThreshold }),
		field("latency-tracking", "yes", flag, func(c *Config) *bool { return &c.LatencyTracking }),
		field("latency-tracking-info-percentiles", "50 99 99.9", percentiles(), func(c *Config) *[]float64 { return &c.LatencyTrackingInfoPercentiles }),

		dirParameter().is(protected),
		field("dbfilename", "dump.rdb", baseName("dbfilename", "filename"), func(c *Config) *string { return &c.DBFilename }).is(protected),
		field("save", "3600 1 300 100 60 10000", savePoints(), func(c *Config) *[]SavePoint { return &c.Save }),
		field("stop-writes-on-bgsave-error", "yes", flag, func(c *Config) *bool { return &c.StopWritesOnBgsaveError }),
		field("rdbcompression", "yes", flag, func(c *Config) *bool { return &c.RDBCompression }),
		field("rdbchecksum", "yes", flag, func(c *Config) *bool { return &c.RDBChecksum }).is(immutable),
		field("rdb-key-save-delay", "0", integer[Micros](math.MinInt32, math.MaxInt32), func(c *Config) *Micros { return &c.RDBKeySaveDelay }).is(hidden),
		field("appendonly", "no", flag, func(c *Config) *bool { return &c.AppendOnly }),
		field("appendfilename", "appendonly.aof", aofName, func(c *Config) *string { return &c.AppendFilename }).is(immutable),
		field("appenddirname", "appendonlydir", aofDir, func(c *Config) *string { return &c.AppendDirname }).is(immutable),
		field("appendfsync", "everysec", enum[Fsync]("everysec", "always", "no"), func(c *Config) *Fsync { return &c.AppendFsync }),
		field("no-appendfsync-on-rewrite", "no", flag, func(c *Config) *bool { return &c.NoAppendfsyncOnRewrite }),
		field("auto-aof-rewrite-percentage", "100", small, func(c *Config) *int { return &c.AutoAOFRewritePercentage }),
		field("auto-aof-rewrite-min-size", "64mb", memory[int64](0), func(c *Config) *int64 { return &c.AutoAOFRewriteMinSize }),
		field("aof-load-truncated", "yes", flag, func(c *Config) *bool { return &c.AOFLoadTruncated }),
		field("aof-load-corrupt-tail-max-size", "0", integer[int64](0, math.MaxInt64), func(c *Config) *int64 { return &c.AOFLoadCorruptTailMaxSize }),
		field("aof-use-rdb-preamble", "yes", flag, func(c *Config) *bool { return &c.AOFUseRDBPreamble }),
		field("aof-timestamp-enabled", "no", flag, func(c *Config) *bool { return &c.AOFTimestampEnabled }),

		field("replicaof", "", endpoint(), func(c *Config) *Endpoint { return &c.ReplicaOf }).is(immutable).aka("slaveof"),
		field("masterauth", "", binaryText(), func(c *Config) *string { return &c.MasterAuth }).is(secret),
		field("masteruser", "", text, func(c *Config) *string { return &c.MasterUser }).is(secret),
		field("replica-read-only", "yes", flag, func(c *Config) *bool { return &c.ReplicaReadOnly }).aka("slave-read-only"),
		field("replica-serve-stale-data", "yes", flag, func(c *Config) *bool { return &c.ReplicaServeStaleData }).aka("slave-serve-stale-data"),
		field("replica-ignore-maxmemory", "yes", flag, func(c *Config) *bool { return &c.ReplicaIgnoreMaxmemory }).aka("slave-ignore-maxmemory"),
		field("replica-priority", "100", small, func(c *Config) *int { return &c.ReplicaPriority }).aka("slave-priority"),
		field("replica-announced", "yes", flag, func(c *Config) *bool { return &c.ReplicaAnnounced }),
		field("replica-announce-ip", "", text, func(c *Config) *string { return &c.ReplicaAnnounceIP }).aka("slave-announce-ip"),
		field("replica-announce-port", "0", port, func(c *Config) *int { return &c.ReplicaAnnouncePort }).aka("slave-announce-port"),
		field("repl-backlog-size", "1mb", clamped(memory[int64](1), 16<<10, math.MaxInt64), func(c *Config) *int64 { return &c.ReplBacklogSize }),
		field("repl-backlog-ttl", "3600", integer[Seconds](0, math.MaxInt64), func(c *Config) *Seconds { return &c.ReplBacklogTTL }),
		field("repl-ping-replica-period", "10", integer[Seconds](1, math.MaxInt32), func(c *Config) *Seconds { return &c.ReplPingReplicaPeriod }).aka("repl-ping-slave-period"),
		field("repl-timeout", "60", integer[Seconds](1, math.MaxInt32), func(c *Config) *Seconds { return &c.ReplTimeout }),
		field("min-replicas-to-write", "0", small, func(c *Config) *int { return &c.MinReplicasToWrite }).aka("min-slaves-to-write"),
		field("min-replicas-max-lag", "10", seconds, func(c *Config) *Seconds { return &c.MinReplicasMaxLag }).aka("min-slaves-max-lag"),

		field("cluster-enabled", "no", flag, func(c *Config) *bool { return &c.ClusterEnabled }).is(immutable),
		field("cluster-port", "0", port, func(c *Config) *int { return &c.ClusterPort }).is(immutable),
		field("cluster-require-full-coverage", "yes", flag, func(c *Config) *bool { return &c.ClusterRequireFullCoverage }),
		field("cluster-allow-reads-when-down", "no", flag, func(c *Config) *bool { return &c.ClusterAllowReadsWhenDown }),
		field("cluster-allow-pubsubshard-when-down", "yes", flag, func(c *Config) *bool { return &c.ClusterAllowPubsubshardWhenDown }),
		field("cluster-announce-ip", "", where(text, checkAnnouncedIP), func(c *Config) *string { return &c.ClusterAnnounceIP }),
		field("cluster-announce-hostname", "", where(text, checkHostname), func(c *Config) *string { return &c.ClusterAnnounceHostname }),
		field("cluster-announce-port", "0", port, func(c *Config) *int { return &c.ClusterAnnouncePort }),
		field("cluster-announce-tls-port", "0", port, func(c *Config) *int { return &c.ClusterAnnounceTLSPort }),
		field("cluster-announce-bus-port", "0", port, func(c *Config) *int { return &c.ClusterAnnounceBusPort }),
		field("cluster-preferred-endpoint-type", "ip", endpointType, func(c *Config) *EndpointType { return &c.ClusterPreferredEndpointType }),

		// Ours are hidden, so that CONFIG GET * lists exactly what Redis does.
		seedParameter().is(immutable | hidden),
		field("shuffle", "no", flag, func(c *Config) *bool { return &c.Shuffle }).is(hidden),
		field("test-log", "no", logLimit(), func(c *Config) *int { return &c.TestLog }).is(immutable | hidden),
		modulesParameter(),
		field("redis-version", "8.8", version(), func(c *Config) *spec.Version { return &c.RedisVersion }).is(immutable | hidden),
		field("enable-test-command", "local", access, func(c *Config) *Access { return &c.EnableTestCommand }).is(immutable | hidden),
		field("memory-budget", "0", memory[int64](0), func(c *Config) *int64 { return &c.MemoryBudget }).is(hidden),
		field("lua-memory-limit", "1gb", memory[int64](1<<20), func(c *Config) *int64 { return &c.LuaMemoryLimit }).is(hidden),
	}
}
