package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/spec"
)

// This file is what CONFIG lacks in the releases that redis-version can name. A file and the
// command line may still use all of it, since they set up the stand-in and not what it stands for.

// addedIn gives the first of those releases, or 8.8, in which CONFIG knows a name.
func addedIn(name string) spec.Version {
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
	case "aof-load-corrupt-tail-max-size", "array-slice-size", "array-sparse-kmax", "array-sparse-kmin",
		"cluster-slot-migration-handoff-max-lag-bytes", "cluster-slot-migration-max-archived-tasks",
		"cluster-slot-migration-sync-buffer-drain-timeout", "cluster-slot-migration-write-pause-timeout",
		"cluster-slot-stats-enabled", "key-memory-histograms", "lazyexpire-nested-arbitrary-keys", "lookahead",
		"prefetch-batch-max-size", "slowlog-entry-max-argc", "slowlog-entry-max-string-len", "stream-idmp-duration",
		"stream-idmp-maxsize", "tls-auth-clients-user", "vset-force-single-threaded-execution":
		return 8_08_00
	}
	return 0
}

// lacks reports whether CONFIG does not know a name, which led to p, or to nil.
func (c *Config) lacks(p *parameter, name string) bool {
	return p == nil || p.module != nil && !c.Has(p.module) || c.RedisVersion < spec.Latest && c.RedisVersion < addedIn(strings.ToLower(name))
}

// refusesValue gives an older release's objection to a value, for the parameters that have gained some since.
func (c *Config) refusesValue(p *parameter, value string) error {
	if c.RedisVersion == spec.Latest {
		return nil
	}
	var choices []string
	switch {
	case p.name == "notify-keyspace-events":
		letters := "Ag$lshzxeKEtmd"
		if c.RedisVersion >= 7_00_00 {
			letters += "n"
		}
		if strings.Trim(value, letters) != "" {
			return Reason("Invalid event class character. Use '" + letters + "'.")
		}
		return nil
	case p.name == "maxmemory-policy":
		choices = slices.DeleteFunc(slices.Clone(policyNames[:]), func(name string) bool { return strings.HasSuffix(name, "-lrm") })
	case p.name == "repl-diskless-load":
		choices = []string{"disabled", "on-empty-db", "swapdb"}
	case p.name == "loglevel" && c.RedisVersion < 7_02_00:
		choices = []string{"debug", "verbose", "notice", "warning"}
	default:
		return nil
	}
	_, err := enum[uint8](choices...).parse(value)
	return err
}

// badValue is CONFIG SET's error for a value that p does not take.
func (c *Config) badValue(p *parameter, s Setting, cause error) error {
	if c.RedisVersion >= 7_00_00 {
		return SetFailed(strings.ToLower(s.Name), cause)
	}
	text := fmt.Sprintf("Invalid argument '%s' for CONFIG SET '%s'", s.Value, s.Name)
	if p.name != "notify-keyspace-events" {
		text += " - " + strings.Replace(cause.Error(), "argument(s)", "argument", 1)
	}
	return Reason(text)
}
