package miniredis

import (
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// A clock keeps miniredis's two times apart. TTLs go by the engine's data clock, which stands still.
// TIME, stream IDs and EXPIREAT go by its calendar, which is set before each command. It needs the engine's lock.
type clock struct {
	*engine.Clock
	fixed      time.Time // by SetTime; zero for the real time
	ttlsFollow bool      // ClockTTL
}

func (k *clock) start(e *engine.Engine) {
	k.Clock = &e.Clock
	k.Set(k.Time().Truncate(time.Millisecond), true)
	// The server is in no cluster, so that stage is free.
	e.SetGate(engine.StageCluster, func(c *engine.Call) error {
		if c.Parent == nil {
			k.update()
		}
		return nil
	})
}

func (k *clock) now() time.Time {
	if k.fixed.IsZero() {
		return time.Now()
	}
	return k.fixed
}

// update also stops the data clock again after a Reset of the server beneath.
func (k *clock) update() {
	if frozen := !k.ttlsFollow || !k.fixed.IsZero(); frozen != k.Frozen() {
		k.Set(k.Time().Truncate(time.Millisecond), frozen)
	}
	k.SetCalendar(k.now())
}

// age takes d from every TTL. Unlike Advance, it leaves blocked clients to wait out their timeouts.
func (k *clock) age(d time.Duration) {
	k.update()
	k.Set(k.Time().Add(d), k.Frozen())
	k.Advance(time.Nanosecond) // too little to move the clock, but it removes what is due
}

// FastForward takes a duration from every TTL, and removes the keys and fields that have none left. It does not move TIME.
func (m *Miniredis) FastForward(duration time.Duration) { m.locked(func() { m.clock.age(duration) }) }

// SetTime fixes the time that TIME, stream IDs, idle times and EXPIREAT go by, which is otherwise the
// real time. It expires nothing, unless [Miniredis.ClockTTL] is on.
func (m *Miniredis) SetTime(t time.Time) {
	m.locked(func() {
		k := &m.clock
		before := k.now()
		if k.fixed = t; k.ttlsFollow {
			k.age(max(k.now().Sub(before), 0))
		}
	})
}

// ClockTTL makes TTLs run down as time passes: the real time, a synctest bubble's, or that of [Miniredis.SetTime].
func (m *Miniredis) ClockTTL(enabled bool) {
	m.locked(func() {
		m.clock.ttlsFollow = enabled
		m.clock.update()
	})
}
