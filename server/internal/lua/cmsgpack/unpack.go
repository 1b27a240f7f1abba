package cmsgpack

import (
	"math"

	"github.com/understudy-db/understudy/server/internal/lua"
)

type unpacker struct {
	l    *lua.State
	data string
	at   int
}

// unpack decodes up to limit values from an offset, and returns the next offset before them.
// If both are 0 it decodes everything, and returns only the values.
func unpack(l *lua.State, limit, offset int) int {
	u := unpacker{l, l.CheckString(1), offset}
	if offset < 0 || limit < 0 {
		l.Errorf("Invalid request to unpack with offset of %d and limit of %d.", offset, len(u.data))
	}
	if offset > len(u.data) {
		l.Errorf("Start offset %d greater than input length %d.", offset, len(u.data))
	}
	everything, n := limit == 0 && offset == 0, 0
	l.SetCount(1)
	for ; u.at < len(u.data) && (everything || n < limit); n++ {
		l.Push(u.value())
	}
	if everything {
		return n
	}
	if u.at == len(u.data) {
		u.at = -1
	}
	l.Args()[0] = lua.Int(u.at)
	return n + 1
}

// skip passes n bytes, and returns where they start.
func (u *unpacker) skip(n uint64) int {
	if n > uint64(len(u.data)-u.at) {
		u.l.Errorf("Missing bytes in input.")
	}
	u.at += int(n)
	return u.at - int(n)
}

func (u *unpacker) word(size int) (w uint64) {
	for i := u.skip(uint64(size)); i < u.at; i++ {
		w = w<<8 | uint64(u.data[i])
	}
	return w
}

func (u *unpacker) text(length uint64) lua.Value {
	start := u.skip(length)
	return u.l.Substring(u.data, start, u.at)
}

func (u *unpacker) value() lua.Value {
	code := byte(u.word(1))
	if u.l.Spend(1); !u.l.Fits(1) {
		u.l.Errorf("stack overflow (too many return values at once; use unpack_one or unpack_limit instead.)")
	}
	switch {
	case code < fixMap || code >= fixMinus:
		return lua.Int(int(int8(code)))
	case code < fixArray:
		return u.mapping(uint64(code - fixMap))
	case code < fixString:
		return u.array(uint64(code - fixArray))
	case code < codeNil:
		return u.text(uint64(code - fixString))
	case code == codeNil:
		return lua.Nil()
	case code == codeFalse || code == codeTrue:
		return lua.Bool(code == codeTrue)
	case code == float32BE:
		return lua.Decoded(float64(math.Float32frombits(uint32(u.word(4)))))
	case code == float64BE:
		return lua.Decoded(math.Float64frombits(u.word(8)))
	case code-unsigned8 < 4:
		return lua.Number(float64(int64(u.word(1 << (code - unsigned8)))))
	case code-signed8 < 4:
		size := 1 << (code - signed8)
		return lua.Number(float64(int64(u.word(size)<<(64-8*size)) >> (64 - 8*size)))
	case code-string8 < 3:
		return u.text(u.word(1 << (code - string8)))
	case code-array16 < 2:
		return u.array(u.word(2 << (code - array16)))
	case code-map16 < 2:
		return u.mapping(u.word(2 << (code - map16)))
	}
	u.l.Errorf("Bad data format in input.")
	return lua.Nil()
}

// array keeps its table on the stack, which bounds the nesting and lets the memory budget see it.
func (u *unpacker) array(n uint64) lua.Value {
	t := u.l.NewTable(0, 0)
	if u.l.Push(t.Value()); !u.l.Fits(1) {
		u.l.Errorf("stack overflow (in function mp_decode_to_lua_array)")
	}
	for i := range n {
		u.l.Push(lua.Int(int(i + 1)))
		v := u.value()
		t.Set(u.l, u.l.Pop(), v)
	}
	return u.l.Pop()
}

func (u *unpacker) mapping(n uint64) lua.Value {
	t := u.l.NewTable(0, 0)
	u.l.Push(t.Value())
	for range n {
		u.l.Push(u.value())
		v := u.value()
		t.Set(u.l, u.l.Pop(), v)
	}
	return u.l.Pop()
}
