package datatypes

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// These tests hold every collection, in each of its forms, to what all of them promise.

func contractEnv() *Env {
	env := collectionEnv(1)
	env.ZsetMaxListpackEntries, env.ZsetMaxListpackValue, env.StreamNodeMaxEntries, env.StreamNodeMaxBytes = 128, 64, 100, 4096
	return env
}

// A specimen is a kind of collection, and how to add and remove its element i.
type specimen struct {
	name        string
	empty       func() Value
	add, remove func(env *Env, v Value, i int)
}

func specimenOf[T any, P interface {
	*T
	Value
}](name string, add, remove func(*Env, P, int)) specimen {
	return specimen{name, func() Value { return P(new(T)) },
		func(env *Env, v Value, i int) { add(env, v.(P), i) }, func(env *Env, v Value, i int) { remove(env, v.(P), i) }}
}

func specimens() (all []specimen) {
	for _, kind := range []struct {
		name string
		text func(int) []byte
	}{
		{"integers", func(i int) []byte { return fmt.Append(nil, i*7) }},
		{"words", func(i int) []byte { return fmt.Appendf(nil, "word:%015d", i) }},
		{"mixed", func(i int) []byte {
			return fmt.Append(bytes.Repeat([]byte("x"), []int{0, 300, 9, 40, 2, 1500, 1}[i%7]), i)
		}},
	} {
		text, id := kind.text, func(i int) StreamID { return StreamID{uint64(i/3 + 1), uint64(i % 3)} }
		deleteField := func(_ *Env, h *Hash, i int) { h.Delete(text(i)) }
		all = append(all,
			specimenOf("list of "+kind.name,
				func(env *Env, l *List, i int) { l.Push(env, Back, text(i)) },
				func(env *Env, l *List, _ int) { l.Drop(env, Front, 1) }),
			specimenOf("set of "+kind.name,
				func(env *Env, s *Set, i int) { s.Add(env, text(i)) },
				func(_ *Env, s *Set, i int) { s.Remove(text(i)) }),
			specimenOf("hash of "+kind.name, func(env *Env, h *Hash, i int) { h.Set(env, text(i), text(i+1)) }, deleteField),
			specimenOf("expiring hash of "+kind.name, func(env *Env, h *Hash, i int) {
				h.Set(env, text(i), text(i+1))
				h.SetDeadline(text(i), int64(1000+i%5))
			}, deleteField),
			specimenOf("sorted set of "+kind.name,
				func(env *Env, z *SortedSet, i int) { z.Set(env, text(i), float64(i*i%101)/4) },
				func(_ *Env, z *SortedSet, i int) { z.Remove(text(i)) }),
			specimenOf("array of "+kind.name,
				func(_ *Env, a *Array, i int) { a.Set(uint64(i+i/50*300), text(i)) },
				func(_ *Env, a *Array, i int) { a.Delete(uint64(i+i/50*300), uint64(i+i/50*300)) }),
			specimenOf("stream of "+kind.name, func(env *Env, s *Stream, i int) {
				s.Add(env, id(i), [][]byte{[]byte("f"), text(i), text(i % 2), nil})
				name := []byte{'g', byte(i % 3)}
				s.CreateGroup(name, StreamID{}, 0)
				g := s.Edit(s.Group(name))
				if c, _ := g.Join([]byte{'c', byte(i % 4)}, 1); i%2 == 0 {
					g.Deliver(id(i), c, int64(i), 1)
				} else {
					g.Release(id(i), 1)
				}
			}, func(_ *Env, s *Stream, i int) { s.Delete(id(i)); s.DropRefs(id(i)) }),
		)
	}
	return all
}

func (s specimen) with(env *Env, n int) Value {
	v := s.empty()
	for i := range n {
		s.add(env, v, i)
	}
	return v
}

func forEachSpecimen(t *testing.T, sizes []int, test func(t *testing.T, s specimen, n int)) {
	for _, s := range specimens() {
		for _, n := range sizes {
			t.Run(fmt.Sprint(s.name, " ", n), func(t *testing.T) { test(t, s, n) })
		}
	}
}

func spelledElements(v Value) (all []string) {
	for words := range Elements(v) {
		all = append(all, string(bytes.Join(words, []byte(" "))))
	}
	return all
}

