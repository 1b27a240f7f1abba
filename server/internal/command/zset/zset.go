package zset

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/understudy-db/understudy/datatypes/zset"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/number"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var sortedSetCommands = engine.Family{Group: "sorted-set", ACL: spec.ACLSortedSet, Commands: []engine.Command{
	{Name: "zadd", Arity: -4, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Member: -1, MemberStep: -2, Since: 1_02_00, Run: zadd,
		Syntax:  "key [condition<NX|XX>@3.0.2] [comparison<GT|LT>@6.2] [CH/change@3.0.2] [INCR/increment@3.0.2] data(score:float member)...",
		Summary: "Adds members to a sorted set, or changes their scores."},
	{Name: "zincrby", Arity: 4, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Update), Member: -1, Since: 1_02_00, Run: zincrby,
		Syntax: "key increment:int member", Summary: "Adds to a member's score."},
	{Name: "zrem", Arity: -3, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Delete), Member: 2, MemberStep: 1, Since: 1_02_00, Run: zrem,
		Syntax: "key member...", Summary: "Removes members from a sorted set."},
	{Name: "zcard", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO), Since: 1_02_00, Run: zcard,
		Syntax: "key", Summary: "Counts a sorted set's members."},
	{Name: "zscore", Arity: 3, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Member: 2, Since: 1_02_00, Run: zscore,
		Syntax: "key member", Summary: "Tells a member's score."},
	{Name: "zmscore", Arity: -3, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Member: 2, MemberStep: 1, Since: 6_02_00, Run: zmscore,
		Syntax: "key member...", Summary: "Tells the scores of several members."},
	{Name: "zrank", Arity: -3, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Member: 2, Since: 2_00_00, Widened: 7_02_00, Run: handler.RunWith(rankFrom, lowest),
		Syntax: "key member [WITHSCORE@7.2]", Summary: "Tells a member's place, counting from the lowest score."},
	{Name: "zrevrank", Arity: -3, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Member: 2, Since: 2_00_00, Widened: 7_02_00, Run: handler.RunWith(rankFrom, highest),
		Syntax: "key member [WITHSCORE@7.2]", Summary: "Tells a member's place, counting from the highest score."},
	{Name: "zrandmember", Arity: -2, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 6_02_00, Run: zrandmember,
		Tips: "nondeterministic_output", Syntax: "key [options(count:int [WITHSCORES])]",
		Summary: "Draws random members from a sorted set."},
	{Name: "zscan", Arity: -3, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 2_08_00, Run: zscan,
		Tips: "nondeterministic_output", Syntax: "key cursor:int [MATCH=pattern:pattern] [COUNT=count:int]",
		Summary: "Lists some of a sorted set's members and scores, and gives a cursor for the rest."},
}}

// A scoreEnd is the end of a sorted set that a command starts from.
type scoreEnd bool

const lowest, highest scoreEnd = false, true

// A scoreUpdate holds the options of ZADD, and counts what it has done.
type scoreUpdate struct {
	onlyNew, onlyOld, onlyUp, onlyDown bool
	countChanged, increment            bool

	added, changed int
}

// takeShared takes one of the options that GEOADD has too.
func (u *scoreUpdate) takeShared(c *call) bool {
	switch {
	case c.Args.Flag("NX"):
		u.onlyNew = true
	case c.Args.Flag("XX"):
		u.onlyOld = true
	case c.Args.Flag("CH"):
		u.countChanged = true
	default:
		return false
	}
	return true
}

// take reads ZADD's options, and checks them against each other and against what follows.
func (u *scoreUpdate) take(c *call) error {
	for options := true; options; {
		switch {
		case u.takeShared(c):
		case c.Args.Flag("GT"):
			u.onlyUp = true
		case c.Args.Flag("LT"):
			u.onlyDown = true
		case c.Args.Flag("INCR"):
			u.increment = true
		default:
			options = false
		}
	}
	switch {
	case c.Args.Len() == 0 || c.Args.Len()%2 != 0:
		return engine.ErrSyntax
	case u.onlyNew && u.onlyOld:
		return engine.Error("ERR XX and NX options at the same time are not compatible")
	case u.onlyNew && (u.onlyUp || u.onlyDown) || u.onlyUp && u.onlyDown:
		return engine.Error("ERR GT, LT, and/or NX options at the same time are not compatible")
	case u.increment && c.Args.Len() > 2:
		return engine.Error("ERR INCR option supports a single increment-element pair")
	}
	return nil
}

// apply gives member a score, or adds to it, unless an option forbids that or the result is NaN.
func (u *scoreUpdate) apply(c *call, z *zset.Set, member []byte, score float64) (result float64, stored bool) {
	z.Update(c.Env, member, func(old float64, found bool) (float64, bool) {
		if !found {
			if stored = !u.onlyOld; stored {
				u.added++
			}
		} else if !u.onlyNew {
			if u.increment {
				score += old
			}
			if stored = !math.IsNaN(score) && (!u.onlyUp || score > old) && (!u.onlyDown || score < old); stored && score != old {
				u.changed++
			}
		}
		return score, stored
	})
	return score, stored
}

type scoredMember struct {
	member []byte
	score  float64
}

