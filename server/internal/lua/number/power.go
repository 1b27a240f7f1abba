package number

import (
	"math"

	"github.com/understudy-db/understudy/internal/wide"
)

// The C library rounds powers and logarithms correctly nearly always, and Go's is often one bit off.
// Scripts see that bit: floor(log10(1000)) must be 3. So these functions work in pairs of doubles,
// which carry about 100 bits, and round once at the end.

// Exp returns e to the power x.
func Exp(x float64) float64 {
	if math.Abs(x) < 750 {
		return wide.Exp(wide.Of(x))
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
		return wide.Log(x).Mul(scale).Hi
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
	return math.Copysign(wide.Exp(wide.Log(math.Abs(x)).Mul(wide.Of(y))), rough)
}

// Mod is Lua's % operator.
func Mod(a, b float64) float64 {
	return a - float64(math.Floor(a/b)*b) // the conversion forbids a fused multiply-add
}
