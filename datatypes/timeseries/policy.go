package timeseries

import "math"

// A Policy says what becomes of two samples at one time. Files hold these numbers.
type Policy uint8

// The policies.
const (
	NoPolicy Policy = iota // the server's default applies
	Block
	KeepLast
	KeepFirst
	KeepMin
	KeepMax
	KeepSum
	EndOfPolicies
)

// String is the policy's name in lower case.
func (p Policy) String() string {
	return [...]string{"none", "block", "last", "first", "min", "max", "sum"}[p]
}

// settle returns the value to keep, or false if the new one is refused.
func (p Policy) settle(old, added float64) (float64, bool) {
	switch oldNaN, addedNaN := math.IsNaN(old), math.IsNaN(added); {
	case p <= Block, oldNaN != addedNaN && p >= KeepMin:
		return old, false
	case addedNaN:
		return old, true
	case oldNaN:
		return added, true
	case p == KeepFirst, p == KeepMin && old < added, p == KeepMax && old > added:
		return old, true
	case p == KeepSum:
		return canonical(old + added), true
	}
	return added, true
}
