// Package stdlib has the parts of Lua 5.1's standard library that reach nothing outside the State,
// and the bit and struct libraries.
package stdlib

import (
	"fmt"
	"time"

	"github.com/understudy-db/understudy/server/internal/lua"
	"github.com/understudy-db/understudy/server/internal/lua/number"
)

// Open adds the libraries to the globals of l. Its math.random draws from random.
func Open(l *lua.State, random *Random) {
	openBase(l)
	openString(l)
	openTable(l)
	openMath(l, random)
	openCoroutine(l)
	openBit(l)
	openStruct(l)
	opened := time.Now()
	l.NewLibrary("os", []lua.Export{{Name: "clock", Native: func(l *lua.State) int {
		return l.Return(lua.Number(float64(time.Since(opened).Microseconds()) / 1e6))
	}}})
}

func openBase(l *lua.State) {
	gc := &collector{pause: 200, stepMultiplier: 200}
	globals := l.Register(l.Globals(), []lua.Export{
		{Name: "assert", Native: assert},
		{Name: "collectgarbage", Native: gc.collectgarbage},
		{Name: "error", Native: raise},
		{Name: "gcinfo", Native: func(l *lua.State) int { return l.Return(lua.Int(l.MemoryInUse() >> 10)) }},
		{Name: "getmetatable", Native: getmetatable},
		{Name: "load", Native: load},
		{Name: "loadstring", Native: loadstring},
		{Name: "pcall", Native: PCall},
		{Name: "rawequal", Native: rawequal},
		{Name: "rawget", Native: rawget},
		{Name: "rawset", Native: rawset},
		{Name: "select", Native: selectArguments},
		{Name: "setmetatable", Native: setmetatable},
		{Name: "tonumber", Native: tonumber},
		{Name: "tostring", Native: func(l *lua.State) int { return l.Return(ToString(l, l.CheckAny(1))) }},
		{Name: "type", Native: func(l *lua.State) int { return l.Return(lua.String(l.CheckAny(1).Type().String())) }},
		{Name: "unpack", Native: unpack},
		{Name: "xpcall", Native: xpcall},
	})
	globals.SetField(l, "next", lua.PairsIterator())
	globals.SetField(l, "pairs", l.NewFunction(startLoop, lua.PairsIterator(), lua.Nil()))
	globals.SetField(l, "ipairs", l.NewFunction(startLoop, lua.SequenceIterator(), lua.Int(0)))
	globals.SetField(l, "_G", globals.Value())
	globals.SetField(l, "_VERSION", lua.String("Lua 5.1"))
}

// startLoop is pairs and ipairs, whose upvalues are the iterator and its first control value.
func startLoop(l *lua.State) int {
	l.Return2(l.Upvalues()[0], l.CheckTable(1).Value())
	l.Push(l.Upvalues()[1])
	return 3
}

func assert(l *lua.State) int {
	if !l.CheckAny(1).IsTrue() {
		l.Errorf("%s", cString(l.OptString(2, "assertion failed!")))
	}
	return l.Count()
}

func raise(l *lua.State) int {
	v := l.Arg(1)
	if level := l.OptInt(2, 1); v.IsText() && level > 0 {
		b := l.NewBuffer()
		b.Add(l.Where(level))
		b.AddText(v)
		v = b.Finish()
	}
	l.Raise(v)
	return 0
}

// PCall is Lua's pcall.
func PCall(l *lua.State) int {
	l.CheckAny(1)
	l.Push(lua.Nil())
	args := l.Args()
	copy(args[1:], args)
	args[0] = lua.Bool(true)
	if raised, ok := l.PCall(len(args)-2, lua.All); !ok {
		return l.Return2(lua.Bool(false), raised)
	}
	return l.Count()
}

// xpcall calls its handler after the stack has unwound, which only a debug library could tell.
func xpcall(l *lua.State) int {
	body, handler := l.Arg(1), l.CheckAny(2)
	l.SetCount(0)
	l.Return2(handler, lua.Bool(true))
	l.Push(body)
	raised, ok := l.PCall(0, lua.All)
	if ok {
		return l.Count() - 1
	}
	// An error in the handler goes to the handler, until the nesting of calls would run out.
	const attempts = 220
	for i := 0; i < attempts && handler.Function() != nil; i++ {
		l.Return2(handler, raised)
		if raised, ok = l.PCall(1, 1); ok {
			return l.Return2(lua.Bool(false), l.Pop())
		}
	}
	return l.Return2(lua.Bool(false), lua.String("error in error handling"))
}

// collector keeps the settings of collectgarbage, which have nothing to tune: Go's collector frees the memory.
type collector struct{ pause, stepMultiplier int }

