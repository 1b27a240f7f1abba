package geo

import (
	"math"
	"testing"

	"github.com/understudy-db/understudy/internal/wide"
)

// The nearest double to an arcsine has a sine that is nearer to x than its neighbours' are.
func TestRoundedAsinIsTheNearest(t *testing.T) {
	for x := 0.001; x < 0.999; x += 0.001 {
		miss := func(y float64) float64 { return math.Abs(taylor(y, 1).Add(wide.Of(-x)).Hi) }
		if y := roundedAsin(x); miss(y) > min(miss(math.Nextafter(y, 0)), miss(math.Nextafter(y, 2))) {
			t.Fatalf("the arcsine of %v is not %v", x, y)
		}
	}
}
