package datatypes

import (
	"bytes"
	"cmp"
	"math"
	"slices"
)

// fieldDeadlines holds a hash's deadlines, in Unix milliseconds.
//
// A small hash keeps the fields that have one first, soonest first, as Redis's
// listpackex does; clients see that order. A table has a sorted set of them instead.
type fieldDeadlines struct {
	leading []int64      // of a small hash's first fields
	ranked  *rankedTable // scored by deadlineScore
}

// Many fields tend to share a deadline, and a sorted set breaks ties by reading the members. So
// a score's bits are the deadline and then part of the field's hash; floats sort as their bits do.
const (
	deadlineBias = 1 << 48 // about 9,000 years
	tieBits      = 13
)

func deadlineScore(at int64, hash uint32) float64 {
	biased := uint64(min(max(at, -deadlineBias), deadlineBias) + deadlineBias)
	return math.Float64frombits(biased<<tieBits | uint64(hash>>(32-tieBits)))
}

// deadlineOf takes a score's bits, or its sort key.
func deadlineOf(score uint64) int64 { return int64(score&math.MaxInt64>>tieBits) - deadlineBias }

func (d *fieldDeadlines) size() int {
	switch {
	case d == nil:
		return 0
	case d.ranked != nil:
		return d.ranked.size()
	}
	return 8 * len(d.leading)
}

func (d *fieldDeadlines) fork() *fieldDeadlines {
	switch {
	case d == nil:
		return nil
	case d.ranked != nil:
		return &fieldDeadlines{ranked: d.ranked.fork()}
	}
	return &fieldDeadlines{leading: slices.Clone(d.leading)}
}

// forget drops the deadline, if any, of a small hash's field i, and reports whether there was one.
func (d *fieldDeadlines) forget(i int) bool {
	if d == nil || i < 0 || i >= len(d.leading) {
		return false
	}
	d.leading = slices.Delete(d.leading, i, i+1)
	return true
}

// deadlineBuilder has a seed of its own, since fields often arrive in the hash's order,
// and would crowd into one corner of a table with its hashes.
func (h *Hash) deadlineBuilder(n int) *SortedSetBuilder {
	return newSortedSetBuilder(h.table.secret[0]^uint64(h.table.scramble), n)
}

// AllowDeadlines gives the hash the form that can hold deadlines. Redis does that
// for a command that might set one, even if it then sets none.
func (h *Hash) AllowDeadlines() {
	if h.deadlines != nil {
		return
	}
	h.deadlines = new(fieldDeadlines)
	if h.table != nil {
		h.deadlines.ranked = h.deadlineBuilder(0).ranked()
	}
}

// Deadline returns field's deadline, if it has one.
func (h *Hash) Deadline(field []byte) (int64, bool) {
	switch d := h.deadlines; {
	case d == nil:
	case h.table != nil:
		if score, ok := d.ranked.score(field); ok {
			return deadlineOf(math.Float64bits(score)), true
		}
	default:
		if _, i := h.small.find(field, 2); i >= 0 && i < len(d.leading) {
			return d.leading[i], true
		}
	}
	return 0, false
}

// SetDeadline gives a deadline to field, which must exist.
func (h *Hash) SetDeadline(field []byte, at int64) {
	h.AllowDeadlines()
	d := h.deadlines
	if h.table != nil {
		score := deadlineScore(at, h.table.Rank(field))
		d.ranked.update(field, func(float64, bool) (float64, bool) { return score, true })
		return
	}
	from, i := h.small.find(field, 2)
	d.forget(i)
	i, _ = slices.BinarySearch(d.leading, at)
	d.leading = slices.Insert(d.leading, i, at)
	h.moveField(from, i)
}

// loadDeadlines gives fields their deadlines, in a hash that has none. Equal ones keep the order given.
// It costs O(n), unless a small hash is out of order, as a saved one is not.
func (h *Hash) loadDeadlines(fields packed, deadlines []int64, addedFirst bool) {
	if h.table != nil {
		b, i := h.deadlineBuilder(len(deadlines)), 0
		b.Expect(len(deadlines))
		for field := range fields.all() {
			b.Add(field, deadlineScore(deadlines[i], h.table.Rank(field)))
			i++
		}
		h.deadlines = &fieldDeadlines{ranked: b.ranked()}
		return
	}
	h.AllowDeadlines()
	if addedFirst && !h.small.marked() && slices.IsSorted(deadlines) {
		h.deadlines.leading = slices.Clone(deadlines)
		return
	}
	var field []byte
	at := fields.end()
	for _, deadline := range slices.Backward(deadlines) { // each goes before its equals
		field, at = fields.prev(at)
		h.SetDeadline(field, deadline)
	}
}

// Persist removes field's deadline, and reports whether it had one.
func (h *Hash) Persist(field []byte) bool {
	d := h.deadlines
	if d == nil {
		return false
	}
	if h.table != nil {
		return d.ranked.remove(field)
	}
	from, i := h.small.find(field, 2)
	if !d.forget(i) {
		return false
	}
	h.moveField(from, h.Len()-1)
	return true
}

// moveField makes the field after from the small hash's field i.
func (h *Hash) moveField(from position, i int) {
	field, at := h.small.next(from)
	value, _ := h.small.next(at)
	var room [128]byte
	both := append(append(room[:0], field...), value...)
	h.small.splice(from, 2)
	h.small.splice(h.small.seek(2*i), 0, both[:len(field)], both[len(field):])
}

// NextDeadline returns the soonest deadline of any field.
func (h *Hash) NextDeadline() (int64, bool) {
	switch d := h.deadlines; {
	case d == nil:
	case h.table != nil:
		if root := d.ranked.tree.root; root.n > 0 {
			return deadlineOf(root.keys[0]), true
		}
	case len(d.leading) > 0:
		return d.leading[0], true
	}
	return 0, false
}

// ExpireFields removes the fields whose deadline is before now, soonest first, and
// returns their number. It shows each to expired, which must not keep it or use the hash.
func (h *Hash) ExpireFields(now int64, expired func(field []byte)) int {
	d := h.deadlines
	if d == nil {
		return 0
	}
	if h.table == nil {
		n, _ := slices.BinarySearch(d.leading, now)
		at := h.small.start()
		for range n {
			field, after := h.small.next(at)
			expired(field)
			_, at = h.small.next(after)
		}
		h.small.splice(h.small.start(), 2*n)
		d.leading = slices.Delete(d.leading, 0, n)
		return n
	}
	type lapsed struct {
		at    int64
		field []byte
	}
	n := d.ranked.countBelow(sortKey(deadlineScore(now, 0)))
	if n == 0 {
		return 0
	}
	due := make([]lapsed, 0, n)
	d.ranked.walk(0, n, false, func(field []byte, score float64) bool {
		due = append(due, lapsed{deadlineOf(math.Float64bits(score)), field})
		return true
	})
	slices.SortFunc(due, func(a, b lapsed) int { return cmp.Or(cmp.Compare(a.at, b.at), bytes.Compare(a.field, b.field)) })
	for _, l := range due {
		expired(l.field)
		h.table.Delete(l.field)
	}
	d.ranked.removeRange(0, n)
	return n
}
