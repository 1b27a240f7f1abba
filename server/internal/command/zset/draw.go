package zset

import (
	"github.com/understudy-db/understudy/server/internal/command/handler"
)

// ZRANDMEMBER key [count [WITHSCORES]]
func zrandmember(c *call) error {
	key, many := c.Args.Key(), c.Args.More()
	count, withScores, err := handler.TakeDrawOptions(c, "WITHSCORES")
	if err != nil {
		return err
	}
	z, err := sortedSets.Read(c, key)
	switch {
	case err != nil || z == nil && !many:
		return handler.NullUnless(c, err)
	case z == nil:
		return c.Reply.Array(0)
	case !many:
		member, _ := z.At(c.Env.Rand.IntN(z.Len()))
		return c.Reply.Bulk(member)
	case count > 0:
		out := beginMembers(c, min(count, z.Len()), withScores)
		for member, score := range z.Sample(c.Env.Rand, count) {
			out.add(member, score)
		}
		return nil
	}
	if err := handler.AffordDraws(c, -count, z); err != nil {
		return err
	}
	for out := beginMembers(c, -count, withScores); count < 0; count++ {
		out.add(z.At(c.Env.Rand.IntN(z.Len())))
	}
	return nil
}
