package set

import (
	"github.com/understudy-db/understudy/server/internal/command/handler"
)

// SRANDMEMBER key [count]
func srandmember(c *call) error {
	key, count, many := c.Args.Key(), 0, c.Args.Len() == 1
	if many {
		count = handler.TakeSignedCount(c)
	}
	if err := c.Args.Done(); err != nil {
		return err
	}
	s, err := sets.Read(c, key)
	var room [64]byte
	switch {
	case err != nil || s == nil && !many:
		return handler.NullUnless(c, err)
	case !many:
		return c.Reply.Bulk(s.AppendRandom(room[:0], c.Env.Rand))
	case s == nil || count == 0:
		return c.Reply.Array(0)
	case count > 0:
		c.Reply.Array(min(count, s.Len()))
		handler.ReplyEach(c, s.Sample(c.Env.Rand, count))
		return nil
	}
	if err := handler.AffordDraws(c, -count, s); err != nil {
		return err
	}
	c.Reply.Array(-count)
	for member := room[:0]; count < 0; count++ {
		member = s.AppendRandom(member[:0], c.Env.Rand)
		c.Reply.Bulk(member)
	}
	return nil
}
