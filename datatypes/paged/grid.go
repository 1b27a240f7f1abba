package paged

import "github.com/understudy-db/understudy/internal/murmur"

// A Grid is the rows of a sketch, one after another. Each has one cell for an item, which a hash of its own chooses.
type Grid struct{ Width, Depth uint32 }

// Rows is how many rows Cells deals with at once.
const Rows = 8

// Cells returns the indexes of an item's cells in the rows from first on, as many as there are and room holds.
func (g Grid) Cells(room *[Rows]uint, item []byte, first uint) []uint {
	var sums [Rows]uint32
	murmur.Sums32(&sums, item, uint32(first))
	cells := room[:min(uint(g.Depth)-first, Rows)]
	for i := range cells {
		cells[i] = (first+uint(i))*uint(g.Width) + uint(sums[i]%g.Width)
	}
	return cells
}

// Length is the bytes that cells of a given size take, or -1 if there can be no such grid.
func (g Grid) Length(cellSize uint64) int {
	cells := uint64(g.Width) * uint64(g.Depth)
	if cells == 0 || cells > MaxLen/cellSize {
		return -1
	}
	return int(cells * cellSize)
}
