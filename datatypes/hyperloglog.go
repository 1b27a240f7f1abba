package datatypes

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
)

// A HyperLogLog estimates how many distinct elements it has seen, with a standard
// error of 0.81%. Clients can read it as a string, so its bytes are Redis's:
//
//	"HYLL", the form (0 dense, 1 sparse), 3 spare bytes, a cached count, the registers
//
// The count is 8 bytes, low first, and stale if its top bit is set. An element's
// hash picks a register, which keeps the longest run of zeros seen in the rest of
// the hash. Dense registers are 6 bits each, low bits first; sparse ones are runs.
//
// Changes are made in place, and only a sparse value changes its length.
type HyperLogLog []byte

// HLLRegisters is a HyperLogLog's registers in the dense form.
type HLLRegisters [hllRegisters * 6 / 8]byte

const (
	hllIndexBits = 14
	hllRegisters = 1 << hllIndexBits
	hllRunBits   = 64 - hllIndexBits
	hllForm      = 4 // offsets in the header
	hllCache     = 8
	hllHeader    = 16
	hllDenseSize = hllHeader + hllRegisters*6/8
	hllStale     = 0x80 // in the header's last byte
)

// ErrCorruptHLL reports sparse runs that do not cover the registers exactly.
var ErrCorruptHLL = errors.New("corrupt HyperLogLog")

// AppendEmptyHLL appends a HyperLogLog that has seen nothing.
func AppendEmptyHLL(dst []byte) HyperLogLog {
	return appendRun(append(dst, "HYLL\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"...), 0, hllRegisters)
}

// Valid reports whether h has a good header, which every other method requires.
func (h HyperLogLog) Valid() bool {
	return len(h) >= hllHeader && string(h[:hllForm]) == "HYLL" && (h.Sparse() || h[hllForm] == 0 && len(h) == hllDenseSize)
}

// Sparse reports which form h is in.
func (h HyperLogLog) Sparse() bool { return h[hllForm] == 1 }

// Cached returns the count that Cache stored, unless it has been invalidated.
func (h HyperLogLog) Cached() (uint64, bool) {
	return binary.LittleEndian.Uint64(h[hllCache:]), h[hllHeader-1]&hllStale == 0
}

// Cache stores a count in the header.
func (h HyperLogLog) Cache(count uint64) { binary.LittleEndian.PutUint64(h[hllCache:], count) }

// Invalidate marks the cached count as stale.
func (h HyperLogLog) Invalidate() { h[hllHeader-1] |= hllStale }

// Add observes an element, and reports whether a register changed. A sparse value
// becomes dense rather than grow beyond maxSparse bytes.
func (h *HyperLogLog) Add(element []byte, maxSparse int) (bool, error) {
	hash := murmur64A(element)
	run := byte(bits.TrailingZeros64(hash>>hllIndexBits|1<<hllRunBits) + 1)
	changed, err := h.raise(&sparseCursor{off: hllHeader}, int(hash%hllRegisters), run, maxSparse)
	if changed {
		h.Invalidate()
	}
	return changed, err
}

// raise makes a register at least value.
func (h *HyperLogLog) raise(from *sparseCursor, index int, value byte, maxSparse int) (bool, error) {
	if h.Sparse() {
		return h.raiseSparse(from, index, value, maxSparse)
	}
	return h.dense().raise(index, value), nil
}

func (h HyperLogLog) dense() *HLLRegisters { return (*HLLRegisters)(h[hllHeader:]) }

// group returns the four registers around index, which take three bytes, and the place of index among them.
func (r *HLLRegisters) group(index int) (bytes []byte, word uint32, shift int) {
	bytes = r[index/4*3:][:3]
	return bytes, uint32(bytes[0]) | uint32(bytes[1])<<8 | uint32(bytes[2])<<16, index % 4 * 6
}

// All yields every register's value.
func (r *HLLRegisters) All(yield func(value byte) bool) {
	for i := range hllRegisters {
		if _, word, shift := r.group(i); !yield(byte(word >> shift & 63)) {
			return
		}
	}
}

// Len counts the registers.
func (r *HLLRegisters) Len() int { return hllRegisters }

func (r *HLLRegisters) raise(index int, value byte) bool {
	bytes, word, shift := r.group(index)
	if byte(word>>shift&63) >= value {
		return false
	}
	word = word&^(63<<shift) | uint32(value)<<shift
	bytes[0], bytes[1], bytes[2] = byte(word), byte(word>>8), byte(word>>16)
	return true
}

// hllBlock is the fewest whole words that hold whole registers: 32 of them.
const hllBlock = 24

// block returns the 32 registers at an offset as three words of ten, and one of two.
func (r *HLLRegisters) block(at int) (a, b, c, d uint64) {
	const ten = 1<<60 - 1
	p := (*[hllBlock]byte)(r[at : at+hllBlock])
	x, y, z := binary.LittleEndian.Uint64(p[:]), binary.LittleEndian.Uint64(p[8:]), binary.LittleEndian.Uint64(p[16:])
	return x & ten, (x>>60 | y<<4) & ten, (y>>56 | z<<8) & ten, z >> 52
}

// greaterRegisters takes the greater of each of ten pairs of registers.
func greaterRegisters(a, b uint64) uint64 {
	const tops = 0o40404040404040404040
	differ := a ^ b
	atLeast := (a&differ | ((a|tops)-b&^tops)&^differ) & tops
	return b ^ differ&(atLeast<<1-atLeast>>5)
}

