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
// It holds the new counters beside the old ones until it is done.
func (s *Sketch) Merge(terms []Term) bool {
	var total int64
	var reach float64 // the most that a partial sum can be
	for _, t := range terms {
		if t.Sketch.total > math.MaxInt64 && t.Weight != 0 || !addProduct(&total, int64(t.Sketch.total), t.Weight) {
			return false
		}
		reach += math.Abs(float64(t.Weight)) * MaxCount
	}
	if total < 0 {
		return false
	}
	var room [paged.PageSize / counterSize]int64
	merged := paged.Make(s.counters.Len())
	for at := 0; at < merged.Len(); at += paged.PageSize {
		sums, touched := room[:len(merged.Page(at))/counterSize], false
		for _, t := range terms {
			if t.Sketch.counters.Untouched(at) {
				continue
			} else if touched = true; reach < 1<<62 {
				addPage(sums, t.Sketch.counters.Page(at), t.Weight)
			} else if !addPageChecking(sums, t.Sketch.counters.Page(at), t.Weight) {
				return false
			}
		}
		if touched && !moveSums(merged.Edit(uint(at)), sums) {
			return false
		}
	}
	s.counters, s.total = merged, uint64(total)
	return true
}

// addProduct adds a*b to sum, and reports whether both the product and the sum fit.
func addProduct(sum *int64, a, b int64) bool {
	product, before := a*b, *sum
	*sum += product
	return (a == 0 || product/a == b && (a != -1 || b != math.MinInt64)) && (before^*sum)&(product^*sum) >= 0
}

func addPage(sums []int64, page []byte, weight int64) {
	for i := 0; i < len(sums) && len(page) >= counterSize; i, page = i+1, page[counterSize:] {
		sums[i] += int64(binary.LittleEndian.Uint32(page)) * weight
	}
}

func addPageChecking(sums []int64, page []byte, weight int64) bool {
	for i := range sums {
		if !addProduct(&sums[i], int64(binary.LittleEndian.Uint32(page[i*counterSize:])), weight) {
			return false
		}
	}
	return true
}

// moveSums writes sums to a page and clears them. It reports whether all are in range.
func moveSums(page []byte, sums []int64) bool {
	var all int64
	for i := 0; i < len(sums) && len(page) >= counterSize; i, page = i+1, page[counterSize:] {
		binary.LittleEndian.PutUint32(page, uint32(sums[i]))
		all |= sums[i]
	}
	clear(sums)
	return uint64(all) <= MaxCount
}
