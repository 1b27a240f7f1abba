package zset

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
)

type scored struct {
	member string
	score  float64
}

func compareScored(a, b scored) int {
	return cmp.Or(cmp.Compare(a.score, b.score), strings.Compare(a.member, b.member))
}

func collectScored(seq iter.Seq2[[]byte, float64]) (all []scored) {
	for member, score := range seq {
		all = append(all, scored{string(member), score})
	}
	return all
}

func sortedSetEnv(seed uint64, entries int) *datatypes.Env {
	return &datatypes.Env{Rand: rand.New(rand.NewPCG(seed, 7)), ZsetMaxListpackEntries: entries, ZsetMaxListpackValue: 2000}
}

func checkSortedSet(t *testing.T, z *Set, model []scored) {
	t.Helper()
	unordered := collectScored(z.Unordered())
	slices.SortFunc(unordered, compareScored)
	if z.Len() != len(model) || !slices.Equal(collectScored(z.All()), model) || !slices.Equal(unordered, model) {
		t.Fatalf("sorted set of %d differs from its model of %d", z.Len(), len(model))
	}
	for want, e := range model {
		if rank, score, found := z.Rank([]byte(e.member)); rank != want || score != e.score || !found {
			t.Fatalf("Rank(%q) = %d, %v, %v, want %d, %v", e.member, rank, score, found, want, e.score)
		}
	}
	if z.large != nil {
		if err := z.large.Check(); err != nil {
			t.Fatal(err)
		}
	}
}

// A sortedSetTrial applies the same random steps to a sorted set and to a sorted slice.
type sortedSetTrial struct {
	*testing.T
	env     *datatypes.Env
	z       *Set
	model   []scored
	scores  map[string]float64
	members int
	score   func(*rand.Rand) float64
}

func (s *sortedSetTrial) change(growing bool) {
	r := s.env.Rand
	id := r.IntN(s.members)
	member := strconv.Itoa(id)
	if id%97 == 0 {
		member += strings.Repeat("x", 1500)
	}
	old, had := s.scores[member]
	if score, found := s.z.Score([]byte(member)); found != had || score != old {
		s.Fatalf("Score(%q) = %v, %v, want %v, %v", member, score, found, old, had)
	}
	if had {
		i, _ := slices.BinarySearchFunc(s.model, scored{member, old}, compareScored)
		s.model = slices.Delete(s.model, i, i+1)
		delete(s.scores, member)
	}
	if growing == (r.IntN(10) == 0) {
		if s.z.Remove([]byte(member)) != had {
			s.Fatalf("Remove(%q) is not %v", member, had)
		}
		return
	}
	e := scored{member, s.score(r)}
	if s.z.Set(s.env, []byte(member), e.score) == had {
		s.Fatalf("Set(%q) is %v", member, had)
	}
	i, _ := slices.BinarySearchFunc(s.model, e, compareScored)
	s.model, s.scores[member] = slices.Insert(s.model, i, e), e.score
}

func (s *sortedSetTrial) ranges(removing bool) {
	r := s.env.Rand
	from := r.IntN(len(s.model) + 1)
	to := from + r.IntN(len(s.model)-from+1)>>r.IntN(8)
	backward := collectScored(s.z.Range(from, to, true))
	slices.Reverse(backward)
	if want := s.model[from:to]; !slices.Equal(collectScored(s.z.Range(from, to, false)), want) || !slices.Equal(backward, want) {
		s.Fatalf("Range(%d, %d) differs", from, to)
	}
	low, high := ScoreBound{s.score(r), r.IntN(2) == 0}, ScoreBound{s.score(r), r.IntN(2) == 0}
	want := slices.DeleteFunc(slices.Clone(s.model), func(e scored) bool {
		return e.score < low.Score || e.score > high.Score || low.Exclusive && e.score == low.Score || high.Exclusive && e.score == high.Score
	})
	if i, j := s.z.ScoreRanks(low, high); !slices.Equal(s.model[i:j], want) {
		s.Fatalf("ScoreRanks(%v, %v) = %d, %d", low, high, i, j)
	}
	if removing {
		s.z.RemoveRange(from, to)
		for _, e := range s.model[from:to] {
			delete(s.scores, e.member)
		}
		s.model = slices.Delete(s.model, from, to)
	}
}

