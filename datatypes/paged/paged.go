// Package paged is the array beneath filters and sketches: bytes of a fixed length, in pages that forks share.
package paged

import (
	"bytes"
	"errors"
	"math"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
)

// PageSize is how much a write after a fork copies. A number that is aligned to its size never crosses a page.
const PageSize = 4 << 10

// MaxLen is the length of the longest array. It keeps sums and products of lengths from overflowing; the budget is the real limit.
const MaxLen = min(1<<38, math.MaxInt/2)

// Errors of the types that are built on arrays.
var (
	ErrTooLarge = errors.New("the filter or sketch is too large")
	ErrDamaged  = errors.New("the filter or sketch is damaged")
)

// A Budget is asked before a filter takes more memory, and may refuse.
type Budget interface{ Reserve(bytes int) error }

type page [PageSize]byte

// zeroPage stands in for every page that nothing has written to.
var zeroPage page

// Bytes is an array that starts as zeros.
type Bytes struct {
	flat  []byte     // all of it, if that is no more than a page
	large *directory // otherwise
}

type directory struct {
	pages []*page
	owned []bool // whether each page is this array's alone
	len   int
}

// Make returns an array of n zeros, where n is at most MaxLen. A large one gets its pages as they are written to.
func Make(n int) Bytes {
	if n <= PageSize {
		return Bytes{flat: make([]byte, n)}
	}
	count := (n-1)/PageSize + 1
	d := &directory{make([]*page, count), make([]bool, count), n}
	for i := range d.pages {
		d.pages[i] = &zeroPage
	}
	return Bytes{large: d}
}

// Of returns a copy of b as an array.
func Of(b []byte) Bytes {
	a := Make(len(b))
	a.Store(0, b)
	return a
}

// Over returns an array whose bytes are b itself, which is at most a page.
func Over(b []byte) Bytes { return Bytes{flat: b} }

// Len is the length in bytes.
func (a *Bytes) Len() int {
	if a.large == nil {
		return len(a.flat)
	}
	return a.large.len
}

// SizeOf is the memory that arrays of n bytes take once every page exists. Counting it all from the start, as Redis
// does, means that an array which was granted can never outgrow the budget.
func SizeOf(n int) int {
	const perPage = 9
	return n + n/PageSize*perPage
}

// At returns byte i.
func (a *Bytes) At(i uint) byte {
	if a.large == nil {
		return a.flat[i]
	}
	return a.large.pages[i/PageSize][i%PageSize]
}

// From returns the bytes from i to the end of its page, to be read. The last page may go on past Len.
func (a *Bytes) From(i uint) []byte {
	if a.large == nil {
		return a.flat[i:]
	}
	return a.large.pages[i/PageSize][i%PageSize:]
}

// Edit is From, for bytes that are to be written to.
func (a *Bytes) Edit(i uint) []byte {
	d := a.large
	if d == nil {
		return a.flat[i:]
	}
	if !d.owned[i/PageSize] {
		d.own(i / PageSize)
	}
	return d.pages[i/PageSize][i%PageSize:]
}

func (d *directory) own(k uint) {
	p := new(page)
	if d.pages[k] != &zeroPage {
		*p = *d.pages[k]
	}
	d.pages[k], d.owned[k] = p, true
}

// Store copies b to offset i, where it must fit. A page that would not change is neither made nor copied.
func (a *Bytes) Store(i int, b []byte) {
	for len(b) > 0 {
		old := a.From(uint(i))
		n := min(len(old), len(b))
		if !bytes.Equal(old[:n], b[:n]) {
			copy(a.Edit(uint(i)), b[:n])
		}
		i, b = i+n, b[n:]
	}
}

// AppendTo appends the n bytes at offset i to dst.
func (a *Bytes) AppendTo(dst []byte, i, n int) []byte {
	for dst = slices.Grow(dst, n); n > 0; {
		piece := a.From(uint(i))
		piece = piece[:min(len(piece), n)]
		dst, i, n = append(dst, piece...), i+len(piece), n-len(piece)
	}
	return dst
}

// Page returns the page that starts at offset i, up to Len at most, to be read.
func (a *Bytes) Page(i int) []byte { return a.From(uint(i))[:min(PageSize, a.Len()-i)] }

// Untouched reports whether the page at offset i is known to be all zeros, without a look at it.
func (a *Bytes) Untouched(i int) bool {
	return a.large != nil && a.large.pages[i/PageSize] == &zeroPage
}

// Pages yields the whole array, a page at a time.
func (a *Bytes) Pages(yield func([]byte) bool) {
	for i := 0; i < a.Len() && yield(a.Page(i)); i += PageSize {
	}
}

// Digest gives d the contents.
func (a *Bytes) Digest(d datatypes.Digest) {
	for i := 0; i < a.Len(); i += PageSize {
		d.Ordered(a.Page(i))
	}
}

// Fork returns a writable copy in O(pages), and freezes the receiver without writing to it.
func (a *Bytes) Fork() Bytes {
	if d := a.large; d != nil {
		return Bytes{large: &directory{slices.Clone(d.pages), make([]bool, len(d.pages)), d.len}}
	}
	return Bytes{flat: bytes.Clone(a.flat)}
}
