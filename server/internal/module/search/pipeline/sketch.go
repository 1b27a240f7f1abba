package pipeline

import (
	"math"
	"math/bits"
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/expr"
)

const (
	sketchBits = 8
	sketchSeed = 0x5f61767a
	// sketchHeader comes before the registers in what the reducer HLL gives.
	sketchHeader = "\x00\x00\x00\x00\x08"
)

// A sketch is a small HyperLogLog (Flajolet and others, 2007) over 32-bit hashes.
type sketch [1 << sketchBits]uint8

// sketches is COUNT_DISTINCTISH, and the two halves of it that a cluster's shards and coordinator run: HLL and HLL_SUM.
type sketches struct {
	input
	raw, merges bool
	all         []sketch
}

func (s *sketches) grow() int { s.all = push(s.all, sketch{}); return len(sketch{}) }

func (s *sketches) add(group int, r *Row) int {
	registers := &s.all[group]
	v, ok := s.distinguishable(r)
	if ok && !s.merges {
		wide := hashValue(sketchSeed, v)
		hash := uint32(wide ^ wide>>32)
		register := &registers[hash>>(32-sketchBits)]
		*register = max(*register, uint8(min(bits.TrailingZeros32(hash), 32-sketchBits)+1))
	} else if other, ok := strings.CutPrefix(v.Text(), sketchHeader); ok && len(other) == len(registers) {
		for i := range registers {
			registers[i] = max(registers[i], other[i])
		}
	}
	return 0
}

func (s *sketches) result(group int) expr.Value {
	if s.raw {
		return expr.String(sketchHeader + string(s.all[group][:]))
	}
	return expr.Number(math.Trunc(s.all[group].estimate()))
}

func (s *sketch) estimate() float64 {
	const m, hashes = 1 << sketchBits, 1 << 32
	var sum, empty float64
	for _, rank := range s {
		if sum += math.Ldexp(1, -int(rank)); rank == 0 {
			empty++
		}
	}
	switch n := 0.7213 / (1 + 1.079/m) * m * m / sum; {
	case n <= 2.5*m && empty > 0:
		return m * math.Log(m/empty)
	case n > hashes/30.0:
		return -hashes * math.Log(1-n/hashes)
	default:
		return n
	}
}
