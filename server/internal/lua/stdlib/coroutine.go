package stdlib

import "github.com/understudy-db/understudy/server/internal/lua"

func openCoroutine(l *lua.State) {
	l.NewLibrary("coroutine", []lua.Export{
		{Name: "create", Native: func(l *lua.State) int { return l.Return(newThread(l)) }},
		{Name: "resume", Native: resume},
		{Name: "running", Native: running},
		{Name: "status", Native: func(l *lua.State) int { return l.Return(lua.String(string(checkThread(l).Status()))) }},
		{Name: "wrap", Native: func(l *lua.State) int { return l.Return(l.NewFunction(resumeWrapped, newThread(l))) }},
		{Name: "yield", Native: (*lua.State).Yield},
	})
}

func newThread(l *lua.State) lua.Value {
	if f := l.Arg(1).Function(); f == nil || f.IsNative() {
		l.ArgError(1, "Lua function expected")
	}
	return l.NewThread(l.Arg(1)).Value()
}

func checkThread(l *lua.State) *lua.Thread {
	t := l.Arg(1).Thread()
	if t == nil {
		l.ArgError(1, "coroutine expected")
	}
	return t
}

func resume(l *lua.State) int {
	n, ok := l.Resume(checkThread(l), l.Count()-1)
	l.Args()[0] = lua.Bool(ok)
	return n + 1
}

func resumeWrapped(l *lua.State) int {
	n, ok := l.Resume(l.Upvalues()[0].Thread(), l.Count())
	if !ok {
		return raise(l)
	}
	return n
}

func running(l *lua.State) int {
	if t := l.Running(); t != nil {
		return l.Return(t.Value())
	}
	return l.Return(lua.Nil())
}
