package differential

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/tests/internal/wire"
)

// This file is all that stays as 8.8 has it when we stand in for an older release, and is therefore
// not drawn or not compared. docs/differences.md has the same list.

// forRelease changes an episode to suit an older release.
func (g *generator) forRelease(e episode) episode {
	if g.release == "" {
		return e
	}
	e.crossRestore = false // our payloads are 8.8's
	if g.release.before("7.0") && slices.ContainsFunc(e.steps, func(s step) bool { return s.conn >= waiter1 && strings.HasPrefix(s.calls[0].name, "xread") }) {
		e.steps = slices.DeleteFunc(e.steps, func(s step) bool { return s.has("xsetid") }) // a reader can then be woken with no entries
	}
	sequence := 0
	for _, s := range e.steps {
		for i, c := range s.calls {
			if c.isCheckpoint() {
				continue
			}
			c.args = g.release.tame(c.name, slices.Clone(c.args))
			if g.release.before("7.2") && (s.conn == waiter1 || s.conn == waiter2) {
				waitForOneKey(c)
			}
			for j, arg := range c.args {
				if ms, ok := strings.CutSuffix(arg, "-*"); ok && c.name == "xadd" && g.release.before("7.0") && !g.oneIn(20) {
					sequence++
					c.args[j] = ms + "-" + strconv.Itoa(sequence)
				}
			}
			s.calls[i] = c
		}
	}
	return e
}

// waitForOneKey makes a blocking pop's keys all the same. Before 7.2, a waiter looked only at the key that woke it.
func waitForOneKey(c call) {
	var keys []string
	if n := len(c.args); strings.HasSuffix(c.name, "mpop") && n > 3 {
		count, _ := strconv.Atoi(c.args[2])
		keys = c.args[3:][:min(max(count, 0), n-3)]
	} else if c.name[0] == 'b' && !strings.Contains(c.name, "move") && c.name != "brpoplpush" && n > 2 {
		keys = c.args[1 : n-1]
	}
	for i := range keys {
		keys[i] = keys[0]
	}
}

// tame replaces arguments that meet a bug which Redis has since fixed, or an odd spelling that it has since read otherwise.
func (r release) tame(name string, args []string) []string {
	for i := 1; i < len(args); i++ {
		arg, before := args[i], strings.ToUpper(args[i-1])
		n, err := strconv.ParseInt(arg, 10, 64)
		isInt := err == nil
		switch {
		case strings.Contains(arg, "0x"):
			args[i] = strings.Replace(arg, "0x", "", 1)
		case strings.HasSuffix(before, "XAT") && n > 0 && n < year2100*1000: // such a key is stored, and then expires
			args[i] = strconv.Itoa(year2100 * 1000)
		case !r.before("8.2"):
		case arg == "CLAIM" && name != "xreadgroup": // COMMAND GETKEYS looks at the options
			args[i] = "COUNT"
		case before == "ENTRIESREAD" && n > 0: // it is not capped at the entries added
			args[i] = "0"
		case before == "LIMIT" && name[0] == 'z' && n < 0:
			args[i] = "0"
		case strings.HasPrefix(name, "restore") && n > 1<<60: // the deadline overflows
			args[i] = "0"
		case r.before("7.4") && strings.HasSuffix(name, "scan") && i <= 2 && (arg == "" || arg[0] == '-'): // a cursor may be empty or negative
			args[i] = "0"
		case r.before("7.2") && strings.HasPrefix(name, "xread") && !isInt && len(arg) == 2 && slices.Index(args, arg) < i: // a stream is waited for once
			args[i] = "missing" + strconv.Itoa(i)
		case r.before("7.4") && n == math.MinInt64: // it is not refused where it cannot be negated
			args[i] = "-1000"
		case r.before("7.2") && arg == "%~a": // the rule is taken
			args[i] = "%X~a"
		case r.before("7.2") && arg == "SORT_RO": // COMMAND GETKEYS and ACL DRYRUN do not find its key
			args[i] = "SORT"
		case r.before("7.0") && isInt && (n > 1<<52 || n < -1<<52): // deadlines and sizes overflow, or end the process
			args[i] = strconv.FormatInt(n>>12, 10)
		}
	}
	switch {
	case len(args) > 2 && args[len(args)-2] == "PFMERGE":
		return append(args, "p2") // COMMAND GETKEYS and ACL DRYRUN find no keys unless there is a source
	case r.before("7.0") && strings.HasSuffix(name, "|help"):
		return args[:2] // some ignore more
	case r.before("7.2") && name == "hello":
		return args[:min(len(args), 4)] // options take effect before a later one is refused
	}
	return args
}

