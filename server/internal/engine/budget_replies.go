package engine

import (
	"cmp"
	"slices"

	"github.com/understudy-db/understudy/server/internal/host"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// maxOutput is the memory that one client's unsent replies may take, unless proto-max-bulk-len needs more.
const maxOutput = 1 << 30

func (b *Budget) outputLimit() int {
	return max(maxOutput, 2*int(min(b.engine.maxBulk.Load(), 1<<40)))
}

// Grant makes the client the resp.Budget of its writers. While there is no room, unsent replies share an
// overdraft, and to stay within it the clients with the most are ended.
func (cl *Client) Grant(w *resp.Writer, size int) (granted int) {
	e := cl.Engine
	b := &e.Budget
	if size > e.Budget.outputLimit() {
		return 0
	}
	// A buffer grows by a quarter, into a new one.
	granted = min(size+size/4, e.Budget.outputLimit())
	charge := max(granted, cl.held()+granted-w.Size())
	if !b.spend(granted) && !e.Budget.findRoomForReply(cl, granted) && (!host.CanMap(granted) || !e.Budget.shedFor(cl, charge)) {
		return 0
	}
	b.unsent, cl.charge = b.unsent+charge-cl.charge, charge
	return granted
}

// findRoomForReply counts the others' replies three times, since buffers that grow side by side leave holes that none of them fits.
func (b *Budget) findRoomForReply(asker *Client, n int) bool {
	others := func() int { return b.unsent - asker.charge }
	if others() > b.overdraft() {
		b.recountUnsent()
	}
	return b.findRoom(n, 2*others())
}

// held is the memory that the client's unsent replies take. Lent strings take none.
func (cl *Client) held() int {
	n := cl.out.Size()
	if cl.pushes != nil {
		n += cl.pushes.Size()
	}
	if cl.Unsent.Load() > 0 {
		n += cl.sending
	}
	return n
}

// Lent is the part of Buffered that is sent from where it lies in the data.
func (cl *Client) Lent() int { return max(0, cl.Buffered()-cl.held()) }

func (b *Budget) recountUnsent() {
	b.unsent = 0
	for _, cl := range b.engine.clients {
		if cl.charge = cl.held(); cl.charge <= smallOutput || cl.out.Overflowed {
			cl.charge = 0
		}
		b.unsent += cl.charge
	}
}

// shedFor finds room in the overdraft for the asker's charge, at the cost of those who hold more.
func (b *Budget) shedFor(asker *Client, charge int) bool {
	e := b.engine
	fits := func() bool { return b.unsent-asker.charge+charge <= b.overdraft() }
	if charge > b.overdraft() || fits() {
		return fits()
	}
	b.recountUnsent()
	larger := slices.DeleteFunc(e.clientsByArrival(), func(cl *Client) bool { return cl == asker || cl.charge <= charge })
	slices.SortStableFunc(larger, func(a, b *Client) int { return cmp.Compare(b.charge, a.charge) })
	for ; len(larger) > 0 && !fits(); larger = larger[1:] {
		// It ends with the turn, since the asker may be walking a list that it is in.
		cl := larger[0]
		if cl != e.current && cl != e.Script.client {
			cl.dropOutput()
		}
		cl.Out().Overflowed = true
		b.unsent, cl.charge = b.unsent-cl.charge, 0
	}
	return fits()
}

// PushWithin is Push for a message of n bytes. If there is no room for it, it ends the client and returns nil.
func (cl *Client) PushWithin(n int) *resp.Writer {
	w := cl.Push()
	if w.Fits(n) {
		return w
	}
	w.Overflowed = true
	cl.overflow()
	return nil
}

// Afford refuses a reply of count elements of at least size bytes each that could never be sent.
// A handler whose arguments alone decide how long it loops asks first.
func (c *Call) Afford(count, size int) error {
	if count > c.Engine.Budget.outputLimit()/max(size, 1) || !c.Reply.Fits(max(0, count*size-c.Reply.Size())) {
		return ErrTooLarge
	}
	return nil
}
