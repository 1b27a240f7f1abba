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

// Sum32 is MurmurHash2.
func Sum32(b []byte, seed uint32) uint32 {
	const m, r = 0x5bd1e995, 24
	h := seed ^ uint32(len(b))
	for ; len(b) >= 4; b = b[4:] {
		k := binary.LittleEndian.Uint32(b) * m
		h = h*m ^ (k^k>>r)*m
	}
	if len(b) > 0 {
		for i, c := range b {
			h ^= uint32(c) << (8 * i & 31)
		}
		h *= m
	}
	h = (h ^ h>>13) * m
	return h ^ h>>15
}
