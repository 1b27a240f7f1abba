package set

import (
	"bytes"

	"github.com/understudy-db/understudy/datatypes/set"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var setCommands = engine.Family{Group: "set", ACL: spec.ACLSet, Commands: []engine.Command{
	{Name: "sadd", Arity: -3, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Insert), Member: 2, MemberStep: 1, Since: 1_00_00, Run: sadd,
		Syntax: "key member...", Summary: "Adds members to a set."},
	{Name: "srem", Arity: -3, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Delete), Member: 2, MemberStep: 1, Since: 1_00_00, Run: srem,
		Syntax: "key member...", Summary: "Removes members from a set."},
	{Name: "smove", Arity: 4, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Delete).And(spec.KeyAt(2, spec.RW|spec.Insert)), Since: 1_00_00, Run: smove,
		Syntax: "source:key destination:key1 member", Summary: "Takes a member out of one set and puts it in another, in one step."},
	{Name: "scard", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO), Since: 1_00_00, Run: scard,
		Syntax: "key", Summary: "Counts a set's members."},
	{Name: "sismember", Arity: 3, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO), Member: 2, Since: 1_00_00, Run: sismember,
		Syntax: "key member", Summary: "Tells whether a value is in a set."},
	{Name: "smismember", Arity: -3, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Member: 2, MemberStep: 1, Since: 6_02_00, Run: smismember,
		Syntax: "key member...", Summary: "Tells which of several values are in a set."},
	{Name: "smembers", Arity: 2, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 1_00_00, Run: smembers,
		Tips: "nondeterministic_output_order", Syntax: "key", Summary: "Lists a set's members."},
	{Name: "sscan", Arity: -3, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 2_08_00, Run: sscan,
		Tips: "nondeterministic_output", Syntax: "key cursor:int [MATCH=pattern:pattern] [COUNT=count:int]",
		Summary: "Lists some of a set's members, and gives a cursor for the rest."},
	{Name: "spop", Arity: -2, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Delete), Since: 1_00_00, Run: spop,
		Tips: "nondeterministic_output", Syntax: "key [count:int@3.2]", Summary: "Takes random members out of a set."},
	{Name: "srandmember", Arity: -2, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 1_00_00, Run: srandmember,
		Tips: "nondeterministic_output", Syntax: "key [count:int@2.6]", Summary: "Draws random members from a set, and leaves them in it."},
}}

// SADD key member [member ...]
func sadd(c *call) error {
	key, members := c.Args.Key(), c.Args.Rest()
	s, err := sets.Create(c, key)
	if err != nil {
		return err
	}
	s.Reserve(c.Env, len(members), members[0])
	added := 0
	for _, member := range members {
		if s.Add(c.Env, member) {
			added++
		}
	}
	if added > 0 {
		c.Changed(key, setEvent("sadd").Times(added))
	} else if len(members) > 1 {
		c.DB.Commit(key) // Reserve may have changed the encoding
	}
	return c.Reply.Int(added)
}

// SREM key member [member ...]
func srem(c *call) error {
	key := c.Args.Key()
	s, err := sets.Edit(c, key)
	if s == nil {
		return handler.ZeroUnless(c, err)
	}
	removed := 0
	for _, member := range c.Args.Rest() {
		if s.Remove(member) {
			removed++
		}
	}
	if removed > 0 {
		c.Changed(key, setEvent("srem").Times(removed))
	}
	return c.Reply.Int(removed)
}

// SMOVE source destination member
func smove(c *call) error {
	sourceKey, targetKey, member := c.Args.Key(), c.Args.Key(), c.Args.Bytes()
	source, err := sets.Edit(c, sourceKey)
	if source == nil {
		return handler.ZeroUnless(c, err)
	}
	target, err := sets.Create(c, targetKey)
	switch {
	case err != nil:
		return err
	case bytes.Equal(sourceKey, targetKey):
		return c.Reply.Flag(source.Has(member))
	case !source.Remove(member):
		return c.Reply.Int(0)
	}
	c.Changed(sourceKey, setEvent("srem"))
	if target.Len() == 0 {
		target.Reserve(c.Env, 1, member)
	}
	if target.Add(c.Env, member) {
		c.Changed(targetKey, setEvent("sadd"))
	}
	return c.Reply.Int(1)
}

// SCARD key
func scard(c *call) error {
	s, err := sets.Read(c, c.Args.Key())
	if s == nil {
		return handler.ZeroUnless(c, err)
	}
	return c.Reply.Int(s.Len())
}

// SISMEMBER key member
func sismember(c *call) error {
	s, err := sets.Read(c, c.Args.Key())
	if s == nil {
		return handler.ZeroUnless(c, err)
	}
	return c.Reply.Flag(s.Has(c.Args.Bytes()))
}

// SMISMEMBER key member [member ...]
func smismember(c *call) error {
	s, err := sets.Read(c, c.Args.Key())
	if err != nil {
		return err
	}
	c.Reply.Array(c.Args.Len())
	for _, member := range c.Args.Rest() {
		c.Reply.Flag(s != nil && s.Has(member))
	}
	return nil
}

// SMEMBERS key
func smembers(c *call) error {
	s, err := sets.Read(c, c.Args.Key())
	if err != nil {
		return err
	}
	return replyMembers(c, s)
}

// replyMembers writes a set, which may be nil.
func replyMembers(c *call, s *set.Set) error {
	if s == nil {
		return c.Reply.Set(0)
	}
	c.Reply.Set(s.Len())
	handler.ReplyEach(c, s.All())
	return nil
}

// SSCAN key cursor [MATCH pattern] [COUNT count]
func sscan(c *call) error {
	return handler.ScanCollection(c, sets, func(s *set.Set, cursor uint64, o *handler.ScanOptions) (next uint64, n int) {
		next = s.Scan(cursor, o.Count, func(member []byte) {
			if o.Filter.Match(member) {
				c.Reply.Bulk(member)
				n++
			}
		})
		return next, n
	})
}

// SPOP key [count]
func spop(c *call) error {
	key, count, many := c.Args.Key(), 0, c.Args.Len() == 1
	if many {
		count = c.Args.Count()
	}
	if err := c.Args.Done(); err != nil {
		return err
	}
	s, err := sets.Edit(c, key)
	switch {
	case err != nil || s == nil && !many:
		return handler.NullUnless(c, err)
	case !many:
		var room [64]byte
		member := s.AppendRandom(room[:0], c.Env.Rand)
		s.Remove(member)
		c.Propagate("SREM").Bytes(key).Bytes(member)
		c.Changed(key, setEvent("spop"))
		return c.Reply.Bulk(member)
	case s == nil || count == 0:
		return c.Reply.Set(0)
	case count >= s.Len():
		count = s.Len()
		c.Propagate(engine.Removal(c.Config.Lazyfree.ServerDel)).Bytes(key)
		err = replyMembers(c, s)
		s.Unpack(nil)
	default:
		popMembers(c, key, s, count)
	}
	c.Changed(key, setEvent("spop").Times(count))
	return err
}

// popMembers removes and writes n random members, fewer than s has.
func popMembers(c *call, key []byte, s *set.Set, n int) {
	const batch = 1024 // members in one effect
	var effect engine.Propagated
	popped := 0
	c.Reply.Set(n)
	s.Pop(c.Env, n, func(member []byte) {
		if popped%batch == 0 {
			effect = c.Propagate("SREM").Bytes(key)
		}
		popped++
		effect.Bytes(member)
		c.Reply.Bulk(member)
	})
}
