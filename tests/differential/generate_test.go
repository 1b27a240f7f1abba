package differential

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// A generator draws one episode.
type generator struct {
	*rand.Rand
	table    []*command
	modules  []string // that episodes dwell on
	payloads []string // for FUNCTION RESTORE, and then for RESTORE
	release  release

	focus   []string   // the families that this episode dwells on
	compact bool       // every collection stays small, so its order is specified
	numeric bool       // members are integers
	large   *largeData // nil in an ordinary episode
	crowd   int        // how many keys there are besides the families' own

	spans    map[int64]bool // see span
	burstKey string         // the key of the burst being drawn

	streamClock int    // the highest stream ID drawn so far
	rangeKind   string // BYSCORE, BYLEX or neither, for the call being drawn
	count       int    // how long the call's last list was, or its next one must be
	counted     bool
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) pick(words ...string) string { return words[g.IntN(len(words))] }

func (g *generator) sometimes(n int, args ...string) []string {
	if g.oneIn(n) {
		return args
	}
	return nil
}

// call draws a command's arguments from its grammar, and now and then spoils them.
func (g *generator) call(c *command) call {
	g.rangeKind, g.count, g.counted = g.pick("", "BYSCORE", "BYLEX"), 1, false
	switch c.name {
	case "command|getkeys", "command|getkeysandflags":
		return c.with(g.mention())
	case "acl|dryrun":
		return c.with(append([]string{drawnUser}, g.mention()...))
	case "acl|getuser":
		return c.with([]string{drawnUser})
	case "acl|setuser":
		return c.with([]string{drawnUser, g.rule(), g.rule(), g.rule()})
	}
	args := g.arguments(c)
	for g.oneIn(7) {
		args = g.spoil(c, args)
	}
	if m := moduleNamed(c.family); m == nil {
		g.tame(c, args)
	} else if m.tame != nil {
		m.tame(g, c, args)
	}
	return c.with(args)
}

func (g *generator) arguments(c *command) []string {
	if m := moduleNamed(c.family); m != nil {
		return m.draw(g, c)
	}
	return g.sequence(c, c.params)
}

// mention draws a call for a command that only looks at it.
func (g *generator) mention() []string {
	c := g.table[g.IntN(len(g.table))]
	return c.with(g.arguments(c)).args
}

func (g *generator) sequence(c *command, params []param) (args []string) {
	for _, p := range params {
		if g.release.before(p.since) && !g.oneIn(8) { // it is to be refused, which is soon seen
			continue
		}
		if p.name == "sortby" && g.rangeKind != "" {
			args = append(args, g.rangeKind)
		} else if !p.optional || p.name != "sortby" && g.oneIn(3) || g.counted && p.kind == "key" {
			args = append(args, g.repeated(c, p)...)
		}
	}
	return args
}

func (g *generator) repeated(c *command, p param) (args []string) {
	times := 1
	if p.multiple {
		// Weights, and the IDs after STREAMS, are as many as the keys before them.
		matchesKeys := p.name == "weight" || strings.HasPrefix(c.name, "xread") && p.kind != "key"
		if !g.counted && !matchesKeys {
			g.count = g.howMany(c, 1+g.IntN(2)*g.IntN(4))
		}
		times, g.counted = g.count, false
	}
	for i := range times {
		if p.token != "" && (i == 0 || p.tokenRepeats) {
			args = append(args, p.token)
		}
		switch p.kind {
		case "pure-token":
		case "oneof":
			choice := p.children[g.IntN(len(p.children))]
			if choice.token == "*" && !g.oneIn(8) { // an automatic ID puts the stream out of the others' reach
				choice = p.children[len(p.children)-1]
			}
			args = append(args, g.repeated(c, choice)...)
		case "block":
			args = append(args, g.sequence(c, p.children)...)
		default:
			args = append(args, g.value(c, p))
		}
	}
	return args
}

// howMany is the length of a list of arguments: few, or at times hundreds if the data is large.
// A union or sort of so many would only be slow, and a command that blocks must fit one packet.
func (g *generator) howMany(c *command, few int) int {
	if g.large != nil && g.oneIn(8) && !c.blocks() && !strings.Contains(c.name, "union") && !strings.HasPrefix(c.name, "sort") {
		return few + g.upTo(400)
	}
	return few
}

