// Package words reads the arguments of search's commands, whose numbers and complaints differ from the core's.
package words

import (
	"bytes"
	"math"
	"strings"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/nocopy"
	"github.com/understudy-db/understudy/server/internal/number"
)

// A Problem is why an argument could not be taken. It is the end of an error's text.
type Problem string

func (p Problem) Error() string { return string(p) }

// The problems.
const (
	Missing     Problem = "Expected an argument, but none provided"
	Malformed   Problem = "Could not convert argument to expected type"
	OutOfBounds Problem = "Value is outside acceptable bounds"
	Unknown     Problem = "Unknown argument"
)

// Bad is the usual reply to a Problem with the arguments of an option.
func Bad(option string, problem error) error {
	return failure.ParseArgs.Errorf("Bad arguments for %s: %v", option, problem)
}

// A Cursor is the arguments that are left. A method that fails takes none.
type Cursor [][]byte

// Is reports whether arg is the word, in any letter case.
func Is(arg []byte, word string) bool {
	return len(arg) == len(word) && strings.EqualFold(nocopy.String(arg), word)
}

// CString is arg up to any NUL, which is all that Redis reads of most names.
func CString(arg []byte) []byte {
	arg, _, _ = bytes.Cut(arg, []byte{0})
	return arg
}

// More reports whether an argument is left.
func (c Cursor) More() bool { return len(c) > 0 }

// Flag takes the next argument if it is the word, in any letter case.
func (c *Cursor) Flag(word string) bool {
	if len(*c) == 0 || !Is((*c)[0], word) {
		return false
	}
	*c = (*c)[1:]
	return true
}

// Bytes takes an argument.
func (c *Cursor) Bytes() ([]byte, error) {
	if len(*c) == 0 {
		return nil, Missing
	}
	arg := (*c)[0]
	*c = (*c)[1:]
	return arg, nil
}

// Text takes an argument, and copies it up to any NUL.
func (c *Cursor) Text() (string, error) {
	arg, err := c.Bytes()
	return string(CString(arg)), err
}

// Int takes an integer from least to most. It may be spelled as a double, such as 1e3, and is 0 if empty.
func (c *Cursor) Int(least, most int64) (int64, error) {
	if len(*c) == 0 {
		return 0, Missing
	}
	n, ok := datatypes.ParseInt((*c)[0])
	if !ok && len((*c)[0]) > 0 {
		f, ok := number.ParseDouble((*c)[0])
		if !ok || f != math.Trunc(f) || f < math.MinInt64 || f >= math.MaxInt64 {
			return 0, Malformed
		}
		n = int64(f)
	}
	if n < least || n > most {
		return 0, OutOfBounds
	}
	*c = (*c)[1:]
	return n, nil
}

// StrictInt is Int for a definition, where an empty argument is no number.
func (c *Cursor) StrictInt(least, most int64) (int64, error) {
	if c.More() && len((*c)[0]) == 0 {
		return 0, Malformed
	}
	return c.Int(least, most)
}

// Float takes a double.
func (c *Cursor) Float() (float64, error) {
	if len(*c) == 0 {
		return 0, Missing
	}
	f, ok := number.ParseDouble((*c)[0])
	if !ok {
		return 0, Malformed
	}
	*c = (*c)[1:]
	return f, nil
}

// FloatOrBlank is Float for the places where an empty argument is 0.
func (c *Cursor) FloatOrBlank() (float64, error) {
	if c.Flag("") {
		return 0, nil
	}
	return c.Float()
}

// CountedOrBlank is Counted for a query's options, where an empty count is 0.
func (c *Cursor) CountedOrBlank() (Cursor, error) {
	if c.Flag("") {
		return Cursor{}, nil
	}
	return c.Counted()
}

// Counted takes a count and that many arguments, and returns those.
func (c *Cursor) Counted() (Cursor, error) {
	rest := *c
	n, err := rest.StrictInt(0, math.MaxUint32)
	if err != nil {
		return nil, err
	}
	if n > int64(len(rest)) {
		return nil, Missing
	}
	*c = rest[n:]
	return rest[:n:n], nil
}

// Limit takes LIMIT's offset and count.
func (c *Cursor) Limit(maxOffset, maxLimit int) (int, int, error) {
	if len(*c) < 2 {
		return 0, 0, failure.ParseArgs.Error("LIMIT requires two arguments")
	}
	offset, err := c.Int(0, math.MaxInt64)
	limit, limitErr := c.Int(0, math.MaxInt64)
	switch {
	case err != nil || limitErr != nil:
		return 0, 0, failure.ParseArgs.Error("LIMIT needs two numeric arguments")
	case limit == 0 && offset != 0:
		return 0, 0, failure.LimitOver.Error("The `offset` of the LIMIT must be 0 when `num` is 0")
	case limit > int64(maxLimit):
		return 0, 0, failure.LimitOver.Errorf("LIMIT exceeds maximum of %d", maxLimit)
	case offset > int64(maxOffset):
		return 0, 0, failure.LimitOver.Errorf("OFFSET exceeds maximum of %d", maxOffset)
	}
	return int(offset), int(limit), nil
}
