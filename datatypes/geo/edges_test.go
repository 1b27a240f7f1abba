package geo

import (
	"math"
	"testing"
)

// Sweeps of every case near an edge, where random inputs seldom land.

func TestQuickTrigonometryIsWithinABitOrTwo(t *testing.T) {
	for x := 1e-9; x < 1; x *= 1.1 {
		for _, pair := range [][2]float64{{quickSin(x), roundedSin(x)}, {quickAsin(x), roundedAsin(x)}, {math.Cos(3 * x), roundedCos(3 * x)}, {math.Asin(1), roundedAsin(1)}} {
			if math.Abs(pair[0]-pair[1]) > 1e-15*math.Abs(pair[1]) {
				t.Fatalf("at %v: %v, want %v", x, pair[0], pair[1])
			}
		}
	}
}