// normal takes out of a reply what is not compared.
func (r release) normal(o observation, v wire.Value) wire.Value {
	switch {
	case r == "":
	case (o.conn == events || o.conn == listener) && v.Kind == wire.Array && r.before("7.0"): // these come even if nothing has changed
		v.Elems = slices.DeleteFunc(slices.Clone(v.Elems), func(e wire.Value) bool {
			return len(e.Elems) == 4 && (strings.HasSuffix(e.Elems[2].Text, ":xgroup-delconsumer") || strings.HasSuffix(e.Elems[2].Text, ":setbit"))
		})
		return withUnsignedZeros(v) // the listener's own replies are in there too
	case o.name == "command|getkeys" && r.before("7.0"): // a destination comes last
		return v.Sorted(1)
	case o.name == "object|idletime" && r.before("8.2"): // keys that hold the same small integer share one
		return onlyKind(v)
	case o.name == "command|getkeysandflags":
		return eachAt(v, 1, func(key wire.Value) wire.Value { return replaceAt(key, 1, onlyKind) })
	case o.name == "command|info":
		return eachAt(v, 1, withoutTipsAndKeys)
	case o.name == "acl|getuser" && r.before("7.2"): // the rules are worked out afresh, in an order of their own
		return replaceAt(v.Omit("commands"), 1, func(flags wire.Value) wire.Value {
			flags.Elems = slices.DeleteFunc(slices.Clone(flags.Elems), func(flag wire.Value) bool { return flag.Text == "sanitize-payload" })
			return flags
		})
	case strings.HasPrefix(o.name, "xinfo") && r.before("7.2"): // it miscounts deleted entries
		return v.Omit("entries-read", "lag")
	case strings.Contains(o.name[:min(len(o.name), 2)], "z") && r.before("7.0"): // a ziplist keeps the sign of zero
		return withUnsignedZeros(v)
	}
	return v
}

func withUnsignedZeros(v wire.Value) wire.Value {
	return v.MapScalars(func(v wire.Value) wire.Value {
		if v.Text == "-0" {
			v.Text = "0"
		}
		return v
	})
}

func onlyKind(v wire.Value) wire.Value { return wire.Value{Kind: v.Kind} }

// withoutTipsAndKeys leaves only the types of the tips and key specifications in a row of COMMAND INFO.
func withoutTipsAndKeys(row wire.Value) wire.Value {
	row = replaceAt(replaceAt(row, 7, onlyKind), 8, onlyKind)
	return replaceAt(row, 9, func(subcommands wire.Value) wire.Value { return eachAt(subcommands, 1, withoutTipsAndKeys) })
}

// reworded has part of each error that releases before some version word otherwise, or pass over for another fault of the same request.
var reworded = map[string][]string{
	"8.6": {"ERR unknown argument", "`numFields`", "`numfields`", "FIELDS", "ERR invalid number of fields"},
	"7.2": {"ERR timeout is out of range", "ERR Error in ACL SETUSER modifier", "ERR value is NaN or Infinity"},
	"7.0": {
		"ERR Unknown subcommand or wrong number of arguments", "ERR The command has no key arguments", "ERR Error compiling script",
		"nonexistent global variable", "ERR STORE option in GEORADIUS", "ERR RANK can't be zero", "ERR value is out of range, must be positive",
		"arguments for 'mset", "arguments for 'xadd'", "ERR Invalid stream ID",
	},
}

// forgives reports whether two replies differ in a way that no client reads. Each time that it does so is counted.
func (r release) forgives(name string, ours, redis wire.Value) bool {
	switch {
	case r == "":
		return false
	case name == "object|encoding":
		between := func(these, those string) bool {
			a, b := strings.Fields(these), strings.Fields(those)
			return slices.Contains(a, ours.Text) && slices.Contains(b, redis.Text) || slices.Contains(b, ours.Text) && slices.Contains(a, redis.Text)
		}
		// A string that has been moved or loaded, and a collection on the point of changing.
		return r.before("8.2") && between("raw", "embstr") || r.before("7.2") && between("hashtable skiplist", "ziplist listpack intset")
	case ours.Kind != wire.Error || redis.Kind != wire.Error:
		return false
	}
	for version, parts := range reworded {
		if r.before(version) && slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(ours.Text, part) }) {
			return true
		}
	}
	return false
}
