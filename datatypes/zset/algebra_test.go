package zset

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/datatypes/internal/testenv"
	"github.com/understudy-db/understudy/datatypes/set"
)

func TestAlgebraAgainstMaps(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	for round := range 600 {
		env := testenv.New(1)
		env.SetMaxIntsetEntries, env.SetMaxListpackEntries, env.ZsetMaxListpackEntries = r.IntN(40), r.IntN(40), r.IntN(40)
		count, span := 1+r.IntN(5), 1+r.IntN(1<<r.IntN(8))
		sets, inputs, models := make([]*set.Set, count), make([]Input, count), make([]map[string]float64, count)
		for i := range count {
			sets[i], models[i] = new(set.Set), map[string]float64{}
			z, prefix, plain := new(Set), []string{"", "", "m"}[r.IntN(3)], r.IntN(3) == 0
			for range r.IntN(1 + 3*span>>r.IntN(5)) {
				member, score := fmt.Append(nil, prefix[:r.IntN(len(prefix)+1)], r.IntN(span)*1000), float64(r.IntN(9))
				if plain {
					score = 1
				}
				sets[i].Add(env, member)
				z.Set(env, member, score)
				models[i][string(member)] = score
			}
			if inputs[i] = (Input{Sorted: z, Weight: float64(r.IntN(5) - 2)}); plain {
				inputs[i].Sorted, inputs[i].Plain = nil, sets[i]
			}
			if z.Len() == 0 {
				sets[i], inputs[i].Sorted, inputs[i].Plain = nil, nil, nil
			}
		}
		aggregate := Aggregate(r.IntN(4))
		union, common, rest := map[string]float64{}, map[string]float64{}, map[string]float64{}
		for _, model := range models {
			for member := range model {
				var scores []float64
				sum, weights := 0.0, 0.0
				for i, m := range models {
					if score, ok := m[member]; ok {
						scores, sum, weights = append(scores, score*inputs[i].Weight), sum+score*inputs[i].Weight, weights+inputs[i].Weight
					}
				}
				if union[member] = []float64{sum, slices.Min(scores), slices.Max(scores), weights}[aggregate]; len(scores) == count {
					common[member] = union[member]
				}
				if score, ok := models[0][member]; ok && len(scores) == 1 {
					rest[member] = score
				}
			}
		}
		check := func(name string, s *set.Set, b *Builder, want map[string]float64) {
			if got := sortedMembers(s); !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
				t.Fatalf("round %d: the %s of sets is %q, want %v", round, name, got, want)
			}
			if limit := map[string]int{"intset": env.SetMaxIntsetEntries, "listpack": env.SetMaxListpackEntries, "hashtable": s.Len()}[s.Encoding()]; s.Len() > limit {
				t.Fatalf("round %d: the %s is a %s of %d", round, name, s.Encoding(), s.Len())
			}
			var model []scored
			for member, score := range want {
				model = append(model, scored{member, score})
			}
			slices.SortFunc(model, compareScored)
			built := b.Build(env)
			for _, z := range []*Set{built, Of(env, built.Len(), built.Unordered())} {
				if checkSortedSet(t, z, model); (z.large == nil) != (z.Len() <= env.ZsetMaxListpackEntries) {
					t.Fatalf("round %d: the %s is a %s of %d", round, name, z.Encoding(), z.Len())
				}
			}
		}
		check("union", set.Unite(env, slices.Clone(sets)), Unite(env, slices.Clone(inputs), aggregate), union)
		check("intersection", set.Intersect(env, slices.Clone(sets)), Intersect(env, slices.Clone(inputs), aggregate), common)
		check("difference", set.Subtract(env, slices.Clone(sets)), Subtract(env, slices.Clone(inputs)), rest)
	}
}

func sortedMembers(s *set.Set) (all []string) {
	for member := range s.All() {
		all = append(all, string(member))
	}
	slices.Sort(all)
	return all
}
