package engine

import (
	"cmp"
	"math"
	"runtime/debug"
	"time"

	"github.com/understudy-db/understudy/server/internal/host"
)

// A Budget keeps a server within memory-budget.
//
// Go cannot recover from running out of memory, so whatever a small request can multiply asks first.
// Bytes that clients really send do not ask; as in Redis, maxmemory limits them.
//
//  1. There is room while the server's own count stays within three quarters of memory-budget, and the
//     process's heap within three quarters of what the system allows it. Nothing is refused then.
//  2. Past that, work may still add a 32nd to the data. That is the overdraft. Only net growth
//     counts, so work that leaves the data as large as it found it can go on for ever.
//  3. A script or transaction may go on to twice the overdraft, and a script is refused at its first write
//     if the overdraft is spent. So one is stopped half way only if it has added a 32nd by itself.
//
// Replies have an overdraft of their own; see Client.Grant in budget_replies.go.
type Budget struct {
	engine *Engine
	// Derived, if set, quickly gives about the bytes that are kept beside the keys, such as indexes. They count as data does.
	Derived func() int

	total, process int // what the server, and the whole process, may count on
	credit         int // what may be reserved before anything is measured again
	unsent         int // the sum of the clients' charges, which errs on the high side

	peak peak

	debt int  // how much of the overdraft is spent
	base int  // the size of the data as this unit found it; kept only while there is debt
	drew bool // this unit has drawn on the overdraft

	// A collection that made no room is not repeated for a while, unless something has changed.
	futile struct {
		need, heap int // the server's count with the request, and the heap that was left
		until      time.Duration
	}

	short    bool // a long script found no room, and will look again at nextLook
	nextLook time.Duration
}

const (
	overdraftShare = 32
	creditShare    = 256
	maxCredit      = 4 << 20
	entryCost      = 64
	// plainSize is what a request may always add, being no more than a short SET does.
	plainSize  = 256
	budgetHook = "budget"
)

// ErrOverBudget refuses a command for which there is no memory.
const ErrOverBudget Error = "OOM command not allowed when it would exhaust 'memory-budget'."

func (b *Budget) configure() {
	stated := uint64(b.engine.Config.MemoryBudget)
	total := max(cmp.Or(stated, host.Usable()), 2*min(b.engine.Config.Maxmemory, math.MaxInt/2))
	process := max(host.Usable(), stated)
	if host.TotalMemory() == 0 { // Usable is a guess, and maxmemory a better one
		process = max(process, total)
	}
	b.total, b.process = int(min(total, process, math.MaxInt)), int(min(process, math.MaxInt))
	b.credit = min(b.total/creditShare, maxCredit)
}

func (b *Budget) overdraft() int { return b.total / overdraftShare }

func (b *Budget) held() int {
	if b.Derived == nil {
		return b.engine.Data.Size()
	}
	return b.engine.Data.Size() + b.Derived()
}

func threeQuarters(n int) int { return n - n/4 }

// Reserve is asked before taking n bytes that did not arrive in a request.
func (c *Call) Reserve(n int) error { return c.reserve(n, 0, false) }

// ReserveCopy is Reserve for a new copy of a value whose old one stays with a snapshot or an unsent reply.
func (c *Call) ReserveCopy(n int) error { return c.reserve(n, n, false) }

// ReserveDerived is Reserve for what can be dropped and made again, such as an index. It makes no exception for
// a small size, which many indexes would multiply, or for a client that must be obeyed.
func (c *Call) ReserveDerived(n int) error { return c.reserve(n, 0, true) }

