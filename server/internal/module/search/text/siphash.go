package text

import (
	"encoding/binary"
	"math/bits"
)

// SipHash is SipHash-1-2 (Aumasson and Bernstein, 2012) with a key of zeros. It gives the order of Redis's own tables, where replies show that.
func SipHash(text []byte) uint64 {
	var a, b, c, d uint64 = 0x736f6d6570736575, 0x646f72616e646f6d, 0x6c7967656e657261, 0x7465646279746573
	round := func() {
		a, c = a+b, c+d
		b, d = bits.RotateLeft64(b, 13)^a, bits.RotateLeft64(d, 16)^c
		a, c = bits.RotateLeft64(a, 32)+d, c+b
		b, d = bits.RotateLeft64(b, 17)^c, bits.RotateLeft64(d, 21)^a
		c = bits.RotateLeft64(c, 32)
	}
	for at := 0; at <= len(text); at += 8 {
		var block [8]byte
		if copy(block[:], text[at:]) < 8 {
			block[7] = byte(len(text))
		}
		word := binary.LittleEndian.Uint64(block[:])
		d ^= word
		round()
		a ^= word
	}
	c ^= 0xff
	round()
	round()
	return a ^ b ^ c ^ d
}
