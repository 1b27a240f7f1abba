package zset

import (
	"cmp"

	"github.com/understudy-db/understudy/datatypes/zset"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var sortedSetPopCommands = engine.Family{Group: "sorted-set", ACL: spec.ACLSortedSet, Commands: []engine.Command{
	{Name: "zpopmin", Arity: -2, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Delete), Since: 5_00_00, Run: handler.RunWith(popScored, lowest),
		Syntax: "key [count:int]", Summary: "Removes and gives the members with the lowest scores."},
	{Name: "zpopmax", Arity: -2, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Delete), Since: 5_00_00, Run: handler.RunWith(popScored, highest),
		Syntax: "key [count:int]", Summary: "Removes and gives the members with the highest scores."},
	{Name: "bzpopmin", Arity: -3, Flags: spec.Write | spec.Blocking | spec.Fast, Keys: spec.KeyRange(1, -2, spec.RW|spec.Access|spec.Delete), Since: 5_00_00, Run: handler.RunWith(awaitScored, lowest),
		Syntax: "key... timeout:float", Summary: "Removes and gives the member with the lowest score, waiting for one if need be."},
	{Name: "bzpopmax", Arity: -3, Flags: spec.Write | spec.Blocking | spec.Fast, Keys: spec.KeyRange(1, -2, spec.RW|spec.Access|spec.Delete), Since: 5_00_00, Run: handler.RunWith(awaitScored, highest),
		Syntax: "key... timeout:float", Summary: "Removes and gives the member with the highest score, waiting for one if need be."},
	{Name: "zmpop", Arity: -4, Flags: spec.Write, Keys: spec.KeyCount(1, spec.RW|spec.Access|spec.Delete), Since: 7_00_00, Run: zmpop,
		Syntax: "numkeys:int key... where<MIN|MAX> [COUNT=count:int]", Summary: "Removes and gives members from one end of the first sorted set that exists."},
	{Name: "bzmpop", Arity: -5, Flags: spec.Write | spec.Blocking, Keys: spec.KeyCount(2, spec.RW|spec.Access|spec.Delete), Since: 7_00_00, Run: bzmpop,
		Syntax:  "timeout:float numkeys:int key... where<MIN|MAX> [COUNT=count:int]",
		Summary: "Does as ZMPOP does, waiting for a member if need be."},
}}

// popName is the plain command that pops at this end, and the event that it sends.
func (end scoreEnd) popName() (command, event string) {
	if end == highest {
		return "ZPOPMAX", "zpopmax"
	}
	return "ZPOPMIN", "zpopmin"
}

// pop removes n members, which z must have, and replies with each, in an array of its own if nested.
func (end scoreEnd) pop(c *call, key []byte, z *zset.Set, n int, nested bool) {
	from, to := end.within(0, z.Len(), 0, n)
	for member, score := range z.Range(from, to, end == highest) {
		if nested {
			c.Reply.Array(2)
		}
		c.Reply.Bulk(member)
		c.Reply.Double(score)
	}
	z.RemoveRange(from, to)
	_, event := end.popName()
	c.Changed(key, sortedSetEvent(event).Times(n))
}

// ZPOPMIN and ZPOPMAX key [count]
func popScored(c *call, end scoreEnd) error {
	key, count, counted := c.Args.Key(), 1, c.Args.More()
	if c.Args.Len() == 1 {
		count = c.Args.Count()
	}
	if err := c.Args.Done(); err != nil {
		return err
	}
	z, err := sortedSets.Edit(c, key)
	if z == nil || count == 0 {
		return cmp.Or(err, c.Reply.Array(0))
	}
	if count = min(count, z.Len()); counted {
		c.Reply.Pairs(count)
	} else {
		c.Reply.Array(2)
	}
	end.pop(c, key, z, count, counted && c.Reply.RESP3)
	return nil
}

// firstSortedSet opens the first of keys that exists, unless an argument was bad.
func firstSortedSet(c *call, keys [][]byte) (key []byte, z *zset.Set, err error) {
	if err := c.Args.Err(); err != nil {
		return nil, nil, err
	}
	for _, key := range keys {
		if z, err := sortedSets.Edit(c, key); z != nil || err != nil {
			return key, z, err
		}
	}
	return nil, nil, nil
}

// BZPOPMIN and BZPOPMAX key [key ...] timeout
func awaitScored(c *call, end scoreEnd) error {
	keys, timeout := c.Args.Take(c.Args.Len()-1), c.Args.Seconds()
	key, z, err := firstSortedSet(c, keys)
	if err != nil {
		return err
	}
	if z == nil {
		return c.Block(engine.Wait{Keys: keys, Type: zset.Type, Timeout: timeout})
	}
	c.Reply.Array(3)
	c.Reply.Bulk(key)
	end.pop(c, key, z, 1, false)
	command, _ := end.popName()
	c.Propagate(command).Bytes(key)
	return nil
}
