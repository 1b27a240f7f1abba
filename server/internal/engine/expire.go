package engine

import (
	"cmp"
	"math"
	"time"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const (
	sweepKeys = 2000                 // about how many go in one hold of the lock
	sweepRest = time.Millisecond / 4 // between the slices of a long sweep
	sweepGap  = 5 * time.Millisecond // between sweeps, so that each finds several keys in a page
	sweepLag  = 20                   // the milliseconds that sweeps may fall behind before writers help
)

// Expiry removes keys on time although nobody looks them up. With no deadline there is no timer.
type Expiry struct {
	engine *Engine

	alarm     alarm
	armedFor  int64 // the deadline that the alarm was last set for, or 0
	notBefore time.Duration
	off       bool

	otherAt int64
	other   func(*Call)
}

// SetOther has ring called once the deadline at has passed, as if a key had it, for something else that expires.
// There is one such deadline. It is cleared by ringing, or by a nil ring.
func (x *Expiry) SetOther(at int64, ring func(*Call)) { x.otherAt, x.other = at, ring }

// SetActive turns the removal of keys that nobody looks up on or off.
func (x *Expiry) SetActive(on bool) { x.off = !on }

// Allowed reports whether the server may now remove keys of its own accord.
func (x *Expiry) Allowed() bool { return !x.engine.IsReplica && x.engine.Pauses.mode == NotPaused }

func (x *Expiry) arm() {
	e := x.engine
	soonest := e.Data.Soonest()
	if x.other != nil {
		soonest = min(soonest, x.otherAt)
	}
	if soonest == x.armedFor || soonest == math.MaxInt64 || x.off || e.cronPaused || !x.Allowed() || e.Clock.frozen && soonest >= e.Clock.Cutoff() {
		return
	}
	x.armedFor = soonest
	wait := time.Duration(min(soonest-e.Clock.now, maxMillis)+1) * time.Millisecond
	x.alarm.ringBy(e, max(e.Clock.uptime+wait, x.notBefore), func(*Engine) { x.sweep() })
}

func (x *Expiry) sweep() {
	e := x.engine
	began := e.Clock.uptime
	x.removeDue(sweepKeys, false)
	x.armedFor, x.notBefore = 0, e.lap(true)+sweepGap
	e.Stats.Sweeping += e.Clock.uptime - began
	for _, l := range e.Hooks.Swept {
		l.f(e, e.Clock.uptime-began)
	}
	if e.Data.Soonest() < e.Clock.Cutoff() {
		x.notBefore = e.Clock.uptime + sweepRest
	}
}

// helpSweep ends a turn by removing about four expired keys for each deadline that it set, if sweeps have fallen behind.
// So expiry keeps up with any rate of writes, however seldom the timer gets the lock or a processor.
func (x *Expiry) helpSweep() {
	e := x.engine
	if n := e.Data.DeadlinesSet(); n > 0 && e.Data.Soonest() < e.Clock.now-sweepLag && e.Script.client == nil {
		x.removeDue(4*n, false)
	}
}

// removeDue removes about limit keys and fields that are due, soonest first. A hash loses all its
// due fields at once, unless stepwise is set: then each deadline takes its turn among those of other keys.
func (x *Expiry) removeDue(limit int, stepwise bool) {
	e := x.engine
	if x.off || e.cronPaused || !x.Allowed() {
		return
	}
	e.Data.Expire(e.Clock.Cutoff(), limit, func(db int, entry *keyspace.Entry, at int64) {
		c, cutoff := e.System(db), at+1
		if !stepwise {
			cutoff = min(e.Clock.Cutoff(), cmp.Or(entry.Deadline(), math.MaxInt64))
		}
		if entry.Deadline() == at {
			c.expire(entry)
			e.Stats.ExpiredActively++
		} else {
			e.Stats.ExpiredFieldsActively += int64(e.Commands.moduleOf(entry.Type()).ExpireFields(c, entry, cutoff))
		}
		e.Data.Release()
		if e.current == nil {
			e.Data.Tidy()
			e.endUnit()
		}
	})
	if ring := x.other; ring != nil && x.otherAt < e.Clock.Cutoff() {
		x.other = nil
		ring(e.System(0))
		if e.Data.Release(); e.current == nil {
			e.endUnit()
		}
	}
	e.serveWaiters()
}

// Reaps reports whether a read removes the expired keys that it finds, or only hides them.
func (c *Call) Reaps() bool {
	nestedScan := c.Parent != nil && c.Command.Flags&spec.TouchesArbitraryKeys != 0
	return c.Engine.Expiry.Allowed() && (!nestedScan || c.Config.LazyexpireNestedArbitraryKeys)
}

// Removal is the command that stands for a removal among the effects, given the lazyfree setting for its cause.
func Removal(lazy bool) string {
	if lazy {
		return "UNLINK"
	}
	return "DEL"
}

// reap deals with an expired key that a lookup found.
func (c *Call) reap(entry *keyspace.Entry, writing bool) {
	switch {
	case c.Client.Flags&MustObey != 0:
	case writing || c.Reaps():
		c.expire(entry)
	default:
		entry.Record = nil
	}
}

func (c *Call) expire(entry *keyspace.Entry) {
	c.Engine.Stats.Expired++
	if c.Propagating() && c.Parent == nil && c.Command != nil && c.Command.Flags&spec.TouchesArbitraryKeys != 0 {
		c.Engine.propagation.loose = true
	}
	c.Drop(entry, Event{Class: config.EventExpired, Name: "expired"})
}
