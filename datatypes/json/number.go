package json

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/understudy-db/understudy/internal/half"
)

// A Number is an integer that fits an int64 or a uint64, or a float.
type Number struct {
	bits uint64
	form Form // Int64, Float64, or Uint64 for an integer that no int64 holds
}

// IntNumber returns an integer.
func IntNumber(n int64) Number { return Number{uint64(n), Int64} }

// UintNumber returns an integer.
func UintNumber(n uint64) Number {
	if n > math.MaxInt64 {
		return Number{n, Uint64}
	}
	return Number{n, Int64}
}

// FloatNumber returns a float. A document holds only finite ones.
func FloatNumber(f float64) Number { return Number{math.Float64bits(f), Float64} }

// IsFloat reports whether n is a float, even a whole one.
func (n Number) IsFloat() bool { return n.form == Float64 }

// Int returns n, if it is an integer that fits.
func (n Number) Int() (int64, bool) { return int64(n.bits), n.form == Int64 }

// Uint returns n, if it is an integer that is not negative.
func (n Number) Uint() (uint64, bool) {
	return n.bits, n.form == Uint64 || n.form == Int64 && int64(n.bits) >= 0
}

// Float returns the float that is nearest to n.
func (n Number) Float() float64 {
	switch n.form {
	case Int64:
		return float64(int64(n.bits))
	case Uint64:
		return float64(n.bits)
	}
	return math.Float64frombits(n.bits)
}

// Compare orders two numbers as Redis does: as floats, unless both fit an int64.
func (n Number) Compare(other Number) int {
	if n.form == Int64 && other.form == Int64 {
		return cmp.Compare(int64(n.bits), int64(other.bits))
	}
	return cmp.Compare(n.Float(), other.Float())
}

// A Form is the element type of an array. Redis gives an array of only integers, or only floats, the narrowest
// form that has held them all. It shows in how floats are spelled, and in the precision of arithmetic.
type Form uint8

// The forms. Among the integers, and among the floats, the first that holds a number is the one that it prefers.
const (
	Mixed Form = iota
	Int8
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Uint64
	Float16
	BFloat16
	Float32
	Float64
)

// IsTyped reports whether f is a form of number.
func (f Form) IsTyped() bool { return tag(f).isNumber() }

// IsFloat reports whether f is a form of float.
func (f Form) IsFloat() bool { return Float16 <= f && f <= Float64 }

// Width is the number of bytes in a number of a typed form.
func (f Form) Width() int { return int(fixedSizes[f]) - 1 }

var integerRanges = [...]struct {
	least int64
	most  uint64
}{
	Int8: {math.MinInt8, math.MaxInt8}, Uint8: {0, math.MaxUint8}, Int16: {math.MinInt16, math.MaxInt16}, Uint16: {0, math.MaxUint16},
	Int32: {math.MinInt32, math.MaxInt32}, Uint32: {0, math.MaxUint32}, Int64: {math.MinInt64, math.MaxInt64}, Uint64: {0, math.MaxUint64},
}

// Holds reports whether n can be an element of an array of this form, and stay what it is.
func (f Form) Holds(n Number) bool {
	switch {
	case f == Mixed || f == n.form:
		return true
	case f.IsFloat() || n.IsFloat():
		return f.IsFloat() && n.IsFloat() && f.Round(n.Float()) == n.Float()
	case n.form == Int64 && int64(n.bits) < 0:
		return int64(n.bits) >= integerRanges[f].least
	}
	return n.bits <= integerRanges[f].most
}

// narrowest is the form of an array that holds only n.
func (n Number) narrowest() Form {
	f := Int8
	if n.IsFloat() {
		if f = Float16; !Float32.Holds(n) {
			return Float64
		}
	}
	for !f.Holds(n) {
		f++
	}
	return f
}

// with is the form of an array of this form and of length count, once n has joined it.
func (f Form) with(count int, n Number) Form {
	switch {
	case count == 0:
		return n.narrowest()
	case f.Holds(n):
		return f
	case f.IsFloat() != n.IsFloat():
		return Mixed
	case f.IsFloat():
		return max(Float32, n.narrowest())
	}
	had, needs := integerRanges[f], integerRanges[n.narrowest()]
	for ; f <= Uint64; f++ {
		if has := integerRanges[f]; has.least <= min(had.least, needs.least) && has.most >= max(had.most, needs.most) {
			return f
		}
	}
	return Mixed
}

// withValue is with for any value.
func (f Form) withValue(count int, v Value) Form {
	if !v.IsNumber() {
		return Mixed
	}
	return f.with(count, v.Number())
}

// Round returns what a form of float makes of x, which is an infinity if x is too large. As in Redis,
// the 16-bit forms round twice, first to 32 bits.
func (f Form) Round(x float64) float64 {
	if f == Float64 {
		return x
	}
	if x = float64(float32(x)); f == Float32 || math.IsInf(x, 0) {
		return x
	}
	precision, leastExponent, most := 11, -13, 65504.0
	if f == BFloat16 {
		precision, leastExponent, most = 8, -125, math.MaxFloat32
	}
	_, exponent := math.Frexp(x)
	unit := math.Ldexp(1, max(exponent, leastExponent)-precision)
	if x = math.RoundToEven(x/unit) * unit; math.Abs(x) > most {
		return math.Copysign(math.Inf(1), x)
	}
	return x
}

// RoundResult is Round for the result of arithmetic, of which Redis's BFloat16 sees only the upper 32 bits.
func (f Form) RoundResult(x float64) float64 {
	if f == BFloat16 {
		x = math.Float64frombits(math.Float64bits(x) &^ math.MaxUint32)
	}
	return f.Round(x)
}

// Read decodes the little-endian number of a typed form at the start of b.
func (f Form) Read(b []byte) Number {
	switch f {
	case Int8:
		return IntNumber(int64(int8(b[0])))
	case Uint8:
		return IntNumber(int64(b[0]))
	case Int16:
		return IntNumber(int64(int16(binary.LittleEndian.Uint16(b))))
	case Uint16:
		return IntNumber(int64(binary.LittleEndian.Uint16(b)))
	case Int32:
		return IntNumber(int64(int32(binary.LittleEndian.Uint32(b))))
	case Uint32:
		return IntNumber(int64(binary.LittleEndian.Uint32(b)))
	case Uint64:
		return UintNumber(binary.LittleEndian.Uint64(b))
	case Float16:
		return FloatNumber(float64(half.From(binary.LittleEndian.Uint16(b))))
	case BFloat16:
		return FloatNumber(float64(math.Float32frombits(uint32(binary.LittleEndian.Uint16(b)) << 16)))
	case Float32:
		return FloatNumber(float64(math.Float32frombits(binary.LittleEndian.Uint32(b))))
	}
	return Number{binary.LittleEndian.Uint64(b), f}
}

// Append encodes a number that the form holds, as Read takes it. Mixed puts a tag first.
func (f Form) Append(dst []byte, n Number) []byte {
	if f == Mixed {
		if f = Float64; !n.IsFloat() {
			f = n.narrowest()
		} else if Float32.Holds(n) {
			f = Float32
		}
		dst = append(dst, byte(f))
	}
	bits := n.bits
	switch f {
	case Float16:
		bits = uint64(half.To(float32(n.Float())))
	case BFloat16:
		bits = uint64(math.Float32bits(float32(n.Float())) >> 16)
	case Float32:
		bits = uint64(math.Float32bits(float32(n.Float())))
	}
	return binary.LittleEndian.AppendUint64(dst, bits)[:len(dst)+f.Width()]
}
