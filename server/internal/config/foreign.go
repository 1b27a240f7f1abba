package config

import (
	"math"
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
	initial, known = map[string]string{
		"active-defrag-cycle-us":                    "500",
		"availability-zone":                         "",
		"cluster-announce-client-ipv4":              "",
		"cluster-announce-client-ipv6":              "",
		"cluster-announce-client-port":              "0",
		"cluster-announce-client-tls-port":          "0",
		"cluster-blacklist-ttl":                     "60",
		"cluster-config-save-behavior":              "sync",
		"cluster-databases":                         "1",
		"cluster-manual-failover-timeout":           "5000",
		"cluster-message-gossip-perc":               "10",
		"cluster-slot-migration-log-max-len":        "1000",
		"commandlog-large-reply-max-len":            "128",
		"commandlog-large-request-max-len":          "128",
		"commandlog-reply-larger-than":              "1048576",
		"commandlog-request-larger-than":            "1048576",
		"debug-context":                             "",
		"dual-channel-replication-enabled":          "no",
		"enable-debug-assert":                       "no",
		"extended-redis-compatibility":              "no",
		"gopher-enabled":                            "no",
		"hash-seed":                                 "",
		"import-mode":                               "no",
		"io-threads-always-active":                  "no",
		"log-format":                                "legacy",
		"log-timestamp-format":                      "legacy",
		"min-io-threads-avoid-copy-reply":           "7",
		"min-string-size-avoid-copy-reply":          "16384",
		"min-string-size-avoid-copy-reply-threaded": "65536",
		"mptcp":                                  "no",
		"rdb-version-check":                      "strict",
		"rdma-bind":                              "",
		"rdma-completion-vector":                 "-1",
		"rdma-port":                              "0",
		"rdma-rx-size":                           "1048576",
		"repl-mptcp":                             "no",
		"slot-migration-max-failover-repl-bytes": "0",
		"tls-auto-reload-interval":               "0",
		"unixsocketgroup":                        "",
		"events-per-io-thread":                   "2", // Valkey 8
	}[name]
	return initial, known
}

// applyForeign takes a directive that no table has.
func (c *Config) applyForeign(name string, values []string) error {
	initial, known := foreignDefault(name)
	if !known || len(values) == 0 || len(values) > 1 && name != "rdma-bind" {
		return Reason("Bad directive or wrong number of arguments")
	}
	c.noteIgnored(name, values, !strings.EqualFold(values[0], initial))
	return nil
}

// ownValues gives the nearest that p has to values that only another server takes, and any others as they are.
func ownValues(p *parameter, values []string) []string {
	is := func(word string) bool { return len(values) == 1 && strings.EqualFold(values[0], word) }
	atMost := func(most, theirs int64) []string {
		if n, err := strconv.ParseInt(strings.Join(values, " "), 10, 64); err == nil && most < n && n <= theirs {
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
		return atMost(128, 256)
	case p.name == "maxmemory-samples":
		return atMost(64, math.MaxInt32)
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
