package settings

import "math"

// An Option is one setting.
type Option struct {
	Name        string // in FT.CONFIG and after loadmodule, or "" if those lack it
	parameter   string // in CONFIG
	initial     string
	kind        kind
	least, most int64  // of a number
	choices     string // of a choice
	traits      traits
}

type kind uint8

const (
	number kind = iota
	flag
	choice
	scorer
	path
	constant // which only FT.CONFIG has
)

type traits uint8

const (
	effective traits = 1 << iota // without this, it only tunes Redis's internals
	fixed                        // it is set only at the start
	lacking                      // any value but the default is refused
	hidden                       // CONFIG GET does not list it
	twin                         // it is another name for the next one
	positive                     // CONFIG SET refuses 0, though FT.CONFIG takes it
	legacy                       // only FT.CONFIG can change it
)

const unlimited, mostWorkers = 1 << 31, 16

// options are in FT.CONFIG's order.
var options = [...]Option{
	{Name: "EXTLOAD", parameter: "search-ext-load", initial: "", kind: path, traits: fixed | lacking},
	{Name: "NOGC", parameter: "search-no-gc", initial: "no", kind: flag, traits: fixed},
	{Name: "MINPREFIX", parameter: "search-min-prefix", initial: "2", least: 1, most: math.MaxInt64, traits: effective},
	{Name: "MINSTEMLEN", parameter: "search-min-stem-len", initial: "4", least: 2, most: math.MaxUint32, traits: effective},
	{Name: "FORKGC_SLEEP_BEFORE_EXIT", parameter: "search-fork-gc-sleep-before-exit", initial: "0", least: 0, most: math.MaxInt64},
	{Name: "MAXDOCTABLESIZE", parameter: "search-max-doctablesize", initial: "1000000", least: 1, most: 100_000_000, traits: fixed},
	{Name: "MAXSEARCHRESULTS", parameter: "search-max-search-results", initial: "1000000", least: 0, most: unlimited, traits: effective},
	{Name: "MAXAGGREGATERESULTS", parameter: "search-max-aggregate-results", initial: "2147483648", least: 0, most: unlimited, traits: effective},
	{Name: "MAXEXPANSIONS", parameter: "search-max-prefix-expansions", initial: "200", least: 1, most: math.MaxInt64, traits: effective | twin},
	{Name: "MAXPREFIXEXPANSIONS", parameter: "search-max-prefix-expansions", initial: "200", least: 1, most: math.MaxInt64, traits: effective},
	{Name: "TIMEOUT", parameter: "search-timeout", initial: "500", least: 0, most: math.MaxInt64, traits: effective | positive},
	{Name: "WORKERS", parameter: "search-workers", initial: "2", least: 0, most: mostWorkers, traits: effective},
	{Name: "MIN_OPERATION_WORKERS", parameter: "search-min-operation-workers", initial: "4", least: 0, most: mostWorkers},
	{Name: "WORKER_THREADS", initial: "0", kind: constant, traits: fixed},
	{Name: "MT_MODE", initial: "MT_MODE_OFF", kind: constant, traits: fixed},
	{Name: "TIERED_HNSW_BUFFER_LIMIT", parameter: "search-tiered-hnsw-buffer-limit", initial: "1024", least: 0, most: math.MaxInt64, traits: fixed},
	{Name: "PRIVILEGED_THREADS_NUM", parameter: "search-workers-priority-bias-threshold", initial: "1", least: 0, most: math.MaxInt64, traits: fixed | twin},
	{Name: "WORKERS_PRIORITY_BIAS_THRESHOLD", parameter: "search-workers-priority-bias-threshold", initial: "1", least: 0, most: math.MaxInt64, traits: fixed},
	{Name: "FRISOINI", parameter: "search-friso-ini", initial: "", kind: path, traits: fixed | lacking},
	{Name: "DEFAULT_SCORER", parameter: "search-default-scorer", initial: "BM25STD", kind: scorer, traits: effective},
	{Name: "ON_TIMEOUT", parameter: "search-on-timeout", initial: "return", kind: choice, choices: "return, fail, return-strict", traits: effective},
	{Name: "GCSCANSIZE", parameter: "search-gc-scan-size", initial: "100", least: 1, most: math.MaxInt64, traits: legacy},
	{Name: "MIN_PHONETIC_TERM_LEN", parameter: "search-min-phonetic-term-len", initial: "3", least: 1, most: math.MaxInt64, traits: effective},
	{Name: "GC_POLICY", initial: "fork", kind: constant, traits: fixed},
	{Name: "FORK_GC_RUN_INTERVAL", parameter: "search-fork-gc-run-interval", initial: "30", least: 1, most: math.MaxInt64},
	{Name: "FORK_GC_CLEAN_THRESHOLD", parameter: "search-fork-gc-clean-threshold", initial: "100", least: 0, most: math.MaxInt64, traits: positive},
	{Name: "FORK_GC_RETRY_INTERVAL", parameter: "search-fork-gc-retry-interval", initial: "5", least: 1, most: math.MaxInt64},
	{Name: "FORK_GC_CLEAN_NUMERIC_EMPTY_NODES", parameter: "search-_fork-gc-clean-numeric-empty-nodes", initial: "yes", kind: flag, traits: hidden | twin},
	{Name: "_FORK_GC_CLEAN_NUMERIC_EMPTY_NODES", parameter: "search-_fork-gc-clean-numeric-empty-nodes", initial: "yes", kind: flag, traits: hidden},
	{Name: "UNION_ITERATOR_HEAP", parameter: "search-union-iterator-heap", initial: "20", least: 1, most: math.MaxInt64},
	{Name: "CURSOR_MAX_IDLE", parameter: "search-cursor-max-idle", initial: "300000", least: 1, most: math.MaxInt64, traits: effective},
	{Name: "INDEX_CURSOR_LIMIT", parameter: "search-index-cursor-limit", initial: "128", least: 0, most: math.MaxInt64, traits: effective},
	{Name: "NO_MEM_POOLS", parameter: "search-no-mem-pools", initial: "no", kind: flag, traits: fixed},
	{Name: "PARTIAL_INDEXED_DOCS", parameter: "search-partial-indexed-docs", initial: "no", kind: flag, traits: fixed},
	{Name: "UPGRADE_INDEX", initial: "Upgrade config for upgrading", kind: constant, traits: fixed},
	{Name: "_NUMERIC_COMPRESS", parameter: "search-_numeric-compress", initial: "no", kind: flag},
	{Name: "_FREE_RESOURCE_ON_THREAD", parameter: "search-_free-resource-on-thread", initial: "yes", kind: flag},
	{Name: "_PRINT_PROFILE_CLOCK", parameter: "search-_print-profile-clock", initial: "yes", kind: flag, traits: effective},
	{Name: "RAW_DOCID_ENCODING", parameter: "search-raw-docid-encoding", initial: "no", kind: flag, traits: fixed},
	{Name: "_NUMERIC_RANGES_PARENTS", parameter: "search-_numeric-ranges-parents", initial: "0", least: 0, most: 2},
	{Name: "DEFAULT_DIALECT", parameter: "search-default-dialect", initial: "1", least: 1, most: 4, traits: effective},
	{Name: "VSS_MAX_RESIZE", parameter: "search-vss-max-resize", initial: "0", least: 0, most: math.MaxUint32, traits: effective},
	{Name: "MULTI_TEXT_SLOP", parameter: "search-multi-text-slop", initial: "100", least: 1, most: math.MaxUint32, traits: fixed | effective},
	{Name: "BG_INDEX_SLEEP_GAP", parameter: "search-bg-index-sleep-gap", initial: "100", least: 1, most: math.MaxUint32, traits: fixed},
	{Name: "_PRIORITIZE_INTERSECT_UNION_CHILDREN", parameter: "search-_prioritize-intersect-union-children", initial: "no", kind: flag},
	{Name: "ENABLE_UNSTABLE_FEATURES", parameter: "search-enable-unstable-features", initial: "no", kind: flag, traits: effective},
	{Name: "_BG_INDEX_MEM_PCT_THR", parameter: "search-_bg-index-mem-pct-thr", initial: "100", least: 0, most: 100},
	{Name: "BM25STD_TANH_FACTOR", parameter: "search-bm25std-tanh-factor", initial: "4", least: 1, most: 10000, traits: effective},
	{Name: "_BG_INDEX_OOM_PAUSE_TIME", parameter: "search-_bg-index-oom-pause-time", initial: "0", least: 0, most: math.MaxUint32},
	{Name: "INDEXER_YIELD_EVERY_OPS", parameter: "search-indexer-yield-every-ops", initial: "1000", least: 1, most: math.MaxUint32},
	{Name: "BG_INDEX_SLEEP_DURATION_US", parameter: "search-bg-index-sleep-duration-us", initial: "1", least: 1, most: 999_999},
	{Name: "ON_OOM", parameter: "search-on-oom", initial: "return", kind: choice, choices: "return, fail, ignore", traits: effective},
	{Name: "_MIN_TRIM_DELAY_MS", parameter: "search-_min-trim-delay-ms", initial: "2000", least: 1, most: math.MaxUint32},
	{Name: "_MAX_TRIM_DELAY_MS", parameter: "search-_max-trim-delay-ms", initial: "5000", least: 1, most: math.MaxUint32},
	{Name: "_TRIMMING_STATE_CHECK_DELAY_MS", parameter: "search-_trimming-state-check-delay-ms", initial: "100", least: 1, most: math.MaxUint32},
	{Name: "_SIMULATE_IN_FLEX", parameter: "search-_simulate-in-flex", initial: "no", kind: flag, traits: fixed | lacking},
	{Name: "PARTITIONS", initial: "AUTO", kind: constant, traits: fixed},
	{Name: "CLUSTER_TIMEOUT", parameter: "search-cluster-timeout", initial: "0", least: 0, most: math.MaxInt32, traits: hidden},
	{Name: "OSS_GLOBAL_PASSWORD", initial: "Password: *******", kind: constant, traits: fixed},
	{Name: "CONN_PER_SHARD", parameter: "search-conn-per-shard", initial: "0", least: 0, most: math.MaxUint32, traits: hidden},
	{Name: "CURSOR_REPLY_THRESHOLD", parameter: "search-cursor-reply-threshold", initial: "1", least: 1, most: math.MaxInt64, traits: hidden},
	{Name: "SEARCH_THREADS", parameter: "search-threads", initial: "20", least: 1, most: math.MaxInt64, traits: fixed | hidden},
	{Name: "SEARCH_IO_THREADS", parameter: "search-io-threads", initial: "1", least: 1, most: math.MaxInt64, traits: fixed | hidden},
	{Name: "TOPOLOGY_VALIDATION_TIMEOUT", parameter: "search-topology-validation-timeout", initial: "30000", least: 0, most: math.MaxInt64, traits: hidden},
	{Name: "CONNECT_TIMEOUT", parameter: "search-connect-timeout", initial: "10000", least: 0, most: math.MaxInt32, traits: hidden},
	{parameter: "search-_fallback-to-main-thread-when-block-client-unavailable", initial: "yes", kind: flag},
	{parameter: "search-_info-on-zero-indexes", initial: "no", kind: flag, traits: effective},
	{parameter: "search-disk-buffer-percentage", initial: "20", least: 0, most: 100},
	{parameter: "search-monitor-expiration", initial: "yes", kind: flag},
}
