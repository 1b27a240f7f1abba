// Package cjson is a JSON library for Lua that behaves as Lua CJSON 2.1 does.
// The transcript script-libraries.txt pins its defaults, limits and messages.
package cjson

import (
	"fmt"
	"math"

	"github.com/understudy-db/understudy/server/internal/lua"
)

const (
	// maxDepth bounds nesting whatever a script configures. It is where Lua's stack would run out.
	maxDepth = lua.MaxValues
	// arrayFlag, in a metatable, makes a table encode as an array even when it is empty.
	arrayFlag = "__is_cjson_array"
)

// settings belong to one copy of the library, and last as long as it does.
type settings struct {
	sparseConvert           string
	sparseRatio, sparseSafe int
	encodeDepth             int
	decodeDepth             int
	precision               int
	keepBuffer              string
	encodeInvalid           string
	decodeInvalid           string
	markArrays              string
}

const on, off = "on", "off"

// Open adds cjson to the globals of l.
func Open(l *lua.State) { l.Globals().SetField(l, "cjson", newLibrary(l)) }

func newLibrary(l *lua.State) lua.Value {
	l.Charge(1024) // the settings and the closures over them
	s := &settings{
		sparseConvert: off, sparseRatio: 2, sparseSafe: 10, encodeDepth: 1000, decodeDepth: 1000, precision: 14,
		keepBuffer: on, encodeInvalid: off, decodeInvalid: on, markArrays: off,
	}
	t := l.Register(l.NewTable(0, 16), []lua.Export{
		{Name: "encode", Native: s.encode},
		{Name: "decode", Native: s.decode},
		{Name: "new", Native: func(l *lua.State) int { return l.Return(newLibrary(l)) }},
		{Name: "encode_sparse_array", Native: s.configureSparse},
		{Name: "encode_max_depth", Native: integerSetting(&s.encodeDepth, math.MaxInt32)},
		{Name: "decode_max_depth", Native: integerSetting(&s.decodeDepth, math.MaxInt32)},
		{Name: "encode_number_precision", Native: integerSetting(&s.precision, 14)},
		{Name: "encode_keep_buffer", Native: switchSetting(&s.keepBuffer, off, on)},
		{Name: "encode_invalid_numbers", Native: switchSetting(&s.encodeInvalid, off, on, "null")},
		{Name: "decode_invalid_numbers", Native: switchSetting(&s.decodeInvalid, off, on)},
		{Name: "decode_array_with_array_mt", Native: switchSetting(&s.markArrays, off, on)},
	})
	t.SetField(l, "null", lua.Null())
	t.SetField(l, "_NAME", lua.String("cjson"))
	t.SetField(l, "_VERSION", lua.String("2.1.0"))
	return t.Value()
}

func checkAtMost(l *lua.State, n int) {
	if l.Count() > n {
		l.ArgError(n+1, "found too many arguments")
	}
}

func checkOne(l *lua.State) {
	if l.Count() != 1 {
		l.ArgError(1, "expected 1 argument")
	}
}

// setInteger updates a setting from argument i, if that is given, and returns the setting.
func setInteger(l *lua.State, i int, setting *int, low, high int) lua.Value {
	n := l.OptInt(i, *setting)
	if n < low || n > high {
		l.ArgError(1, fmt.Sprintf("expected integer between %d and %d", low, high))
	}
	*setting = n
	return lua.Int(n)
}

// setSwitch is setInteger for a setting that takes a boolean or one of some words.
func setSwitch(l *lua.State, setting *string, options ...string) lua.Value {
	switch v := l.Arg(1); {
	case v.Type() == lua.TypeBoolean && v.IsTrue():
		*setting = on
	case v.Type() == lua.TypeBoolean:
		*setting = off
	case !v.IsNil():
		*setting = l.CheckOption(1, options...)
	}
	if *setting == on || *setting == off {
		return lua.Bool(*setting == on)
	}
	return lua.String(*setting)
}

func integerSetting(setting *int, high int) lua.Native {
	return func(l *lua.State) int {
		checkAtMost(l, 1)
		return l.Return(setInteger(l, 1, setting, 1, high))
	}
}

func switchSetting(setting *string, options ...string) lua.Native {
	return func(l *lua.State) int {
		checkAtMost(l, 1)
		return l.Return(setSwitch(l, setting, options...))
	}
}

func (s *settings) configureSparse(l *lua.State) int {
	checkAtMost(l, 3)
	l.SetCount(3)
	l.Push(setSwitch(l, &s.sparseConvert, off, on))
	l.Push(setInteger(l, 2, &s.sparseRatio, 0, math.MaxInt32))
	l.Push(setInteger(l, 3, &s.sparseSafe, 0, math.MaxInt32))
	return 3
}
