package differential

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/tests/internal/wire"
)

var jsonModule = &module{
	name: "json", listed: "ReJSON", keys: []string{"j1", "j2", "j3"},
	draw: (*generator).drawJSON, tame: (*generator).tameJSON, fill: (*generator).fillJSON, normal: normalJSON,
	readers: map[string][]call{"ReJSON-RL": {fixed("JSON.GET", "")}}, avoids: "array",
	changesOnLoad: true, // an array of floats takes the narrowest form that its text fits
}

// Redis crashes if anything but a number is put into a typed array that has no other element. So an episode
// either has typed arrays and puts only numbers into arrays, or else never has a number in an array.
// The payloads for RESTORE, which are drawn outside any episode, have no typed array.
func (g *generator) typedArrays() bool {
	return g.modules != nil && (g.numeric || g.compact || g.large != nil && g.large.deep)
}

var (
	jsonKeys    = []string{"a", "a", "a", "b", "b", "c", "d", "0", "1", "10", "$", "k-1", "a b", "é", `q\"`, `\\`, ""}
	jsonStrings = []string{"", "a", "b", "ab", "Ab", "1", "é", `\u00e9\ud83d\ude00`, `\n\t\"\\\/\u0001`, "a.*", "^[ab]+$", `\\d`, `^\\w+$`, "(", "a b"}
	jsonNumbers = []string{
		"-0", "-0.0", "127", "128", "-129", "255", "32768", "65536", "-2147483649", "4294967295", "9007199254740993", "9223372036854775807", "9223372036854775808",
		"-9223372036854775808", "18446744073709551615", "18446744073709551616", "1E3", "2.50", "0.1", "3.140625", "65536.0", "1e16", "1e-7", "0.10000000149011612", "6e4",
	}
	jsonRegexps = []string{"a", "^a", "b$", "(?i)ab", ".", "^$", "[0-9]", "a|b", "a**", "a{2}", "a{", "(", "[[:alpha:]]+", "^.$", "*a", "[^a]", "(a|b)+?", "é+"}
)

func (g *generator) jsonNumber() string {
	switch g.IntN(12) {
	case 0, 1:
		return g.pick(jsonNumbers...)
	case 2:
		return strconv.FormatFloat(g.NormFloat64()*math.Pow(10, float64(g.IntN(60)-30)), 'e', g.IntN(22), 64)
	case 3, 4:
		return strconv.FormatFloat(float64(g.IntN(40)-10)/4, 'f', 2, 64)
	}
	return strconv.Itoa(g.IntN(7) - 1)
}

func (g *generator) jsonString() string {
	if g.large != nil && g.oneIn(40) {
		return `"` + padded("s", []int{127, 2040, 2050, 5000}[g.IntN(4)]+g.IntN(4)) + `"`
	}
	return `"` + g.pick(jsonStrings...) + `"`
}

// jsonValue draws a value with containers up to some depth.
func (g *generator) jsonValue(depth int) string {
	switch n := g.IntN(6 + 3*depth); {
	case n < 3:
		return g.jsonNumber()
	case n < 5:
		return g.jsonString()
	case n < 6:
		return g.pick("null", "true", "false", "true")
	case n%2 == 0:
		return g.jsonArray(depth, g.IntN(5))
	}
	return g.jsonObject(depth, g.IntN(5))
}

// jsonElement draws a value that may be an element of an array.
func (g *generator) jsonElement(depth int) string {
	for {
		if v := g.jsonValue(depth); g.typedArrays() || !isNumeral(v) {
			return v
		}
	}
}

func isNumeral(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && strings.Contains("-0123456789", text[:1])
}

func (g *generator) jsonArray(depth, n int) string {
	element := func() string { return g.jsonElement(depth - 1) }
	if g.typedArrays() && g.oneIn(2) {
		element = []func() string{
			g.jsonNumber, func() string { return strconv.Itoa(g.IntN(9)) }, func() string { return strconv.Itoa(g.IntN(9)) + g.pick(".5", ".0", ".25") },
		}[g.IntN(3)]
	}
	elements := make([]string, n)
	for i := range elements {
		elements[i] = element()
	}
	return "[" + strings.Join(elements, g.pick(",", ",", ", ")) + "]"
}

func (g *generator) jsonObject(depth, n int) string {
	members := make([]string, n)
	for i := range members {
		key := g.pick(jsonKeys...)
		if n > 8 && !g.oneIn(20) {
			key = "k" + strconv.Itoa(i)
		}
		members[i] = `"` + key + `":` + g.jsonValue(depth-1)
	}
	return "{" + strings.Join(members, g.pick(",", ",", ",\n")) + "}"
}

