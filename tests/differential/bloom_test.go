package differential

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
)

var bloomModule = &module{
	name: "bloom", listed: "bf", draw: drawBloom, tame: tameBloom, fill: fillBloom,
	keys: strings.Fields("bf1 bf2 cf1 cf2 cms1 cms2 topk1 topk2 tdigest1 tdigest2"),
	readers: map[string][]call{
		"MBbloom--": {fixed("BF.DEBUG", ""), fixed("BF.SCANDUMP", "", "0"), fixed("BF.SCANDUMP", "", "1"), sampled("BF.MEXISTS")},
		"MBbloomCF": {fixed("CF.INFO", ""), fixed("CF.SCANDUMP", "", "0"), fixed("CF.SCANDUMP", "", "1"), sampled("CF.MEXISTS")},
		"CMSk-TYPE": {fixed("CMS.INFO", ""), sampled("CMS.QUERY")},
		"TopK-TYPE": {fixed("TOPK.INFO", ""), fixed("TOPK.LIST", "", "WITHCOUNT"), sampled("TOPK.COUNT"), sampled("TOPK.QUERY")},
		"TDIS-TYPE": {fixed("TDIGEST.QUANTILE", "", "0", "0.01", "0.1", "0.3", "0.5", "0.75", "0.99", "1"), fixed("TDIGEST.INFO", "")},
	},
	// Saving compresses Redis's t-digests and not ours, and loses the observation of one that has no other.
	beforeSaving: []call{fixed("EVAL", `for db = 0, 1 do
		redis.call('select', db)
		local keys = redis.call('keys', '*')
		table.sort(keys)
		for _, key in ipairs(keys) do
			local info = redis.pcall('tdigest.info', key)
			if info[14] == 1 then redis.call('tdigest.add', key, 1) end
			if info[14] then redis.call('tdigest.quantile', key, 0) end
		end
	end`, "0")},
}

// A sketcher draws the arguments of this module.
type sketcher struct{ *generator }

const sketchedItems = 90

// sampled asks a command about every item that is commonly drawn.
func sampled(command string) call {
	args := []string{command, ""}
	for i := range sketchedItems {
		args = append(args, "i"+strconv.Itoa(i))
	}
	return fixed(args...)
}

func (g sketcher) number(most int) string { return strconv.Itoa(1 + g.IntN(most)) }

func (g sketcher) sketchedItem() string {
	switch {
	case g.oneIn(12):
		return g.member()
	case g.large != nil && g.oneIn(2):
		return "i" + g.number(20_000)
	}
	return "i" + strconv.Itoa(g.IntN(1+g.IntN(sketchedItems)))
}

// observation gives values that often tie, since the order of equal centroids shows in a t-digest's estimates.
func (g sketcher) observation() string {
	if g.oneIn(3) {
		return g.number(12)
	} else if g.oneIn(2) {
		return strconv.FormatFloat(g.NormFloat64()*100, 'g', 1+g.IntN(8), 64)
	}
	return g.float()
}

func (g sketcher) fraction() string {
	if g.oneIn(5) {
		return g.pick("0", "1", "0.5", "0.25", "0.1", "0.999", "0.001")
	}
	return strconv.FormatFloat(g.Float64(), 'g', 1+g.IntN(6), 64)
}

// several repeats some arguments, now and then many times.
func (g sketcher) several(draws ...func() string) (args []string) {
	n := 1 + g.IntN(4)
	if g.oneIn(8) {
		n = 1 + g.IntN(60)
	}
	for range n {
		for _, draw := range draws {
			args = append(args, draw())
		}
	}
	return args
}

// someOf gives some of the options, each of which is words between spaces, in any order.
func (g sketcher) someOf(options ...string) (args []string) {
	for _, i := range g.Perm(len(options)) {
		if g.oneIn(2) {
			args = append(args, strings.Fields(options[i])...)
		}
	}
	return args
}

func (g sketcher) sketchKey(prefix string) string {
	if g.oneIn(12) {
		return g.key("bloom")
	}
	return prefix + g.number(2)
}

func drawBloom(from *generator, c *command) []string {
	g := sketcher{from}
	prefix, _, _ := strings.Cut(c.name, ".")
	return append([]string{g.sketchKey(prefix)}, g.afterSketchKey(c.name)...)
}

