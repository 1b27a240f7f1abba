package pipeline

import (
	"cmp"
	"math/bits"

	"github.com/understudy-db/understudy/server/internal/module/search/expr"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
)

// A ranking keeps the best rows in a min-max heap (Atkinson and others, 1986), with the worst at its root.
//
// Rows can tie, and their order is then whatever the heap makes of it. Redis's ties come out of such a heap. Which row
// stands on which side of each comparison here was fitted to its replies, so none may be turned round.
type ranking struct {
	keys  []sortKey // with none, rows go by their scores
	size  int
	byDoc bool      // rows with equal keys go by their numbers, in the last key's direction, and are never called equal
	run   *expr.Run // if set, a number and a string that spells none tie, and are its fault
	heap  []*Row    // from 1
}

// merit is positive if a comes before b. A row that lacks a key comes last in either direction.
func (h *ranking) merit(a, b *Row) int {
	if len(h.keys) == 0 {
		if a.Score < b.Score || a.Score == b.Score && a.Doc > b.Doc {
			return -1
		}
		return 1
	}
	order, descending := 0, false
	for i := 0; i < len(h.keys) && order == 0; i++ {
		x, y := &a.values[h.keys[i].column], &b.values[h.keys[i].column]
		switch descending = h.keys[i].descending; {
		case x.Kind() != expr.KindMissing && y.Kind() != expr.KindMissing:
			var comparable bool
			if order, comparable = expr.Compare(*x, *y); !comparable && h.run != nil {
				order, h.run.Fault = 0, cmp.Or(h.run.Fault, error(expr.ErrIncomparable))
			}
		case x.Kind() != expr.KindMissing:
			return 1
		case y.Kind() != expr.KindMissing:
			return -1
		}
	}
	if order == 0 && h.byDoc {
		if order = 1; a.Doc < b.Doc {
			order = -1
		}
	}
	if descending {
		return order
	}
	return -order
}

// A side is 1 for the levels of the heap that hold the best rows, and -1 for the others.
type side int

func sideOf(place int) side { return side(1 - bits.Len(uint(place))%2*2) }

// beyond reports whether the row at one place lies further to a side than that at another.
func (h *ranking) beyond(i, j int, s side) bool { return h.merit(h.heap[i], h.heap[j])*int(s) > 0 }

func (h *ranking) swap(i, j int) { h.heap[i], h.heap[j] = h.heap[j], h.heap[i] }

func (h *ranking) len() int { return max(len(h.heap)-1, 0) }

// offer keeps a copy of a row if it is among the best. It returns the bytes that this adds, and the number of the row
// that is left over: r's own, another's, or 0.
func (h *ranking) offer(r *Row, s *store) (bytes int, left index.DocID) {
	if h.len() < h.size {
		h.push(s.keep(r))
		return r.size(), 0
	}
	worst := h.heap[1]
	if h.merit(r, worst) <= 0 {
		return 0, r.Doc
	}
	bytes, left = r.size()-worst.size(), worst.Doc
	worst.assign(r)
	h.sink(1)
	return bytes, left
}

func (h *ranking) push(r *Row) {
	if h.heap == nil {
		h.heap = make([]*Row, 1, 1+min(h.size, 16))
	}
	h.heap = append(h.heap, r)
	at := len(h.heap) - 1
	s := sideOf(at)
	if at > 1 && h.beyond(at, at/2, -s) {
		h.swap(at, at/2)
		at, s = at/2, -s
	}
	for ; at > 3 && h.beyond(at, at/4, s); at /= 4 {
		h.swap(at, at/4)
	}
}

func (h *ranking) sink(at int) {
	for s, n := sideOf(at), len(h.heap); 2*at < n; {
		// The furthest descendant is a grandchild, or a child that has no children. COLLECT prefers any child that ties.
		furthest := 0
		for _, i := range [...]int{2 * at, 2*at + 1, 4 * at, 4*at + 1, 4*at + 2, 4*at + 3} {
			if i < n && (i >= 4*at || 2*i >= n || !h.byDoc) && (furthest == 0 || h.beyond(furthest, i, -s)) {
				furthest = i
			}
		}
		if !h.beyond(furthest, at, s) {
			return
		}
		if h.swap(furthest, at); furthest < 4*at {
			return
		}
		if at = furthest; h.beyond(at, at/2, -s) {
			h.swap(at, at/2)
		}
	}
}

func (h *ranking) remove(at int) *Row {
	r, last := h.heap[at], h.len()
	h.heap[at], h.heap = h.heap[last], h.heap[:last]
	h.sink(at)
	return r
}

func (h *ranking) popWorst() *Row { return h.remove(1) }

// popBest returns nil if there are no rows.
func (h *ranking) popBest() *Row {
	switch n := h.len(); {
	case n == 0:
		return nil
	case n > 2 && h.beyond(2, 3, -1):
		return h.remove(3)
	default:
		return h.remove(min(n, 2))
	}
}