// reserve is given how many of the n bytes will not show in the size of the data.
func (c *Call) reserve(n, unseen int, derived bool) error {
	e := c.Engine
	b := &e.Budget
	if b.spend(n) || c.Client.Flags&MustObey != 0 && !derived {
		return nil
	}
	// The unit's effects are copied as they grow, and again for the AOF and for replicas.
	if e.Budget.findRoom(n, 2*len(e.propagation.args)) {
		b.debt = 0
		return nil
	}
	size, allowed := b.held(), b.overdraft()
	if b.debt == 0 && !b.drew {
		b.base = size
	}
	if c.Origin&(InScript|InExec) != 0 {
		allowed *= 2
	}
	if plain := n <= plainSize && c.Origin&InScript == 0 && !derived; !plain && (n > allowed-b.debt-(size-b.base)-len(e.propagation.args) || !host.CanMap(n)) {
		return ErrOverBudget
	}
	if b.debt += unseen; !b.drew {
		b.drew = true
		SetHook(&e.Hooks.UnitEnded, budgetHook, e.Budget.settleDebt)
	}
	return nil
}

// ReserveForScript is asked before a script's first write, when refusing it loses nothing.
func (c *Call) ReserveForScript() error {
	if b := &c.Engine.Budget; b.debt > b.overdraft() && c.Client.Flags&MustObey == 0 {
		if !c.Engine.Budget.findRoom(0, 0) {
			return ErrOverBudget
		}
		b.debt = 0
	}
	return nil
}

// settleDebt charges a unit that drew on the overdraft with its growth. Any unit that frees data pays back.
func (b *Budget) settleDebt() {
	size := b.held()
	if b.drew || size < b.base {
		b.debt = max(0, b.debt+size-b.base)
	}
	if b.base, b.drew = size, false; b.debt == 0 {
		UnsetHook(&b.engine.Hooks.UnitEnded, budgetHook)
	}
}

func (b *Budget) spend(n int) bool {
	if n >= b.credit {
		return false
	}
	b.credit -= n + entryCost
	return true
}

// findRoom measures whether there is room for an object of n bytes and for slack beside it, and if so renews the credit.
func (b *Budget) findRoom(n, slack int) bool {
	e := b.engine
	held := b.held() + len(e.propagation.args)
	room := threeQuarters(b.total) - held - slack
	if n <= room && n > room-b.unsent {
		b.recountUnsent()
	}
	if room -= b.unsent; n > room {
		return false
	}
	heap := host.ThisHeap()
	spare := b.spareAfter(heap, n) - slack
	if spare < 0 {
		// Some of the heap is garbage. A collection has to leave a margin, or the next would follow at once.
		margin, start, need := b.process/creditShare, time.Since(e.Started), held+b.unsent+n+slack
		if f := b.futile; start < f.until && need > f.need-margin && int(heap.Active) < f.heap+b.process/overdraftShare {
			return false
		}
		debug.FreeOSMemory()
		heap = host.ThisHeap()
		if spare = b.spareAfter(heap, n) - slack; spare < margin {
			const patience = 10 // times as long as it took
			b.futile.need, b.futile.heap, b.futile.until = need, int(heap.Active), start+patience*(time.Since(e.Started)-start)
			return false
		}
	}
	b.credit = min(room-n, spare, b.total/creditShare, maxCredit)
	return true
}

// spareAfter is the room that n more bytes would leave the process. It is negative if they do not fit.
func (b *Budget) spareAfter(heap host.Heap, n int) int {
	if !host.CanMap(n) {
		return -1
	}
	// A large object may not fit in the free pages that the process still holds.
	return min(threeQuarters(b.process)-int(heap.Active), b.process-b.process/8-int(heap.Resident)) - n
}

// ScriptMemory is the most that scripts may keep alive: their own limit, within what the data leaves.
// Lua's values are full of pointers, so the collector needs up to twice as much again.
func (b *Budget) ScriptMemory() int {
	return int(min(b.engine.Config.LuaMemoryLimit, int64(max((b.total-b.engine.Data.Size())/3, 2*b.overdraft()))))
}

// MeasureScriptMemory is ScriptMemory for a script that has run long enough to be worth a look at the heap.
func (b *Budget) MeasureScriptMemory() int {
	if now := time.Since(b.engine.Started); now >= b.nextLook {
		b.short, b.nextLook = !b.findRoom(0, 0), now+time.Millisecond
	}
	if !b.short {
		return b.ScriptMemory()
	}
	return min(b.ScriptMemory(), 2*b.overdraft())
}
