package table

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/understudy-db/understudy/datatypes/arena"
)

// A largeEntry has a page for its value alone, which can therefore pass to another key, or be lent.
type largeEntry struct {
	key     []byte // never written to
	data    []byte
	loans   *Loans // nil until it is first lent
	head    uint32 // if hasHead; see SetHead
	hasHead bool
}

func (e *largeEntry) size() int { return len(e.key) + cap(e.data) }

func (e *largeEntry) lent() bool { return e.loans != nil && e.loans.readers.Load() > 0 }

// number is a large entry's number in the arena.
func (r ref) number() uint32 { return uint32(r &^ largeRef) }

// Large reports whether the value found at p has a page to itself, as Move and Lend need.
func (p Pos) Large() bool { return p.ref&largeRef != 0 }

// Move removes the Large entry at p, and in O(1) makes its value that of a missing key in the same or another table.
func (t *Table) Move(p Pos, to *Table, key []byte) {
	moved, owned := *arena.Get(&t.heap.large, p.ref.number()), t.heap.owns(p.ref)
	moved.key = bytes.Clone(key)
	arena.SetOwned(&t.heap.large, p.ref.number(), false) // or its page would be kept as a spare
	t.Remove(p)
	p, _ = to.Find(key)
	p.ref = to.heap.adopt(moved, owned)
	to.link(&p)
}

// Loans counts the readers to whom a value is lent. Any goroutine may read its bytes until it calls Return.
type Loans struct{ readers atomic.Int32 }

// Return ends one loan.
func (l *Loans) Return() { l.readers.Add(-1) }

// Lend lends the Large value at p. From then on, Reclaim must precede any change to its bytes.
func (t *Table) Lend(p Pos) *Loans {
	e := arena.Edit(&t.heap.large, p.ref.number())
	if e.loans == nil {
		e.loans = new(Loans)
	}
	e.loans.readers.Add(1)
	return e.loans
}

// Reclaim leaves the page of the Large value at p to its borrowers, if it has any, so that Resize makes another.
func (t *Table) Reclaim(p Pos) {
	if large := &t.heap.large; arena.Get(large, p.ref.number()).lent() {
		arena.SetOwned(large, p.ref.number(), false)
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
	return h.adopt(largeEntry{key: bytes.Clone(key), data: value}, true), slices.Clip(value)
}

func (h *heap) adopt(e largeEntry, owned bool) ref {
	h.live += e.size()
	h.newHeads = h.newHeads || e.hasHead
	return largeRef | ref(arena.Add(&h.large, e, owned))
}

// A new page has to be cleared and is not in the cache, so the last few that were freed are kept, within a share of the table.
const (
	sparePages = 32
	spareShare = 16
)

func (h *heap) removeLarge(r ref) {
	e := arena.Get(&h.large, r.number())
	if h.live -= e.size(); h.owns(r) && !e.lent() {
		h.spare = append(h.spare, e.data)
	}
	arena.Remove(&h.large, r.number())
	kept, room := len(h.spare), h.live/spareShare
	for kept > max(len(h.spare)-sparePages, 0) && cap(h.spare[kept-1]) <= room {
		kept--
		room -= cap(h.spare[kept])
	}
	h.spare = slices.Delete(h.spare, 0, kept)
}

// Room is how long the Large value at p can become in place, or 0 if a loan or a fork shares its page.
func (t *Table) Room(p Pos) int {
	if e := arena.Get(&t.heap.large, p.ref.number()); t.Writable(p) && !e.lent() {
		return cap(e.data)
	}
	return 0
}
