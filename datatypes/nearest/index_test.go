package nearest

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/datatypes/rows"
)

// check verifies the invariants, and that each link holds its true length.
func (x *Index) check() error {
	var s Scratch
	inLayer := make([]uint32, len(x.layers))
	for id := range uint32(x.Len()) {
		for layer := range x.Level(id) + 1 {
			inLayer[layer]++
			if x.linksOf(id, layer)[nodeCell] != id {
				return fmt.Errorf("node %d has another's row in layer %d", id, layer)
			}
			links := x.Links(nil, id, layer)
			for i, n := range links {
				if n.ID == id || slices.Index(links, n) != i || n != x.neighbor(&s, id, n.ID) || !x.linksOf(n.ID, layer).has(id) {
					return fmt.Errorf("node %d has the bad link %v in layer %d", id, n, layer)
				}
			}
		}
	}
	for layer, n := range inLayer {
		if n == 0 || n != rows.Len(&x.layers[layer]) {
			return fmt.Errorf("layer %d has %d nodes in %d rows", layer, n, rows.Len(&x.layers[layer]))
		}
	}
	return nil
}

func (x *Index) spelled() string {
	var text []byte
	for id := range uint32(x.Len()) {
		for layer := range x.Level(id) + 1 {
			text = fmt.Append(text, id, x.Links(nil, id, layer))
		}
		text = append(text, x.Vector(id)...)
	}
	return string(text)
}

func TestIndexMatchesASlice(t *testing.T) {
	for seed, space := range []Space{FloatCosine(17), ByteCosine(3), BitCosine(5)} {
		r, x, s := rand.New(rand.NewPCG(uint64(seed), 0)), New(space, 2+seed), new(Scratch)
		draw := func() []byte {
			v, _ := encode(space, gaussian(r, []int{17, 3, 5}[seed]))
			return v
		}
		var model [][]byte
		frozen, want := x, ""
		for step := 0; step < 1500 || len(model) > 0; step++ {
			if len(model) == 0 || r.IntN(4) < 3-step/1500*2 {
				model = append(model, draw())
				x.Add(s, r, model[len(model)-1], 1+r.IntN(20))
			} else {
				id := r.IntN(len(model))
				x.Remove(s, uint32(id))
				model[id] = model[len(model)-1]
				model = model[:len(model)-1]
			}
			if step%100 != 0 && len(model) > 3 {
				continue
			}
			if err := x.check(); err != nil || x.Len() != len(model) || step > 0 && frozen.spelled() != want {
				t.Fatalf("seed %d, step %d: %v, or the length or the frozen index is wrong", seed, step, err)
			}
			frozen, want, x = x, x.spelled(), x.Fork()

			query, distances, count := draw(), make([]float32, len(model)), 1+r.IntN(40)
			space.Scattered(query, model, distances)
			var nearest []Neighbor
			for id := len(model) - 1; id >= 0; id-- {
				if !bytes.Equal(x.Vector(uint32(id)), model[id]) {
					t.Fatalf("seed %d, step %d: vector %d is wrong", seed, step, id)
				}
				if id%3 != 0 {
					nearest = append(nearest, Neighbor{uint32(id), distances[id]})
				}
			}
			slices.SortStableFunc(nearest, func(a, b Neighbor) int { return cmp.Compare(a.Distance, b.Distance) })
			got := x.Search(s, query, Limits{Count: count}, func(id uint32) bool { return id%3 != 0 }, func(id uint32) uint32 { return ^id })
			if nearest = nearest[:min(count, len(nearest))]; !slices.Equal(got, nearest) {
				t.Fatalf("seed %d, step %d: got %v, want %v", seed, step, got, nearest)
			}
		}
	}
}

// wide is a space whose vectors are padded, so that few of them are too many to scan, and that counts its distances.
type wide struct {
	ByteCosine
	measured *int
}

func (wide) Size() int { return 2048 }

func (w wide) Consecutive(query, run []byte, out []float32) {
	w.Scattered(query, slices.Collect(slices.Chunk(run[:len(out)*w.Size()], w.Size())), out)
}

func (w wide) Scattered(query []byte, vectors [][]byte, out []float32) {
	*w.measured += len(vectors)
	w.ByteCosine.Scattered(query, vectors, out)
}

