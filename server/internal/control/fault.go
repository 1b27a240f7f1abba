package control

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/glob"
	"github.com/understudy-db/understudy/server/internal/memory"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const maxFaults = 1024

// An Action is what a Fault does to a request.
type Action uint8

// The actions.
const (
	Fail      Action = iota + 1 // reply with an error, and do not run it
	Delay                       // run it, and hold its reply and what follows
	Hang                        // do not run it until faults are cleared
	Drop                        // close the connection, and do not run it
	DropReply                   // run it, and close the connection in place of its reply
)

// A Fault is one failure, and the requests that meet it. A request must match every filter that is set.
type Fault struct {
	Action Action
	Error  string
	Delay  time.Duration

	Command     string  // a name, such as "get" or "client|list"
	Key, Client string  // patterns
	Count       int     // the times it strikes, or 0 for no limit
	Rate        float64 // the share of matching requests that it strikes, or 0 for all
}

type armedFault struct {
	Fault
	command *engine.Command
	random  *rand.Rand
}

// Faults are the failures that a test has asked for. They meet only the top-level requests of
// ordinary clients, and never TEST. Of several that match a request, the oldest strikes.
type Faults struct {
	engine *engine.Engine
	armed  []*armedFault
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

// redisErrors are the texts that a bare code stands for.
var redisErrors = [...]engine.Error{
	"LOADING Redis is loading the dataset in memory",
	"READONLY You can't write against a read only replica.",
	memory.ErrOOM,
	"BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.",
	"MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.",
	"CLUSTERDOWN The cluster is down",
	"TRYAGAIN Multiple keys request during rehashing of slot",
	"NOREPLICAS Not enough good replicas to write.",
	"NOSCRIPT No matching script. Please use EVAL.",
	engine.ErrNoAuth,
	engine.ErrWrongType,
}

// errorText completes a bare code, and gives a code to a text that has none.
func errorText(text string) string {
	for _, known := range redisErrors {
		if code, _, _ := strings.Cut(string(known), " "); strings.EqualFold(text, code) {
			return string(known)
		}
	}
	if code, _, _ := strings.Cut(text, " "); code == "" || strings.Trim(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") != "" {
		return "ERR " + text
	}
	return text
}

// Add arms a fault.
func (fs *Faults) Add(f Fault) error {
	e := fs.engine
	armed := &armedFault{Fault: f, random: rand.New(rand.NewPCG(e.Config.Seed, uint64(len(fs.armed))+1))}
	if f.Command != "" {
		if armed.command = e.Commands.Find(strings.Join(strings.Fields(f.Command), "|")); armed.command == nil {
			return engine.Errorf("ERR there is no command '%s' to fail", engine.Quote([]byte(f.Command), 128))
		}
	}
	switch {
	case f.Count < 0 || f.Delay < 0 || !(f.Rate >= 0 && f.Rate <= 1):
		return engine.Error("ERR a fault's count and delay cannot be negative, and its rate is from 0 to 1")
	case len(fs.armed) == maxFaults:
		return engine.Errorf("ERR there are %d faults already", maxFaults)
	}
	armed.Error = errorText(f.Error)
	fs.armed = append(fs.armed, armed)
	fs.install()
	return nil
}

// Clear disarms every fault. Delayed replies are sent, and hung requests run.
func (fs *Faults) Clear() {
	fs.armed = nil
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
	if c.Origin != 0 || c.Command.Flags&engine.Own != 0 || cl.Flags&(engine.Hidden|engine.MustObey|engine.Replica) != 0 {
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
	for i, f := range fs.armed {
		if fs.matches(f, c) && (f.Rate == 0 || f.random.Float64() < f.Rate) {
			if f.Count > 0 {
				if f.Count--; f.Count == 0 {
					fs.armed = slices.Delete(fs.armed, i, i+1)
				}
			}
			return fs.strike(f, cl)
		}
	}
	return nil
}

func (fs *Faults) matches(f *armedFault, c *engine.Call) bool {
	if f.command != nil && f.command != c.Command && f.command != c.Command.Parent || f.Client != "" && !matches(f.Client, []byte(c.Client.Name)) {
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
		return engine.Error(f.Error)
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
