package handler

import (
	"math"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// SRANDMEMBER, HRANDFIELD and ZRANDMEMBER draw one element, or so many distinct ones for a
// positive count, or so many with repeats for a negative one.

// TakeDrawOptions reads the "[count [with]]" of HRANDFIELD and ZRANDMEMBER.
func TakeDrawOptions(c *call, with string) (count int, pairs bool, err error) {
	if c.Args.More() {
		count, pairs = TakeSignedCount(c), c.Args.Flag(with)
	}
	if err = c.Args.Done(); err == nil && pairs && max(count, -count) > math.MaxInt/2 {
		err = engine.Error("ERR value is out of range")
	}
	return count, pairs, err
}

// AffordDraws refuses n draws, with repeats, from a collection if the reply could never be sent.
func AffordDraws(c *call, n int, from datatypes.Value) error {
	const framing = len("$0\r\n\r\n")
	return c.Afford(n, framing+from.Size()/from.Len())
}
