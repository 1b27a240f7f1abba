// Package number reads and spells floating-point numbers as Redis does: doubles
// for scores, and x86 long doubles for INCRBYFLOAT and timeouts.
package number

import "bytes"

// A literal is a number in the syntax of C's strtod, less NaN. Its value is
// digits * 10^exp, or digits * 2^exp if it is hex, where digits is whole
// followed by fraction.
type literal struct {
	whole, fraction []byte
	exp             int
	small           uint64 // the value of digits, if fits
	fits            bool
	neg, hex, inf   bool
	hasExp          bool
}

// maxExp is where a written exponent saturates: beyond the reach of any digits
// that a request can hold, and within an int32.
const maxExp = 1 << 30

// scan reads all of b, or reports false.
func (l *literal) scan(b []byte) bool {
	b, l.neg = cutSign(b)
	if len(b) == 0 {
		return false
	}
	if b[0]|0x20 == 'i' {
		l.inf = true
		return len(b) == 3 && bytes.EqualFold(b, []byte("inf")) || len(b) == 8 && bytes.EqualFold(b, []byte("infinity"))
	}
	marker, expPerDigit := byte('e'), 1
	if len(b) > 2 && b[0] == '0' && b[1]|0x20 == 'x' {
		b, l.hex, marker, expPerDigit = b[2:], true, 'p', 4
	}
	l.fits = !l.hex
	l.whole, b = l.cutDigits(b)
	if len(b) > 0 && b[0] == '.' {
		l.fraction, b = l.cutDigits(b[1:])
	}
	if len(l.whole)+len(l.fraction) == 0 {
		return false
	}
	l.exp = -len(l.fraction) * expPerDigit
	if len(b) == 0 {
		return true
	}
	exp, ok := parseExponent(b[1:])
	l.exp += exp
	l.hasExp = true
	return ok && b[0]|0x20 == marker
}

func (l *literal) cutDigits(b []byte) (digits, rest []byte) {
	small, fits, n := l.small, l.fits, 0
	for ; n < len(b); n++ {
		if c := b[n]; c-'0' <= 9 {
			fits = fits && small < 1e18
			small = small*10 + uint64(c-'0')
		} else if !l.hex || c|0x20-'a' > 5 {
			break
		}
	}
	l.small, l.fits = small, fits
	return b[:n], b[n:]
}

func (l *literal) isZero() bool {
	return len(bytes.TrimLeft(l.whole, "0"))+len(bytes.TrimLeft(l.fraction, "0")) == 0
}

func cutSign(b []byte) (rest []byte, neg bool) {
	if len(b) > 0 && (b[0] == '-' || b[0] == '+') {
		return b[1:], b[0] == '-'
	}
	return b, false
}

func parseExponent(b []byte) (int, bool) {
	b, neg := cutSign(b)
	var exp int64
	for _, c := range b {
		if c-'0' > 9 {
			return 0, false
		}
		exp = min(exp*10+int64(c-'0'), maxExp)
	}
	if neg {
		exp = -exp
	}
	return int(exp), len(b) > 0
}
