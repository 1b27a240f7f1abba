package datatypes

import "math/bits"

// presize gives an empty table about the segments that n entries will need, which spares the splits on
// the way there. They must be added with Resize, since Compact would take the segments back.
func (t *Table) presize(n int) {
	const fill = segmentSlots * 11 / 16 // a segment splits at about three quarters
	if t.count > 0 || n < fill/2 {
		return
	}
	t.depth, t.slots = uint8(bits.Len(uint((n-1)/fill))), 0
	t.directory = make([]*segment, 1<<t.depth)
	for i := range t.directory {
		t.directory[i] = t.newSegment(segmentSlots, t.depth)
	}
}
