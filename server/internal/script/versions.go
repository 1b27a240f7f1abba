package script

import (
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/lua"
	"github.com/understudy-db/understudy/server/internal/lua/stdlib"
	"github.com/understudy-db/understudy/server/internal/release"
)

// adapt gives a new machine the libraries of the release that the server stands in for.
func (m *machine) adapt(redis *lua.Table) {
	served, r := &m.runtime.e.Served, &m.runtime.run
	for _, later := range release.LuaNamesAfter(served.Version()) {
		t := m.Globals()
		if later.Table != "" {
			t = t.Field(later.Table).Table()
		}
		t.SetField(m.State, later.Name, lua.Nil())
	}
	if served.Lacks(release.ShortestDoubles) {
		m.spell = release.SeventeenDigits
	}
	if served.Lacks(release.ScriptErrorCodes) {
		m.Register(m.Globals(), []lua.Export{{Name: "pcall", Native: stdlib.PCall}})
		m.Register(redis, []lua.Export{
			{Name: "call", Native: r.callWithoutCode},
			{Name: "pcall", Native: r.pcallWithoutCode},
			{Name: "error_reply", Native: wrapWithoutCode("err")},
			{Name: "status_reply", Native: wrapWithoutCode("ok")},
		})
	}
}

// The rest is how scripts failed before release.ScriptErrorCodes. What redis.call raised was a string,
// and the script's own error began with ERR whatever had caused it.

func (r *run) callWithoutCode(l *lua.State) int {
	result, failed := r.commandWithoutCode(l)
	if failed {
		l.Raise(result.Table().Field("err"))
	}
	return l.Return(result)
}

func (r *run) pcallWithoutCode(l *lua.State) int {
	result, _ := r.commandWithoutCode(l)
	return l.Return(result)
}

func (r *run) commandWithoutCode(l *lua.State) (reply lua.Value, failed bool) {
	if reply, failed = r.command(l); failed && r.refused {
		reply = withoutCode(l, reply.Table().Field("err").Str())
	}
	return reply, failed
}

// wrapWithoutCode makes redis.error_reply or status_reply, which took their text as it stood.
func wrapWithoutCode(field string) func(*lua.State) int {
	return func(l *lua.State) int {
		if l.Count() != 1 || !l.Arg(1).IsString() {
			return l.Return(withoutCode(l, wrongReplyArguments))
		}
		return l.Return(wrap(l, field, l.Arg(1)).Value())
	}
}

// withoutCode makes the error table of a refusal, in which the place of the call stands for the code.
func withoutCode(l *lua.State, text string) lua.Value {
	return errorTable(l, l.CopyString(release.ScriptRefusal(l.Where(1), text))).Value()
}

func (r *run) failWithoutCode(failure *lua.Error) error {
	text, _ := describe(r.machine.State, failure.Value)
	text = strings.TrimPrefix(text, "ERR ")
	return engine.Errorf("ERR Error running script (call to f_%s): %s:%d: %s", r.program.Name, cString(failure.Source), failure.Line, text)
}
