package nearest

import (
	"math"
	"slices"
)

// orderOf maps distances to integers in the same order, with NaN last.
func orderOf(distance float32) uint32 {
	if distance != distance {
		return math.MaxUint32
	}
	bits := math.Float32bits(distance)
	return bits ^ (uint32(int32(bits)>>31) | 1<<31)
}

// distanceOf undoes orderOf.
func distanceOf(order uint32) float32 {
	return math.Float32frombits(order ^ (uint32(int32(^order)>>31) | 1<<31))
}

// A candidate is a neighbour with a key that sorts it: by distance, and then by a rank.
type candidate struct {
	key uint64
	Neighbor
}

// A heap has the candidate with the greatest key first.
type heap []candidate

func (h *heap) push(c candidate) {
	*h = append(*h, c)
	h.rise(len(*h)-1, c)
}

func (h heap) rise(i int, c candidate) {
	for ; i > 0 && h[(i-1)/2].key < c.key; i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i] = c
}

// replaceFirst sinks the gap to a leaf and lets c rise from there, which has fewer branches to mispredict than sinking c.
func (h heap) replaceFirst(c candidate) {
	i := 0
	for child := 1; child < len(h); child = 2*i + 1 {
		greater := 0
		if h[min(child+1, len(h)-1)].key > h[child].key {
			greater = 1
		}
		h[i], i = h[child+greater], child+greater
	}
	h.rise(i, c)
}

func (h *heap) pop() candidate {
	first, last := (*h)[0], (*h)[len(*h)-1]
	if *h = (*h)[:len(*h)-1]; len(*h) > 0 {
		h.replaceFirst(last)
	}
	return first
}

// keep adds c if it is among the n least, and drops any other.
func (h *heap) keep(c candidate, n int) {
	if len(*h) < n {
		h.push(c)
	} else if c.key < (*h)[0].key {
		h.replaceFirst(c)
	}
}

// bound is the distance beyond which keep adds nothing.
func (h heap) bound(n int) float32 {
	if len(h) < n {
		return float32(math.NaN()) // nothing is greater
	}
	return h[0].Distance
}

// drain empties the heap into the room of dst, least first.
func (h *heap) drain(dst []Neighbor) []Neighbor {
	dst = slices.Grow(dst[:0], len(*h))[:len(*h)]
	for i := len(dst) - 1; i >= 0; i-- {
		dst[i] = h.pop().Neighbor
	}
	return dst
}
