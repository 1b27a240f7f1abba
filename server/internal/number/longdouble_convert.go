package number

import (
	"math"
	"math/big"
)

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
	if x.IsInf() {
		return x.Append(dst)
	}
	f := new(big.Float).SetUint64(x.mant)
	if f.SetMantExp(f, x.exp); x.neg {
		f.Neg(f)
	}
	return f.Append(dst, 'g', places)
}
