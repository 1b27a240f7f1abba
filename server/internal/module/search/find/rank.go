package find

import (
	"cmp"
	"math"
	"slices"

	"github.com/understudy-db/understudy/server/internal/module/search/expr"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/plan"
)

// A hit is a match that may be in the reply.
type hit struct {
	doc     index.DocID
	score   float64
	key     expr.Value // SORTBY's
	details *details
}

// details are what only the plan can tell of a match, and only while it is there.
type details struct {
	explanation *plan.Explanation
	terms       []plan.Term
	yields      []expr.Value
}

// size is about the bytes that they take.
func (d *details) size() int {
	const termSize = 32
	return d.explanation.Size() + termSize*cap(d.terms) + expr.ValueSize*cap(d.yields)
}

// A ranking keeps the best of the hits that it is offered, which come in the order of their documents.
type ranking struct {
	hits               []hit // once there are size of them, a heap with the worst on top
	size               int
	sorted, descending bool
	inOrder            bool // the first are the best
	latest             bool // the last are, as they come from the step that finds the highest score
	// earliest says that of hits with equal keys the earlier are kept, even though a descending order puts them last.
	earliest bool
}

// compare is negative if a comes before b. Hits with no key come last in either direction.
func (r *ranking) compare(a, b *hit) int {
	if r.latest {
		return cmp.Compare(b.doc, a.doc)
	}
	if !r.sorted {
		switch { // NaN ties with any score
		case a.score > b.score:
			return -1
		case a.score < b.score:
			return 1
		}
		return cmp.Compare(a.doc, b.doc)
	}
	var order int
	switch lacksA, lacksB := a.key.Kind() == expr.KindMissing, b.key.Kind() == expr.KindMissing; {
	case a.key.Kind() == expr.KindNumber && b.key.Kind() == expr.KindNumber:
		order = cmp.Compare(a.key.Float(), b.key.Float())
	case lacksA && lacksB:
	case lacksA:
		return 1
	case lacksB:
		return -1
	default:
		order, _ = expr.Compare(a.key, b.key)
	}
	if order == 0 {
		if order = cmp.Compare(a.doc, b.doc); r.earliest {
			return order
		}
	}
	if r.descending {
		return -order
	}
	return order
}

// admits reports whether a hit is among the best so far.
func (r *ranking) admits(h *hit) bool {
	switch {
	case len(r.hits) < r.size:
		return true
	case r.size == 0 || r.inOrder:
		return false
	case !r.sorted && !r.latest:
		return h.score > r.hits[0].score
	}
	return r.compare(h, &r.hits[0]) < 0
}

// add adds a hit that is admitted.
func (r *ranking) add(h *hit) {
	if len(r.hits) == r.size {
		r.hits[0] = *h
		r.sink(0)
	} else if r.hits = append(r.hits, *h); len(r.hits) == r.size && !r.inOrder {
		for i := r.size/2 - 1; i >= 0; i-- {
			r.sink(i)
		}
	}
}

func (r *ranking) sink(i int) {
	heap := r.hits
	for below := 2*i + 1; below < len(heap); below = 2*i + 1 {
		if below+1 < len(heap) && r.compare(&heap[below+1], &heap[below]) > 0 {
			below++
		}
		if r.compare(&heap[below], &heap[i]) <= 0 {
			return
		}
		heap[i], heap[below], i = heap[below], heap[i], below
	}
}

// finish puts the hits in order.
func (r *ranking) finish() {
	if r.earliest = false; !r.inOrder {
		slices.SortFunc(r.hits, func(a, b hit) int { return r.compare(&a, &b) })
	}
}

// normalize finishes the scores of BM25STD.NORM.
func (r *ranking) normalize(highest float64) {
	for i := range r.hits {
		h := &r.hits[i]
		var e *plan.Explanation
		if h.details != nil {
			e = h.details.explanation
		}
		h.score = plan.Normalize(h.score, highest, e)
	}
}

// window returns how many hits a page needs kept, given the most that any may.
func window(offset, limit, most int) int {
	return min(offset+min(limit, math.MaxInt-offset), most)
}
