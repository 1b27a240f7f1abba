// Package rows is an array of equally long rows, in pages that forks share.
// As in package arena, it has functions where methods would be usual.
package rows

import (
	"math/bits"
	"slices"
	"unsafe"
)

const pageBytes = 16 << 10 // at most, unless one row is longer

// An Array holds rows that are numbered from 0 with no gaps. T should hold no pointers.
type Array[T any] struct {
	pages    []page[T]
	width    int
	shift    uint8 // a page has 1<<shift rows
	count    uint32
	capacity int // of all the pages, in cells
}

type page[T any] struct {
	cells []T
	owned bool
}

// New returns an empty array whose rows have width cells.
func New[T any](width int) Array[T] {
	var cell T
	fitting := max(1, pageBytes/(width*int(unsafe.Sizeof(cell))))
	return Array[T]{width: width, shift: uint8(bits.Len(uint(fitting)) - 1)}
}

// Len counts the rows.
func Len[T any](a *Array[T]) uint32 { return a.count }

// Size is the number of bytes held.
func Size[T any](a *Array[T]) int {
	var cell T
	return a.capacity*int(unsafe.Sizeof(cell)) + cap(a.pages)*int(unsafe.Sizeof(page[T]{}))
}

// From returns row i and the rest of its page, which must not be written to.
func From[T any](a *Array[T], i uint32) []T {
	shift := a.shift & 31
	return a.pages[i>>shift].cells[int(i&(1<<shift-1))*a.width:]
}

// Get returns row i, which must not be written to.
func Get[T any](a *Array[T], i uint32) []T { return From(a, i)[:a.width] }

// Edit returns row i to be written to, until the next Append. What Get gave for the rows of its page may go stale.
func Edit[T any](a *Array[T], i uint32) []T {
	if p := &a.pages[i>>a.shift]; !p.owned {
		reallocate(a, p, len(p.cells))
	}
	return Get(a, i)
}

func reallocate[T any](a *Array[T], p *page[T], room int) {
	cells := append(slices.Grow([]T(nil), room), p.cells...) // Grow shows what the allocator rounds up to
	a.capacity += cap(cells) - cap(p.cells)
	p.cells, p.owned = cells, true
}

// Append adds a row of zeros, and returns it to be written to.
func Append[T any](a *Array[T]) []T {
	if int(a.count>>a.shift) == len(a.pages) {
		a.pages = append(a.pages, page[T]{})
	}
	p := &a.pages[a.count>>a.shift]
	used := len(p.cells)
	if !p.owned || used+a.width > cap(p.cells) {
		room := a.width << a.shift
		if len(a.pages) == 1 { // a small array pays only for what it holds
			room = min(room, used+used/2+a.width)
		}
		reallocate(a, p, room)
	}
	a.count++
	p.cells = p.cells[:used+a.width]
	clear(p.cells[used:])
	return p.cells[used:]
}

// Remove overwrites row i with the last row, and drops that.
func Remove[T any](a *Array[T], i uint32) {
	if a.count--; i != a.count {
		copy(Edit(a, i), Get(a, a.count))
	}
	last := len(a.pages) - 1
	p := &a.pages[last]
	if p.cells = p.cells[:len(p.cells)-a.width]; len(p.cells) > 0 {
		return
	}
	a.capacity -= cap(p.cells)
	if *p, a.pages = (page[T]{}), a.pages[:last]; last < cap(a.pages)/4 {
		a.pages = slices.Clone(a.pages)
	}
}

// Fork returns a writable copy and freezes a, in O(pages).
func Fork[T any](a *Array[T]) Array[T] {
	f := *a
	f.pages = slices.Clone(a.pages)
	for i := range f.pages {
		f.pages[i].owned = false
	}
	return f
}
