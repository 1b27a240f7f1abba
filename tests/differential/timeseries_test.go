package differential

import (
	"slices"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/tests/internal/wire"
)

var timeseriesModule = &module{
	name: "timeseries", listed: "timeseries", draw: drawSeries, tame: tameSeries, fill: fillSeries, omits: omitsSeries, normal: normalSeries,
	keys:    strings.Fields("ts1 ts2 ts3 td1 td2"),
	undrawn: []string{"timeseries.refreshcluster", "timeseries.clusterset"},
	avoids:  "array",
	// A loaded series without labels shares memory with its copy, and both free it.
	notAfterLoading: "copy",
	readers: map[string][]call{
		"TSDB-TYPE": {fixed("TS.INFO", "", "DEBUG"), fixed("TS.RANGE", "", "-", "+", "LATEST"), fixed("TS.GET", "", "LATEST")},
	},
}

// A sampler draws the arguments of this module. docs/differences.md lists the faults of Redis that it keeps clear of,
// for which an episode has some traits: each excludes one half of a pair that does not go together.
type sampler struct{ *generator }

// Redis has one index of labels for all databases, and leaves out a copy that replaces another type, as a large episode's stock may.
func (g sampler) queriesLabels() bool { return !g.numeric && g.large == nil }

// Redis spoils a time-weighted rule after a deletion, and loses samples when it splits a chunk that a deletion has left with one.
func (g sampler) deletes() bool { return g.compact }

// Redis writes a stray reply when a destination refuses or ignores a bucket. So only keys that start with td are destinations,
// and they take no samples but from rules, keep them for ever and ignore none; and no other key becomes one.
func (g sampler) compacts() bool { return g.queriesLabels() }

func isDestination(key string) bool { return strings.HasPrefix(key, "td") }

func omitsSeries(from *generator, c *command) bool {
	switch g := (sampler{from}); c.name {
	case "select", "move", "swapdb", "copy", "rename", "renamenx":
		return g.queriesLabels() || g.compacts()
	case "object|idletime", "object|freq": // the real module opens each key that RESTORE makes, which counts as a use
		return true
	case "ts.createrule":
		return !g.compacts()
	case "ts.mget", "ts.mrange", "ts.mrevrange", "ts.queryindex":
		return !g.queriesLabels()
	case "ts.del":
		return !g.deletes()
	}
	return false
}

// seriesEpoch is where times start, well clear of the bucket that time 0 cuts short.
const seriesEpoch = 100_000

func (g sampler) now() int { return seriesEpoch + g.streamClock }

func (g sampler) pastTime() string {
	return strconv.Itoa(g.now() + 5 - g.IntN(6+g.IntN(g.streamClock+1)))
}

func (g sampler) sampleTime() string {
	if g.oneIn(4) {
		return g.pastTime()
	}
	return g.nextTime()
}

func (g sampler) nextTime() string {
	g.streamClock += []int{0, 1, 1, 1, 2, 5, 17}[g.IntN(7)]
	return strconv.Itoa(g.now())
}

func (g sampler) reading() string {
	switch g.IntN(12) {
	case 0:
		return g.pick("nan", "NaN", g.float(), g.float())
	case 1, 2, 3:
		return strconv.FormatFloat(g.NormFloat64()*50, 'g', 1+g.IntN(17), 64)
	case 4, 5, 6:
		return strconv.FormatFloat(float64(g.IntN(400))/10, 'f', 1, 64)
	}
	return strconv.Itoa(g.IntN(6))
}

func (g sampler) policy() string {
	return g.pick("BLOCK", "FIRST", "LAST", "last", "MIN", "MAX", "SUM")
}

func (g sampler) aggregator() string {
	return g.pick(strings.Fields("min MAX sum avg count first last range std.p std.s var.p var.s twa twa twa countNaN countAll")...)
}

func (g sampler) duration() string { return g.pick("1", "3", "5", "10", "10", "25", "400") }

func (g sampler) label() string      { return g.pick("site", "kind", "kind", "Kind", "unit") }
func (g sampler) labelValue() string { return g.pick("a", "a", "b", "c d") }

// maybe gives some words once in n times.
func (g sampler) maybe(n int, words ...string) []string {
	if !g.oneIn(n) {
		return nil
	}
	return words
}

func (g sampler) repeat(most int, draw func() []string) (args []string) {
	for range 1 + g.IntN(most) {
		args = append(args, draw()...)
	}
	return args
}

func (g sampler) chunkSize() string {
	if g.deletes() {
		return "4096"
	}
	return g.pick("128", "136")
}

