package datatypes

import (
	"iter"
	"math"
	"math/bits"
	"slices"
)

// MaxArrayIndex is the greatest index of an Array, so that its span fits in 64 bits.
const MaxArrayIndex uint64 = math.MaxUint64 - 1

// An Array maps indexes to byte strings. It is sparse: time and memory follow the
// elements held, never the distance between them. Its whole state is Next and
// what All yields. Methods cost O(log n) unless they say otherwise.
type Array struct {
	// Next is the index of the next insertion. Zero also means that there has been none.
	Next uint64

	mark  *forkMark
	count int
	bytes int
	pages ordered[arrayPageRef] // none is empty
	// recent is the page that Set last wrote to, if that is still in use and ours: writes tend to be in order.
	recent arrayPageRef
}

type arrayPageRef struct {
	base uint64 // the index of the page's first slot
	page *arrayPage
}

func (r arrayPageRef) before(other arrayPageRef) bool { return r.base < other.base }

func arrayPageKey(index uint64) arrayPageRef {
	return arrayPageRef{base: index &^ (arrayPageSlots - 1)}
}

// Kind returns KindArray.
func (*Array) Kind() Kind { return KindArray }

// Len counts the elements.
func (a *Array) Len() int { return a.count }

// Size estimates the bytes held.
func (a *Array) Size() int {
	const header = 192
	return header + a.bytes
}

// Encoding returns "sliced-array".
func (*Array) Encoding() string { return "sliced-array" }

// Fork returns a writable copy in O(1).
func (a *Array) Fork() Value {
	f := *a
	f.mark, f.pages, f.recent = new(forkMark), a.pages.fork(), arrayPageRef{}
	return &f
}

// Span returns one more than the greatest index in use, or zero.
func (a *Array) Span() uint64 {
	last, ok := a.pages.max()
	if !ok {
		return 0
	}
	return last.base + uint64(bits.Len64(last.page.used()))
}

// Get returns the element at index, or false if there is none.
func (a *Array) Get(index uint64) ([]byte, bool) {
	slot := uint(index % arrayPageSlots)
	if ref, ok := a.pages.get(arrayPageKey(index)); ok && ref.page.used()>>slot&1 != 0 {
		return ref.page.get(slot), true
	}
	return nil, false
}

// Set stores value at index, which is at most MaxArrayIndex, and reports whether that was vacant.
func (a *Array) Set(index uint64, value []byte) bool {
	if key := arrayPageKey(index); a.recent.page == nil || a.recent.base != key.base {
		a.recent = a.open(key)
	}
	p, slot := a.recent.page, uint(index%arrayPageSlots)
	a.bytes -= p.size()
	vacant := p.used()>>slot&1 == 0
	if vacant {
		a.count++
	}
	p.set(slot, value)
	a.bytes += p.size()
	return vacant
}

// open returns a page to write to, which it adds if need be.
func (a *Array) open(key arrayPageRef) arrayPageRef {
	if ref, ok := a.pages.get(key); ok {
		return a.writable(ref)
	}
	key.page = &arrayPage{mark: a.mark}
	if before := a.recent.page; before != nil && a.recent.base+arrayPageSlots == key.base && before.short == math.MaxUint64 {
		// A page that follows a full one is likely to fill as that did.
		key.page.ends, key.page.data = make([]uint16, 0, arrayPageSlots), slices.Grow([]byte(nil), len(before.data))
	}
	a.pages.put(key)
	a.bytes += key.page.size()
	return key
}

func (a *Array) writable(ref arrayPageRef) arrayPageRef {
	if shared := ref.page; shared.mark != a.mark {
		ref.page = shared.clone(a.mark)
		a.pages.put(ref)
		a.bytes += ref.page.size() - shared.size()
	}
	return ref
}

// Count counts the elements from lo to hi inclusive. It costs O(1) for each page in use there.
func (a *Array) Count(lo, hi uint64) (n int) {
	for ref := range a.pages.from(arrayPageKey(lo)) {
		if ref.base > hi {
			break
		}
		n += bits.OnesCount64(ref.page.used() & slotsWithin(ref.base, lo, hi))
	}
	return n
}

// Delete removes the elements from lo to hi inclusive and counts them. It costs O(log n) for each page in use there.
func (a *Array) Delete(lo, hi uint64) int {
	before := a.count
	for ref, ok := a.pages.ceiling(arrayPageKey(lo)); ok && ref.base <= hi; {
		if slots := ref.page.used() & slotsWithin(ref.base, lo, hi); slots != 0 {
			a.clear(ref, slots)
		}
		if hi-ref.base < arrayPageSlots {
			break
		}
		ref, ok = a.pages.ceiling(arrayPageKey(ref.base + arrayPageSlots))
	}
	return before - a.count
}

func (a *Array) clear(ref arrayPageRef, slots uint64) {
	a.count -= bits.OnesCount64(slots)
	if slots == ref.page.used() {
		a.bytes -= ref.page.size()
		a.pages.delete(ref)
		a.recent = arrayPageRef{}
		return
	}
	p := a.writable(ref).page
	a.bytes -= p.size()
	for ; slots != 0; slots &= slots - 1 {
		p.clear(uint(bits.TrailingZeros64(slots)))
	}
	a.bytes += p.size()
}

// All yields every index in use, in order, with its element.
func (a *Array) All() iter.Seq2[uint64, []byte] { return a.Range(0, MaxArrayIndex) }

// Range yields the indexes in use from one to another inclusive, with their
// elements, going downwards if from is the greater.
func (a *Array) Range(from, to uint64) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		if from <= to {
			a.ascend(from, to, yield)
		} else {
			a.descend(to, from, yield)
		}
	}
}

func (a *Array) ascend(lo, hi uint64, yield func(uint64, []byte) bool) {
	for ref := range a.pages.from(arrayPageKey(lo)) {
		if ref.base > hi {
			return
		}
		for slots := ref.page.used() & slotsWithin(ref.base, lo, hi); slots != 0; slots &= slots - 1 {
			if slot := uint(bits.TrailingZeros64(slots)); !yield(ref.base+uint64(slot), ref.page.get(slot)) {
				return
			}
		}
	}
}

func (a *Array) descend(lo, hi uint64, yield func(uint64, []byte) bool) {
	for ref := range a.pages.downFrom(arrayPageKey(hi)) {
		if ref.base+arrayPageSlots-1 < lo {
			return
		}
		for slots := ref.page.used() & slotsWithin(ref.base, lo, hi); slots != 0; {
			slot := uint(bits.Len64(slots) - 1)
			if slots &^= 1 << slot; !yield(ref.base+uint64(slot), ref.page.get(slot)) {
				return
			}
		}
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
		value, ok := a.Get(i)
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

// An ArraySlice describes the elements of one aligned run of indexes.
type ArraySlice struct {
	First, Last uint64 // the least and greatest indexes in use
	Count       int
}

// Slices cuts the indexes into runs of size, a power of two of at least 64, and
// yields those in use. It costs O(pages).
func (a *Array) Slices(size uint64) iter.Seq[ArraySlice] {
	return func(yield func(ArraySlice) bool) {
		var s ArraySlice
		for ref := range a.pages.all() {
			used := ref.page.used()
			if s.Count > 0 && ref.base/size != s.First/size {
				if !yield(s) {
					return
				}
				s.Count = 0
			}
			if s.Count == 0 {
				s.First = ref.base + uint64(bits.TrailingZeros64(used))
			}
			s.Last = ref.base + uint64(bits.Len64(used)) - 1
			s.Count += bits.OnesCount64(used)
		}
		if s.Count > 0 {
			yield(s)
		}
	}
}
