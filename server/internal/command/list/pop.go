package list

import (
	"github.com/understudy-db/understudy/datatypes/list"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var listPopCommands = engine.Family{Group: "list", ACL: spec.ACLList, Commands: []engine.Command{
	{Name: "lpop", Arity: -2, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Delete), Since: 1_00_00, Run: lpop,
		Syntax: "key [count:int@6.2]", Summary: "Takes elements from the front of a list."},
	{Name: "rpop", Arity: -2, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Delete), Since: 1_00_00, Run: rpop,
		Syntax: "key [count:int@6.2]", Summary: "Takes elements from the back of a list."},
	{Name: "blpop", Arity: -3, Flags: spec.Write | spec.Blocking | engine.Quick, Keys: spec.KeyRange(1, -2, spec.RW|spec.Access|spec.Delete), Since: 2_00_00, Run: blpop,
		Syntax: "key... timeout:float", Summary: "Takes the front element of the first list that has one, waiting if none does."},
	{Name: "brpop", Arity: -3, Flags: spec.Write | spec.Blocking | engine.Quick, Keys: spec.KeyRange(1, -2, spec.RW|spec.Access|spec.Delete), Since: 2_00_00, Run: brpop,
		Syntax: "key... timeout:float", Summary: "Takes the back element of the first list that has one, waiting if none does."},
	{Name: "lmpop", Arity: -4, Flags: spec.Write, Keys: spec.KeyCount(1, spec.RW|spec.Access|spec.Delete), Since: 7_00_00, Run: lmpop,
		Syntax: "numkeys:int key... where<LEFT|RIGHT> [COUNT=count:int]", Summary: "Takes elements from the first list that has any."},
	{Name: "blmpop", Arity: -5, Flags: spec.Write | spec.Blocking, Keys: spec.KeyCount(2, spec.RW|spec.Access|spec.Delete), Since: 7_00_00, Run: blmpop,
		Syntax:  "timeout:float numkeys:int key... where<LEFT|RIGHT> [COUNT=count:int]",
		Summary: "Takes elements from the first list that has any, waiting if none does."},
	{Name: "lmove", Arity: 5, Flags: spec.Write | spec.DenyOOM | engine.Quick, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Delete).And(spec.KeyAt(2, spec.RW|spec.Insert)), Since: 6_02_00, Run: lmove,
		Syntax:  "source:key destination:key1 wherefrom<LEFT|RIGHT> whereto<LEFT|RIGHT>",
		Summary: "Moves an element from an end of one list to an end of another."},
	{Name: "blmove", Arity: 6, Flags: spec.Write | spec.DenyOOM | spec.Blocking | engine.Quick, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Delete).And(spec.KeyAt(2, spec.RW|spec.Insert)), Since: 6_02_00, Run: blmove,
		Syntax:  "source:key destination:key1 wherefrom<LEFT|RIGHT> whereto<LEFT|RIGHT> timeout:float",
		Summary: "Moves an element between lists, waiting for one if need be."},
	{Name: "rpoplpush", Arity: 3, Flags: spec.Write | spec.DenyOOM | spec.Deprecated | engine.Quick, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Delete).And(spec.KeyAt(2, spec.RW|spec.Insert)), Since: 1_02_00, Run: rpoplpush,
		Syntax: "source:key destination:key1", Summary: "Moves the back element of one list to the front of another."},
	{Name: "brpoplpush", Arity: 4, Flags: spec.Write | spec.DenyOOM | spec.Blocking | spec.Deprecated | engine.Quick, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Delete).And(spec.KeyAt(2, spec.RW|spec.Insert)), Since: 2_02_00, Run: brpoplpush,
		Syntax: "source:key destination:key1 timeout:float", Summary: "Moves the back element of one list to the front of another, waiting for one if need be."},
}}

func popEvent(end list.End) engine.Event {
	if end == list.Front {
		return listEvent("lpop")
	}
	return listEvent("rpop")
}

// popEffect begins the plain pop that stands for a blocking or multi-key one.
func popEffect(c *call, key []byte, end list.End) engine.Propagated {
	if end == list.Front {
		return c.Propagate("LPOP").Bytes(key)
	}
	return c.Propagate("RPOP").Bytes(key)
}

// popElement removes one element and writes it.
func popElement(c *call, key []byte, l *list.List, end list.End) error {
	c.Reply.Bulk(l.Peek(end))
	l.Drop(c.Env, end, 1)
	c.Changed(key, popEvent(end))
	return nil
}

// popElements removes n elements, which l must have, and writes them as an array.
func popElements(c *call, key []byte, l *list.List, end list.End, n int) error {
	c.Reply.Array(n)
	if n == 0 {
		return nil
	}
	left := n
	for _, elem := range l.From(end) {
		c.Reply.Bulk(elem)
		if left--; left == 0 {
			break
		}
	}
	l.Drop(c.Env, end, n)
	c.Changed(key, popEvent(end).Times(n))
	return nil
}

