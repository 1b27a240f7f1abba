package differential

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/cpu"

	"github.com/understudy-db/understudy/tests/internal/wire"
)

var vectorsetModule = &module{
	name: "vectorset", listed: "vectorset", draw: drawVectorset, tame: tameVectorset, fill: fillVectorset, normal: normalVectorset,
	keys: []string{"vq", "vf", "vb", "vp", "vl"},
	readers: map[string][]call{"vectorset": {fixed("VINFO", ""), fixed("VRANGE", "", "-", "+"), fixed("EVAL", `local all = {}
		for i, name in ipairs(redis.call('vrange', KEYS[1], '-', '+')) do
			all[i] = {redis.call('vemb', KEYS[1], name, 'raw'), redis.call('vgetattr', KEYS[1], name) or ''}
		end
		return all`, "1", "")}},
}

// An embedder draws the arguments of this module.
type embedder struct{ *generator }

// A vectorFormat is what VADD must be told to add to a set.
type vectorFormat struct {
	dim              int
	reduced, options []string
}

// formatOf is mostly the same for a key. Redis sums 16 or more floats as we do only if its best instructions are AVX2.
func (g embedder) formatOf(key string) vectorFormat {
	formats := map[string]vectorFormat{
		"vq": {3, nil, nil},
		"vf": {13, nil, []string{"NOQUANT"}},
		"vb": {70, nil, []string{"BIN", "M", "24"}},
		"vp": {9, []string{"REDUCE", "5"}, []string{"Q8"}},
		"vl": {20, nil, nil},
	}
	if cpu.X86.HasAVX2 && !cpu.X86.HasAVX512 {
		formats["vl"] = vectorFormat{71, nil, []string{g.pick("Q8", "NOQUANT")}}
	}
	if f, known := formats[key]; known && !g.oneIn(15) {
		return f
	}
	if g.oneIn(3) {
		return vectorFormat{[]int{3, 5, 9}[g.IntN(3)], g.sometimes(2, "REDUCE", g.pick("2", "3", "5")), nil}
	}
	return formats[g.pick("vq", "vq", "vf", "vb", "vp")]
}

func (g embedder) vector(dim int) []string {
	values, blob, coarse := []string{"VALUES", strconv.Itoa(dim)}, []byte(nil), g.oneIn(4)
	for range dim {
		x := g.NormFloat64()
		if coarse {
			x = math.Round(x)
		}
		values, blob = append(values, strconv.FormatFloat(x, 'g', 1+g.IntN(9), 64)), binary.LittleEndian.AppendUint32(blob, math.Float32bits(float32(x)))
	}
	if g.oneIn(20) {
		values[2+g.IntN(dim)] = g.float()
	} else if g.oneIn(2) {
		return []string{"FP32", string(blob)}
	}
	return values
}

func (g embedder) name() string {
	if g.oneIn(6) {
		return g.member()
	}
	return "e" + strconv.Itoa(g.IntN(12))
}

func (g embedder) scalar() string {
	if g.oneIn(2) {
		return g.pick("0", "1", "2", "3", "-1", "2.5", "10", "1e1", "0.1")
	}
	return `"` + g.pick("", "a", "ab", "b", "1", "2.5", " 3", "0x2", "nan", "inf", `a\n`, `\"`, `\u0061`, "1 ") + `"`
}

func (g embedder) items(draw func() string) string {
	var items []string
	for range g.IntN(4) {
		items = append(items, draw())
	}
	return "[" + strings.Join(items, g.pick(",", " , ")) + "]"
}

func (g embedder) json() string {
	switch g.IntN(12) {
	case 0, 1:
		return g.items(g.json)
	case 2:
		return g.pick("true", "false", "null", `{"a":1}`, "{}", "1e-1", "+2")
	}
	return g.scalar()
}

// garble now and then changes a few bytes.
func (g embedder) garble(text string) string {
	for g.oneIn(5) {
		at := g.IntN(len(text) + 1)
		text = text[:at] + g.pick(append(strings.Split(`"'\[]{}(),:.-+*!=&e1a_ `, ""), "", "", "", "\x00", "null")...) + text[min(at+g.IntN(2), len(text)):]
	}
	return text
}

func (g embedder) attributes() string {
	var fields []string
	for _, i := range g.Perm(4)[g.IntN(2):] {
		fields = append(fields, `"`+[]string{"a", "b", "c", "a-1"}[i]+`":`+g.pick("", " ")+g.json())
	}
	return g.garble("{" + strings.Join(fields, ",") + "}")
}

func (g embedder) expression(depth int) string {
	if depth == 0 || g.oneIn(5) {
		return g.pick(".a", ".a", ".b", ".b", ".c", ".a-1", g.scalar(), g.scalar(), g.scalar(), g.items(g.scalar), g.pick("null", "'a'"))
	}
	switch space := g.pick(" ", " ", ""); g.IntN(8) {
	case 0:
		return g.pick("not ", "!") + g.expression(depth-1)
	case 1:
		return "(" + g.expression(depth-1) + ")"
	default:
		return g.expression(depth-1) + space + g.pick(strings.Fields("+ - * / % ** < <= > >= == == != in in and or && ||")...) + space + g.expression(depth-1)
	}
}

// addition never has both CAS and SETATTR, with which Redis miscounts attributes, and may then not save them.
func (g embedder) addition(key, name string) []string {
	f := g.formatOf(key)
	last := []string{"SETATTR", g.attributes()}
	if g.oneIn(4) {
		last = g.sometimes(2, "CAS")
	}
	return slices.Concat([]string{key}, f.reduced, g.vector(f.dim), []string{name}, f.options, g.sometimes(6, "EF", g.pick("50", "500")), last)
}

