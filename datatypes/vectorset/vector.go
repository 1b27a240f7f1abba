package vectorset

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/understudy-db/understudy/datatypes/nearest"
)

// The limits of a Format, which are Redis's.
const (
	MaxDim = 1 << 16
	MinM   = 4
	MaxM   = 4096
)

// A Quantization is how a component is stored. The values are those of Redis's files.
type Quantization uint8

// The quantizations.
const (
	NoQuant Quantization = iota // a float32
	Q8                          // a signed byte
	Binary                      // its sign
)

// String is the name that VINFO gives.
func (q Quantization) String() string { return [...]string{"f32", "int8", "bin"}[q] }

// A Format is what a set's first element fixes.
type Format struct {
	Dim          int // of the stored vectors
	InputDim     int // of those that are projected to make them, or 0
	M            int // the links that a node has in a layer
	Quantization Quantization
}

// A Vector is as it is stored: scaled to length 1, and quantized.
type Vector struct {
	Data  []byte
	Norm  float32 // its length before
	Range float32 // with Q8, what 127 stands for
}

const maxQ8 = 127

func (f Format) space() nearest.Space {
	switch f.Quantization {
	case NoQuant:
		return nearest.FloatCosine(f.Dim)
	case Q8:
		return nearest.ByteCosine(f.Dim)
	}
	return nearest.BitCosine(f.Dim)
}

// DataSize is the length of a Vector's Data.
func (f Format) DataSize() int {
	return [...]int{NoQuant: 4 * f.Dim, Q8: f.Dim, Binary: nearest.BitCosine(f.Dim).Size()}[f.Quantization]
}

// ProjectionSize is the number of bytes in the projection, which has a row of InputDim float32s for each of Dim.
func (f Format) ProjectionSize() int64 { return 4 * int64(f.Dim) * int64(f.InputDim) }

// check refuses a vector that quantize cannot have made, and that would therefore be measured wrongly.
func (f Format) check(v Vector) error {
	switch {
	case len(v.Data) != f.DataSize():
		return errors.New("a vector set has a vector of the wrong size")
	case f.Quantization == Q8 && slices.Contains(v.Data, maxQ8+1),
		f.Quantization == Binary && f.Dim%64 != 0 && binary.LittleEndian.Uint64(v.Data[len(v.Data)-8:])>>(f.Dim%64) != 0:
		return errors.New("a vector set has a component that is out of range")
	}
	return nil
}

// AppendFloats appends the little-endian float32s of b.
func AppendFloats(dst []float32, b []byte) []float32 {
	dst = slices.Grow(dst, len(b)/4)
	for ; len(b) >= 4; b = b[4:] {
		dst = append(dst, floatOf(b))
	}
	return dst
}

func floatOf(b []byte) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(b)) }

// hadamard returns the projection that Redis gives a new set: a corner of a Hadamard matrix.
func (f Format) hadamard() []byte {
	matrix, scale := make([]byte, 0, f.ProjectionSize()), math.Float32bits(float32(1/math.Sqrt(float64(f.InputDim))))
	for i := range uint(f.Dim) {
		for j := range uint(f.InputDim) {
			matrix = binary.LittleEndian.AppendUint32(matrix, scale|uint32(bits.OnesCount(i&j))<<31)
		}
	}
	return matrix
}

// project appends the product of a matrix and a vector. Each sum is taken in order, as in Redis, but four are taken at once.
func project(dst []float32, matrix []byte, input []float32) []float32 {
	width := 4 * len(input)
	for left := len(matrix) / width; left > 0; left -= 4 {
		row := func(i int) []byte { return matrix[len(matrix)-max(left-i, 1)*width:][:width] }
		var sums [4]float32
		sums[0], sums[1], sums[2], sums[3] = dotFour(input, row(0), row(1), row(2), row(3))
		dst = append(dst, sums[:min(left, 4)]...)
	}
	return dst
}

func dotFour(input []float32, a, b, c, d []byte) (w, x, y, z float32) {
	for j, value := range input {
		from, to := 4*j, 4*j+4
		w, x = w+float32(value*floatOf(a[from:to])), x+float32(value*floatOf(b[from:to]))
		y, z = y+float32(value*floatOf(c[from:to])), z+float32(value*floatOf(d[from:to]))
	}
	return w, x, y, z
}

// normOf sums the squares four at a time, which rounds as Redis does. It takes a zero vector to be of length 1.
func normOf(v []float32) float32 {
	var sum float32
	for ; len(v) >= 4; v = v[4:] {
		sum += float32(v[0]*v[0]) + float32(v[1]*v[1]) + float32(v[2]*v[2]) + float32(v[3]*v[3])
	}
	for _, x := range v {
		sum += float32(x * x)
	}
	if sum == 0 {
		return 1
	}
	return float32(math.Sqrt(float64(sum)))
}

// quantize stores values in data, which is DataSize zeros. It scales values in place.
func (f Format) quantize(data []byte, values []float32) Vector {
	v := Vector{Data: data, Norm: normOf(values)}
	var greatest uint32 // the bits of magnitudes are in their order
	for i, x := range values {
		if values[i] = x / v.Norm; values[i] == values[i] {
			greatest = max(greatest, math.Float32bits(values[i])<<1>>1)
		}
	}
	switch f.Quantization {
	case NoQuant:
		for i, x := range values {
			binary.LittleEndian.PutUint32(data[4*i:], math.Float32bits(x))
		}
	case Q8:
		v.Range = math.Float32frombits(greatest)
		scale := maxQ8 / v.Range
		for i, x := range values {
			// What has overflowed, or is not a number, stays 0.
			if scaled := float64(float32(x * scale)); math.Abs(scaled) < maxQ8+0.5 {
				data[i] = byte(int32(scaled + math.Copysign(0.5, scaled)))
			}
		}
	case Binary:
		for i, x := range values {
			var positive byte
			if x > 0 {
				positive = 1
			}
			data[i/8] |= positive << (i % 8)
		}
	}
	return v
}

// AppendValues appends what is left of the components that v was made from. Of Binary ones, that is 1 or -1.
func (f Format) AppendValues(dst []float32, v Vector) []float32 {
	switch f.Quantization {
	case NoQuant:
		for i := range f.Dim {
			dst = append(dst, floatOf(v.Data[4*i:])*v.Norm)
		}
	case Q8:
		for _, b := range v.Data {
			dst = append(dst, float32(int8(b))*v.Range/maxQ8*v.Norm)
		}
	case Binary:
		for i := range f.Dim {
			dst = append(dst, float32(v.Data[i/8]>>(i%8)&1*2)-1)
		}
	}
	return dst
}
