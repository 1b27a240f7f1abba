package handler

import (
	"math"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// A MultiPop is the arguments that LMPOP, ZMPOP and their blocking twins share.
type MultiPop struct {
	Keys  [][]byte
	Back  bool // it pops from the right, or the highest scores
	Count int
}

// TakeMultiPop takes the arguments from numkeys on. front and back name the ends.
func TakeMultiPop(c *call, front, back string) MultiPop {
	keys := c.Args.Take(c.Args.IntIn(1, math.MaxInt, "ERR numkeys should be greater than 0"))
	p := MultiPop{keys, TakeEither(c, front, back), 1}
	if c.Args.Option("COUNT", 1) {
		p.Count = c.Args.IntIn(1, math.MaxInt, "ERR count should be greater than 0")
	}
	c.Args.Fail(c.Args.Done())
	return p
}

// TakeBlockingMultiPop is TakeMultiPop with a timeout first.
func TakeBlockingMultiPop(c *call, front, back string) (MultiPop, engine.Timeout) {
	c.Args.Seek(2) // Redis checks the timeout last
	p := TakeMultiPop(c, front, back)
	c.Args.Seek(1)
	return p, c.Args.Seconds()
}
