package shape

// Package simplefeatures compares every two edges whose boxes overlap, and goes through both of every two rings whose
// boxes do. That is quadratic for a star of long spikes, or for many holes. So the comparisons are counted first.

import (
	"fmt"

	"github.com/peterstace/simplefeatures/rtree"
)

// MaxComparisons bounds the work of checking one shape, or of relating two.
const MaxComparisons = 1 << 23

var errCrowded = fmt.Errorf("edges lie so close together that they need more than %d comparisons", MaxComparisons)

func (s shape) points() (n int) {
	for _, r := range s {
		n += len(r)
	}
	return n
}

func (s shape) edges() (edges []edge) {
	for _, r := range s {
		for i := 1; i < len(r); i++ {
			edges = append(edges, edge{r[i-1], r[i]})
		}
	}
	return edges
}

func (b box) inTree() rtree.Box {
	return rtree.Box{MinX: b.min.X, MinY: b.min.Y, MaxX: b.max.X, MaxY: b.max.Y}
}

func edgeBoxes(edges []edge) []rtree.Box {
	boxes := make([]rtree.Box, len(edges))
	for i := range edges {
		boxes[i] = shape{edges[i][:]}.box().inTree()
	}
	return boxes
}

// anyOverlap reports whether test is true of the places of a box in each list that overlap. It stops at the first.
func anyOverlap(these, those []rtree.Box, test func(i, j int) bool) (found bool) {
	items := make([]rtree.BulkItem, len(those))
	for j, b := range those {
		items[j] = rtree.BulkItem{Box: b, RecordID: j}
	}
	tree := rtree.BulkLoad(items)
	for i := 0; i < len(these) && !found; i++ {
		_ = tree.RangeSearch(these[i], func(j int) error { // whose only error is Stop
			if found = test(i, j); found {
				return rtree.Stop
			}
			return nil
		})
	}
	return found
}

// crowds reports whether too many edges of one shape on a plane lie near those of another, which may be the same.
func (s shape) crowds(other shape) bool {
	left := MaxComparisons
	return s.points() > left/other.points() && anyOverlap(edgeBoxes(s.edges()), edgeBoxes(other.edges()), func(int, int) bool {
		left--
		return left < 0
	})
}

// ringsCrowd reports whether a polygon has too many rings near one another, for their lengths.
func (s shape) ringsCrowd() bool {
	if len(s) == 1 {
		return false
	}
	boxes, left := make([]rtree.Box, len(s)), MaxComparisons
	for i := range s {
		boxes[i] = s[i : i+1].box().inTree()
		left -= len(s[0]) // even a hole that is far away is sought within the outline
	}
	return left < 0 || anyOverlap(boxes, boxes, func(i, j int) bool {
		if i > j {
			left -= len(s[i]) + len(s[j])
		}
		return left < 0
	})
}
