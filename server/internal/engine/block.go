package engine

import (
	"time"

	"github.com/understudy-db/understudy/blocking"
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// wait is what a blocked client waits for.
type wait struct {
	waiter  blocking.Waiter
	request resp.Queue // the one command to run again
	Wait
	finish   func(*Call) error // set by Suspend
	deadline time.Duration     // of the timeout, or zero; the waiter's own is earlier if a retry comes first
	offered  blocking.Key      // that last had the command run again
}

// A Wait describes what a command blocks on.
type Wait struct {
	Keys    [][]byte
	Type    *datatypes.Type // the command runs again when one of the keys changes and is of this type
	Timeout Timeout
	// AnyChange also runs it again when a key is removed or is overwritten.
	AnyChange bool
	// RetryIn, if not zero, also runs it again after that long, for what time alone makes ready.
	RetryIn Timeout
	// Ripens also runs it again RipensIn after a Ripen of one of the keys.
	Ripens   bool
	RipensIn Timeout
}

// CanBlock reports whether the command may block; inside a transaction or a script it may not.
func (c *Call) CanBlock() bool {
	return c.Origin&(InExec|InScript) == 0 && c.Client.Flags&MustObey == 0
}

// Block is returned by a handler that has nothing to answer yet. The request, as Args.All
// then has it, is run again when a key is ready, and keeps its place and its timeout if it
// blocks again. The reply at the timeout, or at once if it cannot block, is a null array.
func (c *Call) Block(w Wait) error {
	if !c.CanBlock() {
		return c.Reply.NullArray()
	}
	if cl := c.Client; c.Origin&Retry == 0 {
		cl.startWaiting(c, w, nil)
	}
	if w.RetryIn > 0 {
		c.Client.retryIn(w.RetryIn)
	}
	c.Blocked = true
	return errBlocked
}

// Suspend is returned by a handler that waits for something other than keys, and needs CanBlock.
// finish writes the reply when Client.Unblock is called or the timeout ends.
func (c *Call) Suspend(timeout Timeout, finish func(*Call) error) error {
	c.Client.startWaiting(c, Wait{Timeout: timeout}, finish)
	c.Blocked = true
	return errBlocked
}

func (cl *Client) startWaiting(c *Call, w Wait, finish func(*Call) error) {
	e := cl.Engine
	var deadline time.Duration
	if w.Timeout > 0 {
		deadline = e.Clock.forWaits() + time.Duration(min(w.Timeout, maxMillis))*time.Millisecond
	}
	e.waiters.Add(&cl.wait.waiter, c.Index, w.Keys, deadline)
	if w.AnyChange {
		e.impatient++
	}
	w.Keys = nil
	cl.wait.Wait, cl.wait.finish, cl.parked = w, finish, parked
	cl.wait.deadline = deadline
	cl.wait.request.Clear()
	cl.wait.request.Push(c.Args.all)
	if deadline != 0 {
		e.armWaits()
	}
}

func (cl *Client) retryIn(delay Timeout) {
	e := cl.Engine
	at := e.Clock.forWaits() + time.Duration(min(delay, maxMillis))*time.Millisecond
	if next := cl.wait.waiter.Deadline(); next == 0 || at < next {
		e.waiters.SetDeadline(&cl.wait.waiter, at)
		e.armWaits()
	}
}

func (cl *Client) stopWaiting() {
	if cl.Blocked() {
		cl.Engine.waiters.Remove(&cl.wait.waiter)
		if cl.wait.AnyChange {
			cl.Engine.impatient--
		}
	}
}

// Blocked reports whether the client is waiting in Block or Suspend.
func (cl *Client) Blocked() bool { return cl.wait.waiter.Waiting() }

// BlockedKeys yields the keys that the client waits for.
func (cl *Client) BlockedKeys(yield func(blocking.Key) bool) { cl.wait.waiter.Keys(yield) }

// WakesOnAnyChange reports whether a blocked client's Wait has AnyChange.
func (cl *Client) WakesOnAnyChange() bool { return cl.wait.AnyChange }

// Waiters is the scheduler, for counting. It must not be changed.
func (e *Engine) Waiters() *blocking.Scheduler { return &e.waiters }

// Unblock ends a blocked client's wait with err, or if that is nil as its timeout would.
// It reports whether the client was blocked.
func (cl *Client) Unblock(err error) bool {
	if !cl.Blocked() {
		return false
	}
	cl.stopWaiting()
	c, out := cl.retry(), cl.Out()
	mark := out.Mark()
	c.mark = mark
	if err == nil && cl.wait.finish != nil {
		err = cl.wait.finish(c)
	} else if err == nil {
		out.NullArray()
	}
	if err != nil {
		out.Rewind(mark)
		c.Fail(err)
	}
	for _, l := range cl.Engine.Hooks.Unblocked {
		l.f(c, err)
	}
	if cl.Flags&(ReplyOff|Silent) != 0 {
		out.Rewind(mark)
	}
	if cl.Flags&Cut != 0 {
		cl.Quit()
	}
	c.record(err, false)
	cl.LastActive = cl.Engine.Clock.uptime
	cl.Resume()
	return true
}

func (cl *Client) retry() *Call {
	c := cl.begin(Retry)
	command := c.Command
	if c.Resolve(cl.wait.request.Front()) != nil {
		c.Command = command // it was resolved once, and has since been hidden
	}
	return c
}

// serveWaiters reruns the commands whose keys have changed, each as a unit of its own.
func (e *Engine) serveWaiters() {
	if e.Script.client == nil && e.waiters.Signalled() {
		e.waiters.Serve(e.offer)
	}
}

func (e *Engine) offer(w *blocking.Waiter, key blocking.Key) bool {
	db := e.Data.DB(key.DB)
	record := db.Record([]byte(key.Name))
	cl, kind := w.Owner.(*Client), db.TypeOf(record)
	if record.Expired(e.Clock.Cutoff()) { // it is left for a command or a sweep to remove
		kind = nil
	}
	if kind != cl.wait.Type && !cl.wait.AnyChange {
		return kind != nil || e.impatient > 0
	}
	cl.wait.offered = key
	c := cl.retry()
	refusal := c.admit()
	if refusal == ErrPostponed {
		refusal = nil
	}
	if cl.answer(c, refusal); !c.Blocked {
		cl.stopWaiting()
		cl.LastActive = e.Clock.uptime
		cl.Resume()
	}
	return true
}

// WokenBy is the key that has a call with Origin&Retry run again.
func (c *Call) WokenBy() blocking.Key { return c.Client.wait.offered }

// Wake has the clients that are blocked on key look at it again. Changed does this only for a key that is new
// or replaced, so a command that makes an existing key ready, as XADD does, must call it.
func (c *Call) Wake(key []byte) {
	if c.Engine.waiters.Len() > 0 {
		c.signal(key)
	}
}

// Ripen is Wake for a change that makes key ready only after a time, which each Wait states.
func (c *Call) Ripen(key []byte) {
	ripe := c.Engine.waiters.Any(c.Index, key, func(w *blocking.Waiter) bool {
		cl := w.Owner.(*Client)
		if cl.wait.Ripens && cl.wait.RipensIn > 0 {
			cl.retryIn(cl.wait.RipensIn)
		}
		return cl.wait.Ripens && cl.wait.RipensIn == 0
	})
	if ripe {
		c.Wake(key)
	}
}

func (c *Call) signal(key []byte) {
	c.Engine.waiters.Signal(c.Index, key)
	for _, l := range c.Engine.Hooks.Signalled {
		l.f(c, key)
	}
}

// wakeImpatient is Wake for a key that has lost its value, which is news only to a Wait with AnyChange.
func (c *Call) wakeImpatient(key []byte) {
	if e := c.Engine; e.impatient > 0 && e.waiters.Any(c.Index, key, func(w *blocking.Waiter) bool { return w.Owner.(*Client).WakesOnAnyChange() }) {
		c.Wake(key)
	}
}

func (e *Engine) armWaits() {
	if w, deadline := e.waiters.Soonest(); w != nil {
		e.waitTimer.ringBy(e, deadline-e.Clock.advanced, (*Engine).timeOutWaiters)
	}
}

func (e *Engine) timeOutWaiters() {
	for w, deadline := e.waiters.Soonest(); w != nil && deadline <= e.Clock.forWaits(); w, deadline = e.waiters.Soonest() {
		if cl := w.Owner.(*Client); deadline == cl.wait.deadline {
			cl.Unblock(nil)
		} else {
			e.waiters.SetDeadline(w, cl.wait.deadline)
			for key := range cl.BlockedKeys {
				e.waiters.Signal(key.DB, []byte(key.Name))
			}
			e.serveWaiters()
		}
	}
	e.armWaits()
}
