package geo

import (
	"math"

	"github.com/understudy-db/understudy/internal/wide"
)

// The C library under Redis nearly always rounds sines correctly, and package
// math is often one bit off. These functions work in twice the precision and
// round once.

// taylor sums the series of cos x, from power 0, or of sin x, from power 1, for |x| <= π.
func taylor(x float64, power int) wide.Float {
	term := wide.Of(1)
	if power == 1 {
		term.Hi = x
	}
	sum := term
	for ; math.Abs(term.Hi) > 0x1p-75*math.Abs(sum.Hi); power += 2 {
		term = term.Mul(wide.Of(x)).Mul(wide.Of(-x)).Div(float64((power + 1) * (power + 2)))
		sum = sum.Add(term)
	}
	return sum
}

func roundedSin(x float64) float64 { return taylor(x, 1).Hi }
func roundedCos(x float64) float64 { return taylor(x, 0).Hi }

// roundedAsin improves math.Asin by one step of Newton's method.
func roundedAsin(x float64) float64 {
	y := math.Asin(x)
	if x == 1 {
		return y
	}
	return y - taylor(y, 1).Add(wide.Of(-x)).Hi/math.Cos(y)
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
