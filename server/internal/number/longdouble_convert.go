package number

import (
	"math"
	"math/big"
	"math/bits"
)

// LongDoubleOf converts an integer, which is always exact.
func LongDoubleOf(n int64) LongDouble {
	if n == 0 {
		return LongDouble{}
	}
	magnitude := uint64(max(n, -n))
	shift := bits.LeadingZeros64(magnitude)
	return LongDouble{magnitude << shift, -shift, n < 0}
}

// Widen converts a finite double, which is always exact.
func Widen(f float64) LongDouble {
	if f == 0 {
		return LongDouble{}
	}
	fraction, exp := math.Frexp(math.Abs(f))
	return LongDouble{uint64(fraction * (1 << 64)), exp - 64, f < 0}
}

// Truncate drops x's fraction, and reports false if what is left is outside the range of int64.
func (x LongDouble) Truncate() (int64, bool) {
	if x.exp > 0 {
		return 0, false
	}
	whole := x.mant >> -x.exp
	if x.neg {
		return int64(-whole), whole <= 1<<63
	}
	return int64(whole), whole <= math.MaxInt64
}

// AppendSignificant appends x to 17 significant digits, as C's %.17Lg does.
func (x LongDouble) AppendSignificant(dst []byte) []byte {
	if whole, fits := x.Truncate(); x.IsInf() || fits && -placesUnit < whole && whole < placesUnit && LongDoubleOf(whole) == x {
		return x.Append(dst)
	}
	f := new(big.Float).SetUint64(x.mant)
	if f.SetMantExp(f, x.exp); x.neg {
		f.Neg(f)
	}
	return f.Append(dst, 'g', places)
}
