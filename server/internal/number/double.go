package number

import (
	"bytes"
	"math"
	"strconv"

	"github.com/understudy-db/understudy/internal/decimal"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// ParseDouble reads a score: a decimal or hex number or an infinity, with
// nothing around it. It refuses NaN and what is far outside a double's range.
func ParseDouble(b []byte) (float64, bool) {
	var l literal
	if !l.scan(b) {
		return 0, false
	}
	f := l.double(b)
	if l.fits && -342 <= l.exp && l.exp <= 308 {
		return f, true // Redis lets these saturate
	}
	if math.IsInf(f, 0) && !l.inf || f == 0 && !l.isZero() {
		return 0, false
	}
	return f, true
}

// ParseBound reads an end of a score range, where Redis is more lenient than in
// ParseDouble: the text stops at a NUL, may start with spaces, is 0 if empty,
// and may overflow or underflow.
func ParseBound(b []byte) (float64, bool) {
	if i := bytes.IndexByte(b, 0); i >= 0 {
		b = b[:i]
	}
	if len(b) == 0 {
		return 0, true
	}
	if b[0] <= ' ' {
		b = bytes.TrimLeft(b, " \t\n\v\f\r")
	}
	var l literal
	if !l.scan(b) {
		return 0, false
	}
	return l.double(b), true
}

// double rounds the literal that was scanned from text.
func (l *literal) double(text []byte) float64 {
	var f float64
	switch {
	case l.inf:
		f = math.Inf(1)
	case l.fits && l.exp == 0:
		f = float64(l.small)
	case l.fits && l.small < 1<<53 && -22 <= l.exp && l.exp < 0:
		f = float64(l.small) / math.Pow10(-l.exp) // both are exact, so this rounds once
	default:
		s := nocopy.String(text)
		if l.hex && !l.hasExp {
			s += "p0"
		}
		f, _ = strconv.ParseFloat(s, 64) // the syntax is good, and overflow gives an infinity
		return f
	}
	if l.neg {
		return -f
	}
	return f
}

// AppendDouble appends f as Redis spells a score.
func AppendDouble(dst []byte, f float64) []byte {
	switch {
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case math.Signbit(f):
		dst, f = append(dst, '-'), -f
	}
	if f <= 1<<62 && f == float64(int64(f)) {
		return decimal.AppendInt(dst, int64(f))
	}
	// A decimal of three places lies at least 1/125 of the way in from the edge of
	// its rounding interval, which is more than Grisu2 gives up: it would find it too.
	if f < 1e12 {
		if n := int64(f*1000 + 0.5); float64(n)/1000 == f {
			return appendThousandths(dst, uint64(n))
		}
	}
	if math.IsInf(f, 0) {
		return append(dst, "inf"...)
	}
	var buf [24]byte
	digits, exp := grisu2(buf[:0], f)
	return appendDigits(dst, digits, exp)
}

func appendThousandths(dst []byte, n uint64) []byte {
	dst = decimal.AppendUint(dst, n/1000)
	n %= 1000
	dst = append(dst, '.', byte('0'+n/100), byte('0'+n/10%10), byte('0'+n%10))
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

// appendDigits lays out digits * 10^exp, plainly unless that takes many zeros. The transcript score-spelling.txt pins the borders.
func appendDigits(dst, digits []byte, exp int) []byte {
	const zeros = "00000000"
	point := len(digits) + exp
	magnitude := max(point-1, 1-point)
	switch {
	case exp >= 0 && exp < 8:
		return append(append(dst, digits...), zeros[:exp]...)
	case exp < 0 && (exp > -7 || magnitude < 4):
		if point <= 0 {
			return append(append(append(dst, "0."...), zeros[:-point]...), digits...)
		}
		return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
	}
	dst = append(dst, digits[0])
	if len(digits) > 1 {
		dst = append(append(dst, '.'), digits[1:]...)
	}
	dst = append(dst, 'e')
	if point > 0 {
		dst = append(dst, '+')
	}
	return decimal.AppendInt(dst, int64(point-1))
}
