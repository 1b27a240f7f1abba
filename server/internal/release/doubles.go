package release

import (
	"bytes"
	"math"
	"strconv"
)

// SeventeenDigits appends f as C's %.17g does, which is how Redis spelled doubles before ShortestDoubles.
func SeventeenDigits(dst []byte, f float64) []byte {
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	switch {
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case math.IsInf(f, 0):
		return append(dst, "inf"...)
	}
	return strconv.AppendFloat(dst, f, 'g', 17, 64)
}

// SeventeenPlaces appends a finite f to that many decimal places, less the zeros at its end, as Redis spelled coordinates before 8.0.
func SeventeenPlaces(dst []byte, f float64) []byte {
	return bytes.TrimSuffix(bytes.TrimRight(strconv.AppendFloat(dst, f, 'f', 17, 64), "0"), []byte("."))
}
