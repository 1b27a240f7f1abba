package topk

import (
	"encoding/binary"

	"github.com/understudy-db/understudy/datatypes/paged"
)

// Files hold the heap as it lay in Redis's memory, and its items afterwards. An entry is, low byte first:
//
//	fingerprint (4), the item's length (4), a pointer (8), count (4), padding (4)
//
// Redis ignores the padding, so that of the first entry holds the state of our random numbers.
const (
	savedEntrySize = 24
	countOffset    = 16
	stateOffset    = 20
)

// Buckets returns the buckets as files hold them, to be read.
func (s *Sketch) Buckets() *paged.Bytes { return &s.buckets }

// SavedHeap returns the heap as files hold it.
func (s *Sketch) SavedHeap() []byte {
	le, saved := binary.LittleEndian, make([]byte, len(s.top.entries)*savedEntrySize)
	for i, e := range s.top.entries {
		b := saved[i*savedEntrySize:]
		le.PutUint32(b, s.top.fingerprints[i])
		le.PutUint32(b[4:], uint32(len(e.item)))
		le.PutUint32(b[countOffset:], e.count)
	}
	le.PutUint32(saved[stateOffset:], s.decay.state)
	return saved
}

// Item returns the item of entry i of SavedHeap.
func (s *Sketch) Item(i int) []byte { return s.top.entries[i].item }

// Assemble returns the sketch that has these buckets, which it keeps, and this heap, unless their sizes are wrong.
// It then calls nextItem for each entry.
func Assemble(shape Shape, buckets paged.Bytes, saved []byte, nextItem func() []byte) (*Sketch, error) {
	if shape.length() != buckets.Len() || len(saved) != int(shape.K)*savedEntrySize {
		return nil, paged.ErrDamaged
	}
	le, top := binary.LittleEndian, newHeap(int(shape.K))
	chance := newDecay(shape.Decay, le.Uint32(saved[stateOffset:]))
	for i := range top.entries {
		b := saved[i*savedEntrySize:]
		top.fingerprints[i] = le.Uint32(b)
		top.setCount(i, le.Uint32(b[countOffset:]))
	}
	for i := range top.entries {
		// An unused entry is saved as the empty item is, but has no fingerprint.
		if item := nextItem(); len(item) > 0 || top.fingerprints[i] != 0 {
			top.entries[i].item = top.keep(item)
		}
	}
	return &Sketch{shape, buckets, top, chance}, nil
}
