package list

import (
	"math"

	"github.com/understudy-db/understudy/datatypes/list"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var listCommands = engine.Family{Group: "list", ACL: spec.ACLList, Commands: []engine.Command{
	{Name: "lpush", Arity: -3, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Insert), Since: 1_00_00, Run: lpush,
		Syntax: "key element...", Summary: "Adds elements at the front of a list."},
	{Name: "rpush", Arity: -3, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Insert), Since: 1_00_00, Run: rpush,
		Syntax: "key element...", Summary: "Adds elements at the back of a list."},
	{Name: "lpushx", Arity: -3, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Insert), Since: 2_02_00, Run: lpushx,
		Syntax: "key element...", Summary: "Adds elements at the front of a list, if it exists."},
	{Name: "rpushx", Arity: -3, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Insert), Since: 2_02_00, Run: rpushx,
		Syntax: "key element...", Summary: "Adds elements at the back of a list, if it exists."},
	{Name: "llen", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO), Since: 1_00_00, Run: llen,
		Syntax: "key", Summary: "Counts a list's elements."},
	{Name: "lindex", Arity: 3, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 1_00_00, Run: lindex,
		Syntax: "key index:int", Summary: "Gives the element at an index."},
	{Name: "lrange", Arity: 4, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 1_00_00, Run: lrange,
		Syntax: "key start:int stop:int", Summary: "Gives the elements between two indexes."},
	{Name: "lpos", Arity: -3, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 6_00_06, Run: lpos,
		Syntax:  "key element [RANK=rank:int] [COUNT=num-matches:int] [MAXLEN=len:int]",
		Summary: "Finds where an element is in a list."},
	{Name: "lset", Arity: 4, Flags: spec.Write | spec.DenyOOM, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 1_00_00, Run: lset,
		Syntax: "key index:int element", Summary: "Replaces the element at an index."},
	{Name: "linsert", Arity: 5, Flags: spec.Write | spec.DenyOOM, Keys: spec.KeyAt(1, spec.RW|spec.Insert), Since: 2_02_00, Run: linsert,
		Syntax: "key where<BEFORE|AFTER> pivot element", Summary: "Adds an element beside another."},
	{Name: "lrem", Arity: 4, Flags: spec.Write, Keys: spec.KeyAt(1, spec.RW|spec.Delete), Since: 1_00_00, Run: lrem,
		Syntax: "key count:int element", Summary: "Removes the elements that equal a value."},
	{Name: "ltrim", Arity: 4, Flags: spec.Write, Keys: spec.KeyAt(1, spec.RW|spec.Delete), Since: 1_00_00, Run: ltrim,
		Syntax: "key start:int stop:int", Summary: "Keeps only the elements between two indexes."},
}}

func pushEvent(end list.End) engine.Event {
	if end == list.Front {
		return listEvent("lpush")
	}
	return listEvent("rpush")
}

// LPUSH key element [element ...]
func lpush(c *call) error { return pushElements(c, list.Front, lists.Create) }

// RPUSH key element [element ...]
func rpush(c *call) error { return pushElements(c, list.Back, lists.Create) }

// LPUSHX key element [element ...]
func lpushx(c *call) error { return pushElements(c, list.Front, lists.Edit) }

// RPUSHX key element [element ...]
func rpushx(c *call) error { return pushElements(c, list.Back, lists.Edit) }

func pushElements(c *call, end list.End, open func(*call, []byte) (*list.List, error)) error {
	key, elems := c.Args.Key(), c.Args.Rest()
	l, err := open(c, key)
	if l == nil {
		return handler.ZeroUnless(c, err)
	}
	l.Push(c.Env, end, elems...)
	c.Changed(key, pushEvent(end).Times(len(elems)))
	return c.Reply.Int(l.Len())
}

// LLEN key
func llen(c *call) error {
	l, err := lists.Read(c, c.Args.Key())
	if l == nil {
		return handler.ZeroUnless(c, err)
	}
	return c.Reply.Int(l.Len())
}

// listIndex resolves an index, which counts from the back if negative, and reports whether l has it.
func listIndex(l *list.List, i int) (int, bool) {
	if i < 0 {
		i += l.Len()
	}
	return i, 0 <= i && i < l.Len()
}

// LINDEX key index
func lindex(c *call) error {
	l, err := lists.Read(c, c.Args.Key())
	if l == nil {
		return handler.NullUnless(c, err)
	}
	i, ok := listIndex(l, c.Args.Int())
	if err := c.Args.Err(); err != nil || !ok {
		return handler.NullUnless(c, err)
	}
	return c.Reply.Bulk(l.At(i))
}

// LSET key index element
func lset(c *call) error {
	key := c.Args.Key()
	l, err := lists.Edit(c, key)
	if err != nil {
		return err
	}
	if l == nil {
		return engine.ErrNoSuchKey
	}
	i, ok := listIndex(l, int(int32(c.Args.Int64()))) // Redis keeps only these bits
	if err := c.Args.Err(); err != nil {
		return err
	}
	if !ok {
		reserveInVain(c, key, l, c.Args.Bytes())
		return engine.Error("ERR index out of range")
	}
	l.Set(c.Env, i, c.Args.Bytes())
	c.Changed(key, listEvent("lset"))
	return c.Reply.OK()
}