func (c *collector) collectgarbage(l *lua.State) int {
	option := "collect"
	if !l.Arg(1).IsNil() {
		option = l.CheckOption(1, "stop", "restart", "collect", "count", "step", "setpause", "setstepmul")
	}
	result, setting := 0, l.OptInt(2, 0)
	switch option {
	case "count":
		return l.Return(lua.Number(float64(l.MemoryInUse()) / 1024))
	case "collect":
		l.Collect()
	case "step":
		return l.Return(lua.Bool(l.StepCollector(setting)))
	case "stop", "restart":
		l.StopCollector(option == "stop")
	case "setpause":
		result, c.pause = c.pause, setting
	case "setstepmul":
		result, c.stepMultiplier = c.stepMultiplier, setting
	}
	return l.Return(lua.Int(result))
}

func getmetatable(l *lua.State) int {
	meta := l.Metatable(l.CheckAny(1))
	if shown := meta.Field("__metatable"); meta == nil || !shown.IsNil() {
		return l.Return(shown)
	}
	return l.Return(meta.Value())
}

func setmetatable(l *lua.State) int {
	t, meta := l.CheckTable(1), l.Arg(2)
	if l.Count() < 2 || !meta.IsNil() && meta.Table() == nil {
		l.ArgError(2, "nil or table expected")
	}
	if !t.Metatable().Field("__metatable").IsNil() {
		l.Errorf("cannot change a protected metatable")
	}
	t.SetMetatable(l, meta.Table())
	return l.Return(t.Value())
}

func loadstring(l *lua.State) int {
	source := l.CheckString(1)
	return compile(l, source, l.OptString(2, source))
}

func load(l *lua.State) int {
	name, reader := l.OptString(2, "=(load)"), l.CheckFunction(1)
	l.Push(l.NewFunction(func(l *lua.State) int {
		b := l.NewBuffer()
		for {
			piece := l.Call1(reader)
			if piece.IsNil() || piece.IsString() && piece.Str() == "" {
				return l.Return(b.Finish())
			}
			if !piece.IsText() {
				l.Raise(l.CopyString(l.Where(2) + "reader function must return a string"))
			}
			b.AddText(piece)
		}
	}))
	if raised, ok := l.PCall(0, 1); !ok {
		return l.Return2(lua.Nil(), raised)
	}
	return compile(l, l.Pop().Str(), name)
}

func compile(l *lua.State, source, name string) int {
	l.Charge(3*len(source) + len(name))
	f, err := l.Load(source, name)
	if err != nil {
		return l.Return2(lua.Nil(), l.CopyString(err.Error()))
	}
	return l.Return(f)
}

func rawequal(l *lua.State) int {
	return l.Return(lua.Bool(lua.RawEqual(l.CheckAny(1), l.CheckAny(2))))
}

func rawget(l *lua.State) int { return l.Return(l.CheckTable(1).Get(l.CheckAny(2))) }

func rawset(l *lua.State) int {
	l.CheckTable(1).Set(l, l.CheckAny(2), l.CheckAny(3))
	return l.Return(l.Arg(1))
}

func selectArguments(l *lua.State) int {
	n := l.Count()
	if s := l.Arg(1).Str(); s != "" && s[0] == '#' {
		return l.Return(lua.Int(n - 1))
	}
	i := min(l.CheckInt(1), n)
	if i < 0 {
		i += n
	}
	if i < 1 {
		l.ArgError(1, "index out of range")
	}
	return n - i
}

func tonumber(l *lua.State) int {
	var f float64
	var ok bool
	l.Spend(len(l.Arg(1).Str()) >> 4)
	if base := l.OptInt(2, 10); base == 10 {
		f, ok = l.CheckAny(1).ToNumber()
	} else {
		s := l.CheckString(1)
		if base < 2 || base > 36 {
			l.ArgError(2, "base out of range")
		}
		f, ok = number.ParseBase(s, base)
	}
	if !ok {
		return l.Return(lua.Nil())
	}
	return l.Return(lua.Number(f))
}

// ToString is Lua's tostring. A metamethod can make it return any type.
func ToString(l *lua.State, v lua.Value) lua.Value {
	if s, ok := l.ToString(v); ok {
		return lua.String(s)
	}
	if handler := l.Metatable(v).Field("__tostring"); !handler.IsNil() {
		return l.Call1(handler, v)
	}
	switch {
	case v.IsNil():
		return lua.String("nil")
	case !v.IsTrue():
		return lua.String("false")
	case v.Type() == lua.TypeBoolean:
		return lua.String("true")
	case v.Type() == lua.TypeUserdata:
		return lua.String("userdata: (nil)")
	}
	return l.CopyString(fmt.Sprintf("%s: %#x", v.Type(), v.Address()))
}

func unpack(l *lua.State) int {
	t := l.CheckTable(1)
	first := l.OptInt(2, 1)
	last := l.OptInt(3, t.Len())
	n := max(last-first+1, 0)
	if !l.Fits(n) {
		l.Errorf("too many results to unpack")
	}
	l.Spend(n >> 3)
	for i := range n {
		l.Push(t.At(first + i))
	}
	return n
}
