// Package decimal reads integers as Redis spells them, for the protocol, the settings and the data alike.
package decimal

import "math"

// ParseInt reads an integer as strictly as Redis does: only the spelling that
// strconv.AppendInt would give, so no plus sign, spaces, leading zeros or "-0".
func ParseInt(b []byte) (int64, bool) {
	negative := len(b) > 1 && b[0] == '-'
	digits, limit := b, uint64(math.MaxInt64)
	if negative {
		digits, limit = b[1:], limit+1
	}
	if len(digits) == 0 || len(digits) > 19 || digits[0] == '0' && len(b) > 1 {
		return 0, false
	}
	var n uint64
	for _, d := range digits {
		if d -= '0'; d > 9 {
			return 0, false
		}
		n = n*10 + uint64(d)
	}
	if n > limit {
		return 0, false
	}
	if negative {
		n = -n
	}
	return int64(n), true
}

// MaxIntDigits is the length of the longest int64 in decimal.
const MaxIntDigits = 20
