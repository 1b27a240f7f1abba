package geo

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/understudy-db/understudy/datatypes/radix"
)

// A Order is a direction in which to sort by distance.
type Order float64

// The directions.
const (
	NearestFirst  Order = 1
	FarthestFirst Order = -1
)

// First returns the first n matches in this order, or all if there are no more, and reorders the rest.
// Places at one spot come out as they do from Redis, whose sort is stable only when it sorts everything.
func (o Order) First(matches []Match, n int) []Match {
	if n >= len(matches) {
		o.sortAll(matches)
		return matches
	}
	o.sortPrefix(matches, n, 4*bits.Len(uint(len(matches))))
	return matches[:n]
}

func (o Order) key(m *Match) float64 { return float64(o) * m.Distance }

func (o Order) compare(a, b Match) int { return cmp.Compare(o.key(&a), o.key(&b)) }

// sortAll is stable.
func (o Order) sortAll(m []Match) {
	key := func(i int) uint64 { return radix.ScoreKey(o.key(&m[i])) }
	radix.Rearrange(m, radix.NewOrder(make(radix.Order, 0, 32), len(m), key, func(i, j int) int { return o.compare(m[i], m[j]) }))
}

// sortPrefix is the quicksort of Bentley and McIlroy, "Engineering a Sort Function" (1993),
// skipping what lies beyond the first n. The depth limit keeps it from going quadratic.
// The sizes 7 and 40 are the paper's. They decide the order of ties, which the transcript geo-order.txt pins.
func (o Order) sortPrefix(m []Match, n, depth int) {
	switch {
	case n <= 0:
	case depth == 0:
		o.sortAll(m)
	case len(m) < 7:
		slices.SortStableFunc(m, o.compare)
	default:
		less, greater := o.partition(m)
		o.sortPrefix(m[:less], n, depth-1)
		o.sortPrefix(m[len(m)-greater:], n-(len(m)-greater), depth-1)
	}
}

func (o Order) pivot(m []Match) int {
	median := func(i, j, k int) int {
		switch a, b, c := o.key(&m[i]), o.key(&m[j]), o.key(&m[k]); {
		case a < b && b < c, a >= b && b > c:
			return j
		case (a < b) == (a < c):
			return k
		}
		return i
	}
	middle, last, step := len(m)/2, len(m)-1, len(m)/8
	switch {
	case len(m) > 40:
		return median(median(0, step, 2*step), median(middle-step, middle, middle+step), median(last-2*step, last-step, last))
	case len(m) > 7:
		return median(0, middle, last)
	}
	return middle
}

// partition puts what is less than a pivot first and what is greater last, and counts both.
func (o Order) partition(m []Match) (less, greater int) {
	swap := func(i, j int) { m[i], m[j] = m[j], m[i] }
	swap(0, o.pivot(m))
	pivot := o.key(&m[0])
	// Equal | less | unseen | greater | equal, with the unseen from b to c, and a and d the outer edges.
	a, b, c, d := 1, 1, len(m)-1, len(m)-1
	for ; ; b, c = b+1, c-1 {
		for ; b <= c && o.key(&m[b]) <= pivot; b++ {
			if o.key(&m[b]) == pivot {
				swap(a, b)
				a++
			}
		}
		for ; b <= c && o.key(&m[c]) >= pivot; c-- {
			if o.key(&m[c]) == pivot {
				swap(c, d)
				d--
			}
		}
		if b > c {
			break
		}
		swap(b, c)
	}
	less, greater = b-a, d-c
	for i, n := 0, min(a, less); i < n; i++ {
		swap(i, b-n+i)
	}
	for i, n := 0, min(greater, len(m)-1-d); i < n; i++ {
		swap(b+i, len(m)-n+i)
	}
	return less, greater
}