func (g *generator) spoil(c *command, args []string) []string {
	if len(args) == 0 {
		return []string{g.pick(junk...)}
	}
	i, j := g.IntN(len(args)), g.IntN(len(args))
	switch g.IntN(9) {
	case 0:
		return slices.Delete(args, i, i+1)
	case 1:
		return append(args, args[i:min(i+2, len(args))]...)
	case 2:
		args[i], args[j] = args[j], args[i]
	case 3:
		args[i] = g.pick(boundary...)
	case 4:
		args[i] = strings.ToLower(args[i])
	case 5:
		return slices.Insert(args, i+1, g.pick(append(junk[:2:2], c.tokens...)...))
	case 6:
		if len(c.params) > 0 && moduleNamed(c.family) == nil {
			return append(args, g.repeated(c, c.params[g.IntN(len(c.params))])...)
		}
	default:
		args[i] = g.pick(junk...)
	}
	return args
}

// fill returns calls that give one of a family's keys some content, at times on
// either side of the size at which Redis changes its encoding.
func (g *generator) fill(family string) []call {
	if family == "scripting" {
		calls := []call{{"function|load", []string{"FUNCTION", "LOAD", g.pick(libraries[:2]...)}}}
		for range 4 {
			calls = append(calls, call{"script|load", []string{"SCRIPT", "LOAD", g.pick(scripts...)}})
		}
		return calls
	} else if keysOf[family] == nil {
		family = "string"
	}
	key, size := g.pick(keysOf[family]...), 1+g.IntN(7)
	if m := moduleNamed(family); m != nil {
		return m.fill(g, key)
	}
	if !g.compact && g.oneIn(6) {
		size = []int{126, 128, 129, 511, 513}[g.IntN(5)]
	}
	many := func(name string, each func(member string) []string) []call {
		args := []string{name, key}
		for i := range size {
			member := g.member()
			if size > 100 && g.numeric {
				member = strconv.Itoa(i)
			} else if size > 100 {
				member = "m" + strconv.Itoa(i)
			}
			args = append(args, each(member)...)
		}
		return []call{fixed(args...)}
	}
	alone := func(member string) []string { return []string{member} }
	switch family {
	case "list":
		return many("RPUSH", alone)
	case "set":
		return many("SADD", alone)
	case "hyperloglog":
		return many("PFADD", alone)
	case "array":
		return many("ARINSERT", alone)
	case "hash":
		return many("HSET", func(m string) []string { return []string{m, g.member()} })
	case "sorted-set":
		level := g.oneIn(3)
		return many("ZADD", func(m string) []string {
			if level {
				return []string{"0", m}
			}
			return []string{strconv.Itoa(g.IntN(6)), m}
		})
	case "geo":
		return many("GEOADD", func(m string) []string {
			return []string{"13." + strconv.Itoa(g.IntN(9999)), "14." + strconv.Itoa(g.IntN(9999)), m}
		})
	case "stream":
		calls := []call{{"xgroup|create", []string{"XGROUP", "CREATE", key, "g", "0", "MKSTREAM"}}}
		for range min(size, 110) {
			g.streamClock += g.IntN(2)
			calls = append(calls, fixed("XADD", key, strconv.Itoa(g.streamClock)+"-*", g.pick("f", "f", "g"), g.member()))
		}
		return append(calls, fixed("XREADGROUP", "GROUP", "g", "c1", "COUNT", "3", "STREAMS", key, ">"))
	}
	if key[0] == 'n' {
		return []call{fixed("SET", key, g.pick(numerals...))}
	}
	return []call{fixed("SET", key, g.member())}
}

const stepsPerEpisode = 150

// begin chooses what an episode is about. It returns its first steps, and how many it is to have.
func (g *generator) begin(from []*command, largeEvery int) (steps []step, length int) {
	g.compact, g.numeric, g.streamClock, g.spans = g.oneIn(3), g.oneIn(5), 1, map[int64]bool{}
	for range 1 + g.IntN(3) {
		g.focus = append(g.focus, from[g.IntN(len(from))].family)
	}
	stored := slices.DeleteFunc(slices.Clone(from), func(c *command) bool { return keysOf[c.family] == nil })
	if g.modules != nil {
		g.focus = []string{g.pick(g.modules...), g.pick(g.pick(g.modules...), "generic")}
		stored = slices.DeleteFunc(stored, func(c *command) bool { return c.family != g.focus[0] })
	}
	length = stepsPerEpisode
	if largeEvery > 0 && len(stored) > 0 && g.oneIn(largeEvery) {
		g.compact, g.large, length = false, g.newLargeData(), 3*stepsPerEpisode
		g.focus = append(g.focus[:g.IntN(2)], stored[g.IntN(len(stored))].family)
		slices.Reverse(g.focus)
		g.crowd = []int{0, 0, 70, 70, 400, 2500}[g.IntN(6)]
		steps = append(steps, step{calls: g.stock(g.focus[0])})
		if len(g.large.elements) == hugeSize {
			length = stepsPerEpisode / 3
		} else if family := g.focus[len(g.focus)-1]; keysOf[family] != nil {
			steps = append(steps, step{calls: g.stock(family)})
		}
	} else if g.oneIn(12) {
		g.crowd = 70
	}
	if g.crowd > 0 {
		steps = append(steps, step{calls: g.fillCrowd()})
	}
	return steps, length
}

