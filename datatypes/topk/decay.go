package topk

import "math"

// decay decides which hits on another item's bucket lower its count.
//
// Its random numbers are the sketch's own, and are saved with it. So a replica or a replayed
// log draws what the primary drew, and ends with the same counts.
type decay struct {
	rate  float64
	odds  *[tabled]float32 // rate^count; forks share it
	limit uint32           // a higher count has a chance below any draw
	state uint32
}

const (
	tabled    = 128
	leastDraw = 0.5 / (1 << 32)
)

func newDecay(rate float64, state uint32) decay {
	odds, power := new([tabled]float32), 1.0
	for count := range odds {
		odds[count], power = float32(power), power*rate
	}
	limit := float64(math.MaxUint32)
	if rate < 1 {
		limit = min(limit, math.Log(leastDraw)/math.Log(rate))
	}
	return decay{rate, odds, uint32(limit), state}
}

func (*decay) size() int { return 4 * tabled }

// chance is rate^count.
func (d *decay) chance(count uint32) float64 {
	p := float64(d.odds[count%tabled])
	if count < tabled {
		return p
	}
	power := float64(d.odds[tabled-1]) * d.rate
	for n := count / tabled; n > 0; n, power = n/2, power*power {
		if n%2 == 1 {
			p *= power
		}
	}
	return p
}

// draw returns a number between 0 and 1. It is a counter put through MurmurHash3's finalizer.
func (d *decay) draw() float64 {
	d.state += 0x9e3779b9
	x := d.state
	x = (x ^ x>>16) * 0x85ebca6b
	x = (x ^ x>>13) * 0xc2b2ae35
	return (float64(x^x>>16) + 0.5) / (1 << 32)
}

// wear deals hits to a count. It returns what is left of the count and, if that is nothing, of the hits.
// It costs by how far the count falls, and not by the hits.
func (d *decay) wear(count, hits uint32) (left, spare uint32) {
	if d.rate == 1 {
		taken := min(count, hits)
		return count - taken, hits - taken
	}
	for count > 0 && hits > 0 {
		p := d.chance(count)
		if u := d.draw(); u >= p {
			if hits == 1 || p == 0 {
				return count, 0
			}
			// The misses before the next success have a geometric distribution.
			misses := math.Floor(math.Log1p(-u) / math.Log1p(-p))
			if misses >= float64(hits) {
				return count, 0
			}
			hits -= uint32(misses)
		}
		count, hits = count-1, hits-1
	}
	return count, hits
}
