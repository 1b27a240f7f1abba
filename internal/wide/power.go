package wide

import "math"

func ln2() Float { return Float{Hi: math.Ln2, Lo: 2.3190468138462996e-17} }

// expm1 returns m and k such that e^x = (1+m) * 2^k.
func expm1(x Float) (m Float, k int) {
	turns := math.Round(x.Hi / math.Ln2)
	r := x.Add(ln2().Mul(Of(-turns)))
	// Shrink the argument until a short series will do, then square the result back.
	const halvings = 8
	r = Float{Hi: r.Hi / (1 << halvings), Lo: r.Lo / (1 << halvings)}
	t := r.Hi
	tail := t * (1.0/6 + t*(1.0/24+t*(1.0/120+t*(1.0/720+t/5040))))
	m = r.Add(r.Mul(r).Mul(Sum(0.5, tail)))
	for range halvings {
		m = m.Mul(m.Add(Of(2)))
	}
	return m, int(turns)
}

// Exp returns e to the power x, rounded once.
func Exp(x Float) float64 {
	m, k := expm1(x)
	return math.Ldexp(m.Add(Of(1)).Hi, k)
}

// Log improves Go's logarithm of a positive, finite x by one step of Newton's method.
func Log(x float64) Float {
	f, e := math.Frexp(x)
	if f < math.Sqrt2/2 {
		f, e = f*2, e-1
	}
	guess := math.Log(f)
	m, _ := expm1(Of(-guess))
	step := m.Mul(Of(f)).Add(Of(f - 1))
	return Sum(guess, step.Hi).Add(ln2().Mul(Of(float64(e))))
}
