package zset

import (
	"bytes"

	"github.com/understudy-db/understudy/datatypes/zset"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/number"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var sortedSetRangeCommands = engine.Family{Group: "sorted-set", ACL: spec.ACLSortedSet, Commands: []engine.Command{
	{Name: "zrange", Arity: -4, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 1_02_00, Run: handler.RunWith(listRange, memberRange{by: anyMeasure}),
		Syntax:  "key start stop [sortby<BYSCORE|BYLEX>@6.2] [REV@6.2] [LIMIT=limit(offset:int count:int)@6.2] [WITHSCORES]",
		Summary: "Lists members in a range of ranks, scores or names."},
	{Name: "zrevrange", Arity: -4, Flags: spec.ReadOnly | spec.Deprecated, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 1_02_00, Run: handler.RunWith(listRange, memberRange{by: byRank, from: highest}),
		Syntax: "key start:int stop:int [WITHSCORES]", Summary: "Lists members in a range of ranks, highest score first."},
	{Name: "zrangebyscore", Arity: -4, Flags: spec.ReadOnly | spec.Deprecated, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 1_00_05, Run: handler.RunWith(listRange, memberRange{by: byScore}),
		Syntax:  "key min:float max:float [WITHSCORES@2.0] [LIMIT=limit(offset:int count:int)]",
		Summary: "Lists members in a range of scores."},
	{Name: "zrevrangebyscore", Arity: -4, Flags: spec.ReadOnly | spec.Deprecated, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 2_02_00, Run: handler.RunWith(listRange, memberRange{by: byScore, from: highest}),
		Syntax:  "key max:float min:float [WITHSCORES] [LIMIT=limit(offset:int count:int)]",
		Summary: "Lists members in a range of scores, highest first."},
	{Name: "zrangebylex", Arity: -4, Flags: spec.ReadOnly | spec.Deprecated, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 2_08_09, Run: handler.RunWith(listRange, memberRange{by: byLex}),
		Syntax: "key min max [LIMIT=limit(offset:int count:int)]", Summary: "Lists members of equal score in a range of names."},
	{Name: "zrevrangebylex", Arity: -4, Flags: spec.ReadOnly | spec.Deprecated, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 2_08_09, Run: handler.RunWith(listRange, memberRange{by: byLex, from: highest}),
		Syntax: "key max min [LIMIT=limit(offset:int count:int)]", Summary: "Lists members of equal score in a range of names, last first."},
	{Name: "zrangestore", Arity: -5, Flags: spec.Write | spec.DenyOOM, Keys: spec.KeyAt(1, spec.OW|spec.Update).And(spec.KeyAt(2, spec.RO|spec.Access)), Since: 6_02_00, Run: zrangestore,
		Syntax:  "dst:key src:key1 min max [sortby<BYSCORE|BYLEX>] [REV] [LIMIT=limit(offset:int count:int)]",
		Summary: "Stores a range of one sorted set as another."},
	{Name: "zcount", Arity: 4, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 2_00_00, Run: handler.RunWith(countRange, byScore),
		Syntax: "key min:float max:float", Summary: "Counts the members in a range of scores."},
	{Name: "zlexcount", Arity: 4, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 2_08_09, Run: handler.RunWith(countRange, byLex),
		Syntax: "key min max", Summary: "Counts the members of equal score in a range of names."},
	{Name: "zremrangebyrank", Arity: 4, Flags: spec.Write, Keys: spec.KeyAt(1, spec.RW|spec.Delete), Since: 2_00_00, Run: handler.RunWith(removeRange, byRank),
		Syntax: "key start:int stop:int", Summary: "Removes the members in a range of ranks."},
	{Name: "zremrangebyscore", Arity: 4, Flags: spec.Write, Keys: spec.KeyAt(1, spec.RW|spec.Delete), Since: 1_02_00, Run: handler.RunWith(removeRange, byScore),
		Syntax: "key min:float max:float", Summary: "Removes the members in a range of scores."},
	{Name: "zremrangebylex", Arity: 4, Flags: spec.Write, Keys: spec.KeyAt(1, spec.RW|spec.Delete), Since: 2_08_09, Run: handler.RunWith(removeRange, byLex),
		Syntax: "key min max", Summary: "Removes the members of equal score in a range of names."},
}}

// A rangeMeasure is what the ends of a range are given in.
type rangeMeasure uint8

const (
	anyMeasure rangeMeasure = iota // the options decide, and they decide the direction too
	byRank
	byScore
	byLex
)

// A memberRange selects neighbouring members of a sorted set.
type memberRange struct {
	by          rangeMeasure
	from        scoreEnd
	start, stop int
	scores      [2]zset.ScoreBound // low, then high
	names       [2]zset.LexBound

	limited       bool
	offset, limit int // a negative limit is none
	withScores    bool
}

// takeEnds reads the two ends, of which the higher comes first in a reversed range of scores or names.
func (r *memberRange) takeEnds(c *call) error {
	low := 0
	if r.from == highest {
		low = 1
	}
	switch r.by {
	case byScore:
		r.scores[low], r.scores[1-low] = takeScoreBound(c), takeScoreBound(c)
	case byLex:
		r.names[low], r.names[1-low] = takeLexBound(c), takeLexBound(c)
	default:
		r.start, r.stop = c.Args.Int(), c.Args.Int()
	}
	return c.Args.Err()
}

func takeScoreBound(c *call) zset.ScoreBound {
	text, exclusive := bytes.CutPrefix(c.Args.Bytes(), []byte("("))
	score, ok := number.ParseBound(text)
	if !ok {
		c.Args.Fail(engine.Error("ERR min or max is not a float"))
	}
	return zset.ScoreBound{Score: score, Exclusive: exclusive}
}

