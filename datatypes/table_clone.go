package datatypes

// clone returns a copy that shares nothing with t, which unlike after Fork may still be changed. It costs O(bytes).
func (t *Table) clone() *Table {
	c := t.Fork()
	for place := 0; place < len(c.directory); {
		seg := c.ownSegment(uint32(uint64(place) << 32 >> c.depth))
		place += 1 << (c.depth - seg.depth)
	}
	for _, pages := range [...][]page{c.heap.small, c.heap.large} {
		for i := range pages {
			if pages[i].data != nil {
				pages[i].own()
			}
		}
	}
	return c
}
