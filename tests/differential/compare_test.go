package differential

import (
	"slices"
	"strings"
	"time"

	"github.com/understudy-db/understudy/tests/internal/wire"
)

// This file holds all that the comparison forgives, but for what older_stays_test.go adds for older releases.

// firstDifference returns the first point at which two runs part, or nil.
func firstDifference(got, want run) *difference {
	a, b := got.seen, want.seen
	clocks := clocks{apart: got.began.Sub(want.began).Abs(), slack: max(got.took, want.took) + clockMargin}
	for i := range min(len(a), len(b)) {
		last := i == min(len(a), len(b))-1
		if a[i].name != b[i].name || a[i].name == lost || !a[i].agrees(b[i].reply, clocks) || last && len(a) != len(b) {
			return &difference{at: i, got: a[i], want: b[i]}
		}
	}
	return nil
}

func (o observation) agrees(other wire.Value, clocks clocks) bool {
	switch {
	case o.reply.Equal(other):
		return true
	case o.conn == events:
		return missesSorted(o.version.normal(o, o.reply)).Equal(missesSorted(o.version.normal(o, other)))
	case o.conn == listener:
		return slices.EqualFunc(heard(o.version.normal(o, o.reply)), heard(o.version.normal(o, other)), func(a, b wire.Value) bool { return o.agree(a, b, clocks) })
	}
	return o.agree(o.reply, other, clocks)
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
func (o observation) agree(a, b wire.Value, clocks clocks) bool {
	if a, b = o.version.normal(o, a), o.version.normal(o, b); o.version.forgives(o.name, a, b) {
		return true
	}
	c, compact := o.call, o.ordered && o.version.keepsOrder(o.name)
	if a.Kind != b.Kind || a.Kind == wire.Error {
		return a.Equal(b)
	}
	switch c.name {
	case "info", "time", "lastsave", "dump", "randomkey", "client|id", "client|info", "acl|genpass", "command|docs", "command|count",
		"command|list", "acl|cat", "function|dump", "memory|usage", "memory|stats", "memory|doctor", "memory|malloc-stats":
		return true
	case "object|refcount": // Redis counts the holds of its own transactions and unsent replies
		return true
	case "command|info":
		if len(c.args) == 2 { // every row, and we lack Redis's module
			return true
		}
	case "hgetall", "hkeys", "hvals", "smembers":
		if compact {
			return a.Equal(b)
		} else if c.name == "hgetall" {
			return sameInAnyOrder(a, b, 2)
		}
		return sameInAnyOrder(a, b, 1)
	case "keys", "sunion", "sinter", "sdiff", "pubsub|channels", "pubsub|shardchannels":
		return sameInAnyOrder(a, b, 1)
	case "scan", "hscan", "sscan", "zscan":
		if len(a.Elems) == 2 && len(b.Elems) == 2 && (!compact || c.name == "scan" || c.name == "zscan") {
			whole := a.Elems[0].Text == "0" && b.Elems[0].Text == "0" && (slices.Index(c.args, "0") == 2 || c.args[1] == "0")
			return !whole || sameInAnyOrder(a.Elems[1], b.Elems[1], scanWidth(c))
		}
	}
	return strings.HasSuffix(c.name, "|help") || clocks.same(o.normal(a), o.normal(b))
}

// scanWidth is how many elements of a scan's reply belong together.
func scanWidth(c call) int {
	if c.name == "zscan" || c.name == "hscan" && !hasWord(c.args, "NOVALUES") {
		return 2
	}
	return 1
}

// sameInAnyOrder compares two flat replies, in which each run of width elements, one or two, moves as one.
func sameInAnyOrder(a, b wire.Value, width int) bool {
	if a.Kind != b.Kind || a.Text != b.Text || len(a.Elems) != len(b.Elems) {
		return false
	}
	type item struct {
		kinds [2]wire.Kind
		texts [2]string
	}
	itemOf := func(elems []wire.Value) (it item) {
		for i, e := range elems {
			if it.kinds[i], it.texts[i] = e.Kind, e.Text; e.Elems != nil {
				it.texts[i] = e.String()
			}
		}
		return it
	}
	left := make(map[item]int, len(a.Elems)/width)
	for elems := range slices.Chunk(a.Elems, width) {
		left[itemOf(elems)]++
	}
	for elems := range slices.Chunk(b.Elems, width) {
		it := itemOf(elems)
		if left[it]--; left[it] < 0 {
			return false
		}
	}
	return true
}

// The kinds that normal gives to readings of the clock.
const (
	milliseconds wire.Kind = 'm'
	seconds      wire.Kind = 's'
)

// clockMargin allows for Redis's reading the clock less often than it runs a command.
const clockMargin = 20 * time.Millisecond

// clocks say how far two runs' times can differ: they began so far apart, and each lasted no longer than slack.
type clocks struct{ apart, slack time.Duration }

// same is Equal, but for readings of the clock.
func (c clocks) same(a, b wire.Value) bool {
	if a.Kind != b.Kind || a.Kind != milliseconds && a.Kind != seconds {
		return a.Kind == b.Kind && a.Text == b.Text && slices.EqualFunc(a.Elems, b.Elems, c.same)
	}
	apart, slack := c.apart.Milliseconds(), c.slack.Milliseconds()
	if a.Kind == seconds {
		apart, slack = apart/1000, slack/1000+2
	}
	gap := max(a.Int()-b.Int(), b.Int()-a.Int())
	return gap <= slack || max(gap-apart, apart-gap) <= slack
}

// timeIn returns a function that marks a reading of the clock. Negative numbers stand for none.
func timeIn(unit wire.Kind) func(wire.Value) wire.Value {
	return func(v wire.Value) wire.Value {
		if v.Kind == wire.Integer && v.Int() >= 0 {
			v.Kind = unit
		}
		return v
	}
}

func (o observation) normal(v wire.Value) wire.Value {
	if m := moduleOfCommand[o.name]; m != nil && m.normal != nil {
		return m.normal(o, v)
	}
	roughly := timeIn(milliseconds)
	switch o.name {
	case "ttl", "httl", "expiretime", "hexpiretime", "object|idletime":
		return v.MapScalars(timeIn(seconds))
	case "pttl", "hpttl", "pexpiretime", "hpexpiretime":
		return v.MapScalars(roughly)
	case "spop", "srandmember", "hrandfield", "zrandmember":
		return v.MapScalars(func(v wire.Value) wire.Value { return wire.Value{Kind: v.Kind} })
	case "function|list":
		return v.Sorted(1)
	case "command|info":
		return eachAt(v, 1, withoutNotes)
	case "object|encoding":
		// We dump a hash that has no deadlines left in the plain layout, which older versions can read,
		// and a list without the bounds of its nodes.
		if o.reloaded {
			v.Text = strings.Replace(strings.TrimSuffix(v.Text, "ex"), "quicklist", "listpack", 1)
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
			if v.Kind == wire.Integer && v.Int() > 1e11 && v.Int() < 1e13 {
				return roughly(v)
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
