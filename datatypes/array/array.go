// Package array is Redis's sparse array.
package array

import (
	"iter"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/understudy-db/understudy/datatypes"
)

// MaxIndex is the greatest index of an Array, so that its span fits in 64 bits.
const MaxIndex uint64 = math.MaxUint64 - 1

// An Array maps indexes to byte strings. It is sparse: time and memory follow the
// elements held, never the distance between them. Its whole state is Next and
// what All yields. Methods cost O(log n) unless they say otherwise.
type Array struct {
	// Next is the index of the next insertion. Zero also means that there has been none.
	Next uint64

	root  *arrayNode // nil if there are no elements
	mark  *datatypes.ForkMark
	bytes int
	// partings counts the pairs of neighbouring pages, by the highest bit in which their indexes differ.
	partings *[64]int32
}

// Type is the type of every Array.
var Type = &datatypes.Type{Name: "array", New: func() datatypes.Value { return new(Array) }}

// Type is the package's Type.
func (*Array) Type() *datatypes.Type { return Type }

// Len counts the elements.
func (a *Array) Len() int {
	if a.root == nil {
		return 0
	}
	return a.root.count
}

// Size estimates the bytes held.
func (a *Array) Size() int {
	const header = 64
	return header + a.bytes
}

// Encoding returns "sliced-array".
func (*Array) Encoding() string { return "sliced-array" }

// Fork returns a writable copy in O(1).
func (a *Array) Fork() datatypes.Value {
	f := *a
	if f.mark = new(datatypes.ForkMark); a.partings != nil {
		partings := *a.partings
		f.partings = &partings
	}
	return &f
}

// Elements yields each index and its value.
func (a *Array) Elements(yield func(words [][]byte) bool) {
	var number []byte
	words := make([][]byte, 0, 2)
	a.All()(func(index uint64, value []byte) bool {
		number = strconv.AppendUint(number[:0], index, 10)
		return yield(append(words, number, value))
	})
}

// Digest takes the elements in order.
func (a *Array) Digest(d datatypes.Digest) { datatypes.DigestInOrder(d, a) }

// Span returns one more than the greatest index in use, or zero.
func (a *Array) Span() uint64 {
	n := a.root
	if n == nil {
		return 0
	}
	for !n.isPage() {
		n = n.children[len(n.children)-1]
	}
	return n.base + uint64(bits.Len64(n.used))
}

// Get returns the element at index, which it may spell in room, or false if there is none.
func (a *Array) Get(index uint64, room *Digits) ([]byte, bool) {
	if page := a.root.page(index); page != nil {
		return page.get(index-page.base, room), true
	}
	return nil, false
}

// Set stores values from index on, up to MaxIndex at most, and counts the indexes that were vacant.
func (a *Array) Set(index uint64, values ...[]byte) (added int) {
	for len(values) > 0 {
		if a.root == nil {
			a.root = a.newPage(index)
		}
		n := min(uint64(len(values)), arrayPageSlots-index%arrayPageSlots)
		added += a.set(&a.root, index, values[:n])
		index, values = index+n, values[n:]
	}
	return added
}

// Count counts the elements from lo to hi inclusive.
func (a *Array) Count(lo, hi uint64) int {
	if a.root == nil {
		return 0
	}
	return a.root.countWithin(lo, hi)
}

// Delete removes the elements from lo to hi inclusive and counts them. It costs O(1) more for each page in use there.
func (a *Array) Delete(lo, hi uint64) int {
	n := a.Count(lo, hi)
	if n > 0 {
		a.root = a.remove(a.root, lo, hi)
	}
	return n
}

// All yields every index in use, in order, with its element.
func (a *Array) All() iter.Seq2[uint64, []byte] { return a.Range(0, MaxIndex) }

// Range yields the indexes in use from one to another inclusive, going downwards if from
// is the greater. Each comes with its element, which is valid until the next.
func (a *Array) Range(from, to uint64) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		var room Digits
		a.root.walk(min(from, to), max(from, to), from > to, func(page *arrayNode, slots uint64) bool {
			for slot := uint64(0); slots != 0; {
				if slot, slots = takeSlot(slots, from > to); !yield(page.base+slot, page.get(slot, &room)) {
					return false
				}
			}
			return true
		})
	}
}

// Values yields the elements that Range does, without spelling the integers. Each step
// gives either a run of one or more integers, or else the text of one other element.
func (a *Array) Values(from, to uint64) iter.Seq2[[]int64, []byte] {
	return func(yield func([]int64, []byte) bool) {
		var reversed []int64
		a.root.walk(min(from, to), max(from, to), from > to, func(page *arrayNode, slots uint64) bool {
			if slots&^page.whole == 0 {
				first, end := ranksOf(page.whole, slots)
				run := page.integers[first:end]
				if from > to {
					reversed = append(reversed[:0], run...)
					run = reversed
					slices.Reverse(run)
				}
				return yield(run, nil)
			}
			more := true
			if slots&^page.short == 0 && from <= to {
				first, end := ranksOf(page.short, slots)
				for start := page.start(first); more && first < end; first++ {
					stop := int(page.ends[first])
					more, start = yield(nil, page.data[start:stop]), stop
				}
				return more
			}
			for slot := uint64(0); more && slots != 0; {
				if slot, slots = takeSlot(slots, from > to); page.whole>>slot&1 != 0 {
					more = yield(page.integers[rankOf(page.whole, slot):][:1], nil)
				} else {
					more = yield(nil, page.get(slot, nil))
				}
			}
			return more
		})
	}
}

// FitRing makes the array a ring of size slots. If it reaches beyond them, or has
// wrapped round short of them, the newest elements move to the front, oldest
// first, and the rest go. Those are the ones before Next, back to the first gap.
// That costs O(log n) for each one kept.
func (a *Array) FitRing(size uint64) {
	span := a.Span()
	if wrapped := a.Next != 0 && a.Next < span; size == span || size > span && !wrapped {
		return
	}
	newest := span - 1
	if a.Next != 0 {
		newest = (a.Next - 1) % span
	}
	var kept [][]byte
	for i := newest; uint64(len(kept)) < min(size, span); i = min(i-1, span-1) {
		value, ok := a.Get(i, new(Digits))
		if !ok {
			break
		}
		kept = append(kept, value)
	}
	*a = Array{Next: uint64(len(kept)), mark: a.mark}
	for i := range kept {
		a.Set(uint64(i), kept[len(kept)-1-i])
	}
}

// An Slice describes the elements of one aligned run of indexes.
type Slice struct {
	First, Last uint64 // the least and greatest indexes in use
	Count       int
}

// SliceCount counts, in O(1), the runs that Slices yields.
func (a *Array) SliceCount(size uint64) int {
	n := min(a.Len(), 1)
	if a.partings != nil {
		for _, count := range a.partings[bits.TrailingZeros64(size):] {
			n += int(count)
		}
	}
	return n
}

// Slices cuts the indexes into runs of size, a power of two of at least 64, and
// yields those in use. It costs O(pages).
func (a *Array) Slices(size uint64) iter.Seq[Slice] {
	return func(yield func(Slice) bool) {
		var s Slice
		ended := a.root.walk(0, MaxIndex, false, func(page *arrayNode, used uint64) bool {
			if s.Count > 0 && page.base^s.First >= size {
				if !yield(s) {
					return false
				}
				s.Count = 0
			}
			if s.Count == 0 {
				s.First = page.base + lowestSlot(used)
			}
			s.Last = page.base + uint64(bits.Len64(used)) - 1
			s.Count += page.count
			return true
		})
		if ended && s.Count > 0 {
			yield(s)
		}
	}
}
