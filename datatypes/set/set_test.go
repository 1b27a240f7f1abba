package set

import (
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/internal/testenv"
)

func setMembers(members iter.Seq[[]byte]) (list []string) {
	for m := range members {
		list = append(list, string(m))
	}
	return list
}

func setOf(env *datatypes.Env, members string) *Set {
	s := new(Set)
	for _, m := range strings.Fields(members) {
		s.Add(env, []byte(m))
	}
	return s
}

func TestSetAgainstMap(t *testing.T) {
	for seed := range uint64(30) {
		env := testenv.New(seed)
		env.SetMaxIntsetEntries, env.SetMaxListpackEntries = 40, 60
		r := env.Rand
		s, model := new(Set), map[string]bool{}
		frozen := map[*Set]map[string]bool{}
		for step := range 600 {
			member := fmt.Sprint((r.IntN(int(seed)*3+4) - 5) << (r.IntN(step/100+1) * 8))
			if seed%2 == 1 && r.IntN(40) == 0 {
				member = "0" + member
			}
			var got, want bool
			switch op := r.IntN(100); {
			case op < 50:
				got, want = s.Add(env, []byte(member)), !model[member]
				model[member] = true
			case op < 75:
				got, want = s.Remove([]byte(member)), model[member]
				delete(model, member)
			case op < 77 && len(model) > 1:
				s.Pop(env, 1+r.IntN(len(model)-1)>>r.IntN(4), func(m []byte) { delete(model, string(m)) })
			case op < 80:
				frozen[s], s = maps.Clone(model), s.Fork().(*Set)
			case op < 90 && len(model) > 0:
				got, want = model[string(s.AppendRandom(nil, r))], true
			default:
				got, want = s.Has([]byte(member)), model[member]
			}
			if got != want || s.Len() != len(model) {
				t.Fatalf("seed %d, step %d, %q: got %v and %d members, want %v and %d", seed, step, member, got, s.Len(), want, len(model))
			}
		}
		frozen[s] = model
		for s, model := range frozen {
			if got := setMembers(s.All()); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(maps.Keys(model))) {
				t.Fatalf("seed %d: members are %v, want %v", seed, got, model)
			}
		}
	}
}

func TestSetSampleIsDistinctAndFair(t *testing.T) {
	for _, c := range []struct{ size, n int }{{10, 3}, {200, 10}, {200, 150}, {5, 9}} {
		env, s := testenv.New(1), new(Set)
		for i := range c.size {
			s.Add(env, fmt.Append(nil, "m", i))
		}
		want, drawn := min(c.n, c.size), map[string]int{}
		for range 200 * c.size / want {
			sample := slices.Compact(slices.Sorted(slices.Values(setMembers(s.Sample(env.Rand, c.n)))))
			if len(sample) != want {
				t.Fatalf("%+v: %d distinct members", c, len(sample))
			}
			for _, m := range sample {
				drawn[m]++
			}
		}
		for m := range s.All() {
			if n := drawn[string(m)]; n < 130 || n > 270 {
				t.Errorf("%+v: %s was drawn %d times, want about 200", c, m, n)
			}
		}
	}
}

func TestSetAlgebra(t *testing.T) {
	env := testenv.New(1)
	a, b, c := setOf(env, "b a 3 2 1"), setOf(env, "x 3 2 1"), setOf(env, "2")
	for want, got := range map[string]*Set{
		"intset [1 2 3]":         Intersect(env, []*Set{a, b}),
		"intset []":              Intersect(env, []*Set{a, nil}),
		"listpack [2 b a 3 1 x]": Unite(env, []*Set{c, nil, a, b}),
		"listpack [b a]":         Subtract(env, []*Set{a, nil, b}),
		"listpack [b a 3 1]":     Subtract(env, []*Set{a, c, c, c, c, c}),
	} {
		if got := fmt.Sprint(got.Encoding(), " ", setMembers(got.All())); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLargeSetIntersection(t *testing.T) {
	env, a, b := testenv.New(1), new(Set), new(Set)
	for i := range 30_000 {
		[]*Set{a, b, b}[i%3].Add(env, fmt.Append(nil, "m", env.Rand.IntN(40_000)))
	}
	want := slices.DeleteFunc(setMembers(a.All()), func(m string) bool { return !b.Has([]byte(m)) })
	if got := setMembers(Intersection([]*Set{b, a})); len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("%d members, want %d in the smaller set's order", len(got), len(want))
	}
}

func BenchmarkSetIntersection(b *testing.B) {
	env, sets := testenv.New(1), []*Set{{}, {}}
	for i := range 40_000 {
		sets[i%2].Add(env, fmt.Append(nil, "m", env.Rand.IntN(200_000)))
	}
	for b.Loop() {
		for range Intersection(sets) {
		}
	}
}

func TestUnionOfLargeSetsSharesNothing(t *testing.T) {
	env := &datatypes.Env{Rand: rand.New(rand.NewPCG(9, 9))}
	member := func(i int) []byte { return []byte(strings.Repeat("x", i%1000/999*2000) + strconv.Itoa(i)) }
	source := new(Set)
	for i := range 5000 {
		source.Add(env, member(i))
	}
	union := Unite(env, []*Set{nil, source, source})
	for i := range 5000 {
		source.Remove(member(i))
		source.Add(env, member(i+5000))
	}
	for i := range 10_000 {
		if union.Has(member(i)) != (i < 5000) {
			t.Fatalf("member %d followed its source", i)
		}
	}
}

func TestIntsetSearch(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 8))
	for _, shift := range []int{50, 34, 0} {
		var ints intset
		var model []int64
		for range 300 {
			v := int64(r.Uint64()) >> shift
			if len(model) > 0 && r.IntN(3) == 0 {
				v = model[r.IntN(len(model))]
			}
			want, there := slices.BinarySearch(model, v)
			if got, found := ints.search(v); got != want || found != there {
				t.Fatalf("%d is at %d (%v) in %v", v, got, found, model)
			} else if !found {
				ints, model = ints.insert(got, v), slices.Insert(model, got, v)
			}
		}
	}
}

func TestSetsOfDifferentServersIntersect(t *testing.T) {
	var sets []*Set
	for secret := range 2 {
		env, s := &datatypes.Env{Rand: rand.New(rand.NewPCG(1, 2)), Secret: uint32(secret)}, new(Set)
		for i := range 1000 {
			s.Add(env, fmt.Append(nil, "m", 500*secret+i))
		}
		sets = append(sets, s)
	}
	if n := Intersect(&datatypes.Env{Rand: rand.New(rand.NewPCG(1, 2))}, sets).Len(); n != 500 {
		t.Errorf("%d members are in both, want 500", n)
	}
}
