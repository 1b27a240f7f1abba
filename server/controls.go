package server

import (
	"time"

	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// scope is the server alone, even in a group.
func (s *Server) scope() control.Scope { return control.Scope{Node: s.engine} }

// everywhere applies a control to the server, and to the others of its cluster or replica set.
func (s *Server) everywhere(apply func(*control.Panel) error) error {
	return control.Everywhere(s.engine, apply)
}

// must is for controls that can fail only through a mistake in the calling code, or harmlessly on a closed server.
func must(err error) {
	if err != nil && err != engine.ErrClosed {
		panic("understudy: " + err.Error())
	}
}

// Advance moves the server's clock forward by d. When it returns, the keys that fell due have expired, their
// events are sent, and blocked clients have timed out. It panics if d is negative. The clock also runs by itself.
func (s *Server) Advance(d time.Duration) {
	must(s.everywhere(func(p *control.Panel) error { return p.Advance(d) }))
}

// SetTime sets the clock; setting it later is advancing it. It panics unless t is in the years 1970 to 9999.
func (s *Server) SetTime(t time.Time) {
	must(s.everywhere(func(p *control.Panel) error { return p.SetTime(t) }))
}

// Freeze stops the clock, except for Advance and SetTime. Blocking timeouts still end in real time.
func (s *Server) Freeze() { must(s.everywhere((*control.Panel).Freeze)) }

// Resume lets a frozen clock run on from where it stands.
func (s *Server) Resume() { must(s.everywhere((*control.Panel).Resume)) }

// Reset makes the server as it started: its data, scripts, users, settings and clock. Blocked
// clients time out, requests that were still waiting get an error, and faults are cleared. Connections, snapshots and forks stay.
func (s *Server) Reset() error {
	return s.everywhere(func(p *control.Panel) error { return p.Reset(nil) })
}

// ResetTo is Reset with the keys and functions of a snapshot. Unlike Restore, it does not rewind a clock that was running.
func (s *Server) ResetTo(name string) error {
	return s.everywhere(func(p *control.Panel) error { return p.ResetTo(name, nil) })
}

// Snapshot records the keys, the functions and the clock under a name. It shares the data
// instead of copying it, and takes some microseconds for each ten megabytes.
func (s *Server) Snapshot(name string) error {
	return s.everywhere(func(p *control.Panel) error { return p.Snapshot(name) })
}

// Restore goes back to a snapshot, clock included, so that its TTLs hold. Requests that were still waiting get an error.
func (s *Server) Restore(name string) error {
	return s.everywhere(func(p *control.Panel) error { return p.Restore(name, nil) })
}

// AwaitBlocked waits until at least n clients, or for 0 none, are blocked on a key.
func (s *Server) AwaitBlocked(key string, n int, timeout time.Duration) error {
	return await(s.scope(), control.Condition{Name: key, Clients: n}, timeout)
}

// AwaitSubscribed waits until at least n clients, or for 0 none, would get a message sent to a channel.
func (s *Server) AwaitSubscribed(channel string, n int, timeout time.Duration) error {
	return await(s.scope(), control.Condition{Subscribed: true, Name: channel, Clients: n}, timeout)
}

func await(scope control.Scope, condition control.Condition, timeout time.Duration) error {
	_, err := scope.Await(condition, timeout, nil)
	return err
}

func show(scope control.Scope, pattern string) string {
	listing, err := scope.Show(pattern)
	must(err)
	return string(listing)
}
