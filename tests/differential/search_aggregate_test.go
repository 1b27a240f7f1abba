package differential

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// An aggregator draws FT.AGGREGATE and FT.HYBRID for two indexes of its own, one of hashes and one of JSON documents.
type aggregator struct {
	*generator
	json    bool
	hybrid  bool
	known   []string // the properties that rows are likely to have
	grouped bool
}

const aggregated = "t TEXT n NUMERIC SORTABLE s TEXT SORTABLE c TAG u NUMERIC k TAG SORTABLE UNF"

var aggregatedFields = []string{"t", "n", "s", "c", "u", "k"}

// fillAggregated makes the two indexes, with their documents. None is ever replaced, so scores need no collector.
func fillAggregated(g *generator) [][]string {
	const vector = " v VECTOR FLAT 6 TYPE INT8 DIM 2 DISTANCE_METRIC L2"
	paths := aggregated
	for _, name := range aggregatedFields {
		paths = strings.Replace(paths, name+" ", "$."+name+" AS "+name+" ", 1)
	}
	calls := [][]string{
		strings.Fields("FT.CREATE agg PREFIX 1 agg: SKIPINITIALSCAN SCHEMA " + aggregated + vector),
		strings.Fields("FT.CREATE aggj ON JSON PREFIX 1 aggj: SKIPINITIALSCAN SCHEMA " + paths),
	}
	a, places := aggregator{generator: g}, g.Perm(90)
	count := 1 + g.IntN([]int{6, 20, 70}[g.IntN(3)])
	if count == 57 || count == 62 { // with so many documents, glibc's log gets the last digit of some IDFs wrong
		count++
	}
	for i := range count {
		// No two vectors are as far from the one that is sought, "!!".
		pairs, members := []string{"HSET", "agg:" + strconv.Itoa(i), "v", string([]byte{'!', byte('!' + places[i])})}, []string{}
		for _, name := range append(aggregatedFields[:6:6], "o") {
			if value := a.fieldValue(name); !g.oneIn(8) || i == 0 && name == "t" { // with no text at all, scores are NaN
				pairs = append(pairs, name, value)
				if _, err := strconv.ParseFloat(value, 64); err != nil || name == "t" || name == "s" || name == "c" || name == "k" {
					value = strconv.Quote(value)
				}
				if name == "o" && g.oneIn(2) {
					value = g.pick("null", "true", "[]", `[1,"a"]`, `{"a":[2.5]}`, "[[3]]")
				}
				members = append(members, strconv.Quote(name)+":"+value)
			}
		}
		calls = append(calls, pairs, []string{"JSON.SET", "aggj:" + strconv.Itoa(i), "$", "{" + strings.Join(members, ",") + "}"})
	}
	return calls
}

func (a *aggregator) fieldValue(name string) string {
	switch name {
	case "n", "u":
		return a.pick("1", "2", "2.0", "-3.5", "10", "0", strconv.Itoa(a.IntN(40)), "1700000000")
	case "t":
		return a.pick("red", "red fox", "blue", "blue sea fox", "fox fox")
	}
	return a.pick("a", "B", "ab", "a,b", "10", "9", "Zed", "x"+strconv.Itoa(a.IntN(30)))
}

func (a *aggregator) property() string {
	switch {
	case len(a.known) > 0 && (a.grouped || a.oneIn(2)) && !a.oneIn(30):
		return "@" + a.pick(a.known...)
	case a.oneIn(40):
		return a.pick("@nope", "@__key", "@__score", "@o")
	}
	return "@" + a.pick(aggregatedFields...)
}

func (a *aggregator) name() string {
	name := a.pick("x", "y", "z", "w", "p", "q", "n", "t")
	a.known = append(a.known, name)
	return name
}

func (a *aggregator) operand() string {
	switch a.IntN(8) {
	case 0, 1, 2:
		if len(a.known) > 0 {
			return "@" + a.pick(a.known...)
		}
		return a.pick("@n", "@s", "@k")
	case 3, 4:
		return a.pick("0", "1", "2", "-1", "3.5", "10", "1e3", "86400", "1700000000", "0.1", "1e15", "+inf")
	case 5:
		return "NULL"
	}
	return a.pick(`"a"`, `""`, `'ab'`, `"10"`, `"a,b"`, `"2,3"`, `"1.5"`, `"B a"`, `"x\"y"`)
}

