// Package bitmap reads and changes a string as bits.
package bitmap

import (
	"encoding/binary"
	"math/bits"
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
	return countOnes(b) - int64(bits.OnesCount8(b[0]>>(8-first&7))+bits.OnesCount8(b[len(b)-1]<<(1+last&7)))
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

// A Field is an integer of 1 to 64 bits at any offset, high bit first. An unsigned one has at most 63.
type Field struct {
	Offset int64
	Width  uint8
	Signed bool
}

// Field reads an integer.
func (b Bitmap) Field(f Field) int64 {
	var window [9]byte
	copy(window[:], b[min(f.Offset>>3, int64(len(b))):])
	shift := f.Offset & 7
	word := binary.BigEndian.Uint64(window[:])<<shift | uint64(window[8])>>(8-shift)
	return f.Wrap(int64(word >> (64 - f.Width)))
}

// SetField writes the low bits of value.
func (b Bitmap) SetField(f Field, value int64) {
	flips := uint64(b.Field(f)^value) << (64 - f.Width)
	at, shift := f.Offset>>3, f.Offset&7
	b[at] ^= byte(flips >> (56 + shift))
	for flips <<= 8 - shift; flips != 0; flips <<= 8 {
		at++
		b[at] ^= byte(flips >> 56)
	}
}

// Wrap returns what the field would hold if given the low bits of value.
func (f Field) Wrap(value int64) int64 {
	spare := 64 - f.Width
	if f.Signed {
		return value << spare >> spare
	}
	return int64(uint64(value) << spare >> spare)
}

// Saturate returns the nearest value to old+delta that the field can hold, and whether it is exact. The field can hold old.
func (f Field) Saturate(old, delta int64) (int64, bool) {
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
