package nearest

import (
	"math/bits"
	"slices"

	"github.com/understudy-db/understudy/datatypes/rows"
)

const (
	// maxWidth bounds a walk's pool. That is a sorted slice, which is quicker than heaps only while it is short.
	maxWidth = 4096
	// descentWidth is the least of a walk through a layer on the way down. A wider one escapes the wrong cluster more often.
	descentWidth = 4
)

// A step is a node in a walk's pool. From the top, it holds the order of the node's
// distance, its number, and a bit that is set once its links have been followed.
type step uint64

const followed step = 1

func stepTo(id uint32, distance float32) step { return step(orderOf(distance))<<32 | step(id)<<1 }

func (s step) neighbor() Neighbor { return Neighbor{uint32(s) >> 1, distanceOf(uint32(s >> 32))} }

// descend goes down from the first node of layer top to a node of a lower layer that is near query.
func (x *Index) descend(s *Scratch, query []byte, top, layer, width int) Neighbor {
	id := rows.Get(&x.layers[top], 0)[nodeCell]
	near := Neighbor{id, x.measure(s, query, id)[0]}
	for ; top > layer; top-- {
		near = x.walk(s, query, near, top, width, width, nil)[0]
	}
	return near
}

// walk searches one layer from start. It keeps a pool of the width nearest nodes that it has met, and follows the links
// of each, nearest first, until it has count that pass and the rest are farther. With no filter, count must be width.
func (x *Index) walk(s *Scratch, query []byte, start Neighbor, layer, count, width int, passes Filter) []Neighbor {
	if words := x.Len()/64 + 1; len(s.seen) < words {
		s.seen = make([]uint64, 2*words)
	}
	s.visited, s.pool = s.visited[:0], s.pool[:0]
	s.visit([]uint32{start.ID})
	s.offer(start.ID, start.Distance, count, width, passes)
	for next := 0; next < len(s.pool); {
		if s.pool[next]&followed != 0 {
			next++
			continue
		}
		s.pool[next] |= followed
		node, bound := s.pool[next].neighbor(), s.best.bound(count)
		if node.Distance > bound {
			break
		}
		if passes == nil && len(s.pool) == width {
			bound = s.pool[width-1].neighbor().Distance
		}
		fresh := s.visit(x.linksOf(node.ID, layer).ids())
		for i, distance := range x.measure(s, query, fresh...) {
			if !(distance > bound) {
				next = min(next, s.offer(fresh[i], distance, count, width, passes))
			}
		}
	}
	for _, id := range s.visited {
		s.seen[id/64] = 0
	}
	if passes != nil {
		return s.results()
	}
	s.found = s.found[:0]
	for _, step := range s.pool {
		s.found = append(s.found, step.neighbor())
	}
	return s.found
}

// visit marks nodes as seen, and returns those that were not. It has no branch that depends on which they are.
func (s *Scratch) visit(ids []uint32) []uint32 {
	seen, before, n := s.seen, len(s.visited), 0
	s.visited = slices.Grow(s.visited, len(ids))
	fresh := s.visited[before : before+len(ids)]
	for _, id := range ids {
		fresh[n] = id
		n += int(^seen[id/64] >> (id % 64) & 1)
		seen[id/64] |= 1 << (id % 64)
	}
	s.visited = s.visited[:before+n]
	return fresh[:n]
}

// offer puts a node in the pool, unless that has width nearer ones, and returns its place.
func (s *Scratch) offer(id uint32, distance float32, count, width int, passes Filter) int {
	if passes != nil && passes(id) {
		s.best.keep(Ranking(nil).candidate(id, distance), count)
	}
	pool, added, at := s.pool, stepTo(id, distance), 0
	for n := len(pool); n > 0; n /= 2 { // a binary search with no branch to mispredict
		_, less := bits.Sub64(uint64(pool[at+n/2]), uint64(added), 0)
		at += (n - n/2) & -int(less)
	}
	if len(pool) < width {
		s.pool = append(pool, added)
		pool = s.pool
	}
	if at < len(pool) {
		copy(pool[at+1:], pool[at:])
		pool[at] = added
	}
	return at
}
