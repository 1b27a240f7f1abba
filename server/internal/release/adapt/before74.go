package adapt

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/spec"
)

func before74() []rule {
	return []rule{
		{"waitaof", had(spec.NoScript)},
		{"wait waitaof", lacked(spec.Blocking)},
		{"wait waitaof", inCategories(0, spec.ACLBlocking)},
		{"*", queuesOnlyWithRoom},
		{"bitcount bitpos", around(keyBeforeRange)},
	}
}

// keyBeforeRange answers for a key that is missing, or no string, without reading the range.
func keyBeforeRange(c *call, run handler) error {
	bit, ok := intArg(c, 2)
	if c.Command.Name == "bitcount" {
		bit, ok = 0, true
	}
	switch e := peek(c, c.Args.All()[1]); {
	case !ok || bit&^1 != 0 || e.Found() && e.Type() == datatypes.String:
		return run(c)
	case e.Found():
		return engine.ErrWrongType
	}
	c.Find(new(keyspace.Entry), c.Args.Key(), engine.ToRead) // which counts the miss
	return c.Reply.Int64(-bit)
}

// queuesOnlyWithRoom has a server over its maxmemory refuse to queue even a read, which fails the transaction.
func queuesOnlyWithRoom(row *engine.Command) {
	if row.Flags&engine.Immediate != 0 {
		return
	}
	refine := row.Refine
	row.Refine = func(c *call) spec.Flags {
		flags := row.Flags
		if refine != nil {
			flags = refine(c)
		}
		if c.Parent == nil && c.Client.Flags&engine.InMulti != 0 {
			flags |= spec.DenyOOM
		}
		return flags
	}
}
