package timeseries

import (
	"math"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/timeseries"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/number"
)

const (
	minChunkSize  = 48
	maxChunkSize  = 1 << 20
	chunkSizeRule = "TSDB: CHUNK_SIZE value must be a multiple of 8 in the range [48 .. 1048576]"
)

var (
	retentionSetting, defaultRetention     = config.Integer("ts-retention-policy", 0, 0, math.MaxInt64)
	chunkSizeSetting, defaultChunkSize     = config.Integer("ts-chunk-size-bytes", 4096, minChunkSize, maxChunkSize)
	duplicatesSetting, defaultDuplicates   = config.Custom("ts-duplicate-policy", timeseries.Block, parseDuplicatesSetting, timeseries.Policy.String)
	ignoreTimeSetting, defaultIgnoreTime   = config.Integer("ts-ignore-max-time-diff", 0, 0, math.MaxInt64)
	ignoreValueSetting, defaultIgnoreValue = config.Custom("ts-ignore-max-val-diff", 0, parseIgnoreValueSetting, spellIgnoreValue)
	rulesSetting, defaultRules             = config.Custom("ts-compaction-policy", nil, parseDefaultRules, spellDefaultRules)
	// ts-encoding is only for the series that ts-compaction-policy makes.
	encodingSetting, uncompressedCompactions = config.Custom("ts-encoding", false, parseEncodingSetting, encodingName)

	// These two only tune how Redis's shards talk to each other.
	threadsSetting, _  = config.Integer("ts-num-threads", 3, 1, 16)
	protocolSetting, _ = config.Custom("ts-libmr-protocol", "INTERNAL", parseProtocolSetting, strings.ToUpper)
)

func settings() []config.Parameter {
	return []config.Parameter{
		retentionSetting.Argument("RETENTION_POLICY"),
		chunkSizeSetting.Checked(checkChunkSizeSetting).Argument("CHUNK_SIZE_BYTES"),
		duplicatesSetting.Argument("DUPLICATE_POLICY"),
		ignoreTimeSetting.Argument("IGNORE_MAX_TIME_DIFF"),
		ignoreValueSetting.Argument("IGNORE_MAX_VAL_DIFF"),
		rulesSetting.Argument("COMPACTION_POLICY"),
		encodingSetting.Argument("ENCODING"),
		threadsSetting.Argument("NUM_THREADS"),
		protocolSetting.Immutable(),
	}
}

func defaultOptions(cfg *config.Config) timeseries.Options {
	return timeseries.Options{
		Retention: uint64(defaultRetention(cfg)), ChunkSize: int(defaultChunkSize(cfg)), Duplicates: defaultDuplicates(cfg),
		IgnoreTime: uint64(defaultIgnoreTime(cfg)), IgnoreValue: defaultIgnoreValue(cfg),
	}
}

func isChunkSize(n int64) bool { return minChunkSize <= n && n <= maxChunkSize && n%8 == 0 }

func checkChunkSizeSetting(_ *config.Config, text string) error {
	if n, ok := datatypes.ParseInt([]byte(text)); ok && minChunkSize <= n && n <= maxChunkSize && !isChunkSize(n) {
		return config.Reason(chunkSizeRule)
	}
	return nil
}

func parseDuplicatesSetting(text string) (timeseries.Policy, error) {
	p, ok := parsePolicy([]byte(text))
	if !ok {
		return 0, config.Reason("Invalid duplicate policy: " + text)
	}
	return p, nil
}

func parseIgnoreValueSetting(text string) (float64, error) {
	const invalid, longestReason = "Invalid value for `ts-ignore-max-val-diff`", 255
	v, ok := number.ParseDouble([]byte(text))
	if !ok {
		return 0, config.Reason(invalid)
	}
	if v < 0 || v > math.MaxFloat64 {
		return 0, config.Reason((invalid + ". Value must be in the range [0.000000 .. " + spellIgnoreValue(math.MaxFloat64))[:longestReason])
	}
	return v, nil
}

func spellIgnoreValue(v float64) string { return strconv.FormatFloat(v, 'f', 6, 64) }

func parseEncoding(arg []byte) (uncompressed, ok bool) {
	return is(arg, "UNCOMPRESSED"), is(arg, "UNCOMPRESSED") || is(arg, "COMPRESSED")
}

func parseEncodingSetting(text string) (bool, error) {
	uncompressed, ok := parseEncoding([]byte(text))
	if !ok {
		return false, config.Reason("Invalid encoding: " + text)
	}
	return uncompressed, nil
}

func encodingName(uncompressed bool) string {
	if uncompressed {
		return "uncompressed"
	}
	return "compressed"
}

func parseProtocolSetting(text string) (string, error) {
	if !strings.EqualFold(text, "INTERNAL") && !strings.EqualFold(text, "GEARS") {
		return "", config.Reason("argument must be one of the following: INTERNAL, GEARS")
	}
	return text, nil
}
