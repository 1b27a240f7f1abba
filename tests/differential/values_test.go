package differential

import (
	"crypto/sha1"
	"fmt"
	"strconv"
	"strings"
)

// keysOf gives each family a few keys, so that its commands usually meet the right type.
var keysOf = map[string][]string{
	"string": {"s1", "s2", "n1", "n2"}, "bitmap": {"s1", "b1", "b2"}, "list": {"l1", "l2", "l3"},
	"hash": {"h1", "h2"}, "set": {"t1", "t2", "t3"}, "sorted-set": {"z1", "z2", "z3"},
	"geo": {"g1", "g2"}, "stream": {"x1", "x2"}, "hyperloglog": {"p1", "p2", "p3"}, "array": {"a1", "a2"},
}

var (
	members   = strings.Fields("a b c d e ab B 1 2 3 10 -5")
	numerals  = strings.Fields("0 1 2 3 7 10 -5 100 40000 5000000000")
	oddValues = []string{"", " ", "a b", "\x00", "\xff\xfe", "é", "a\r\nb", "01", "+1", "-0", "1.5", "1e3", " 1", "9223372036854775807", "-9223372036854775808"}
	boundary  = strings.Fields(`127 128 -128 255 256 4095 4096 32767 32768 65536 2147483647 2147483648 -2147483648 -2147483649 4294967295
		4294967296 9007199254740993 4611686018427387904 -4611686018427387904 9223372036854775806 9223372036854775807 9223372036854775808
		-9223372036854775807 -9223372036854775808 -9223372036854775809 18446744073709551615 18446744073709551616`)
	oddFloats = strings.Fields(`inf -inf +inf Infinity nan -0 0.0 1e23 1e-7 1e17 1.7976931348623157e308 -1e308 1e309 5e-324 1e-400 0x10 0x1p-2
		.5 5. +3 1e 1e+2 0.1 0.30000000000000004 3.0000000000000001 123456789.123456789 9007199254740993 1e5000`)
	junk     = []string{"", "x", "-1", "0", "1", "2", "-", "+", "(", "[", "(1", "[a", "1.5", "$", ">", "1-", "a\x00b", "1 ", "#1"}
	patterns = []string{"*", "*", "*1", "?", "??", "[a-c]*", "[^a]*", "a*", "c?", `\a`, "[", "", "m1*"}
	scripts  = []string{
		"return {KEYS[1], ARGV[1], #KEYS, #ARGV}", "return redis.call('get', KEYS[1])", "return redis.pcall('incr', KEYS[1])",
		"return tonumber(ARGV[1])", "return {1.5, true, false, 'x', {ok='fine'}, {err='E bad'}, nil, 2}", "return redis.call('set', KEYS[1], ARGV[1])",
		"redis.setresp(3) return redis.call('zscore', KEYS[1], ARGV[1])", "return cjson.encode(ARGV)", "return cmsgpack.pack(ARGV)",
		"return redis.error_reply(ARGV[1])", "return redis.status_reply(ARGV[1])", "return {double=tonumber(ARGV[1])}", "error('oops')", "return +", "return nothing",
		"#!lua flags=no-writes\nreturn redis.call('del', KEYS[1])", "#!lua\nreturn ARGV[1] .. ARGV[2]", "return redis.call('rpush', KEYS[1], ARGV[1] * 3)",
	}
	libraries = []string{
		"#!lua name=one\nredis.register_function('f', function(k, a) return redis.call('append', k[1], a[1]) end)",
		"#!lua name=two\nredis.register_function{function_name='g', callback=function(k, a) return {k, a} end, flags={'no-writes'}}",
		"#!lua name=two\nredis.register_function('f', function() return 2 end)", "#!lua name=none\nreturn", "return 1",
	}
	// wordsFor serves parameters that take one of a few fixed words.
	wordsFor = map[string][]string{
		"group": {"g", "g", "g", "g2"}, "consumer": {"c1", "c2", "c3"}, "pid": {"p", "q"}, "iid": {"i", "j", "k"},
		"channel": {"c1", "c2", "a"}, "shardchannel": {"c1", "c2"}, "prefix": {"s", "s1", "l", "h", ""},
		"type":     {"string", "list", "hash", "set", "zset", "stream", "array", "bogus"},
		"encoding": {"u8", "i8", "u1", "i5", "u16", "i32", "u63", "i64", "u64", "i0"},
		"bit":      {"0", "1"}, "cursor": {"0"}, "protover": {"2", "3"}, "username": {"default", "nobody"},
		"db": {"0", "1"}, "destination-db": {"0", "1"}, "index1": {"0", "1"}, "index2": {"0", "1"},
		"timeout": {"0", "1000", "1000.5"}, "min-idle-time": {"0", "0", "500000000"}, "ms": {"0", "900000000"},
		"by-pattern": {"nosort", "n*", "h1->*", "h*->a", "s*"}, "get-pattern": {"#", "n*", "h*->a", "s*", "x"},
		"script": scripts, "function-code": libraries, "function": {"f", "g", "h"}, "library-name": {"one", "two"},
		"category": {"list", "string", "bogus"}, "client-id": {"999999999"}, "section": {"keyspace", "bogus"},
		"idmp-duration": {"1000", "86400"},
	}
)

