package bitmap

// The loops that long bitmaps spend their time in. Where the processor has vector instructions,
// they do all the whole strides, and the Go here does the rest.

import (
	"crypto/subtle"
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// A gate combines two bits.
type gate uint8

const (
	and gate = iota
	or
	xor
	andNot
)

func (g gate) of(x, y uint64) uint64 {
	switch g {
	case and:
		return x & y
	case or:
		return x | y
	case xor:
		return x ^ y
	}
	return x &^ y
}

// apply fills dst from a and b, which are as long. Each either is dst or does not overlap it.
func (g gate) apply(dst, a, b []byte) {
	if n := g.applyByVectors(dst, a, b); n < len(dst) {
		g.applyByWords(dst[n:], a[n:], b[n:])
	}
}

func (g gate) applyByWords(dst, a, b []byte) {
	if g == xor {
		subtle.XORBytes(dst, a, b) // in vector instructions on most processors
		return
	}
	at := 0
	for le := binary.LittleEndian; at <= len(dst)-8; at += 8 {
		le.PutUint64(dst[at:at+8], g.of(le.Uint64(a[at:at+8]), le.Uint64(b[at:at+8])))
	}
	for ; at < len(dst); at++ {
		dst[at] = byte(g.of(uint64(a[at]), uint64(b[at])))
	}
}

func countOnes(b []byte) int64 {
	head := toCacheLine(b)
	ones, n := countByVectors(b[head:])
	return countByWords(b[:head]) + ones + countByWords(b[head+n:])
}

func countByWords(b []byte) (n int64) {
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

// toCacheLine is how many bytes of b lie before the start of a cache line. A vector that straddles two costs double.
func toCacheLine(b []byte) int {
	return min(len(b), int(-uintptr(unsafe.Pointer(unsafe.SliceData(b)))%64))
}