func TestSortedSetAgainstSlice(t *testing.T) {
	clock := 0.0
	for name, score := range map[string]func(*rand.Rand) float64{
		"spread":       func(r *rand.Rand) float64 { return r.NormFloat64() },
		"tied":         func(r *rand.Rand) float64 { return []float64{math.Inf(-1), -1, 0, 2.5, math.Inf(1)}[r.IntN(5)] },
		"whole or not": func(r *rand.Rand) float64 { return float64(r.IntN(3)-1)*math.MaxInt32 + float64(r.IntN(9)-4)/2 },
		"rising":       func(*rand.Rand) float64 { clock++; return clock },
		"falling":      func(*rand.Rand) float64 { clock++; return -clock },
	} {
		for seed, members := range []int{100, 400, 8000} {
			t.Run(fmt.Sprint(name, " seed ", seed), func(t *testing.T) {
				s := sortedSetTrial{t, sortedSetEnv(uint64(seed), 128), new(Set), nil, map[string]float64{}, members, score}
				frozen := map[*Set][]scored{}
				for step := range 4 * members {
					growing := step/members != 2
					if s.change(growing); step%(members/50) == 0 {
						s.ranges(!growing)
					}
					if step%(members/3) == 0 {
						frozen[s.z] = slices.Clone(s.model)
						sibling := s.z.Fork().(*Set)
						s.z = s.z.Fork().(*Set)
						sibling.RemoveRange(0, sibling.Len())
						sibling.Set(s.env, []byte("only"), 1)
						frozen[sibling] = []scored{{"only", 1}}
					}
				}
				frozen[s.z] = s.model
				for z, model := range frozen {
					checkSortedSet(t, z, model)
				}
			})
		}
	}
}

func TestLargeSortedSetKeepsTheSignOfZero(t *testing.T) {
	env, z, _ := rankingOf(500)
	z.Set(env, []byte("m"), math.Copysign(0, -1))
	if score, _ := z.Score([]byte("m")); !math.Signbit(score) {
		t.Errorf("the score is %v, want -0", score)
	}
}

func TestSortedSetLexRanks(t *testing.T) {
	for _, entries := range []int{0, 1000} {
		env, z := sortedSetEnv(1, entries), new(Set)
		for i := range 300 {
			z.Set(env, fmt.Appendf(nil, "%03d", 2*i), 0)
		}
		bound := func() (LexBound, float64) {
			n := env.Rand.IntN(610)
			if n%20 < 2 {
				side := n%20*2 - 1
				return LexBound{Infinite: side}, math.Inf(side)
			}
			return LexBound{Member: fmt.Appendf(nil, "%03d", n), Exclusive: env.Rand.IntN(2) == 0}, float64(n)
		}
		for i := range 1000 {
			low, least := bound()
			high, most := bound()
			want := slices.DeleteFunc(collectScored(z.All()), func(e scored) bool {
				n, _ := strconv.ParseFloat(e.member, 64)
				return n < least || n > most || low.Exclusive && n == least || high.Exclusive && n == most
			})
			if from, to := z.LexRanks(low, high, i%2 == 0); !slices.Equal(collectScored(z.Range(from, to, false)), want) {
				t.Fatalf("%s: LexRanks(%v, %v) = %d, %d", z.Encoding(), low, high, from, to)
			}
		}
	}
}

func TestSortedSetBuilder(t *testing.T) {
	for n, encoding := range map[int]string{0: "listpack", 100: "listpack", 300: "skiplist", 20_000: "skiplist"} {
		env, sums := sortedSetEnv(2, 128), map[string]float64{}
		b := NewBuilder(env, n)
		for range n {
			member, score := strconv.Itoa(env.Rand.IntN(n)), float64(env.Rand.IntN(n)-n/2)/3
			b.Merge([]byte(member), score, func(old, score float64) float64 { return old + score })
			sums[member] += score
		}
		var model []scored
		for member, score := range sums {
			model = append(model, scored{member, score})
		}
		slices.SortFunc(model, compareScored)
		z := b.Build(env)
		if checkSortedSet(t, z, model); z.Encoding() != encoding {
			t.Errorf("%d members are a %s", z.Len(), z.Encoding())
		}
	}
}

func rankingOf(n int) (*datatypes.Env, *Set, [][]byte) {
	env, z, members := sortedSetEnv(3, 128), new(Set), make([][]byte, n)
	for i := range members {
		members[i] = fmt.Append(nil, "m", i)
		z.Set(env, members[i], float64(env.Rand.IntN(1e6)))
	}
	return env, z, members
}

func TestSortedSetMakesNoGarbage(t *testing.T) {
	for _, n := range []int{50, 5000} {
		env, z, members := rankingOf(n)
		if allocs := testing.AllocsPerRun(100, func() {
			z.Set(env, members[7], float64(env.Rand.IntN(1e6)))
			rank, _, _ := z.Rank(members[7])
			for range z.Range(0, rank, true) {
			}
			z.Remove(members[7])
		}); allocs != 0 {
			t.Errorf("%s: %v allocations", z.Encoding(), allocs)
		}
	}
}

func BenchmarkSortedSetRescoreAndRank(b *testing.B) {
	env, z, members := rankingOf(100_000)
	for b.Loop() {
		z.Set(env, members[env.Rand.IntN(len(members))], float64(env.Rand.IntN(1e6)))
		z.Rank(members[env.Rand.IntN(len(members))])
	}
}

func BenchmarkSortedSetBuild(b *testing.B) {
	env, z, _ := rankingOf(5000)
	for b.Loop() {
		builder := NewBuilder(env, z.Len())
		for member, score := range z.Unordered() {
			builder.Add(member, score)
		}
		builder.Build(env)
	}
}
