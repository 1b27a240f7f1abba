// Package hyperloglog estimates the number of distinct elements, in a string of Redis's layout.
package hyperloglog

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"github.com/understudy-db/understudy/internal/murmur"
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

// Registers is a HyperLogLog's registers in the dense form.
type Registers [hllRegisters * 6 / 8]byte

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

// ErrCorrupt reports sparse runs that do not cover the registers exactly.
var ErrCorrupt = errors.New("corrupt HyperLogLog")

// AppendEmpty appends a HyperLogLog that has seen nothing.
func AppendEmpty(dst []byte) HyperLogLog {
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

// Add observes elements, and counts those that changed a register. A sparse value
// becomes dense rather than grow beyond maxSparse bytes.
func (h *HyperLogLog) Add(maxSparse int, elements ...[]byte) (changes int, err error) {
	var marks sparseMarks
	marking := false
	for i := range marks {
		marks[i].off = hllHeader
	}
	for i, element := range elements {
		hash := murmur64A(element)
		index, run := int(hash%hllRegisters), byte(bits.TrailingZeros64(hash>>hllIndexBits|1<<hllRunBits)+1)
		size, cursor := len(*h), marks[index/registersPerMark]
		changed, err := h.raise(&cursor, index, run, maxSparse)
		if err != nil {
			return changes, err
		}
		if changed {
			changes++
			h.Invalidate()
		}
		if marking = marking || size > hllHeader+fewRuns; marking && h.Sparse() && i+1 < len(elements) {
			marks.follow(index/registersPerMark, cursor, len(*h)-size)
		}
	}
	return changes, nil
}

// raise makes a register at least value.
func (h *HyperLogLog) raise(from *sparseCursor, index int, value byte, maxSparse int) (bool, error) {
	if h.Sparse() {
		return h.raiseSparse(from, index, value, maxSparse)
	}
	return h.dense().raise(index, value), nil
}

func (h HyperLogLog) dense() *Registers { return (*Registers)(h[hllHeader:]) }

// group returns the four registers around index, which take three bytes, and the place of index among them.
func (r *Registers) group(index int) (bytes []byte, word uint32, shift int) {
	bytes = r[index/4*3:][:3]
	return bytes, uint32(bytes[0]) | uint32(bytes[1])<<8 | uint32(bytes[2])<<16, index % 4 * 6
}

// All yields every register's value.
func (r *Registers) All(yield func(value byte) bool) {
	for i := range hllRegisters {
		if _, word, shift := r.group(i); !yield(byte(word >> shift & 63)) {
			return
		}
	}
}

// Len counts the registers.
func (r *Registers) Len() int { return hllRegisters }

func (r *Registers) raise(index int, value byte) bool {
	bytes, word, shift := r.group(index)
	if byte(word>>shift&63) >= value {
		return false
	}
	word = word&^(63<<shift) | uint32(value)<<shift
	bytes[0], bytes[1], bytes[2] = byte(word), byte(word>>8), byte(word>>16)
	return true
}

// Load makes r equal to h's registers.
func (r *Registers) Load(h HyperLogLog) error {
	if !h.Sparse() {
		*r = *h.dense()
		return nil
	}
	clear(r[:])
	return r.Merge(h)
}

// Merge raises each of r's registers to h's.
func (r *Registers) Merge(h HyperLogLog) error {
	if h.Sparse() {
		return h.eachRun(func(first, length int, value byte) {
			for i := first; value > 0 && i < first+length; i++ {
				r.raise(i, value)
			}
		})
	}
	r.mergeDense(h.dense())
	return nil
}

// Store overwrites h's registers with r, into which h must have been merged.
func (h *HyperLogLog) Store(r *Registers, maxSparse int) error {
	h.Invalidate()
	cursor := sparseCursor{off: hllHeader}
	for at := 0; at < len(r) && h.Sparse(); at += hllBlock {
		x, y, z := r.block(at).words()
		if x|y|z == 0 {
			continue
		}
		const ten = 1<<60 - 1
		for w, word := range [...]uint64{x & ten, (x>>60 | y<<4) & ten, (y>>56 | z<<8) & ten, z >> 52} {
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
	var r Registers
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
	err := h.eachRun(func(_, length int, value byte) { tally[value] += length })
	return tally.estimate(), err
}

// Count estimates the number of distinct elements.
func (r *Registers) Count() uint64 {
	if sum, zeros, ok := r.harmonicSum(); ok {
		return hllEstimate(sum, zeros)
	}
	var tally hllTally
	for at := 0; at < len(r); at += 3 {
		four := uint32(r[at]) | uint32(r[at+1])<<8 | uint32(r[at+2])<<16
		tally[four&63]++
		tally[four>>6&63]++
		tally[four>>12&63]++
		tally[four>>18&63]++
	}
	return tally.estimate()
}

// An hllTally counts registers by value.
type hllTally [64]int

// estimate is the improved estimator of Otmar Ertl, "New cardinality estimation
// algorithms for HyperLogLog sketches" (2017), whose names it keeps.
func (t *hllTally) estimate() uint64 {
	const m = hllRegisters
	z := m * hllTau(1-float64(t[hllRunBits+1])/m)
	for k := hllRunBits; k >= 1; k-- {
		z = (z + float64(t[k])) / 2
	}
	return hllEstimate(z, t[0])
}

// hllEstimate finishes an estimate, given what the registers that are not zero add to z.
func hllEstimate(z float64, zeros int) uint64 {
	const m = hllRegisters
	z += m * hllSigma(float64(zeros)/m)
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

// murmur64A hashes with the seed that Redis uses. The transcript hyperloglog.txt pins it.
func murmur64A(b []byte) uint64 { return murmur.Sum64(b, 0xadc83b19) }
