package bloom

import (
	"math"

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
	bits := max(needed, 1)
	if options&ExactSize == 0 {
		s.LogBits = uint8(math.Logb(bits) + 1)
		bits = math.Ldexp(1, int(s.LogBits))
		s.Capacity += uint64(math.Floor(bits-needed) / s.BitsPerItem)
	}
	if bits > 8*paged.MaxLen-64 {
		return Shape{}, paged.ErrTooLarge
	}
	s.Bits = (uint64(bits) + 63) &^ 63
	return s, nil
}

// fits reports whether a layer of this shape can work in an array of n bytes.
func (s *Shape) fits(n uint64) bool {
	return n <= paged.MaxLen && s.Bits > 0 && s.Bits <= 8*n && s.LogBits < 64 && s.Bits >= 1<<s.LogBits &&
		s.Hashes <= maxHashes && !(s.ErrorRate <= 0 || s.ErrorRate >= 1)
}

func (s *Shape) usedBits() uint64 {
	if s.LogBits != 0 {
		return 1 << s.LogBits
	}
	return s.Bits
}

func (l *Layer) has(h hash) bool {
	used := l.usedBits()
	for range l.Hashes {
		if bit := h.first % used; l.Data.At(uint(bit/8))>>(bit%8)&1 == 0 {
			return false
		}
		h.first += h.step
	}
	return true
}

// set sets an item's bits, and reports whether any was clear. If none was, it copies no page.
func (l *Layer) set(h hash) bool {
	if l.has(h) {
		return false
	}
	used := l.usedBits()
	for range l.Hashes {
		bit := h.first % used
		l.Data.Edit(uint(bit / 8))[0] |= 1 << (bit % 8)
		h.first += h.step
	}
	return true
}
