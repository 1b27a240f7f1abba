package datatypes

import (
	"encoding/binary"
	"iter"
	"slices"
)

// Byte strings are packed end to end, with one byte between neighbours and one
// at each end:
//
//	t0  entry0  t0^t1  entry1  t1^t2  entry2  t2
//
// An entry's tag t is its length. Knowing the tag on one side of a separator
// gives the tag on the other, so one byte an entry serves to walk in both
// directions. A long entry has the tag longTag, and its real length in four
// bytes before it and again after it.
const (
	longTag      = 255
	longLenSize  = 4
	longFrame    = 2*longLenSize + 1
	packedHeader = 4 // the count of entries
)

// A position is a gap between entries. It stays valid until something before it changes.
type position struct {
	off  int  // of the separator
	left byte // the tag of the entry before the gap, or 0 at the start
}

// entrySize is the room that an entry of n bytes takes, with its separator.
func entrySize(n int) int {
	if n >= longTag {
		return n + longFrame
	}
	return n + 1
}

// putEntry writes entry and the separator after it to dst, as if nothing followed, and returns its tag.
func putEntry(dst, entry []byte) byte {
	n := len(entry)
	if n < longTag {
		copy(dst, entry)
		dst[n] = byte(n)
		return byte(n)
	}
	binary.LittleEndian.PutUint32(dst, uint32(n))
	copy(dst[longLenSize:], entry)
	binary.LittleEndian.PutUint32(dst[longLenSize+n:], uint32(n))
	dst[n+2*longLenSize] = longTag
	return longTag
}

// A run is a buffer that ends with packed entries. Its owner knows where they start.
type run []byte

func (r run) end() position { return position{len(r) - 1, r[len(r)-1]} }

// next returns the entry after at, and the gap after that entry.
func (r run) next(at position) ([]byte, position) {
	tag := r[at.off] ^ at.left
	from := at.off + 1
	to := from + int(tag)
	off := to
	if tag == longTag {
		to = from + longLenSize + int(binary.LittleEndian.Uint32(r[from:]))
		from, off = from+longLenSize, to+longLenSize
	}
	return r[from:to], position{off, tag}
}

// prev returns the entry before at, and the gap before that entry.
func (r run) prev(at position) ([]byte, position) {
	to := at.off
	from := to - int(at.left)
	off := from - 1
	if at.left == longTag {
		to -= longLenSize
		from = to - int(binary.LittleEndian.Uint32(r[to:]))
		off = from - longLenSize - 1
	}
	return r[from:to], position{off, r[off] ^ at.left}
}

// after is next, less the entry.
func (r run) after(at position) position {
	tag := r[at.off] ^ at.left
	if tag == longTag {
		return position{at.off + longFrame + int(binary.LittleEndian.Uint32(r[at.off+1:])), tag}
	}
	return position{at.off + 1 + int(tag), tag}
}

// before is prev, less the entry.
func (r run) before(at position) position {
	off := at.off - 1 - int(at.left)
	if at.left == longTag {
		off = at.off - longFrame - int(binary.LittleEndian.Uint32(r[at.off-longLenSize:]))
	}
	return position{off, r[off] ^ at.left}
}

// skip moves over n entries, backwards if n is negative.
func (r run) skip(at position, n int) position {
	for ; n > 0; n-- {
		at = r.after(at)
	}
	for ; n < 0; n++ {
		at = r.before(at)
	}
	return at
}

// splice replaces what lies between from and to with entries, which must not
// point into r. It works in place if the capacity allows.
func (r run) splice(from, to position, entries ...[]byte) run {
	right := r[to.off] ^ to.left
	newEnd := from.off
	for _, e := range entries {
		newEnd += entrySize(len(e))
	}
	if growth := newEnd - to.off; growth != 0 {
		tail := r[to.off+1:]
		if size := len(r) + growth; size > cap(r) {
			// The allocator's sizes rise by about an eighth. Append would leave more unused, in each of very many collections.
			r = append(slices.Grow(run(nil), size+min(size, 64)), r...)
		}
		r = r[:len(r)+growth]
		copy(r[newEnd+1:], tail)
	}
	off := from.off
	r[off] = from.left
	for _, e := range entries {
		r[off] ^= putEntry(r[off+1:], e)
		off += entrySize(len(e))
	}
	r[off] ^= right
	return r
}

// A packed is a counted sequence of byte strings in one buffer, the small form
// of lists, sets, hashes and sorted sets. Nil is the empty sequence.
type packed []byte