// Times are either past or far enough ahead that nothing expires during an episode.
const year2100 = 4102444800

// value draws one argument, going by the parameter's name and then by its type.
func (g *generator) value(c *command, p param) string {
	name := p.name
	switch {
	case p.kind == "key":
		return g.key(c.family)
	case name == "numkeys", name == "numfields", name == "numids":
		g.count, g.counted = g.howMany(c, 1+g.IntN(3)), true
		return strconv.Itoa(g.count)
	case p.token == "BLOCK":
		return g.pick("0", "1000000")
	case wordsFor[name] != nil:
		return g.pick(wordsFor[name]...)
	case c.name == "select":
		return g.pick("0", "0", "1")
	case c.name == "setbit" && name == "value":
		return g.pick("0", "1")
	case c.name == "function|restore":
		return g.payloads[0]
	case name == "last-id":
		g.streamClock += g.IntN(3)
		return strconv.Itoa(g.streamClock) + "-5"
	case name == "sha1":
		return fmt.Sprintf("%x", sha1.Sum([]byte(g.pick(scripts...))))
	case name == "serialized-value":
		return g.pick(g.payloads...)
	case name == "command-name":
		return g.table[g.IntN(len(g.table))].name
	case strings.HasSuffix(name, "digest"):
		return g.pick("e6c632b61e964e1f", "E6C632B61E964E1F", "0000000000000000") // of "a"
	case name == "seconds", name == "milliseconds", name == "ttl", p.kind == "unix-time":
		return g.deadline(p)
	case name == "longitude", name == "latitude":
		return g.coordinate()
	case name == "radius", name == "width", name == "height":
		return g.pick("0", "1", "50", "200.5", "1000", "30000", "5000000")
	case c.family == "stream" && p.kind == "string" && name != "field" && name != "value":
		return g.streamID(c, name)
	case c.family == "sorted-set" && strings.Contains(" min max start stop ", " "+name+" ") && p.kind != "integer":
		return g.rangeEnd(c)
	case c.family == "bitmap" && name == "offset" && g.large != nil && g.oneIn(2):
		return strconv.Itoa(g.upTo(500_000))
	case c.family == "bitmap" && name == "offset":
		return g.pick("", "", "", "", "#") + strconv.Itoa(g.IntN(70))
	case p.kind == "pattern", name == "pattern":
		return g.pick(patterns...)
	case p.kind == "double", c.family == "sorted-set" && (name == "increment" || name == "weight"):
		return g.float()
	case p.kind == "integer", strings.HasSuffix(name, "bound"), name == "start", name == "end":
		return g.integer(c)
	}
	return g.member()
}

func (g *generator) key(family string) string {
	if g.burstKey != "" && g.count == 1 && !g.oneIn(8) {
		return g.burstKey
	}
	if g.crowd > 0 && (g.oneIn(8) || g.count > commonElements || (family == "string" || family == "generic") && g.oneIn(2)) {
		return crowdKey(g.IntN(g.crowd + g.crowd/8))
	}
	if keysOf[family] == nil || g.oneIn(12) {
		family = g.pick(g.focus...)
	}
	if keysOf[family] == nil || g.oneIn(25) {
		return g.pick("s1", "n1", "l1", "h1", "t1", "z1", "missing", "")
	}
	return g.ownKey(family)
}

func (g *generator) ownKey(family string) string {
	if g.large != nil && g.oneIn(2) {
		return keysOf[family][0]
	}
	return g.pick(keysOf[family]...)
}

// rule draws one rule for ACL SETUSER.
func (g *generator) rule() string {
	sign := g.pick("+", "+", "-")
	switch g.IntN(6) {
	case 0:
		return sign + g.table[g.IntN(len(g.table))].name
	case 1, 2:
		return sign + "@" + g.pick("all", "all", "read", "write", "fast", "slow", "dangerous", "keyspace", "pubsub", "sortedset")
	case 3, 4:
		return g.pick("~", "%R~", "%W~", "%RW~", "&") + g.pick(patterns...)
	}
	return g.pick("on", "off", "nopass", ">secret", "<secret", "resetkeys", "resetchannels", "resetpass", "reset", "allkeys", "clearselectors",
		"(+@read ~*)", "(+@write %W~*1)", "(+get", "+select|1", "+client", "-client", "skip-sanitize-payload", "%~a", "#0", "")
}

