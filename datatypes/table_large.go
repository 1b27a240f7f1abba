package datatypes

import (
	"bytes"
	"slices"
	"sync/atomic"
)

// A largeEntry has a page for its value alone, which can therefore pass to another key, or be lent.
type largeEntry struct {
	key     []byte        // never written to
	page                  // its data is nil while the place is vacant
	readers *atomic.Int32 // of its loans; nil until it is first lent
}

func (e *largeEntry) size() int { return len(e.key) + cap(e.data) }

func (e *largeEntry) lent() bool { return e.readers != nil && e.readers.Load() > 0 }

func (h *heap) largeAt(r ref) *largeEntry { return &h.large[r&^largeRef] }

// Large reports whether the value found at p has a page to itself, as Move and Lend need.
func (p Pos) Large() bool { return p.ref&largeRef != 0 }

// Move removes the Large entry at p, and in O(1) makes its value that of a missing key in the same or another table.
func (t *Table) Move(p Pos, to *Table, key []byte) {
	held := t.heap.largeAt(p.ref)
	moved := largeEntry{bytes.Clone(key), held.page, held.readers}
	held.owned = false
	t.Remove(p)
	to.adopt(moved)
}

func (t *Table) adopt(e largeEntry) {
	p, _ := t.Find(e.key)
	p.ref = t.heap.adopt(e)
	t.link(&p)
}

// A Loan is bytes of a value that any goroutine may read until it returns them.
type Loan struct {
	Bytes   []byte
	readers *atomic.Int32
}

// Return ends the loan.
func (l Loan) Return() { l.readers.Add(-1) }

// Lend lends part of the Large value at p. From then on, Reclaim must precede any change to those bytes.
func (t *Table) Lend(p Pos, part []byte) Loan {
	e := t.heap.largeAt(p.ref)
	if e.readers == nil {
		e.readers = new(atomic.Int32)
	}
	e.readers.Add(1)
	return Loan{part, e.readers}
}

// Reclaim leaves the page of the Large value at p to its borrowers, if it has any, so that Resize makes another.
func (t *Table) Reclaim(p Pos) {
	if e := t.heap.largeAt(p.ref); e.lent() {
		e.owned = false
	}
}

func (h *heap) addLarge(key []byte, n, growth int) (ref, []byte) {
	var value []byte
	if i := slices.IndexFunc(h.spare, func(b []byte) bool { return n+growth <= cap(b) && cap(b) <= n+growth+n/4 }); i >= 0 {
		value = h.spare[i][:n]
		h.spare = slices.Delete(h.spare, i, i+1)
	} else {
		value = slices.Grow([]byte{}, n+growth)[:n]
	}
	return h.adopt(largeEntry{key: bytes.Clone(key), page: page{value, true}}), slices.Clip(value)
}

func (h *heap) adopt(e largeEntry) ref {
	r := largeRef | ref(len(h.large))
	if last := len(h.vacant) - 1; last >= 0 {
		r, h.vacant = h.vacant[last], h.vacant[:last]
	} else {
		h.large = append(h.large, largeEntry{})
	}
	*h.largeAt(r) = e
	h.live += e.size()
	return r
}

// A new page has to be cleared and is not in the cache, so the last few that were freed are kept, within a share of the table.
const (
	sparePages = 8
	spareShare = 16
)

func (h *heap) removeLarge(r ref) {
	e := h.largeAt(r)
	if h.live -= e.size(); e.owned && !e.lent() {
		h.spare = append(h.spare, e.data)
	}
	*e, h.vacant = largeEntry{}, append(h.vacant, r)
	kept, room := len(h.spare), h.live/spareShare
	for kept > max(len(h.spare)-sparePages, 0) && cap(h.spare[kept-1]) <= room {
		kept--
		room -= cap(h.spare[kept])
	}
	h.spare = slices.Delete(h.spare, 0, kept)
}
