package bitmap

import (
	"bytes"
	"math"
	"testing"
)

// Sweeps of every case near an edge, where random inputs seldom land.

func TestALoneBitIsFoundAndCountedAnywhere(t *testing.T) {
	const bits = 8 * 140
	for bit := range byte(2) {
		b := Bitmap(bytes.Repeat([]byte{bit - 1}, bits/8))
		for i := range int64(bits) {
			b.Flip(i)
			for _, first := range []int64{0, min(i, 11), i} {
				ones := int64(bit) + int64(1-bit)*(bits-first-1)
				if got := b.Index(bit, first, bits-1); got != i || b.Count(first, bits-1) != ones || i > first && b.Index(bit, first, i-1) != -1 {
					t.Fatalf("a lone %d at %d, from %d: found at %d, with %d ones", bit, i, first, got, b.Count(first, bits-1))
				}
			}
			b.Flip(i)
		}
	}
}

func TestSaturationAtEveryWidth(t *testing.T) {
	for width := uint8(1); width <= 64; width++ {
		for _, f := range []Field{{Width: width, Signed: true}, {Width: min(width, 63)}} {
			least, most := int64(0), int64(uint64(math.MaxUint64)>>(64-f.Width))
			if f.Signed {
				most = math.MaxInt64 >> (64 - width)
				least = -most - 1
			}
			for _, c := range []struct {
				old, delta, want int64
				exact            bool
			}{{most - 1, 1, most, true}, {most, 1, most, false}, {most, 0, most, true}, {least + 1, -1, least, true}, {least, -1, least, false}, {least, 0, least, true}} {
				if got, exact := f.Saturate(c.old, c.delta); got != c.want || exact != c.exact {
					t.Errorf("%+v, %+v: got %d, %v", f, c, got, exact)
				}
			}
		}
	}
}
