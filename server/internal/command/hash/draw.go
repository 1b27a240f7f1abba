package hash

import (
	"github.com/understudy-db/understudy/server/internal/command/handler"
)

// HRANDFIELD key [count [WITHVALUES]]
func hrandfield(c *call) error {
	key, many := c.Args.Key(), c.Args.More()
	count, withValues, err := handler.TakeDrawOptions(c, "WITHVALUES")
	if err != nil {
		return err
	}
	h, err := readHash(c, key, nil)
	switch {
	case err != nil || h == nil && !many:
		return handler.NullUnless(c, err)
	case !many:
		field, _ := h.Random(c.Env.Rand)
		return c.Reply.Bulk(field)
	case h == nil || count == 0:
		return c.Reply.Array(0)
	}
	n, draw := min(count, h.Len()), h.Sample
	if count < 0 {
		n, draw = -count, h.Draws
		if err := handler.AffordDraws(c, n, h); err != nil {
			return err
		}
	}
	if withValues {
		c.Reply.Pairs(n)
	} else {
		c.Reply.Array(n)
	}
	for field, value := range draw(c.Env.Rand, n) {
		if withValues {
			c.Reply.Pair()
		}
		if c.Reply.Bulk(field); withValues {
			c.Reply.Bulk(value)
		}
	}
	return nil
}
