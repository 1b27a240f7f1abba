package datatypes

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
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
	for ; len(b) >= 32; b = b[32:] {
		n += int64(ones(b) + ones(b[8:]) + ones(b[16:]) + ones(b[24:]))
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

// A bitBlock is as much as is combined at a time, so that the partial result stays in the nearest cache.
type bitBlock [512]uint64

// load fills the first n words from b, padding with zeros.
func (k *bitBlock) load(b Bitmap, at, n int) []uint64 {
	room := k.bytes()[:8*n]
	clear(room[copy(room, b[min(at, len(b)):]):])
	return k[:n]
}

func (k *bitBlock) bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(k)), 8*len(k)) }

// Combine overwrites b with op applied to one or more sources.
func (b Bitmap) Combine(op BitOp, sources []Bitmap) {
	var result, operand, repeated bitBlock
	for at := 0; at < len(b); at += 8 * len(result) {
		n := min((len(b)-at+7)/8, len(result))
		acc := result.load(sources[len(sources)-1], at, n)
		for i := len(sources) - 2; i >= 0; i-- {
			op.fold(acc, operand.load(sources[i], at, n), repeated[:n], i == 0)
		}
		switch op {
		case BitNot:
			mixWords(acc, acc, func(a, _ uint64) uint64 { return ^a })
		case BitOne:
			mixWords(acc, repeated[:n], func(a, r uint64) uint64 { return a &^ r })
			clear(repeated[:n])
		}
		copy(b[at:], result.bytes())
	}
}

// fold mixes one more source into acc. The first source comes last, once acc holds the union of the others.
func (op BitOp) fold(acc, source, repeated []uint64, first bool) {
	switch {
	case op == BitXor:
		mixWords(acc, source, func(a, s uint64) uint64 { return a ^ s })
	case op == BitAnd || op == BitAndOr && first:
		mixWords(acc, source, func(a, s uint64) uint64 { return a & s })
	case op == BitDiff && first:
		mixWords(acc, source, func(a, s uint64) uint64 { return s &^ a })
	case op == BitDiff1 && first:
		mixWords(acc, source, func(a, s uint64) uint64 { return a &^ s })
	case op == BitOne:
		for i, s := range source {
			repeated[i] |= acc[i] & s
		}
		fallthrough
	default:
		mixWords(acc, source, func(a, s uint64) uint64 { return a | s })
	}
}

// mixWords is small enough to be inlined, and mix with it.
func mixWords(dst, src []uint64, mix func(d, s uint64) uint64) {
	for i, s := range src[:len(dst)] {
		dst[i] = mix(dst[i], s)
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
