package handler

import (
	"github.com/understudy-db/understudy/server/internal/engine"
)

// Ratio is a/b, or 0 if b is.
func Ratio[T int | int64 | uint64 | float64](a, b T) float64 {
	if b == 0 {
		return 0
	}
	return float64(a) / float64(b)
}

const (
	ErrOverflow  engine.Error = "ERR increment or decrement would overflow"
	ErrNotFinite engine.Error = "ERR increment would produce NaN or Infinity"
)

// AddInts reports false if the sum overflows.
func AddInts(a, b int64) (int64, bool) { return a + b, (a+b > a) == (b > 0) }
