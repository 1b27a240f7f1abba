package number

import (
	"math"

	"github.com/understudy-db/understudy/internal/wide"
)

// The C library rounds powers and logarithms correctly nearly always, and Go's is often one bit off.
// Scripts see that bit: floor(log10(1000)) must be 3. So these functions work in pairs of doubles,
// which carry about 100 bits, and round once at the end.

func ln2() wide.Float { return wide.Float{Hi: math.Ln2, Lo: 2.3190468138462996e-17} }

// expm1 returns m and k such that e^x = (1+m) * 2^k.
func expm1(x wide.Float) (m wide.Float, k int) {
	turns := math.Round(x.Hi / math.Ln2)
	r := x.Add(ln2().Mul(wide.Of(-turns)))
	// Shrink the argument until a short series will do, then square the result back.
	const halvings = 8
	r = wide.Float{Hi: r.Hi / (1 << halvings), Lo: r.Lo / (1 << halvings)}
	t := r.Hi
	tail := t * (1.0/6 + t*(1.0/24+t*(1.0/120+t*(1.0/720+t/5040))))
	m = r.Add(r.Mul(r).Mul(wide.Sum(0.5, tail)))
	for range halvings {
		m = m.Mul(m.Add(wide.Of(2)))
	}
	return m, int(turns)
}

func exp(x wide.Float) float64 {
	m, k := expm1(x)
	return math.Ldexp(m.Add(wide.Of(1)).Hi, k)
}

// log improves Go's logarithm of a positive, finite x by one step of Newton's method.
func log(x float64) wide.Float {
	f, e := math.Frexp(x)
	if f < math.Sqrt2/2 {
		f, e = f*2, e-1
	}
	guess := math.Log(f)
	m, _ := expm1(wide.Of(-guess))
	step := m.Mul(wide.Of(f)).Add(wide.Of(f - 1))
	return wide.Sum(guess, step.Hi).Add(ln2().Mul(wide.Of(float64(e))))
}

// Exp returns e to the power x.
func Exp(x float64) float64 {
	if math.Abs(x) < 750 {
		return exp(wide.Of(x))
	}
	return math.Exp(x)
}

// Log returns the natural logarithm of x.
func Log(x float64) float64 { return scaledLog(x, wide.Of(1)) }

// Log10 returns the decimal logarithm of x.
func Log10(x float64) float64 {
	return scaledLog(x, wide.Float{Hi: math.Log10E, Lo: 1.098319650216765e-17})
}

func scaledLog(x float64, scale wide.Float) float64 {
	if x > 0 && x <= math.MaxFloat64 {
		return log(x).Mul(scale).Hi
	}
	return math.Log(x)
}

// Pow returns x to the power y.
func Pow(x, y float64) float64 {
	if y == 2 {
		return x * x
	}
	rough, whole := math.Pow(x, y), y == math.Floor(y)
	switch {
	case math.IsNaN(rough):
		return NaN(!math.IsNaN(x+y) || math.Signbit(x+y))
	case rough == 0 || math.IsInf(rough, 0) || x-x != 0 || y-y != 0 || x == 0 || y == 0.5:
		return rough
	case whole && (x == 2 || y >= 0 && x == math.Floor(x) && math.Abs(rough) <= 1<<53):
		return rough // exact
	case whole && y > 0 && y <= 64:
		// Multiplying keeps the products that lie exactly between two doubles, such as 10^23.
		f, e := math.Frexp(x)
		product := wide.Of(1)
		for range int(y) {
			product = product.Mul(wide.Of(f))
		}
		return math.Ldexp(product.Hi, e*int(y))
	}
	return math.Copysign(exp(log(math.Abs(x)).Mul(wide.Of(y))), rough)
}

// Mod is Lua's % operator.
func Mod(a, b float64) float64 {
	return a - float64(math.Floor(a/b)*b) // the conversion forbids a fused multiply-add
}
