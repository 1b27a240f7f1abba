package tdigest

import (
	"cmp"
	"math"
	"slices"
)

// Where centroids have one mean and different weights, their order decides which are joined, and so shows in
// every estimate. Redis's order is that of the textbook quicksort with Lomuto's partition about the middle element.
// That is quadratic on equal means, so past maxDepth the library's sort finishes, in an order of its own.
// No list of up to maxDepth centroids gets that far.
const maxDepth = 2048

func sortCentroids(c []Centroid) { quicksort(c, maxDepth) }

func quicksort(c []Centroid, depth int) {
	for ; len(c) > 2; depth-- {
		if depth == 0 {
			slices.SortFunc(c, func(a, b Centroid) int { return cmp.Compare(a.Mean, b.Mean) })
			return
		}
		p := partition(c)
		if p == 0 && allAlike(c) {
			return
		}
		quicksort(c[:p], depth-1)
		c = c[p+1:]
	}
	if len(c) == 2 && c[0].Mean > c[1].Mean {
		c[0], c[1] = c[1], c[0]
	}
}

// partition puts the middle centroid in its place, after all the lesser ones, and returns that place.
func partition(c []Centroid) (lesser int) {
	last := len(c) - 1
	pivot := c[last/2]
	c[last/2] = c[last]
	for i, x := range c[:last] {
		// One that stays is swapped with itself, since a branch here could not be predicted.
		var moves int
		if x.Mean < pivot.Mean {
			moves = 1
		}
		to := i - (i-lesser)&-moves
		c[i], c[to] = c[to], x
		lesser += moves
	}
	c[last], c[lesser] = c[lesser], pivot
	return lesser
}

// allAlike reports whether no order of c could be told from another.
func allAlike(c []Centroid) bool {
	for _, x := range c {
		if x.Weight != c[0].Weight || math.Float64bits(x.Mean) != math.Float64bits(c[0].Mean) {
			return false
		}
	}
	return true
}