// episode draws from the given commands, dwelling on a few of their families.
func (g *generator) episode(from []*command, largeEvery int) episode {
	steps, length := g.begin(from, largeEvery)
	deep := g.large != nil && g.large.deep
	var focused, listening []*command
	for _, c := range from {
		if slices.Contains(g.focus, c.family) {
			focused = append(focused, c)
		}
		if c.listens() {
			listening = append(listening, c)
		}
	}
	draw := func() *command {
		for {
			c := focused[g.IntN(len(focused))]
			for g.modules != nil && moduleNamed(c.family) == nil && g.oneIn(2) { // the generic commands are many
				c = focused[g.IntN(len(focused))]
			}
			if g.oneIn(8) {
				c = from[g.IntN(len(from))]
			}
			if g.omitted(c) {
				continue
			}
			if !strings.Contains(c.name, "flush") || g.oneIn(5) && (g.large == nil || g.oneIn(5)) {
				return c
			}
		}
	}
	e := episode{release: g.release, steps: steps, compact: g.compact, tiny: !g.compact && g.oneIn(2), crossRestore: g.oneIn(8)}
	if g.large != nil {
		e.tiny, e.crossRestore = g.oneIn(5), g.oneIn(3)
	}
	for i := range e.resp3 {
		e.resp3[i] = g.oneIn(2)
	}
	worker := worker1
	for len(e.steps) < length {
		if g.oneIn(25) && (!deep || g.oneIn(10)) {
			worker = worker1 + worker2 - worker
		}
		c := draw()
		s := step{conn: worker, calls: []call{g.call(c)}}
		switch {
		case g.large != nil && g.oneIn(25):
			s.calls = g.restock(g.focus[0])
		case g.large != nil && g.oneIn(50):
			s.calls = g.burst(from, g.focus[0])
		case g.large != nil && len(g.large.elements) < hugeSize && g.oneIn(80):
			s.calls = []call{g.probe(g.focus[0])}
		case len(e.steps) < 5 || g.oneIn(15):
			s.calls = g.fill(g.pick(g.focus...))
		case c.listens():
			s.conn = listener
		case !deep && g.oneIn(50) && len(listening) > 0 && c.has("readonly") && !c.blocks():
			s.conn, s.calls = listener, append([]call{g.call(listening[g.IntN(len(listening))])}, s.calls...)
		case !deep && c.blocks() && g.oneIn(2) && c.family != "generic":
			s.conn = waiter1 + role(g.IntN(2))
		case g.oneIn(15) && slices.ContainsFunc(from, func(c *command) bool { return c.name == "eval" }):
			s.script = g.pick(relays...)
			if keysOf[c.family] == nil || c.family == "stream" || moduleNamed(c.family) != nil || slices.Contains([]string{"hgetall", "smembers", "lcs", "arinfo"}, c.name) {
				s.script = g.pick(relays[:2]...) // RESP3's maps and sets lose their order in a Lua table
			}
		case c.blocks() || g.oneIn(20):
			s.multi = true
			if next := draw(); !next.listens() && next.name != "reset" {
				s.calls = append(s.calls, g.call(next))
			}
		}
		if s.multi && c.name == "reset" { // it would end the transaction and leave the next call free to block
			continue
		}
		e.steps = append(e.steps, s)
	}
	return e
}

// relays are scripts that run their arguments as a command.
var relays = []string{
	"return redis.call(unpack(ARGV))", "return redis.pcall(unpack(ARGV))", "redis.setresp(3) return redis.pcall(unpack(ARGV))",
}
