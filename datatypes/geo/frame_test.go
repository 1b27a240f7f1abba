package geo

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestAFrameHoldsItsAreaAndLittleMore(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 7))
	near := func(centre, reach, limit float64) float64 {
		return min(max(centre+reach*(2*r.Float64()-1), -limit), limit)
	}
	outside, passedOver := 0, 0
	for range 3000 {
		size := math.Pow(10, 7*r.Float64())
		area := Area{Point{near(0, 190, maxLon), near(0, 90, maxLat)}, size, 2 * size, 2 * size * r.Float64(), r.IntN(2) == 0}
		frame, cosLat, degrees := area.frame(), math.Cos(radians(area.Centre.Lat)), 2*size/earthRadius/radian
		for range 100 {
			lon := math.Remainder(near(area.Centre.Lon, degrees/cosLat, 4*maxLon), 2*maxLon)
			score := Point{lon, near(area.Centre.Lat, degrees, maxLat)}.Score()
			switch _, inside := area.measure(cosLat, PointOf(score)); {
			case inside && !frame.holds(score):
				t.Fatalf("%+v: its frame lacks %v", area, PointOf(score))
			case !inside:
				if outside++; !frame.holds(score) {
					passedOver++
				}
			}
		}
	}
	if passedOver < outside*2/3 {
		t.Errorf("frames ruled out only %d of %d places", passedOver, outside)
	}
}
