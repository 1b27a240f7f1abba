package zset

import (
	"github.com/understudy-db/understudy/datatypes/zset"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// trySortedSets reports whether the command is over, with a reply or an error.
func trySortedSets(c *call, p handler.MultiPop) (bool, error) {
	key, z, err := firstSortedSet(c, p.Keys)
	if z == nil {
		return err != nil, err
	}
	end, n := scoreEnd(p.Back), min(p.Count, z.Len())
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
	if done, err := trySortedSets(c, handler.TakeMultiPop(c, "MIN", "MAX")); done {
		return err
	}
	return c.Reply.NullArray()
}

// BZMPOP timeout numkeys key [key ...] <MIN | MAX> [COUNT count]
func bzmpop(c *call) error {
	p, timeout := handler.TakeBlockingMultiPop(c, "MIN", "MAX")
	if done, err := trySortedSets(c, p); done {
		return err
	}
	return c.Block(engine.Wait{Keys: p.Keys, Type: zset.Type, Timeout: timeout})
}
