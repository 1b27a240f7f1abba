package engine

import (
	"time"

	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// accessPolicy is what a key's access stamp means: the second of its last use or, under
// an LFU policy, the minute of its last use above an eight-bit logarithmic counter.
type accessPolicy struct {
	frequency bool
	onlyWrite bool
}

const newFrequency = 5

func (e *Engine) configureAccess() {
	e.access = accessPolicy{frequency: e.Config.MaxmemoryPolicy.LFU(), onlyWrite: e.Config.MaxmemoryPolicy.LRM()}
	e.stampAccesses()
}

// CountsFrequency reports whether stamps hold frequencies, not idle times.
func (e *Engine) CountsFrequency() bool { return e.access.frequency }

func (e *Engine) stampAccesses() {
	if e.access.frequency {
		e.Data.Stamp = e.FrequencyStamp(newFrequency)
	} else {
		e.Data.Stamp = e.IdleStamp(0)
	}
}

// IdleStamp is the stamp of a key that was last used so long ago.
func (e *Engine) IdleStamp(idle time.Duration) uint32 {
	return uint32(e.now/1000-int64(idle/time.Second)) & keyspace.MaxStamp
}

// Idle is how long ago a key with this stamp was last used.
func (e *Engine) Idle(stamp uint32) time.Duration {
	return time.Duration((e.IdleStamp(0)-stamp)&keyspace.MaxStamp) * time.Second
}

// FrequencyStamp is the stamp of a key that has this counter now.
func (e *Engine) FrequencyStamp(counter uint8) uint32 {
	return uint32(uint16(e.now/60_000))<<8 | uint32(counter)
}

// Frequency is the counter of a key with this stamp, less its decay.
func (e *Engine) Frequency(stamp uint32) uint8 {
	counter := int(stamp & 0xff)
	if period := e.Config.LFUDecayTime; period > 0 {
		counter -= int(uint16(e.now/60_000)-uint16(stamp>>8)) / period
	}
	return uint8(max(counter, 0))
}

// use records an access. Most find the stamp already right, and so write nothing.
func (c *Call) use(entry *keyspace.Entry, writing bool) {
	switch e := c.Engine; {
	case entry.Stamp() == e.Data.Stamp && !e.access.frequency || c.Client.Flags&NoTouch != 0 || e.access.onlyWrite && !writing:
	case e.access.frequency:
		c.Touch(entry)
	default:
		entry.SetStamp(e.Data.Stamp)
	}
}

// Touch records an access to an existing key, whatever the client's mode.
func (c *Call) Touch(entry *keyspace.Entry) {
	e, stamp := c.Engine, c.Engine.Data.Stamp
	if e.access.frequency {
		counter := e.Frequency(entry.Stamp())
		odds := float64(max(int(counter)-newFrequency, 0))*float64(e.Config.LFULogFactor) + 1
		if counter < 255 && e.Env.Rand.Float64()*odds < 1 {
			counter++
		}
		stamp = e.FrequencyStamp(counter)
	}
	if stamp != entry.Stamp() {
		entry.SetStamp(stamp)
	}
}
