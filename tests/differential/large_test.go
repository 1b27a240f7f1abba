package differential

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Our structures change shape far above Redis's thresholds: a list's chunks at 512 to 2,048 elements
// or 16 KB, a table's segments at 2,048 slots and again at 131,072 keys, trees at 32 to 64 items a node.
// A large episode starts from collections past those sizes, and draws its arguments to match.

// A largeData is what a large episode is made of.
type largeData struct {
	elements []string // of mixed sizes; the first few are used most
	scores   int      // how many different ones there are
	deep     bool     // nothing interrupts the workers, so their pipelines are long
	next     int      // the element after the last that a long list of arguments took
}

const (
	// hugeSize is past the size at which a table widens its segments.
	hugeSize = 140_000
	// commonElements are those that fill long runs, and that commands name most.
	commonElements = 10
	// elementBytes is about all that an episode's elements take beyond their first few bytes.
	elementBytes = 300 << 10
	callElements = 500
)

// edgeLengths are those at which something is laid out differently: an array's inline elements, a
// one-byte length, an inline collection, a page of its own, a borrowed reply, a node, a chunk.
var edgeLengths = []int{64, 128, 255, 896, 1024, 2000, 4096, 8192, 16384, 20000}

// upTo draws from 0 to n, each order of magnitude as likely as the next.
func (g *generator) upTo(n int) int { return int(math.Pow(float64(n+2), g.Float64())) - 1 }

func (g *generator) edgeLength() int {
	return edgeLengths[g.IntN(len(edgeLengths))] + g.IntN(2)*(g.IntN(33)-24) - g.IntN(2)
}

func (g *generator) newLargeData() *largeData {
	size := []int{70, 300, 700, 1200, 2500, 5000}[g.IntN(6)]
	if g.oneIn(150) {
		size = hugeSize
	}
	l := &largeData{scores: []int{1, 6, size, 1 << 30}[g.IntN(4)], deep: g.oneIn(2)}
	short, longEvery := []int{0, 0, 12, 60}[g.IntN(4)], []int{2, 10, 100, 1000}[g.IntN(4)]
	prefix := g.pick("", "", "e", "a long shared prefix:")
	room := elementBytes
	for i := range size {
		text, length := prefix+strconv.Itoa(i), g.IntN(short+1)
		switch {
		case g.numeric:
			text, length = strconv.Itoa((i-size/4)<<(8*g.IntN(short/10+1))), 0
		case room > 0 && g.oneIn(longEvery) && g.oneIn(2):
			length = g.edgeLength()
		case room > 0 && g.oneIn(longEvery):
			length = g.upTo(20000)
		}
		room -= length
		l.elements = append(l.elements, padded(text, length))
	}
	return l
}

// padded lengthens text with a pattern in which a misplaced piece shows.
func padded(text string, length int) string {
	if length <= len(text) {
		return text
	}
	return strings.Repeat(text+".", length/(len(text)+1)+1)[:length]
}

func (g *generator) longElement() string { return padded("v"+strconv.Itoa(g.IntN(10)), g.edgeLength()) }

// element draws a member. Long lists of them are neighbours, so that they empty whole nodes and pages.
func (g *generator) element() string {
	l := g.large
	switch {
	case g.count > commonElements:
		l.next = (l.next + 1) % len(l.elements)
		return l.elements[l.next]
	case g.oneIn(15) && !g.numeric:
		return g.longElement()
	case g.oneIn(2):
		return l.elements[g.IntN(commonElements)]
	}
	return l.elements[g.IntN(len(l.elements))]
}

// position draws an index, a count or an offset of the data's own magnitude.
func (g *generator) position(c *command) string {
	limit := min(len(g.large.elements), 20000)
	if c.family == "string" || c.family == "bitmap" {
		limit = 50000
	}
	n := g.upTo(limit)
	if g.oneIn(2) {
		n = g.IntN(limit)
	}
	if g.oneIn(3) && c.family != "array" {
		n = -n
	}
	return strconv.Itoa(n)
}

func (g *generator) score() string {
	n := g.IntN(g.large.scores)
	if g.large.scores > hugeSize {
		return strconv.FormatFloat(float64(n)/1e6, 'g', -1, 64)
	}
	return strconv.Itoa(n)
}

// runs draws about n elements as runs of equal ones, cycles of a few, stretches of different ones and single long ones.
func (g *generator) runs(n int) (all []string) {
	elements := g.large.elements
	for room := 2 * elementBytes; len(all) < n && room > 0; {
		start, period := g.IntN(commonElements), 1
		switch g.IntN(4) {
		case 0:
			all = append(all, g.longElement())
			continue
		case 1:
			start, period = 0, 2+g.IntN(commonElements-1)
		case 2:
			start, period = g.IntN(len(elements)), len(elements)
		}
		for i := range 1 + max(g.upTo(n), g.IntN(2)*g.IntN(n)) {
			e := elements[(start+i%period)%len(elements)]
			if all, room = append(all, e), room-len(e); room < 0 {
				break
			}
		}
	}
	return all
}