const dateConversions = "aAbBcCdDeFgGHIjklmMnprRsStTuUVwWxXyYzZ%"

func (a *aggregator) layout(flags bool) (layout string) {
	for range 1 + a.IntN(4) {
		layout += "%"
		if flags && a.oneIn(4) {
			layout += a.pick("-", "_", "0", "^", "#", "6", "E", "O", "_4", "010")
		}
		layout += string(dateConversions[a.IntN(len(dateConversions))]) + a.pick(" ", " ", "/", "")
	}
	return `"` + layout + `"`
}

// moment is a time that C's calendar can count.
func (a *aggregator) moment() string {
	return a.pick(strconv.Itoa(a.IntN(5e9)), strconv.Itoa(a.IntN(5e9)), "-86401", "0", `"3600.5"`, `"a"`, "NULL")
}

func (a *aggregator) expression(depth int) string {
	if depth == 0 {
		return a.operand()
	}
	inner := func() string { return a.expression(a.IntN(depth)) }
	switch a.IntN(16) {
	case 0, 1, 2:
		return inner() + a.pick(" + ", " - ", "*", "/", " % ", "^") + inner()
	case 3, 4:
		return inner() + a.pick("==", "!=", "<", " <= ", ">", ">=") + inner()
	case 5:
		return inner() + a.pick("&&", " || ") + inner()
	case 6:
		return a.pick("!", "") + "(" + inner() + ")"
	case 7, 8:
		return a.pick("abs", "ceil", "floor", "sqrt", "exp", "log", "log2", "upper", "lower", "strlen", "split", "to_number", "to_str", "exists", "minute", "!") +
			"(" + inner() + ")"
	case 9:
		return a.pick("startswith", "contains", "split", "geodistance") + "(" + inner() + "," + inner() + ")"
	case 10:
		return a.pick("substr", "case", "case", "geodistance") + "(" + inner() + "," + inner() + "," + inner() + ")"
	case 11:
		return "format(" + a.pick(`"%s"`, `"%s-%s%%"`, `"%s,%s"`, `"%s%"`) + "," + inner() + "," + inner() + ")"
	case 12:
		return a.pick("hour", "day", "month", "year", "dayofweek", "dayofmonth", "dayofyear", "monthofyear", "timefmt") + "(" + a.moment() + ")"
	case 13:
		return "timefmt(" + a.moment() + "," + a.layout(true) + ")"
	case 14:
		layout := a.layout(false)
		return fmt.Sprintf("parsetime(timefmt(%d,%s),%s)", a.IntN(5e9), layout, layout)
	}
	property := a.property()
	return fmt.Sprintf("case(exists(%s),%s,%s)", property, property, inner())
}

