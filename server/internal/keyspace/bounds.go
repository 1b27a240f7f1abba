package keyspace

import (
	"cmp"
	"math"
	"slices"

	"github.com/understudy-db/understudy/datatypes/table"
)

// never is the deadline of what has none.
const never = math.MaxInt64

// bounds maps each page of entries to a time, by default never, and finds the page with the soonest.
// It is a radix tree on the page's ID in which a branch holds the soonest time under each child.
// A fork costs O(1): a tree writes only to nodes of its own generation, and copies the others first.
type bounds struct {
	root       *boundsNode
	shift      uint8 // of the bits of an ID that pick among the root's children
	generation uint32
}

const (
	boundsBits  = 5
	boundsWidth = 1 << boundsBits
)

type boundsNode struct {
	times      [boundsWidth]int64
	children   *[boundsWidth]*boundsNode // nil in a leaf
	generation uint32
}

func (b *bounds) fork() bounds { return bounds{b.root, b.shift, b.generation + 1} }

func (b *bounds) get(page table.PageID) int64 {
	n := b.root
	if page>>b.shift >= boundsWidth {
		return never
	}
	for shift := b.shift; n != nil && shift > 0; shift -= boundsBits {
		n = n.children[page>>shift%boundsWidth]
	}
	if n == nil {
		return never
	}
	return n.times[page%boundsWidth]
}

func (b *bounds) set(page table.PageID, at int64) {
	for page>>b.shift >= boundsWidth {
		b.shift += boundsBits
		if old := b.root; old != nil {
			b.root = b.own(nil, b.shift)
			b.root.children[0], b.root.times[0] = old, slices.Min(old.times[:])
		}
	}
	b.root = b.setUnder(b.root, b.shift, page, at)
}

func (b *bounds) setUnder(n *boundsNode, shift uint8, page table.PageID, at int64) *boundsNode {
	n = b.own(n, shift)
	i := page >> shift % boundsWidth
	if shift > 0 {
		if n.children[i] = b.setUnder(n.children[i], shift-boundsBits, page, at); at > n.times[i] {
			at = slices.Min(n.children[i].times[:])
		}
	}
	n.times[i] = at
	return n
}

// own returns n ready to be written to, or for nil a node with no times.
func (b *bounds) own(n *boundsNode, shift uint8) *boundsNode {
	if n != nil && n.generation == b.generation {
		return n
	}
	own := &boundsNode{generation: b.generation}
	if shift > 0 {
		own.children = new([boundsWidth]*boundsNode)
	}
	if n == nil {
		for i := range own.times {
			own.times[i] = never
		}
	} else if own.times = n.times; shift > 0 {
		*own.children = *n.children
	}
	return own
}

// soonest returns the least time, or never.
func (b *bounds) soonest() int64 {
	if b.root == nil {
		return never
	}
	return slices.Min(b.root.times[:])
}

// first returns the first page whose time is at, which must be the soonest.
func (b *bounds) first(at int64) (page table.PageID) {
	for n := b.root; ; {
		i := slices.Index(n.times[:], at)
		if page = page*boundsWidth + table.PageID(i); n.children == nil {
			return page
		}
		n = n.children[i]
	}
}

// pages yields the pages that have a time: the soonest first, and then roughly in order.
func (b *bounds) pages(yield func(table.PageID) bool) {
	if b.root != nil {
		b.root.pages(0, yield)
	}
}

func (n *boundsNode) pages(prefix table.PageID, yield func(table.PageID) bool) bool {
	order := make([]int, 0, boundsWidth)
	for i, at := range n.times {
		if at != never {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(n.times[i], n.times[j]) })
	for _, i := range order {
		page := prefix*boundsWidth + table.PageID(i)
		if n.children == nil && !yield(page) || n.children != nil && !n.children[i].pages(page, yield) {
			return false
		}
	}
	return true
}