func (g sampler) seriesOptions() []string {
	labels := g.repeat(3, func() []string { return []string{g.label(), g.labelValue()} })
	return slices.Concat(
		g.maybe(5, "RETENTION", g.pick("0", "20", "60", "300")),
		g.maybe(4, "ENCODING", g.pick("COMPRESSED", "UNCOMPRESSED")), g.maybe(12, "UNCOMPRESSED"),
		g.maybe(1, "CHUNK_SIZE", g.chunkSize()),
		g.maybe(2, "DUPLICATE_POLICY", g.policy()),
		g.maybe(6, "IGNORE", g.pick("0", "2", "9"), g.pick("0", "1", "2.5")),
		g.maybe(1+g.IntN(2), append([]string{"LABELS"}, labels...)...))
}

func (g sampler) matchers() []string {
	matcher := func(operators ...string) []string {
		return []string{g.label() + g.pick(operators...) + g.pick(g.labelValue(), g.labelValue(), "("+g.labelValue()+","+g.labelValue()+")", g.pick("", "", "()", "(a", "=a", "(a,)"))}
	}
	return slices.Concat(matcher("="), g.maybe(2, matcher("=", "!=")...), g.maybe(6, matcher("!=")...))
}

func (g sampler) labelChoice() []string {
	return [][]string{nil, {"WITHLABELS"}, {"SELECTED_LABELS", g.label(), g.pick("site", "si", "sites", "__source__")}}[g.IntN(3)]
}

func (g sampler) query() []string {
	args := slices.Concat([]string{g.pick("-", g.pastTime(), strconv.Itoa(seriesEpoch)), g.pick("+", g.pastTime(), strconv.Itoa(g.now()+9))},
		g.maybe(3, "LATEST"),
		g.maybe(8, append([]string{"FILTER_BY_TS"}, g.repeat(140, func() []string { return []string{g.pastTime()} })...)...),
		g.maybe(6, "FILTER_BY_VALUE", g.pick("-inf", "0", "2"), g.pick("4", "30", "inf")),
		g.maybe(4, "COUNT", g.pick("1", "2", "7", "200")))
	if g.oneIn(3) {
		return args
	}
	aggregators := slices.Concat([]string{g.aggregator()}, g.maybe(5, g.aggregator(), g.aggregator()))
	return slices.Concat(args, g.maybe(4, "ALIGN", g.pick("-", "end", "3", g.pastTime())),
		[]string{"AGGREGATION", strings.Join(aggregators, ","), g.duration()},
		g.maybe(4, "BUCKETTIMESTAMP", g.pick("-", "+", "~", "mid")), g.maybe(2, "EMPTY"))
}

func drawSeries(from *generator, c *command) []string {
	g := sampler{from}
	key := func() string { return g.key("timeseries") }
	switch c.name {
	case "ts.create", "ts.alter":
		return append([]string{key()}, g.seriesOptions()...)
	case "ts.add":
		return slices.Concat([]string{key(), g.sampleTime(), g.reading()}, g.maybe(4, "ON_DUPLICATE", g.policy()), g.maybe(3, g.seriesOptions()...))
	case "ts.madd":
		return g.repeat(g.howMany(c, 8), func() []string { return []string{key(), g.sampleTime(), g.reading()} })
	case "ts.incrby", "ts.decrby":
		return slices.Concat([]string{key(), g.reading(), "TIMESTAMP", g.sampleTime()}, g.maybe(3, g.seriesOptions()...))
	case "ts.del":
		return []string{key(), g.pick(g.pastTime(), g.pastTime(), g.pastTime(), "-"), g.pick(g.pastTime(), g.pastTime(), "+")}
	case "ts.createrule":
		return append([]string{key(), key(), "AGGREGATION", g.aggregator(), g.duration()}, g.maybe(3, "7")...)
	case "ts.deleterule":
		return []string{key(), key()}
	case "ts.get":
		return append([]string{key()}, g.maybe(2, "LATEST")...)
	case "ts.info":
		return append([]string{key()}, g.maybe(2, "DEBUG")...)
	case "ts.range", "ts.revrange":
		return append([]string{key()}, g.query()...)
	case "ts.mget":
		return slices.Concat(g.maybe(2, "LATEST"), g.labelChoice(), []string{"FILTER"}, g.matchers())
	case "ts.mrange", "ts.mrevrange":
		return slices.Concat(g.query(), g.labelChoice(), []string{"FILTER"}, g.matchers(), g.maybe(3, "GROUPBY", g.label(), "REDUCE", g.aggregator()))
	}
	return g.matchers()
}

func fillSeries(from *generator, key string) []call {
	g, size := sampler{from}, 1+from.IntN(30)
	if g.large != nil {
		size = min(len(g.large.elements), 3000)
	}
	var calls []call
	add := func(name string, args ...string) {
		tameSeries(from, &command{name: name}, args)
		calls = append(calls, fixed(append([]string{strings.ToUpper(name)}, args...)...))
	}
	key = strings.Replace(key, "td", "ts", 1)
	add("ts.create", append([]string{key}, g.seriesOptions()...)...)
	if destination := g.pick("td1", "td2"); g.compacts() && g.oneIn(2) {
		add("ts.create", append([]string{destination}, g.seriesOptions()...)...)
		add("ts.createrule", key, destination, "AGGREGATION", g.aggregator(), g.duration())
	}
	var samples []string
	for range size {
		samples = append(samples, key, g.pick(g.nextTime(), g.sampleTime()), g.reading())
	}
	add("ts.madd", samples...)
	return calls
}

