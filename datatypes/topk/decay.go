package topk

import "math"

// decay decides which hits on another item's bucket lower its count.
//
// Its random numbers are the sketch's own, and are saved with it. So a replica or a replayed
// log draws what the primary drew, and ends with the same counts.
type decay struct {
	rate  float64
	odds  *[tabled]uint32 // rate^count, out of 2^32; forks share it
	state uint32
}

const tabled = 128

func newDecay(rate float64, state uint32) decay {
	odds, power := new([tabled]uint32), float64(math.MaxUint32)
	for count := range odds {
		odds[count], power = uint32(power), power*rate
	}
	return decay{rate, odds, state}
}

func (*decay) size() int { return 4 * tabled }

// dice are the random numbers for one item: a multiplicative congruential generator.
type dice uint64

// nextDice puts a counter through SplitMix64's finalizer.
func (d *decay) nextDice() dice {
	d.state++
	x := uint64(d.state) * 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return dice(x ^ x>>31 | 1)
}

func (r dice) next() dice    { return r * 0xf1357aea2e62a9c5 }
func (r dice) value() uint32 { return uint32(r >> 32) }

// mayWear is a quick test that is false for most draws with which wear would do nothing.
func (d *decay) mayWear(count, hits, draw uint32) bool {
	return uint64(draw) < uint64(hits)*uint64(d.odds[min(count, tabled-1)])
}

// chance is that of one hit lowering a count.
func (d *decay) chance(count uint32) float64 {
	if count < tabled {
		return float64(d.odds[count]) / (1 << 32)
	}
	return math.Pow(d.rate, float64(count))
}

// wear deals hits to a count, given a first draw. It returns what is left of the count and, if that is
// nothing, of the hits. It costs by how far the count falls, and not by the hits.
func (d *decay) wear(count, hits, draw uint32) (left, spare uint32) {
	if d.rate == 1 {
		taken := min(count, hits)
		return count - taken, hits - taken
	}
	for more := d.nextDice(); count > 0 && hits > 0; draw, more = more.value(), more.next() {
		if u, p := (float64(draw)+0.5)/(1<<32), d.chance(count); u >= p {
			// The misses before the next success have a geometric distribution.
			misses := math.Floor(math.Log1p(-u) / math.Log1p(-p))
			if !(misses < float64(hits)) {
				return count, 0
			}
			hits -= uint32(misses)
		}
		count, hits = count-1, hits-1
	}
	return count, hits
}
