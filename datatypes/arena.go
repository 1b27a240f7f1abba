package datatypes

import "slices"

const arenaCells = 256 // in a page

// An Arena holds values by number, in pages that its forks share until one of them writes.
// It also remembers which values it owns: a fork owns none of those that it inherits, and so
// knows to copy what one points to before changing that. The zero Arena is empty.
type Arena[T any] struct {
	pages []arenaPage[T]
	open  []uint32 // the pages that have room
}

type arenaPage[T any] struct {
	cells  []arenaCell[T]
	used   uint16
	vacant uint16 // one more than the first vacant cell, or 0
	owned  bool
}

type arenaCell[T any] struct {
	value       T
	next        uint16 // as the page's vacant, while this cell is
	used, owned bool
}

// Get returns value i, which must not be written to.
func (a *Arena[T]) Get(i uint32) *T { return &a.pages[i/arenaCells].cells[i%arenaCells].value }

// Has reports whether there is a value i.
func (a *Arena[T]) Has(i uint32) bool {
	cells := a.pages[i/arenaCells].cells
	return int(i%arenaCells) < len(cells) && cells[i%arenaCells].used
}

// Edit returns value i to be written to, until the next Add.
func (a *Arena[T]) Edit(i uint32) *T { return &a.own(i / arenaCells).cells[i%arenaCells].value }

// Owns reports whether nothing else holds what value i points to.
func (a *Arena[T]) Owns(i uint32) bool {
	p := &a.pages[i/arenaCells]
	return p.owned && p.cells[i%arenaCells].owned
}

// SetOwned changes what Owns reports.
func (a *Arena[T]) SetOwned(i uint32, owned bool) {
	a.own(i / arenaCells).cells[i%arenaCells].owned = owned
}

func (a *Arena[T]) own(page uint32) *arenaPage[T] {
	p := &a.pages[page]
	if !p.owned {
		p.cells, p.owned = slices.Clone(p.cells), true
		for i := range p.cells {
			p.cells[i].owned = false
		}
	}
	return p
}

// Add stores a value and returns its number. Numbers are small, since they are used again.
func (a *Arena[T]) Add(value T, owned bool) uint32 {
	if len(a.open) == 0 {
		a.open, a.pages = append(a.open, uint32(len(a.pages))), append(a.pages, arenaPage[T]{})
	}
	page := a.open[len(a.open)-1]
	p := a.own(page)
	if p.vacant == 0 {
		p.cells = append(p.cells, arenaCell[T]{})
		p.vacant = uint16(len(p.cells))
	}
	i := p.vacant - 1
	p.vacant, p.cells[i] = p.cells[i].next, arenaCell[T]{value: value, used: true, owned: owned}
	if p.used++; p.used == arenaCells {
		a.open = a.open[:len(a.open)-1]
	}
	return page*arenaCells + uint32(i)
}

// Remove forgets value i.
func (a *Arena[T]) Remove(i uint32) {
	p := a.own(i / arenaCells)
	if p.used == arenaCells {
		a.open = append(a.open, i/arenaCells)
	}
	p.cells[i%arenaCells], p.vacant = arenaCell[T]{next: p.vacant}, uint16(i%arenaCells)+1
	// A page that never filled is kept, so that a few values that come and go make no garbage.
	if p.used--; p.used == 0 && len(p.cells) == arenaCells {
		*p = arenaPage[T]{}
	}
}

// Numbers yields the number of every value, in order.
func (a *Arena[T]) Numbers(yield func(uint32) bool) {
	for page := range a.pages {
		for i := range a.pages[page].cells {
			if a.pages[page].cells[i].used && !yield(uint32(page*arenaCells+i)) {
				return
			}
		}
	}
}

// Fork returns a writable copy and freezes a, in O(pages).
func (a *Arena[T]) Fork() Arena[T] {
	f := Arena[T]{slices.Clone(a.pages), slices.Clone(a.open)}
	for i := range f.pages {
		f.pages[i].owned = false
	}
	return f
}
