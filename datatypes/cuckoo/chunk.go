package cuckoo

import (
	"encoding/binary"

	"github.com/understudy-db/understudy/datatypes/paged"
)

// HeaderSize is the length of the first chunk of CF.SCANDUMP. The layers' slots follow, as if they lay end to end.
// The header is, low byte first:
//
//	items (8), buckets (8), deletes (8), layers (8), bucket size (2), max iterations (2), expansion (2)
const HeaderSize = 38

// AppendHeader appends the filter's first chunk.
func (f *Filter) AppendHeader(b []byte) []byte {
	for _, n := range [...]uint64{f.Items, f.Buckets, f.Deletes, uint64(len(f.layers))} {
		b = binary.LittleEndian.AppendUint64(b, n)
	}
	for _, n := range [...]uint16{f.BucketSize, f.MaxIterations, f.Expansion} {
		b = binary.LittleEndian.AppendUint16(b, n)
	}
	return b
}

// FromHeader returns the filter that a first chunk describes, with every slot free.
func FromHeader(budget paged.Budget, b [HeaderSize]byte) (*Filter, error) {
	le := binary.LittleEndian
	layers := int(le.Uint16(b[24:])) // Redis ignores the other six bytes
	return blank(budget, layers, Header{
		Items: le.Uint64(b[:]), Buckets: le.Uint64(b[8:]), Deletes: le.Uint64(b[16:]),
		BucketSize: le.Uint16(b[32:]), MaxIterations: le.Uint16(b[34:]), Expansion: le.Uint16(b[36:]),
	})
}

// Locate returns the array that holds the slot at an offset in the whole filter, and its place there, or nil.
func (f *Filter) Locate(offset int64) (*paged.Bytes, int) {
	for i := 0; i < len(f.layers) && offset >= 0; i++ {
		slots := &f.layers[i].slots
		if offset < int64(slots.Len()) {
			return slots, int(offset)
		}
		offset -= int64(slots.Len())
	}
	return nil, 0
}

// Store puts a chunk at an offset in the whole filter, and reports whether it fits in a layer. As in Redis,
// the offsets just past the end are those of the newest layer again.
func (f *Filter) Store(offset int64, chunk []byte) bool {
	if offset >= int64(f.bytes) {
		offset -= int64(f.newest().slots.Len())
	}
	slots, at := f.Locate(offset)
	if slots == nil || len(chunk) == 0 || len(chunk) > slots.Len()-at {
		return false
	}
	slots.Store(at, chunk)
	return true
}
