package datatypes

// clone returns a copy that shares nothing with t, which unlike after Fork may still be changed. It costs O(bytes).
func (t *Table) clone() *Table {
	c := t.Fork()
	for place := 0; place < len(c.directory); {
		seg := c.ownSegment(uint32(uint64(place) << 32 >> c.depth))
		place += 1 << (c.depth - seg.depth)
	}
	for i := range c.heap.small {
		c.heap.small[i].own()
	}
	for i := range c.heap.large {
		if large := &c.heap.large[i]; large.data != nil {
			large.own()
		}
	}
	return c
}