// A walk is an iterator without its values.
type walk func(yield func() bool)

func walkOf[T any](seq iter.Seq[T]) walk {
	return func(yield func() bool) { seq(func(T) bool { return yield() }) }
}

func walkOf2[K, V any](seq iter.Seq2[K, V]) walk {
	return func(yield func() bool) { seq(func(K, V) bool { return yield() }) }
}

// walksOf returns iterators with a step for each element, and others.
func walksOf(env *Env, v Value) (whole, others []walk) {
	n, r := v.Len(), env.Rand
	whole = append(whole, walkOf(Elements(v)))
	switch v := v.(type) {
	case *List:
		whole = append(whole, walkOf(v.All()), walkOf2(v.From(Front)), walkOf2(v.From(Back)))
	case *Set:
		twin := UniteSets(env, []*Set{v})
		whole = append(whole, walkOf(v.All()), walkOf(v.Sample(r, n)), walkOf(SetIntersection([]*Set{v, twin})), walkOf(SetIntersection([]*Set{v})),
			walkOf2(ScoredIntersection([]ScoredInput{{Plain: v}, {Plain: twin}}, AggregateSum)))
		others = append(others, walkOf(v.Sample(r, n/2)), walkOf(v.Sample(r, n/20+1)))
		if v.table != nil {
			whole = append(whole, walkOf2(v.ToSave), walkOf2(v.table.Stored()))
		}
	case *Hash:
		whole = append(whole, walkOf2(v.All()), walkOf2(v.ToSave), walkOf2(v.Sample(r, n+1)), walkOf2(v.Draws(r, n)))
	case *SortedSet:
		builder := UniteScored(env, []ScoredInput{{Sorted: v}}, AggregateSum)
		whole = append(whole, walkOf2(v.All()), walkOf2(v.Range(0, n, true)), walkOf2(v.Unordered()), walkOf2(v.Sample(r, n)), walkOf2(builder.Sorted()),
			walkOf2(ScoredIntersection([]ScoredInput{{Sorted: v}, {Sorted: v}}, AggregateMin)), walkOf(Arranged(make([]int, n), Unsorted(n))))
		others = append(others, walkOf2(v.Sample(r, n/2)), walkOf2(v.Sample(r, n/20+1)))
	case *Array:
		whole = append(whole, walkOf2(v.All()), walkOf2(v.Range(MaxArrayIndex, 0)))
		others = append(others, walkOf2(v.Values(0, MaxArrayIndex)), walkOf2(v.Values(MaxArrayIndex, 0)), walkOf(v.Slices(64)))
	case *Stream:
		g := v.Edit(v.Group([]byte("g\x00")))
		c := g.Consumer([]byte("c\x00"))
		last, _ := v.Last()
		whole = append(whole, walkOf(v.Range(StreamID{}, MaxStreamID())), walkOf(v.ReverseRange(StreamID{}, MaxStreamID())))
		others = append(others, walkOf(v.Blocks()), walkOf(v.head.Entries()), walkOf2(last.Fields()), walkOf(v.Groups()), walkOf(g.Consumers()),
			walkOf(g.PendingFrom(StreamID{}, nil)), walkOf(g.PendingFrom(StreamID{}, c)), walkOf(c.PendingIDs), walkOf(g.Released()), walkOf(g.Oldest()))
	}
	return whole, others
}

func TestIteratorsStopWhenTold(t *testing.T) {
	steps := func(w walk, limit int) (n int) {
		w(func() bool { n++; return n != limit })
		return n
	}
	forEachSpecimen(t, []int{6, 70, 2100}, func(t *testing.T, s specimen, n int) {
		env := contractEnv()
		whole, others := walksOf(env, s.with(env, n))
		for i, w := range slices.Concat(whole, others) {
			all := steps(w, 0)
			if all == 0 || i < len(whole) && all != n {
				t.Fatalf("iterator %d took %d steps", i, all)
			}
			for _, limit := range []int{1, all/2 + 1, all} {
				if got := steps(w, limit); got != limit {
					t.Errorf("iterator %d was told to stop after %d steps, and took %d", i, limit, got)
				}
			}
		}
	})
}

