// Package wide is arithmetic on pairs of doubles, which carry about 100 bits. It serves functions
// that must round as the C library does. It is not public API.
package wide

import "math"

// A Float is the unevaluated sum Hi+Lo, of which Hi is the nearest float64.
type Float struct{ Hi, Lo float64 }

// Of returns x as a Float.
func Of(x float64) Float { return Float{Hi: x} }

// Sum returns a+b exactly.
func Sum(a, b float64) Float {
	sum := a + b
	fromB := sum - a
	return Float{sum, (a - (sum - fromB)) + (b - fromB)}
}

// Add returns a+b.
func (a Float) Add(b Float) Float {
	sum := Sum(a.Hi, b.Hi)
	return Sum(sum.Hi, sum.Lo+a.Lo+b.Lo)
}

// Mul returns a*b.
func (a Float) Mul(b Float) Float {
	product := float64(a.Hi * b.Hi) // the conversion forbids a fused multiply-add
	return Sum(product, math.FMA(a.Hi, b.Hi, -product)+(a.Hi*b.Lo+a.Lo*b.Hi))
}

// Div returns a/b.
func (a Float) Div(b float64) Float {
	quotient := a.Hi / b
	return Sum(quotient, (math.FMA(-quotient, b, a.Hi)+a.Lo)/b)
}
