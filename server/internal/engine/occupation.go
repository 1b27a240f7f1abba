package engine

import (
	"runtime"
	"time"
)

// A Long command may outlast the patience of whoever fed it: an event loop with other
// sockets to serve, or a Write with a deadline. So it runs aside, on a goroutine that
// borrows the feeder's hold of the lock. Usually it ends soon and gives the lock back.
// If it overruns, it gives the lock back all the same and occupies the engine instead:
//  1. It holds the lock only between its calls of Yield.
//  2. Nothing that reads or changes data runs meanwhile. Requests are postponed, or
//     after busy-reply-threshold refused with BUSY; Do and timers wait.
//  3. Its goroutine ends the turn itself.
//
// Changing goroutines costs more than a short script, so an event loop lends its own, and is replaced if that overruns.
type occupation struct {
	aside      *aside // set while the lock's holder is a goroutine that may overrun
	lent       *aside // spare, for the next loan
	wantsAside bool
	occupant   *Client
	busy       Error         // the reply to others, once they are no longer postponed
	napping    chan struct{} // closing it ends the occupant's nap
	caughtUp   time.Duration // the uptime at the last catchUpTime
}

type aside struct {
	feeder    chan struct{} // closing it returns the lock; nil once that is done
	relieve   func()        // replaces a feeder that lent its goroutine; nil once that is done
	lastYield time.Duration
	stalls    int
}

const (
	patience      = 2 * time.Millisecond
	patientStalls = 20
	stalledStep   = 50 * time.Millisecond
)

func (cl *Client) runsLong(cmd *Command) bool {
	flags := cmd.Flags
	if cl.Flags&InMulti != 0 {
		if flags&Commits == 0 {
			return false
		}
		flags = cl.tx.flags
	}
	return flags&Long != 0
}

func (e *Engine) runAside() {
	feeder := make(chan struct{})
	a := &aside{feeder: feeder}
	e.work.Go(func() {
		growStack()
		e.aside = a
		e.guarded(e.runBacklogs)
		e.aside = nil
		if a.feeder != nil {
			close(a.feeder)
		} else {
			e.leave()
		}
	})
	<-feeder
}

// A loan is the state of a feeder's offer of its goroutine.
type loan uint8

const (
	noLoan loan = iota
	loanOffered
	loanWanted
)

// runLent runs the client's backlog on the feeder's goroutine, and reports whether that had to be relieved.
func (cl *Client) runLent(relieve func()) bool {
	e := cl.Engine
	e.enter()
	defer e.leave()
	if cl.borrowing {
		cl.Resume()
	}
	if e.occupant != nil {
		return false
	}
	a := e.lent
	if a == nil {
		a = new(aside)
	}
	*a, e.aside, e.lent = aside{relieve: relieve}, a, nil
	e.guarded(e.runBacklogs)
	e.aside, e.lent = nil, a
	return a.relieve == nil
}

// growStack gives a new goroutine the stack that a script needs in one step, while there is
// nothing on it to copy. Growing by doubling from inside the interpreter costs microseconds.
//
//go:noinline
func growStack() {
	var room [10 << 10]byte
	runtime.KeepAlive(&room)
}

// Yield is called by a Long handler every few hundred microseconds of work. Once the
// command has run for busy-reply-threshold, other clients get the busy error, and may run
// commands flagged spec.AllowBusy, such as the one that tells this handler to stop.
// It reports false when the server is closing, and the handler must return.
func (c *Call) Yield(busy Error) bool {
	e, a := c.Engine, c.Engine.aside
	if a == nil {
		return true
	}
	now := e.lap(true)
	var nap time.Duration
	// Inside testing/synctest, time passes only while every goroutine sleeps.
	if now != a.lastYield {
		a.lastYield, a.stalls = now, 0
	} else if a.stalls++; a.stalls > patientStalls {
		nap, a.lastYield = stalledStep, now+stalledStep
	}
	threshold := e.Config.BusyReplyThreshold.Duration()
	if ran := now - c.started; ran < patience && nap == 0 {
		return true
	} else if threshold > 0 && ran >= threshold {
		c.catchUpTime(now)
		if e.busy == "" {
			e.Log.Warningf("A script has run for %d ms and is still going; other clients now get BUSY", ran.Milliseconds())
			e.busy = busy
			e.resumePostponed()
		}
	}
	var woken chan struct{}
	if nap > 0 {
		woken = make(chan struct{})
	}
	e.napping = woken
	open := c.standAside(func() {
		if nap > 0 {
			select {
			case <-time.After(nap):
			case <-woken:
			}
		}
	})
	e.Damaged = e.Damaged || !open // it stops half done, which must not be saved
	return open
}

// catchUpTime adds the real time that a busy script has taken to what TIME tells it and the rest of its
// transaction. Lifetimes and stream IDs keep to Now, as in Redis. A frozen clock makes no difference,
// and is not moved, so a script that waits for TIME cannot hang a test.
func (c *Call) catchUpTime(uptime time.Duration) {
	e := c.Engine
	micros := c.micros + uptime.Microseconds() - max(e.caughtUp, c.started).Microseconds()
	e.caughtUp = uptime
	if c.child != nil {
		c.child.micros = micros
	}
	for ; c != nil; c = c.Parent {
		c.micros = micros
	}
}

// Dismiss follows telling the occupant to stop. Others wait for it from now on instead of getting BUSY,
// so that whoever killed a script finds it gone.
func (e *Engine) Dismiss() {
	if e.busy = ""; e.napping != nil {
		close(e.napping)
		e.napping = nil
	}
}

// Sleep keeps every other command waiting for d, without holding the lock. The handler
// must be Long. It reports false if the server closed first.
func (c *Call) Sleep(d time.Duration) bool {
	done := c.Engine.Done()
	return c.Outside(func() {
		select {
		case <-time.After(d):
		case <-done:
		}
	})
}

// Outside runs f without the lock while every other command waits, as for network I/O
// that must be atomic. The handler must be Long, and f must end once Done is closed.
func (c *Call) Outside(f func()) bool {
	if c.Engine.aside == nil {
		f()
		return true
	}
	return c.standAside(f)
}

func (c *Call) standAside(meanwhile func()) (open bool) {
	e, a, current := c.Engine, c.Engine.aside, c.Engine.current
	e.occupant, e.aside, e.current = current, nil, nil
	if a.feeder != nil {
		close(a.feeder)
		a.feeder = nil
	} else {
		if a.relieve != nil {
			a.relieve()
			a.relieve = nil
		}
		e.leave()
	}
	defer func() {
		e.enter()
		e.aside, e.current, open = a, current, !e.closed
		current.Out() // the turn in which its reply began is over
	}()
	meanwhile()
	return
}

// Busy reports whether a script has overrun, so that only spec.AllowBusy commands run.
func (e *Engine) Busy() bool { return e.busy != "" }

// BusyError is the reply to other clients while Busy.
func (e *Engine) BusyError() error { return e.busy }

// Closed reports whether Close has begun.
func (e *Engine) Closed() bool { return e.closed }

func (e *Engine) vacate() {
	e.occupant, e.busy = nil, ""
	e.resumePostponed()
	e.idle.Broadcast()
}
