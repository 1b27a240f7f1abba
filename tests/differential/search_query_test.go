package differential

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// crashesParser finds a list of attributes whose first is empty, which ends Redis.
var crashesParser = regexp.MustCompile(`\{[^:]*;`)

// A vocabulary is what search queries are drawn from. Any list but words may be empty.
type vocabulary struct {
	words, tagValues                      []string // without escapes
	texts, tags, numerics, points, shapes []string // the names of fields
	missing                               []string // of those with INDEXMISSING
	vectors                               []string
	blob, wkt                             string // for vectors and shapes
	// wild allows what is valid but odd, and spoils some queries.
	wild bool
}

// searchQuery draws a query in a dialect, and the PARAMS and DIALECT arguments to go with it.
func (g *generator) searchQuery(v *vocabulary, dialect int) (query string, args []string) {
	d := queryDraw{generator: g, vocabulary: v, modern: dialect > 1}
	switch {
	case d.modern && len(v.vectors) > 0 && g.oneIn(8):
		query = g.pick("*", "("+d.expression(1, false)+")", d.operand(0, false)) + d.knn()
	case g.oneIn(25):
		query = "*"
	default:
		query = d.expression(g.IntN(3), false)
	}
	for v.wild && g.oneIn(3) {
		if spoiled := d.spoil(query); utf8.ValidString(spoiled) && !crashesParser.MatchString(spoiled) {
			query = spoiled
		}
	}
	if len(d.params) > 0 {
		args = append([]string{"PARAMS", strconv.Itoa(len(d.params))}, d.params...)
	}
	return query, append(args, "DIALECT", strconv.Itoa(dialect))
}

type queryDraw struct {
	*generator
	*vocabulary
	modern bool
	params []string
}

func (d *queryDraw) odd(n int) bool { return d.wild && d.oneIn(n) }

func (d *queryDraw) param(value string) string {
	name := "p" + strconv.Itoa(len(d.params)/2)
	if d.odd(20) {
		value = d.pick("", "x", "(1", "-inf", "inf", "1e400", " 2", "A\\-b c", "1.5", "-3")
	}
	d.params = append(d.params, name, value)
	return "$" + name
}

// literal returns the value, or at times a parameter that holds it.
func (d *queryDraw) literal(value string) string {
	if d.modern && d.oneIn(8) {
		return d.param(value)
	}
	return value
}

func escapeWord(word string) string {
	var b strings.Builder
	for _, c := range []byte(word) {
		if strings.IndexByte(" !\"#$%&'()*+,-./:;<=>?@[\\]^`{|}~", c) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(c)
	}
	return b.String()
}

func (d *queryDraw) word(from []string) string {
	switch {
	case d.odd(8):
		return d.pick("the", "As", "5", "-2", "1.50", "+3", "1e3", ".5", "inf", "-INF", "ismissing", "É\\-x", "w", "a_b", `a\\\-b`, `a\\\\b`, "B\\\\", "\\ ")
	case len(from) == 0:
		from = d.words
	}
	return escapeWord(d.pick(from...))
}

func (d *queryDraw) fieldName(from []string) string {
	if d.odd(15) {
		return d.pick(append(append(append([]string{"unknown"}, d.texts...), d.tags...), d.numerics...)...)
	}
	return escapeWord(d.pick(from...))
}

func (d *queryDraw) expression(depth int, textOnly bool) string {
	q := d.operand(depth, textOnly)
	for range d.IntN(2) + d.IntN(3) {
		q += d.pick(" ", " ", "|", " | ") + d.operand(depth, textOnly)
	}
	return q
}

func (d *queryDraw) operand(depth int, textOnly bool) (q string) {
	switch n := d.IntN(16); {
	case n < 2 && depth > 0:
		q = "(" + d.expression(depth-1, textOnly) + ")"
	case n == 2:
		q = d.pick("-", "-", "~") + d.operand(depth, textOnly)
	case n < 8 && (!textOnly || d.odd(10)):
		q = d.clause(depth)
	default:
		q = d.text()
	}
	if d.oneIn(12) {
		q += d.attributes("$weight:"+d.literal(d.pick("2", "0.5", "0", "1")), "$slop:"+d.literal(d.pick("0", "1", "3")), "$inorder:"+d.pick("true", "false"))
	}
	return q
}

func (d *queryDraw) attributes(choices ...string) string {
	if d.odd(5) {
		choices = append(choices, "$phonetic:true", "$phonetic:0", "$weight:-1", "$slop:x", "$Weight:3", "$other:1", "$inorder:''", "$epsilon:1")
	}
	list := d.pick(choices...)
	for d.oneIn(3) {
		list += "; " + d.pick(choices...)
	}
	return "=>{" + list + d.pick("}", ";}")
}

func (d *queryDraw) text() string {
	switch d.IntN(14) {
	case 0, 1:
		return d.affix(d.words)
	case 2:
		marks := strings.Repeat("%", 1+d.IntN(2)*d.IntN(3))
		return marks + d.literal(d.word(d.words)) + marks
	case 3, 4:
		phrase := d.word(d.words)
		for range d.IntN(3) {
			phrase += " " + d.word(d.words)
		}
		if d.modern && d.odd(5) {
			return d.pick("'"+phrase+"'", `""`, `"$x"`, `"`+phrase+`"*`, `*"`+phrase+`"`)
		}
		return `"` + phrase + `"`
	}
	return d.literal(d.word(d.words))
}

