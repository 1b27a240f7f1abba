package nearest

import (
	"encoding/binary"
	"math"
	"math/bits"
	"runtime"
)

// A Space is a kind of vector and a distance between two of them. Its vectors are Size bytes each.
// A distance must not depend on which of the two is the query.
//
// The spaces here round each step as Redis does on a processor with AVX2, whatever the processor.
type Space interface {
	Size() int
	// Consecutive sets each out[i] to the distance from query to the ith of the vectors that lie end to end in run.
	Consecutive(query, run []byte, out []float32)
	// Scattered sets each out[i] to the distance from query to vectors[i].
	Scattered(query []byte, vectors [][]byte, out []float32)
}

// FloatCosine is the space of unit vectors of so many little-endian float32s. Their distance is 1 less the cosine.
type FloatCosine int

// floatBlock is how many products are summed side by side.
const floatBlock = 16

// Size implements Space.
func (s FloatCosine) Size() int { return 4 * int(s) }

// Consecutive implements Space.
func (s FloatCosine) Consecutive(query, run []byte, out []float32) {
	done := floatKernel.consecutive(query, run, s.Size(), int(s)/floatBlock, out)
	for i := range out {
		out[i] = s.finish(query, run[i*s.Size():], out[i], i < done)
	}
}

// Scattered implements Space.
func (s FloatCosine) Scattered(query []byte, vectors [][]byte, out []float32) {
	done := floatKernel.scattered(query, vectors, int(s)/floatBlock, out)
	for i, v := range vectors {
		out[i] = s.finish(query, v, out[i], i < done)
	}
}

// finish gives the distance from a to b. If summed is set, dot is the dot product of their whole blocks.
func (s FloatCosine) finish(a, b []byte, dot float32, summed bool) float32 {
	n := int(s)
	if n < floatBlock {
		return 1 - shortDot(a, b, n)
	}
	if !summed {
		dot = blocksDot(a, b, n/floatBlock)
	}
	i := n &^ (floatBlock - 1)
	for ; i < n&^3; i++ {
		dot += product(a, b, i)
	}
	for ; i < n; i++ {
		dot = fused(floatAt(a, i), floatAt(b, i), dot)
	}
	return 1 - dot
}

func shortDot(a, b []byte, n int) float32 {
	var first, second float32
	if n >= 8 {
		for i := range 4 {
			first, second = first+product(a, b, i), second+product(a, b, i+4)
		}
	}
	for i := n &^ 7; i < n; i++ {
		first += product(a, b, i)
	}
	return first + second
}

func blocksDot(a, b []byte, blocks int) float32 {
	var lanes [floatBlock]float32
	for first := 0; first < floatBlock; first += 4 { // four at a time stay in registers
		var w, x, y, z float32
		for at := 4 * first; at < 4*floatBlock*blocks; at += 4 * floatBlock {
			a, b := a[at:at+16], b[at:at+16]
			w, x = fused(floatAt(a, 0), floatAt(b, 0), w), fused(floatAt(a, 1), floatAt(b, 1), x)
			y, z = fused(floatAt(a, 2), floatAt(b, 2), y), fused(floatAt(a, 3), floatAt(b, 3), z)
		}
		lanes[first], lanes[first+1], lanes[first+2], lanes[first+3] = w, x, y, z
	}
	return foldLanes(&lanes)
}

func foldLanes(lanes *[floatBlock]float32) float32 {
	column := func(i int) float32 { return (lanes[i] + lanes[i+8]) + (lanes[i+4] + lanes[i+12]) }
	return (column(0) + column(1)) + (column(2) + column(3))
}

func floatAt(v []byte, i int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(v[4*i:]))
}

func product(a, b []byte, i int) float32 { return float32(floatAt(a, i) * floatAt(b, i)) }

// fused is a*b+c, with no rounding of the product.
func fused(a, b, c float32) float32 {
	if runtime.GOARCH == "arm64" {
		return a*b + c // one instruction
	}
	return float32(float64(a)*float64(b) + float64(c))
}

// ByteCosine is FloatCosine for vectors of so many signed bytes, from -127 to 127, and a scale that multiplies them all.
// The bytes come first, then zeros, and last the scale, which SetScale writes.
type ByteCosine int

// byteBlock is what the bytes are padded to a multiple of.
const byteBlock = 32

func (s ByteCosine) padded() int { return (int(s) + byteBlock - 1) &^ (byteBlock - 1) }

// Size implements Space.
func (s ByteCosine) Size() int { return s.padded() + 4 }

// SetScale sets the scale of v.
func (s ByteCosine) SetScale(v []byte, scale float32) {
	binary.LittleEndian.PutUint32(v[s.padded():], math.Float32bits(scale))
}

// Consecutive implements Space.
func (s ByteCosine) Consecutive(query, run []byte, out []float32) {
	for i := byteKernel.consecutive(query, run, s.Size(), int(s), out); i < len(out); i++ {
		out[i] = s.distance(query, run[i*s.Size():])
	}
}

// Scattered implements Space.
func (s ByteCosine) Scattered(query []byte, vectors [][]byte, out []float32) {
	for i := byteKernel.scattered(query, vectors, int(s), out); i < len(vectors); i++ {
		out[i] = s.distance(query, vectors[i])
	}
}

func (s ByteCosine) distance(a, b []byte) float32 {
	dot, scale := float32(bytesDot(a, b, int(s))), product(a, b, s.padded()/4)
	distance := 1 - float32(dot*scale)
	if s >= byteBlock {
		distance = fused(-dot, scale, 1)
	}
	return min(max(distance, 0), 2)
}

func bytesDot(a, b []byte, n int) (dot int32) {
	for at := 0; at < n; at += 4 {
		a, b := a[at:at+4], b[at:at+4]
		dot += int32(int8(a[0]))*int32(int8(b[0])) + int32(int8(a[1]))*int32(int8(b[1])) +
			int32(int8(a[2]))*int32(int8(b[2])) + int32(int8(a[3]))*int32(int8(b[3]))
	}
	return dot
}

// BitCosine is FloatCosine for vectors of so many bits, each standing for 1 or -1, padded to a multiple of 64.
type BitCosine int

// Size implements Space.
func (s BitCosine) Size() int { return (int(s) + 63) / 64 * 8 }

// Consecutive implements Space.
func (s BitCosine) Consecutive(query, run []byte, out []float32) {
	for i := bitKernel.consecutive(query, run, s.Size(), int(s), out); i < len(out); i++ {
		out[i] = s.distance(query, run[i*s.Size():])
	}
}

// Scattered implements Space.
func (s BitCosine) Scattered(query []byte, vectors [][]byte, out []float32) {
	for i := bitKernel.scattered(query, vectors, int(s), out); i < len(vectors); i++ {
		out[i] = s.distance(query, vectors[i])
	}
}

func (s BitCosine) distance(a, b []byte) float32 {
	differing := 0
	for at := 0; at < s.Size(); at += 8 {
		differing += bits.OnesCount64(binary.LittleEndian.Uint64(a[at:]) ^ binary.LittleEndian.Uint64(b[at:]))
	}
	return float32(2*differing) / float32(s)
}
