package bitmap

import (
	"crypto/subtle"
	"encoding/binary"
	"runtime"
	"unsafe"

	"github.com/segmentio/asm/mem"
)

// A Op combines bitmaps bit by bit.
type Op uint8

// The operations of BITOP.
const (
	And   Op = iota // set in all
	Or              // set in any
	Xor             // set in an odd number
	Not             // clear in the first
	Diff            // set in the first and in no other
	Diff1           // clear in the first and set in another
	AndOr           // set in the first and in another
	One             // set in exactly one
)

// Every operation is made of copying, AND, OR and XOR, for which libraries have vector instructions.
// bitBlock is as much as is combined at a time, so that the partial result stays in the nearest cache.
const bitBlock = 16 << 10

// A Combiner is the room that combining takes. Its zero value is ready for use.
type Combiner struct{ repeated, spare [bitBlock]byte }

// Combine sets dst to op applied to the sources. It must be as long as the longest of them, and overlap none.
// An operation that sets the first against the others needs at least two.
func (room *Combiner) Combine(op Op, dst Bitmap, sources []Bitmap) {
	if op == Not {
		room.spare[0] = 0xff
		for n := 1; n < min(len(dst), bitBlock); n *= 2 {
			copy(room.spare[n:], room.spare[:n])
		}
	}
	// The first block is short, so that the others start on a cache line and no write straddles two.
	misalignment := int(uintptr(unsafe.Pointer(unsafe.SliceData(dst))) % 64)
	for at := (byteSpan{0, bitBlock - misalignment}); at.from < len(dst); at = (byteSpan{at.to, at.to + bitBlock}) {
		switch block, first := dst.block(at), sources[0].block(at); op {
		case And:
			block.load(first)
			for _, source := range sources[1:] {
				block.and(source.block(at))
			}
		case Or:
			block.unite(sources, at)
		case Xor:
			block.toggle(sources, at)
		case Not:
			subtle.XORBytes(block, first, room.spare[:])
		case Diff:
			block.unite(sources[1:], at)
			block.and(first)
			block.xor(first)
		case Diff1:
			block.unite(sources, at)
			block.xor(first)
		case AndOr:
			block.unite(sources[1:], at)
			block.and(first)
		case One:
			room.keepSingle(block, sources, at)
		}
	}
}

// keepSingle finds the union of all sources but the last, and the bits that repeat among them.
// A bit is single if it is in that union, or else in the last source or repeated, but not both.
func (room *Combiner) keepSingle(block Bitmap, sources []Bitmap, at byteSpan) {
	if len(sources) <= 2 {
		block.toggle(sources, at)
		return
	}
	repeated, again := Bitmap(room.repeated[:len(block)]), Bitmap(room.spare[:len(block)])
	block.unite(sources[:2], at)
	repeated.load(sources[0].block(at))
	repeated.and(sources[1].block(at))
	for _, source := range sources[2 : len(sources)-1] {
		again.load(block)
		again.and(source.block(at))
		repeated.or(again)
		block.or(source.block(at))
	}
	repeated.or(sources[len(sources)-1].block(at))
	block.xor(repeated)
}

// A byteSpan is the offsets of a block.
type byteSpan struct{ from, to int }

// block returns as much as b has of a block.
func (b Bitmap) block(at byteSpan) Bitmap { return b[min(at.from, len(b)):min(at.to, len(b))] }

// unite sets b to the OR of the sources' parts of a block.
func (b Bitmap) unite(sources []Bitmap, at byteSpan) {
	b.load(sources[0].block(at))
	for _, source := range sources[1:] {
		b.or(source.block(at))
	}
}

// toggle sets b to the XOR of the sources' parts of a block.
func (b Bitmap) toggle(sources []Bitmap, at byteSpan) {
	first, rest := sources[0].block(at), sources[1:]
	if len(rest) > 0 && len(first) == len(b) && len(rest[0].block(at)) == len(b) {
		subtle.XORBytes(b, first, rest[0].block(at))
		rest = rest[1:]
	} else {
		b.load(first)
	}
	for _, source := range rest {
		b.xor(source.block(at))
	}
}

// These change b by a source that is no longer than it.

func (b Bitmap) load(source Bitmap) { clear(b[copy(b, source):]) }
func (b Bitmap) xor(source Bitmap)  { subtle.XORBytes(b, b, source) }

func (b Bitmap) and(source Bitmap) {
	n := b.byWords(source, func(x, y uint64) uint64 { return x & y })
	mem.Mask(b[n:], source[n:])
	clear(b[len(source):])
}

func (b Bitmap) or(source Bitmap) {
	n := b.byWords(source, func(x, y uint64) uint64 { return x | y })
	mem.Blend(b[n:], source[n:])
}

// byWords does the whole words on processors where package mem would go byte by byte, and counts their bytes.
func (b Bitmap) byWords(source Bitmap, op func(x, y uint64) uint64) (n int) {
	for le := binary.LittleEndian; runtime.GOARCH != "amd64" && n <= len(source)-8; n += 8 {
		word := b[n : n+8]
		le.PutUint64(word, op(le.Uint64(word), le.Uint64(source[n:n+8])))
	}
	return n
}
