package hash

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/understudy-db/understudy/datatypes/packed"
	"github.com/understudy-db/understudy/datatypes/radix"
	"github.com/understudy-db/understudy/datatypes/ranked"
)

// fieldDeadlines holds a hash's deadlines, in Unix milliseconds.
//
// A small hash keeps the fields that have one first, soonest first, as Redis's
// listpackex does; clients see that order. A table has a sorted set of them instead.
type fieldDeadlines struct {
	leading []int64       // of a small hash's first fields
	ranked  *ranked.Table // scored by deadlineScore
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
		return d.ranked.Size()
	}
	return 8 * len(d.leading)
}

func (d *fieldDeadlines) fork() *fieldDeadlines {
	switch {
	case d == nil:
		return nil
	case d.ranked != nil:
		return &fieldDeadlines{ranked: d.ranked.Fork()}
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
func (h *Hash) deadlineBuilder(n int) *ranked.Builder {
	b := ranked.NewBuilder(h.table.DerivedSeed(), n)
	return &b
}

// AllowDeadlines gives the hash the form that can hold deadlines. Redis does that
// for a command that might set one, even if it then sets none.
func (h *Hash) AllowDeadlines() {
	if h.deadlines != nil {
		return
	}
	h.deadlines = new(fieldDeadlines)
	if h.table != nil {
		h.deadlines.ranked = h.deadlineBuilder(0).Table()
	}
}

// Deadline returns field's deadline, if it has one.
func (h *Hash) Deadline(field []byte) (int64, bool) {
	switch d := h.deadlines; {
	case d == nil:
	case h.table != nil:
		if score, ok := d.ranked.Score(field); ok {
			return deadlineOf(math.Float64bits(score)), true
		}
	default:
		if _, i := h.small.Find(field, 2); i >= 0 && i < len(d.leading) {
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
		d.ranked.Update(field, func(float64, bool) (float64, bool) { return score, true })
		return
	}
	from, i := h.small.Find(field, 2)
	d.forget(i)
	i, _ = slices.BinarySearch(d.leading, at)
	d.leading = slices.Insert(d.leading, i, at)
	h.moveField(from, i)
}

// loadDeadlines gives fields their deadlines, in a hash that has none. Equal ones keep the order given.
// It costs O(n), unless a small hash is out of order, as a saved one is not.
func (h *Hash) loadDeadlines(fields packed.Seq, deadlines []int64, addedFirst bool) {
	if h.table != nil {
		b, i := h.deadlineBuilder(len(deadlines)), 0
		b.Expect(len(deadlines))
		for field := range fields.All() {
			b.Add(field, deadlineScore(deadlines[i], h.table.Rank(field)))
			i++
		}
		h.deadlines = &fieldDeadlines{ranked: b.Table()}
		return
	}
	h.AllowDeadlines()
	if addedFirst && !h.small.Marked() && slices.IsSorted(deadlines) {
		h.deadlines.leading = slices.Clone(deadlines)
		return
	}
	var field []byte
	at := fields.End()
	for _, deadline := range slices.Backward(deadlines) { // each goes before its equals
		field, at = fields.Prev(at)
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
		return d.ranked.Remove(field)
	}
	from, i := h.small.Find(field, 2)
	if !d.forget(i) {
		return false
	}
	h.moveField(from, h.Len()-1)
	return true
}

// moveField makes the field after from the small hash's field i.
func (h *Hash) moveField(from packed.Position, i int) {
	field, at := h.small.Next(from)
	value, _ := h.small.Next(at)
	var room [128]byte
	both := append(append(room[:0], field...), value...)
	h.small.Splice(from, 2)
	h.small.Splice(h.small.Seek(2*i), 0, both[:len(field)], both[len(field):])
}

// NextDeadline returns the soonest deadline of any field.
func (h *Hash) NextDeadline() (int64, bool) {
	switch d := h.deadlines; {
	case d == nil:
	case h.table != nil:
		if key, ok := d.ranked.LeastKey(); ok {
			return deadlineOf(key), true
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
		at := h.small.Start()
		for range n {
			field, after := h.small.Next(at)
			expired(field)
			_, at = h.small.Next(after)
		}
		h.small.Splice(h.small.Start(), 2*n)
		d.leading = slices.Delete(d.leading, 0, n)
		return n
	}
	type lapsed struct {
		at    int64
		field []byte
	}
	n := d.ranked.CountBelow(radix.FloatKey(deadlineScore(now, 0)))
	if n == 0 {
		return 0
	}
	due := make([]lapsed, 0, n)
	d.ranked.Walk(0, n, false, func(field []byte, score float64) bool {
		due = append(due, lapsed{deadlineOf(math.Float64bits(score)), field})
		return true
	})
	slices.SortFunc(due, func(a, b lapsed) int { return cmp.Or(cmp.Compare(a.at, b.at), bytes.Compare(a.field, b.field)) })
	for _, l := range due {
		expired(l.field)
		h.table.Delete(l.field)
	}
	d.ranked.RemoveRange(0, n)
	return n
}
