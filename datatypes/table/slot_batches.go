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

// seek makes the next batch start at the first slot whose hash is not below hash.
func (b *slotBatches) seek(hash uint32) {
	place := b.table.place(hash)
	seg := b.table.directory[place]
	b.unread, b.place = seg.slots[seg.seek(hash):], place|(1<<(b.table.depth-seg.depth)-1)+1
}

// next gathers another batch, and reports false if there is none.
func (b *slotBatches) next() bool { return b.take(len(b.room)) }

// take is next, but looks at no more than so many slots.
func (b *slotBatches) take(most int) bool {
	if len(b.unread) == 0 {
		if b.place == len(b.table.directory) {
			return false
		}
		seg := b.table.directory[b.place]
		b.unread = seg.slots
		b.place += 1 << (b.table.depth - seg.depth)
	}
	slots, n := b.unread[:min(len(b.unread), len(b.room), most)], 0
	for _, s := range slots {
		b.room[n] = s
		n += int(-uint64(s.ref()) >> 63)
	}
	b.unread, b.n = b.unread[len(slots):], n
	return true
}

func (b *slotBatches) used() []slot { return b.room[:b.n] }