// run applies the update to every member, and replies.
func (u *scoreUpdate) run(c *call, key []byte, members []scoredMember) error {
	z, err := sortedSets.Create(c, key)
	if err != nil {
		return err
	}
	var score float64
	var stored bool
	z.Expect(c.Env, len(members))
	for _, m := range members {
		score, stored = u.apply(c, z, m.member, m.score)
	}
	if event := "zadd"; u.added+u.changed > 0 {
		if u.increment {
			event = "zincr"
		}
		c.Changed(key, sortedSetEvent(event).Times(u.added+u.changed))
	}
	switch {
	case math.IsNaN(score):
		return engine.Error("ERR resulting score is not a number (NaN)")
	case u.increment:
		return replyScore(c, score, stored)
	case u.countChanged:
		return c.Reply.Int(u.added + u.changed)
	}
	return c.Reply.Int(u.added)
}

// ZADD key [NX | XX] [GT | LT] [CH] [INCR] score member [score member ...]
func zadd(c *call) error { return addScores(c, scoreUpdate{}) }

// ZINCRBY key increment member
func zincrby(c *call) error { return addScores(c, scoreUpdate{increment: true}) }

func addScores(c *call, u scoreUpdate) error {
	key := c.Args.Key()
	if err := u.take(c); err != nil {
		return err
	}
	members := slices.Grow(make([]scoredMember, 0, 16), c.Args.Len()/2)
	for c.Args.More() {
		members = append(members, scoredMember{score: c.Args.Float(), member: c.Args.Bytes()})
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	return u.run(c, key, members)
}

// ZREM key member [member ...]
func zrem(c *call) error {
	key := c.Args.Key()
	z, err := sortedSets.Edit(c, key)
	if z == nil {
		return handler.ZeroUnless(c, err)
	}
	removed := 0
	for _, member := range c.Args.Rest() {
		if z.Remove(member) {
			removed++
		}
	}
	if removed > 0 {
		c.Changed(key, sortedSetEvent("zrem").Times(removed))
	}
	return c.Reply.Int(removed)
}

// noSortedSet stands for a missing key. It is only ever read.
var noSortedSet zset.Set

// readSortedSet is sortedSets.Read for commands to which a missing key is just empty.
func readSortedSet(c *call, key []byte) (*zset.Set, error) {
	z, err := sortedSets.Read(c, key)
	return cmp.Or(z, &noSortedSet), err
}

// ZCARD key
func zcard(c *call) error {
	z, err := readSortedSet(c, c.Args.Key())
	if err != nil {
		return err
	}
	return c.Reply.Int(z.Len())
}

func replyScore(c *call, score float64, found bool) error {
	if !found {
		return c.Reply.Null()
	}
	return c.Reply.Double(score)
}

// ZSCORE key member
func zscore(c *call) error {
	z, err := readSortedSet(c, c.Args.Key())
	if err != nil {
		return err
	}
	score, found := z.Score(c.Args.Bytes())
	return replyScore(c, score, found)
}

// ZMSCORE key member [member ...]
func zmscore(c *call) error { return replyForEachScore(c, replyScore) }

// replyForEachScore serves a command of the form "key member ...", which has one answer for each member.
func replyForEachScore(c *call, reply func(c *call, score float64, found bool) error) error {
	z, err := readSortedSet(c, c.Args.Key())
	if err != nil {
		return err
	}
	c.Reply.Array(c.Args.Len())
	for _, member := range c.Args.Rest() {
		score, found := z.Score(member)
		if err := reply(c, score, found); err != nil {
			return err
		}
	}
	return nil
}

// ZRANK and ZREVRANK key member [WITHSCORE]
func rankFrom(c *call, end scoreEnd) error {
	key, member := c.Args.Key(), c.Args.Bytes()
	if c.Args.Len() > 1 {
		return c.ArityError()
	}
	withScore := c.Args.Flag("WITHSCORE")
	if err := c.Args.Done(); err != nil {
		return err
	}
	z, err := readSortedSet(c, key)
	if err != nil {
		return err
	}
	rank, score, found := z.Rank(member)
	if end == highest {
		rank = z.Len() - 1 - rank
	}
	switch {
	case !found && withScore:
		return c.Reply.NullArray()
	case !found:
		return c.Reply.Null()
	case !withScore:
		return c.Reply.Int(rank)
	}
	c.Reply.Array(2)
	c.Reply.Int(rank)
	return c.Reply.Double(score)
}

// A memberList writes an array of members, with their scores or without.
type memberList struct {
	reply      *resp.Writer
	withScores bool
}

func beginMembers(c *call, n int, withScores bool) memberList {
	if withScores {
		c.Reply.Pairs(n)
	} else {
		c.Reply.Array(n)
	}
	return memberList{c.Reply, withScores}
}

func (l memberList) add(member []byte, score float64) {
	if !l.withScores {
		l.reply.Bulk(member)
		return
	}
	l.reply.Pair()
	l.reply.Bulk(member)
	l.reply.Double(score)
}

// ZSCAN key cursor [MATCH pattern] [COUNT count]
func zscan(c *call) error {
	return handler.ScanCollection(c, sortedSets, func(z *zset.Set, cursor uint64, o *handler.ScanOptions) (next uint64, n int) {
		_, packed := z.Packed()
		next = z.Scan(cursor, o.Count, func(member []byte, score float64) {
			if !o.Filter.Match(member) {
				return
			}
			var room [32]byte
			c.Reply.Bulk(member)
			if n += 2; packed || math.IsInf(score, 0) {
				c.Reply.Bulk(number.AppendDouble(room[:0], score))
			} else { // here alone, Redis gives 17 digits
				c.Reply.Bulk(strconv.AppendFloat(room[:0], score, 'g', 17, 64))
			}
		})
		return next, n
	})
}
