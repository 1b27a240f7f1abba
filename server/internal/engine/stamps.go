package engine

import (
	"time"

	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// Stamps is what a key's access stamp means: the second of its last use or, under
// an LFU policy, the minute of its last use above an eight-bit logarithmic counter.
type Stamps struct {
	engine    *Engine
	frequency bool
	onlyWrite bool
}

const newFrequency = 5 // pinned by the transcript keys-frequency.txt

func (s *Stamps) configure() {
	policy := s.engine.Config.MaxmemoryPolicy
	s.frequency, s.onlyWrite = policy.LFU(), policy.LRM()
	s.tick()
}

// CountsFrequency reports whether stamps hold frequencies, not idle times.
func (s *Stamps) CountsFrequency() bool { return s.frequency }

// tick sets the stamp that new keys get.
func (s *Stamps) tick() {
	if s.frequency {
		s.engine.Data.Stamp = s.FrequencyStamp(newFrequency)
	} else {
		s.engine.Data.Stamp = s.IdleStamp(0)
	}
}

// IdleStamp is the stamp of a key that was last used so long ago.
func (s *Stamps) IdleStamp(idle time.Duration) uint32 {
	return uint32(s.engine.Clock.now/1000-int64(idle/time.Second)) & keyspace.MaxStamp
}

// Idle is how long ago a key with this stamp was last used.
func (s *Stamps) Idle(stamp uint32) time.Duration {
	return time.Duration((s.IdleStamp(0)-stamp)&keyspace.MaxStamp) * time.Second
}

// FrequencyStamp is the stamp of a key that has this counter now.
func (s *Stamps) FrequencyStamp(counter uint8) uint32 {
	return uint32(uint16(s.engine.Clock.now/60_000))<<8 | uint32(counter)
}

// Frequency is the counter of a key with this stamp, less its decay.
func (s *Stamps) Frequency(stamp uint32) uint8 {
	counter := int(stamp & 0xff)
	if period := s.engine.Config.LFUDecayTime; period > 0 {
		counter -= int(uint16(s.engine.Clock.now/60_000)-uint16(stamp>>8)) / period
	}
	return uint8(max(counter, 0))
}

// use records an access. Most find the stamp already right, and so write nothing.
func (c *Call) use(entry *keyspace.Entry, writing bool) {
	switch e := c.Engine; {
	case entry.Stamp() == e.Data.Stamp && !e.Stamps.frequency || c.Client.Flags&NoTouch != 0 || e.Stamps.onlyWrite && !writing:
	case e.Stamps.frequency:
		c.Touch(entry)
	default:
		entry.SetStamp(e.Data.Stamp)
	}
}

// Touch records an access to an existing key, whatever the client's mode.
func (c *Call) Touch(entry *keyspace.Entry) {
	e, stamp := c.Engine, c.Engine.Data.Stamp
	if e.Stamps.frequency {
		counter := e.Stamps.Frequency(entry.Stamp())
		odds := float64(max(int(counter)-newFrequency, 0))*float64(e.Config.LFULogFactor) + 1
		if counter < 255 && e.Env.Rand.Float64()*odds < 1 {
			counter++
		}
		stamp = e.Stamps.FrequencyStamp(counter)
	}
	if stamp != entry.Stamp() {
		entry.SetStamp(stamp)
	}
}