// fillLarge returns calls that give a key hundreds or thousands of elements.
func (g *generator) fillLarge(family, key string) (calls []call) {
	members := slices.Clone(g.large.elements[g.IntN(2)*g.IntN(len(g.large.elements)/20):])
	if g.oneIn(2) {
		g.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	}
	many := func(name string, members []string, each func(member string) []string) []call {
		for part := range slices.Chunk(members, callElements) {
			args := []string{name, key}
			for _, m := range part {
				args = append(args, each(m)...)
			}
			calls = append(calls, fixed(args...))
		}
		return calls
	}
	alone := func(member string) []string { return []string{member} }
	switch family {
	case "list":
		return many(g.pick("RPUSH", "RPUSH", "LPUSH"), g.runs(len(members)), alone)
	case "set":
		return many("SADD", members, alone)
	case "hyperloglog":
		return many("PFADD", members, alone)
	case "sorted-set":
		return many("ZADD", members, func(m string) []string { return []string{g.score(), m} })
	case "geo":
		return many("GEOADD", members, func(m string) []string { return []string{g.degrees(), g.degrees(), m} })
	case "hash":
		values := g.runs(len(members))
		return many("HSET", members, func(m string) []string { return []string{m, values[g.IntN(len(values))]} })
	case "array":
		if g.oneIn(2) {
			return many("ARINSERT", g.runs(len(members)), alone)
		}
		spread := len(members) << (g.IntN(4) * g.IntN(8))
		return many("ARMSET", members, func(m string) []string { return []string{strconv.Itoa(g.IntN(spread)), m} })
	case "stream":
		return g.fillLargeStream(key)
	}
	value := []byte(padded("v", g.edgeLength()<<g.IntN(3)))
	for range g.upTo(len(value)) {
		value[g.IntN(len(value))] = byte(g.Uint32())
	}
	return []call{fixed("SET", key, string(value))}
}

func (g *generator) degrees() string { return strconv.FormatFloat(12+3*g.Float64(), 'f', 6, 64) }

func (g *generator) fillLargeStream(key string) []call {
	calls := []call{{"xgroup|create", []string{"XGROUP", "CREATE", key, "g", "0", "MKSTREAM"}}}
	values := g.runs(min(len(g.large.elements), 700))
	for _, value := range values {
		g.streamClock += g.IntN(2)
		calls = append(calls, fixed("XADD", key, strconv.Itoa(g.streamClock)+"-*", g.pick("f", "f", "f", "g"), value))
	}
	for _, consumer := range wordsFor["consumer"] {
		calls = append(calls, fixed("XREADGROUP", "GROUP", "g", consumer, "COUNT", strconv.Itoa(1+g.IntN(1+len(values)/2)), "STREAMS", key, ">"))
	}
	return calls
}

// stock fills a key of a family, and keeps a copy for restock.
func (g *generator) stock(family string) []call {
	key := keysOf[family][0] // which ownKey favours
	if m := moduleNamed(family); m != nil {
		return append(m.fill(g, key), fixed("COPY", key, "stock:"+family, "REPLACE"))
	}
	return append(g.fillLarge(family, key), fixed("COPY", key, "stock:"+family, "REPLACE"))
}

// restock makes up for what the drawn commands destroy, without sending it all again.
func (g *generator) restock(family string) []call {
	return []call{fixed("COPY", "stock:"+family, g.ownKey(family), "REPLACE")}
}

func crowdKey(i int) string { return padded("k"+strconv.Itoa(i), i%7*i%40) }

// fillCrowd returns calls that make g.crowd more keys. From 64 keys on, a batch's lookups are made ahead of it.
func (g *generator) fillCrowd() (calls []call) {
	pairs := []string{"MSET"}
	for i := range g.crowd {
		switch key := crowdKey(i); {
		case g.large == nil || !g.oneIn(5):
			pairs = append(pairs, key, g.member())
		case g.oneIn(4):
			calls = append(calls, fixed("SET", key, g.member(), "EX", strconv.Itoa(1e7+i)))
		case g.oneIn(2): // on either side of what fits in a key's entry
			calls = append(calls, fixed(g.pick("RPUSH", "SADD"), key, padded("v", 860+g.IntN(80)), g.member()))
		default:
			calls = append(calls, fixed(g.pick("HSET", "ZADD"), key, strconv.Itoa(i), g.member()))
		}
	}
	return append(calls, fixed(pairs...))
}

// burst draws a run of a family's quick commands, mostly on one key, whose members are then looked up ahead.
func (g *generator) burst(from []*command, family string) (calls []call) {
	quick := slices.DeleteFunc(slices.Clone(from), func(c *command) bool {
		return c.family != family || !c.has("fast") || c.blocks() || c.name == "spop" || g.omitted(c)
	})
	if len(quick) == 0 {
		return g.restock(family)
	}
	g.Shuffle(len(quick), func(i, j int) { quick[i], quick[j] = quick[j], quick[i] })
	quick = quick[:min(len(quick), 1+g.IntN(5))]
	g.burstKey = g.ownKey(family)
	for range 4 + g.upTo(300) {
		calls = append(calls, g.call(quick[g.IntN(len(quick))]))
	}
	g.burstKey = ""
	return calls
}
