// Package hash is Redis's hash, whose fields may have deadlines.
package hash

import (
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/packed"
	"github.com/understudy-db/understudy/datatypes/table"
)

// A Hash maps fields to values. While small it is a sequence in order of arrival,
// searched in O(n); then it is a table. Fields may have deadlines, but the hash has
// no clock: a field stays until ExpireFields or Delete removes it. New fields and
// values must not point into the hash.
//
// In Redis one long value makes a hash a hashtable. Records such as jobs have a few fields
// and one long value, so here the sequence is then only marked: it reports that encoding
// and has no set order, but becomes a table only once it is large.
type Hash struct {
	small     packed.Seq
	table     *table.Table    // if set, small is unused
	deadlines *fieldDeadlines // nil until deadlines are first asked for
}

// The most that a marked sequence holds. That many bytes still fit on one of the keyspace's shelves.
const (
	markedFields = 32
	markedBytes  = 8000
)

// Type is the type of every Hash.
var Type = &datatypes.Type{Name: "hash", Histogram: "hashes_items", New: func() datatypes.Value { return new(Hash) }}

// Type is the package's Type.
func (*Hash) Type() *datatypes.Type { return Type }

// Len counts the fields.
func (h *Hash) Len() int {
	if h.table != nil {
		return h.table.Len()
	}
	return h.small.Len() / 2
}

// Size estimates the bytes held.
func (h *Hash) Size() int {
	if h.table != nil {
		return h.table.Size() + h.deadlines.size()
	}
	return len(h.small) + h.deadlines.size()
}

// Encoding is listpack, listpackex or hashtable.
func (h *Hash) Encoding() string {
	switch {
	case h.table != nil || h.small.Marked():
		return "hashtable"
	case h.deadlines != nil:
		return "listpackex"
	}
	return "listpack"
}

// Fork returns a writable copy and freezes h.
func (h *Hash) Fork() datatypes.Value {
	f := &Hash{small: slices.Clone(h.small), deadlines: h.deadlines.fork()}
	if h.table != nil {
		f.table = h.table.Fork()
	}
	return f
}

// Elements yields each field and its value.
func (h *Hash) Elements(yield func(words [][]byte) bool) {
	words := make([][]byte, 0, 2)
	h.each(func(field, value []byte) bool { return yield(append(words, field, value)) })
}

// Digest takes each field, its value and whether it has a deadline, in any order.
func (h *Hash) Digest(d datatypes.Digest) {
	for field, value := range h.each {
		_, expiring := h.Deadline(field)
		d.Unordered(field, value, strconv.AppendBool(nil, expiring))
	}
}

// Packed returns the bytes of a small hash that has had no deadlines.
func (h *Hash) Packed() ([]byte, bool) { return h.small, h.table == nil && h.deadlines == nil }

// Unpack makes h the small hash that b describes.
func (h *Hash) Unpack(b []byte) { *h = Hash{small: b} }

// MemberTable is the table that holds the fields of a large hash, or nil. It must not be changed.
func (h *Hash) MemberTable() *table.Table { return h.table }

// Get returns field's value.
func (h *Hash) Get(field []byte) ([]byte, bool) {
	value, found, _ := h.Locate(field)
	return value, found
}

// A FieldPlace is where a field is in a small hash, or would go. It is valid until the hash changes.
type FieldPlace struct {
	at    packed.Position
	index int
}

// Locate is Get, and spares a following UpdateAt its search.
func (h *Hash) Locate(field []byte) (value []byte, found bool, place FieldPlace) {
	if h.table != nil {
		value, found = h.table.Get(field)
	} else if place.at, place.index = h.small.Find(field, 2); place.index >= 0 {
		_, at := h.small.Next(place.at)
		value, _ = h.small.Next(at)
		found = true
	}
	return value, found, place
}

// Has reports whether field is in the hash.
func (h *Hash) Has(field []byte) bool {
	_, ok := h.Get(field)
	return ok
}

// Reserve chooses the form for a batch of n fields. Like Redis, it takes no account of duplicates.
func (h *Hash) Reserve(env *datatypes.Env, n int) {
	if h.table == nil && n > env.HashMaxListpackEntries {
		h.toTable(env)
	}
}

// Set gives field a value and no deadline, and reports whether the field is new.
func (h *Hash) Set(env *datatypes.Env, field, value []byte) bool {
	if h.deadlines != nil {
		h.Persist(field)
	}
	return h.Update(env, field, value)
}

