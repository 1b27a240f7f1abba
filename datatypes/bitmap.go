package datatypes

import (
	"crypto/subtle"
	"encoding/binary"
	"math/bits"
	"slices"
)

// A Bitmap is a string seen as bits, of which bit 0 is the top bit of the first
// byte. It reads as zeros beyond its end; writes must lie within it.
type Bitmap []byte

// Bit returns bit i, as 0 or 1.
func (b Bitmap) Bit(i int64) byte {
	if i>>3 >= int64(len(b)) {
		return 0
	}
	return b[i>>3] >> (7 - i&7) & 1
}

// Flip inverts bit i.
func (b Bitmap) Flip(i int64) { b[i>>3] ^= 0x80 >> (i & 7) }

// Count counts the ones from bit first to bit last, both of which lie within b.
func (b Bitmap) Count(first, last int64) int64 {
	b = b[first>>3 : last>>3+1]
	n := -int64(bits.OnesCount8(b[0]>>(8-first&7)) + bits.OnesCount8(b[len(b)-1]<<(1+last&7)))
	ones := func(word []byte) int { return bits.OnesCount64(binary.LittleEndian.Uint64(word)) }
	at := 0
	for ; at <= len(b)-64; at += 64 {
		w := (*[64]byte)(b[at : at+64 : at+64])
		n += int64(ones(w[:]) + ones(w[8:]) + ones(w[16:]) + ones(w[24:]) + (ones(w[32:]) + ones(w[40:]) + ones(w[48:]) + ones(w[56:])))
	}
	for b = b[at:]; len(b) >= 8; b = b[8:] {
		n += int64(ones(b))
	}
	for _, c := range b {
		n += int64(bits.OnesCount8(c))
	}
	return n
}

// Index finds the first bit equal to bit from first to last, both of which lie within b, or returns -1.
func (b Bitmap) Index(bit byte, first, last int64) int64 {
	skipped := uint64(bit) - 1 // a word of the other bit
	differs := func(word []byte) uint64 { return binary.LittleEndian.Uint64(word) ^ skipped }
	rest := b[first>>3 : last>>3+1]
	c := (rest[0] ^ byte(skipped)) & (0xff >> (first & 7))
	for rest = rest[1:]; c == 0 && len(rest) >= 32 && differs(rest)|differs(rest[8:])|differs(rest[16:])|differs(rest[24:]) == 0; {
		rest = rest[32:]
	}
	for ; c == 0 && len(rest) > 0; rest = rest[1:] {
		c = rest[0] ^ byte(skipped)
	}
	if i := (last>>3-int64(len(rest)))*8 + int64(bits.LeadingZeros8(c)); i <= last {
		return i
	}
	return -1
}

// A BitOp combines bitmaps bit by bit.
type BitOp uint8

// The operations of BITOP.
const (
	BitAnd   BitOp = iota // set in all
	BitOr                 // set in any
	BitXor                // set in an odd number
	BitNot                // clear in the first
	BitDiff               // set in the first and in no other
	BitDiff1              // clear in the first and set in another
	BitAndOr              // set in the first and in another
	BitOne                // set in exactly one
)

const (
	// bitBlock is as much as is combined at a time, so that the partial result stays in the nearest cache.
	bitBlock = 4096
	// bitStride is the bytes in one step of the inner loops. Blocks are padded to a multiple of it.
	bitStride = 64
)

// block returns n bytes from at on, which it pads with zeros in room if b ends before them.
func (b Bitmap) block(at, n int, room *[bitBlock]byte) []byte {
	if at+n <= len(b) {
		return b[at : at+n]
	}
	clear(room[copy(room[:n], b[min(at, len(b)):]):n])
	return room[:n]
}

// Combine returns op applied to one or more sources. It uses room, which is not among them, if that is large enough.
func (op BitOp) Combine(room []byte, sources []Bitmap) Bitmap {
	size := 0
	for _, s := range sources {
		size = max(size, len(s))
	}
	padded := (size + bitStride - 1) &^ (bitStride - 1)
	result := slices.Grow(room[:0], padded)[:padded]
	var lastRoom, otherRoom, repeated [bitBlock]byte
	for at := 0; at < padded; at += bitBlock {
		n := min(padded-at, bitBlock)
		dst, acc := result[at:at+n], sources[len(sources)-1].block(at, n, &lastRoom)
		if op == BitNot {
			conjoin(dst, acc, acc, 0, 0, inverted)
		} else if len(sources) == 1 {
			copy(dst, acc)
		}
		for i := len(sources) - 2; i >= 0; i-- {
			op.fold(dst, acc, sources[i].block(at, n, &otherRoom), repeated[:n], i == 0)
			acc = dst
		}
		if op == BitOne {
			clear(repeated[:n])
		}
	}
	return result[:size]
}

