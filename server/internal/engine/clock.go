package engine

import (
	"math"
	"time"
)

// maxMillis, some 140 years, bounds every wait, so that sums of durations cannot overflow.
const maxMillis = math.MaxInt64 / 2 / 1_000_000

// clock is a server's two clocks. Real, monotonic time is uptime. The data clock is the
// wall clock plus an offset, or stands still. Blocking timeouts run on uptime plus every
// advance, so they end on whichever clock gets there first.
type clock struct {
	uptime   time.Duration // at the last reading
	wall     int64         // the wall clock at uptime zero, in unix microseconds, as last seen
	offset   int64         // microseconds that the data clock is ahead by
	frozen   bool
	micros   int64 // the data clock at the last reading
	now      int64 // the same in milliseconds
	reached  int64 // the millisecond that a test last set or advanced it to
	advanced time.Duration
}

func (e *Engine) readClock() {
	t := time.Now()
	uptime := t.Sub(e.Started)
	e.wall = t.UnixMicro() - uptime.Microseconds()
	e.setUptime(uptime)
}

func (e *Engine) setUptime(uptime time.Duration) {
	if e.uptime = uptime; !e.frozen {
		e.micros = e.wall + uptime.Microseconds() + e.offset
	}
	if now := e.micros / 1000; now != e.now {
		e.now = now
		e.Stamps.tick()
	}
}

func (e *Engine) waitClock() time.Duration { return e.uptime + e.advanced }

// Uptime is real time since the start, as last read. No test control moves it.
func (e *Engine) Uptime() time.Duration { return e.uptime }

// Time is the data clock, as last read.
func (e *Engine) Time() time.Time { return time.UnixMicro(e.micros) }

// cutoff is the first deadline that has not passed at the time now. As in Redis, a key lives through the
// millisecond of its deadline, so that a running clock never cuts a lifetime short. But a test that moves
// the clock to a deadline means it to have passed, and a frozen clock would stay in that millisecond.
func (k *clock) cutoff(now int64) int64 {
	if now == k.reached {
		return now + 1
	}
	return now
}

// Cutoff is the first deadline, in unix ms, that has not passed.
func (e *Engine) Cutoff() int64 { return e.cutoff(e.now) }

// Cutoff is the first deadline, in unix ms, that has not passed for this call.
func (c *Call) Cutoff() int64 { return c.Engine.cutoff(c.Now) }

// Frozen reports whether the data clock stands still.
func (e *Engine) Frozen() bool { return e.frozen }

// SetClock sets the data clock, running or frozen. Keys that this leaves expired go
// when next looked up, or soon; blocking timeouts are not affected.
func (e *Engine) SetClock(t time.Time, frozen bool) {
	e.micros, e.frozen = t.UnixMicro(), frozen
	e.offset = e.micros - e.wall - e.uptime.Microseconds()
	e.setUptime(e.uptime)
	e.reached, e.expiry.armedFor = e.now, 0
}

// Advance moves the data clock forward by d. Keys expire and waiters time out in the
// order in which they fall due; what their clients sent next runs afterwards.
func (e *Engine) Advance(d time.Duration) {
	for d > 0 {
		step := d
		if w, deadline := e.waiters.Soonest(); w != nil {
			step = max(0, min(step, (deadline-e.waitClock()+time.Microsecond-1).Truncate(time.Microsecond)))
		}
		d -= step
		// With no deadline to meet the wait clock need not move, and so it never overflows.
		if e.waiters.Timed() > 0 {
			e.advanced += step
		} else {
			e.advanced = 0
		}
		e.SetClock(e.Time().Add(step), e.frozen)
		e.expireDue(math.MaxInt, true)
		e.timeOutWaiters()
	}
}

// A Timer runs a function later, as Do would.
type Timer struct {
	engine *Engine
	timer  *time.Timer
}

// After runs f after d of real time, unless the timer is stopped or the engine closes first.
func (e *Engine) After(d time.Duration, f func()) *Timer {
	if e.closed {
		return nil
	}
	if e.timers == nil {
		e.timers = map[*Timer]struct{}{}
	}
	t := &Timer{engine: e}
	e.timers[t] = struct{}{}
	e.work.Add(1)
	t.timer = time.AfterFunc(d, func() {
		defer e.work.Done()
		e.Do(func() {
			if t.Pending() {
				delete(e.timers, t)
				f()
			}
		})
	})
	return t
}

// Pending reports whether the timer, which may be nil, has yet to run.
func (t *Timer) Pending() bool {
	if t == nil {
		return false
	}
	_, pending := t.engine.timers[t]
	return pending
}

// Stop cancels the timer, which may be nil. Its function will not run afterwards.
func (t *Timer) Stop() {
	if t.Pending() {
		delete(t.engine.timers, t)
		if t.timer.Stop() {
			t.engine.work.Done()
		}
	}
}

// An alarm is a timer that is only ever brought forward; ringing early is harmless.
type alarm struct {
	timer *Timer
	at    time.Duration
}

func (a *alarm) ringBy(e *Engine, at time.Duration, ring func(*Engine)) {
	if a.timer != nil && a.at <= at {
		return
	}
	a.timer.Stop()
	a.at = at
	a.timer = e.After(at-e.uptime, func() {
		a.timer = nil
		ring(e)
	})
}
