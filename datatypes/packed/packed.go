// Package packed holds sequences of byte strings in one buffer: the small form of lists, sets, hashes and sorted sets.
package packed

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
	longTag     = 255
	longLenSize = 4
	longFrame   = 2*longLenSize + 1
	Header      = 4 // the bytes in which a Seq counts its entries
)

// A Position is a gap between entries. It stays valid until something before it changes.
type Position struct {
	Off  int  // of the separator
	Left byte // the tag of the entry before the gap, or 0 at the start
}

// EntrySize is the room that an entry of n bytes takes, with its separator.
func EntrySize(n int) int {
	if n >= longTag {
		return n + longFrame
	}
	return n + 1
}

// PutEntry writes entry and the separator after it to dst, as if nothing followed, and returns its tag.
func PutEntry(dst, entry []byte) byte {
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

// A Run is a buffer that ends with packed entries. Its owner knows where they start.
type Run []byte

// End is the gap after the last entry.
func (r Run) End() Position { return Position{len(r) - 1, r[len(r)-1]} }

// Next returns the entry after at, and the gap after that entry.
func (r Run) Next(at Position) ([]byte, Position) {
	tag := r[at.Off] ^ at.Left
	from := at.Off + 1
	to := from + int(tag)
	off := to
	if tag == longTag {
		to = from + longLenSize + int(binary.LittleEndian.Uint32(r[from:]))
		from, off = from+longLenSize, to+longLenSize
	}
	return r[from:to], Position{off, tag}
}

// Prev returns the entry before at, and the gap before that entry.
func (r Run) Prev(at Position) ([]byte, Position) {
	to := at.Off
	from := to - int(at.Left)
	off := from - 1
	if at.Left == longTag {
		to -= longLenSize
		from = to - int(binary.LittleEndian.Uint32(r[to:]))
		off = from - longLenSize - 1
	}
	return r[from:to], Position{off, r[off] ^ at.Left}
}

// after is Next, less the entry. Either could be built on the other, but then Find in 120 entries takes a tenth
// longer, or All a fifth. TestEveryWayToStepAgrees holds them together.
func (r Run) after(at Position) Position {
	tag := r[at.Off] ^ at.Left
	if tag == longTag {
		return Position{at.Off + longFrame + int(binary.LittleEndian.Uint32(r[at.Off+1:])), tag}
	}
	return Position{at.Off + 1 + int(tag), tag}
}

// before is Prev, less the entry.
func (r Run) before(at Position) Position {
	off := at.Off - 1 - int(at.Left)
	if at.Left == longTag {
		off = at.Off - longFrame - int(binary.LittleEndian.Uint32(r[at.Off-longLenSize:]))
	}
	return Position{off, r[off] ^ at.Left}
}

// Skip moves over n entries, backwards if n is negative.
func (r Run) Skip(at Position, n int) Position {
	for ; n > 0; n-- {
		at = r.after(at)
	}
	for ; n < 0; n++ {
		at = r.before(at)
	}
	return at
}

// Splice replaces what lies between from and to with entries, which must not
// point into r. It works in place if the capacity allows.
func (r Run) Splice(from, to Position, entries ...[]byte) Run {
	right := r[to.Off] ^ to.Left
	newEnd := from.Off
	for _, e := range entries {
		newEnd += EntrySize(len(e))
	}
	if growth := newEnd - to.Off; growth != 0 {
		tail := r[to.Off+1:]
		if size := len(r) + growth; size > cap(r) {
			// The allocator's sizes rise by about an eighth. Append would leave more unused, in each of very many collections.
			r = append(slices.Grow(Run(nil), size+min(size, 64)), r...)
		}
		r = r[:len(r)+growth]
		copy(r[newEnd+1:], tail)
	}
	off := from.Off
	r[off] = from.Left
	for _, e := range entries {
		r[off] ^= PutEntry(r[off+1:], e)
		off += EntrySize(len(e))
	}
	r[off] ^= right
	return r
}

// A Seq is a counted sequence of byte strings in one buffer, the small form
// of lists, sets, hashes and sorted sets. Nil is the empty sequence.
type Seq []byte

// Len counts the entries.
func (p Seq) Len() int {
	if len(p) == 0 {
		return 0
	}
	return int(binary.LittleEndian.Uint32(p) &^ markBit)
}

// markBit, in the header, is a flag for the sequence's owner. It lasts through every splice.
const markBit = 1 << 31

// Marked reports whether Mark has been called.
func (p Seq) Marked() bool { return len(p) > 0 && binary.LittleEndian.Uint32(p)&markBit != 0 }

// Mark sets the flag of a sequence that is not nil.
func (p Seq) Mark() { binary.LittleEndian.PutUint32(p, binary.LittleEndian.Uint32(p)|markBit) }

// Start is the gap before the first entry.
func (Seq) Start() Position { return Position{Off: Header} }

// End is the gap after the last entry.
func (p Seq) End() Position {
	if len(p) == 0 {
		return p.Start()
	}
	return Run(p).End()
}

// Next returns the entry after at, and the gap after that entry.
func (p Seq) Next(at Position) ([]byte, Position) { return Run(p).Next(at) }

// Prev returns the entry before at, and the gap before that entry.
func (p Seq) Prev(at Position) ([]byte, Position) { return Run(p).Prev(at) }

// Seek returns the gap before entry i, walking from the nearer end.
func (p Seq) Seek(i int) Position {
	if n := p.Len(); i > n/2 {
		return Run(p).Skip(p.End(), i-n)
	}
	return Run(p).Skip(p.Start(), i)
}

// Find looks for key among entries 0, stride, 2*stride and so on, which are distinct; stride is 1 or 2. It
// returns the gap before the match and the match's index divided by stride, or the end and -1.
//
// Each step waits for the one before, so walking from both ends at once is nearly twice as fast.
func (p Seq) Find(key []byte, stride int) (Position, int) {
	// Names tend to share a prefix, so the tag and the last two bytes reject most, in one branch that is seldom taken.
	var want, mask uint
	if len(key) < longTag {
		for _, b := range key[max(len(key)-2, 0):] {
			want, mask = want>>8|uint(b)<<8, mask>>8|0xff00
		}
	}
	want |= uint(min(len(key), longTag)) << 16
	r := Run(p)
	endsAlike := func(end Position) bool {
		return uint(end.Left)<<16|(uint(r[end.Off-2])|uint(r[end.Off-1])<<8)&mask == want
	}
	front, back := p.Start(), p.End()
	for i, j := 0, p.Len()>>(stride-1)-1; i <= j; i, j = i+1, j-1 {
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
	return p.End(), -1
}

// holds reports whether the entry after at is key.
func (r Run) holds(at Position, key []byte) bool {
	entry, _ := r.Next(at)
	return string(entry) == string(key)
}

// All yields the entries in order.
func (p Seq) All() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var entry []byte
		for at := p.Start(); at.Off < len(p)-1; {
			if entry, at = Run(p).Next(at); !yield(entry) {
				return
			}
		}
	}
}