// Update is Set, except that the field keeps its deadline.
func (h *Hash) Update(env *datatypes.Env, field, value []byte) bool {
	at, i := h.small.Find(field, 2)
	return h.UpdateAt(env, FieldPlace{at, i}, field, value)
}

// UpdateAt is Update for a field that has just been located.
func (h *Hash) UpdateAt(env *datatypes.Env, place FieldPlace, field, value []byte) bool {
	if h.table != nil {
		return h.table.Set(field, value)
	}
	var old []byte
	at, i := place.at, place.index
	if i >= 0 {
		_, at = h.small.Next(at)
		old, _ = h.small.Next(at)
	}
	marked := h.small.Marked() || max(len(field), len(value)) > env.HashMaxListpackValue
	switch {
	case marked && (h.Len() >= markedFields || len(h.small)-len(old)+len(field)+len(value) > markedBytes):
		h.toTable(env)
		return h.table.Set(field, value)
	case i < 0:
		if marked && h.deadlines == nil {
			at = h.small.Seek(2 * env.Rand.IntN(h.Len()+1))
		}
		h.small.Splice(at, 0, field, value)
	case len(old) == len(value):
		copy(old, value)
	default:
		h.small.Splice(at, 1, value)
	}
	if marked {
		h.small.Mark()
	}
	h.Reserve(env, h.Len())
	return i < 0
}

func (h *Hash) toTable(env *datatypes.Env) {
	small, old := h.small, h.deadlines
	*h = Hash{table: table.New(env.TableSeed())}
	i := 0
	for field, value := range small.Pairs() {
		h.table.Set(field, value)
		if old != nil && i < len(old.leading) {
			h.SetDeadline(field, old.leading[i])
		}
		i++
	}
}

// Delete removes field, and reports whether it was there.
func (h *Hash) Delete(field []byte) bool {
	if h.table != nil {
		h.Persist(field)
		return h.table.Delete(field)
	}
	at, i := h.small.Find(field, 2)
	if i >= 0 {
		h.small.Splice(at, 2)
		h.deadlines.forget(i)
	}
	return i >= 0
}

// All yields the fields and values in the order that clients see.
func (h *Hash) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(field, value []byte) bool) { h.each(yield) }
}

func (h *Hash) each(yield func(field, value []byte) bool) {
	if h.table != nil {
		h.table.All()(yield)
	} else {
		h.small.Pairs()(yield)
	}
}

// Scan visits about count fields from cursor on, as Table.Scan does. A small hash is visited whole.
func (h *Hash) Scan(cursor uint64, count int, visit func(field, value []byte)) uint64 {
	if h.table != nil {
		return h.table.Scan(cursor, count, visit)
	}
	for field, value := range h.small.Pairs() {
		visit(field, value)
	}
	return 0
}

// Random draws a field. The hash must not be empty.
func (h *Hash) Random(random *rand.Rand) (field, value []byte) {
	if h.table != nil {
		return h.table.Random(random)
	}
	field, at := h.small.Next(h.small.Seek(2 * random.IntN(h.Len())))
	value, _ = h.small.Next(at)
	return field, value
}

// Sample yields n distinct random fields, or all if there are no more than n.
func (h *Hash) Sample(random *rand.Rand, n int) iter.Seq2[[]byte, []byte] {
	return func(yield func(field, value []byte) bool) {
		table.Sample(random, n, h.Len(), h.table, h.each, yield)
	}
}

// Draws yields n random fields, which may repeat, in O(1) each. The hash must not be empty.
func (h *Hash) Draws(random *rand.Rand, n int) iter.Seq2[[]byte, []byte] {
	return func(yield func(field, value []byte) bool) {
		draw := h.Random
		if h.table == nil && n > 8 {
			entries := slices.AppendSeq(make([][]byte, 0, h.small.Len()), h.small.All())
			draw = func(random *rand.Rand) (field, value []byte) {
				i := 2 * random.IntN(h.Len())
				return entries[i], entries[i+1]
			}
		}
		for range n {
			if !yield(draw(random)) {
				return
			}
		}
	}
}

// ToSave yields the fields and values in the best order for saving them.
func (h *Hash) ToSave(yield func(field, value []byte) bool) {
	if h.table != nil {
		h.table.EachToSave(yield)
	} else {
		h.small.Pairs()(yield)
	}
}
