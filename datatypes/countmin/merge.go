package countmin

import (
	"encoding/binary"
	"math"

	"github.com/understudy-db/understudy/datatypes/paged"
)

// A Term is a sketch and what its counts are to be multiplied by.
type Term struct {
	Sketch *Sketch
	Weight int64
}

// Merge makes s the sum of terms, which have its grid and may include it. If a counter would be negative
// or over MaxCount, or a partial sum overflows 64 bits, it reports false and changes nothing.
func (s *Sketch) Merge(terms []Term) bool {
	var total int64
	for _, t := range terms {
		count := int64(t.Sketch.total)
		if !multiplies(count, t.Weight) || overflows(total, count*t.Weight) {
			return false
		}
		total += count * t.Weight
	}
	if total < 0 {
		return false
	}
	// The first pass only checks, which saves holding the result beside s.
	var page [paged.PageSize]byte
	for _, storing := range [...]bool{false, true} {
		for at := 0; at < s.counters.Len(); at += paged.PageSize {
			sums := page[:len(s.counters.Page(at))]
			if !sumPage(sums, at, terms) {
				return false
			} else if storing {
				s.counters.Store(at, sums)
			}
		}
	}
	s.total = uint64(total)
	return true
}

// multiplies reports whether a*b fits in an int64.
func multiplies(a, b int64) bool { return a == 0 || a*b/a == b && (a != -1 || b != math.MinInt64) }

func overflows(a, b int64) bool { return (a^(a+b))&(b^(a+b)) < 0 }

// sumPage fills dst with the sums of the terms' pages at an offset, and reports whether all are in range.
func sumPage(dst []byte, at int, terms []Term) bool {
	var room [paged.PageSize / counterSize]int64
	sums := room[:len(dst)/counterSize]
	for _, t := range terms {
		page, always := t.Sketch.counters.Page(at), multiplies(MaxCount, t.Weight)
		for i, sum := range sums {
			count := int64(binary.LittleEndian.Uint32(page[i*counterSize:]))
			if !always && !multiplies(count, t.Weight) || overflows(sum, count*t.Weight) {
				return false
			}
			sums[i] = sum + count*t.Weight
		}
	}
	for i, sum := range sums {
		if uint64(sum) > MaxCount {
			return false
		}
		binary.LittleEndian.PutUint32(dst[i*counterSize:], uint32(sum))
	}
	return true
}