// LPOP key [count]
func lpop(c *call) error { return popList(c, list.Front) }

// RPOP key [count]
func rpop(c *call) error { return popList(c, list.Back) }

func popList(c *call, end list.End) error {
	key, count := c.Args.Key(), -1
	if c.Args.Len() > 1 {
		return c.ArityError()
	}
	if c.Args.More() {
		count = c.Args.Count()
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	switch l, err := lists.Edit(c, key); {
	case err != nil:
		return err
	case l == nil && count < 0:
		return c.Reply.Null()
	case l == nil:
		return c.Reply.NullArray()
	case count < 0:
		return popElement(c, key, l, end)
	default:
		return popElements(c, key, l, end, min(count, l.Len()))
	}
}

// firstList opens the first of keys that exists, and begins a reply of that key and one more element.
func firstList(c *call, keys [][]byte) ([]byte, *list.List, error) {
	if err := c.Args.Err(); err != nil {
		return nil, nil, err
	}
	for _, key := range keys {
		l, err := lists.Edit(c, key)
		if err != nil {
			return nil, nil, err
		}
		if l != nil {
			c.Reply.Array(2)
			return key, l, c.Reply.Bulk(key)
		}
	}
	return nil, nil, nil
}

func awaitList(c *call, keys [][]byte, timeout engine.Timeout) error {
	return c.Block(engine.Wait{Keys: keys, Type: list.Type, Timeout: timeout})
}

// BLPOP key [key ...] timeout
func blpop(c *call) error { return popOrWait(c, list.Front) }

// BRPOP key [key ...] timeout
func brpop(c *call) error { return popOrWait(c, list.Back) }

func popOrWait(c *call, end list.End) error {
	keys, timeout := c.Args.Take(c.Args.Len()-1), c.Args.Seconds()
	key, l, err := firstList(c, keys)
	if err != nil {
		return err
	}
	if l == nil {
		return awaitList(c, keys, timeout)
	}
	popEffect(c, key, end)
	return popElement(c, key, l, end)
}

// moveElement moves and writes an element between the request's first two keys, and reports whether there was one.
func moveElement(c *call, from, to list.End) (bool, error) {
	if err := c.Args.Err(); err != nil {
		return false, err
	}
	sourceKey, targetKey := c.Args.All()[1], c.Args.All()[2]
	source, err := lists.Edit(c, sourceKey)
	if source == nil {
		return false, err
	}
	target, err := lists.Create(c, targetKey)
	if err != nil {
		return false, err
	}
	elem := source.Peek(from)
	c.Reply.Bulk(elem)
	if source == target {
		source.Rotate(c.Env, from, to)
	} else {
		target.Push(c.Env, to, elem)
		source.Drop(c.Env, from, 1)
	}
	c.Changed(targetKey, pushEvent(to).Times(0))
	c.Changed(sourceKey, popEvent(from))
	return true, nil
}

func takeMoveEnds(c *call) (from, to list.End) {
	c.Args.Seek(3)
	return takeEnd(c, "LEFT", "RIGHT"), takeEnd(c, "LEFT", "RIGHT")
}

// LMOVE source destination <LEFT | RIGHT> <LEFT | RIGHT>
func lmove(c *call) error {
	from, to := takeMoveEnds(c)
	return moveOrNull(c, from, to)
}

// RPOPLPUSH source destination
func rpoplpush(c *call) error { return moveOrNull(c, list.Back, list.Front) }

func moveOrNull(c *call, from, to list.End) error {
	if moved, err := moveElement(c, from, to); !moved {
		return handler.NullUnless(c, err)
	}
	return nil
}

// BLMOVE source destination <LEFT | RIGHT> <LEFT | RIGHT> timeout
func blmove(c *call) error {
	from, to := takeMoveEnds(c)
	return moveOrWait(c, "LMOVE", from, to)
}

// BRPOPLPUSH source destination timeout
func brpoplpush(c *call) error {
	c.Args.Seek(3)
	return moveOrWait(c, "RPOPLPUSH", list.Back, list.Front)
}

// moveOrWait is the blocking twin of the command named plain, with the timeout as the next argument.
func moveOrWait(c *call, plain string, from, to list.End) error {
	args, timeout := c.Args.All(), c.Args.Seconds()
	switch moved, err := moveElement(c, from, to); {
	case moved:
		c.Propagate(plain).All(args[1 : len(args)-1])
		return nil
	case err != nil || !c.CanBlock():
		return handler.NullUnless(c, err)
	}
	return awaitList(c, args[1:2], timeout)
}
