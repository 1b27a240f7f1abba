package bloom

import (
	"slices"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// place returns the index in the request of the first argument, from an index on, that is word, or -1.
// Redis finds most options so, and may therefore take a key or a value for one.
func place(c *call, word string, from int) int {
	i := slices.IndexFunc(c.Args.All()[from:], func(arg []byte) bool { return engine.EqualFold(arg, word) })
	if i < 0 {
		return -1
	}
	return from + i
}

// seekOption moves the cursor to the argument after word, and reports whether the request has that word.
func seekOption(c *call, word string, from int) bool {
	i := place(c, word, from)
	if i >= 0 {
		c.Args.Seek(i + 1)
	}
	return i >= 0
}

// takeInt takes an integer from low to high. It fails with invalid if there is none, and with outside if it is out of range.
func takeInt(c *call, low, high int64, invalid, outside engine.Error) int64 {
	if c.Args.Len() == 0 {
		c.Args.Fail(invalid)
	}
	n := c.Args.Int64Or(invalid)
	if n < low || n > high {
		c.Args.Fail(outside)
	}
	return n
}

// takeFraction takes a number that is above 0 and below 1.
func takeFraction(c *call, invalid, outside engine.Error) float64 {
	x := c.Args.FloatOr(invalid)
	if x <= 0 || x >= 1 {
		c.Args.Fail(outside)
	}
	return x
}

// letter returns byte i of an option in lower case, or 0. The INSERT commands know their options by a letter or two.
func letter(option []byte, i int) byte {
	if i >= len(option) {
		return 0
	}
	return option[i] | 0x20
}

// needMore fails with the arity error if no argument is left.
func needMore(c *call) {
	if c.Args.Len() == 0 {
		c.Args.Fail(c.ArityError())
	}
}

const errUnknownArgument engine.Error = "Unknown argument received"

// fewArguments is how many numbers a command holds without allocating.
const fewArguments = 16
