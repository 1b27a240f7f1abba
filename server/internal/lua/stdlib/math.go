package stdlib

import (
	"math"

	"github.com/understudy-db/understudy/server/internal/lua"
	"github.com/understudy-db/understudy/server/internal/lua/number"
)

const radiansPerDegree = math.Pi / 180

func openMath(l *lua.State, r *Random) {
	library := l.NewLibrary("math", []lua.Export{
		{Name: "floor", Native: func(l *lua.State) int { return l.Return(lua.Number(math.Floor(l.CheckNumber(1)))) }},
		{Name: "ceil", Native: func(l *lua.State) int { return l.Return(lua.Number(math.Ceil(l.CheckNumber(1)))) }},
		{Name: "abs", Native: func(l *lua.State) int { return l.Return(lua.Number(math.Abs(l.CheckNumber(1)))) }},
		{Name: "min", Native: func(l *lua.State) int { return extreme(l, 1) }},
		{Name: "max", Native: func(l *lua.State) int { return extreme(l, -1) }},
		{Name: "sqrt", Native: unary(math.Sqrt, true)},
		{Name: "exp", Native: unary(number.Exp, false)},
		{Name: "log", Native: unary(number.Log, false)},
		{Name: "log10", Native: unary(number.Log10, false)},
		{Name: "sin", Native: unary(math.Sin, true)},
		{Name: "cos", Native: unary(math.Cos, true)},
		{Name: "tan", Native: unary(math.Tan, true)},
		{Name: "asin", Native: unary(math.Asin, false)},
		{Name: "acos", Native: unary(math.Acos, false)},
		{Name: "atan", Native: unary(math.Atan, false)},
		{Name: "sinh", Native: unary(math.Sinh, false)},
		{Name: "cosh", Native: unary(math.Cosh, false)},
		{Name: "tanh", Native: unary(math.Tanh, false)},
		{Name: "deg", Native: unary(func(x float64) float64 { return x / radiansPerDegree }, false)},
		{Name: "rad", Native: unary(func(x float64) float64 { return x * radiansPerDegree }, false)},
		{Name: "pow", Native: dyadic(number.Pow)},
		{Name: "fmod", Native: dyadic(fmod)},
		{Name: "atan2", Native: dyadic(math.Atan2)},
		{Name: "modf", Native: modf},
		{Name: "frexp", Native: frexp},
		{Name: "ldexp", Native: ldexp},
		{Name: "random", Native: r.random},
		{Name: "randomseed", Native: r.randomseed},
	})
	library.SetField(l, "mod", library.Field("fmod"))
	library.SetField(l, "pi", lua.Number(math.Pi))
	library.SetField(l, "huge", lua.Number(math.Inf(1)))
}

// unary adapts f. Outside its domain, C's function gives a NaN with the stated sign.
func unary(f func(float64) float64, negativeNaN bool) lua.Native {
	return func(l *lua.State) int {
		x := l.CheckNumber(1)
		if !math.IsNaN(x) {
			if x = f(x); math.IsNaN(x) {
				x = number.NaN(negativeNaN)
			}
		}
		return l.Return(lua.Number(x))
	}
}

func dyadic(f func(x, y float64) float64) lua.Native {
	return func(l *lua.State) int {
		y := l.CheckNumber(2) // C evaluates arguments from the right, so this one's error comes first
		x := l.CheckNumber(1)
		result := f(x, y)
		if math.IsNaN(result) {
			result = number.NaN(!math.IsNaN(x+y) || math.Signbit(x+y))
		}
		return l.Return(lua.Number(result))
	}
}

func fmod(x, y float64) float64 {
	if a, b := number.Int64(x), number.Int64(y); b > 0 && float64(a) == x && float64(b) == y {
		return math.Copysign(float64(a%b), x)
	}
	return math.Mod(x, y)
}

// extreme returns the argument that is least when multiplied by sign.
func extreme(l *lua.State, sign float64) int {
	best := l.CheckNumber(1)
	for i := 2; i <= l.Count(); i++ {
		if x := l.CheckNumber(i); x*sign < best*sign {
			best = x
		}
	}
	return l.Return(lua.Number(best))
}

func modf(l *lua.State) int {
	whole, fraction := math.Modf(l.CheckNumber(1))
	if math.IsInf(whole, 0) {
		fraction = math.Copysign(0, whole)
	}
	return l.Return2(lua.Decoded(whole), lua.Decoded(fraction))
}

func frexp(l *lua.State) int {
	fraction, exponent := math.Frexp(l.CheckNumber(1))
	return l.Return2(lua.Number(fraction), lua.Int(exponent))
}

func ldexp(l *lua.State) int {
	exponent := l.CheckInt(2)
	return l.Return(lua.Number(math.Ldexp(l.CheckNumber(1), exponent)))
}

// Random is the generator that POSIX specifies for lrand48, so scripts draw the same numbers everywhere.
type Random struct{ state uint64 }

// NewRandom returns a generator that has not been seeded.
func NewRandom() Random { return Random{0x1234ABCD330E} }

// Seed starts the draws again.
func (r *Random) Seed(n uint32) { r.state = uint64(n)<<16 | 0x330E }

func (r *Random) randomseed(l *lua.State) int {
	r.Seed(uint32(l.CheckInt(1)))
	return 0
}

func (r *Random) random(l *lua.State) int {
	r.state = (r.state*0x5DEECE66D + 0xB) % (1 << 48)
	x := float64(r.state>>17%math.MaxInt32) / math.MaxInt32
	low := 1
	switch l.Count() {
	case 0:
		return l.Return(lua.Number(x))
	case 1:
	case 2:
		low = l.CheckInt(1)
	default:
		l.Errorf("wrong number of arguments")
	}
	high := l.CheckInt(l.Count())
	if low > high {
		l.ArgError(l.Count(), "interval is empty")
	}
	return l.Return(lua.Number(math.Floor(x*float64(int32(high-low+1))) + float64(low)))
}
