package control

import (
	"slices"
	"sync"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// A Ledger remembers the faults of a server or a group that have yet to strike, even after they were
// cleared, since the test that armed such a one has proved nothing. It has a lock of its own.
type Ledger struct {
	mu     sync.Mutex
	count  int
	latest *armedFault
	idle   []*armedFault
}

// Ledger is that of the server's group, or else its own.
func (p *Panel) Ledger() *Ledger {
	if p.Group != nil {
		return &p.Group.ledger
	}
	return &p.ledger
}

// enter numbers a new fault. If merge is set and it only repeats the latest, which is as it was armed, it returns that one instead.
func (l *Ledger) enter(f *armedFault, merge bool) *armedFault {
	l.mu.Lock()
	defer l.mu.Unlock()
	if last := l.latest; merge && last != nil && last.Fault == f.Fault && last.node == f.node && last.unused() && !last.cleared.Load() {
		return last
	}
	l.count++
	f.number, l.latest = l.count, f
	l.keep(f)
	return f
}

// keep forgets the oldest when there are too many.
func (l *Ledger) keep(faults ...*armedFault) {
	l.idle = slices.DeleteFunc(append(l.idle, faults...), func(f *armedFault) bool { return !f.unused() })
	l.idle = l.idle[max(0, len(l.idle)-maxFaults):]
}

// take removes the faults that have never struck but for those that name one of some nodes.
func (l *Ledger) take(except []*engine.Engine) (taken []*armedFault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.keep()
	l.idle = slices.DeleteFunc(l.idle, func(f *armedFault) bool {
		if slices.Contains(except, f.node) {
			return false
		}
		taken = append(taken, f)
		return true
	})
	return taken
}

// Unused describes the faults that have never struck, and have not been taken.
func (l *Ledger) Unused() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.keep()
	return describe(l.idle)
}

// PassTo gives the unused faults of a fork that has closed to the ledger of its parent.
func (l *Ledger) PassTo(heir *Ledger) {
	faults := l.take(nil)
	heir.mu.Lock()
	defer heir.mu.Unlock()
	heir.keep(faults...)
}

// Ledger is that of the scope's servers, which may have closed.
func (s Scope) Ledger() (l *Ledger) {
	s.inspect(s.Members()[0], func(p *Panel) { l = p.Ledger() })
	return l
}

// TakeUnused describes the faults that have never struck, each only once. For one node of a group, it leaves the other nodes' own.
func (s Scope) TakeUnused() []string {
	var others []*engine.Engine
	s.inspect(s.Members()[0], func(p *Panel) {
		if s.Node != nil && p.Group != nil {
			others = slices.DeleteFunc(p.Group.Members(), func(e *engine.Engine) bool { return e == s.Node })
		}
	})
	return describe(s.Ledger().take(others))
}

func describe(faults []*armedFault) (texts []string) {
	for _, f := range faults {
		texts = append(texts, f.String())
	}
	return texts
}
