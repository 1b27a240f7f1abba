// Package number reads, writes and computes numbers as the C library under Lua 5.1 does on 64-bit Linux.
package number

import (
	"math"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/internal/decimal"
)

// MaxLen bounds the length of what Append writes.
const MaxLen = 24

// Append writes f as Lua's tostring does, which is C's "%.14g".
func Append(dst []byte, f float64) []byte {
	if i := int64(f); float64(i) == f && i != 0 && -1e14 < i && i < 1e14 {
		return decimal.AppendInt(dst, i)
	}
	return AppendFloat(dst, f, 'g', 14)
}

// AppendFloat is strconv.AppendFloat with C's spelling of infinities and NaNs.
func AppendFloat(dst []byte, f float64, verb byte, precision int) []byte {
	if f-f == 0 {
		return strconv.AppendFloat(dst, f, verb, precision, 64)
	}
	if math.Signbit(f) {
		dst = append(dst, '-')
	}
	if math.IsNaN(f) {
		return append(dst, "nan"...)
	}
	return append(dst, "inf"...)
}

// Int64 truncates f as an x86-64 processor does: what does not fit becomes the smallest integer.
func Int64(f float64) int64 {
	if f >= -(1<<63) && f < 1<<63 {
		return int64(f)
	}
	return math.MinInt64
}

// Uint64 truncates f as C compiled for x86-64 does.
func Uint64(f float64) uint64 {
	if f >= 1<<63 {
		return uint64(Int64(f-(1<<63))) ^ 1<<63
	}
	return uint64(Int64(f))
}

// NaN returns the quiet NaN with the given sign, which shows when it is printed.
func NaN(negative bool) float64 {
	if negative {
		return math.Float64frombits(0xFFF8 << 48)
	}
	return math.Float64frombits(0x7FF8 << 48)
}

// Space holds the characters of C's isspace.
const Space = " \t\n\v\f\r"

// Parse converts a whole string, as Lua does where it wants a number. Like C, it stops at a zero byte.
func Parse(s string) (float64, bool) {
	f, n := Prefix(s)
	if n == len(s) {
		return f, n > 0
	}
	rest := strings.TrimLeft(s[n:], Space)
	return f, n > 0 && (rest == "" || rest[0] == 0)
}

// Prefix is C's strtod: it converts the longest numeral at the start of s, and returns its length, or 0.
func Prefix(s string) (f float64, n int) {
	for n < len(s) && (s[n] == ' ' || s[n]-'\t' < 5) {
		n++
	}
	negative := n < len(s) && s[n] == '-'
	if negative || n < len(s) && s[n] == '+' {
		n++
	}
	f, size := unsigned(s[n:])
	if size == 0 {
		return 0, 0
	}
	if negative {
		f = -f
	}
	return f, n + size
}

func unsigned(s string) (float64, int) {
	var whole int64
	n := 0
	for ; n < len(s) && n < 19 && s[n]-'0' < 10; n++ {
		whole = whole*10 + int64(s[n]-'0')
	}
	if n > 0 && n < 19 && (n == len(s) || s[n] != '.' && s[n]|0x20 != 'e' && s[n]|0x20 != 'x') {
		return float64(whole), n
	}
	// ParseFloat cannot fail below but for range, and then it returns the infinity that C does.
	if hasPrefixFold(s, "0x") {
		if n, scaled := numeral(s[2:], 16, 'p'); n > 0 {
			text := s[:2+n]
			if !scaled {
				text += "p0"
			}
			f, _ := strconv.ParseFloat(text, 64)
			return f, 2 + n
		}
	}
	if n, _ := numeral(s, 10, 'e'); n > 0 {
		f, _ := strconv.ParseFloat(s[:n], 64)
		return f, n
	}
	switch {
	case hasPrefixFold(s, "infinity"):
		return math.Inf(1), 8
	case hasPrefixFold(s, "inf"):
		return math.Inf(1), 3
	case hasPrefixFold(s, "nan"):
		if hasPrefixFold(s, "nan(") {
			if end := 4 + digits(s[4:], 36); end < len(s) && s[end] == ')' {
				return NaN(false), end + 1
			}
		}
		return NaN(false), 3
	}
	return 0, 0
}

// numeral measures digits with an optional point and exponent, and reports whether there was an exponent.
func numeral(s string, base int, exponent byte) (n int, scaled bool) {
	n = digits(s, base)
	count := n
	if n < len(s) && s[n] == '.' {
		count += digits(s[n+1:], base)
		n = count + 1
	}
	if count == 0 {
		return 0, false
	}
	if n+1 < len(s) && s[n]|0x20 == exponent {
		at := n + 1
		if s[at] == '+' || s[at] == '-' {
			at++
		}
		if size := digits(s[at:], 10); size > 0 {
			return at + size, true
		}
	}
	return n, false
}

// ParseBase converts a whole string in a base from 2 to 36 as C's strtoul does, so negatives wrap around.
func ParseBase(s string, base int) (float64, bool) {
	s, _, _ = strings.Cut(s, "\x00")
	s = strings.Trim(s, Space)
	s, negative := strings.CutPrefix(s, "-")
	if !negative {
		s = strings.TrimPrefix(s, "+")
	}
	if base == 16 && hasPrefixFold(s, "0x") {
		s = s[2:]
	}
	if s == "" || digits(s, base) != len(s) {
		return 0, false
	}
	u, err := strconv.ParseUint(s, base, 64)
	if negative && err == nil {
		u = -u
	}
	return float64(u), true
}

func digits(s string, base int) int {
	for i := range len(s) {
		c := s[i]
		switch {
		case c-'0' < 10 && int(c-'0') < base:
		case (c|0x20)-'a' < 26 && int((c|0x20)-'a')+10 < base:
		default:
			return i
		}
	}
	return len(s)
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}
