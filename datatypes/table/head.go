package table

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/understudy-db/understudy/datatypes/arena"
)

// A value's head is its first four bytes. The keyspace keeps the time of a key's last use there,
// which even a read changes, and a read must not copy a page that a snapshot shares. So a new head
// in a shared page is kept beside it, and is written into the entry only when that is copied anyway.
const headSize = 4

// A sharing marks a page that a frozen table also reads, and holds its new heads.
type sharing struct {
	heads      []uint32 // one for each entry, in order; nil if none has changed
	generation uint32   // of the one heap that may write to heads

	// An entry's place in heads is the number of entries that start before it.
	starts [pageSize / minBlock / 64]uint64
	before [pageSize / minBlock / 64]uint16
}

// unchanged is the sharing of every page with no new head. It is never written to.
var unchanged sharing

func (s *sharing) head(offset int) *uint32 {
	word, bit := offset/minBlock/64, offset/minBlock%64
	return &s.heads[int(s.before[word])+bits.OnesCount64(s.starts[word]&(1<<bit-1))]
}

func newSharing(data []byte) *sharing {
	var room [pageSize / minBlock]uint32
	s, heads := new(sharing), room[:0]
	for at := range entryOffsets(data) {
		_, value, _ := layout(data[at:])
		heads = append(heads, binary.LittleEndian.Uint32(data[at+value:]))
		s.starts[at/minBlock/64] |= 1 << (at / minBlock % 64)
	}
	for i := 1; i < len(s.starts); i++ {
		s.before[i] = s.before[i-1] + uint16(bits.OnesCount64(s.starts[i-1]))
	}
	s.heads = slices.Clone(heads)
	return s
}

// writeHeads puts the new heads into a copy of the page.
func (s *sharing) writeHeads(data []byte) {
	if s.heads == nil {
		return
	}
	for at := range entryOffsets(data) {
		_, value, _ := layout(data[at:])
		binary.LittleEndian.PutUint32(data[at+value:], *s.head(at))
	}
}

// newHead returns an entry's head if that may differ from the start of its value.
func (h *heap) newHead(r ref) (uint32, bool) {
	if r&largeRef != 0 {
		e := arena.Get(&h.large, r.number())
		return e.head, e.hasHead
	}
	if s := h.small[r.page()].shared; s != nil && s.heads != nil {
		return *s.head(r.offset()), true
	}
	return 0, false
}

// copyValue fills to from the start of an entry's value.
func (h *heap) copyValue(to []byte, r ref) {
	_, value := h.entry(r)
	if copy(to, value) >= headSize {
		if head, ok := h.newHead(r); ok {
			binary.LittleEndian.PutUint32(to, head)
		}
	}
}

// NewHead returns the head of the value found at p, if that may differ from its first four bytes.
func (t *Table) NewHead(p Pos) (uint32, bool) {
	if !t.heap.newHeads {
		return 0, false
	}
	return t.heap.newHead(p.ref)
}

// SetHead changes the head of the value found at p, and never copies or moves the value.
// Every value in the table must be at least four bytes long.
func (t *Table) SetHead(p Pos, head uint32) {
	h := &t.heap
	if h.owns(p.ref) {
		_, value := h.entry(p.ref)
		binary.LittleEndian.PutUint32(value, head)
		return
	}
	h.newHeads = true
	if p.Large() {
		e := arena.Edit(&h.large, p.ref.number())
		e.head, e.hasHead = head, true
		return
	}
	page := &h.small[p.ref.page()]
	if s := page.shared; s.heads == nil {
		page.shared = newSharing(page.data)
	} else if s.generation != h.generation {
		page.shared = &sharing{heads: slices.Clone(s.heads), starts: s.starts, before: s.before}
	}
	page.shared.generation = h.generation
	*page.shared.head(p.ref.offset()) = head
}
