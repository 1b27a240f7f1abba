// Package control is what lets a test steer a server: its clock, resets, snapshots,
// faults, waits and the command log. The TEST command and the methods of server.Server
// are two doors to the same Panel. A control that is not in use installs no hook.
//
// Unless its comment says otherwise, everything here needs the engine's lock.
package control

import (
	"time"

	"github.com/understudy-db/understudy/server/internal/cluster"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/trace"
)

// A Panel is the controls of one server.
type Panel struct {
	Host Host
	// Group is set on a member of one.
	Group *Group
	// Node is set in a cluster, where a snapshot also holds who has each slot.
	Node   *cluster.Node
	Faults Faults
	Log    trace.Recorder

	engine       *engine.Engine
	start        beginning
	snapshots    map[string]*Snapshot
	awaiting     []watch
	ledger       Ledger
	interceptors interceptors
	outage       *timedOutage
	outageEnd    *engine.Timer
}

var panelLocal = engine.NewLocal[Panel]()

// A Host does what only the owner of the sockets can.
type Host interface {
	// Spawn forks this server alone, from a snapshot or for "" empty.
	Spawn(snapshot string) (*engine.Engine, error)
	// Stop closes the spawned server with that port, or for 0 this one, and the rest of its group. It must be called without
	// any lock, and waits for them until cancel is closed. If this server is among them it is left to finish, which needs the lock.
	Stop(port int, cancel <-chan struct{}) (finish func(), err error)
	// Listen stops taking connections, or takes them again at the same address.
	Listen(on bool) error
	// Unsupported lists the commands that clients have asked for in vain.
	Unsupported() []string
}

// Of returns an engine's Panel.
func Of(e *engine.Engine) *Panel { return panelLocal.Of(e) }

// Init is for engine.Local.
func (p *Panel) Init(e *engine.Engine) {
	p.engine, p.Faults.engine = e, e
	p.Log.Init(e)
}

// Everywhere applies a control to a server, or to each member of its group, and returns the
// first error. It must be called without any lock, since it takes each member's in turn.
func Everywhere(e *engine.Engine, control func(*Panel) error) error {
	var group *Group
	err := With(e, func(p *Panel) error {
		if group = p.Group; group != nil {
			return nil
		}
		return control(p)
	})
	if group == nil {
		return err
	}
	var stopped time.Time
	inStep := func(p *Panel) error {
		failure := control(p)
		// The members are reached one after another, so their clocks would stop microseconds apart.
		if p.engine.Clock.Frozen() && stopped.IsZero() {
			stopped = p.engine.Clock.Time()
		} else if p.engine.Clock.Frozen() {
			p.engine.Clock.Set(stopped, true)
		}
		return failure
	}
	scope := Scope{Group: group}
	defer scope.settle()
	return scope.inOrder(false, inStep) // a replica that a reset brought back first could take over
}

// LastTime is the latest that the clock can be set or advanced to: the end of the year 9999.
const LastTime = 253402300799999

const errClockRange engine.Error = "ERR the clock must stay between the years 1970 and 9999"

// Advance moves the clock forward; see engine.Engine.Advance.
func (p *Panel) Advance(d time.Duration) error {
	if d < 0 {
		return engine.Error("ERR the clock cannot advance by a negative time; TEST CLOCK SET can turn it back")
	}
	if p.engine.Clock.Time().Add(d).UnixMilli() > LastTime {
		return errClockRange
	}
	p.Log.NoteOnce(trace.Clock, "the clock advanced by "+d.String())
	p.engine.Clock.Advance(d)
	return nil
}

// SetTime sets the clock. Setting it later is advancing it.
func (p *Panel) SetTime(t time.Time) error {
	e := p.engine
	if t.Before(time.UnixMilli(0)) || t.After(time.UnixMilli(LastTime)) {
		return errClockRange
	}
	p.Log.NoteOnce(trace.Clock, "the clock was set to "+t.UTC().Format(time.RFC3339Nano))
	for t = t.Truncate(time.Microsecond); t.After(e.Clock.Time()); {
		e.Clock.Advance(t.Sub(e.Clock.Time())) // Sub stops at some 290 years
	}
	e.Clock.Set(t, e.Clock.Frozen())
	return nil
}

// Freeze stops the clock.
func (p *Panel) Freeze() error {
	p.Log.NoteOnce(trace.Clock, "the clock was frozen")
	p.engine.Clock.Set(p.engine.Clock.Time(), true)
	return nil
}

// Resume lets the clock run on from where it stands.
func (p *Panel) Resume() error {
	p.Log.NoteOnce(trace.Clock, "the clock resumed")
	p.engine.Clock.Set(p.engine.Clock.Time(), false)
	return nil
}
