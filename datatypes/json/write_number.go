package json

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

func appendNumber(dst []byte, n Number) []byte {
	switch {
	case n.IsFloat():
		return appendFloat(dst, n.Float(), 64)
	case n.form == Int64 && int64(n.bits) < 0:
		return appendUint(append(dst, '-'), -n.bits)
	}
	return appendUint(dst, n.bits)
}

// eightDigits returns the digits of a number below 1e8, one in each byte, with the first in the lowest.
// Each step divides all its fields at once, by multiplying.
func eightDigits(n uint64) uint64 {
	fours := n/1e4 | n%1e4<<32
	high := fours * 10486 >> 20 & 0x0000007f_0000007f
	twos := high | (fours-100*high)<<16
	high = twos * 103 >> 10 & 0x000f_000f_000f_000f
	return high | (twos-10*high)<<8
}

// appendDigits appends the first n of those.
func appendDigits(dst []byte, digits uint64, n int) []byte {
	return binary.LittleEndian.AppendUint64(dst, digits|0x30303030_30303030)[:len(dst)+n]
}

func appendUint(dst []byte, n uint64) []byte {
	if n >= 1e8 {
		return appendDigits(appendUint(dst, n/1e8), eightDigits(n%1e8), 8)
	}
	digits := eightDigits(n)
	zeros := min(bits.TrailingZeros64(digits)/8, 7)
	return appendDigits(dst, digits>>(8*zeros), 8-zeros)
}

// appendFraction appends eight decimal places, less the zeros with which they end.
func appendFraction(dst []byte, places uint64) []byte {
	digits := eightDigits(places)
	return appendDigits(dst, digits, max(8-bits.LeadingZeros64(digits)/8, 1))
}

// appendElement gives an element of an array of narrow floats only the digits that the array's form needs.
func appendElement(dst []byte, n Number, form Form) []byte {
	switch form {
	case Float16, BFloat16:
		return appendFloat(dst, shortestHalf(n.Float(), form), 64)
	case Float32:
		return appendFloat(dst, n.Float(), 32)
	}
	return appendNumber(dst, n)
}

// appendFloat writes the fewest digits that tell x from the other floats of its size: 1000.0, 2.5, 1e16 or 1.5e-7.
func appendFloat(dst []byte, x float64, bitSize int) []byte {
	least, limit := 1e-5, 1e16
	if bitSize == 32 {
		least, limit = float64(float32(1e-6)), float64(float32(1e13))
	}
	if size := math.Abs(x); size == 0 || least <= size && size < limit {
		// Most floats were written with few digits. If up to 15 give x back, no other 15 do, so they are the shortest.
		if scaled := int64(float64(size*1e8) + 0.5); bitSize == 64 && size < 1e7 && float64(scaled)/1e8 == size {
			if math.Signbit(x) {
				dst = append(dst, '-')
			}
			return appendFraction(append(appendUint(dst, uint64(scaled)/1e8), '.'), uint64(scaled)%1e8)
		}
		if dst = strconv.AppendFloat(dst, x, 'f', -1, bitSize); x == math.Trunc(x) {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	dst = strconv.AppendFloat(dst, x, 'e', -1, bitSize)
	e := bytes.LastIndexByte(dst, 'e') + 1
	if dst[e] == '-' {
		e++
	}
	return append(dst[:e], bytes.TrimLeft(dst[e:], "+0")...)
}

// shortestHalf returns the float that Redis spells in place of a 16-bit one: itself if it is whole, and
// otherwise itself rounded to the fewest decimal digits that still round to it.
func shortestHalf(x float64, form Form) float64 {
	if x == math.Trunc(x) {
		return x
	}
	const mostDigits = 5
	first := -int(math.Floor(math.Log10(math.Abs(x))))
	for places := first; places < first+mostDigits; places++ {
		unit := squaredPowerOfTen(places)
		if short := math.Round(x*unit) / unit; form.RoundResult(short) == x {
			return short
		}
	}
	return x
}

// squaredPowerOfTen has the rounding errors of repeated squaring, which show in Redis's digits.
func squaredPowerOfTen(n int) float64 {
	if n < 0 {
		return 1 / squaredPowerOfTen(-n)
	}
	power := 1.0
	for base := 10.0; n > 0; base, n = base*base, n/2 {
		if n%2 == 1 {
			power *= base
		}
	}
	return power
}
