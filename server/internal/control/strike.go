package control

import (
	"slices"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/glob"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// Faults are the failures that a test has asked for. They meet only the top-level requests of
// ordinary clients, and never TEST. Of several that match a request, the oldest strikes.
type Faults struct {
	engine *engine.Engine
	armed  []*armedFault
	spent  []*armedFault // kept to be listed
	down   bool
	struck map[*engine.Client]*strike
	keys   []spec.Key
}

// A strike is what has been done to a client's latest request, which is offered again after a hang or a pause.
type strike struct {
	request int64 // the client's Requests when it was struck
	hung    bool
	delay   *engine.Timer
}

func (fs *Faults) arm(f *armedFault) {
	if !slices.Contains(fs.armed, f) {
		fs.armed = append(fs.armed, f)
		fs.install()
	}
}

// live sets aside the faults that have reached their count, here or on another server, and returns the rest.
func (fs *Faults) live() []*armedFault {
	fs.armed = slices.DeleteFunc(fs.armed, func(f *armedFault) bool {
		if !f.spent() {
			return false
		}
		fs.spent = append(fs.spent[max(0, len(fs.spent)+1-maxFaults):], f)
		return true
	})
	return fs.armed
}

// Clear disarms every fault and interceptor. Delayed replies are sent, and hung or held requests run.
func (fs *Faults) Clear() {
	Of(fs.engine).clearInterceptors()
	for _, f := range fs.armed {
		f.cleared.Store(true)
	}
	fs.armed, fs.spent = nil, nil
	for _, cl := range fs.engine.Clients() {
		if s := fs.struck[cl]; s != nil && s.hung {
			cl.Resume()
		} else if s != nil && s.delay.Pending() {
			s.delay.Stop()
			endDelay(cl)
		}
	}
	fs.struck = nil
	fs.install()
}

func (fs *Faults) setDown(down bool) {
	fs.down = down
	fs.install()
}

func (fs *Faults) install() {
	e := fs.engine
	if len(fs.armed) == 0 && len(fs.struck) == 0 && !fs.down {
		e.SetGate(engine.StageFault, nil)
		engine.UnsetHook(&e.Hooks.Cleared, "faults")
		return
	}
	e.SetGate(engine.StageFault, fs.check)
	engine.SetHook(&e.Hooks.Cleared, "faults", func(cl *engine.Client) {
		if s := fs.struck[cl]; s != nil && cl.Ended() {
			s.delay.Stop()
			delete(fs.struck, cl)
		}
	})
}

func (fs *Faults) check(c *engine.Call) error {
	cl := c.Client
	if exempt(c) {
		return nil
	}
	switch s := fs.struck[cl]; {
	case fs.down:
		return errDown
	case s == nil || s.request != cl.Requests:
	case s.hung:
		return engine.ErrPostponed
	default:
		return nil
	}
	for _, f := range fs.live() {
		if fs.matches(f, c) && f.claim() {
			Of(fs.engine).Log.Struck(c, f.String())
			return fs.strike(f, cl)
		}
	}
	return nil
}

func (fs *Faults) matches(f *armedFault, c *engine.Call) bool {
	if !f.commands.matches(c) || f.Client != "" && !matches(f.Client, []byte(c.Client.Name)) {
		return false
	}
	if f.Key == "" {
		return true
	}
	args := c.Args.All()
	fs.keys = c.Command.Keys.Append(fs.keys[:0], args)
	return slices.ContainsFunc(fs.keys, func(key spec.Key) bool { return matches(f.Key, args[key.Pos]) })
}

func matches(pattern string, name []byte) bool {
	filter := glob.NewFilter([]byte(pattern))
	return filter.Match(name)
}

func (fs *Faults) strike(f *armedFault, cl *engine.Client) error {
	if f.Action == Fail {
		return ErrorReply(f.Error)
	}
	if f.Action == Drop {
		cl.Quit()
		return engine.ErrPostponed
	}
	if fs.struck == nil {
		fs.struck = map[*engine.Client]*strike{}
	}
	s := &strike{request: cl.Requests, hung: f.Action == Hang}
	if old := fs.struck[cl]; old != nil && old.delay.Pending() {
		old.delay.Stop()
		cl.Unhold()
	}
	fs.struck[cl] = s
	switch f.Action {
	case Hang:
		return engine.ErrPostponed
	case Delay:
		cl.Hold()
		cl.Park()
		s.delay = fs.engine.After(f.Delay, func() { endDelay(cl) })
	default:
		cl.Flags |= engine.Silent | engine.Cut
	}
	return nil
}

func endDelay(cl *engine.Client) {
	cl.Unhold()
	cl.Resume()
}
