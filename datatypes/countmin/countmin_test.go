package countmin

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/understudy-db/understudy/datatypes/internal/testenv"
	"github.com/understudy-db/understudy/datatypes/paged"
	"github.com/understudy-db/understudy/internal/murmur"
)

const ample testenv.Budget = 1 << 20

func item(i int) []byte { return fmt.Append(nil, "item", i) }

func TestASketchIsItsRowsOfCounters(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	s, _ := New(ample, paged.Grid{Width: 301, Depth: 11})
	frozen, model := s, map[[2]uint32]uint64{}
	s = s.Fork().(*Sketch)
	for step := range 5000 {
		x, n, want := item(r.IntN(900)), r.Uint64()>>(31+r.IntN(33)), uint64(MaxCount)
		for row := range s.Depth {
			cell := [2]uint32{row, murmur.Sum32(x, row) % s.Width}
			model[cell] += n
			want = min(want, model[cell])
		}
		if got := s.Add(x, n); uint64(got) != want || s.Count(x) != got || frozen.Count(x) != 0 {
			t.Fatalf("step %d: the count is %d, want %d; frozen, %d", step, got, want, frozen.Count(x))
		}
	}
}

func TestMergeIsTheWeightedSumOrNothing(t *testing.T) {
	for _, c := range []struct {
		a, b int64
		ok   bool
	}{{1, 1, true}, {3, 0, true}, {2, -1, true}, {1, -2, false}, {1 << 30, 0, false}, {math.MaxInt64, -math.MaxInt64, false}, {1<<40 + 1, -1 << 40, true}} {
		a, _ := New(ample, paged.Grid{Width: 50_000, Depth: 2})
		for i := range 20 {
			a.Add(item(i), uint64(i))
		}
		a, b := a.Fork().(*Sketch), a
		factor := int64(1)
		if c.ok {
			factor = c.a + c.b
		}
		if a.Merge([]Term{{a, c.a}, {b, c.b}}) != c.ok || int64(a.Total()) != 190*factor {
			t.Errorf("weights %v: the total is %d", c, a.Total())
		}
		for i := range int64(20) {
			if got := a.Count(item(int(i))); int64(got) != i*factor {
				t.Errorf("weights %v: item %d has %d", c, i, got)
			}
		}
	}
}