// jsonText draws an argument that is a value, or now and then nearly one.
func (g *generator) jsonText() string {
	switch {
	case g.oneIn(12):
		return g.mistyped(g.jsonValue(2), `"\,:[]{}-+.e0u d8`+"\n")
	case g.oneIn(100):
		n := 121 + g.IntN(8)
		return strings.Repeat(`{"a":`, n) + "null" + strings.Repeat("}", n)
	case g.large != nil && g.oneIn(10):
		return g.largeJSON(300)
	}
	return g.jsonValue(g.IntN(3))
}

func (g *generator) largeJSON(most int) string {
	if g.oneIn(2) {
		return g.jsonArray(2, 9+g.upTo(most))
	}
	return g.jsonObject(2, 9+g.upTo(most))
}

// mistyped cuts a text short, drops a byte of it, or adds one of some others.
func (g *generator) mistyped(text, others string) string {
	switch i := g.IntN(len(text) + 1); {
	case g.oneIn(4):
		return text[:i]
	case g.oneIn(2) && i < len(text):
		return text[:i] + text[i+1:]
	default:
		return text[:i] + string(others[g.IntN(len(others))]) + text[i:]
	}
}

func (g *generator) jsonKey() string {
	if g.large != nil && g.oneIn(2) {
		return "k" + strconv.Itoa(g.upTo(3000))
	}
	return g.pick(jsonKeys...)
}

func (g *generator) jsonIndex() string {
	switch {
	case g.oneIn(30):
		return g.pick("9223372036854775807", "-9223372036854775808", "99999999999999999999", "-0", "99", "-99")
	case g.large != nil && g.oneIn(2):
		return g.pick("", "", "-") + strconv.Itoa(1+g.upTo(3000))
	}
	return strconv.Itoa(g.IntN(6) - 2)
}