// Pairs yields entries 0 and 1, then 2 and 3, and so on.
func (p Seq) Pairs() iter.Seq2[[]byte, []byte] {
	return func(yield func([]byte, []byte) bool) {
		var first, second []byte
		for at := p.Start(); at.Off < len(p)-1; {
			first, at = Run(p).Next(at)
			if second, at = Run(p).Next(at); !yield(first, second) {
				return
			}
		}
	}
}

// Splice replaces the n entries after at with entries, which must not point into
// p: it inserts, removes and overwrites. It works in place if the capacity allows.
func (p *Seq) Splice(at Position, n int, entries ...[]byte) {
	if len(*p) == 0 {
		*p = append(*p, make([]byte, Header+1)...)
	}
	count := int(binary.LittleEndian.Uint32(*p)) + len(entries) - n // with any mark
	r := Run(*p)
	*p = Seq(r.Splice(at, r.Skip(at, n), entries...))
	binary.LittleEndian.PutUint32(*p, uint32(count))
}

// Append adds entries at the end.
func (p *Seq) Append(entries ...[]byte) { p.Splice(p.End(), 0, entries...) }

// Push is Append for one entry.
func (p *Seq) Push(entry []byte) {
	b := *p
	if len(b) == 0 || len(entry) >= longTag {
		p.Append(entry)
		return
	}
	b[len(b)-1] ^= byte(len(entry))
	binary.LittleEndian.PutUint32(b, binary.LittleEndian.Uint32(b)+1)
	*p = append(append(b, entry...), byte(len(entry)))
}
