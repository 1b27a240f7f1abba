package adapt

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

func before74() []rule {
	return []rule{
		{"waitaof", had(spec.NoScript)},
		{"wait waitaof", lacked(spec.Blocking)},
		{"wait waitaof", inCategories(0, spec.ACLBlocking)},
		{"*", queuesOnlyWithRoom},
	}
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
