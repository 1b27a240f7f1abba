package engine

import (
	"cmp"
	"math"
	"slices"

	"github.com/understudy-db/understudy/server/internal/host"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// Go cannot recover from running out of memory, so what a small request can multiply is held to
// shares of memory-budget. The rest of it is for the collector's slack and for buffers that are
// growing. Bytes that clients really send are limited as in Redis, by maxmemory.
type budget struct {
	forData, forReplies int
	credit              int // what may be reserved before the data is measured again
	unsent              int // the sum of the clients' charges, which errs on the high side
}

const (
	dataShare    = 3
	repliesShare = 6
	creditStep   = 1 << 20
	entryCost    = 64
)

// ErrOverBudget refuses a command that would take the data past its share of memory-budget.
const ErrOverBudget Error = "OOM command not allowed when the data would exceed a third of 'memory-budget'."

func (e *Engine) configureBudget() {
	total := min(cmp.Or(uint64(e.Config.MemoryBudget), host.Usable()), math.MaxInt)
	e.budget.forData = int(max(total/dataShare, 2*min(e.Config.Maxmemory, math.MaxInt/2)))
	e.budget.forReplies, e.budget.credit = int(total/repliesShare), 0
}

// Reserve is asked before storing n bytes that did not arrive in a request.
func (c *Call) Reserve(n int) error {
	e := c.Engine
	b := &e.budget
	if n < b.credit {
		b.credit -= n + entryCost
		return nil
	}
	room := b.forData - e.Data.Size() - len(e.propagation.args)
	if n > room && c.Client.Flags&MustObey == 0 {
		b.credit = 0
		return ErrOverBudget
	}
	b.credit = min(room-n, creditStep)
	return nil
}

// copies reports whether the command can store what it reads from other keys, whose size only it knows.
func (cmd *Command) copies() bool {
	return cmd.Flags&(spec.DenyOOM|Quick) == spec.DenyOOM && len(cmd.Keys) > 1
}

func withinBudget(run func(*Call) error) func(*Call) error {
	return func(c *Call) error {
		if err := c.Reserve(creditStep); err != nil {
			return err
		}
		return run(c)
	}
}

// MakeRoom is asked before pushing n bytes to a client. If all clients together have too much unsent,
// those with the most are ended, and it reports false if this is one of them.
func (cl *Client) MakeRoom(n int) bool {
	size := cl.Buffered() + n
	if cl.pushes != nil {
		size += len(cl.pushes.Buffer)
	}
	if size > smallOutput {
		b := &cl.Engine.budget
		if b.unsent, cl.charge = b.unsent+size-cl.charge, size; b.unsent > b.forReplies {
			cl.Engine.shed(cl)
		}
	}
	return !cl.ended && cl.Flags&doomed == 0
}

func (e *Engine) shed(asker *Client) {
	clients := e.clientsByArrival()
	e.budget.unsent = 0
	for _, cl := range clients {
		if cl != asker {
			cl.charge = cl.Buffered()
		}
		e.budget.unsent += cl.charge
	}
	slices.SortStableFunc(clients, func(a, b *Client) int { return cmp.Compare(b.charge, a.charge) })
	for ; e.budget.unsent > e.budget.forReplies; clients = clients[1:] {
		cl := clients[0]
		e.budget.unsent, cl.charge = e.budget.unsent-cl.charge, 0
		cl.overflow()
	}
}

// ScriptMemory is the most that scripts may allocate: their own limit, within a share as large as that of replies.
func (e *Engine) ScriptMemory() int {
	return int(min(e.Config.LuaMemoryLimit, int64(e.budget.forReplies)))
}
