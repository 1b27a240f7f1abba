package script

import (
	"math"
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/lua"
	"github.com/understudy-db/understudy/server/internal/number"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const (
	errNotAllowed engine.Error = "ERR This Redis command is not allowed from script"
	// callSteps is what a command counts as towards the next interrupt.
	callSteps = 50
)

// call is redis.call, which raises an error reply.
func (r *run) call(l *lua.State) int {
	result, failed := r.command(l)
	if failed {
		l.Raise(result)
	}
	return l.Return(result)
}

// pcall is redis.pcall, which returns one.
func (r *run) pcall(l *lua.State) int {
	result, _ := r.command(l)
	return l.Return(result)
}

// command runs the arguments as a command, and returns its reply.
func (r *run) command(l *lua.State) (reply lua.Value, failed bool) {
	l.Spend(callSteps + len(r.tape.Tokens))
	if problem := r.readRequest(l); problem != "" {
		r.refused = true
		return errorTable(l, lua.String(problem)).Value(), true
	}
	r.tape.Reset()
	n := r.nested
	err := r.admit()
	if r.refused = err != nil; r.refused {
		n.Refuse(err)
	} else {
		r.wrote = r.wrote || n.Command.Flags&spec.Write != 0
		if err = n.Run(); r.replies.Overflowed {
			r.replies.Overflowed, err = false, engine.ErrTooLarge
			r.replies.Rewind(0)
			r.tape.Reset()
		}
	}
	if err != nil {
		n.Fail(err)
	}
	if len(r.tape.Tokens) == 0 {
		return lua.Bool(false), false
	}
	replay := replay{l, r.tape.Tokens, r.replies.RESP3}
	return replay.value(), r.tape.Tokens[0].Kind == '-'
}

// readRequest turns the arguments into r.request, which shares the bytes of the strings, or says what is wrong.
func (r *run) readRequest(l *lua.State) (problem string) {
	if l.Count() == 0 {
		return "ERR Please specify at least one argument for this redis lib call"
	}
	clear(r.request)
	r.request, r.digits = r.request[:0], r.digits[:0]
	for _, v := range l.Args() {
		switch {
		case v.IsString():
			r.request = append(r.request, bytesOf(v.Str()))
		case v.IsNumber():
			start := len(r.digits)
			r.digits = r.machine.spell(r.digits, v.Float())
			r.request = append(r.request, r.digits[start:len(r.digits):len(r.digits)])
		default:
			return "ERR Lua redis lib command arguments must be strings or integers"
		}
	}
	return ""
}

// appendArgument spells a number with every digit, unlike Lua's tostring.
func appendArgument(dst []byte, f float64) []byte {
	switch {
	case f == 0:
		return append(dst, '0')
	case math.IsNaN(f) && math.Signbit(f):
		return append(dst, "-nan"...)
	}
	return number.AppendDouble(dst, f)
}

// admit resolves r.request, and finds the first reason, in Redis's order, not to run it.
func (r *run) admit() error {
	n, declared := r.nested, r.program.Flags
	if err := n.Resolve(r.request); err != nil && n.Command == nil {
		return engine.Error("ERR Unknown Redis command called from script")
	} else if err != nil {
		return engine.Error("ERR Wrong number of args calling Redis command from script")
	}
	flags := n.Command.Flags
	if flags&spec.NoScript != 0 && !r.machine.runtime.AllowAll {
		return errNotAllowed
	}
	// One gate answers both whether a replica is too stale to read and whether the server may write.
	replication := n.Check(engine.StageReplicas)
	if replication != nil && strings.HasPrefix(replication.Error(), "MASTERDOWN") {
		return engine.Error("ERR Can not execute the command on a stale replica")
	}
	if err := n.Check(engine.StageAccess); err != nil {
		return err
	}
	if r.readOnly && flags&(spec.Write|spec.MayReplicate) != 0 {
		return engine.Error("ERR Write commands are not allowed from read-only scripts.")
	}
	// Once a program has written, failing it for the server's state would leave it half done.
	if flags&spec.Write != 0 && !r.wrote {
		if replication != nil {
			return replication
		}
		if err := n.Check(engine.StageDisk); err != nil {
			return err
		}
		if err := n.ReserveForScript(); err != nil {
			return err
		}
	}
	if flags&spec.DenyOOM != 0 && !r.wrote && declared&AllowOOM == 0 {
		if err := n.Check(engine.StageMemory); err != nil {
			return err
		}
	}
	if flags&(spec.Write|spec.MayReplicate) != 0 { // even a removal adds to the effects
		size := 0
		for _, arg := range r.request {
			size += len(arg)
		}
		if err := n.Reserve(size); err != nil {
			return err
		}
	}
	return n.Check(engine.StageCluster)
}