func TestForksShareNoChange(t *testing.T) {
	forEachSpecimen(t, []int{6, 70, 700}, func(t *testing.T, s specimen, n int) {
		env := contractEnv()
		frozen := s.with(env, n)
		want, size, encoding := spelledElements(frozen), frozen.Size(), frozen.Encoding()
		grown, emptied := frozen.Fork(), frozen.Fork()
		if !slices.Equal(spelledElements(grown), want) || grown.Encoding() != encoding || grown.Kind() != frozen.Kind() {
			t.Error("the fork differs")
		}
		for i := range n {
			s.add(env, grown, n+i)
			s.remove(env, emptied, i)
		}
		if !slices.Equal(spelledElements(frozen), want) || frozen.Size() != size {
			t.Error("the frozen value has changed")
		}
		got, want := spelledElements(grown), spelledElements(s.with(env, 2*n))
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) || emptied.Len()+len(spelledElements(emptied)) != 0 {
			t.Errorf("the forks have %d and %d elements", len(got), emptied.Len())
		}
	})
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // pools let go only at the second
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// Eviction and the memory budget go by Size, so it must follow what is really held, up and down.
func TestSizeFollowsTheHeap(t *testing.T) {
	forEachSpecimen(t, []int{12_000}, func(t *testing.T, s specimen, n int) {
		env, before := contractEnv(), liveHeap()
		v := s.with(env, n)
		full := v.Size()
		if held := liveHeap() - before; full < held*6/10 || full > held*15/10+(64<<10) {
			t.Errorf("Size is %d, and the heap grew by %d", full, held)
		}
		for i := range n - 10 {
			s.remove(env, v, i)
		}
		const spare = 80 << 10
		if held := liveHeap() - before; v.Size() <= 0 || v.Size() > full/20+spare/4 || held > full/20+spare {
			t.Errorf("with 10 elements left, Size is %d of %d, and the heap holds %d", v.Size(), full, held)
		}
		runtime.KeepAlive(v)
	})
}

func TestASmallValueIsItsPackedBytes(t *testing.T) {
	forEachSpecimen(t, []int{1, 4, 20}, func(t *testing.T, s specimen, n int) {
		v := s.with(contractEnv(), n)
		if v.Size() < n {
			t.Errorf("Size is %d", v.Size())
		}
		if p, ok := v.(Packer); ok {
			if b, small := p.Packed(); small {
				other := s.with(contractEnv(), 600).(Packer)
				if other.Unpack(bytes.Clone(b)); !slices.Equal(spelledElements(other), spelledElements(v)) || other.Encoding() != v.Encoding() || other.Size() != len(b) {
					t.Errorf("unpacked as the %s %q of size %d", other.Encoding(), spelledElements(other), other.Size())
				}
			}
		}
	})
}

// drawsOf returns the ways to draw from v, each of which gives distinct elements as Elements spells them.
func drawsOf(env *Env, v Value) (draws []func(n int) []string) {
	r := env.Rand
	pairs := func(seq iter.Seq2[[]byte, []byte]) (all []string) {
		for field, value := range seq {
			all = append(all, string(field)+" "+string(value))
		}
		return all
	}
	switch v := v.(type) {
	case *Set:
		return append(draws,
			func(n int) []string { return setMembers(v.Sample(r, n)) },
			func(int) []string { return []string{string(v.AppendRandom(nil, r))} },
			func(n int) (popped []string) {
				v.Fork().(*Set).Pop(env, n, func(m []byte) { popped = append(popped, string(m)) })
				return popped
			})
	case *Hash:
		return append(draws,
			func(n int) []string { return pairs(v.Sample(r, n)) },
			func(n int) []string { return pairs(v.Draws(r, n))[n-1:] })
	case *SortedSet:
		return append(draws, func(n int) (all []string) {
			for member, score := range v.Sample(r, n) {
				all = append(all, fmt.Sprint(string(member), " ", score))
			}
			return all
		})
	}
	return nil
}

