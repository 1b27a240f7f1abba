package engine

import (
	"math"
	"time"
)

// maxMillis, some 140 years, bounds every wait, so that sums of durations cannot overflow.
const maxMillis = math.MaxInt64 / 2 / 1_000_000

// Clock is a server's two clocks. Real, monotonic time is uptime. The data clock is the
// wall clock plus an offset, or stands still. Blocking timeouts run on uptime plus every
// advance, so they end on whichever clock gets there first.
type Clock struct {
	engine *Engine

	uptime   time.Duration // at the last reading
	wall     int64         // the wall clock at uptime zero, in unix microseconds, as last seen
	offset   int64         // microseconds that the data clock is ahead by
	frozen   bool
	micros   int64 // the data clock at the last reading
	now      int64 // the same in milliseconds
	reached  int64 // the millisecond that a test last set or advanced it to
	advanced time.Duration

	lead, leadMicros int64 // how far the calendar is ahead of now and of micros
}

func (k *Clock) read() {
	t := time.Now()
	uptime := t.Sub(k.engine.Started)
	k.wall = t.UnixMicro() - uptime.Microseconds()
	k.setUptime(uptime)
}

func (k *Clock) setUptime(uptime time.Duration) {
	if k.uptime = uptime; !k.frozen {
		k.micros = k.wall + uptime.Microseconds() + k.offset
	}
	if now := k.micros / 1000; now != k.now {
		k.now = now
		k.engine.Stamps.tick()
	}
}

func (k *Clock) forWaits() time.Duration { return k.uptime + k.advanced }

// Uptime is real time since the start, as last read. No test control moves it.
func (k *Clock) Uptime() time.Duration { return k.uptime }

// Time is the data clock, as last read.
func (k *Clock) Time() time.Time { return time.UnixMicro(k.micros) }

// cutoff is the first deadline that has not passed at the time now. As in Redis, a key lives through the
// millisecond of its deadline, so that a running clock never cuts a lifetime short. But a test that moves
// the clock to a deadline means it to have passed, and a frozen clock would stay in that millisecond.
func (k *Clock) cutoff(now int64) int64 {
	if now == k.reached {
		return now + 1
	}
	return now
}

// Cutoff is the first deadline, in unix ms, that has not passed.
func (k *Clock) Cutoff() int64 { return k.cutoff(k.now) }

// Cutoff is the first deadline, in unix ms, that has not passed for this call.
func (c *Call) Cutoff() int64 { return c.Engine.Clock.cutoff(c.Now) }

// SetCalendar sets the time that clients are told and that they give deadlines in, and leaves lifetimes alone. From then
// on the calendar moves with the data clock. Until this is called, they are the same.
func (k *Clock) SetCalendar(t time.Time) {
	k.lead, k.leadMicros = t.UnixMilli()-k.now, t.UnixMicro()-k.micros
}

// Lead is the milliseconds by which the calendar is ahead of the data clock.
func (c *Call) Lead() int64 { return c.Engine.Clock.lead }

// Calendar is Now on the calendar, which streams and time series go by.
func (c *Call) Calendar() int64 { return c.Now + c.Lead() }

// CalendarTime is Time on the calendar.
func (c *Call) CalendarTime() time.Time { return time.UnixMicro(c.micros + c.Engine.Clock.leadMicros) }

// Frozen reports whether the data clock stands still.
func (k *Clock) Frozen() bool { return k.frozen }

// Set sets the data clock, running or frozen. Keys that this leaves expired go
// when next looked up, or soon; blocking timeouts are not affected.
func (k *Clock) Set(t time.Time, frozen bool) {
	k.micros, k.frozen = t.UnixMicro(), frozen
	k.offset = k.micros - k.wall - k.uptime.Microseconds()
	k.setUptime(k.uptime)
	k.reached, k.engine.Expiry.armedFor = k.now, 0
}

// Advance moves the data clock forward by d. Keys expire and waiters time out in the
// order in which they fall due; what their clients sent next runs afterwards.
func (k *Clock) Advance(d time.Duration) {
	e := k.engine
	for d > 0 {
		step := d
		if w, deadline := e.waiters.Soonest(); w != nil {
			step = max(0, min(step, (deadline-k.forWaits()+time.Microsecond-1).Truncate(time.Microsecond)))
		}
		d -= step
		// With no deadline to meet the wait clock need not move, and so it never overflows.
		if e.waiters.Timed() > 0 {
			k.advanced += step
		} else {
			k.advanced = 0
		}
		k.Set(k.Time().Add(step), k.frozen)
		e.Expiry.removeDue(math.MaxInt, true)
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
	a.timer = e.After(at-e.Clock.uptime, func() {
		a.timer = nil
		ring(e)
	})
}
