package engine

import (
	"cmp"
	"math"
	"time"

	"github.com/understudy-db/understudy/datatypes"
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

// expiry removes keys on time although nobody touches them. With no deadline there is no timer.
type expiry struct {
	alarm     alarm
	armedFor  int64 // the deadline that the alarm was last set for, or 0
	notBefore time.Duration
	off       bool
}

// SetActiveExpiry turns the removal of untouched keys on or off.
func (e *Engine) SetActiveExpiry(on bool) { e.expiry.off = !on }

// Expires reports whether the server may now remove keys of its own accord.
func (e *Engine) Expires() bool { return !e.Follower && e.pauses.mode == NotPaused }

func (e *Engine) armExpiry() {
	x, soonest := &e.expiry, e.Data.Soonest()
	if soonest == x.armedFor || soonest == math.MaxInt64 || x.off || e.cronPaused || !e.Expires() || e.frozen && soonest >= e.Cutoff() {
		return
	}
	x.armedFor = soonest
	wait := time.Duration(min(soonest-e.now, maxMillis)+1) * time.Millisecond
	x.alarm.ringBy(e, max(e.uptime+wait, x.notBefore), (*Engine).sweep)
}

func (e *Engine) sweep() {
	began := e.uptime
	e.expireDue(sweepKeys, false)
	e.expiry.armedFor, e.expiry.notBefore = 0, e.lap(true)+sweepGap
	e.Stats.Sweeping += e.uptime - began
	e.Hooks.Swept.each(func(f func(*Engine, time.Duration)) { f(e, e.uptime-began) })
	if e.Data.Soonest() < e.Cutoff() {
		e.expiry.notBefore = e.uptime + sweepRest
	}
}

// helpSweep has a turn that set deadlines remove more keys than that, if sweeps have fallen behind.
// So expiry keeps up with any rate of writes, however seldom the timer gets the lock or a processor.
func (e *Engine) helpSweep() {
	if n := e.Data.DeadlinesSet(); n > 0 && e.Data.Soonest() < e.now-sweepLag && e.occupant == nil {
		e.expireDue(4*n, false)
	}
}

// expireDue removes about limit keys and fields that are due, soonest first. A hash loses all its
// due fields at once, unless stepwise is set: then each deadline takes its turn among those of other keys.
func (e *Engine) expireDue(limit int, stepwise bool) {
	if e.expiry.off || e.cronPaused || !e.Expires() {
		return
	}
	e.Data.Expire(e.Cutoff(), limit, func(db int, entry *keyspace.Entry, at int64) {
		c, cutoff := e.System(db), at+1
		if !stepwise {
			cutoff = min(e.Cutoff(), cmp.Or(entry.Deadline(), math.MaxInt64))
		}
		if entry.Deadline() == at {
			c.expire(entry)
			e.Stats.ExpiredActively++
		} else {
			e.Stats.ExpiredFieldsActively += int64(c.expireFields(entry, cutoff, Announced, nil))
		}
		e.Data.Release()
		if e.current == nil {
			e.endUnit()
		}
	})
	e.serveWaiters()
}

// Reaps reports whether a read removes the expired keys that it finds, or only hides them.
func (c *Call) Reaps() bool {
	nestedScan := c.Parent != nil && c.Command.Flags&spec.TouchesArbitraryKeys != 0
	return c.Engine.Expires() && (!nestedScan || c.Engine.Config.LazyexpireNestedArbitraryKeys)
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
	case c.Client.Flags&Authoritative != 0:
	case writing || c.Reaps():
		c.expire(entry)
	default:
		entry.Record = nil
	}
}

func (c *Call) expire(entry *keyspace.Entry) {
	c.Engine.Stats.Expired++
	if c.Following() && c.Parent == nil && c.Command != nil && c.Command.Flags&spec.TouchesArbitraryKeys != 0 {
		c.Engine.effects.loose = true
	}
	c.Drop(entry, Event{config.EventExpired, "expired"})
}

// Drop removes a key on the server's own account: the removal is an effect by itself, and is no client's change.
func (c *Call) Drop(entry *keyspace.Entry, event Event) {
	entry.Delete()
	s := c.asSystem()
	s.Notify(entry.Key, event)
	s.touch(entry.Key)
	s.Wake(entry.Key)
	if s.Following() {
		lazy := c.Engine.Config.Lazyfree
		s.Effect([]byte(Removal(event.Class == config.EventExpired && lazy.Expire || event.Class == config.EventEvicted && lazy.Eviction))).Bytes(entry.Key)
	}
}

func (c *Call) asSystem() *Call {
	s := c.Engine.System(c.Index)
	s.Now = c.Now
	return s
}

// A Lapse is what follows when expiry takes a hash's last field. Redis's commands differ in that.
type Lapse uint8

// The kinds of Lapse.
const (
	Announced Lapse = iota // the events are hexpired and del
	Unsaid                 // if it was the only field, the one event is del
	Refilled               // the key stays, for the caller to add fields to and call Changed
)

// ExpireFields removes the fields of a hash whose deadlines have passed, and counts them. If any
// are named, it looks only at those. The entry must be looked up again afterwards.
func (c *Call) ExpireFields(entry *keyspace.Entry, lapse Lapse, named ...[]byte) int {
	return c.expireFields(entry, c.Cutoff(), lapse, named)
}

func (c *Call) expireFields(entry *keyspace.Entry, cutoff int64, lapse Lapse, named [][]byte) int {
	s := c.asSystem()
	var effect Effect
	h := entry.Edit(datatypes.KindHash).(*datatypes.Hash)
	n, event := 0, Event{config.EventHash, "hexpired"}
	if lapse == Unsaid && h.Len() == 1 {
		event = Event{}
	}
	expired := func(field []byte) {
		if n++; n == 1 {
			effect = s.Effect([]byte("HDEL")).Bytes(entry.Key)
		}
		if effect.Bytes(field); event.Class != 0 {
			s.Subkey(field)
		}
	}
	if len(named) == 0 {
		h.ExpireFields(cutoff, expired)
	}
	for _, field := range named {
		if deadline, ok := h.Deadline(field); ok && deadline < cutoff {
			expired(field)
			h.Delete(field)
		}
	}
	switch c.Engine.Stats.ExpiredFields += int64(n); {
	case n > 0 && lapse == Refilled:
		s.Notify(entry.Key, event)
	case n > 0:
		s.ChangedN(entry.Key, event, 0)
	case lapse != Refilled:
		c.DB.Commit(entry.Key)
	}
	return n
}