func TestEveryElementIsDrawnAsOften(t *testing.T) {
	forEachSpecimen(t, []int{18}, func(t *testing.T, s specimen, total int) {
		const each = 200
		for _, limit := range []int{0, 128} {
			env := contractEnv()
			env.SetMaxIntsetEntries, env.SetMaxListpackEntries, env.HashMaxListpackEntries, env.ZsetMaxListpackEntries = limit, limit, limit, limit
			v := s.with(env, total)
			for way, draw := range drawsOf(env, v) {
				for _, n := range []int{1, 9, 16} {
					drawn := map[string]int{}
					for sum := 0; sum < each*total; {
						sample := slices.Sorted(slices.Values(draw(n)))
						if size := len(sample); size != n && way != 1 || len(slices.Compact(sample)) != size {
							t.Fatalf("%s, way %d: %d were drawn as %q", v.Encoding(), way, n, sample)
						}
						for _, element := range sample {
							drawn[element]++
							sum++
						}
					}
					for _, element := range spelledElements(v) {
						if got := drawn[element]; got < each*6/10 || got > each*14/10 || len(drawn) != total {
							t.Fatalf("%s, way %d, %d at a time: %.20q was drawn %d times", v.Encoding(), way, n, element, got)
						}
					}
				}
			}
		}
	})
}

func TestScanVisitsEachElementOnce(t *testing.T) {
	forEachSpecimen(t, []int{6, 3000}, func(t *testing.T, s specimen, n int) {
		v, seen, calls := s.with(contractEnv(), n), []string(nil), 0
		note := func(words ...string) { seen = append(seen, strings.Join(words, " ")) }
		for cursor := uint64(0); calls == 0 || cursor != 0; calls++ {
			switch v := v.(type) {
			case *Set:
				cursor = v.Scan(cursor, 100, func(m []byte) { note(string(m)) })
			case *Hash:
				cursor = v.Scan(cursor, 100, func(f, value []byte) { note(string(f), string(value)) })
			case *SortedSet:
				cursor = v.Scan(cursor, 100, func(m []byte, score float64) { note(string(m), fmt.Sprint(score)) })
			default:
				return
			}
		}
		if slices.Sort(seen); !slices.Equal(seen, slices.Sorted(slices.Values(spelledElements(v)))) || calls < n/200 || calls > n/50+1 {
			t.Errorf("%d calls visited %d elements", calls, len(seen))
		}
	})
}

func TestAlgebraAgainstMaps(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	for round := range 600 {
		env := contractEnv()
		env.SetMaxIntsetEntries, env.SetMaxListpackEntries, env.ZsetMaxListpackEntries = r.IntN(40), r.IntN(40), r.IntN(40)
		count, span := 1+r.IntN(5), 1+r.IntN(1<<r.IntN(8))
		sets, inputs, models := make([]*Set, count), make([]ScoredInput, count), make([]map[string]float64, count)
		for i := range count {
			sets[i], models[i] = new(Set), map[string]float64{}
			z, prefix, plain := new(SortedSet), []string{"", "", "m"}[r.IntN(3)], r.IntN(3) == 0
			for range r.IntN(1 + 3*span>>r.IntN(5)) {
				member, score := fmt.Append(nil, prefix[:r.IntN(len(prefix)+1)], r.IntN(span)*1000), float64(r.IntN(9))
				if plain {
					score = 1
				}
				sets[i].Add(env, member)
				z.Set(env, member, score)
				models[i][string(member)] = score
			}
			if inputs[i] = (ScoredInput{Sorted: z, Weight: float64(r.IntN(5) - 2)}); plain {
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
		check := func(name string, s *Set, b *SortedSetBuilder, want map[string]float64) {
			if got := slices.Sorted(slices.Values(setMembers(s.All()))); !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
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
			for _, z := range []*SortedSet{built, SortedSetOf(env, built.Len(), built.Unordered())} {
				if checkSortedSet(t, z, model); (z.large == nil) != (z.Len() <= env.ZsetMaxListpackEntries) {
					t.Fatalf("round %d: the %s is a %s of %d", round, name, z.Encoding(), z.Len())
				}
			}
		}
		check("union", UniteSets(env, slices.Clone(sets)), UniteScored(env, slices.Clone(inputs), aggregate), union)
		check("intersection", IntersectSets(env, slices.Clone(sets)), IntersectScored(env, slices.Clone(inputs), aggregate), common)
		check("difference", SubtractSets(env, slices.Clone(sets)), SubtractScored(env, slices.Clone(inputs)), rest)
	}
}
