package bloom

import (
	"math"
	"math/bits"

	"github.com/understudy-db/understudy/datatypes/paged"
	"github.com/understudy-db/understudy/internal/wide"
)

// A Shape is the figures of one layer.
type Shape struct {
	Capacity, Items uint64
	ErrorRate       float64
	BitsPerItem     float64
	Bits            uint64
	Hashes          uint32
	LogBits         uint8 // if not 0, only the first 2^LogBits bits are used
}

// A Layer is a plain Bloom filter.
type Layer struct {
	Shape
	Data paged.Bytes
}

// Redis has these to 15 digits, and the last bits of BitsPerItem show it.
const (
	ln2        = 0.693147180559945
	ln2Squared = 0.480453013918201
)

// maxHashes is a little more than the least error rate needs. It bounds the work of each item in a filter that was loaded.
const maxHashes = 1100

func hashesFor(bitsPerItem float64) float64 { return math.Ceil(ln2 * bitsPerItem) }

func shapeFor(capacity uint64, errorRate float64, options Options) (Shape, error) {
	if capacity == 0 || !(0 < errorRate && errorRate < 1) || options&logCapacity != 0 {
		return Shape{}, ErrNoLayout
	}
	s := Shape{Capacity: capacity, ErrorRate: errorRate, BitsPerItem: -wide.Log(errorRate).Hi / ln2Squared}
	s.Hashes = uint32(hashesFor(s.BitsPerItem))
	needed := float64(float64(capacity) * s.BitsPerItem)
	size := max(needed, 1)
	if options&ExactSize == 0 {
		s.LogBits = uint8(math.Logb(size) + 1)
		size = math.Ldexp(1, int(s.LogBits))
		s.Capacity += uint64(math.Floor(size-needed) / s.BitsPerItem)
	}
	if size > 8*paged.MaxLen-64 {
		return Shape{}, paged.ErrTooLarge
	}
	s.Bits = (uint64(size) + 63) &^ 63
	return s, nil
}

// fits reports whether a layer of this shape can work in an array of n bytes.
func (s *Shape) fits(n uint64) bool {
	return n <= paged.MaxLen && s.Bits > 0 && s.Bits <= 8*n && s.LogBits < 64 && s.Bits >= 1<<s.LogBits &&
		s.Hashes <= maxHashes && !(s.ErrorRate <= 0 || s.ErrorRate >= 1)
}

// A modulus takes remainders by multiplying, which is quicker than dividing when there are several to take.
type modulus struct{ divisor, inverse uint64 }

func (s *Shape) usedBits() modulus {
	n := s.Bits
	if s.LogBits != 0 {
		n = 1 << s.LogBits
	}
	return modulus{n, math.MaxUint64 / n}
}

func (m modulus) remainder(x uint64) uint64 {
	quotient, _ := bits.Mul64(x, m.inverse) // at most 1 too low
	r := x - quotient*m.divisor
	return min(r, r-m.divisor)
}

// has looks at four bits between branches, so that their cache misses overlap.
func (l *Layer) has(h hash) bool {
	used, all := l.usedBits(), byte(1)
	for i := range l.Hashes {
		bit := used.remainder(h.first)
		if all &= l.Data.At(uint(bit/8)) >> (bit % 8); i%4 == 3 && all == 0 {
			return false
		}
		h.first += h.step
	}
	return all != 0
}

// set sets an item's bits, and reports whether any was clear. If none was, it copies no page.
func (l *Layer) set(h hash) bool {
	if l.has(h) {
		return false
	}
	used := l.usedBits()
	for range l.Hashes {
		bit := used.remainder(h.first)
		l.Data.Edit(uint(bit / 8))[0] |= 1 << (bit % 8)
		h.first += h.step
	}
	return true
}