func tameSeries(from *generator, c *command, args []string) {
	g := sampler{from}
	position := func(word string) int {
		return slices.IndexFunc(args, func(arg string) bool { return strings.EqualFold(arg, word) })
	}
	// Any number at a position becomes one from least to most.
	limit := func(i, least, most int) {
		if i >= 0 && i < len(args) {
			if n, err := strconv.Atoi(args[i]); err == nil && n >= 0 && (n < least || n > most) {
				args[i] = strconv.Itoa(max(least, min(n, most)))
			}
		}
	}
	limitTime := func(i int) { limit(i, seriesEpoch-10, g.now()+10) }
	if at := position("CHUNK_SIZE"); at >= 0 && at+1 < len(args) && slices.Contains(boundary, args[at+1]) {
		args[at+1] = "100"
	}
	for (c.name == "ts.range" || c.name == "ts.mrange") && position("COUNT") >= 0 && position("LATEST") >= 0 {
		args[position("LATEST")] = "unknown" // Redis looks for the source only if the count is not yet reached
	}
	switch c.name {
	case "ts.add", "ts.madd":
		for i := 1; i < len(args) && (i == 1 || c.name == "ts.madd"); i += 3 {
			limitTime(i)
			args[i-1] = strings.Replace(args[i-1], "td", "ts", 1)
		}
	case "ts.create", "ts.alter":
		if at := position("CHUNK_SIZE"); c.name == "ts.alter" && at >= 0 && at+1 < len(args) {
			args[at+1] = "4096" // a smaller size would have a chunk of one sample split
		}
		for _, word := range []string{"RETENTION", "IGNORE"} {
			for len(args) > 0 && isDestination(args[0]) && position(word) >= 0 {
				args[position(word)] = "unknown"
			}
		}
	case "ts.incrby", "ts.decrby":
		// Without a time it is the clock's; Redis reads past a TIMESTAMP that comes last; and it takes a negative time for a late one.
		if at := position("TIMESTAMP"); len(args) > 1 && (isDestination(args[0]) || at < 2 || at == len(args)-1 || strings.HasPrefix(args[at+1], "-")) {
			args[1] = "x"
		} else {
			limitTime(at + 1)
		}
	case "ts.createrule":
		for i, arg := range args {
			if g.deletes() && strings.EqualFold(arg, "twa") {
				args[i] = "sum"
			}
		}
		if limit(position("AGGREGATION")+2, 0, 1000); len(args) > 1 && !isDestination(args[1]) && args[0] != args[1] {
			args[1] = g.pick("td1", "td2", "td1", "td2", "s1", "missing1")
		}
		if at := position("AGGREGATION"); at > 2 { // Redis would read an alignment past the end
			args[at] = "x"
		}
	case "ts.range", "ts.revrange", "ts.mrange", "ts.mrevrange":
		to := 2
		if strings.HasPrefix(c.name, "ts.m") {
			to = 1
		}
		if at := position("AGGREGATION"); at >= 0 {
			limit(at+2, 0, 1000)
		}
		if position("EMPTY") >= 0 && len(args) > to { // a time-weighted average may fill the whole range
			for i, edge := range []string{"-", "+"} {
				if args[to-1+i] == edge {
					args[to-1+i] = []string{"0", strconv.Itoa(g.now() + 10)}[i]
				}
				limitTime(to - 1 + i)
			}
		}
		// In reverse, Redis may give nothing if the open bucket is outside the range or the filters.
		if at := position("LATEST"); at > to && strings.Contains(c.name, "rev") &&
			(args[to-1] != "-" || args[to] != "+" || position("FILTER_BY_TS") >= 0 || position("FILTER_BY_VALUE") >= 0 || position("AGGREGATION") >= 0) {
			args[at] = "LATER"
		}
	}
}

func normalSeries(o observation, v wire.Value) wire.Value {
	const memoryUsage, rules = 3, 23
	if o.name == "ts.info" && len(v.Elems) > rules {
		v.Elems = slices.Clone(v.Elems)
		v.Elems[memoryUsage] = wire.Value{}
		if o.source != "" { // Redis's stand-in for a snapshot is a file, and loading reverses the rules
			v.Elems[rules] = v.Elems[rules].Sorted(1)
		}
	}
	// The average of an open bucket that has only NaN is memory that Redis has not set, which reads as a subnormal number.
	return v.MapScalars(func(v wire.Value) wire.Value {
		if f, err := strconv.ParseFloat(v.Text, 64); err == nil && f > 0 && f < 1e-308 && hasWord(o.args, "LATEST") {
			v.Text = "0"
		}
		return v
	})
}
