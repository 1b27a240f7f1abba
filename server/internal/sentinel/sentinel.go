package sentinel

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// A Sentinel is one of the servers through which clients reach a Monitor.
type Sentinel struct {
	Instance
	Monitor *Monitor
	ID      string
	// Name is what it calls the primary, or "" after SENTINEL REMOVE.
	Name string
	Down bool // closed, or in an outage
	Options

	firstName string
	closed    bool
	tuned     bool // it has heard of a change to the Settings, and has not been reset or restarted since
	events    []event
}

// Options are what SENTINEL CONFIG SET changes.
type Options struct {
	AnnounceIP   string
	AnnouncePort int
	// These tell Redis how to reach other servers, so here they are only stored.
	ResolveHostnames, AnnounceHostnames bool
	User, Password                      string
}

var sentinelLocal = engine.NewLocal[Sentinel]()

// Of returns the Sentinel that an engine serves. It needs only the engine's lock.
func Of(e *engine.Engine) *Sentinel { return sentinelLocal.Of(e) }

// Join makes an engine a sentinel that knows the primary by a name. It needs only that engine's lock, and precedes Watch.
func (m *Monitor) Join(in Instance, id, name string) *Sentinel {
	s := Of(in.Engine)
	*s = Sentinel{Instance: in, Monitor: m, ID: id, Name: name, firstName: name}
	engine.SetHook(&in.Engine.Hooks.Closing, "sentinel", func() {
		s.Do(func() {
			s.closed, s.Down = true, true
			if m.lookAtSentinel(s); m.anyOpen() == nil {
				m.lookAtAll() // which stops the timers
			}
			m.decide()
		})
	})
	return s
}

// Do is Monitor.Do for a caller that has the lock of this sentinel's engine. The others publish f's events soon after.
func (s *Sentinel) Do(f func()) {
	m, waiting := s.Monitor, false
	m.Inspect(func() {
		f()
		waiting = slices.ContainsFunc(m.sentinels, func(other *Sentinel) bool { return other != s && len(other.events) > 0 })
	})
	if s.flush(); waiting {
		s.Engine.Go(m.deliver)
	}
}

// SetDown reports the start or the end of an outage. It needs only the engine's lock.
func (s *Sentinel) SetDown(down bool) {
	s.Do(func() {
		m := s.Monitor
		s.Down = down
		if m.lookAtSentinel(s); down {
			m.decide()
		} else if m.Primary.Failed() {
			// It takes DownAfter to see that for itself, so a reset, which ends the outages one by one, starts no failover.
			m.takeMemberHealth(m.Primary, true)
		}
	})
}

// Refresh is for engine.Engine.Refresh, and so needs only the engine's lock. The
// Settings last while any sentinel remembers them, so that restarting one changes nothing.
func (s *Sentinel) Refresh(*engine.Engine) {
	s.Do(func() {
		m := s.Monitor
		s.Name, s.Options, s.tuned = s.firstName, Options{}, false
		if m.count(func(s *Sentinel) bool { return s.tuned && !s.closed }) == 0 {
			m.Settings = m.defaults()
		}
	})
}

// Tuned follows a change to the Settings.
func (m *Monitor) Tuned() {
	for _, s := range m.sentinels {
		s.tuned = true
	}
	m.lookAtAll()
}

// Watches reports whether it knows the primary by that name.
func (s *Sentinel) Watches(name string) bool { return name != "" && name == s.Name }

// Names lists the primaries that it watches: one, or none.
func (s *Sentinel) Names() []string {
	if s.Name == "" {
		return nil
	}
	return []string{s.Name}
}

// Others are the known sentinels but this one.
func (s *Sentinel) Others() []*Sentinel {
	return slices.DeleteFunc(slices.Clone(s.Monitor.sentinels), func(other *Sentinel) bool { return other == s || other.forgotten })
}

// Announced is the address at which the others list it.
func (s *Sentinel) Announced(tls bool) config.Endpoint {
	own := s.At(tls)
	return config.Endpoint{Host: cmp.Or(s.AnnounceIP, own.Host), Port: cmp.Or(s.AnnouncePort, own.Port)}
}

// Remove has this sentinel, and no other, stop watching the primary.
func (s *Sentinel) Remove() {
	s.enqueue("-monitor", s.Monitor.about(s.Monitor.Primary, ""))
	s.Name = ""
	s.Monitor.decide()
}

// Resume undoes Remove.
func (s *Sentinel) Resume(name string, quorum int64) {
	m := s.Monitor
	s.Name, m.Quorum = name, quorum
	s.enqueue("+monitor", m.about(m.Primary, fmt.Sprint(" quorum ", quorum)))
	m.Tuned()
}
