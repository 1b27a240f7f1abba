package list

import (
	"github.com/understudy-db/understudy/server/internal/command/handler"
)

// tryLists reports whether the command is over, with a reply or an error.
func tryLists(c *call, p handler.MultiPop) (bool, error) {
	key, l, err := firstList(c, p.Keys)
	if l == nil {
		return err != nil, err
	}
	n := min(p.Count, l.Len())
	popEffect(c, key, endOf(p.Back)).Int(int64(n))
	return true, popElements(c, key, l, endOf(p.Back), n)
}

// LMPOP numkeys key [key ...] <LEFT | RIGHT> [COUNT count]
func lmpop(c *call) error {
	if done, err := tryLists(c, handler.TakeMultiPop(c, "LEFT", "RIGHT")); done {
		return err
	}
	return c.Reply.NullArray()
}

// BLMPOP timeout numkeys key [key ...] <LEFT | RIGHT> [COUNT count]
func blmpop(c *call) error {
	p, timeout := handler.TakeBlockingMultiPop(c, "LEFT", "RIGHT")
	if done, err := tryLists(c, p); done {
		return err
	}
	return awaitList(c, p.Keys, timeout)
}
