package table

import "math/bits"

const segmentFill = segmentSlots * 11 / 16 // a segment splits at about three quarters

// Presize gives an empty table about the segments that n entries will need, which spares the splits on
// the way there. They must be added with Resize, since Compact would take the segments back.
func (t *Table) Presize(n int) {
	if t.count == 0 && n >= segmentFill/4 {
		t.shape(n)
	}
}

// NewFor is New for about n entries, under the same rule as Presize.
func NewFor(seed uint64, n int) *Table {
	t := &Table{hasher: newHasher(seed)}
	t.shape(n)
	return t
}

// shape replaces the directory with an empty one that suits n entries.
func (t *Table) shape(n int) {
	t.depth, t.slots, t.widest = uint8(bits.Len(uint(max(n-1, 0)/segmentFill))), 0, 0
	t.directory = make([]*segment, 1<<t.depth)
	for i := range t.directory {
		t.directory[i] = t.newSegment(min(slotsFor(n), segmentSlots), t.depth)
	}
}
