package config

import (
	"slices"
	"strconv"
	"strings"
)

// This file is what Valkey or an older Redis starts with, and Redis 8.8 does not. A file and the
// command line may use all of it, and CONFIG knows none of it.

// ownName gives Redis's name for a directive that Valkey has renamed, and any other name as it is.
func ownName(name string) string {
	switch name {
	case "primaryauth":
		return "masterauth"
	case "primaryuser":
		return "masteruser"
	case "commandlog-execution-slower-than":
		return "slowlog-log-slower-than"
	case "commandlog-slow-execution-max-len":
		return "slowlog-max-len"
	case "lua-enable-insecure-api":
		return "lua-enable-deprecated-api"
	}
	return name
}

// foreignDefault gives the default of a directive that has no counterpart here. Any other value gets a warning.
func foreignDefault(name string) (initial string, known bool) {
	switch name {
	case "gopher-enabled", "dual-channel-replication-enabled", "enable-debug-assert", "extended-redis-compatibility",
		"import-mode", "io-threads-always-active", "mptcp", "repl-mptcp":
		return "no", true
	case "availability-zone", "cluster-announce-client-ipv4", "cluster-announce-client-ipv6", "debug-context",
		"hash-seed", "rdma-bind", "unixsocketgroup":
		return "", true
	case "cluster-announce-client-port", "cluster-announce-client-tls-port", "rdma-port",
		"slot-migration-max-failover-repl-bytes", "tls-auto-reload-interval":
		return "0", true
	case "commandlog-large-reply-max-len", "commandlog-large-request-max-len":
		return "128", true
	case "commandlog-reply-larger-than", "commandlog-request-larger-than", "rdma-rx-size":
		return "1048576", true
	case "log-format", "log-timestamp-format":
		return "legacy", true
	}
	initial, known = map[string]string{
		"active-defrag-cycle-us":                    "500",
		"cluster-blacklist-ttl":                     "60",
		"cluster-config-save-behavior":              "sync",
		"cluster-databases":                         "1",
		"cluster-manual-failover-timeout":           "5000",
		"cluster-message-gossip-perc":               "10",
		"cluster-slot-migration-log-max-len":        "1000",
		"events-per-io-thread":                      "2",
		"min-io-threads-avoid-copy-reply":           "7",
		"min-string-size-avoid-copy-reply":          "16384",
		"min-string-size-avoid-copy-reply-threaded": "65536",
		"rdb-version-check":                         "strict",
		"rdma-completion-vector":                    "-1",
	}[name]
	return initial, known
}

// applyForeign takes a directive that no table has.
func (c *Config) applyForeign(name string, values []string) error {
	initial, known := foreignDefault(name)
	if !known || len(values) == 0 || len(values) > 1 && name != "rdma-bind" {
		return Reason("Bad directive or wrong number of arguments")
	}
	if c.store(name, spellWords(values)); strings.EqualFold(values[0], initial) {
		delete(c.stored, name) // store has just made the map
	}
	return nil
}

// ownValues gives the nearest that p has to values that only another server takes, and any others as they are.
func ownValues(p *parameter, values []string) []string {
	is := func(word string) bool { return len(values) == 1 && strings.EqualFold(values[0], word) }
	atMost := func(most int64) []string {
		if n, err := strconv.ParseInt(strings.Join(values, " "), 10, 64); err == nil && n > most {
			return []string{formatInt(most)}
		}
		return values
	}
	switch {
	case p.name == "supervised" && is("upstart"), p.name == "tls-auth-clients-user" && is("uri"):
		return []string{p.initial}
	case p.name == "repl-diskless-load" && is("flush-before-load"):
		return []string{"flushdb"}
	case p.name == "io-threads":
		return atMost(128)
	case p.name == "maxmemory-samples":
		return atMost(64)
	case strings.HasPrefix(p.name, "shutdown-on-"):
		values = slices.Clone(values)
		for i, word := range values {
			if strings.EqualFold(word, "safe") || strings.EqualFold(word, "failover") {
				values[i] = "default"
			}
		}
	}
	return values
}
