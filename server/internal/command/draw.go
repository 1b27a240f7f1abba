package command

import (
	"math"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// SRANDMEMBER, HRANDFIELD and ZRANDMEMBER draw one element, or so many distinct ones for a
// positive count, or so many with repeats for a negative one.

// takeDrawOptions reads the "[count [with]]" of HRANDFIELD and ZRANDMEMBER.
func takeDrawOptions(c *call, with string) (count int, pairs bool, err error) {
	if c.Args.More() {
		count, pairs = takeSignedCount(c), c.Args.Flag(with)
	}
	if err = c.Args.Done(); err == nil && pairs && max(count, -count) > math.MaxInt/2 {
		err = engine.Error("ERR value is out of range")
	}
	return count, pairs, err
}

// affordDraws refuses n draws, with repeats, from a collection if the reply could never be sent.
func affordDraws(c *call, n int, from datatypes.Value) error {
	const framing = len("$0\r\n\r\n")
	return c.Afford(n, framing+from.Size()/from.Len())
}

// SRANDMEMBER key [count]
func srandmember(c *call) error {
	key, count, many := c.Args.Key(), 0, c.Args.Len() == 1
	if many {
		count = takeSignedCount(c)
	}
	if err := c.Args.Done(); err != nil {
		return err
	}
	s, err := sets.Read(c, key)
	var room [64]byte
	switch {
	case err != nil || s == nil && !many:
		return nullUnless(c, err)
	case !many:
		return c.Reply.Bulk(s.AppendRandom(room[:0], c.Env.Rand))
	case s == nil || count == 0:
		return c.Reply.Array(0)
	case count > 0:
		c.Reply.Array(min(count, s.Len()))
		replyEach(c, s.Sample(c.Env.Rand, count))
		return nil
	}
	if err := affordDraws(c, -count, s); err != nil {
		return err
	}
	c.Reply.Array(-count)
	for member := room[:0]; count < 0; count++ {
		member = s.AppendRandom(member[:0], c.Env.Rand)
		c.Reply.Bulk(member)
	}
	return nil
}

// HRANDFIELD key [count [WITHVALUES]]
func hrandfield(c *call) error {
	key, many := c.Args.Key(), c.Args.More()
	count, withValues, err := takeDrawOptions(c, "WITHVALUES")
	if err != nil {
		return err
	}
	h, err := readHash(c, key, nil)
	switch {
	case err != nil || h == nil && !many:
		return nullUnless(c, err)
	case !many:
		field, _ := h.Random(c.Env.Rand)
		return c.Reply.Bulk(field)
	case h == nil || count == 0:
		return c.Reply.Array(0)
	}
	n, draw := min(count, h.Len()), h.Sample
	if count < 0 {
		n, draw = -count, h.Draws
		if err := affordDraws(c, n, h); err != nil {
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

// ZRANDMEMBER key [count [WITHSCORES]]
func zrandmember(c *call) error {
	key, many := c.Args.Key(), c.Args.More()
	count, withScores, err := takeDrawOptions(c, "WITHSCORES")
	if err != nil {
		return err
	}
	z, err := sortedSets.Read(c, key)
	switch {
	case err != nil || z == nil && !many:
		return nullUnless(c, err)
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
	if err := affordDraws(c, -count, z); err != nil {
		return err
	}
	for out := beginMembers(c, -count, withScores); count < 0; count++ {
		out.add(z.At(c.Env.Rand.IntN(z.Len())))
	}
	return nil
}
