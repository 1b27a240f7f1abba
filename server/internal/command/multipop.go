package command

import (
	"math"

	"github.com/understudy-db/understudy/datatypes/list"
	"github.com/understudy-db/understudy/datatypes/zset"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// A multiPop is the arguments that LMPOP, ZMPOP and their blocking twins share.
type multiPop struct {
	keys  [][]byte
	end   list.End
	count int
}

func takeMultiPop(c *call, front, back string) multiPop {
	keys := c.Args.Take(c.Args.IntIn(1, math.MaxInt, "ERR numkeys should be greater than 0"))
	p := multiPop{keys, takeEnd(c, front, back), 1}
	if c.Args.Option("COUNT", 1) {
		p.count = c.Args.IntIn(1, math.MaxInt, "ERR count should be greater than 0")
	}
	c.Args.Fail(c.Args.Done())
	return p
}

func takeBlockingMultiPop(c *call, front, back string) (multiPop, engine.Timeout) {
	c.Args.Seek(2) // Redis checks the timeout last
	p := takeMultiPop(c, front, back)
	c.Args.Seek(1)
	return p, c.Args.Seconds()
}

// tryLists reports whether the command is over, with a reply or an error.
func (p multiPop) tryLists(c *call) (bool, error) {
	key, l, err := firstList(c, p.keys)
	if l == nil {
		return err != nil, err
	}
	n := min(p.count, l.Len())
	popEffect(c, key, p.end).Int(int64(n))
	return true, popElements(c, key, l, p.end, n)
}

// LMPOP numkeys key [key ...] <LEFT | RIGHT> [COUNT count]
func lmpop(c *call) error {
	if done, err := takeMultiPop(c, "LEFT", "RIGHT").tryLists(c); done {
		return err
	}
	return c.Reply.NullArray()
}

// BLMPOP timeout numkeys key [key ...] <LEFT | RIGHT> [COUNT count]
func blmpop(c *call) error {
	p, timeout := takeBlockingMultiPop(c, "LEFT", "RIGHT")
	if done, err := p.tryLists(c); done {
		return err
	}
	return awaitList(c, p.keys, timeout)
}

// trySortedSets reports whether the command is over, with a reply or an error.
func (p multiPop) trySortedSets(c *call) (bool, error) {
	key, z, err := firstSortedSet(c, p.keys)
	if z == nil {
		return err != nil, err
	}
	end, n := scoreEnd(p.end == list.Back), min(p.count, z.Len())
	c.Reply.Array(2)
	c.Reply.Bulk(key)
	c.Reply.Array(n)
	end.pop(c, key, z, n, true)
	command, _ := end.popName()
	c.Propagate(command).Bytes(key).Int(int64(n))
	return true, nil
}

// ZMPOP numkeys key [key ...] <MIN | MAX> [COUNT count]
func zmpop(c *call) error {
	if done, err := takeMultiPop(c, "MIN", "MAX").trySortedSets(c); done {
		return err
	}
	return c.Reply.NullArray()
}

// BZMPOP timeout numkeys key [key ...] <MIN | MAX> [COUNT count]
func bzmpop(c *call) error {
	p, timeout := takeBlockingMultiPop(c, "MIN", "MAX")
	if done, err := p.trySortedSets(c); done {
		return err
	}
	return c.Block(engine.Wait{Keys: p.keys, Type: zset.Type, Timeout: timeout})
}
