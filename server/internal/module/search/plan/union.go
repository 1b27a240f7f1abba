package plan

// The order in which a union meets its children decides the last digits of a sum, and which one term scores for a
// prefix. Redis's order depends on the documents that came before: the last child takes the place of one that has run
// out, and more than smallUnion children lie in a binary heap. The transcript search-scores.txt pins both.

import "github.com/understudy-db/understudy/server/internal/module/search/index"

const smallUnion = 20

// probeAny returns a union's next match, and leaves in current the children that have it.
func (p *Plan) probeAny(n *node, target index.DocID) index.DocID {
	n.current = n.current[:0]
	if len(n.children) > smallUnion {
		return p.probeHeap(n, target)
	}
	next := index.End
	for i := 0; i < len(n.active); {
		child := n.active[i]
		doc := p.seek(child, target)
		if doc == index.End {
			last := len(n.active) - 1
			n.active[i], n.active = n.active[last], n.active[:last]
			continue
		}
		if doc < next {
			next, n.current = doc, n.current[:0]
		}
		if doc == next {
			n.current = append(n.current, child)
		}
		if doc == target && n.firstOnly {
			break
		}
		i++
	}
	return next
}

func (p *Plan) probeHeap(n *node, target index.DocID) index.DocID {
	if n.floor == 0 {
		n.active = n.active[:0]
		for _, child := range n.children {
			if p.seek(child, target) != index.End {
				n.push(child)
			}
		}
	}
	for len(n.active) > 0 && n.active[0].floor < target {
		child := n.active[0]
		doc := p.seek(child, target)
		if last := len(n.active) - 1; doc == index.End {
			n.active[0], n.active = n.active[last], n.active[:last]
		}
		if n.sink(); doc == target && n.firstOnly {
			n.current = append(n.current, child)
			return target
		}
	}
	if len(n.active) == 0 {
		return index.End
	}
	n.collect(0, n.active[0].floor)
	return n.active[0].floor
}

func (n *node) push(child *node) {
	heap := append(n.active, child)
	i := len(heap) - 1
	for ; i > 0 && heap[(i-1)/2].floor > child.floor; i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i], n.active = child, heap
}

// sink moves the top of the heap down to its place.
func (n *node) sink() {
	heap, i := n.active, 0
	for below := 1; below < len(heap); below = 2*i + 1 {
		if below+1 < len(heap) && heap[below+1].floor < heap[below].floor {
			below++
		}
		if heap[below].floor >= heap[i].floor {
			return
		}
		heap[i], heap[below], i = heap[below], heap[i], below
	}
}

// collect adds to current the children from place i of the heap downwards that are at doc.
func (n *node) collect(i int, doc index.DocID) {
	if i >= len(n.active) || n.active[i].floor != doc {
		return
	}
	if n.current = append(n.current, n.active[i]); !n.firstOnly {
		n.collect(2*i+2, doc)
		n.collect(2*i+1, doc)
	}
}
