package topk

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/datatypes/internal/testenv"
	"github.com/understudy-db/understudy/datatypes/paged"
)

const ample testenv.Budget = 1 << 24

func item(i int) []byte { return fmt.Appendf(nil, "%0*d", i%7*20, i) }

func (s *Sketch) listed() (all []string) {
	for words := range s.Elements {
		all = append(all, fmt.Sprintf("%s", words))
	}
	return all
}

// With room for every item, the sketch is exact.
func TestTheTopItemsAreThoseOfAMap(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	s, _ := New(ample, Shape{K: 13, Grid: paged.Grid{Width: 20_000, Depth: 9}, Decay: 0.9}, 1)
	counts, top := map[string]uint32{}, map[string]bool{}
	var frozen *Sketch
	var was []string
	for step := range 4000 {
		if step == 100 {
			frozen, was, s = s, s.listed(), s.Fork().(*Sketch)
		}
		x, n := item(r.IntN(60)), 1+r.Uint32N(50)
		counts[string(x)] += n
		if expelled, ok := s.Add(x, n); ok {
			if !top[string(expelled)] {
				t.Fatalf("step %d: %s was not there to expel", step, expelled)
			}
			delete(top, string(expelled))
		}
		if s.Has(x) {
			top[string(x)] = true
		}
		if s.Count(x) != counts[string(x)] || len(top) != s.Len() {
			t.Fatalf("step %d: the count is %d, want %d; %d items are listed, want %d", step, s.Count(x), counts[string(x)], s.Len(), len(top))
		}
	}
	least, held := uint32(math.MaxUint32), cap(s.top.spare)
	for x, count := range s.List {
		if count > least || count != counts[string(x)] {
			t.Errorf("%s is listed with %d, after %d", x, count, least)
		}
		least, held = count, held+cap(x)
	}
	for x, count := range counts {
		if !top[x] && count > least {
			t.Errorf("%s is left out with %d", x, count)
		}
	}
	if !slices.Equal(frozen.listed(), was) || held != s.top.held {
		t.Errorf("the frozen sketch has changed, or %d bytes are counted as %d", held, s.top.held)
	}
}

// Whether hits come one by one or together, each lowers a count with the chance decay^count.
func TestDecayHasTheRightOdds(t *testing.T) {
	for _, c := range []struct {
		rate              float64
		count, hits, each uint32
	}{{0.9, 10, 1, 1}, {0.9, 30, 40, 1}, {0.9, 30, 40, 40}, {0.99, 300, 60, 1}, {0.99, 300, 60, 20}} {
		const trials = 3000
		r := rand.New(rand.NewPCG(1, 1))
		var got, want float64
		for seed := range uint32(trials) {
			s, _ := New(ample, Shape{K: 1, Grid: paged.Grid{Width: 1, Depth: 1}, Decay: c.rate}, seed<<16)
			s.Add(item(1), c.count)
			for range c.hits / c.each {
				s.Add(item(2), c.each)
			}
			_, left := readBucket(s.buckets.From(0))
			model := c.count
			for range c.hits {
				if r.Float64() < math.Pow(c.rate, float64(model)) {
					model--
				}
			}
			got, want = got+float64(c.count-left)/trials, want+float64(c.count-model)/trials
		}
		if math.Abs(got-want) > 0.1*want {
			t.Errorf("%+v: the count falls by %.3f, want %.3f", c, got, want)
		}
	}
}

func TestASavedSketchDrawsWhatTheOriginalDoes(t *testing.T) {
	fill := func(s *Sketch) []byte {
		for i := range 500 {
			s.Add(item(i*i%41), 1)
		}
		return s.buckets.AppendTo(s.SavedHeap(), 0, s.buckets.Len())
	}
	shape := Shape{K: 5, Grid: paged.Grid{Width: 8, Depth: 7}, Decay: 0.9}
	s, _ := New(ample, shape, 1)
	other, _ := New(ample, shape, 1<<20)
	fill(s)
	if fill(other); bytes.Equal(s.buckets.Page(0), other.buckets.Page(0)) {
		t.Error("the seed makes no difference")
	}
	next := 0
	loaded, err := Assemble(shape, paged.Of(s.buckets.Page(0)), s.SavedHeap(), func() []byte { next++; return s.Item(next - 1) })
	if err != nil || !bytes.Equal(fill(loaded), fill(s)) || !slices.Equal(loaded.listed(), s.listed()) {
		t.Errorf("the loaded sketch differs: %v", err)
	}
}
