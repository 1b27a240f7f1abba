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
	"github.com/understudy-db/understudy/internal/murmur"
)

// Type is the type of count-min sketches.
var Type = &datatypes.Type{Name: "CMSk-TYPE", KeepEmpty: true, NoCopy: true, New: func() datatypes.Value { return new(Sketch) }}

// MaxCount is where a counter stops.
const MaxCount = math.MaxUint32

const counterSize = 4

// A Sketch is a count-min sketch.
type Sketch struct {
	counters     paged.Bytes // row by row, low byte first
	width, depth uint32
	total        uint64 // of all increments; it may wrap
}

// lengthOf is the bytes that the counters take, or -1 if there can be no such sketch.
func lengthOf(width, depth uint64) int {
	if width == 0 || depth == 0 || width|depth > math.MaxUint32 || width > paged.MaxLen/counterSize/depth {
		return -1
	}
	return int(width * depth * counterSize)
}

// New returns an empty sketch.
func New(budget paged.Budget, width, depth uint64) (*Sketch, error) {
	n := lengthOf(width, depth)
	if n < 0 {
		return nil, paged.ErrTooLarge
	} else if err := budget.Reserve(n); err != nil {
		return nil, err
	}
	return &Sketch{counters: paged.Make(n), width: uint32(width), depth: uint32(depth)}, nil
}

// Assemble returns the sketch that has these counters, unless they are too many or too few.
func Assemble(width, depth, total uint64, counters []byte) (*Sketch, error) {
	if lengthOf(width, depth) != len(counters) {
		return nil, paged.ErrDamaged
	}
	return &Sketch{paged.Of(counters), uint32(width), uint32(depth), total}, nil
}

// Width is the number of counters in a row.
func (s *Sketch) Width() int { return int(s.width) }

// Depth is the number of rows.
func (s *Sketch) Depth() int { return int(s.depth) }

// Total is the sum of all the increments.
func (s *Sketch) Total() uint64 { return s.total }

// Counters returns the counters as files hold them, to be read.
func (s *Sketch) Counters() *paged.Bytes { return &s.counters }

func (s *Sketch) offset(item []byte, row uint32) uint {
	return (uint(row)*uint(s.width) + uint(murmur.Sum32(item, row)%s.width)) * counterSize
}

// Add adds n, which is below 2^63, to item's count and returns the new estimate.
func (s *Sketch) Add(item []byte, n uint64) uint32 {
	least := uint32(MaxCount)
	for row := range s.depth {
		counter := s.counters.Edit(s.offset(item, row))
		count := uint32(min(uint64(binary.LittleEndian.Uint32(counter))+n, MaxCount))
		binary.LittleEndian.PutUint32(counter, count)
		least = min(least, count)
	}
	s.total += n
	return least
}

// Count estimates item's count. It is never too low.
func (s *Sketch) Count(item []byte) uint32 {
	least := uint32(MaxCount)
	for row := range s.depth {
		least = min(least, binary.LittleEndian.Uint32(s.counters.From(s.offset(item, row))))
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
func (s *Sketch) Fork() datatypes.Value { return &Sketch{s.counters.Fork(), s.width, s.depth, s.total} }

// Elements yields a summary, since the items themselves are not kept.
func (s *Sketch) Elements(yield func(words [][]byte) bool) {
	yield(bytes.Fields(fmt.Appendf(nil, "width %d depth %d count %d", s.width, s.depth, s.total)))
}

// Digest gives d the figures and the counters.
func (s *Sketch) Digest(d datatypes.Digest) {
	datatypes.DigestInOrder(d, s)
	s.counters.Digest(d)
}
