package topk

import (
	"bytes"
	"slices"
)

// A heap has k entries, with the least count first. Which of several equal counts is expelled, and how they are
// listed, depends on their places, so entries move exactly as they do in Redis.
type heap struct {
	entries      []entry
	fingerprints []uint32 // of the entries, apart from them so that find is quick
	listed       int      // how many have a count
	held         int      // the capacity of all the items, and of spare
	spare        []byte   // the item last expelled, whose room the next one to enter takes
}

type entry struct {
	item  []byte // nil if the entry was never used
	count uint32
}

const entrySize = 36

func newHeap(k int) heap { return heap{entries: make([]entry, k), fingerprints: make([]uint32, k)} }

func (h *heap) size() int { return len(h.entries)*entrySize + h.held }

func (h *heap) least() uint32 { return h.entries[0].count }

// find returns item's place, or -1.
func (h *heap) find(item []byte, fingerprint uint32) int {
	for i, other := range h.fingerprints {
		if other == fingerprint && h.entries[i].item != nil && bytes.Equal(h.entries[i].item, item) {
			return i
		}
	}
	return -1
}

// offer records an item's count, unless that is below the least.
func (h *heap) offer(item []byte, fingerprint, count uint32) (expelled []byte, ok bool) {
	if count < h.least() {
		return nil, false
	}
	i := h.find(item, fingerprint)
	if i < 0 {
		i, expelled = 0, h.entries[0].item
		h.entries[0].item, h.fingerprints[0] = h.keep(item), fingerprint
		h.spare = expelled
	}
	h.setCount(i, count)
	h.sink(i)
	return expelled, expelled != nil
}

func (h *heap) setCount(i int, count uint32) {
	h.listed += int(min(count, 1)) - int(min(h.entries[i].count, 1))
	h.entries[i].count = count
}

// keep returns a copy of item that is not nil. It uses spare up.
func (h *heap) keep(item []byte) []byte {
	const slack = 32
	room := h.spare
	if room == nil || cap(room) < len(item) || cap(room) > 2*len(item)+slack {
		room = make([]byte, 0, len(item)|15+1)
		h.held += cap(room) - cap(h.spare)
	}
	h.spare = nil
	return append(room[:0], item...)
}

// sink moves entry i down to its place. Its first step passes an equal count too.
func (h *heap) sink(i int) {
	e := h.entries
	for start := i; 2*i+1 < len(e); {
		child := 2*i + 1
		if child+1 < len(e) && e[child+1].count < e[child].count {
			child++
		}
		if e[child].count > e[i].count || e[child].count == e[i].count && i != start {
			return
		}
		e[i], e[child] = e[child], e[i]
		h.fingerprints[i], h.fingerprints[child] = h.fingerprints[child], h.fingerprints[i]
		i = child
	}
}

func (h *heap) fork() heap {
	fork := heap{entries: slices.Clone(h.entries), fingerprints: slices.Clone(h.fingerprints), listed: h.listed}
	for i, e := range fork.entries {
		if e.item != nil {
			fork.entries[i].item = fork.keep(e.item)
		}
	}
	return fork
}

// List yields the top items and their counts, highest first.
func (s *Sketch) List(yield func(item []byte, count uint32) bool) {
	var few [128]uint64
	order := slices.Grow(few[:0], s.top.listed)
	for i, e := range s.top.entries {
		if e.count > 0 {
			order = append(order, uint64(^e.count)<<32|uint64(i))
		}
	}
	slices.Sort(order)
	for _, key := range order {
		if e := s.top.entries[uint32(key)]; !yield(e.item, e.count) {
			return
		}
	}
}
