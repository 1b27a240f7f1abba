package table

import (
	"math/bits"
)

// A table gives memory back a little at a time, so that no change waits for all of it.
//
// Once the heap has too many freed blocks, its pages are marked old and its free lists are
// dropped. Each later change moves a few entries out of the old pages, and a page is let go when it
// has been passed. Moving leaves the old bytes alone, so a slice of a value stays readable.
// A segment that has become sparse is narrowed by the removal that made it so.

// One call of Compact may pass compactWork freed blocks, or move an entry for every moveCost of them.
const (
	compactWork = 64
	moveCost    = 8
)

// Compact does a small, fixed amount of tidying if any is due, and reports whether it did. Users of
// Resize and Remove call it when they hold no Pos. moved, unless nil, is told of each entry that moves.
func (t *Table) Compact(moved func(from, to Pos)) bool {
	h := &t.heap
	if h.oldEnd == 0 && !h.wasteful() && t.count >= len(t.directory)-1 {
		return false
	}
	t.compact(moved)
	return true
}

// wasteful reports whether the freed blocks are worth moving every entry for. Far fewer are
// if the heap has had to grow in spite of them, as when entries grow and leave sizes that no other needs.
func (h *heap) wasteful() bool {
	tolerated := h.live
	if h.grown {
		h.grown, tolerated = false, h.live/4
	}
	return h.idle > tolerated+4*pageSize
}

func (t *Table) compact(moved func(from, to Pos)) {
	h := &t.heap
	if t.count < len(t.directory)-1 {
		t.shrinkDirectory()
		return
	}
	if h.oldEnd == 0 {
		h.old, h.oldEnd = pageRef(0), pageRef(len(h.small))
		h.free, h.idle, h.open, h.vacant = nil, 0, 0, nil
	}
	for work := compactWork; work > 0 && h.old < h.oldEnd; work-- {
		page, at := h.old.page(), h.old.offset()
		data := h.small[page].data
		if at < len(data) {
			size, free := blockSize(data[at:])
			if !free {
				work -= moveCost - 1
				t.move(h.old, size, moved)
			}
			at += size
		}
		if h.old = pageRef(page) + ref(at/blockAlign); at == len(data) {
			h.old, h.vacant = pageRef(page+1), append(h.vacant, uint32(page))
			h.small[page] = heapPage{}
		}
	}
	if h.old == h.oldEnd {
		h.old, h.oldEnd = 0, 0
	}
}

func (t *Table) move(r ref, size int, moved func(from, to Pos)) {
	key, old := t.heap.entry(r)
	from, _ := t.Find(key)
	to := from
	var value []byte
	to.ref, value = t.heap.add(key, len(old))
	t.heap.copyValue(value, r)
	t.heap.live -= size
	t.ownSegment(to.hash).slots[to.index] = newSlot(to.hash, to.ref)
	if moved != nil {
		moved(from, to)
	}
}

// sparse reports whether a segment should be narrowed. A small table has slack, so that filling and emptying it makes no garbage.
func (s *segment) sparse() bool {
	return len(s.slots) > 16*int(s.count)+max(256>>s.depth, 2*firstSlots)
}

func slotsFor(entries int) int { return max(firstSlots, 1<<bits.Len(uint(2*entries))) }

func (t *Table) narrow(seg *segment, hash uint32) {
	t.respread(seg, hash, slotsFor(int(seg.count)))
	if len(seg.slots) < t.widest {
		return
	}
	// The search starts here because removals in the order of a scan leave the next segment as wide.
	t.widest = 0
	for i, from := 0, t.place(hash); i < len(t.directory) && t.widest < len(seg.slots); i++ {
		t.widest = max(t.widest, len(t.directory[(from+i)&(len(t.directory)-1)].slots))
	}
}

// shrinkDirectory is for a table with fewer entries than its directory has places, about a thousandth of what it once had.
func (t *Table) shrinkDirectory() {
	slots, batch := make([]slot, 0, t.count), slotBatches{table: t}
	for batch.next() {
		slots = append(slots, batch.used()...)
	}
	t.count = 0
	t.shape(len(slots))
	for _, s := range slots {
		t.link(&Pos{s.hash(), s.ref(), t.directory[t.place(s.hash())].seek(s.hash())})
	}
}
