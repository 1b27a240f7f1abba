package handler

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// CString is an argument as Redis sees it where it treats one as a C string: up to its first NUL.
func CString(arg []byte) []byte { return engine.Quote(arg, len(arg)) }

// ParseUnsigned reads a cursor, an array index or half of a stream ID. Like Redis, it refuses a
// plain negative number, and otherwise takes what C's strtoull does: spaces, a sign, leading zeros.
func ParseUnsigned(text []byte) (uint64, bool) {
	if n, ok := datatypes.ParseInt(text); ok {
		return uint64(n), n >= 0
	}
	text = bytes.TrimLeft(CString(text), " \t\n\v\f\r")
	text, negative := bytes.CutPrefix(text, []byte("-"))
	if !negative {
		text = bytes.TrimPrefix(text, []byte("+"))
	}
	n, err := strconv.ParseUint(string(text), 10, 64)
	if negative {
		n = -n
	}
	return n, err == nil
}

// TakeSignedCount takes an integer that can be negated.
func TakeSignedCount(c *call) int { return c.Args.IntIn(-math.MaxInt, math.MaxInt, "") }

// IndexSpan turns inclusive indexes, which count from the back if negative, into the span from to to-1 of n elements.
func IndexSpan(start, stop, n int) (from, to int) {
	if start < 0 {
		start = max(start+n, 0)
	}
	if stop < 0 {
		stop += n
	}
	if start > stop || start >= n {
		return 0, 0
	}
	return start, min(stop, n-1) + 1
}

// TakeCardinalityLimit reads the option of SINTERCARD and ZINTERCARD, of which 0 means no limit.
func TakeCardinalityLimit(c *call) (limit int) {
	for c.Args.Option("LIMIT", 1) {
		limit = c.Args.IntIn(0, math.MaxInt, "ERR LIMIT can't be negative")
	}
	return limit
}

// TakeMillis takes a length of time in milliseconds.
func TakeMillis(c *call) time.Duration {
	const most = math.MaxInt64 / int(time.Millisecond)
	return time.Duration(c.Args.IntIn(0, most, "ERR milliseconds must be a whole number from 0 to some 290 years")) * time.Millisecond
}

// OptionalText takes the next argument, if there is one.
func OptionalText(c *call, otherwise string) string {
	if c.Args.More() {
		return c.Args.Text()
	}
	return otherwise
}

// TakeFlushMode takes ASYNC or SYNC. Either way, the memory is left to the collector.
func TakeFlushMode(c *call) {
	if !c.Args.Flag("ASYNC") {
		c.Args.Flag("SYNC")
	}
}

// TakeEither takes one of two words, and reports whether it was not the first.
func TakeEither(c *call, first, second string) bool {
	if c.Args.Flag(first) {
		return false
	}
	if !c.Args.Flag(second) {
		c.Args.Fail(engine.ErrSyntax)
	}
	return true
}

// TakeDatabase takes the number of a database.
func TakeDatabase(c *call) int {
	db := c.Args.IntIn(math.MinInt32, math.MaxInt32, "")
	if db < 0 || db >= c.Config.Databases {
		c.Args.Fail(engine.ErrNoSuchDB)
	}
	return db
}
