package number

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// A LongDouble is a number in the 80-bit format of x86, in which Redis does the
// arithmetic of INCRBYFLOAT. It is never NaN, and its zero has no sign. The zero value is 0.
// The transcript string-counters.txt and testdata/sums.txt pin its places and the longest text.
type LongDouble struct {
	mant uint64 // its top bit is set, unless the number is 0
	exp  int    // the number is mant * 2^exp; infExp for an infinity
	neg  bool
}

const (
	infExp      = 16384 - 63
	tiniestExp  = -16445 // of the lowest bit that the format holds
	maxLongText = 5*1024 - 1
	places      = 17
	placesUnit  = 1e17
)

// ParseLongDouble reads what ParseDouble reads, with the wider range and precision.
func ParseLongDouble(b []byte) (LongDouble, bool) {
	var l literal
	switch {
	case len(b) > maxLongText || !l.scan(b):
		return LongDouble{}, false
	case l.inf:
		return LongDouble{1 << 63, infExp, l.neg}, true
	case l.isZero():
		return LongDouble{}, true
	case l.fits && -27 <= l.exp && l.exp <= 27:
		return l.smallLongDouble(), true
	}
	x := l.bigLongDouble()
	return x, x.mant != 0 && !x.IsInf()
}

// smallLongDouble serves literals whose digits and power of five fit 64 bits.
func (l *literal) smallLongDouble() LongDouble {
	five := uint64(1)
	for range max(l.exp, -l.exp) {
		five *= 5
	}
	if l.exp >= 0 {
		hi, lo := bits.Mul64(l.small, five)
		return round(hi, lo, l.exp, l.neg)
	}
	// With a dividend one bit shorter than the divisor, the quotient has at least 127 bits.
	up, down := bits.LeadingZeros64(l.small), bits.LeadingZeros64(five)
	n, d := l.small<<up, five<<down
	hi, rest := bits.Div64(n>>1, n<<63, d)
	lo, rest := bits.Div64(rest, 0, d)
	return round(hi, lo|min(rest, 1), l.exp-up+down-127, l.neg)
}

