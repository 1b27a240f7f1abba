package differential

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/understudy-db/understudy/tests/internal/wire"
)

// This file holds all that the comparison forgives.

// firstDifference returns the index of the first observation that differs, or -1.
func firstDifference(a, b []observation, compact bool) int {
	for i := range min(len(a), len(b)) {
		if a[i].name != b[i].name || !a[i].agrees(b[i].reply, compact) {
			return i
		}
	}
	if len(a) != len(b) {
		return min(len(a), len(b)) - 1
	}
	return -1
}

func (o observation) agrees(other wire.Value, compact bool) bool {
	switch {
	case o.reply.Equal(other):
		return true
	case o.conn == events:
		return missesSorted(o.reply).Equal(missesSorted(other))
	case o.conn == listener:
		a, b := heard(o.reply), heard(other)
		return slices.EqualFunc(a, b, func(a, b wire.Value) bool { return agree(o.call, a, b, compact) })
	}
	return agree(o.call, o.reply, other, compact)
}

// missesSorted orders each run of keymiss events, since SORT looks weights up in hash order.
func missesSorted(all wire.Value) wire.Value {
	sorted, misses := wire.Value{}, wire.Value{}
	for _, event := range append(slices.Clip(all.Elems), wire.Value{}) {
		if len(event.Elems) == 4 && strings.HasSuffix(event.Elems[2].Text, ":keymiss") {
			misses.Elems = append(misses.Elems, event)
		} else {
			sorted.Elems, misses.Elems = append(append(sorted.Elems, misses.Sorted(1).Elems...), event), nil
		}
	}
	return sorted
}

// heard puts a listener's messages in a fixed order. Redis goes through patterns and
// subscriptions in hash order, and batches invalidations by turns of its event loop.
func heard(all wire.Value) []wire.Value {
	var replies, messages, invalidated []wire.Value
	for _, v := range all.Elems {
		switch words := v.Strings(); {
		case len(words) == 2 && words[0] == "invalidate" && len(v.Elems[1].Elems) > 0:
			invalidated = append(invalidated, v.Elems[1].Elems...)
		case len(words) == 3 && strings.HasSuffix(words[0], "unsubscribe"):
			messages = append(messages, wire.Value{Kind: v.Kind, Elems: v.Elems[:2]}, v.Elems[2])
		case len(words) > 2 && strings.HasSuffix(words[0], "message"), v.Kind == wire.Push:
			messages = append(messages, v)
		default:
			replies = append(replies, v)
		}
	}
	invalidated = slices.CompactFunc(wire.Value{Elems: invalidated}.Sorted(1).Elems, wire.Value.Equal)
	return slices.Concat(replies, wire.Value{Elems: messages}.Sorted(1).Elems, invalidated)
}

// agree reports whether two replies to a call differ only where Redis promises nothing.
func agree(c call, a, b wire.Value, compact bool) bool {
	if a.Kind != b.Kind || a.Kind == wire.Error {
		return a.Equal(b)
	}
	switch c.name {
	case "info", "time", "lastsave", "dump", "randomkey", "client|id", "client|info", "acl|genpass", "command|docs", "command|count",
		"command|list", "acl|cat", "function|dump", "memory|usage", "memory|stats", "memory|doctor", "memory|malloc-stats":
		return true
	case "command|info":
		if len(c.args) == 2 { // every row, and we lack Redis's module
			return true
		}
	case "ttl", "httl", "expiretime", "hexpiretime", "object|idletime":
		return near(a, b, 3)
	case "pttl", "hpttl", "pexpiretime", "hpexpiretime":
		return near(a, b, 3000)
	case "hgetall", "hkeys", "hvals", "smembers":
		if compact {
			return a.Equal(b)
		}
	case "scan", "hscan", "sscan", "zscan":
		if len(a.Elems) == 2 && len(b.Elems) == 2 && (!compact || c.name == "scan" || c.name == "zscan") {
			whole := a.Elems[0].Text == "0" && b.Elems[0].Text == "0" && (slices.Index(c.args, "0") == 2 || c.args[1] == "0")
			return !whole || a.Elems[1].Sorted(1).Equal(b.Elems[1].Sorted(1))
		}
	}
	return strings.HasSuffix(c.name, "|help") || normal(c, a).Equal(normal(c, b))
}

