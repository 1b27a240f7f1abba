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

// HLLRegisters is a HyperLogLog's registers, one to a byte.
type HLLRegisters [hllRegisters]byte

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
	// Three bytes hold four registers.
	group, shift := (*h)[hllHeader+index/4*3:][:3], index%4*6
	word := uint32(group[0]) | uint32(group[1])<<8 | uint32(group[2])<<16
	if byte(word>>shift&63) >= value {
		return false, nil
	}
	word = word&^(63<<shift) | uint32(value)<<shift
	group[0], group[1], group[2] = byte(word), byte(word>>8), byte(word>>16)
	return true, nil
}

// eightRegisters returns the dense registers from 8*i on, one to a byte.
func (h HyperLogLog) eightRegisters(i int) uint64 {
	w := binary.LittleEndian.Uint64(h[hllHeader+6*i-2:]) >> 16 // reads back, so as not to pass the end
	w = w&0xffffff | w>>24<<32
	w = w&0x00000fff00000fff | w&0x00fff00000fff000<<4
	return w&0x003f003f003f003f | w&0x0fc00fc00fc00fc0<<2
}

// Merge raises each of r's registers to h's.
func (r *HLLRegisters) Merge(h HyperLogLog) error {
	if h.Sparse() {
		return h.eachRun(func(first, length int, value byte) {
			for i := first; value > 0 && i < first+length; i++ {
				r[i] = max(r[i], value)
			}
		})
	}
	const tops = 0x8080808080808080
	for i := range hllRegisters / 8 {
		mine, theirs := binary.LittleEndian.Uint64(r[8*i:]), h.eightRegisters(i)
		keep := ((mine | tops) - theirs) & tops >> 7 * 0xff
		binary.LittleEndian.PutUint64(r[8*i:], mine&keep|theirs&^keep)
	}
	return nil
}

// Store overwrites h's registers with r, into which h must have been merged.
func (h *HyperLogLog) Store(r *HLLRegisters, maxSparse int) error {
	h.Invalidate()
	cursor := sparseCursor{off: hllHeader}
	for i := 0; i < hllRegisters && h.Sparse(); i++ {
		if r[i] == 0 {
			continue
		}
		if _, err := h.raiseSparse(&cursor, i, r[i], maxSparse); err != nil {
			return err
		}
	}
	if !h.Sparse() {
		h.storeDense(r)
	}
	return nil
}

func (h HyperLogLog) storeDense(r *HLLRegisters) {
	for i := range hllRegisters / 8 {
		w := binary.LittleEndian.Uint64(r[8*i:])
		w = w&0x003f003f003f003f | w>>2&0x0fc00fc00fc00fc0
		w = w&0x00000fff00000fff | w>>4&0x00fff00000fff000
		w = w&0xffffff | w>>32<<24
		binary.LittleEndian.PutUint32(h[hllHeader+6*i:], uint32(w))
		binary.LittleEndian.PutUint16(h[hllHeader+6*i+4:], uint16(w>>32))
	}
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
	*h = append((*h)[:hllHeader], make([]byte, hllDenseSize-hllHeader)...)
	(*h)[hllForm] = 0
	h.storeDense(&r)
	return nil
}

// Count estimates the number of distinct elements, ignoring the cache.
func (h HyperLogLog) Count() (uint64, error) {
	var tally hllTally
	if h.Sparse() {
		err := h.eachRun(func(_, length int, value byte) { tally[0][value] += uint16(length) })
		return tally.estimate(), err
	}
	for i := range hllRegisters / 8 {
		tally.add(h.eightRegisters(i))
	}
	return tally.estimate(), nil
}

// Count estimates the number of distinct elements.
func (r *HLLRegisters) Count() uint64 {
	var tally hllTally
	for i := range hllRegisters / 8 {
		tally.add(binary.LittleEndian.Uint64(r[8*i:]))
	}
	return tally.estimate()
}

// An hllTally counts registers by value. Neighbours tend to be equal, and separate rows spare them waiting for each other.
type hllTally [8][64]uint16

func (t *hllTally) add(eight uint64) {
	t[0][eight&63]++
	t[1][eight>>8&63]++
	t[2][eight>>16&63]++
	t[3][eight>>24&63]++
	t[4][eight>>32&63]++
	t[5][eight>>40&63]++
	t[6][eight>>48&63]++
	t[7][eight>>56&63]++
}

func (t *hllTally) registersAt(value int) float64 {
	var n uint16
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
