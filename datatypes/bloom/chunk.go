package bloom

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/understudy-db/understudy/datatypes/paged"
)

// BF.SCANDUMP gives a header, and then the layers' bytes as if they lay end to end. The header is, low byte first:
//
//	items (8), layers (4), options (4), expansion (4)
//	for each layer: bytes (8), bits (8), items (8), error rate (8), bits per item (8), hashes (4), capacity (8), LogBits (1)
const headerSize, shapeSize = 20, 53

// Why a chunk cannot be stored.
var (
	ErrOffset   = errors.New("no layer has that offset")
	ErrOverlong = errors.New("the chunk runs past its layer")
)

// AppendHeader appends the filter's first chunk.
func (f *Filter) AppendHeader(b []byte) []byte {
	le := binary.LittleEndian
	b = le.AppendUint64(b, f.Items)
	for _, n := range [...]uint32{uint32(len(f.layers)), uint32(f.Options), f.Expansion} {
		b = le.AppendUint32(b, n)
	}
	for i := range f.layers {
		l := &f.layers[i]
		for _, n := range [...]uint64{uint64(l.Data.Len()), l.Bits, l.Items, math.Float64bits(l.ErrorRate), math.Float64bits(l.BitsPerItem)} {
			b = le.AppendUint64(b, n)
		}
		b = append(le.AppendUint64(le.AppendUint32(b, l.Hashes), l.Capacity), l.LogBits)
	}
	return b
}

func readHeader(b []byte) Header {
	le := binary.LittleEndian
	return Header{Items: le.Uint64(b), Options: Options(le.Uint32(b[12:])), Expansion: le.Uint32(b[16:])}
}

func (s *Shape) read(b []byte) {
	le := binary.LittleEndian
	s.LogBits, s.Bits, s.Items = b[52], le.Uint64(b[8:]), le.Uint64(b[16:])
	s.ErrorRate, s.BitsPerItem = math.Float64frombits(le.Uint64(b[24:])), math.Float64frombits(le.Uint64(b[32:]))
	s.Hashes, s.Capacity = le.Uint32(b[40:]), le.Uint64(b[44:])
}

// FromHeader returns the filter that a first chunk describes, with no bit set.
func FromHeader(budget paged.Budget, b []byte) (*Filter, error) {
	le := binary.LittleEndian
	if len(b) < headerSize || uint64(len(b)-headerSize) != shapeSize*uint64(le.Uint32(b[8:])) {
		return nil, paged.ErrDamaged
	}
	h := readHeader(b)
	layers := make([]Layer, (len(b)-headerSize)/shapeSize)
	var items, total uint64
	for i := range layers {
		b := b[headerSize+i*shapeSize:]
		n, s := le.Uint64(b), &layers[i].Shape
		s.read(b)
		if !s.fits(n) || s.Bits != 8*n || float64(s.Hashes) != hashesFor(s.BitsPerItem) {
			return nil, paged.ErrDamaged
		}
		items, total = items+s.Items, total+n+layerSize
	}
	if items != h.Items || total > math.MaxInt {
		return nil, paged.ErrDamaged
	} else if err := budget.Reserve(int(total)); err != nil {
		return nil, err
	}
	for i := range layers {
		layers[i].Data = paged.Make(int(layers[i].Bits / 8))
	}
	return Assemble(h, layers)
}

// Locate returns the array that holds the byte at an offset in the whole filter, and its place there, or nil.
func (f *Filter) Locate(offset int64) (*paged.Bytes, int) {
	for i := 0; i < len(f.layers) && offset >= 0; i++ {
		data := &f.layers[i].Data
		if offset < int64(data.Len()) {
			return data, int(offset)
		}
		offset -= int64(data.Len())
	}
	return nil, 0
}

// Store puts a chunk at an offset in the whole filter.
func (f *Filter) Store(offset int64, chunk []byte) error {
	data, at := f.Locate(offset)
	if data == nil {
		return ErrOffset
	} else if len(chunk) > data.Len()-at {
		return ErrOverlong
	}
	data.Store(at, chunk)
	return nil
}
