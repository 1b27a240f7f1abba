package timeseries

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/datatypes/timeseries"
	"github.com/understudy-db/understudy/server/internal/cluster"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// A defaultRule is one of ts-compaction-policy, spelled aggregator:bucket:retention[:alignment], as "avg:10M:7d".
type defaultRule struct {
	aggregator timeseries.Aggregator
	buckets    timeseries.Buckets
	retention  uint64
}

// units are from the largest down. Only m and M differ by their case.
var units = [...]struct {
	letters string
	millis  uint64
}{{"dD", 24 * 60 * 60 * 1000}, {"hH", 60 * 60 * 1000}, {"M", 60 * 1000}, {"sS", 1000}, {"m", 1}}

func parseDuration(text string) (uint64, bool) {
	n, err := strconv.ParseUint(strings.TrimPrefix(text[:len(text)-1], "+"), 10, 63)
	for _, unit := range units {
		if strings.IndexByte(unit.letters, text[len(text)-1]) >= 0 {
			return n * unit.millis, err == nil && n <= math.MaxInt64/unit.millis
		}
	}
	return 0, false
}

func spellDuration(millis uint64) string {
	i := 0
	for millis%units[i].millis != 0 {
		i++
	}
	return strconv.FormatUint(millis/units[i].millis, 10) + units[i].letters[:1]
}

func parseDefaultRules(text string) (rules []defaultRule, err error) {
	for spelled := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' }) {
		rule, ok := parseDefaultRule(strings.FieldsFunc(spelled, func(r rune) bool { return r == ':' }))
		if !ok {
			return nil, config.Reason("Invalid compaction policy: " + text)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func parseDefaultRule(parts []string) (rule defaultRule, ok bool) {
	if len(parts) != 3 && len(parts) != 4 {
		return rule, false
	}
	durations := [...]*uint64{&rule.buckets.Duration, &rule.retention, &rule.buckets.Alignment}
	rule.aggregator, ok = parseAggregator([]byte(parts[0]))
	for i := 1; ok && i < len(parts); i++ {
		*durations[i-1], ok = parseDuration(parts[i])
	}
	return rule, ok && rule.buckets.Duration > 0
}

func spellDefaultRules(rules []defaultRule) string {
	spelled := make([]string, len(rules))
	for i, r := range rules {
		if spelled[i] = r.aggregator.String() + ":" + spellDuration(r.buckets.Duration) + ":" + spellDuration(r.retention); r.buckets.Alignment != 0 {
			spelled[i] += ":" + spellDuration(r.buckets.Alignment)
		}
	}
	return strings.Join(spelled, ";")
}

// addDefaultRules makes the compactions of a series that a sample has just created. It leaves out any
// whose key exists, or in a cluster has another slot, as it does unless the source's name has a hash tag.
func addDefaultRules(c *call, key []byte, source *series) {
	for _, rule := range defaultRules(c.Config) {
		aggregator := strings.ToUpper(rule.aggregator.String())
		name := fmt.Appendf(nil, "%s_%s_%d", key, aggregator, rule.buckets.Duration)
		if rule.buckets.Alignment != 0 {
			name = fmt.Appendf(name, "_%d", rule.buckets.Alignment)
		}
		var entry keyspace.Entry
		if c.Find(&entry, name, engine.ToWrite); entry.Found() || c.Config.ClusterEnabled && cluster.Slot(name) != cluster.Slot(key) {
			continue
		}
		labels := timeseries.AppendLabel([]byte(source.Labels), []byte("aggregation"), []byte(aggregator))
		labels = timeseries.AppendLabel(labels, []byte("time_bucket"), strconv.AppendUint(nil, rule.buckets.Duration, 10))
		options := timeseries.Options{Retention: rule.retention, ChunkSize: int(defaultChunkSize(c.Config)), Uncompressed: uncompressedCompactions(c.Config)}
		destination := entry.Edit(timeseries.Type).(*series)
		destination.Init(string(name), options, timeseries.Labels(labels))
		link(source, destination, rule.aggregator, rule.buckets)
		c.Changed(name, engine.Event{}.Times(0))
	}
}
