package control

import (
	"cmp"
	"slices"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/trace"
)

// Nothing in this file may be called with a lock, unless its comment says so: each member's is taken in turn.

// A Group is the servers of a cluster or of a Sentinel set-up.
type Group struct {
	Members func() []*engine.Engine
	// Port is the one by which clients are told of member i.
	Port func(i int) int
	// Settle, if set, waits until the members agree again after a control has changed them.
	Settle func()
	// Spawn forks the group, from a snapshot or for "" empty, and returns the first member of the fork.
	Spawn func(snapshot string) (*engine.Engine, error)

	// Record is the log that the members share.
	Record trace.Record

	ledger Ledger
}

// portOf needs no lock, and takes none.
func (g *Group) portOf(e *engine.Engine) int { return g.Port(slices.Index(g.Members(), e)) }

// A Scope is the servers that a control covers: one node, or else the whole of a group.
type Scope struct {
	Group *Group
	Node  *engine.Engine

	locked bool
}

// Locked is the scope of a server whose lock the caller holds, and keeps for as long as it uses the scope.
func Locked(e *engine.Engine) Scope { return Scope{Node: e, locked: true} }

// Named is the scope of the member that has a port, or for 0 of the whole group.
func (g *Group) Named(port int) (Scope, error) {
	if port == 0 {
		return Scope{Group: g}, nil
	}
	for i, e := range g.Members() {
		found := g.Port(i) == port
		e.Inspect(func(bool) { found = found || Of(e).HasPort(port) })
		if found {
			return Scope{Group: g, Node: e}, nil
		}
	}
	return Scope{}, ErrNoNode(port)
}

// HasPort reports whether the server listens on a port, or announces it. It needs the lock.
func (p *Panel) HasPort(port int) bool {
	cfg := p.engine.Config
	return slices.Contains([]int{cfg.Port, cfg.TLS.Port, cfg.ClusterAnnouncePort, cfg.ClusterAnnounceTLSPort}, port)
}

// ErrNoNode refuses a port that names no server.
func ErrNoNode(port int) error { return engine.Errorf("ERR no node has port %d", port) }

// Members lists the servers of the scope.
func (s Scope) Members() []*engine.Engine {
	if s.Node != nil {
		return []*engine.Engine{s.Node}
	}
	return s.Group.Members()
}

// Each applies a control to each server that has not closed, under its lock, and returns
// the first error. That is engine.ErrClosed only if they all have.
func (s Scope) Each(control func(*Panel) error) error {
	if s.locked {
		return control(Of(s.Node))
	}
	var err error
	open := false
	for _, e := range s.Members() {
		if failure := With(e, control); failure != engine.ErrClosed {
			open, err = true, cmp.Or(err, failure)
		}
	}
	if !open {
		return engine.ErrClosed
	}
	return err
}

// inspect is for what can be read from a server that has closed, or is in a script.
func (s Scope) inspect(e *engine.Engine, read func(*Panel)) {
	if s.locked {
		read(Of(e))
	} else {
		e.Inspect(func(bool) { read(Of(e)) })
	}
}

func (s Scope) settle() {
	if s.Group != nil && s.Group.Settle != nil {
		s.Group.Settle()
	}
}

// With applies a control to one server.
func With(e *engine.Engine, control func(*Panel) error) error {
	return e.Try(func() error { return control(Of(e)) })
}

// Unsupported lists the commands that clients have asked of any of the scope's servers in vain.
func (s Scope) Unsupported() (names []string) {
	for _, e := range s.Members() {
		s.inspect(e, func(p *Panel) { names = append(names, p.Host.Unsupported()...) })
	}
	slices.Sort(names)
	return slices.Compact(names)
}
