package set

import (
	"fmt"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/internal/testenv"
)

// randomOperand is of integers of any width, and at times of some words too.
func randomOperand(env *datatypes.Env) *Set {
	r, s := env.Rand, new(Set)
	wide, words := r.IntN(3) == 0, r.IntN(3) == 0
	for range 1 + r.IntN(1<<r.IntN(8)) {
		member := fmt.Sprint(r.IntN(120) - 20)
		if wide && r.IntN(10) == 0 {
			member = fmt.Sprint(int64(r.IntN(3)-1) << (20 * r.IntN(3)))
		} else if words && r.IntN(4) == 0 {
			member += "x"
		}
		s.Add(env, []byte(member))
	}
	return s
}

func TestAlgebraAgainstOneMemberAtATime(t *testing.T) {
	for seed := range uint64(1500) {
		env := testenv.New(seed)
		env.SetMaxIntsetEntries, env.SetMaxListpackEntries = 60, 50
		sets, allInts := make([]*Set, 1+env.Rand.IntN(4)), true
		union, common, rest := new(Set), new(Set), new(Set)
		for i := range sets {
			sets[i] = randomOperand(env)
			allInts = allInts && sets[i].holdsInts()
			for member := range sets[i].All() {
				union.Add(env, member)
			}
		}
		for member := range sets[0].All() {
			if !slices.ContainsFunc(sets, func(s *Set) bool { return !s.Has(member) }) {
				common.Add(env, member)
			}
			if !slices.ContainsFunc(sets[1:], func(s *Set) bool { return s.Has(member) }) {
				rest.Add(env, member)
			}
		}
		members := func(s *Set) []string { return slices.Sorted(slices.Values(setMembers(s.All()))) }
		check := func(name string, got, want *Set, sameForm bool) {
			if !slices.Equal(members(got), members(want)) || sameForm && (got.Encoding() != want.Encoding() || !slices.Equal(got.small, want.small)) {
				t.Fatalf("seed %d: the %s is %s %v, want %s %v", seed, name, got.Encoding(), members(got), want.Encoding(), members(want))
			}
		}
		check("union", Unite(env, sets), union, allInts)
		check("difference", Subtract(env, sets), rest, allInts && len(sets) <= 2)
		check("intersection", Intersect(env, sets), common, allInts)
		if got := setMembers(Intersection(sets)); !slices.Equal(slices.Sorted(slices.Values(got)), members(common)) {
			t.Fatalf("seed %d: %v are in all, want %v", seed, got, members(common))
		}
	}
}
