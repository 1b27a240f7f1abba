package nearest

import (
	"slices"

	"github.com/understudy-db/understudy/datatypes/rows"
)

// A Scratch is the working memory of one goroutine, for any index. The zero value is ready.
type Scratch struct {
	seen      []uint64 // a bit for each node; all clear between walks
	visited   []uint32 // the nodes whose bits are set
	vectors   [][]byte
	distances []float32
	best      heap // the farthest first
	pool      []step
	found     []Neighbor
	diverse   [][]byte
	passed    []Neighbor
	orphans   []uint32
}

// Limits say how far a search goes.
type Limits struct {
	Count        int  // of the neighbours that are wanted, at least 1
	Effort       int  // how many candidates a walk keeps, if that is more than Count
	FilterEffort int  // how many it may go through in search of those that pass a Filter
	Exact        bool // scan, however long that takes
}

// A Filter reports whether a vector may be among the results. The nil Filter passes all.
type Filter func(id uint32) bool

// A Ranking orders the vectors that are equally near, least first. The nil Ranking goes by their numbers.
type Ranking func(id uint32) uint32

func (r Ranking) candidate(id uint32, distance float32) candidate {
	rank := id
	if r != nil {
		rank = r(id)
	}
	return candidate{uint64(orderOf(distance))<<32 | uint64(rank), Neighbor{id, distance}}
}

const (
	// A scan's cost is counted in bytes read, with scanOverhead more for each vector.
	scanOverhead = 64
	// quickScan is the cost up to which a search scans even if a walk would be quicker.
	quickScan = 4 << 20
	// stepOverhead is what scanOverhead is for a walk, which has to keep track and cannot read ahead.
	stepOverhead = 512
)

// walkIsQuicker compares a scan with a walk that keeps effort candidates, and meets about m new nodes at each.
func (x *Index) walkIsQuicker(effort int) bool {
	size := int64(x.space.Size())
	return effort <= maxWidth && int64(effort)*int64(x.m)*(size+stepOverhead) < x.scanCost()
}

func (x *Index) scanCost() int64 { return int64(x.Len()) * int64(x.space.Size()+scanOverhead) }

// ScanIsQuick reports whether a search would scan so many vectors, whatever a walk costs.
func (x *Index) ScanIsQuick(vectors int) bool {
	return int64(vectors)*int64(x.space.Size()+scanOverhead) <= quickScan
}

// Among returns the count nearest of some vectors, as Search does.
func (x *Index) Among(s *Scratch, query []byte, ids []uint32, count int, rank Ranking) []Neighbor {
	for some := range slices.Chunk(ids, 64) {
		for i, distance := range x.measure(s, query, some...) {
			if !(distance > s.best.bound(count)) {
				s.best.keep(rank.candidate(some[i], distance), count)
			}
		}
	}
	return s.results()
}

// Search returns the neighbours of query, nearest first. They are valid until s is next used.
func (x *Index) Search(s *Scratch, query []byte, limits Limits, passes Filter, rank Ranking) []Neighbor {
	effort := max(limits.Effort, limits.Count)
	if !limits.Exact && !x.ScanIsQuick(x.Len()) && x.walkIsQuicker(effort) {
		width := effort
		if passes != nil {
			width = max(effort, limits.FilterEffort)
		}
		start := x.descend(s, query, x.TopLevel(), 0, max(descentWidth, effort/4))
		found := x.walk(s, query, start, 0, effort, min(width, maxWidth), passes)
		// Unless it was told to give up, a walk that finds too few has been on an island.
		if len(found) >= limits.Count || passes != nil && len(s.pool) == width {
			for _, n := range found {
				s.best.keep(rank.candidate(n.ID, n.Distance), limits.Count)
			}
			return s.results()
		}
	}
	return x.scan(s, query, uint32(x.Len()), limits.Count, passes, rank)
}

func (s *Scratch) results() []Neighbor {
	s.found = s.best.drain(s.found)
	return s.found
}

// scan finds the count nearest of the vectors before end.
func (x *Index) scan(s *Scratch, query []byte, end uint32, count int, passes Filter, rank Ranking) []Neighbor {
	bound := s.best.bound(count)
	for first := uint32(0); first < end; {
		run := rows.From(&x.vectors, first)
		distances := s.roomForDistances(min(len(run)/len(query), int(end-first)))
		x.space.Consecutive(query, run, distances)
		for i := nextWithin(distances, 0, bound); i < len(distances); i = nextWithin(distances, i+1, bound) {
			id := first + uint32(i)
			if passes == nil || passes(id) {
				s.best.keep(rank.candidate(id, distances[i]), count)
				bound = s.best.bound(count)
			}
		}
		first += uint32(len(distances))
	}
	return s.results()
}

// nextWithin finds the first of the distances from i on that is not beyond bound.
//
// Not inlined, so that the loop has the registers to itself.
//
//go:noinline
func nextWithin(distances []float32, i int, bound float32) int {
	for d := distances[i:]; len(d) >= 4 && d[0] > bound && d[1] > bound && d[2] > bound && d[3] > bound; d = d[4:] {
		i += 4
	}
	for i < len(distances) && distances[i] > bound {
		i++
	}
	return i
}

func (s *Scratch) roomForDistances(n int) []float32 {
	s.distances = slices.Grow(s.distances[:0], n)
	return s.distances[:n]
}

// measure returns the distance from query to each of some vectors.
func (x *Index) measure(s *Scratch, query []byte, ids ...uint32) []float32 {
	vectors := slices.Grow(s.vectors[:0], len(ids))[:len(ids)]
	for i, id := range ids {
		vectors[i] = rows.From(&x.vectors, id)
	}
	s.vectors = vectors
	distances := s.roomForDistances(len(ids))
	x.space.Scattered(query, vectors, distances)
	clear(vectors) // s must not keep pages alive
	return distances
}
