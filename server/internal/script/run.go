package script

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/lua"
	"github.com/understudy-db/understudy/server/internal/lua/stdlib"
	"github.com/understudy-db/understudy/server/internal/release"
	"github.com/understudy-db/understudy/server/internal/resp"
)

const (
	errBusyScript   engine.Error = "BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE."
	errBusyFunction engine.Error = "BUSY Redis is busy running a script. You can only call FUNCTION KILL or SHUTDOWN NOSAVE."
)

// A run is the program that is running. There is at most one, so the struct and its buffers are reused.
type run struct {
	activity
	tape    resp.Tape
	replies resp.Writer // onto the tape, in the protocol that the program chose
	request [][]byte
	digits  []byte // the text of the numbers in request
}

type activity struct {
	caller   *engine.Call // nil while nothing runs
	nested   *engine.Call
	machine  *machine
	program  *Program
	started  time.Duration
	readOnly bool
	wrote    bool
	killed   bool
	refused  bool     // the last command that it called never reached its handler
	shown    [][]byte // the caller's request, copied before others can run
}

func (r *run) start(c *engine.Call, m *machine, p *Program, keys, args [][]byte, readOnly bool) error {
	switch {
	case r.caller != nil:
		return errNotAllowed
	case p.Flags&NoCluster != 0 && c.Config.ClusterEnabled:
		return engine.Error("ERR Can not run script on cluster, 'no-cluster' flag is set.")
	case readOnly && p.Flags&(NoWrites|Undeclared) == 0:
		return engine.Error("ERR Can not execute a script with write flag using *_ro command.")
	}
	r.replies = resp.Writer{Tape: &r.tape, Budget: c.Reply.Budget}
	r.activity = activity{
		caller: c, nested: c.Nested(engine.InScript, &r.replies), machine: m, program: p,
		started: c.Engine.Clock.Uptime(), readOnly: readOnly || p.Flags&NoWrites != 0,
	}
	defer r.end()
	m.configure()
	if c.Lacks(release.ScriptsDrawOn) {
		m.runtime.random.Seed(0)
	}
	var result lua.Value
	failure := m.Run(func() {
		m.Push(p.code)
		m.Push(stringList(m.State, keys))
		m.Push(stringList(m.State, args))
		if m.runsScripts() {
			*m.args, *m.keys = m.Pop(), m.Pop()
			m.Call(0, 1)
		} else {
			m.Call(2, 1)
		}
		result = m.Pop()
	})
	if failure != nil {
		return r.fail(failure)
	}
	return r.reply(result)
}

func (r *run) end() {
	r.nested.Withhold = 0
	r.machine.tidy()
	r.activity = activity{}
	r.tape.Reset()
	clear(r.request)
}

func stringList(l *lua.State, items [][]byte) lua.Value {
	t := l.NewTable(len(items), 0)
	for i, item := range items {
		t.Array()[i] = l.NewString(item)
	}
	return t.Value()
}

// describe returns the error reply for what a program raised, and whether statistics have counted it.
func describe(l *lua.State, raised lua.Value) (text string, counted bool) {
	// Metamethods may run here, and fail in turn.
	failure := l.Run(func() {
		if raised.Table() == nil {
			message, _ := l.ToString(stdlib.ToString(l, raised))
			text = "ERR " + message
			return
		}
		var ok bool
		if text, ok = l.ToString(l.Index(raised, lua.String("err"))); !ok {
			text = "ERR unknown error"
		}
		counted = isCounted(raised.Table())
	})
	if failure != nil {
		if text = "ERR unknown error"; failure.Value.IsString() {
			text = "ERR " + failure.Value.Str()
		}
	}
	return cString(text), counted
}

// fail reports an error that the program did not catch.
func (r *run) fail(failure *lua.Error) error {
	if r.caller.Lacks(release.ScriptErrorCodes) {
		return r.failWithoutCode(failure)
	}
	text, counted := describe(r.machine.State, failure.Value)
	if failure.Source != "" {
		text = fmt.Sprintf("%s script: %s, on %s:%d.", text, r.program.Name, cString(failure.Source), failure.Line)
	}
	return r.errorReply(text, counted)
}

// errorReply fails the caller. An error that a nested command gave has been counted once already.
func (r *run) errorReply(text string, counted bool) error {
	if !counted {
		return engine.Error(strings.Clone(text))
	}
	r.caller.Engine.Stats.Of(r.caller.Command).Failed++
	return r.caller.Reply.Error(text)
}

func (r *run) busyError() engine.Error {
	if r.machine.runsScripts() {
		return errBusyScript
	}
	return errBusyFunction
}

// interrupt lets other clients in, and stops the program if one of them, or Close, has said so.
func (r *run) interrupt() {
	r.machine.SetMemoryLimit(r.caller.Engine.Budget.MeasureScriptMemory())
	if r.shown == nil && !r.machine.runsScripts() {
		r.shown = slices.Clone(r.caller.Args.All())
		for i, arg := range r.shown {
			r.shown[i] = slices.Clone(arg)
		}
	}
	if r.killed || !r.caller.Yield(r.busyError()) || r.killed {
		r.machine.Abort(lua.String("Script killed by user with SCRIPT KILL..."))
	}
}

// Kill stops the running script, or the running function, if it has not written yet.
func (r *Runtime) Kill(function bool) error {
	switch run := &r.run; {
	case run.caller == nil:
		return engine.Error("NOTBUSY No scripts in execution right now.")
	case run.caller.Client.Flags&engine.MustObey != 0:
		return engine.Error("UNKILLABLE The busy script was sent by a master instance in the context of replication and cannot be killed.")
	case run.wrote:
		return engine.Error("UNKILLABLE Sorry the script already executed write commands against the dataset. " +
			"You can either wait the script termination or kill the server in a hard way using the SHUTDOWN NOSAVE command.")
	case run.machine.runsScripts() == function:
		return run.busyError()
	}
	r.run.killed = true
	r.e.Script.Killed()
	return nil
}

// Running returns the program that is running, or nil.
func (r *Runtime) Running() *Program { return r.run.program }

// Progress describes a function that has overrun.
type Progress struct {
	Name    string
	Request [][]byte
	Elapsed time.Duration
}

// Progress returns that of the running function, or nil. While a script runs instead, it fails as BUSY.
func (r *Runtime) Progress() (*Progress, error) {
	switch run := &r.run; {
	case run.caller == nil:
		return nil, nil
	case run.machine.runsScripts():
		return nil, errBusyScript
	default:
		return &Progress{run.program.Name, run.shown, r.e.Clock.Uptime() - run.started}, nil
	}
}