// LRANGE key start stop
func lrange(c *call) error {
	key, start, stop := c.Args.Key(), c.Args.Int(), c.Args.Int()
	if err := c.Args.Err(); err != nil {
		return err
	}
	l, err := lists.Read(c, key)
	if err != nil {
		return err
	}
	if l == nil {
		return c.Reply.Array(0)
	}
	from, to := handler.IndexSpan(start, stop, l.Len())
	c.Reply.Array(to - from)
	for elem := range l.Range(from, to) {
		c.Reply.Bulk(elem)
	}
	return nil
}

// LTRIM key start stop
func ltrim(c *call) error {
	key, start, stop := c.Args.Key(), c.Args.Int(), c.Args.Int()
	if err := c.Args.Err(); err != nil {
		return err
	}
	l, err := lists.Edit(c, key)
	if err != nil {
		return err
	}
	if l == nil {
		return c.Reply.OK()
	}
	n := l.Len()
	from, to := handler.IndexSpan(start, stop, n)
	l.Drop(c.Env, list.Front, from)
	l.Drop(c.Env, list.Back, n-to)
	if l.Len() == n {
		c.PreventPropagation()
	}
	c.Changed(key, listEvent("ltrim").Times(n-l.Len()))
	return c.Reply.OK()
}

// LPOS key element [RANK rank] [COUNT num-matches] [MAXLEN len]
func lpos(c *call) error {
	key, elem := c.Args.Key(), c.Args.Bytes()
	rank, count, maxLen := 1, -1, 0
	for c.Args.More() {
		switch {
		case c.Args.Option("RANK", 1):
			if rank = handler.TakeSignedCount(c); rank == 0 {
				c.Args.Fail(engine.Error("ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... or use negative to start from the end of the list"))
			}
		case c.Args.Option("COUNT", 1):
			count = c.Args.IntIn(0, math.MaxInt, "ERR COUNT can't be negative")
		case c.Args.Option("MAXLEN", 1):
			maxLen = c.Args.IntIn(0, math.MaxInt, "ERR MAXLEN can't be negative")
		default:
			return engine.ErrSyntax
		}
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	l, err := lists.Read(c, key)
	if err != nil {
		return err
	}
	mark, found := c.Reply.Mark(), 0
	if l != nil {
		from, skip := countedFrom(rank)
		for i, e := range l.From(from) {
			if string(e) == string(elem) {
				if skip--; skip <= 0 {
					c.Reply.Int(i)
					if found++; count < 0 || found == count {
						break
					}
				}
			}
			if maxLen--; maxLen == 0 {
				break
			}
		}
	}
	switch {
	case count >= 0:
		return c.Reply.Enclose(mark, (*resp.Writer).Array, found)
	case found == 0:
		return c.Reply.Null()
	}
	return nil
}

// countedFrom splits a count that starts from the back if it is negative.
func countedFrom(count int) (list.End, int) {
	if count < 0 {
		return list.Back, -count
	}
	return list.Front, count
}

// LINSERT key <BEFORE | AFTER> pivot element
func linsert(c *call) error {
	key, side, pivot, elem := c.Args.Key(), takeEnd(c, "BEFORE", "AFTER"), c.Args.Bytes(), c.Args.Bytes()
	if err := c.Args.Err(); err != nil {
		return err
	}
	l, err := lists.Edit(c, key)
	if l == nil {
		return handler.ZeroUnless(c, err)
	}
	for i, e := range l.From(list.Front) {
		if string(e) == string(pivot) {
			l.Insert(c.Env, i, side, elem)
			c.Changed(key, listEvent("linsert"))
			return c.Reply.Int(l.Len())
		}
	}
	reserveInVain(c, key, l, elem)
	return c.Reply.Int(-1)
}

// reserveInVain makes room for an element that has no place to go. Redis makes room first, and OBJECT ENCODING shows it.
func reserveInVain(c *call, key []byte, l *list.List, elem []byte) {
	l.Reserve(c.Env, elem)
	c.DB.Commit(key)
}

// takeEnd takes one of the two words that name a list's ends.
func takeEnd(c *call, front, back string) list.End { return endOf(handler.TakeEither(c, front, back)) }

func endOf(back bool) list.End {
	if back {
		return list.Back
	}
	return list.Front
}

// LREM key count element
func lrem(c *call) error {
	key, count, elem := c.Args.Key(), handler.TakeSignedCount(c), c.Args.Bytes()
	if err := c.Args.Err(); err != nil {
		return err
	}
	l, err := lists.Edit(c, key)
	if l == nil {
		return handler.ZeroUnless(c, err)
	}
	from, limit := countedFrom(count)
	removed := l.Remove(c.Env, elem, from, limit)
	if removed > 0 {
		c.Changed(key, listEvent("lrem").Times(removed))
	}
	return c.Reply.Int(removed)
}