func takeLexBound(c *call) (bound zset.LexBound) {
	text := c.Args.Bytes()
	switch head := string(engine.Quote(text, 2)); {
	case head == "-":
		bound.Infinite = -1
	case head == "+":
		bound.Infinite = 1
	case head != "" && (head[0] == '(' || head[0] == '['):
		bound.Member, bound.Exclusive = text[1:], head[0] == '('
	default:
		c.Args.Fail(engine.Error("ERR min or max not valid string range item"))
	}
	return bound
}

// take reads the two ends and the options after them, which say how the ends are to be read.
func (r *memberRange) take(c *call, storing bool) error {
	ends, reversible := c.Args.Pos(), r.by == anyMeasure
	c.Args.Take(2)
	for c.Args.More() {
		switch {
		case !storing && c.Args.Flag("WITHSCORES"):
			r.withScores = true
		case c.Args.Option("LIMIT", 2):
			r.limited, r.offset, r.limit = true, c.Args.Int(), c.Args.Int()
		case reversible && r.from == lowest && c.Args.Flag("REV"):
			r.from = highest
		case r.by == anyMeasure && c.Args.Flag("BYSCORE"):
			r.by = byScore
		case r.by == anyMeasure && c.Args.Flag("BYLEX"):
			r.by = byLex
		default:
			return engine.ErrSyntax
		}
	}
	if r.by <= byRank && r.limited && r.limit != -1 {
		c.Args.Fail(engine.Error("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX"))
	}
	if r.by == byLex && r.withScores {
		c.Args.Fail(engine.Error("ERR syntax error, WITHSCORES not supported in combination with BYLEX"))
	}
	c.Args.Seek(ends)
	return r.takeEnds(c)
}

// ranks finds the range in z, as the ranks from to to-1 counted from the lowest score.
func (r *memberRange) ranks(z *zset.Set) (from, to int) {
	switch r.by {
	case byScore:
		from, to = z.ScoreRanks(r.scores[0], r.scores[1])
	case byLex:
		from, to = z.LexRanks(r.names[0], r.names[1], r.from == highest)
	default:
		from, to = handler.IndexSpan(r.start, r.stop, z.Len())
		return r.from.within(0, z.Len(), from, to-from)
	}
	switch {
	case !r.limited:
		return from, to
	case r.offset < 0:
		return 0, 0
	case r.limit < 0:
		return r.from.within(from, to, r.offset, to)
	}
	return r.from.within(from, to, r.offset, r.limit)
}

// within narrows the ranks from to to-1 to at most n of them, after skipping some at this end.
func (end scoreEnd) within(from, to, skip, n int) (int, int) {
	skip = min(skip, to-from)
	n = min(n, to-from-skip)
	if end == highest {
		return to - skip - n, to - skip
	}
	return from + skip, from + skip + n
}

// ZRANGE key start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count] [WITHSCORES], and its older forms
func listRange(c *call, r memberRange) error {
	key := c.Args.Key()
	if err := r.take(c, false); err != nil {
		return err
	}
	z, err := readSortedSet(c, key)
	if err != nil {
		return err
	}
	from, to := r.ranks(z)
	out := beginMembers(c, to-from, r.withScores)
	for member, score := range z.Range(from, to, r.from == highest) {
		out.add(member, score)
	}
	return nil
}

// ZRANGESTORE destination source start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count]
func zrangestore(c *call) error {
	destination, source := c.Args.Key(), c.Args.Key()
	var r memberRange
	if err := r.take(c, true); err != nil {
		return err
	}
	z, err := readSortedSet(c, source)
	if err != nil {
		return err
	}
	from, to := r.ranks(z)
	if err := reserveMembers(c, z, to-from); err != nil {
		return err
	}
	result := zset.Of(c.Env, to-from, func(yield func([]byte, float64) bool) {
		// Redis starts in the small form, which has no negative zero, unless it counted first.
		small, n := r.by > byRank || to-from <= c.Env.ZsetMaxListpackEntries, 0
		for member, score := range z.Range(from, to, r.from == highest) {
			small = small && n < c.Env.ZsetMaxListpackEntries && len(member) <= c.Env.ZsetMaxListpackValue
			if n++; small && score == 0 {
				score = 0
			}
			if !yield(member, score) {
				return
			}
		}
	})
	return storeSortedSet(c, destination, result, "zrangestore")
}

// storeSortedSet ends a *STORE command.
func storeSortedSet(c *call, key []byte, z *zset.Set, event string) error {
	n := z.Len()
	handler.Store(c, key, z, sortedSetEvent(event))
	return c.Reply.Int(n)
}

// ZCOUNT and ZLEXCOUNT key min max
func countRange(c *call, by rangeMeasure) error {
	key, r := c.Args.Key(), memberRange{by: by}
	if err := r.takeEnds(c); err != nil {
		return err
	}
	z, err := readSortedSet(c, key)
	if err != nil {
		return err
	}
	from, to := r.ranks(z)
	return c.Reply.Int(to - from)
}

// ZREMRANGEBYRANK, ZREMRANGEBYSCORE and ZREMRANGEBYLEX key min max
func removeRange(c *call, by rangeMeasure) error {
	key, r := c.Args.Key(), memberRange{by: by}
	if err := r.takeEnds(c); err != nil {
		return err
	}
	z, err := sortedSets.Edit(c, key)
	if z == nil {
		return handler.ZeroUnless(c, err)
	}
	from, to := r.ranks(z)
	if from < to {
		z.RemoveRange(from, to)
		c.Changed(key, sortedSetEvent(c.Command.Name).Times(to-from))
	}
	return c.Reply.Int(to - from)
}
