package half

import (
	"math"
	"testing"
)

func TestEveryValueComesBack(t *testing.T) {
	for i := range 1 << 16 {
		h := uint16(i)
		if f := From(h); f == f && To(f) != h || (f != f) != (h&^sign > infinity) {
			t.Fatalf("%#x is %v, and then %#x", h, f, To(f))
		}
		if f := FromBrain(h); f == f && ToBrain(f) != h {
			t.Fatalf("brain float %#x is %v, and then %#x", h, f, ToBrain(f))
		}
	}
}

func TestRounding(t *testing.T) {
	for f, want := range map[float32]float32{
		1: 1, -2.5: -2.5, 0.1: 0.0999755859375, 2049: 2050, 65519: 65504, 65520: float32(math.Inf(1)), 0x1p-25: 0x1p-24, 0x1p-26: 0,
	} {
		if got := From(To(f)); got != want {
			t.Errorf("%v rounds to %v, want %v", f, got, want)
		}
	}
	if low, high := FromBrain(ToBrain(257)), FromBrain(ToBrain(259)); low != 256 || high != 260 {
		t.Errorf("257 and 259 round to the brain floats %v and %v", low, high)
	}
}