func (p packed) len() int {
	if len(p) == 0 {
		return 0
	}
	return int(binary.LittleEndian.Uint32(p) &^ markBit)
}

// markBit, in the header, is a flag for the sequence's owner. It lasts through every splice.
const markBit = 1 << 31

func (p packed) marked() bool { return len(p) > 0 && binary.LittleEndian.Uint32(p)&markBit != 0 }

// mark sets the flag of a sequence that is not nil.
func (p packed) mark() { binary.LittleEndian.PutUint32(p, binary.LittleEndian.Uint32(p)|markBit) }

// start is the gap before the first entry.
func (packed) start() position { return position{off: packedHeader} }

// end is the gap after the last entry.
func (p packed) end() position {
	if len(p) == 0 {
		return p.start()
	}
	return run(p).end()
}

// next returns the entry after at, and the gap after that entry.
func (p packed) next(at position) ([]byte, position) { return run(p).next(at) }

// prev returns the entry before at, and the gap before that entry.
func (p packed) prev(at position) ([]byte, position) { return run(p).prev(at) }

// seek returns the gap before entry i, walking from the nearer end.
func (p packed) seek(i int) position {
	if n := p.len(); i > n/2 {
		return run(p).skip(p.end(), i-n)
	}
	return run(p).skip(p.start(), i)
}

// find looks for key among entries 0, stride, 2*stride and so on, which are distinct; stride is 1 or 2. It
// returns the gap before the match and the match's index divided by stride, or the end and -1.
//
// Each step waits for the one before, so walking from both ends at once is nearly twice as fast.
func (p packed) find(key []byte, stride int) (position, int) {
	// Names tend to share a prefix, so the tag and the last two bytes reject most, in one branch that is seldom taken.
	var want, mask uint
	if len(key) < longTag {
		for _, b := range key[max(len(key)-2, 0):] {
			want, mask = want>>8|uint(b)<<8, mask>>8|0xff00
		}
	}
	want |= uint(min(len(key), longTag)) << 16
	r := run(p)
	endsAlike := func(end position) bool {
		return uint(end.left)<<16|(uint(r[end.off-2])|uint(r[end.off-1])<<8)&mask == want
	}
	front, back := p.start(), p.end()
	for i, j := 0, p.len()>>(stride-1)-1; i <= j; i, j = i+1, j-1 {
		end := r.after(front)
		if endsAlike(end) && r.holds(front, key) {
			return front, i
		}
		if front = end; stride == 2 {
			front, back = r.after(front), r.before(back)
		}
		if end, back = back, r.before(back); endsAlike(end) && r.holds(back, key) {
			return back, j
		}
	}
	return p.end(), -1
}

// holds reports whether the entry after at is key.
func (r run) holds(at position, key []byte) bool {
	entry, _ := r.next(at)
	return string(entry) == string(key)
}

// all yields the entries in order.
func (p packed) all() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var entry []byte
		for at := p.start(); at.off < len(p)-1; {
			if entry, at = run(p).next(at); !yield(entry) {
				return
			}
		}
	}
}

// pairs yields entries 0 and 1, then 2 and 3, and so on.
func (p packed) pairs() iter.Seq2[[]byte, []byte] {
	return func(yield func([]byte, []byte) bool) {
		var first, second []byte
		for at := p.start(); at.off < len(p)-1; {
			first, at = run(p).next(at)
			if second, at = run(p).next(at); !yield(first, second) {
				return
			}
		}
	}
}

// splice replaces the n entries after at with entries, which must not point into
// p: it inserts, removes and overwrites. It works in place if the capacity allows.
func (p *packed) splice(at position, n int, entries ...[]byte) {
	if len(*p) == 0 {
		*p = append(*p, make([]byte, packedHeader+1)...)
	}
	count := int(binary.LittleEndian.Uint32(*p)) + len(entries) - n // with any mark
	r := run(*p)
	*p = packed(r.splice(at, r.skip(at, n), entries...))
	binary.LittleEndian.PutUint32(*p, uint32(count))
}

// append adds entries at the end.
func (p *packed) append(entries ...[]byte) { p.splice(p.end(), 0, entries...) }

// push is append for one entry.
func (p *packed) push(entry []byte) {
	b := *p
	if len(b) == 0 || len(entry) >= longTag {
		p.append(entry)
		return
	}
	b[len(b)-1] ^= byte(len(entry))
	binary.LittleEndian.PutUint32(b, binary.LittleEndian.Uint32(b)+1)
	*p = append(append(b, entry...), byte(len(entry)))
}
