package ordered

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/datatypes/sorted"
)

type numbered struct{ key, version int }

func (n numbered) Before(other numbered) bool { return n.key < other.key }
func (n numbered) SortKey() sorted.Key        { return sorted.Key{Major: sorted.Signed(int64(n.key))} }

func TestSetAgainstSlice(t *testing.T) {
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 0))
		o, model := new(Set[numbered]), []numbered{}
		frozen := map[*Set[numbered]][]numbered{}
		for step := range 6000 {
			// Phases of growing and shrinking, at the ends or anywhere.
			key, adding := r.IntN(2000), r.IntN(10) < []int{9, 1}[step/1000%2]
			if seed%2 == 0 && len(model) > 0 && r.IntN(4) > 0 {
				if key = model[0].key; adding {
					key = model[len(model)-1].key + r.IntN(3)
				}
			} else if !adding && len(model) > 0 {
				key = model[r.IntN(len(model))].key + r.IntN(5)/4
			}
			item := numbered{key, step}
			i, had := slices.BinarySearchFunc(model, key, func(n numbered, key int) int { return n.key - key })
			same := func(name string, at int, ok bool) func(numbered, bool) {
				return func(got numbered, found bool) {
					if ok = ok && at >= 0 && at < len(model); found != ok || ok && got != model[at] {
						t.Fatalf("seed %d, step %d: %s(%d) = %v, %v", seed, step, name, key, got, found)
					}
				}
			}
			end := i
			if had {
				end++
			}
			same("get", i, had)(Get(o, item))
			same("ceiling", i, true)(Ceiling(o, item))
			same("floor", end-1, true)(Floor(o, item))
			same("min", 0, true)(Min(o))
			same("max", len(model)-1, true)(Max(o))
			if step%50 == 0 {
				down := slices.Collect(DownFrom(o, item))
				if slices.Reverse(down); !slices.Equal(down, model[:end]) || !slices.Equal(slices.Collect(From(o, item)), model[i:]) {
					t.Fatalf("seed %d, step %d: a walk from %d is wrong", seed, step, key)
				}
			}
			if r.IntN(300) == 0 {
				fork := Fork(o)
				frozen[o], o = slices.Clone(model), &fork
			}
			if adding {
				same("put", i, had)(Put(o, item))
				model = slices.Replace(model, i, end, item)
			} else {
				same("delete", i, had)(Delete(o, item))
				model = slices.Delete(model, i, end)
			}
		}
		frozen[o] = model
		for o, model := range frozen {
			if !slices.Equal(slices.Collect(All(o)), model) || Len(o) != len(model) {
				t.Fatalf("seed %d: a frozen set changed", seed)
			}
		}
	}
}