func (g *generator) member() string {
	switch {
	case g.large != nil && (g.count > commonElements || !g.oneIn(10)):
		return g.element()
	case !g.compact && g.oneIn(25):
		return strings.Repeat(g.pick("v", "7"), []int{20, 21, 39, 44, 45, 63, 64, 65, 300, 9000}[g.IntN(10)])
	case g.oneIn(10):
		return g.pick(oddValues...)
	case g.numeric:
		return g.pick(numerals...)
	case g.oneIn(8):
		return "m" + strconv.Itoa(g.IntN(140))
	}
	return g.pick(members...)
}

func (g *generator) integer(c *command) string {
	switch {
	case g.large != nil && (g.count > commonElements || g.oneIn(2)):
		return g.position(c)
	case g.oneIn(15):
		return g.pick(boundary...)
	case g.oneIn(8):
		return strconv.Itoa(g.IntN(700) - 150)
	case g.oneIn(4) && c.family != "array":
		return strconv.Itoa(-1 - g.IntN(5))
	}
	return strconv.Itoa(g.IntN(8))
}

func (g *generator) float() string {
	if g.large != nil && (g.count > commonElements || g.oneIn(2)) {
		return g.score()
	}
	switch g.IntN(10) {
	case 0:
		if !g.compact { // HINCRBYFLOAT writes 1e308 in full
			return g.pick(oddFloats...)
		}
	case 1:
		return strconv.FormatFloat(g.NormFloat64()*1000, 'g', -1, 64)
	case 2, 3:
		return strconv.FormatFloat(float64(g.IntN(100)-30)/10, 'f', -1, 64)
	}
	return strconv.Itoa(g.IntN(8) - 2)
}

func (g *generator) deadline(p param) string {
	if g.oneIn(8) {
		return g.pick("0", "-1", g.pick(boundary...))
	}
	n := 10000 + 100*g.Int64N(1000000)
	if p.kind == "unix-time" {
		n = []int64{1, year2100, year2100 + 1, year2100 + 1000}[g.IntN(4)]
	}
	if strings.HasSuffix(p.name, "milliseconds") || p.name == "ttl" {
		n *= 1000
	}
	return strconv.FormatInt(n, 10)
}

func (g *generator) coordinate() string {
	if g.count > commonElements {
		return g.degrees()
	}
	if g.oneIn(10) {
		return g.pick("0", "180", "-180", "179.9999", "85.05112878", "-85.05112878", "85.06", "-60")
	}
	return strconv.FormatFloat(12+3*g.Float64(), 'f', 1+g.IntN(6), 64)
}

func (g *generator) streamID(c *command, name string) string {
	switch {
	case g.count <= commonElements && g.oneIn(15):
		return g.pick("0", "0-0", "-", "+", "$", ">", "(0-0", "1-18446744073709551615", "18446744073709551615-18446744073709551615", "9000000000000-1")
	case name == "threshold" && g.large != nil:
		return strconv.Itoa(g.IntN(g.streamClock + 2))
	case name == "threshold":
		return strconv.Itoa(g.IntN(12))
	case c.name == "xadd":
		g.streamClock += g.IntN(2)
		return strconv.Itoa(g.streamClock) + g.pick("-*", "-*", "-1", "")
	case c.name == "xreadgroup" && !g.oneIn(3):
		return ">"
	case c.name == "xread" && g.oneIn(2):
		return g.pick("$", "+")
	case name == "start" && g.oneIn(2):
		return "-"
	case name == "end" && g.oneIn(2):
		return "+"
	case name == "start", name == "end":
		return g.pick("", "(") + strconv.Itoa(g.IntN(g.streamClock+2)) + g.pick("", "-0", "-1")
	}
	return strconv.Itoa(g.IntN(g.streamClock+2)) + g.pick("", "-0", "-0", "-1")
}

// rangeEnd draws one end of a range of ranks, scores or members.
func (g *generator) rangeEnd(c *command) string {
	switch {
	case strings.Contains(c.name, "lex"), g.rangeKind == "BYLEX" && strings.HasPrefix(c.name, "zrange") && !strings.Contains(c.name, "by"):
		return g.pick("-", "+", "["+g.member(), "("+g.member())
	case strings.Contains(c.name, "score"), c.name == "zcount", g.rangeKind == "BYSCORE":
		return g.pick("-inf", "+inf", g.float(), g.float(), "("+g.float())
	}
	return g.integer(c)
}
