package lua

import (
	"fmt"
	"slices"

	"github.com/understudy-db/understudy/server/internal/lua/number"
)

// Arg returns argument i, counted from 1, or nil if there are fewer.
func (l *State) Arg(i int) Value {
	if at := l.base + i - 1; at < l.top {
		return l.stack[at]
	}
	return Value{}
}

// ArgError raises an error about argument i, naming the function as its caller did.
func (l *State) ArgError(i int, message string) {
	name := l.frame.previous.operand(0)
	if name.kind == kindMethod {
		if i--; i == 0 {
			l.Errorf("calling '%s' on bad self (%s)", name.name, message)
		}
	}
	if name.kind == "" || !l.frame.previous.isCalling() {
		name.name = "?"
	}
	l.Errorf("bad argument #%d to '%s' (%s)", i, name.name, message)
}

// TypeError raises an error because argument i is not of the type wanted.
func (l *State) TypeError(i int, wanted string) {
	got := "no value"
	if i <= l.Count() {
		got = l.Arg(i).Type().String()
	}
	l.ArgError(i, fmt.Sprintf("%s expected, got %s", wanted, got))
}

// CheckAny returns argument i, which may be nil but must be there.
func (l *State) CheckAny(i int) Value {
	if i > l.Count() {
		l.ArgError(i, "value expected")
	}
	return l.Arg(i)
}

// CheckTable returns argument i, which must be a table.
func (l *State) CheckTable(i int) *Table {
	t := l.Arg(i).Table()
	if t == nil {
		l.TypeError(i, "table")
	}
	return t
}

// CheckFunction returns argument i, which must be a function.
func (l *State) CheckFunction(i int) Value {
	v := l.Arg(i)
	if v.Function() == nil {
		l.TypeError(i, "function")
	}
	return v
}

// CheckString returns argument i, which must be a string or a number.
func (l *State) CheckString(i int) string {
	v := l.Arg(i)
	if v.IsString() {
		return v.str()
	}
	s, ok := l.ToString(v)
	if !ok {
		l.TypeError(i, "string")
	}
	return s
}

// CheckNumber returns argument i, which must be a number or spell one.
func (l *State) CheckNumber(i int) float64 {
	v := l.Arg(i)
	if v.IsNumber() {
		return v.Float()
	}
	f, ok := l.parseNumber(v)
	if !ok {
		l.TypeError(i, "number")
	}
	return f
}

// parseNumber is ToNumber, counted as work since a numeral can be long.
func (l *State) parseNumber(v Value) (float64, bool) {
	l.fuel -= len(v.Str()) >> 4
	return v.ToNumber()
}

// CheckLong returns argument i truncated to an integer.
func (l *State) CheckLong(i int) int64 { return number.Int64(l.CheckNumber(i)) }

// CheckInt returns argument i truncated to an integer and wrapped to 32 bits, as C's int is.
func (l *State) CheckInt(i int) int { return int(int32(l.CheckLong(i))) }

// OptLong is CheckLong for an argument that may be nil or absent.
func (l *State) OptLong(i int, otherwise int64) int64 {
	if l.Arg(i).IsNil() {
		return otherwise
	}
	return l.CheckLong(i)
}

// OptInt is CheckInt for an argument that may be nil or absent.
func (l *State) OptInt(i, otherwise int) int { return int(int32(l.OptLong(i, int64(otherwise)))) }

// OptString is CheckString for an argument that may be nil or absent.
func (l *State) OptString(i int, otherwise string) string {
	if l.Arg(i).IsNil() {
		return otherwise
	}
	return l.CheckString(i)
}

// CheckOption returns argument i, which must be one of the options.
func (l *State) CheckOption(i int, options ...string) string {
	at := slices.Index(options, l.CheckString(i))
	if at < 0 {
		l.ArgError(i, "invalid option '"+l.CheckString(i)+"'")
	}
	return options[at]
}