// bigLongDouble gives 0 for a literal that is far out of range.
func (l *literal) bigLongDouble() LongDouble {
	base, limit := 10, 5000+maxLongText
	if l.hex {
		base, limit = 16, 4*limit
	}
	if l.exp < -limit || l.exp > limit {
		return LongDouble{}
	}
	n, _ := new(big.Int).SetString(string(l.whole)+string(l.fraction), base)
	d := big.NewInt(1)
	if !l.hex {
		five := new(big.Int).Exp(big.NewInt(5), big.NewInt(int64(max(l.exp, -l.exp))), nil)
		if l.exp >= 0 {
			n.Mul(n, five)
		} else {
			d = five
		}
	}
	shift := 127 - n.BitLen() + d.BitLen()
	n.Lsh(n, uint(max(shift, 0)))
	d.Lsh(d, uint(max(-shift, 0)))
	q, rest := n.QuoRem(n, d, new(big.Int))
	hi := new(big.Int).Rsh(q, 64).Uint64()
	lo := q.And(q, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	return round(hi, lo|uint64(rest.Sign()), l.exp-shift, l.neg)
}

// round gives the long double nearest to hi:lo * 2^exp. Callers that dropped
// lower bits set the last bit of lo, so that a tie is seen only when there is one.
func round(hi, lo uint64, exp int, neg bool) LongDouble {
	if hi == 0 {
		hi, lo, exp = lo, 0, exp-64
	}
	if hi == 0 {
		return LongDouble{}
	}
	n := bits.LeadingZeros64(hi)
	hi, lo, exp = hi<<n|lo>>(64-n), lo<<n, exp+64-n
	if exp < tiniestExp {
		hi, lo = shiftRight(hi, lo, tiniestExp-exp)
		exp = tiniestExp
	}
	if roundsUp(hi, lo) {
		if hi++; hi == 0 {
			hi, exp = 1<<63, exp+1
		}
	}
	switch n = bits.LeadingZeros64(hi); {
	case hi == 0:
		return LongDouble{}
	case exp >= infExp:
		return LongDouble{1 << 63, infExp, neg}
	}
	return LongDouble{hi << n, exp - n, neg}
}

// roundsUp rounds whole.fraction to nearest, and ties to even.
func roundsUp(whole, fraction uint64) bool {
	return fraction > 1<<63 || fraction == 1<<63 && whole&1 == 1
}

// shiftRight shifts hi:lo, and sets the last bit if any set bit falls off.
func shiftRight(hi, lo uint64, n int) (uint64, uint64) {
	for n = min(n, 128); n >= 64; n -= 64 {
		hi, lo = 0, hi|min(lo, 1)
	}
	return hi >> n, hi<<(64-n) | lo>>n | min(lo<<(64-n), 1)
}

// IsInf reports whether x is an infinity.
func (x LongDouble) IsInf() bool { return x.exp == infExp }

// Sign is -1, 0 or 1.
func (x LongDouble) Sign() int {
	if x.neg {
		return -1
	}
	return int(x.mant >> 63)
}

// Neg returns -x.
func (x LongDouble) Neg() LongDouble {
	x.neg = x.Sign() > 0
	return x
}

// Cmp is -1, 0 or 1 as x is less than, equal to or greater than y.
func (x LongDouble) Cmp(y LongDouble) int {
	return cmp.Or(cmp.Compare(x.Sign(), y.Sign()), x.Sign()*x.cmpMagnitude(y))
}

func (x LongDouble) cmpMagnitude(y LongDouble) int {
	if x.exp == y.exp || x.mant == 0 || y.mant == 0 {
		return cmp.Compare(x.mant, y.mant)
	}
	return cmp.Compare(x.exp, y.exp)
}

// Add returns x+y, and false if that is an infinity or NaN.
func (x LongDouble) Add(y LongDouble) (LongDouble, bool) {
	if x.cmpMagnitude(y) < 0 {
		x, y = y, x
	}
	if x.IsInf() || y.mant == 0 {
		return x, !x.IsInf()
	}
	hi, lo := shiftRight(x.mant, 0, 1) // leaves room for a carry
	yHi, yLo := shiftRight(y.mant, 0, 1+x.exp-y.exp)
	var carry uint64
	if x.neg == y.neg {
		lo, carry = bits.Add64(lo, yLo, 0)
		hi += yHi + carry
	} else {
		lo, carry = bits.Sub64(lo, yLo, 0)
		hi -= yHi + carry
	}
	sum := round(hi, lo, x.exp-63, x.neg)
	return sum, !sum.IsInf()
}

// Millis takes x as seconds and rounds it up to milliseconds, as Redis does for
// a timeout. It reports false above the range of int64, and saturates below it.
func (x LongDouble) Millis() (int64, bool) {
	hi, lo := bits.Mul64(x.mant, 1000)
	x = round(hi, lo, x.exp, x.neg)
	whole, fraction := shiftRight(x.mant, 0, max(-x.exp, 0))
	if x.neg {
		return -int64(min(whole, math.MaxInt64)), true
	}
	whole += min(fraction, 1)
	return int64(whole), whole <= math.MaxInt64
}

// Append appends x as INCRBYFLOAT spells it: rounded to 17 places, with no
// exponent and no trailing zeros.
func (x LongDouble) Append(dst []byte) []byte {
	start := len(dst)
	if x.neg {
		dst = append(dst, '-')
	}
	switch {
	case x.IsInf():
		return append(dst, "inf"...)
	case x.exp > 0:
		n := new(big.Int).SetUint64(x.mant)
		return n.Lsh(n, uint(x.exp)).Append(dst, 10)
	}
	whole := x.mant >> -x.exp
	hi, lo := bits.Mul64(x.mant-whole<<-x.exp, placesUnit)
	if -x.exp >= 64 {
		hi, lo = shiftRight(hi, lo, -x.exp-64)
	} else {
		hi, lo = hi<<(64+x.exp)|lo>>-x.exp, lo<<(64+x.exp)
	}
	if roundsUp(hi, lo) {
		hi++
	}
	whole, hi = whole+hi/placesUnit, hi%placesUnit
	if whole == 0 && hi == 0 {
		return append(dst[:start], '0')
	}
	dst = strconv.AppendUint(dst, whole, 10)
	if hi == 0 {
		return dst
	}
	dst = strconv.AppendUint(dst, placesUnit+hi, 10) // the leading 1 pads, then gives way to the point
	dst[len(dst)-places-1] = '.'
	return bytes.TrimRight(dst, "0")
}
