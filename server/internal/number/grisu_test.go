package number

import (
	"math/big"
	"testing"
)

// tenTo gives the 64-bit mantissa nearest to 10^k, and its exponent.
func tenTo(k int) (mantissa uint64, exponent int) {
	exact := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(k, -k))), nil))
	if k < 0 {
		exact.Inv(exact)
	}
	f := new(big.Float).SetPrec(64).SetRat(exact)
	exponent = f.MantExp(nil) - 64
	mantissa, _ = f.SetMantExp(f, -exponent).Uint64()
	return mantissa, exponent
}

func TestPowersOfTen(t *testing.T) {
	for i, got := range powersOfTen {
		k := firstPower + i*powerStep
		if mantissa, exponent := tenTo(k); got != mantissa || binaryExponent(k) != exponent {
			t.Errorf("10^%d: got %#x * 2^%d, want %#x * 2^%d", k, got, binaryExponent(k), mantissa, exponent)
		}
	}
}

func TestScaleIsTheSmallestThatFits(t *testing.T) {
	const ofSmallestDouble, ofLargestDouble = -1137, 960
	for e := ofSmallestDouble; e <= ofLargestDouble; e++ {
		want, wantBits := -1, maxFractionBits+1
		for wantBits > maxFractionBits {
			want++
			wantBits = -(e + binaryExponent(firstPower+want*powerStep) + 64)
		}
		if i, bits := scaleFor(e); i != want || bits != wantBits || i >= len(powersOfTen) || bits < 32 {
			t.Errorf("exponent %d: got power %d and %d bits, want %d and %d", e, i, bits, want, wantBits)
		}
	}
}
