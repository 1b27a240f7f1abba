package engine

import (
	"runtime"
	"time"
)

// BusyScript is the state of the one command that may run long.
//
// A Long command, most often a script, may outlast the patience of whoever fed it: an event loop with
// other sockets to serve, or a Write with a deadline. So it runs on a goroutine that can be left behind,
// the runner. That is a new goroutine, which takes over the feeder's hold of the lock, or the event
// loop's own, since changing goroutines costs more than a short script.
//
//	idle -> running -> idle              the usual case; the feeder goes on as if it had run the command
//	        running -> yielded           after 2 ms the feeder is released, or the event loop replaced
//	                   yielded <-> overrun   the runner lets go of the lock at each Yield
//	        running <------------- overrun   the command ends, and the runner ends the turn itself
//
// While a script is yielded, nothing that reads or changes data runs. Do and timers wait, and requests
// are postponed, or after busy-reply-threshold refused with BUSY.
type BusyScript struct {
	engine *Engine

	phase  phase
	client *Client // whose command it is, while it is yielded or overrun
	reply  Error   // to other clients, once they are no longer postponed

	// One of these is set until the first yield.
	feeder  chan struct{} // closing it gives the lock back to the feeder
	replace func()        // starts an event loop in place of the runner

	lastYield time.Duration
	stalls    int           // yields since real time last moved
	nap       chan struct{} // closing it ends a nap early
	caughtUp  time.Duration // the uptime at the last catchUpTime
}

type phase uint8

const (
	idle phase = iota
	running
	yielded
	overrun
)

const (
	patience      = 2 * time.Millisecond
	patientStalls = 20
	stalledStep   = 50 * time.Millisecond
)

// needsRunner reports whether the command cannot run on this goroutine.
func (cl *Client) needsRunner(cmd *Command) bool {
	flags := cmd.Flags
	if flags&(Long|Commits) == 0 || cl.Engine.Script.phase != idle {
		return false
	}
	if cl.Flags&InMulti != 0 {
		return flags&Commits != 0 && cl.tx.flags&Long != 0
	}
	return flags&Long != 0
}

// runBacklogs reports whether the feeder was left behind, so that the caller holds the lock by itself.
func (s *BusyScript) runBacklogs(feeder chan struct{}, replace func()) (alone bool) {
	s.phase, s.feeder, s.replace, s.stalls = running, feeder, replace, 0
	s.engine.guarded(func() { s.engine.runBacklogs() })
	alone = s.feeder == nil && s.replace == nil
	s.phase, s.feeder, s.replace = idle, nil, nil
	return alone
}

// startRunner runs the backlogs on a new goroutine, and returns when that ends or first yields.
func (s *BusyScript) startRunner() {
	feeder := make(chan struct{})
	s.engine.work.Go(func() {
		growStack()
		if s.runBacklogs(feeder, nil) {
			s.engine.leave()
		} else {
			close(feeder)
		}
	})
	<-feeder
}

// runOnFeeder makes the event loop's goroutine the runner, and reports whether the loop had to be replaced.
func (cl *Client) runOnFeeder(replace func()) bool {
	e := cl.Engine
	e.enter()
	defer e.leave()
	if cl.parked == parkedForFeeder {
		cl.Resume()
	}
	return e.Script.phase == idle && e.Script.runBacklogs(nil, replace)
}

// growStack gives a new goroutine the stack that a script needs in one step, while there is nothing on it
// to copy. Growing by doubling from inside the interpreter costs microseconds. Inlined, it would hold that much.
//
//go:noinline
func growStack() {
	var room [10 << 10]byte
	runtime.KeepAlive(&room)
}

// onRunner reports whether the caller, who holds the lock, is the runner.
func (s *BusyScript) onRunner() bool { return s.phase == running || s.phase == overrun }

// Yield is called by a Long handler every few hundred microseconds of work. Once the
// command has run for busy-reply-threshold, other clients get the busy error, and may run
// commands flagged spec.AllowBusy, such as the one that tells this handler to stop.
// It reports false when the server is closing, and the handler must return.
func (c *Call) Yield(busy Error) bool {
	e, s := c.Engine, &c.Engine.Script
	if !s.onRunner() {
		return true
	}
	now := e.lap(true)
	var nap time.Duration
	// Inside testing/synctest, time passes only while every goroutine sleeps.
	if now != s.lastYield {
		s.lastYield, s.stalls = now, 0
	} else if s.stalls++; s.stalls > patientStalls {
		nap, s.lastYield = stalledStep, now+stalledStep
	}
	threshold := e.Config.BusyReplyThreshold.Duration()
	if ran := now - c.started; ran < patience && nap == 0 {
		return true
	} else if threshold > 0 && ran >= threshold {
		c.catchUpTime(now)
		if s.reply == "" {
			e.Log.Warningf("A script has run for %d ms and is still going; other clients now get BUSY", ran.Milliseconds())
			s.reply = busy
			e.resumePostponed()
		}
	}
	var woken chan struct{}
	if nap > 0 {
		woken = make(chan struct{})
	}
	s.nap = woken
	open := c.yield(func() {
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
	micros := c.micros + uptime.Microseconds() - max(e.Script.caughtUp, c.started).Microseconds()
	e.Script.caughtUp = uptime
	if c.child != nil {
		c.child.micros = micros
	}
	for ; c != nil; c = c.Parent {
		c.micros = micros
	}
}

// Killed follows telling a busy script to stop. Others wait for it from now on instead of getting BUSY,
// so that whoever killed it finds it gone.
func (s *BusyScript) Killed() {
	if s.reply = ""; s.nap != nil {
		close(s.nap)
		s.nap = nil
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
	if !c.Engine.Script.onRunner() {
		f()
		return true
	}
	return c.yield(f)
}

func (c *Call) yield(meanwhile func()) (open bool) {
	e, s, current := c.Engine, &c.Engine.Script, c.Engine.current
	feeder, replace := s.feeder, s.replace
	s.phase, s.client, s.feeder, s.replace, e.current = yielded, current, nil, nil, nil
	if replace != nil {
		replace()
	}
	if feeder != nil {
		close(feeder)
	} else {
		e.leave()
	}
	defer func() {
		e.enter()
		s.phase, e.current, open = overrun, current, !e.closed
		current.Out() // the turn in which its reply began is over
	}()
	meanwhile()
	return
}

// endOverrun lets everything that has waited for the script go on.
func (s *BusyScript) endOverrun() {
	s.phase, s.client, s.reply = running, nil, ""
	s.engine.resumePostponed()
	s.engine.idle.Broadcast()
}

// Busy is the BUSY error while a script has passed the threshold, so that only spec.AllowBusy commands run, and otherwise nil.
func (s *BusyScript) Busy() error {
	if s.reply == "" {
		return nil
	}
	return s.reply
}

// Overrun reports whether a script is in the middle of its work, and has let go of the lock at least once.
func (s *BusyScript) Overrun() bool { return s.client != nil }