// fold sets dst to acc mixed with one more source. The first source comes last, once acc holds the union of the others.
func (op BitOp) fold(dst, acc, source, repeated []byte, first bool) {
	switch {
	case op == BitXor:
		subtle.XORBytes(dst, acc, source)
	case op == BitAnd || op == BitAndOr && first:
		conjoin(dst, acc, source, 0, 0, 0)
	case op == BitDiff && first:
		conjoin(dst, acc, source, inverted, 0, 0)
	case op == BitDiff1 && first:
		conjoin(dst, acc, source, 0, inverted, 0)
	case op == BitOne:
		keepSingle(dst, acc, source, repeated)
	default:
		conjoin(dst, acc, source, inverted, inverted, inverted)
	}
}

const inverted = ^uint64(0)

// conjoin sets dst to a AND b, each of the three inverted or not.
func conjoin(dst, a, b []byte, flipA, flipB, flipResult uint64) {
	le := binary.LittleEndian
	for at := 0; at <= len(dst)-bitStride; at += bitStride {
		end := at + bitStride
		d, x, y := (*[bitStride]byte)(dst[at:end:end]), (*[bitStride]byte)(a[at:end:end]), (*[bitStride]byte)(b[at:end:end])
		word := func(i int) { le.PutUint64(d[i:], (le.Uint64(x[i:])^flipA)&(le.Uint64(y[i:])^flipB)^flipResult) }
		word(0)
		word(8)
		word(16)
		word(24)
		word(32)
		word(40)
		word(48)
		word(56)
	}
}

// keepSingle adds to repeated the bits that are in both a and b, and sets dst to their other bits.
func keepSingle(dst, a, b, repeated []byte) {
	le := binary.LittleEndian
	for at := 0; at <= len(dst)-bitStride/2; at += bitStride / 2 {
		part := func(of []byte) *[bitStride / 2]byte {
			return (*[bitStride / 2]byte)(of[at : at+bitStride/2 : at+bitStride/2])
		}
		d, x, y, r := part(dst), part(a), part(b), part(repeated)
		word := func(i int) {
			p, q := le.Uint64(x[i:]), le.Uint64(y[i:])
			again := le.Uint64(r[i:]) | p&q
			le.PutUint64(r[i:], again)
			le.PutUint64(d[i:], (p|q)&^again)
		}
		word(0)
		word(8)
		word(16)
		word(24)
	}
}

// A BitField is an integer of 1 to 64 bits at any offset, high bit first. An unsigned one has at most 63.
type BitField struct {
	Offset int64
	Width  uint8
	Signed bool
}

// Field reads an integer.
func (b Bitmap) Field(f BitField) int64 {
	var window [9]byte
	copy(window[:], b[min(f.Offset>>3, int64(len(b))):])
	shift := f.Offset & 7
	word := binary.BigEndian.Uint64(window[:])<<shift | uint64(window[8])>>(8-shift)
	return f.Wrap(int64(word >> (64 - f.Width)))
}

// SetField writes the low bits of value.
func (b Bitmap) SetField(f BitField, value int64) {
	flips := uint64(b.Field(f)^value) << (64 - f.Width)
	at, shift := f.Offset>>3, f.Offset&7
	b[at] ^= byte(flips >> (56 + shift))
	for flips <<= 8 - shift; flips != 0; flips <<= 8 {
		at++
		b[at] ^= byte(flips >> 56)
	}
}

// Wrap returns what the field would hold if given the low bits of value.
func (f BitField) Wrap(value int64) int64 {
	spare := 64 - f.Width
	if f.Signed {
		return value << spare >> spare
	}
	return int64(uint64(value) << spare >> spare)
}

// Saturate returns the nearest value to old+delta that the field can hold, and whether it is exact. The field can hold old.
func (f BitField) Saturate(old, delta int64) (int64, bool) {
	least, most := int64(0), int64(1)<<f.Width-1
	if f.Signed {
		least = -1 << (f.Width - 1)
		most = ^least
	}
	switch {
	case delta > 0 && uint64(delta) > uint64(most-old):
		return most, false
	case delta < 0 && uint64(-delta) > uint64(old-least):
		return least, false
	}
	return old + delta, true
}
