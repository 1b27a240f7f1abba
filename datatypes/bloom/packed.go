package bloom

import (
	"encoding/binary"
	"slices"

	"github.com/understudy-db/understudy/datatypes/paged"
)

// A filter of one small layer packs as its two chunks: the header, and then the bits.
const packedHeader, maxPackedBytes = headerSize + shapeSize, 800

// Packed returns the filter as one string, or false if it is too large for that.
func (f *Filter) Packed() ([]byte, bool) {
	if f.packed != nil || len(f.layers) != 1 || f.bytes > maxPackedBytes {
		return f.packed, f.packed != nil
	}
	return f.layers[0].Data.AppendTo(f.AppendHeader(make([]byte, 0, packedHeader+f.bytes)), 0, f.bytes), true
}

// Unpack makes f the filter that Packed gave as b, and changes b in place from then on.
func (f *Filter) Unpack(b []byte) {
	if len(b) == 0 {
		*f = Filter{}
		return
	}
	f.Header, f.layers, f.bytes, f.packed = readHeader(b), slices.Grow(f.layers[:0], 1)[:1], len(b)-packedHeader, b
	f.layers[0].read(b[headerSize:])
	f.layers[0].Data = paged.Over(b[packedHeader:])
}

// packCounts writes back the two figures that adding an item changes.
func (f *Filter) packCounts() {
	binary.LittleEndian.PutUint64(f.packed, f.Items)
	binary.LittleEndian.PutUint64(f.packed[headerSize+16:], f.layers[0].Items)
}
