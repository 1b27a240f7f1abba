package table

import "github.com/understudy-db/understudy/datatypes/arena"

// Clone returns a copy that shares nothing with t, which unlike after Fork may still be changed. It costs O(bytes).
// SetHead must never have been used.
func (t *Table) Clone() *Table {
	c := t.Fork()
	for place := 0; place < len(c.directory); {
		seg := c.ownSegment(uint32(uint64(place) << 32 >> c.depth))
		place += 1 << (c.depth - seg.depth)
	}
	for i := range c.heap.small {
		c.heap.small[i].own()
	}
	for i := range arena.Numbers(&c.heap.large) {
		e := arena.Edit(&c.heap.large, i)
		e.data = append(make([]byte, 0, cap(e.data)), e.data...)
		arena.SetOwned(&c.heap.large, i, true)
	}
	return c
}
