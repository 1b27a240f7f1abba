package script

import (
	"strings"

	"github.com/understudy-db/understudy/server/internal/lua"
	"github.com/understudy-db/understudy/server/internal/lua/cjson"
	"github.com/understudy-db/understudy/server/internal/lua/cmsgpack"
	"github.com/understudy-db/understudy/server/internal/lua/stdlib"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// A machine is a Lua state with Redis's libraries, all of them read-only.
type machine struct {
	*lua.State
	runtime *Runtime
	// keys and args are where the globals KEYS and ARGV are kept. The machine of functions has neither.
	keys, args *lua.Value
	// spell appends a number that is a command's argument.
	spell func(dst []byte, f float64) []byte
}

func (m *machine) runsScripts() bool { return m.keys != nil }

// newMachine returns a machine whose globals can still be added to, and its "redis" table.
func (r *Runtime) newMachine() (*machine, *lua.Table) {
	l := lua.New(lua.DefaultMemoryLimit)
	stdlib.Open(l, &r.random)
	cjson.Open(l)
	cmsgpack.Open(l)
	l.Register(l.Globals(), []lua.Export{{Name: "pcall", Native: pcall}})
	l.Metatable(lua.String("")).Freeze()
	l.Interrupt = r.run.interrupt
	redis := r.openRedis(l)
	m := &machine{State: l, runtime: r, spell: appendArgument}
	m.adapt(redis)
	return m, redis
}

// newScriptMachine returns the machine of EVAL. Nothing that a script makes can outlive it, since all
// that it shares with the next is read-only, so its memory is recycled after each.
func (r *Runtime) newScriptMachine() *machine {
	m, redis := r.newMachine()
	m.Register(redis, []lua.Export{
		{Name: "replicate_commands", Native: func(l *lua.State) int { return l.Return(lua.Bool(true)) }},
		// These two are what they are in Redis outside a debugging session.
		{Name: "breakpoint", Native: func(l *lua.State) int { return l.Return(lua.Bool(false)) }},
		{Name: "debug", Native: func(*lua.State) int { return 0 }},
	})
	globals := m.Globals()
	globals.SetField(m.State, "KEYS", lua.Bool(false))
	globals.SetField(m.State, "ARGV", lua.Bool(false))
	m.keys, m.args = globals.Cell("KEYS"), globals.Cell("ARGV")
	seal(m.State, globals)
	m.Recycle()
	return m
}

// seal makes a table read-only, and makes reading a name that it lacks an error.
func seal(l *lua.State, t *lua.Table) {
	meta := l.Register(l.NewTable(0, 1), []lua.Export{{Name: "__index", Native: func(l *lua.State) int {
		name, ok := l.ToString(l.Arg(2))
		if l.Count() != 2 {
			l.Errorf("Wrong number of arguments to luaProtectedTableError")
		}
		if !ok {
			l.Errorf("Second argument to luaProtectedTableError must be a string or number")
		}
		l.Errorf("Script attempted to access nonexistent global variable '%s'", cString(name))
		return 0
	}}})
	meta.Freeze()
	t.SetMetatable(l, meta)
	t.Freeze()
}

// configure applies the settings that may have changed since the machine last ran.
func (m *machine) configure() {
	cfg := m.runtime.e.Config
	m.SetMemoryLimit(m.runtime.e.Budget.ScriptMemory())
	if cfg.Shuffle {
		m.Shuffle(m.runtime.e.Env.Rand.Uint64())
	} else {
		m.Unshuffle()
	}
}

func (m *machine) compile(source, name string) (lua.Value, error) {
	m.SetMemoryLimit(m.runtime.e.Budget.ScriptMemory())
	return m.Load(source, name)
}

// tidy follows each run.
func (m *machine) tidy() {
	if m.runsScripts() {
		*m.keys, *m.args = lua.Bool(false), lua.Bool(false)
		m.Recycle()
	} else {
		m.Trim()
	}
}

// pcall is Lua's, but gives the message of an error table, as scripts older than those tables expect.
func pcall(l *lua.State) int {
	if l.Count() == 0 {
		l.Push(lua.Bool(true)) // which Redis then fails to call
	}
	n := stdlib.PCall(l)
	if results := l.Args()[l.Count()-n:]; !results[0].IsTrue() && results[1].Table() != nil {
		message := l.Index(results[1], lua.String("err"))
		if !message.IsText() {
			return n + l.Return(message) // Redis leaves what it found as a third result
		}
		l.Args()[l.Count()-1] = message
	}
	return n
}

// cString returns as much of s as C's string functions would see.
func cString(s string) string {
	s, _, _ = strings.Cut(s, "\x00")
	return s
}

// bytesOf returns the bytes of s, which must not be changed. They are never nil.
func bytesOf(s string) []byte {
	if s == "" {
		return []byte{}
	}
	return nocopy.Bytes(s)
}
