package differential

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// This file keeps episodes from depending on the clock or on Redis's hash seed.

// tame replaces arguments whose outcome is a race against the clock, a reply of gigabytes,
// or one of the known differences in docs/differences.md.
func (g *generator) tame(c *command, args []string) {
	for i, arg := range args {
		if c.name == "hello" && strings.EqualFold(arg, "AUTH") { // see undrawn
			args[i] = "SETNAME"
		}
		if c.family == "connection" && c.name != "echo" { // Redis stops checking a client's name at a NUL; we refuse it
			args[i] = strings.ReplaceAll(args[i], "\x00", "\x01")
		}
		if c.name == "function|list" { // Redis repeats an unknown argument in its error, line breaks and all
			args[i] = strings.ReplaceAll(args[i], "\r\n", "")
		}
		if strings.EqualFold(arg, "ALPHA") && hasWord(args, "BY") && hasWord(args, "LIMIT") { // ties fall as Redis's quicksort leaves them
			args[i] = "ASC"
		}
		if c.name == "set" && i > 0 && strings.HasPrefix(strings.ToUpper(args[i-1]), "IFD") && len(arg) != 16 && hasWord(args, "GET") { // Redis sends two replies
			args[i] = "0000000000000000"
		}
		if seconds, err := strconv.ParseFloat(arg, 64); err == nil && seconds > 0 && seconds < 1000 && isTimeout(c, i, len(args)) {
			args[i] = "1000"
		}
		if c.name == "xidmprecord" && i == 3 && strings.IndexAny(arg, "0123456789") == 0 { // Redis soon forgets a message whose ID is old
			args[i] = futureID
		}
		n, err := strconv.ParseInt(arg, 10, 64)
		if err != nil || i == 0 {
			continue
		}
		before := strings.ToUpper(args[i-1])
		switch unit := spanUnit(c, i, before); {
		case unit > 0 && n > 0:
			args[i] = strconv.FormatInt(g.span(n, unit), 10)
		case before == "IDMP-DURATION" && n > 0 && n < 1000:
			args[i] = "1000"
		case c.name == "msetex" && strings.HasSuffix(before, "XAT") && n > 0 && n < year2100*1000: // it stores keys that are past their time
			args[i] = strconv.Itoa(year2100 * 1000)
		case before == "REDIRECT" && n > 0: // the servers number their clients differently
			args[i] = "999999999"
		case before == "IDLETIME" && n > 1e7: // Redis's idle clock wraps at 24 bits
			args[i] = "7000000"
		case strings.HasPrefix(before, "ENTRIES") && n > 1<<62: // and its count of a stream's entries at 63
			args[i] = "7000000"
		case c.name == "xautoclaim" && before == "COUNT" && n > 1e6 && n < 1<<59: // Redis allocates for them all at once
			args[i] = "1000000"
		case strings.Contains(c.name, "rand") && n < -1000 && n > -1<<63:
			args[i] = "-1000"
		}
	}
}

func hasWord(args []string, word string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return strings.EqualFold(arg, word) })
}

// isTimeout reports whether argument i of so many is the seconds for which a command blocks.
func isTimeout(c *command, i, of int) bool {
	if strings.HasSuffix(c.name, "mpop") {
		return c.blocks() && i == 0
	}
	return c.blocks() && c.name[0] == 'b' && i == of-1
}

// spanUnit is the milliseconds in a unit of argument i, if that is a span of time, and otherwise 0.
func spanUnit(c *command, i int, before string) int64 {
	switch {
	case before == "EX", i == 1 && slices.Contains([]string{"expire", "hexpire", "setex"}, c.name):
		return 1000
	case before == "PX", before == "BLOCK", before == "CLAIM", before == "IDLE",
		i == 1 && slices.Contains([]string{"pexpire", "hpexpire", "psetex", "restore", "restore-asking"}, c.name),
		i == 3 && (c.name == "xclaim" || c.name == "xautoclaim"):
		return 1
	}
	return 0
}

// spanStep is longer than any episode takes, in milliseconds.
const spanStep = 1_000_000

// span returns n, or another span if that could end during the episode or is close to an earlier one:
// which of two such deadlines comes first depends on whether the clock ticked between them.
func (g *generator) span(n, unit int64) int64 {
	for {
		step := n / (spanStep / unit)
		if n > math.MaxInt64/unit || step > 0 && !g.spans[step-1] && !g.spans[step] && !g.spans[step+1] {
			g.spans[step] = true
			return n
		}
		n = (1 + g.Int64N(100_000)) * (spanStep / unit)
	}
}

// futureID is later than the clock, so that the automatic IDs after it do not come from there.
const futureID = "9000000000000-0"

// sortableScript makes a list of a set or sorted set that SORT would leave partly in hash order.
// Unless it is to sort by other keys, it is enough to remove the members that end early as C strings.
const sortableScript = `local key, by, alpha = KEYS[1], ARGV[1], ARGV[2] == 'true'
local kind = redis.call('TYPE', key).ok
if kind ~= 'set' and kind ~= 'zset' then return end
if by == 'weights' and alpha or by == 'nothing' and redis.call('OBJECT', 'ENCODING', key) == 'hashtable' then
  redis.call('SORT', key, 'ALPHA', 'STORE', key)
elseif alpha then
  redis.call(kind == 'set' and 'SREM' or 'ZREM', key, '\0', 'a\0b')
end`

// sortable returns the call that must precede a SORT whose order Redis may leave open.
func (c call) sortable() (call, bool) {
	if !strings.HasPrefix(c.name, "sort") || len(c.args) < 3 {
		return call{}, false
	}
	by, alpha := "", hasWord(c.args, "ALPHA")
	for i, arg := range c.args[:len(c.args)-1] {
		if strings.EqualFold(arg, "BY") && by != "nothing" {
			if by = "nothing"; strings.Contains(c.args[i+1], "*") {
				by = "weights"
			}
		}
	}
	return fixed("EVAL", sortableScript, "1", c.args[1], by, strconv.FormatBool(alpha)), alpha || by == "nothing"
}