// search is mostly exact, since Redis's graph is drawn at random, and may miss an element even of a small set.
func (g embedder) search(key string) []string {
	subject := []string{"ELE", g.name()}
	if g.oneIn(2) {
		subject = g.vector(g.formatOf(key).dim)
	}
	exact := []string{"TRUTH"}
	if g.large == nil && g.oneIn(4) {
		exact = g.sometimes(2, "EF", "300")
	}
	return slices.Concat([]string{key}, subject, exact, g.sometimes(3, "WITHATTRIBS"), g.sometimes(2, "COUNT", g.pick("1", "3", "1000")),
		[]string{g.pick("WITHSCORES", "WITHSCORES", "WITHSCORES", "NOTHREAD")}, g.sometimes(6, "EPSILON", g.pick("0.1", "0.5", "1")),
		g.sometimes(2, "FILTER", g.garble(g.expression(g.IntN(4)))), g.sometimes(10, "FILTER-EF", "100000"))
}

func drawVectorset(from *generator, c *command) []string {
	g, key := embedder{from}, from.key("vectorset")
	bound := func(open string) string { return g.pick(open, "["+g.name(), "("+g.name()) }
	switch c.name {
	case "vadd":
		return g.addition(key, g.name())
	case "vsim":
		return g.search(key)
	case "vsetattr":
		return []string{key, g.name(), g.pick(g.attributes(), g.attributes(), "")}
	case "vemb":
		return append([]string{key, g.name()}, g.sometimes(2, "RAW")...)
	case "vlinks":
		return append([]string{key, g.name()}, g.sometimes(2, "WITHSCORES")...)
	case "vrem", "vgetattr", "vismember":
		return []string{key, g.name()}
	case "vrandmember":
		return append([]string{key}, g.sometimes(2, strconv.Itoa(g.IntN(40)-10))...)
	case "vrange":
		return append([]string{key, bound("-"), bound("+")}, g.sometimes(2, strconv.Itoa(g.IntN(8)-1))...)
	}
	return []string{key}
}

func tameVectorset(_ *generator, c *command, args []string) {
	for i, arg := range args {
		x, _ := strconv.ParseFloat(arg, 64)
		switch {
		case c.name == "vrandmember" && x < -1000: // Redis tries to send that many, or crashes
			args[i] = "-1000"
		case c.name == "vadd" && strings.EqualFold(arg, "CAS") && hasWord(args, "SETATTR"):
			args[i] = "Q8"
		case (c.name == "vadd" || c.name == "vsim") && math.Abs(x) > math.MaxFloat32: // NaN distances leave Redis's results in no order
			args[i] = "1e30"
		}
	}
}

func fillVectorset(from *generator, key string) (calls []call) {
	g, n := embedder{from}, 3+from.IntN(12)
	if g.large != nil {
		n = g.upTo(600)
	}
	add := func(c *command, args []string) {
		tameVectorset(from, c, args)
		calls = append(calls, c.with(args))
	}
	for i := range n {
		add(&command{name: "vadd"}, g.addition(key, "e"+strconv.Itoa(i)))
	}
	for range g.IntN(60) { // filters need many more draws than one command's share
		add(&command{name: "vsim"}, []string{key, "ELE", "e0", "TRUTH", "WITHSCORES", "FILTER", g.garble(g.expression(g.IntN(4)))})
	}
	return calls
}

func normalVectorset(o observation, v wire.Value) wire.Value {
	blank := func(v wire.Value) wire.Value { return wire.Value{Kind: v.Kind} }
	switch {
	case v.Elems == nil && (o.name != "vrandmember" || v.Kind == wire.Error):
	case o.name == "vinfo":
		// Redis does not propagate a change to a vector, which takes a node ID.
		if v = v.Omit("max-level", "vset-uid"); o.source != "" {
			return v.Omit("hnsw-max-node-uid")
		}
	case o.name == "vlinks":
		return blank(v)
	case o.name == "vrandmember", o.name == "vsim" && !hasWord(o.args, "WITHSCORES") && !hasWord(o.args, "WITHATTRIBS"):
		return v.MapScalars(blank)
	case o.name == "vsim" && !hasWord(o.args, "WITHSCORES"):
		return wire.Value{Kind: v.Kind, Text: strconv.Itoa(len(v.Elems))}
	case o.name == "vsim":
		return withoutTies(v, hasWord(o.args, "WITHATTRIBS") && v.Kind != wire.Map, slices.Contains(o.args, "1000") && len(v.Elems) < 2000)
	}
	return v
}

// withoutTies sorts the elements of a reply to VSIM that have the same score. Unless the
// reply is whole, it keeps only the scores of the last of them, since others may be as near.
func withoutTies(v wire.Value, triples, whole bool) wire.Value {
	width := 2
	if triples {
		width = 3
	}
	score := func(row []wire.Value) string {
		if len(row) < 2 {
			return ""
		} else if row[1].Elems != nil {
			return row[1].Elems[0].Text
		}
		return row[1].Text
	}
	rows, run := slices.Collect(slices.Chunk(v.Elems, width)), 0
	v.Elems = nil
	for ; len(rows) > 0; rows = rows[run:] {
		for run = 1; run < len(rows) && score(rows[run]) == score(rows[0]); run++ {
		}
		slices.SortFunc(rows[:run], func(a, b []wire.Value) int { return cmp.Compare(a[0].Text, b[0].Text) })
		for _, row := range rows[:run] {
			if run == len(rows) && !whole {
				row = []wire.Value{{Kind: wire.Double, Text: score(row)}}
			}
			v.Elems = append(v.Elems, row...)
		}
	}
	return v
}
