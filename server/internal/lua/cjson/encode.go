package cjson

import (
	"math"

	"github.com/understudy-db/understudy/server/internal/lua"
	"github.com/understudy-db/understudy/server/internal/lua/number"
)

type encoder struct {
	lua.Buffer
	*settings
	l *lua.State
}

func (s *settings) encode(l *lua.State) int {
	checkOne(l)
	e := encoder{l.NewBuffer(), s, l}
	e.value(l.Arg(1), 0)
	return l.Return(e.Finish())
}

func (e *encoder) refuse(v lua.Value, reason string) {
	e.l.Errorf("Cannot serialise %s: %s", v.Type(), reason)
}

func (e *encoder) value(v lua.Value, depth int) {
	e.l.Spend(1)
	switch v.Type() {
	case lua.TypeString:
		e.quote(v.Str())
	case lua.TypeNumber:
		e.number(v)
	case lua.TypeBoolean:
		if v.IsTrue() {
			e.Add("true")
		} else {
			e.Add("false")
		}
	case lua.TypeNil, lua.TypeUserdata:
		e.Add("null")
	case lua.TypeTable:
		if depth++; depth > min(e.encodeDepth, maxDepth) {
			e.l.Errorf("Cannot serialise, excessive nesting (%d)", depth)
		}
		if length, ok := e.arrayLength(v.Table()); ok {
			e.array(v.Table(), length, depth)
		} else {
			e.object(v.Table(), depth)
		}
	default:
		e.refuse(v, "type not supported")
	}
}

func (e *encoder) number(v lua.Value) {
	f := v.Float()
	switch finite := f-f == 0; {
	case !finite && e.encodeInvalid == off:
		e.refuse(v, "must not be NaN or Inf")
	case !finite && e.encodeInvalid != on:
		e.Add("null")
	case math.IsNaN(f):
		e.Add("nan")
	case e.precision == 14:
		e.AddText(v)
	default:
		e.Reserve(number.MaxLen)
		e.Bytes = number.AppendFloat(e.Bytes, f, 'g', e.precision)
	}
}

func (e *encoder) quote(s string) {
	e.AddByte('"')
	copied := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' && c != '/' && c != 127 {
			continue
		}
		e.Add(s[copied:i])
		copied = i + 1
		e.Reserve(6)
		switch c {
		case '"', '\\', '/':
			e.Bytes = append(e.Bytes, '\\', c)
		case '\b', '\t', '\n', '\f', '\r':
			e.Bytes = append(e.Bytes, '\\', "btn_fr"[c-'\b'])
		default:
			e.Bytes = append(e.Bytes, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c%16])
		}
	}
	e.Add(s[copied:])
	e.AddByte('"')
}

// arrayLength reports whether t is encoded as an array, and how long that is.
func (e *encoder) arrayLength(t *lua.Table) (length int, ok bool) {
	if t.Metatable().Field(arrayFlag).IsTrue() {
		return t.Len(), true
	}
	count := 0
	for key, _, next := e.l.Next(t, 0); !key.IsNil(); key, _, next = e.l.Next(t, next) {
		f := key.Float()
		if !key.IsNumber() || f < 1 || f != math.Floor(f) {
			return 0, false
		}
		if f > math.MaxInt32 {
			length = 0 // Redis's overflows, and so depends on the order of the keys
		} else {
			length = max(length, int(f))
		}
		count++
	}
	if e.sparseRatio > 0 && length > count*e.sparseRatio && length > e.sparseSafe {
		if e.sparseConvert == off {
			e.refuse(t.Value(), "excessively sparse array")
		}
		return 0, false
	}
	return length, length > 0
}

func (e *encoder) array(t *lua.Table, length, depth int) {
	e.AddByte('[')
	for i := range length {
		if i > 0 {
			e.AddByte(',')
		}
		e.value(t.At(i+1), depth)
	}
	e.AddByte(']')
}

func (e *encoder) object(t *lua.Table, depth int) {
	e.AddByte('{')
	start := len(e.Bytes)
	for key, v, next := e.l.Next(t, 0); !key.IsNil(); key, v, next = e.l.Next(t, next) {
		if len(e.Bytes) > start {
			e.AddByte(',')
		}
		switch {
		case key.IsString():
			e.quote(key.Str())
		case key.IsNumber():
			e.AddByte('"')
			e.number(key)
			e.AddByte('"')
		default:
			e.refuse(key, "table key must be a number or string")
		}
		e.AddByte(':')
		e.value(v, depth)
	}
	e.AddByte('}')
}
