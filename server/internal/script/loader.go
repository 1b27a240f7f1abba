package script

import (
	"strings"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/lua"
)

const (
	loadTimeout = 500 * time.Millisecond
	// loadInterrupts ends a load where the clock stands still, as it does inside testing/synctest.
	loadInterrupts = 50_000
)

// A loader runs the code of a library, which sees only a "redis" table for registering functions.
type loader struct {
	globals    *lua.Table
	registered []*Function
	holder     *lua.Table // keeps what is registered where the memory budget sees it; nil outside a load
}

func (r *Runtime) newFunctionMachine() (*machine, *loader) {
	m, _ := r.newMachine()
	l := m.State
	seal(l, l.Globals())
	ld := &loader{globals: l.NewTable(0, 1)}
	redis := l.Register(l.NewTable(0, 8), []lua.Export{{Name: "register_function", Native: ld.register}})
	r.addCommon(l, redis)
	seal(l, redis)
	ld.globals.SetField(l, "redis", redis.Value())
	seal(l, ld.globals)
	return m, ld
}

// load runs a library's code, and returns the functions that it registered.
func (ld *loader) load(m *machine, code string) ([]*Function, error) {
	chunk, err := m.compile(code, "@user_function")
	if err != nil {
		return nil, engine.Errorf("ERR Error compiling function: %s", cString(err.Error()))
	}
	globals, interrupt := m.Globals(), m.Interrupt
	defer func() {
		m.SetGlobals(globals)
		m.Interrupt, ld.registered, ld.holder = interrupt, nil, nil
		m.tidy()
	}()
	m.SetGlobals(ld.globals)
	started, interrupts := time.Now(), 0
	m.Interrupt = func() {
		if interrupts++; interrupts > loadInterrupts || time.Since(started) > loadTimeout {
			m.Abort(lua.String("FUNCTION LOAD timeout"))
		}
	}
	m.configure()
	failure := m.Run(func() {
		m.Push(globals.Value()) // other libraries' weak tables may refer to them
		ld.holder = m.NewTable(1, 1)
		m.Return2(ld.holder.Value(), chunk)
		m.Call(0, 0)
	})
	if failure != nil {
		text, _ := describe(m.State, failure.Value)
		return nil, engine.Error("ERR Error registering functions: " + text)
	}
	if len(ld.registered) == 0 {
		return nil, engine.Error("ERR No functions registered")
	}
	return ld.registered, nil
}

// register is redis.register_function, with a name and a callback, or with a table of named arguments.
func (ld *loader) register(l *lua.State) int {
	if ld.holder == nil {
		raise(l, "ERR redis.register_function can only be called on FUNCTION LOAD command")
	}
	f := new(Function)
	switch l.Count() {
	case 1:
		f.readNamed(l)
	case 2:
		f.Name = checkText(l, l.Arg(1), "ERR first argument to redis.register_function must be a string")
		if f.code = l.Arg(2); f.code.Function() == nil {
			raise(l, "ERR second argument to redis.register_function must be a function")
		}
	default:
		raise(l, "ERR wrong number of arguments to redis.register_function")
	}
	if !isName(f.Name) {
		raise(l, badName)
	}
	if !ld.holder.Field(f.Name).IsNil() {
		raise(l, "ERR Function already exists in the library")
	}
	ld.registered = append(ld.registered, f)
	ld.holder.Set(l, lua.String(f.Name), f.code)
	ld.holder.Set(l, lua.Int(len(ld.registered)), lua.String(f.Description))
	return 0
}

func checkText(l *lua.State, v lua.Value, otherwise string) string {
	text, ok := l.ToString(v)
	if !ok {
		raise(l, otherwise)
	}
	return text
}

func (f *Function) readNamed(l *lua.State) {
	t, named := l.Arg(1).Table(), false
	if t == nil {
		raise(l, "ERR calling redis.register_function with a single argument is only applicable to Lua table (representing named arguments).")
	}
	for key, v, next := l.Next(t, 0); !key.IsNil(); key, v, next = l.Next(t, next) {
		switch strings.ToLower(checkText(l, key, "ERR named argument key given to redis.register_function is not a string")) {
		case "function_name":
			f.Name, named = checkText(l, v, "ERR function_name argument given to redis.register_function must be a string"), true
		case "description":
			f.Description, f.HasDescription = checkText(l, v, "ERR description argument given to redis.register_function must be a string"), true
		case "callback":
			if f.code = v; v.Function() == nil {
				raise(l, "ERR callback argument given to redis.register_function must be a function")
			}
		case "flags":
			f.readFlags(l, v.Table())
		default:
			raise(l, "ERR unknown argument given to redis.register_function")
		}
	}
	if !named {
		raise(l, "ERR redis.register_function must get a function name argument")
	}
	if f.code.IsNil() {
		raise(l, "ERR redis.register_function must get a callback argument")
	}
}

func (f *Function) readFlags(l *lua.State, list *lua.Table) {
	if list == nil {
		raise(l, "ERR flags argument to redis.register_function must be a table representing function flags")
	}
	for i := 1; !list.At(i).IsNil(); i++ {
		if !f.Flags.add(strings.ToLower(list.At(i).Str())) {
			raise(l, "ERR unknown flag given")
		}
	}
}
