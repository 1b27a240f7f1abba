package stdlib

import (
	"math"
	"math/bits"

	"github.com/understudy-db/understudy/server/internal/lua"
)

func openBit(l *lua.State) {
	l.NewLibrary("bit", []lua.Export{
		{Name: "band", Native: folding(func(a, b uint32) uint32 { return a & b })},
		{Name: "bor", Native: folding(func(a, b uint32) uint32 { return a | b })},
		{Name: "bxor", Native: folding(func(a, b uint32) uint32 { return a ^ b })},
		{Name: "lshift", Native: shifting(func(a uint32, n int) uint32 { return a << n })},
		{Name: "rshift", Native: shifting(func(a uint32, n int) uint32 { return a >> n })},
		{Name: "arshift", Native: shifting(func(a uint32, n int) uint32 { return uint32(int32(a) >> n) })},
		{Name: "rol", Native: shifting(bits.RotateLeft32)},
		{Name: "ror", Native: shifting(func(a uint32, n int) uint32 { return bits.RotateLeft32(a, -n) })},
		{Name: "tobit", Native: func(l *lua.State) int { return returnBits(l, checkBits(l, 1)) }},
		{Name: "bnot", Native: func(l *lua.State) int { return returnBits(l, ^checkBits(l, 1)) }},
		{Name: "bswap", Native: func(l *lua.State) int { return returnBits(l, bits.ReverseBytes32(checkBits(l, 1))) }},
		{Name: "tohex", Native: tohex},
	})
}

// checkBits rounds argument i to an integer modulo 2^32, by adding a number that pushes it into the low bits.
func checkBits(l *lua.State, i int) uint32 {
	return uint32(math.Float64bits(l.CheckNumber(i) + (1<<52 + 1<<51)))
}

func returnBits(l *lua.State, b uint32) int { return l.Return(lua.Int(int(int32(b)))) }

func folding(op func(a, b uint32) uint32) lua.Native {
	return func(l *lua.State) int {
		result := checkBits(l, 1)
		for i := l.Count(); i > 1; i-- {
			result = op(result, checkBits(l, i))
		}
		return returnBits(l, result)
	}
}

func shifting(op func(a uint32, n int) uint32) lua.Native {
	return func(l *lua.State) int { return returnBits(l, op(checkBits(l, 1), int(checkBits(l, 2)%32))) }
}

func tohex(l *lua.State) int {
	b, width, digits := checkBits(l, 1), int64(8), "0123456789abcdef"
	if l.Count() > 1 {
		width = int64(int32(checkBits(l, 2)))
	}
	if width < 0 {
		width, digits = -width, "0123456789ABCDEF"
	}
	v, room := l.MakeString(int(min(width, 8)))
	for i := len(room) - 1; i >= 0; i, b = i-1, b>>4 {
		room[i] = digits[b%16]
	}
	return l.Return(v)
}
