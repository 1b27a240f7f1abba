// Package countmin is the count-min sketch of CMS.INCRBY (Cormode and Muthukrishnan, 2005), with Redis's hashes.
//
// Each row has one counter for an item, which other items share. The least of them is the estimate.
package countmin

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/paged"
)

// Type is the type of count-min sketches.
var Type = &datatypes.Type{Name: "CMSk-TYPE", KeepEmpty: true, NoCopy: true, New: func() datatypes.Value { return new(Sketch) }}

// MaxCount is where a counter stops.
const MaxCount = math.MaxUint32

const counterSize = 4

// A Sketch is a count-min sketch.
type Sketch struct {
	paged.Grid
	counters paged.Bytes // low byte first
	total    uint64      // of all increments; it may wrap
}

// New returns an empty sketch.
func New(budget paged.Budget, grid paged.Grid) (*Sketch, error) {
	n := grid.Length(counterSize)
	if n < 0 {
		return nil, paged.ErrTooLarge
	} else if err := budget.Reserve(n); err != nil {
		return nil, err
	}
	return &Sketch{Grid: grid, counters: paged.Make(n)}, nil
}

// Assemble returns the sketch that has these counters, unless they are too many or too few.
func Assemble(grid paged.Grid, total uint64, counters []byte) (*Sketch, error) {
	if grid.Length(counterSize) != len(counters) {
		return nil, paged.ErrDamaged
	}
	return &Sketch{grid, paged.Of(counters), total}, nil
}

// Total is the sum of all the increments.
func (s *Sketch) Total() uint64 { return s.total }

// Counters returns the counters as files hold them, to be read.
func (s *Sketch) Counters() *paged.Bytes { return &s.counters }

// Add adds n, which is below 2^63, to item's count and returns the new estimate.
func (s *Sketch) Add(item []byte, n uint64) uint32 {
	var room [paged.Rows]uint
	least := uint32(MaxCount)
	for row := uint(0); row < uint(s.Depth); row += paged.Rows {
		for _, cell := range s.Cells(&room, item, row) {
			counter := s.counters.Edit(cell * counterSize)
			count := uint32(min(uint64(binary.LittleEndian.Uint32(counter))+n, MaxCount))
			binary.LittleEndian.PutUint32(counter, count)
			least = min(least, count)
		}
	}
	s.total += n
	return least
}

// Count estimates item's count. It is never too low.
func (s *Sketch) Count(item []byte) uint32 {
	var room [paged.Rows]uint
	least := uint32(MaxCount)
	for row := uint(0); row < uint(s.Depth); row += paged.Rows {
		for _, cell := range s.Cells(&room, item, row) {
			least = min(least, binary.LittleEndian.Uint32(s.counters.From(cell*counterSize)))
		}
	}
	return least
}

// Type is Type.
func (*Sketch) Type() *datatypes.Type { return Type }

// Encoding is that of any module's value.
func (*Sketch) Encoding() string { return "raw" }

// Len is Total.
func (s *Sketch) Len() int { return int(min(s.total, math.MaxInt)) }

// Size estimates the bytes held.
func (s *Sketch) Size() int {
	const sketchSize = 48
	return sketchSize + paged.SizeOf(s.counters.Len())
}

// Fork returns a writable copy.
func (s *Sketch) Fork() datatypes.Value { return &Sketch{s.Grid, s.counters.Fork(), s.total} }

// Elements yields a summary, since the items themselves are not kept.
func (s *Sketch) Elements(yield func(words [][]byte) bool) {
	yield(bytes.Fields(fmt.Appendf(nil, "width %d depth %d count %d", s.Width, s.Depth, s.total)))
}

// Digest gives d the figures and the counters.
func (s *Sketch) Digest(d datatypes.Digest) {
	datatypes.DigestInOrder(d, s)
	s.counters.Digest(d)
}
