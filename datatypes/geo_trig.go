package datatypes

import "math"

// The C library under Redis nearly always rounds sines correctly, and package
// math is often one bit off. These functions work in twice the precision and
// round once.

// A doubleDouble is the unevaluated sum hi+lo, of which hi is the nearest float64.
type doubleDouble struct{ hi, lo float64 }

func exactSum(a, b float64) doubleDouble {
	sum := a + b
	fromB := sum - a
	return doubleDouble{sum, (a - (sum - fromB)) + (b - fromB)}
}

func (a doubleDouble) plus(b doubleDouble) doubleDouble {
	sum := exactSum(a.hi, b.hi)
	return exactSum(sum.hi, sum.lo+a.lo+b.lo)
}

func (a doubleDouble) times(b float64) doubleDouble {
	product := float64(a.hi * b)
	return exactSum(product, math.FMA(a.hi, b, -product)+a.lo*b)
}

func (a doubleDouble) over(b float64) doubleDouble {
	quotient := a.hi / b
	return exactSum(quotient, (math.FMA(-quotient, b, a.hi)+a.lo)/b)
}

// taylor sums the series of cos x, from power 0, or of sin x, from power 1, for |x| <= π.
func taylor(x float64, power int) doubleDouble {
	term := doubleDouble{hi: 1}
	if power == 1 {
		term.hi = x
	}
	sum := term
	for ; math.Abs(term.hi) > 0x1p-75*math.Abs(sum.hi); power += 2 {
		term = term.times(x).times(-x).over(float64((power + 1) * (power + 2)))
		sum = sum.plus(term)
	}
	return sum
}

func roundedSin(x float64) float64 { return taylor(x, 1).hi }
func roundedCos(x float64) float64 { return taylor(x, 0).hi }

// roundedAsin improves math.Asin by one step of Newton's method.
func roundedAsin(x float64) float64 {
	y := math.Asin(x)
	if x == 1 {
		return y
	}
	return y - taylor(y, 1).plus(doubleDouble{hi: -x}).hi/math.Cos(y)
}

// smallAngle is about 200 km on the ground. Below it, a few terms of a series give every bit, and sooner than package math does.
const smallAngle = 0x1p-6

func quickSin(x float64) float64 {
	if math.Abs(x) > smallAngle {
		return math.Sin(x)
	}
	square := x * x
	return x + x*square*(-1.0/6+square*(1.0/120+square*(-1.0/5040)))
}

func quickAsin(x float64) float64 {
	if math.Abs(x) > smallAngle {
		return math.Asin(x)
	}
	square := x * x
	return x + x*square*(1.0/6+square*(3.0/40+square*(15.0/336+square*(105.0/3456))))
}
