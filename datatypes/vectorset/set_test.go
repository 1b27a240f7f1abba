package vectorset

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/internal/testenv"
	"github.com/understudy-db/understudy/datatypes/nearest"
)

func drawValues(env *datatypes.Env, dim int) (values []float32) {
	for range dim {
		values = append(values, float32(env.Rand.NormFloat64()))
	}
	return values
}

type modelled struct {
	values     []float32
	attributes []byte
}

func differs(s *Set, model map[string]modelled) error {
	var names []string
	for name := range s.Names().All() {
		names = append(names, string(name))
	}
	if !slices.Equal(names, slices.Sorted(maps.Keys(model))) {
		return fmt.Errorf("it has %d names, which are not the model's %d", len(names), len(model))
	}
	attributed := 0
	for name, want := range model {
		id, found := s.Find([]byte(name))
		attributes, present := s.Attributes(id)
		near := func(a, b float32) bool { return math.Abs(float64(a-b)) < 0.03 }
		if !found || string(s.Name(id)) != name || present != (want.attributes != nil) || !bytes.Equal(attributes, want.attributes) ||
			!slices.EqualFunc(s.format.AppendValues(nil, s.Vector(id)), want.values, near) {
			return fmt.Errorf("%.20s is wrong", name)
		}
		if present {
			attributed++
		}
	}
	if s.Attributed() != attributed {
		return fmt.Errorf("it counts %d attributes of %d", s.Attributed(), attributed)
	}
	return nil
}

func TestSetAndItsForksMatchMaps(t *testing.T) {
	for _, q := range []Quantization{NoQuant, Q8} {
		env, s, scratch, model := testenv.New(uint64(q)), new(Set), new(Scratch), map[string]modelled{}
		s.Init(env, Format{Dim: 5, M: 4, Quantization: q}, 0)
		frozen, frozenModel := s, model
		for step := range 12_000 {
			n := env.Rand.IntN(700)
			name := fmt.Append(nil, n, strings.Repeat("x", []int{0, 0, 90, 2000}[n%4]))
			old, had := model[string(name)]
			switch choice := env.Rand.IntN(8); {
			case choice < 4 && step < 7000 || choice == 0:
				old.values = drawValues(env, 5)
				if model[string(name)] = old; s.Put(env, scratch, name, old.values, 10) == had {
					t.Fatalf("step %d: Put is wrong about what it had", step)
				}
			case choice >= 6 && had:
				if old.attributes = append([]byte{}, testenv.Entry(env.Rand)...); step%3 == 0 {
					old.attributes = nil
				}
				s.SetAttributes(name, old.attributes, old.attributes != nil)
				model[string(name)] = old
			default:
				if delete(model, string(name)); s.Remove(scratch, name) != had {
					t.Fatalf("step %d: Remove is wrong about what it had", step)
				}
			}
			if step%500 == 0 {
				if err, frozenErr := differs(s, model), differs(frozen, frozenModel); err != nil || frozenErr != nil {
					t.Fatalf("%v, step %d: %v; and when frozen, %v", q, step, err, frozenErr)
				}
				frozen, frozenModel, s = s, maps.Clone(model), s.Fork().(*Set)
			}
		}
	}
}

func heapStats() (stats runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}

func TestMemory(t *testing.T) {
	const n, dim = 8000, 384
	env, scratch, before := testenv.New(1), new(Scratch), heapStats()
	s := new(Set)
	s.Init(env, Format{Dim: dim, M: 4, Quantization: Q8}, 0)
	values := drawValues(env, dim)
	for i := range n {
		copy(values, drawValues(env, 8))
		s.Put(env, scratch, fmt.Append(nil, "element:", i), values, 4)
	}
	full := heapStats()
	if held := int(full.HeapAlloc - before.HeapAlloc); s.Size() < held*9/10 || s.Size() > held*11/10 {
		t.Errorf("Size is %d, and the heap grew by %d", s.Size(), held)
	}
	size, s := s.Size(), s.Fork().(*Set)
	name, passes := []byte("element:1"), func([]byte) bool { return true }
	s.Put(env, scratch, name, values, 4)
	if copied := int(heapStats().TotalAlloc - full.TotalAlloc); copied > size/8 {
		t.Errorf("a fork and a write copied %d bytes of %d", copied, size)
	}
	if garbage := testing.AllocsPerRun(20, func() {
		s.Search(scratch, values, false, nearest.Limits{Count: 10}, nil)
		s.Search(scratch, values, false, nearest.Limits{Count: 10, Exact: true}, passes)
	}); garbage > 0 {
		t.Errorf("searches allocate %v times", garbage)
	}
	for i := range n - 10 {
		s.Remove(scratch, fmt.Append(nil, "element:", i))
	}
	if held := int(heapStats().HeapAlloc - before.HeapAlloc); s.Size() > size/20 || held > size/15 {
		t.Errorf("with 10 elements left, Size is %d of %d, and the heap holds %d", s.Size(), size, held)
	}
	runtime.KeepAlive(s)
}
