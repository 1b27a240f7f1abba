// Package murmur has two of Austin Appleby's MurmurHash2 functions, on which the contents of HyperLogLogs,
// filters and sketches depend. It is not public API.
package murmur

import "encoding/binary"

// Sum64 is MurmurHash64A.
func Sum64(b []byte, seed uint64) uint64 {
	const m, r = 0xc6a4a7935bd1e995, 47
	h := seed ^ uint64(len(b))*m
	for ; len(b) >= 8; b = b[8:] {
		k := binary.LittleEndian.Uint64(b) * m
		h = (h ^ (k^k>>r)*m) * m
	}
	if len(b) > 0 {
		for i, c := range b {
			h ^= uint64(c) << (8 * i)
		}
		h *= m
	}
	h = (h ^ h>>r) * m
	return h ^ h>>r
}

const m32 = 0x5bd1e995

// Sum32 is MurmurHash2.
func Sum32(b []byte, seed uint32) uint32 {
	h := seed ^ uint32(len(b))
	for ; len(b) >= 4; b = b[4:] {
		h = h*m32 ^ word(b)
	}
	if len(b) > 0 {
		h = (h ^ tail(b)) * m32
	}
	return finish(h)
}

// Sums32 sets each of sums to Sum32, with the seeds from first on. That is several times quicker than one by one.
func Sums32(sums *[8]uint32, b []byte, first uint32) {
	n := uint32(len(b))
	h0, h1, h2, h3, h4, h5, h6, h7 := first^n, (first+1)^n, (first+2)^n, (first+3)^n, (first+4)^n, (first+5)^n, (first+6)^n, (first+7)^n
	for ; len(b) >= 4; b = b[4:] {
		k := word(b)
		h0, h1, h2, h3, h4, h5, h6, h7 = h0*m32^k, h1*m32^k, h2*m32^k, h3*m32^k, h4*m32^k, h5*m32^k, h6*m32^k, h7*m32^k
	}
	if len(b) > 0 {
		k := tail(b)
		h0, h1, h2, h3, h4, h5, h6, h7 = (h0^k)*m32, (h1^k)*m32, (h2^k)*m32, (h3^k)*m32, (h4^k)*m32, (h5^k)*m32, (h6^k)*m32, (h7^k)*m32
	}
	sums[0], sums[1], sums[2], sums[3] = finish(h0), finish(h1), finish(h2), finish(h3)
	sums[4], sums[5], sums[6], sums[7] = finish(h4), finish(h5), finish(h6), finish(h7)
}

func word(b []byte) uint32 {
	k := binary.LittleEndian.Uint32(b) * m32
	return (k ^ k>>24) * m32
}

// tail reads the last one to three bytes.
func tail(b []byte) uint32 {
	n := uint(len(b))
	return uint32(b[0]) | uint32(b[n/2])<<(n/2*8&31) | uint32(b[n-1])<<((n-1)*8&31)
}

func finish(h uint32) uint32 {
	h = (h ^ h>>13) * m32
	return h ^ h>>15
}