// text draws an expression, which is at times not one.
func (a *aggregator) text() string {
	text := a.expression(a.IntN(4))
	for a.oneIn(10) && !strings.Contains(text, "time") {
		at := a.IntN(len(text) + 1)
		text = text[:at] + a.pick("", "(", ")", ",", "!", "-", "x", `"`, `\`, " 1", "<", ".", "@") + text[min(at+a.IntN(2), len(text)):]
	}
	return text
}

func counted(args ...string) []string { return append([]string{strconv.Itoa(len(args))}, args...) }

func (a *aggregator) order() (args []string) {
	for range 1 + a.IntN(2) {
		args = append(args, a.property())
		args = append(args, a.sometimes(2, a.pick("ASC", "DESC", "DESC"))...)
	}
	return append([]string{"SORTBY"}, counted(args...)...)
}

func (a *aggregator) limit() []string {
	return []string{"LIMIT", a.pick("0", "0", "1", "3"), a.pick("1", "2", "5", "100", "100", "0")}
}

func (a *aggregator) reducer() []string {
	function, args := a.pick("SUM", "AVG", "MIN", "MAX", "STDDEV", "COUNT_DISTINCT", "COUNT_DISTINCTISH", "TOLIST", "TOLIST"), []string{a.property()}
	kind := a.IntN(10)
	if a.grouped && (kind == 2 || kind == 5) { // they would sort other reducers' NaNs, which have no order
		kind = 0
	}
	switch kind {
	case 0, 1:
		function, args = "COUNT", nil
	case 2:
		function, args = "QUANTILE", append(args, a.pick("0", "0.3", "0.5", "0.9", "1"))
	case 3:
		function = "FIRST_VALUE"
		args = append(args, a.sometimes(2, "BY", a.property(), a.pick("ASC", "DESC"))...)
	case 4:
		function, args = "RANDOM_SAMPLE", append(args, "1000") // which leaves nothing to chance
	case 5:
		function, args = "COLLECT", append([]string{"FIELDS"}, counted(a.property(), a.property())...)
		args = slices.Concat(args, a.sometimes(2, a.order()...), a.sometimes(2, a.limit()...))
	}
	return append([]string{"REDUCE", function}, counted(args...)...)
}

func (a *aggregator) groupBy() []string {
	var keys, reducers, names []string
	for range a.IntN(3) {
		if key := a.property(); !slices.Contains(keys, key) {
			keys, names = append(keys, key), append(names, key[1:])
		}
	}
	for i := range a.IntN(4) {
		if reducers = append(reducers, a.reducer()...); !a.oneIn(6) {
			names = append(names, "r"+strconv.Itoa(i))
			reducers = append(reducers, "AS", names[len(names)-1])
		}
	}
	a.known, a.grouped = names, true
	return slices.Concat([]string{"GROUPBY"}, counted(keys...), reducers)
}

func (a *aggregator) load() []string {
	if a.oneIn(6) {
		return []string{"LOAD", "*"}
	}
	var args []string
	for range 1 + a.IntN(4) {
		name := a.pick(append(aggregatedFields[:6:6], "o", "__key")...)
		if a.json && name == "o" {
			args = append(args, a.pick("$.o", "$.o[*]", "$..a"), "AS", a.name())
		} else if args = append(args, "@"+name); a.oneIn(6) {
			args = append(args, "AS", a.name())
		} else {
			a.known = append(a.known, name)
		}
	}
	return append([]string{"LOAD"}, counted(args...)...)
}

var sharesBytes = regexp.MustCompile("to_str|substr")

func (a *aggregator) steps() (args []string) {
	if !a.oneIn(3) {
		args = a.load()
	}
	for range a.IntN(5) {
		switch n := a.IntN(12); {
		case n < 3:
			// Redis reads freed memory if a string's view replaces the string, or outlasts one from LOAD *.
			if text, name := a.text(), a.name(); !strings.Contains(text, "@"+name) && !slices.Contains(args, "*") || !sharesBytes.MatchString(text) {
				args = append(args, "APPLY", text, "AS", name)
			}
		case n < 4:
			args = append(args, "FILTER", a.pick(a.text(), "exists("+a.property()+")"))
		case n < 7 && (!a.hybrid || !a.grouped):
			args = append(args, a.groupBy()...)
		case n < 9 && !slices.Contains(args, "SORTBY"):
			args = slices.Concat(args, a.order(), a.sometimes(4, "MAX", a.pick("3", "50")))
		case n < 11:
			args = append(args, a.limit()...)
		case !a.grouped && !a.hybrid: // where LOAD * makes Redis forget the names of another LOAD
			args = append(args, a.load()...)
		}
	}
	return args
}

func (a *aggregator) sometimes(n int, args ...string) []string {
	if a.oneIn(n) {
		return args
	}
	return nil
}

func (a *aggregator) query() string {
	return a.pick("*", "*", "*", "fox", "red|blue", "@n:[1 20]", "@c:{a|ab|B}", "-red", "none")
}

func drawAggregate(g *generator) []string {
	a := aggregator{generator: g, json: g.oneIn(4)}
	args := []string{"agg", a.query()}
	if a.json {
		args[0] = "aggj"
	}
	if a.oneIn(8) {
		args, a.known = append(args, "ADDSCORES", "SCORER", a.pick("BM25STD", "TFIDF", "BM25STD.NORM")), []string{"__score"}
	}
	args = slices.Concat(args, a.sometimes(8, "WITHCOUNT"), a.sometimes(20, a.pick("WITHSCORES", "WITHSORTKEYS", "NOCONTENT")), a.steps())
	if !slices.Contains(args, "TFIDF") { // whose low scores a SORTBY makes 0, though not in our cursors
		args = append(args, a.sometimes(10, "WITHCURSOR", "COUNT", a.pick("1", "3", "100"))...)
	}
	return append(args, "DIALECT", a.pick("2", "2", "3"))
}

func drawHybrid(g *generator) []string {
	a := aggregator{generator: g, hybrid: true, known: []string{"__key", "__score"}}
	args := slices.Concat([]string{"agg", "SEARCH", a.query()}, a.sometimes(4, "SCORER", a.pick("TFIDF", "BM25STD.NORM")),
		a.sometimes(4, "YIELD_SCORE_AS", "a"), []string{"VSIM", "@v", "$blob"})
	if a.oneIn(3) {
		args = append(args, "RANGE", "2", "RADIUS", a.pick("10", "900", "1e5"))
	} else {
		args = append(args, a.sometimes(2, "KNN", "2", "K", a.pick("1", "5", "50"))...)
	}
	args = slices.Concat(args, a.sometimes(3, "FILTER", a.query()), a.sometimes(4, "YIELD_SCORE_AS", "b"))
	if method, pairs := "RRF", a.sometimes(2, "CONSTANT", a.pick("1", "0.5")); a.oneIn(2) {
		if a.oneIn(2) {
			method, pairs = "LINEAR", a.sometimes(2, "ALPHA", a.pick("1", "0.2"), "BETA", a.pick("0", "3"))
		}
		pairs = slices.Concat(pairs, []string{"WINDOW", a.pick("1", "3", "20", "100")}, a.sometimes(4, "YIELD_SCORE_AS", "f"))
		args = slices.Concat(args, []string{"COMBINE", method}, counted(pairs...))
	}
	return slices.Concat(args, []string{"PARAMS", "2", "blob", "!!"}, a.steps(), a.sometimes(8, "NOSORT"))
}

// Redis calls a missing property (null) if a later step has the same name.
var missingName = regexp.MustCompile(`if applicable for [^"]*`)

// normalHybrid takes out the time, and the order of the fields of LOAD *.
func normalHybrid(args []string, v wire.Value) wire.Value {
	if args[0] == "FT.HYBRID" && strings.Contains(strings.Join(args, " "), "LOAD *") {
		rows := v.Get("results").Elems
		for i := range rows {
			rows[i] = rows[i].Sorted(2)
		}
	}
	return v.Omit("execution_time")
}

// profiledSteps returns the names of the steps in a reply to FT.PROFILE. Their figures are each server's own.
func profiledSteps(v wire.Value) (names []string) {
	for i, part := range v.Elems {
		if i > 0 && v.Elems[i-1].Text == "Result processors profile" {
			for _, step := range part.Elems {
				names = append(names, step.Get("Type").Text)
			}
		} else {
			names = append(names, profiledSteps(part)...)
		}
	}
	return names
}

// converse sends a query, reads any cursor to its end, and returns the replies without the cursor's number or the time.
func converse(s *server, args []string) string {
	var replies []string
	join := func(replies []string) string {
		return missingName.ReplaceAllString(strings.Join(replies, "\n"), "if applicable")
	}
	for command := args; ; {
		v := s.exchange(worker1, command)[0]
		if s.err != nil {
			s.t.Fatalf("%s: %q: %v", s.binary, args, s.err)
		}
		if args[0] == "FT.PROFILE" && v.Kind != wire.Error {
			return strings.Join(profiledSteps(v), ", ")
		}
		if len(v.Elems) != 2 || !v.Elems[0].Kind.IsAggregate() {
			return join(append(replies, normalHybrid(args, v).String()))
		}
		if replies = append(replies, v.Elems[0].String()); v.Elems[1].Int() == 0 {
			return join(replies)
		}
		command = []string{"FT.CURSOR", "READ", args[1], v.Elems[1].Text, "COUNT", strconv.Itoa(len(replies) % 3 * 4)}
	}
}

// TestAggregationsMatchRedis has rounds in place of episodes, since these commands change nothing and a cursor's number is Redis's own.
func TestAggregationsMatchRedis(t *testing.T) {
	modules := []string{"search", "json"}
	redis := startServer(t, process.RedisTool(t, "redis-server"), modules)
	ours := startServer(t, process.Build(t), modules)
	// One of these commands costs Redis as much as twenty of the others, and so counts as that many.
	const perRound, weight = 200, 20
	failures, refused, asked := 0, 0, 0
	for round := *first; round < *first+uint64(max(commandsOr(400_000)/perRound/weight, 1)) && failures < 20; round++ {
		g := &generator{Rand: rand.New(rand.NewPCG(*seed, round))}
		// With workers, FT.HYBRID's two queries race, and the winner's rows come first among ties.
		workers := g.pick("0", "2")
		setup := append([][]string{{"FLUSHALL"}, {"HELLO", g.pick("2", "3")},
			{"CONFIG", "SET", "search-enable-unstable-features", g.pick("yes", "yes", "no"), "search-workers", workers},
			{"CONFIG", "SET", "search-on-timeout", []string{"return", "return", "fail"}[round%3]}}, fillAggregated(g)...)
		redis.exchange(worker1, setup...)
		ours.exchange(worker1, setup...)
		for range perRound {
			args := drawAggregation(g, workers == "0")
			want, got := converse(redis, args), converse(ours, args)
			if asked++; strings.HasPrefix(want, "(error)") {
				refused++
			}
			if got != want {
				failures++
				args = shrinkAggregation(args, redis, ours)
				t.Errorf("seed %d, round %d: %q\nwant %s\n got %s", *seed, round, args, converse(redis, args), converse(ours, args))
			}
		}
	}
	t.Logf("Redis refused %d of the %d commands", refused, asked)
}

// shrinkAggregation drops runs of arguments for as long as Redis accepts the command, or refuses it as before, and we differ.
func shrinkAggregation(args []string, redis, ours *server) []string {
	refusal := func(reply string) string {
		if strings.HasPrefix(reply, "(error)") {
			return reply
		}
		return ""
	}
	before := refusal(converse(redis, args))
	for at := 3; at < len(args); at++ {
		for n := min(len(args)-at, 12); n > 0; n = min(n-1, len(args)-at) {
			shorter := slices.Delete(slices.Clone(args), at, at+n)
			if want := converse(redis, shorter); refusal(want) == before && want != converse(ours, shorter) {
				args, n = shorter, 13
			}
		}
	}
	return args
}

func drawAggregation(g *generator, hybrid bool) []string {
	name, args := "FT.AGGREGATE", drawAggregate(g)
	if hybrid && g.oneIn(2) {
		name, args = "FT.HYBRID", drawHybrid(g)
	}
	if g.oneIn(8) {
		at := 3 + g.IntN(len(args)-3)
		args = slices.Replace(args, at, at+g.IntN(2), g.pick("0", "1", "2", "-1", "x", "@n", "AS", "LIMIT", "SORTBY", "REDUCE", "LOAD", "*", ""))
		if args[at] == "" && slices.Contains(args[:at], "APPLY") { // to Redis, that is the name of a property that APPLY has replaced
			args[at] = "x"
		}
		if args[at-3] == "RANDOM_SAMPLE" && (args[at] == "1" || args[at] == "2") { // so small a sample is left to chance
			args[at] = "x"
		}
		if args[at-1] == "blob" && len(args[at]) == len("!!") { // another vector would have ties
			args[at] = "x"
		}
	}
	if g.oneIn(10) {
		return slices.Concat([]string{"FT.PROFILE", args[0], name[len("FT."):], "QUERY"}, args[1:])
	}
	return append([]string{name}, args...)
}