func (d *queryDraw) affix(from []string) string {
	if len(from) == 0 {
		from = d.words
	}
	letters := []rune(d.pick(from...))
	cut := min(1+d.IntN(3), len(letters))
	head, tail := escapeWord(string(letters[:cut])), escapeWord(string(letters[len(letters)-cut:]))
	switch n := d.IntN(6); {
	case n == 0:
		return "*" + d.literal(tail)
	case n == 1:
		return "*" + d.literal(tail) + "*"
	case n == 2 && d.modern:
		return "w'" + d.literal(d.pick(head+"*", "?"+tail, head+"*"+tail, "*"+tail, head+"?*")) + "'"
	}
	return d.literal(head) + "*"
}

func (d *queryDraw) number() string {
	if d.odd(10) {
		return d.pick("-", "--", "- ", "+") + d.literal(d.pick("1", "inf", "2.", "1e-2"))
	}
	return d.literal(d.pick("0", "1", "2", "3", "5", "10", "-1", "2.5", "100"))
}

func (d *queryDraw) clause(depth int) string {
	switch n := d.IntN(14); {
	case n < 3 && len(d.tags) > 0:
		list := d.tag()
		for d.oneIn(3) {
			list += " | " + d.tag()
		}
		return "@" + d.fieldName(d.tags) + ":{" + list + "}"
	case n >= 3 && n < 6 && len(d.numerics) > 0:
		return "@" + d.fieldName(d.numerics) + d.numericRange()
	case n == 6 && len(d.points) > 0:
		return "@" + d.fieldName(d.points) + ":[" + d.number() + " " + d.number() + " " + d.literal(d.pick("1", "200", "900")) + " " + d.literal(d.pick("m", "km", "mi", "FT")) + "]"
	case n == 7 && d.modern && len(d.shapes) > 0:
		return "@" + d.fieldName(d.shapes) + ":[" + d.pick("WITHIN", "contains", "INTERSECTS", "DISJOINT") + " " + d.param(d.wkt) + "]"
	case n == 8 && d.modern && len(d.missing) > 0:
		return "ismissing(@" + d.fieldName(d.missing) + ")"
	case n == 9 && d.modern && len(d.vectors) > 0:
		q := "@" + d.fieldName(d.vectors) + ":[VECTOR_RANGE " + d.number() + " " + d.param(d.blob) + "]"
		if d.oneIn(3) {
			q += d.attributes("$yield_distance_as:range" + strconv.Itoa(len(d.params)))
		}
		return q
	case len(d.texts) == 0:
		return d.text()
	}
	names := d.fieldName(d.texts)
	for d.oneIn(5) {
		names += "|" + d.fieldName(d.texts)
	}
	if d.oneIn(3) {
		return "@" + names + ":(" + d.expression(max(depth-1, 0), true) + ")"
	}
	return "@" + names + ":" + d.operand(0, true)
}

func (d *queryDraw) tag() string {
	switch n := d.IntN(10); {
	case n == 0:
		return d.affix(d.tagValues)
	case n == 1:
		return d.tag() + " " + d.word(d.tagValues)
	case n == 2 && d.modern:
		return `"` + d.word(d.tagValues) + `"`
	}
	return d.literal(d.word(d.tagValues))
}

func (d *queryDraw) numericRange() string {
	switch n := d.IntN(8); {
	case n == 0 && d.modern:
		return d.pick("==", "!=", ">", " >= ", "<", "<=") + d.number()
	case n == 1 && d.modern:
		return ":[" + d.number() + "]"
	}
	low, high := d.literal(d.pick("-inf", "-1", "0", "1", "2")), d.literal(d.pick("2", "2.5", "5", "100", "+inf"))
	if d.odd(6) {
		low = d.number()
	}
	return ":[" + d.pick("", "", "(") + low + " " + d.pick("", "", "(") + high + "]"
}

func (d *queryDraw) knn() string {
	q := "=>[KNN " + d.literal(d.pick("1", "3", "10")) + " @" + d.fieldName(d.vectors) + " " + d.param(d.blob)
	for d.odd(4) {
		q += " " + d.pick("EF_RUNTIME", "BATCH_SIZE", "HYBRID_POLICY") + " " + d.literal(d.pick("10", "BATCHES"))
	}
	q += d.pick("]", " AS distance]")
	if d.odd(3) {
		q += d.attributes("$yield_distance_as:d", "$EF_RUNTIME:5", "$shard_k_ratio:"+d.pick("0.5", "2"), "$weight:2")
	}
	return q
}

// spoil inserts something, or cuts something out.
func (d *queryDraw) spoil(q string) string {
	i := d.IntN(len(q) + 1)
	switch d.IntN(8) {
	case 0:
		return q[:i]
	case 1, 2:
		q = q[:i] + q[min(i+1+d.IntN(2)*d.IntN(6), len(q)):]
	case 3:
		q = q[:i] + d.pick(" the ", " AS ", " 1 ", "=>", "w'", "\\\"", " $p0 ", "\t", "\x01", " x ", "inf") + q[i:]
	default:
		const marks = `()[]{}|-~%*"'@$:;\.+=<>!_, `
		q = q[:i] + string(marks[d.IntN(len(marks))]) + q[i:]
	}
	return q
}
