package wide

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func exact(f Float) *big.Rat {
	return new(big.Rat).Add(new(big.Rat).SetFloat64(f.Hi), new(big.Rat).SetFloat64(f.Lo))
}

func TestOperationsKeepAHundredBits(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	draw := func() Float { return Of(math.Ldexp(1+r.Float64(), r.IntN(80)-40)).Div(3) }
	for range 1000 {
		a, b := draw(), draw()
		for got, want := range map[Float]*big.Rat{
			a.Add(b):    new(big.Rat).Add(exact(a), exact(b)),
			a.Mul(b):    new(big.Rat).Mul(exact(a), exact(b)),
			a.Div(b.Hi): new(big.Rat).Quo(exact(a), exact(Of(b.Hi))),
		} {
			if off, _ := want.Sub(want, exact(got)).Float64(); math.Abs(off) > 0x1p-100*got.Hi {
				t.Fatalf("%v and %v give %v, which is off by %g", a, b, got, off)
			}
		}
	}
}