func TestAWalkFindsNearlyAllAndMeasuresFew(t *testing.T) {
	const dim, n, queries = 12, 3000, 100
	centre := func(i int) []float64 { return gaussian(rand.New(rand.NewPCG(uint64(i), 9)), dim) }
	for name, draw := range map[string]func(r *rand.Rand, i int) []float64{
		"uniform": func(r *rand.Rand, _ int) []float64 { return gaussian(r, dim) },
		"copies":  func(_ *rand.Rand, i int) []float64 { return centre(i % 60) },
		"clusters, one after another": func(r *rand.Rand, i int) []float64 {
			values := centre(i / 150)
			for j := range values {
				values[j] += r.NormFloat64() / 10
			}
			return values
		},
	} {
		r, s, space := rand.New(rand.NewPCG(1, 0)), new(Scratch), wide{dim, new(int)}
		x := New(space, 8)
		vector := func(i int) []byte {
			v, _ := encode(space.ByteCosine, draw(r, i))
			return append(v, make([]byte, space.Size()-len(v))...)
		}
		test := func(when string, passes Filter, most int) {
			found, measured := 0, 0
			for range queries {
				query := vector(r.IntN(n))
				tenth := x.Search(s, query, Limits{Count: 10, Exact: true}, passes, nil)[9].Distance
				*space.measured = 0
				for _, got := range x.Search(s, query, Limits{Count: 10, Effort: 40, FilterEffort: 1000}, passes, nil) {
					if got.Distance <= tenth && (passes == nil || passes(got.ID)) {
						found++
					}
				}
				measured += *space.measured
			}
			if found < queries*10*95/100 || measured > queries*most {
				t.Errorf("%s, %s: found %d of %d, and measured %d for each query", name, when, found, queries*10, measured/queries)
			}
		}
		for i := range n {
			x.Add(s, r, vector(i), 60)
		}
		test("when new", nil, n/5)
		test("with a filter", func(id uint32) bool { return id%7 == 0 }, n/2)
		for range n {
			x.Remove(s, r.Uint32N(n))
			x.Add(s, r, vector(r.IntN(n)), 60)
		}
		test("after as many replacements", nil, n/5)
		if err := x.check(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestASearchScansAGraphThatHasNoLinks(t *testing.T) {
	r, space := rand.New(rand.NewPCG(1, 0)), ByteCosine(2000)
	x, vector := New(space, 4), make([]byte, space.Size())
	space.SetScale(vector, 0.001)
	for range 2200 {
		vector[0] = byte(r.IntN(128))
		x.Place(vector, 0)
	}
	want := x.Search(new(Scratch), vector, Limits{Count: 5, Exact: true}, nil, nil)
	for _, passes := range []Filter{nil, func(uint32) bool { return true }} {
		if got := x.Search(new(Scratch), vector, Limits{Count: 5, FilterEffort: 50}, passes, nil); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestLinkFindsRoomForANodeThatHasFew(t *testing.T) {
	r, s, space := rand.New(rand.NewPCG(1, 0)), new(Scratch), FloatCosine(4)
	x := New(space, 2)
	for id := range uint32(30) {
		v, _ := encode(space, gaussian(r, 4))
		x.Place(v, 0)
		for other := range id {
			x.Link(s, id, other, 0)
		}
	}
	if found := x.walk(s, x.Vector(0), x.neighbor(s, 0, 0), 0, 30, 30, nil); len(found) != 30 || x.check() != nil {
		t.Errorf("%d nodes can be reached; %v", len(found), x.check())
	}
}

func TestRemovalsLeaveTheRestLinked(t *testing.T) {
	const left = 100
	r, s, space := rand.New(rand.NewPCG(1, 0)), new(Scratch), FloatCosine(8)
	x := New(space, 4)
	for range 20 * left {
		v, _ := encode(space, gaussian(r, 8))
		x.Add(s, r, v, 20)
	}
	for x.Len() > left {
		x.Remove(s, r.Uint32N(uint32(x.Len())))
	}
	if found := x.walk(s, x.Vector(0), x.neighbor(s, 0, 0), 0, left, left, nil); len(found) < left*95/100 {
		t.Errorf("%d nodes of %d can be reached", len(found), left)
	}
}
