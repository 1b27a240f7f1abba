package json

import (
	"encoding/binary"
	"math"
	"strconv"
)

// Redis does not round a float correctly. It keeps the leading digits that fit 64 bits, makes a float of those, and
// multiplies or divides that by a power of ten. One float in six with 17 digits comes out a bit off, and clients see it.

const (
	invalidNumber = "invalid number"
	outOfRange    = "number out of range"
)

// take reads the next byte if it is either of two.
func (p *parser) take(a, b byte) bool {
	if p.at < len(p.input) && (p.input[p.at] == a || p.input[p.at] == b) {
		p.at++
		return true
	}
	return false
}

func (p *parser) atDigit() bool { return p.at < len(p.input) && p.input[p.at]-'0' <= 9 }

// digits reads all the digits that come next. It puts them after those of n until one does not fit.
func (p *parser) digits(n uint64) (sum uint64, kept, dropped int) {
	const most, zeros = math.MaxUint64, 0x30303030_30303030
	// Eight at a time while they fit, which is the most of any long float.
	for ; n < 1e11 && p.at+kept+8 <= len(p.input); kept += 8 {
		word := binary.LittleEndian.Uint64(p.input[p.at+kept:]) ^ zeros
		if (word|(word+0x06060606_06060606))&0xf0f0f0f0_f0f0f0f0 != 0 {
			break
		}
		twos := (word*10 + word>>8) & 0x00ff_00ff_00ff_00ff
		fours := (twos*100 + twos>>16) & 0x0000ffff_0000ffff
		n = n*1e8 + (fours*1e4+fours>>32)&math.MaxUint32
	}
	for _, c := range p.input[p.at+kept:] {
		digit := uint64(c - '0')
		if digit > 9 {
			break
		}
		if n >= most/10 && (dropped > 0 || n > most/10 || digit > most%10) {
			dropped++
		} else {
			n, kept = n*10+digit, kept+1
		}
	}
	p.at += kept + dropped
	return n, kept, dropped
}

func (p *parser) number() (n Number, ok bool) {
	negative := p.take('-', '-')
	if !p.atDigit() {
		return n, p.unexpected(invalidNumber, endInValue)
	}
	if rest := p.input[p.at:]; len(rest) > 1 && rest[0] == '0' && rest[1]-'0' <= 9 {
		p.at++
		return n, p.failAtNext(invalidNumber)
	}
	digits, _, exponent := p.digits(0)
	whole := exponent == 0
	if p.take('.', '.') {
		if whole = false; !p.atDigit() {
			return n, p.unexpected(invalidNumber, endInValue)
		}
		var kept int
		digits, kept, _ = p.digits(digits)
		exponent -= kept
	}
	if p.take('e', 'E') {
		stated, ok := p.exponent(digits == 0)
		if !ok {
			return n, false
		}
		whole, exponent = false, exponent+stated
	}
	switch {
	case whole && !negative:
		return UintNumber(digits), true
	case whole && digits-1 <= math.MaxInt64: // so -0 is a float
		return IntNumber(int64(-digits)), true
	}
	x := scale(float64(digits), exponent)
	if negative {
		x = -x
	}
	return FloatNumber(x), !math.IsInf(x, 0) || p.fail(outOfRange)
}

// exponent reads what follows an e, in a number that may be zero.
func (p *parser) exponent(ofZero bool) (int, bool) {
	negative := p.take('-', '+') && p.input[p.at-1] == '-'
	if !p.atDigit() {
		return 0, p.unexpected(invalidNumber, endInValue)
	}
	var n int64
	for p.atDigit() {
		n = min(n*10+int64(p.input[p.at]-'0'), math.MaxInt32+1)
		if p.at++; n > math.MaxInt32 && !negative && !ofZero {
			return 0, p.fail(outOfRange)
		}
	}
	if n = min(n, math.MaxInt32); negative {
		n = -n
	}
	return int(n), true
}

func scale(x float64, exponent int) float64 {
	const most = 308
	for ; exponent < -most && x != 0; exponent += most {
		x /= 1e308
	}
	switch {
	case x == 0:
		return 0
	case exponent > most:
		return math.Inf(1)
	case exponent < 0:
		return x / powerOfTen(-exponent)
	}
	return x * powerOfTen(exponent)
}

// powerOfTen is correctly rounded, which math.Pow10 is only for small powers.
func powerOfTen(n int) float64 {
	if n < 32 {
		return math.Pow10(n)
	}
	x, _ := strconv.ParseFloat(string([]byte{'1', 'e', byte('0' + n/100), byte('0' + n/10%10), byte('0' + n%10)}), 64)
	return x
}