// Load makes r equal to h's registers.
func (r *HLLRegisters) Load(h HyperLogLog) error {
	if !h.Sparse() {
		*r = *h.dense()
		return nil
	}
	clear(r[:])
	return r.Merge(h)
}

// Merge raises each of r's registers to h's.
func (r *HLLRegisters) Merge(h HyperLogLog) error {
	if h.Sparse() {
		return h.eachRun(func(first, length int, value byte) {
			for i := first; value > 0 && i < first+length; i++ {
				r.raise(i, value)
			}
		})
	}
	for at, theirs := 0, h.dense(); at < len(r); at += hllBlock {
		a, b, c, d := r.block(at)
		e, f, g, h := theirs.block(at)
		a, b, c, d = greaterRegisters(a, e), greaterRegisters(b, f), greaterRegisters(c, g), greaterRegisters(d, h)
		p := (*[hllBlock]byte)(r[at : at+hllBlock])
		binary.LittleEndian.PutUint64(p[:], a|b<<60)
		binary.LittleEndian.PutUint64(p[8:], b>>4|c<<56)
		binary.LittleEndian.PutUint64(p[16:], c>>8|d<<52)
	}
	return nil
}

// Store overwrites h's registers with r, into which h must have been merged.
func (h *HyperLogLog) Store(r *HLLRegisters, maxSparse int) error {
	h.Invalidate()
	cursor := sparseCursor{off: hllHeader}
	for at := 0; at < len(r) && h.Sparse(); at += hllBlock {
		a, b, c, d := r.block(at)
		if a|b|c|d == 0 {
			continue
		}
		for w, word := range [...]uint64{a, b, c, d} {
			for i := at*8/6 + 10*w; word != 0; i, word = i+1, word>>6 {
				if word&63 == 0 {
					continue
				}
				if _, err := h.raise(&cursor, i, byte(word&63), maxSparse); err != nil {
					return err
				}
			}
		}
	}
	if !h.Sparse() {
		*h.dense() = *r
	}
	return nil
}

// ToDense puts h in the dense form.
func (h *HyperLogLog) ToDense() error {
	if !h.Sparse() {
		return nil
	}
	var r HLLRegisters
	if err := r.Merge(*h); err != nil {
		return err
	}
	*h = append((*h)[:hllHeader], r[:]...)
	(*h)[hllForm] = 0
	return nil
}

// Count estimates the number of distinct elements, ignoring the cache.
func (h HyperLogLog) Count() (uint64, error) {
	if !h.Sparse() {
		return h.dense().Count(), nil
	}
	var tally hllTally
	err := h.eachRun(func(_, length int, value byte) { tally[0][value] += uint32(length) })
	return tally.estimate(), err
}

// Count estimates the number of distinct elements.
func (r *HLLRegisters) Count() uint64 {
	var tally hllTally
	for at := 0; at < len(r); at += hllBlock {
		a, b, c, d := r.block(at)
		if a|b|c|d == 0 {
			tally[0][0] += hllBlock * 8 / 6
			continue
		}
		tally.addFive(0, a)
		tally.addFive(5, a>>30)
		tally.addFive(0, b)
		tally.addFive(5, b>>30)
		tally.addFive(0, c)
		tally.addFive(5, c>>30)
		tally[10][d&63]++
		tally[11][d>>6&63]++
	}
	return tally.estimate()
}

// An hllTally counts registers by value. Neighbours tend to be equal, and separate rows spare them waiting for each other.
type hllTally [12][64]uint32

func (t *hllTally) addFive(row int, registers uint64) {
	t[row][registers&63]++
	t[row+1][registers>>6&63]++
	t[row+2][registers>>12&63]++
	t[row+3][registers>>18&63]++
	t[row+4][registers>>24&63]++
}

func (t *hllTally) registersAt(value int) float64 {
	var n uint32
	for row := range t {
		n += t[row][value]
	}
	return float64(n)
}

// estimate is the improved estimator of Otmar Ertl, "New cardinality estimation
// algorithms for HyperLogLog sketches" (2017), whose names it keeps.
func (t *hllTally) estimate() uint64 {
	const m = hllRegisters
	z := m * hllTau(1-t.registersAt(hllRunBits+1)/m)
	for k := hllRunBits; k >= 1; k-- {
		z = (z + t.registersAt(k)) / 2
	}
	z += m * hllSigma(t.registersAt(0)/m)
	return uint64(min(math.Round(m*m/(2*math.Ln2)/z), 1<<63))
}

func hllSigma(x float64) float64 {
	if x == 1 {
		return math.Inf(1)
	}
	for y, z := 1.0, x; ; y += y {
		x *= x
		if z+x*y == z {
			return z
		}
		z += x * y
	}
}

func hllTau(x float64) float64 {
	if x == 0 || x == 1 {
		return 0
	}
	for y, z := 0.5, 1-x; ; y /= 2 {
		x = math.Sqrt(x)
		next := z - (1-x)*(1-x)*y
		if next == z {
			return z / 3
		}
		z = next
	}
}

// murmur64A is Austin Appleby's MurmurHash64A, with the seed that Redis uses.
func murmur64A(b []byte) uint64 {
	const seed, m, r = 0xadc83b19, 0xc6a4a7935bd1e995, 47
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