func (g sketcher) afterSketchKey(name string) []string {
	scale := 20
	if g.large != nil {
		scale = 6000
	}
	rate := g.pick("0.01", "0.001", "0.2", "1e-9", g.fraction())
	switch name {
	case "bf.reserve":
		return append([]string{rate, g.number(scale)}, g.someOf(g.pick("NONSCALING", "", ""), "EXPANSION "+g.pick("0", "1", "2", "3"))...)
	case "bf.insert":
		options := g.someOf("CAPACITY "+g.number(scale), "ERROR "+rate, "EXPANSION "+g.pick("0", "1", "3"), g.pick("NOCREATE", "NONSCALING", ""))
		return slices.Concat(options, []string{"ITEMS"}, g.several(g.sketchedItem))
	case "bf.info":
		return g.someOf(g.pick("CAPACITY", "SIZE", "FILTERS", "ITEMS", "EXPANSION"))
	case "cf.reserve":
		return append([]string{g.number(4 * scale)}, g.someOf("BUCKETSIZE "+g.number(5), "MAXITERATIONS "+g.number(50), "EXPANSION "+g.pick("0", "1", "2"))...)
	case "cf.insert", "cf.insertnx":
		return slices.Concat(g.someOf("CAPACITY "+g.number(scale), g.pick("NOCREATE", "")), []string{"ITEMS"}, g.several(g.sketchedItem))
	case "bf.scandump", "cf.scandump":
		return []string{g.pick("0", "1", strconv.Itoa(1+8*g.IntN(scale)), g.number(scale))}
	case "bf.loadchunk", "cf.loadchunk":
		if g.oneIn(2) {
			return []string{g.number(3 * scale), g.pick("", "\x01", "\x00\x00", "\xff\x10\x00\x07")}
		} else if name == "bf.loadchunk" {
			return []string{"1", g.bloomHeader()}
		}
		return []string{"1", g.cuckooHeader()}
	case "bf.add", "bf.exists", "cf.add", "cf.addnx", "cf.exists", "cf.count", "cf.del":
		return []string{g.sketchedItem()}
	case "bf.madd", "bf.mexists", "cf.mexists", "cms.query", "topk.add", "topk.query", "topk.count":
		return g.several(g.sketchedItem)
	case "cms.initbydim":
		return []string{g.pick("7", "7", g.number(scale)), g.pick("3", "3", g.number(6))}
	case "cms.initbyprob":
		return []string{g.pick("0.3", "0.001", g.fraction()), g.pick("0.125", g.fraction())}
	case "cms.incrby", "topk.incrby":
		return g.several(g.sketchedItem, func() string {
			if g.oneIn(100) {
				return g.pick(boundary...)
			}
			return strconv.Itoa(g.IntN(10))
		})
	case "cms.merge":
		args, weights := g.sketchSources("cms"), []string{"WEIGHTS"}
		for range args[1:] {
			weights = append(weights, g.pick("1", "2", "0", "-1", "3", "1000", g.pick(boundary...)))
		}
		return append(args, g.someOf(strings.Join(weights, " "))...)
	case "topk.reserve":
		return []string{g.number(scale), g.number(2 * scale), g.number(4), g.pick("1", "1e-300")}
	case "topk.list":
		return g.someOf("WITHCOUNT")
	case "tdigest.create":
		return g.someOf("COMPRESSION " + g.number(min(scale, 200)))
	case "tdigest.merge":
		return append(g.sketchSources("tdigest"), g.someOf("COMPRESSION "+g.number(60), "OVERRIDE")...)
	case "tdigest.add", "tdigest.cdf", "tdigest.rank", "tdigest.revrank":
		return g.several(g.observation)
	case "tdigest.quantile":
		return g.several(g.fraction)
	case "tdigest.trimmed_mean":
		return slices.Sorted(slices.Values([]string{g.fraction(), g.fraction()}))
	case "tdigest.byrank", "tdigest.byrevrank":
		return g.several(func() string { return strconv.Itoa(g.IntN(1 + g.IntN(4*scale))) })
	}
	return nil
}

func (g sketcher) sketchSources(prefix string) []string {
	n := 1 + g.IntN(3)
	args := []string{strconv.Itoa(n)}
	for range n {
		args = append(args, g.sketchKey(prefix))
	}
	return args
}

