package vector

import (
	"encoding/binary"
	"math"

	"github.com/understudy-db/understudy/internal/half"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

func getFloat(v []byte, i int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(v[4*i:]))
}

func putFloat(v []byte, i int, f float32) {
	binary.LittleEndian.PutUint32(v[4*i:], math.Float32bits(f))
}

func getDouble(v []byte, i int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(v[8*i:]))
}

// widen fills dst with float32s, from as many of v's narrower elements.
func widen(dst []byte, e schema.Element, v []byte) {
	n := len(dst) / 4
	switch e {
	case schema.BFloat16:
		for i := range n {
			putFloat(dst, i, half.FromBrain(binary.LittleEndian.Uint16(v[2*i:])))
		}
	case schema.Float16:
		for i := range n {
			putFloat(dst, i, half.From(binary.LittleEndian.Uint16(v[2*i:])))
		}
	case schema.Int8:
		for i, b := range v[:n] {
			putFloat(dst, i, float32(int8(b)))
		}
	default:
		for i, b := range v[:n] {
			putFloat(dst, i, float32(b))
		}
	}
}

// norm is the length of a vector of float32s.
func norm(v []byte) float32 {
	sum := 0.0
	for i := range len(v) / 4 {
		x := float64(getFloat(v, i))
		sum += float64(x * x)
	}
	return float32(math.Sqrt(sum))
}

// appendStored appends a blob in the form that the space compares. For COSINE that is a unit vector, rounded to its
// own type as in Redis. Integers cannot be scaled, so their length follows them.
func (s *space) appendStored(dst, blob []byte) []byte {
	dst = append(dst, blob...)
	if s.metric != schema.Cosine {
		return dst
	}
	v := dst[len(dst)-len(blob):]
	switch s.element {
	case schema.Float32:
		length := norm(v)
		for i := range s.dim {
			putFloat(v, i, getFloat(v, i)/length)
		}
	case schema.Float64:
		length := math.Sqrt(doubleDot(v, v))
		for i := range s.dim {
			binary.LittleEndian.PutUint64(v[8*i:], math.Float64bits(getDouble(v, i)/length))
		}
	case schema.Int8, schema.Uint8:
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(norm(s.widened(0, v))))
	default:
		wide, narrow := s.widened(0, v), half.To
		if s.element == schema.BFloat16 {
			narrow = half.ToBrain
		}
		length := norm(wide)
		for i := range s.dim {
			binary.LittleEndian.PutUint16(v[2*i:], narrow(getFloat(wide, i)/length))
		}
	}
	return dst
}
