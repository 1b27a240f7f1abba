// Package settings is search's parameters, which CONFIG knows as search-* and FT.CONFIG by older names.
package settings

import (
	"strconv"

	"github.com/understudy-db/understudy/server/internal/config"
)

func integer(c *config.Config, name string) int {
	n, _ := strconv.Atoi(c.Stored(name)) // it was valid when stored
	return n
}

// DefaultDialect is that of a query that names none.
func DefaultDialect(c *config.Config) int { return integer(c, "search-default-dialect") }

// DefaultScorer is that of a query that names none.
func DefaultScorer(c *config.Config) string { return c.Stored("search-default-scorer") }

// MinPrefix is the length of the shortest prefix that is expanded.
func MinPrefix(c *config.Config) int { return integer(c, "search-min-prefix") }

// MaxPrefixExpansions is the most terms that one prefix, wildcard or fuzzy term stands for.
func MaxPrefixExpansions(c *config.Config) int { return integer(c, "search-max-prefix-expansions") }

// MinStemLen is the length of the shortest word that is stemmed.
func MinStemLen(c *config.Config) int { return integer(c, "search-min-stem-len") }

// MinPhoneticTermLen is the length of the shortest word that is matched by its sound.
func MinPhoneticTermLen(c *config.Config) int { return integer(c, "search-min-phonetic-term-len") }

// MultiTextSlop is the distance between the texts of one JSON field.
func MultiTextSlop(c *config.Config) int { return integer(c, "search-multi-text-slop") }

// MaxSearchResults bounds FT.SEARCH's LIMIT.
func MaxSearchResults(c *config.Config) int { return integer(c, "search-max-search-results") }

// MaxAggregateResults bounds FT.AGGREGATE's LIMIT.
func MaxAggregateResults(c *config.Config) int { return integer(c, "search-max-aggregate-results") }

// CursorMaxIdle is the longest that a cursor may lie unused, in milliseconds.
func CursorMaxIdle(c *config.Config) int { return integer(c, "search-cursor-max-idle") }

// IndexCursorLimit is the most cursors that one index may have.
func IndexCursorLimit(c *config.Config) int { return integer(c, "search-index-cursor-limit") }

// Workers is how many threads Redis would run queries on. It decides what total an aggregation reports.
func Workers(c *config.Config) int { return integer(c, "search-workers") }

// TanhFactor is the default of BM25STD_TANH_FACTOR.
func TanhFactor(c *config.Config) int { return integer(c, "search-bm25std-tanh-factor") }

// Timeout is how long a query may run, in milliseconds.
func Timeout(c *config.Config) int { return integer(c, "search-timeout") }

// FailOnTimeout says that a query that runs too long gives an error, and not what it has found.
func FailOnTimeout(c *config.Config) bool { return c.Stored("search-on-timeout") == "fail" }

// IgnoreOOM says that queries run although the server is over maxmemory.
func IgnoreOOM(c *config.Config) bool { return c.Stored("search-on-oom") == "ignore" }

// FailOnOOM says that a query then gives an error, and not an empty result.
func FailOnOOM(c *config.Config) bool { return c.Stored("search-on-oom") == "fail" }

// VSSMaxResize bounds the bytes that a vector index may take at once; 0 leaves that to the server's memory.
func VSSMaxResize(c *config.Config) int { return integer(c, "search-vss-max-resize") }

// PrintProfileClock says that FT.PROFILE reports times.
func PrintProfileClock(c *config.Config) bool {
	return c.Stored("search-_print-profile-clock") == "yes"
}

// UnstableFeatures allows what Redis has not yet released.
func UnstableFeatures(c *config.Config) bool {
	return c.Stored("search-enable-unstable-features") == "yes"
}

// PrioritizeIntersectUnionChildren changes the order of an intersection's parts.
func PrioritizeIntersectUnionChildren(c *config.Config) bool {
	return c.Stored("search-_prioritize-intersect-union-children") == "yes"
}

// InfoOnZeroIndexes says that INFO has all of search's sections although there is no index.
func InfoOnZeroIndexes(c *config.Config) bool {
	return c.Stored("search-_info-on-zero-indexes") == "yes"
}

// Info spells the settings that INFO lists, under its names for them.
func Info(c *config.Config) (lines []string) {
	for _, names := range [][2]string{
		{"default_scorer", "default-scorer"}, {"minimal_term_prefix", "min-prefix"}, {"minimal_stem_length", "min-stem-len"},
		{"maximal_prefix_expansions", "max-prefix-expansions"}, {"query_timeout_ms", "timeout"}, {"timeout_policy", "on-timeout"},
		{"oom_policy", "on-oom"}, {"cursor_max_idle_time", "cursor-max-idle"}, {"max_doc_table_size", "max-doctablesize"},
		{"max_search_results", "max-search-results"}, {"max_aggregate_results", "max-aggregate-results"}, {"gc_scan_size", "gc-scan-size"},
		{"min_phonetic_term_length", "min-phonetic-term-len"}, {"bm25std_tanh_factor", "bm25std-tanh-factor"},
	} {
		lines = append(lines, names[0]+":"+c.Stored("search-"+names[1]))
	}
	return lines
}