// near lets times be a little apart, but not the negative numbers that stand for none.
func near(a, b wire.Value, tolerance int64) bool {
	if a.Kind == wire.Integer && b.Kind == wire.Integer && a.Int() >= 0 && b.Int() >= 0 {
		return max(a.Int()-b.Int(), b.Int()-a.Int()) <= tolerance
	}
	return a.Kind == b.Kind && a.Text == b.Text &&
		slices.EqualFunc(a.Elems, b.Elems, func(a, b wire.Value) bool { return near(a, b, tolerance) })
}

func normal(c call, v wire.Value) wire.Value {
	switch c.name {
	case "spop", "srandmember", "hrandfield", "zrandmember":
		return v.MapScalars(func(v wire.Value) wire.Value { return wire.Value{Kind: v.Kind} })
	case "hgetall":
		return v.Sorted(2)
	case "keys", "hkeys", "hvals", "smembers", "sunion", "sinter", "sdiff", "pubsub|channels", "pubsub|shardchannels", "function|list":
		return v.Sorted(1)
	case "command|info":
		return eachAt(v, 1, withoutNotes)
	case "object|encoding": // we dump a hash that has no deadlines left in the plain layout, which older versions can read
		if len(c.args) > 2 && strings.HasPrefix(c.args[2], restoredPrefix) {
			v.Text = strings.TrimSuffix(v.Text, "ex")
		}
	case "hello":
		return v.Omit("id", "modules")
	case "xpending":
		return eachAt(v, 1, func(entry wire.Value) wire.Value { return replaceAt(entry, 2, roughly) })
	case "xreadgroup": // CLAIM adds idle times to entries; RESP3's map has one level less
		depth := 3
		if v.Kind == wire.Map {
			depth = 2
		}
		return eachAt(v, depth, func(entry wire.Value) wire.Value { return replaceAt(entry, 2, roughly) })
	case "xinfo|consumers":
		return eachAt(v, 1, func(consumer wire.Value) wire.Value { return replaceAt(replaceAt(consumer, 5, roughly), 7, roughly) })
	case "arinfo": // Redis's layout depends on what the array once held
		return v.Omit("directory-size", "super-dir-entries", "dense-slices", "sparse-slices", "avg-dense-size", "avg-dense-fill", "avg-sparse-size")
	case "xinfo|stream":
		if strings.HasSuffix(v.Get("last-generated-id").Text, "615-18446744073709551615") { // Redis counts the producer of a refused entry
			v = v.Omit("pids-tracked")
		}
		return v.Omit("radix-tree-keys", "radix-tree-nodes").MapScalars(func(v wire.Value) wire.Value {
			if ago := time.Now().UnixMilli() - v.Int(); v.Kind == wire.Integer && ago > -1e4 && ago < 1e12 {
				return wire.Value{Kind: wire.Integer, Text: "a recent time"}
			}
			return v
		})
	}
	return v
}

// withoutNotes drops the prose from the key specifications in a row of COMMAND INFO.
func withoutNotes(row wire.Value) wire.Value {
	row = replaceAt(row, 8, func(specs wire.Value) wire.Value {
		return eachAt(specs, 1, func(spec wire.Value) wire.Value {
			if len(spec.Elems) > 2 && spec.Elems[0].Text == "notes" {
				spec.Elems = spec.Elems[2:]
			}
			return spec
		})
	})
	return replaceAt(row, 9, func(subcommands wire.Value) wire.Value { return eachAt(subcommands, 1, withoutNotes).Sorted(1) })
}

// roughly rounds an idle time down to a multiple of 100 s, as the drawn ones are.
func roughly(v wire.Value) wire.Value {
	if v.Kind == wire.Integer && v.Int() > 0 {
		v.Text = strconv.FormatInt(v.Int()/1e5, 10)
	}
	return v
}

func eachAt(v wire.Value, depth int, f func(wire.Value) wire.Value) wire.Value {
	if depth == 0 {
		return f(v)
	}
	v.Elems = slices.Clone(v.Elems)
	for i, e := range v.Elems {
		v.Elems[i] = eachAt(e, depth-1, f)
	}
	return v
}

func replaceAt(v wire.Value, i int, f func(wire.Value) wire.Value) wire.Value {
	if i < len(v.Elems) {
		v.Elems = slices.Clone(v.Elems)
		v.Elems[i] = f(v.Elems[i])
	}
	return v
}
