// Package arena holds values by number. It has functions where methods would be usual, since
// every package that can reach an Arena through a field would compile its methods again.
package arena

import (
	"iter"
	"slices"
)

const pageCells = 256 // in a page

// An Arena holds values by number, in pages that its forks share until one of them writes.
// It also remembers which values it owns: a fork owns none of those that it inherits, and so
// knows to copy what one points to before changing that. The zero Arena is empty.
type Arena[T any] struct {
	pages []page[T]
	open  []uint32 // the pages that have room
}

type page[T any] struct {
	cells  []cell[T]
	used   uint16
	vacant uint16 // one more than the first vacant cell, or 0
	owned  bool
}

type cell[T any] struct {
	value       T
	next        uint16 // as the page's vacant, while this cell is
	used, owned bool
}

// Get returns value i, which must not be written to.
func Get[T any](a *Arena[T], i uint32) *T { return &a.pages[i/pageCells].cells[i%pageCells].value }

// Has reports whether there is a value i.
func Has[T any](a *Arena[T], i uint32) bool {
	cells := a.pages[i/pageCells].cells
	return int(i%pageCells) < len(cells) && cells[i%pageCells].used
}

// Edit returns value i to be written to, until the next Add.
func Edit[T any](a *Arena[T], i uint32) *T { return &own(a, i/pageCells).cells[i%pageCells].value }

// Owns reports whether nothing else holds what value i points to.
func Owns[T any](a *Arena[T], i uint32) bool {
	p := &a.pages[i/pageCells]
	return p.owned && p.cells[i%pageCells].owned
}

// SetOwned changes what Owns reports.
func SetOwned[T any](a *Arena[T], i uint32, owned bool) {
	own(a, i/pageCells).cells[i%pageCells].owned = owned
}

func own[T any](a *Arena[T], i uint32) *page[T] {
	p := &a.pages[i]
	if !p.owned {
		unshare(p)
	}
	return p
}

func unshare[T any](p *page[T]) {
	p.cells, p.owned = slices.Clone(p.cells), true
	for i := range p.cells {
		p.cells[i].owned = false
	}
}

// Add stores a value and returns its number. Numbers are small, since they are used again.
func Add[T any](a *Arena[T], value T, owned bool) uint32 {
	if len(a.open) == 0 {
		a.open, a.pages = append(a.open, uint32(len(a.pages))), append(a.pages, page[T]{})
	}
	open := a.open[len(a.open)-1]
	p := own(a, open)
	if p.vacant == 0 {
		p.cells = append(p.cells, cell[T]{})
		p.vacant = uint16(len(p.cells))
	}
	i := p.vacant - 1
	p.vacant, p.cells[i] = p.cells[i].next, cell[T]{value: value, used: true, owned: owned}
	if p.used++; p.used == pageCells {
		a.open = a.open[:len(a.open)-1]
	}
	return open*pageCells + uint32(i)
}

// Remove forgets value i.
func Remove[T any](a *Arena[T], i uint32) {
	p := own(a, i/pageCells)
	if p.used == pageCells {
		a.open = append(a.open, i/pageCells)
	}
	p.cells[i%pageCells], p.vacant = cell[T]{next: p.vacant}, uint16(i%pageCells)+1
	// A page that never filled is kept, so that a few values that come and go make no garbage.
	if p.used--; p.used == 0 && len(p.cells) == pageCells {
		*p = page[T]{}
	}
}

// Numbers yields the number of every value, in order.
func Numbers[T any](a *Arena[T]) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for n := range a.pages {
			for i := range a.pages[n].cells {
				if a.pages[n].cells[i].used && !yield(uint32(n*pageCells+i)) {
					return
				}
			}
		}
	}
}

// Fork returns a writable copy and freezes a, in O(pages).
func Fork[T any](a *Arena[T]) Arena[T] {
	f := Arena[T]{slices.Clone(a.pages), slices.Clone(a.open)}
	for i := range f.pages {
		f.pages[i].owned = false
	}
	return f
}

// Many reports whether the arena has held more than a page of values.
func Many[T any](a *Arena[T]) bool { return len(a.pages) > 1 }