// bloomHeader gives the first chunk of a filter of one layer, which may be as Redis's early releases made them.
func (g sketcher) bloomHeader() string {
	logBits, items, bitsPerItem := 6+g.IntN(4), uint64(g.IntN(3)), 1+10*g.Float64()
	header, _ := binary.Append(nil, binary.LittleEndian, struct {
		Items                      uint64
		Layers, Options, Expansion uint32
		Bytes, Bits, LayerItems    uint64
		ErrorRate, BitsPerItem     float64
		Hashes                     uint32
		Capacity                   uint64
		LogBits                    uint8
	}{
		items, 1, []uint32{0, 1, 4, 5, 13, 16}[g.IntN(6)], uint32(1 + g.IntN(2)), 1 << logBits / 8, 1 << logBits, items,
		0.2 * g.Float64(), bitsPerItem, uint32(math.Ceil(math.Ln2 * bitsPerItem)), uint64(3 + g.IntN(20)), uint8(logBits * g.IntN(2)),
	})
	return string(header)
}

func (g sketcher) cuckooHeader() string {
	header, _ := binary.Append(nil, binary.LittleEndian, [4]uint64{uint64(g.IntN(9)), uint64(g.IntN(9)), uint64(g.IntN(3)), uint64(g.IntN(4))})
	header, _ = binary.Append(header, binary.LittleEndian, [3]uint16{uint16(g.IntN(6)), uint16(g.IntN(30)), uint16(g.IntN(3))})
	return string(header)
}

func tameBloom(g *generator, c *command, args []string) {
	sizes := slices.Contains(strings.Fields("bf.reserve bf.insert cf.reserve cf.insert cf.insertnx cms.initbydim cms.initbyprob topk.reserve tdigest.create tdigest.merge"), c.name)
	for i, arg := range args {
		x, err := strconv.ParseFloat(arg, 64)
		switch isNumber := err == nil && i > 0; {
		case c.name == "cf.reserve" && i == len(args)-1 && slices.Contains(c.tokens, strings.ToUpper(arg)): // Redis reads past the request
			args[i] = "1"
		case sizes && isNumber && x > 30_000 && x < 1<<62: // whether there is memory for it depends on the machine
			args[i] = "300"
		case c.name == "cf.reserve" && isNumber && x > 1 && letterBefore(args, i) == 'e' && (g.large != nil || hasWord(args, "BUCKETSIZE")):
			args[i] = "1" // every few copies of an item would double the filter
		case sizes && isNumber && x > 3 && (letterBefore(args, i) == 'e' || c.name == "cms.initbydim" && i == 2 && x > 50): // gigabytes would soon follow
			args[i] = "2"
		case c.name == "topk.reserve" && isNumber && i == 4 && x > 1e-300 && x < 1: // it would be random
			args[i] = "1"
		case c.name == "cms.initbyprob" && isNumber && i == 1 && x > 0 && x < 1e-4:
			args[i] = "0.01"
		case c.name == "topk.incrby" && i%2 == 0 && i > 0 && i < len(args)-1: // after a bad one, Redis's reply is short of elements
			if n, err := strconv.Atoi(arg); err != nil || n < 0 || n > 100_000 || strconv.Itoa(n) != arg {
				args[i] = "100000"
			}
		case strings.HasPrefix(c.name, "topk.") && i > 0 && (arg == "" || strings.Contains(arg, "\x00")): // Redis does not save these whole
			args[i] = "odd"
		}
	}
	if c.name == "topk.reserve" && len(args) == 2 { // the default decay is random
		args[1] = g.pick("0", "x")
	}
}

func letterBefore(args []string, i int) byte { return (args[i-1] + " ")[0] | 0x20 }

// fillBloom makes a key of each type, since the five share few commands.
func fillBloom(from *generator, key string) (calls []call) {
	g := sketcher{from}
	rounds := 1 + g.IntN(6)
	if g.large != nil {
		rounds = g.IntN(300)
	}
	for _, names := range [][2]string{
		{"bf.reserve", "bf.madd"}, {"cf.reserve", "cf.insert"}, {"cms.initbydim", "cms.incrby"}, {"topk.reserve", "topk.add"}, {"tdigest.create", "tdigest.add"},
	} {
		prefix, _, _ := strings.Cut(names[0], ".")
		for i := range 1 + rounds {
			name := names[min(i, 1)]
			c, args := &command{name: name}, append([]string{prefix + key[len(key)-1:]}, g.afterSketchKey(name)...)
			tameBloom(from, c, args)
			calls = append(calls, c.with(args))
		}
	}
	return calls
}
