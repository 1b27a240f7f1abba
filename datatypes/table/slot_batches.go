package table

// slotBatches reads the slots that a table has in use, in order. Whether a slot is in use is a
// coin toss, so it gathers them without a branch, and its users can thin them out in the same way.
type slotBatches struct {
	table  *Table
	place  int    // of the next segment in the directory
	unread []slot // in the last one
	n      int
	room   [256]slot
}

// next gathers another batch, and reports false if there is none.
func (b *slotBatches) next() bool {
	if len(b.unread) == 0 {
		if b.place == len(b.table.directory) {
			return false
		}
		seg := b.table.directory[b.place]
		b.unread = seg.slots
		b.place += 1 << (b.table.depth - seg.depth)
	}
	slots, n := b.unread[:min(len(b.unread), len(b.room))], 0
	for _, s := range slots {
		b.room[n] = s
		n += int(-uint64(s.ref()) >> 63)
	}
	b.unread, b.n = b.unread[len(slots):], n
	return true
}

func (b *slotBatches) used() []slot { return b.room[:b.n] }