func (g *generator) jsonSteps(most, nesting int) (steps string) {
	for range g.IntN(most + 1) {
		switch key := g.jsonKey(); g.IntN(16) {
		case 0, 1:
			steps += g.pick(".*", "[*]")
		case 2:
			steps += ".." + g.pick("a", "a", "b", "*", "[0]", "[-1]", `["a","b"]`)
		case 3, 4:
			steps += "[" + g.jsonIndex() + "]"
		case 5:
			steps += "[" + g.jsonIndex() + g.pick(",", " , ") + g.jsonIndex() + g.pick("", ",0") + "]"
		case 6:
			steps += "[" + g.pick("", g.jsonIndex()) + ":" + g.pick("", g.jsonIndex()) + g.pick("", "", ":", ":2", ":1") + "]"
		case 7:
			steps += `["` + key + g.pick("", `",'`+g.pick("a", "b", "c")+`',"`+g.jsonKey()) + `"]`
		case 8, 9:
			if nesting > 0 {
				steps += g.pick("[?", "[?", ".[?") + g.jsonCondition(nesting-1) + "]"
			}
		default:
			if strings.ContainsAny(key, `é \`) || key == "" {
				key = "a"
			}
			steps += "." + key
		}
	}
	return steps
}

func (g *generator) jsonCondition(nesting int) string {
	query := func() string {
		if g.large == nil && g.oneIn(5) { // which would be quadratic in a large document
			return "$" + g.jsonSteps(2, nesting)
		}
		return "@" + g.jsonSteps(1+g.IntN(2), nesting)
	}
	switch g.IntN(10) {
	case 0:
		return query()
	case 1:
		return g.jsonCondition(nesting) + g.pick("&&", " || ") + g.jsonCondition(0)
	case 2, 3:
		return "(" + g.jsonCondition(nesting) + ")"
	case 4:
		if g.large == nil && g.oneIn(2) { // a large document's strings are past our limit for an expression
			return query() + " =~ " + query()
		}
		return query() + ` =~ "` + g.pick(jsonRegexps...) + `"`
	}
	operands := []string{query(), g.pick(query(), g.jsonNumber(), g.jsonNumber(), g.pick(`"a"`, `'ab'`, `"\\d"`, `""`), g.pick("true", "false", "null"))}
	if g.oneIn(6) {
		slices.Reverse(operands)
	}
	return strings.Join(operands, g.pick("==", " == ", "!=", "<", "<=", ">", " >= "))
}

func (g *generator) jsonPath() string {
	path := g.pick("$", "$", "") + g.jsonSteps(1+g.IntN(3), 2)
	switch {
	case g.oneIn(4):
		return g.pick("$", ".", "$.a", "a", "$.*", "$..*", "..*", "$..a", "$.b", ".*")
	case g.oneIn(10) && !strings.Contains(path, "=~"): // a mistyped expression may have syntax that we refuse
		return g.mistyped(path, `.[]()?@$*:,"'\ -=<&|a1`)
	case path == "":
		return "."
	}
	return path
}

func (g *generator) drawJSON(c *command) []string {
	args := []string{g.key("json"), g.jsonPath()}
	sometimes := func(n int, more ...string) {
		if g.oneIn(n) {
			args = append(args, more...)
		}
	}
	format := []string{"FORMAT", g.pick("EXPAND", "EXPAND1", "STRING", "STRINGS", "JSON")}
	switch c.name {
	case "json.set":
		args = append(args, g.jsonText())
		sometimes(4, g.pick("NX", "XX"))
		sometimes(5, "FPHA", g.pick("FP16", "BF16", "FP32", "FP64"))
		sometimes(30, format...)
	case "json.mset":
		for args = append(args, g.jsonText()); g.oneIn(2); {
			args = append(args, g.key("json"), g.pick("$", "$.a", g.jsonPath()), g.jsonText())
		}
	case "json.merge":
		args = append(args, g.pick(g.jsonText(), g.jsonObject(2, 3), `{"`+g.jsonKey()+`":null,"a":{"b":null}}`))
		sometimes(30, format...)
	case "json.get":
		args = args[:1]
		sometimes(5, format...)
		sometimes(8, "INDENT", g.pick("\t", "  ", ""))
		sometimes(8, "NEWLINE", "\n")
		sometimes(8, "SPACE", " ")
		sometimes(30, "NOESCAPE")
		for range []int{0, 1, 1, 1, 1, 1, 2, 3}[g.IntN(8)] {
			args = append(args, g.jsonPath())
		}
	case "json.mget":
		return append([]string{g.key("json"), g.key("json")}[g.IntN(2):], args...)
	case "json.numincrby", "json.nummultby", "json.numpowby":
		args = append(args, g.pick(g.jsonNumber(), g.jsonNumber(), g.jsonNumber(), g.jsonText()))
	case "json.strappend":
		args = append(args[:1+min(1, g.IntN(8))], g.pick(g.jsonString(), g.jsonString(), g.jsonText()))
	case "json.arrinsert", "json.arrappend":
		if c.name == "json.arrinsert" {
			args = append(args, g.jsonIndex())
		}
		for range g.howMany(c, 1+g.IntN(2)) {
			args = append(args, g.jsonElement(1))
		}
		sometimes(4, g.jsonText())
	case "json.arrindex":
		args = append(args, g.jsonValue(g.IntN(2)), g.jsonIndex(), g.jsonIndex())[:3+g.IntN(3)]
	case "json.arrtrim":
		args = append(args, g.jsonIndex(), g.jsonIndex())
	case "json.arrpop":
		if args = append(args, g.jsonIndex())[:1+g.IntN(3)]; g.oneIn(5) {
			args = slices.Insert(args, 1, format...)
		}
	case "json.debug":
		return append([]string{g.pick("MEMORY", "MEMORY", "HELP")}, args...)
	case "json.toggle":
	default:
		args = args[:1+min(1, g.IntN(8))]
	}
	return args
}

func (g *generator) fillJSON(key string) []call {
	document := `{"a":` + g.jsonArray(2, 1+g.IntN(4)) + `,"b":` + g.jsonObject(3, 4) + `,"c":` + g.jsonValue(2) + "}"
	if g.large != nil {
		document = g.pick(g.largeJSON(6000), `{"c":`+g.largeJSON(100)+`,"a":`+g.jsonArray(2, g.upTo(6000))+`,"b":`+g.jsonObject(2, g.upTo(3000))+"}")
	} else if g.oneIn(3) {
		document = g.pick(g.jsonArray(3, 4), g.jsonObject(3, 6))
	}
	if len(document) > 700_000 { // which leaves it room to grow, and its payload within proto-max-bulk-len
		return g.fillJSON(key)
	}
	return []call{fixed("JSON.SET", key, "$", document)}
}

var (
	numberInArray = regexp.MustCompile(`[\[,]\s*-?\d`)
	noElement     = regexp.MustCompile(`^[$.]$|\.[a-d]$|\["\w*"\]$`) // such a path selects no element of an array
)

func (g *generator) tameJSON(c *command, args []string) {
	// intoArray tames a value that may become the only element of an array.
	intoArray := func(i int) {
		if i < len(args) && isNumeral(args[i]) != g.typedArrays() {
			args[i] = map[bool]string{true: "7", false: `"x"`}[g.typedArrays()]
		}
	}
	for i := range args {
		if !g.typedArrays() && numberInArray.MatchString(args[i]) && json.Valid([]byte(args[i])) {
			args[i] = `["x"]`
		}
	}
	// Redis crashes or miscounts when it sets or removes more than 20 matches of which some lie within others.
	for i := 1; i < len(args) && slices.Contains([]string{"json.set", "json.mset", "json.del", "json.forget"}, c.name); i += 3 {
		if args[i] = strings.ReplaceAll(args[i], "..*", "..b"); g.large != nil {
			args[i] = strings.ReplaceAll(args[i], "..", ".*.")
		}
	}
	switch c.name {
	case "json.set", "json.mset", "json.merge":
		for i := 1; i < len(args); i += 3 {
			if !noElement.MatchString(args[i]) && (c.name != "json.merge" || !g.typedArrays()) {
				intoArray(i + 1)
			}
		}
	case "json.arrappend", "json.arrinsert":
		first := map[string]int{"json.arrappend": 2, "json.arrinsert": 3}[c.name]
		for i := first; i == first || i < len(args) && !g.typedArrays(); i++ {
			intoArray(i)
		}
	case "json.arrtrim": // Redis overflows as it negates the least index
		for i := range args {
			args[i] = strings.Replace(args[i], "-9223372036854775808", "-9223372036854775807", 1)
		}
	case "json.numincrby", "json.nummultby":
		// Redis crashes too if a float takes an element of an array of integers out of the finite numbers.
		if len(args) > 2 && g.typedArrays() && !noElement.MatchString(args[1]) {
			if x, _ := strconv.ParseFloat(strings.TrimSpace(args[2]), 64); math.Abs(x) > 1e200 {
				args[2] = "2.0"
			}
		}
	case "json.numpowby": // the C library's last bit is not always the right one, so only exact powers are drawn
		if len(args) > 2 && isNumeral(args[2]) && json.Valid([]byte(args[2])) {
			args[2] = g.pick("0", "1", "1.0", "-0.0")
		}
	}
}

// popsFormatted reports whether a call is JSON.ARRPOP with FORMAT. Redis propagates that as it is, and its replicas refuse it.
func popsFormatted(c call) bool {
	return c.name == "json.arrpop" && len(c.args) > 2 && strings.EqualFold(c.args[2], "FORMAT")
}

func normalJSON(o observation, v wire.Value) wire.Value {
	switch {
	case o.name == "json.debug" && v.Kind != wire.Error: // our sizes and our help are our own
		return v.MapScalars(func(v wire.Value) wire.Value { return wire.Value{Kind: v.Kind} })
	case o.name == "json.get" && v.Kind == wire.Bulk && pathsIn(o.args[2:]) > 1:
		var members map[string]json.RawMessage
		if json.Unmarshal([]byte(v.Text), &members) != nil { // a spoiled INDENT can be anything
			v.Text = string(slices.Sorted(slices.Values([]byte(v.Text))))
			return v
		}
		v.Kind, v.Text = wire.Map, ""
		for path, text := range members {
			v.Elems = append(v.Elems, wire.Value{Kind: wire.Bulk, Text: path}, wire.Value{Kind: wire.Bulk, Text: string(text)})
		}
	}
	return mapsSorted(v)
}

// pathsIn counts the paths among the arguments of JSON.GET.
func pathsIn(args []string) (paths int) {
	for i := 0; i < len(args); i++ {
		if word := strings.ToUpper(args[i]); slices.Contains([]string{"INDENT", "NEWLINE", "SPACE", "FORMAT"}, word) {
			i++
		} else if word != "NOESCAPE" {
			paths++
		}
	}
	return paths
}

// mapsSorted puts the maps at any depth in order. Redis's come in a new one each time.
func mapsSorted(v wire.Value) wire.Value {
	if v.Elems == nil {
		return v
	}
	if v = eachAt(v, 1, mapsSorted); v.Kind == wire.Map {
		pairs := slices.SortedFunc(slices.Chunk(v.Elems, 2), func(a, b []wire.Value) int { return strings.Compare(a[0].Text, b[0].Text) })
		v.Elems = slices.Concat(pairs...)
	}
	return v
}
