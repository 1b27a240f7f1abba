package settings

import (
	"math"
	"strconv"

	"github.com/understudy-db/understudy/server/internal/config"
)

// A setting is one row of the table. It is a number if most is set.
type setting struct {
	legacy, name string
	initial      string
	least, most  int64
}

var table = [...]setting{
	{legacy: "EXTLOAD", name: "search-ext-load", initial: ""},
	{legacy: "NOGC", name: "search-no-gc", initial: "no"},
	{legacy: "MINPREFIX", name: "search-min-prefix", initial: "2", least: 1, most: math.MaxInt64},
	{legacy: "MINSTEMLEN", name: "search-min-stem-len", initial: "4", least: 2, most: math.MaxUint32},
	{legacy: "FORKGC_SLEEP_BEFORE_EXIT", name: "search-fork-gc-sleep-before-exit", initial: "0", least: 0, most: math.MaxInt64},
	{legacy: "MAXDOCTABLESIZE", name: "search-max-doctablesize", initial: "1000000", least: 1, most: 100_000_000},
	{legacy: "MAXSEARCHRESULTS", name: "search-max-search-results", initial: "1000000", least: 0, most: 1 << 31},
	{legacy: "MAXAGGREGATERESULTS", name: "search-max-aggregate-results", initial: "2147483648", least: 0, most: 1 << 31},
	{legacy: "MAXPREFIXEXPANSIONS", name: "search-max-prefix-expansions", initial: "200", least: 1, most: math.MaxInt64},
	{legacy: "TIMEOUT", name: "search-timeout", initial: "500", least: 0, most: math.MaxInt64},
	{legacy: "WORKERS", name: "search-workers", initial: "2", least: 0, most: 16},
	{legacy: "MIN_OPERATION_WORKERS", name: "search-min-operation-workers", initial: "4", least: 0, most: 16},
	{legacy: "TIERED_HNSW_BUFFER_LIMIT", name: "search-tiered-hnsw-buffer-limit", initial: "1024", least: 0, most: math.MaxInt64},
	{legacy: "WORKERS_PRIORITY_BIAS_THRESHOLD", name: "search-workers-priority-bias-threshold", initial: "1", least: 0, most: math.MaxInt64},
	{legacy: "FRISOINI", name: "search-friso-ini", initial: ""},
	{legacy: "DEFAULT_SCORER", name: "search-default-scorer", initial: "BM25STD"},
	{legacy: "ON_TIMEOUT", name: "search-on-timeout", initial: "return"},
	{legacy: "GCSCANSIZE", name: "search-gc-scan-size", initial: "100", least: 1, most: math.MaxInt64},
	{legacy: "MIN_PHONETIC_TERM_LEN", name: "search-min-phonetic-term-len", initial: "3", least: 1, most: math.MaxInt64},
	{legacy: "FORK_GC_RUN_INTERVAL", name: "search-fork-gc-run-interval", initial: "30", least: 1, most: math.MaxInt64},
	{legacy: "FORK_GC_CLEAN_THRESHOLD", name: "search-fork-gc-clean-threshold", initial: "100", least: 1, most: math.MaxInt64},
	{legacy: "FORK_GC_RETRY_INTERVAL", name: "search-fork-gc-retry-interval", initial: "5", least: 1, most: math.MaxInt64},
	{legacy: "UNION_ITERATOR_HEAP", name: "search-union-iterator-heap", initial: "20", least: 1, most: math.MaxInt64},
	{legacy: "CURSOR_MAX_IDLE", name: "search-cursor-max-idle", initial: "300000", least: 1, most: math.MaxInt64},
	{legacy: "INDEX_CURSOR_LIMIT", name: "search-index-cursor-limit", initial: "128", least: 0, most: math.MaxInt64},
	{legacy: "_PRINT_PROFILE_CLOCK", name: "search-_print-profile-clock", initial: "yes"},
	{legacy: "DEFAULT_DIALECT", name: "search-default-dialect", initial: "1", least: 1, most: 4},
	{legacy: "VSS_MAX_RESIZE", name: "search-vss-max-resize", initial: "0", least: 0, most: math.MaxUint32},
	{legacy: "MULTI_TEXT_SLOP", name: "search-multi-text-slop", initial: "100", least: 1, most: math.MaxUint32},
	{legacy: "_PRIORITIZE_INTERSECT_UNION_CHILDREN", name: "search-_prioritize-intersect-union-children", initial: "no"},
	{legacy: "ENABLE_UNSTABLE_FEATURES", name: "search-enable-unstable-features", initial: "no"},
	{legacy: "BM25STD_TANH_FACTOR", name: "search-bm25std-tanh-factor", initial: "4", least: 1, most: 10000},
}

// Parameters declares the settings.
func Parameters() (all []config.Parameter) {
	for _, s := range table {
		var p config.Parameter
		switch {
		case s.most != 0:
			initial, _ := strconv.ParseInt(s.initial, 10, 64)
			p, _ = config.Integer(s.name, initial, s.least, s.most)
		case s.initial == "yes" || s.initial == "no":
			p, _ = config.Boolean(s.name, s.initial == "yes")
		default:
			p, _ = config.Custom(s.name, s.initial, func(text string) (string, error) { return text, nil }, func(text string) string { return text })
		}
		all = append(all, p.Argument(s.legacy))
	}
	return all
}
