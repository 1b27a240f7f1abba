// Package cmsgpack is a MessagePack library for Lua that behaves as lua-cmsgpack 0.4 does.
package cmsgpack

import (
	"math"

	"github.com/understudy-db/understudy/server/internal/lua"
	"github.com/understudy-db/understudy/server/internal/lua/number"
)

// The first bytes of MessagePack's formats. Wider forms of one type follow each other.
const (
	fixMap    = 0x80
	fixArray  = 0x90
	fixString = 0xa0
	codeNil   = 0xc0
	codeFalse = 0xc2
	codeTrue  = 0xc3
	float32BE = 0xca
	float64BE = 0xcb
	unsigned8 = 0xcc
	signed8   = 0xd0
	string8   = 0xd9
	array16   = 0xdc
	map16     = 0xde
	fixMinus  = 0xe0
)

// maxNesting is the depth at which tables are packed as nil, which also ends cycles. The transcript script-libraries.txt pins it.
const maxNesting = 16

// Open adds cmsgpack to the globals of l.
func Open(l *lua.State) {
	t := l.NewLibrary("cmsgpack", []lua.Export{
		{Name: "pack", Native: pack},
		{Name: "unpack", Native: func(l *lua.State) int { return unpack(l, 0, 0) }},
		{Name: "unpack_one", Native: func(l *lua.State) int { return unpack(l, 1, l.OptInt(2, 0)) }},
		{Name: "unpack_limit", Native: func(l *lua.State) int { return unpack(l, l.CheckInt(2), l.OptInt(3, 0)) }},
	})
	t.SetField(l, "_NAME", lua.String("cmsgpack"))
	t.SetField(l, "_VERSION", lua.String("lua-cmsgpack 0.4.0"))
}

type packer struct {
	lua.Buffer
	l *lua.State
}

func pack(l *lua.State) int {
	if l.Count() == 0 {
		l.ArgError(0, "MessagePack pack needs input.")
	}
	if !l.Fits(l.Count()) {
		l.ArgError(0, "Too many arguments for MessagePack pack.")
	}
	p := packer{l.NewBuffer(), l}
	for _, v := range l.Args() {
		p.value(v, 0)
	}
	return l.Return(p.Finish())
}

// word adds a code and the low size bytes of w.
func (p *packer) word(code byte, w uint64, size int) {
	p.Reserve(1 + size)
	p.Bytes = append(p.Bytes, code)
	for i := size - 1; i >= 0; i-- {
		p.Bytes = append(p.Bytes, byte(w>>(8*i)))
	}
}

// sized adds w in the narrowest form that has room for a magnitude. The first form has the given code and size.
func (p *packer) sized(code byte, size int, w, magnitude uint64) {
	for ; size < 8 && magnitude>>(8*size) != 0; size *= 2 {
		code++
	}
	p.word(code, w, size)
}

func (p *packer) header(fixed, wide byte, n int) {
	if n < 16 {
		p.AddByte(fixed | byte(n))
	} else {
		p.sized(wide, 2, uint64(n), uint64(n))
	}
}

func (p *packer) value(v lua.Value, depth int) {
	p.l.Spend(1)
	switch kind := v.Type(); {
	case kind == lua.TypeString:
		if n := uint64(len(v.Str())); n < 32 {
			p.AddByte(fixString | byte(n))
		} else {
			p.sized(string8, 1, n, n)
		}
		p.Add(v.Str())
	case kind == lua.TypeNumber:
		p.number(v.Float())
	case kind == lua.TypeBoolean && v.IsTrue():
		p.AddByte(codeTrue)
	case kind == lua.TypeBoolean:
		p.AddByte(codeFalse)
	case kind == lua.TypeTable && depth < maxNesting:
		p.table(v.Table(), depth+1)
	default:
		p.AddByte(codeNil)
	}
}

func (p *packer) number(f float64) {
	switch i := number.Int64(f); {
	case float64(i) != f && float64(float32(f)) == f:
		p.word(float32BE, uint64(math.Float32bits(float32(f))), 4)
	case float64(i) != f:
		p.word(float64BE, math.Float64bits(f), 8)
	case i >= -32 && i < 128:
		p.AddByte(byte(i))
	case i > 0:
		p.sized(unsigned8, 1, uint64(i), uint64(i))
	default:
		p.sized(signed8, 1, uint64(i), uint64(^i)<<1)
	}
}

// table packs an array if the keys are exactly 1 to n, and otherwise a map.
func (p *packer) table(t *lua.Table, depth int) {
	count, largest, indexed := 0, 0.0, true
	for key, _, next := p.l.Next(t, 0); !key.IsNil(); key, _, next = p.l.Next(t, next) {
		if f := key.Float(); f >= 1 && f == math.Floor(f) {
			largest = max(largest, f)
		} else {
			indexed = false
		}
		count++
	}
	if indexed && largest == float64(count) {
		p.header(fixArray, array16, count)
		for i := range count {
			p.value(t.At(i+1), depth)
		}
		return
	}
	p.header(fixMap, map16, count)
	for key, v, next := p.l.Next(t, 0); !key.IsNil(); key, v, next = p.l.Next(t, next) {
		p.value(key, depth)
		p.value(v, depth)
	}
}
