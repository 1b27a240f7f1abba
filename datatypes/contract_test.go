package datatypes_test

import (
	"bytes"
	"fmt"
	"iter"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/array"
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/datatypes/internal/testenv"
	"github.com/understudy-db/understudy/datatypes/list"
	"github.com/understudy-db/understudy/datatypes/packed"
	"github.com/understudy-db/understudy/datatypes/radix"
	"github.com/understudy-db/understudy/datatypes/set"
	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/datatypes/zset"
)

// These tests hold every collection, in each of its forms, to what all of them promise.

// A specimen is a kind of collection, and how to add and remove its element i.
type specimen struct {
	name        string
	empty       func() datatypes.Value
	add, remove func(env *datatypes.Env, v datatypes.Value, i int)
}

func specimenOf[T any, P interface {
	*T
	datatypes.Value
}](name string, add, remove func(*datatypes.Env, P, int)) specimen {
	return specimen{name, func() datatypes.Value { return P(new(T)) },
		func(env *datatypes.Env, v datatypes.Value, i int) { add(env, v.(P), i) }, func(env *datatypes.Env, v datatypes.Value, i int) { remove(env, v.(P), i) }}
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
		text, id := kind.text, func(i int) stream.ID { return stream.ID{Ms: uint64(i/3 + 1), Seq: uint64(i % 3)} }
		deleteField := func(_ *datatypes.Env, h *hash.Hash, i int) { h.Delete(text(i)) }
		all = append(all,
			specimenOf("list of "+kind.name,
				func(env *datatypes.Env, l *list.List, i int) { l.Push(env, list.Back, text(i)) },
				func(env *datatypes.Env, l *list.List, _ int) { l.Drop(env, list.Front, 1) }),
			specimenOf("set of "+kind.name,
				func(env *datatypes.Env, s *set.Set, i int) { s.Add(env, text(i)) },
				func(_ *datatypes.Env, s *set.Set, i int) { s.Remove(text(i)) }),
			specimenOf("hash of "+kind.name, func(env *datatypes.Env, h *hash.Hash, i int) { h.Set(env, text(i), text(i+1)) }, deleteField),
			specimenOf("expiring hash of "+kind.name, func(env *datatypes.Env, h *hash.Hash, i int) {
				h.Set(env, text(i), text(i+1))
				h.SetDeadline(text(i), int64(1000+i%5))
			}, deleteField),
			specimenOf("sorted set of "+kind.name,
				func(env *datatypes.Env, z *zset.Set, i int) { z.Set(env, text(i), float64(i*i%101)/4) },
				func(_ *datatypes.Env, z *zset.Set, i int) { z.Remove(text(i)) }),
			specimenOf("array of "+kind.name,
				func(_ *datatypes.Env, a *array.Array, i int) { a.Set(uint64(i+i/50*300), text(i)) },
				func(_ *datatypes.Env, a *array.Array, i int) { a.Delete(uint64(i+i/50*300), uint64(i+i/50*300)) }),
			specimenOf("stream of "+kind.name, func(env *datatypes.Env, s *stream.Stream, i int) {
				s.Add(env, id(i), [][]byte{[]byte("f"), text(i), text(i % 2), nil})
				name := []byte{'g', byte(i % 3)}
				s.CreateGroup(name, stream.ID{}, 0)
				g := s.Edit(s.Group(name))
				if c, _ := g.Join([]byte{'c', byte(i % 4)}, 1); i%2 == 0 {
					g.Deliver(id(i), c, int64(i), 1)
				} else {
					g.Release(id(i), 1)
				}
			}, func(_ *datatypes.Env, s *stream.Stream, i int) { s.Delete(id(i)); s.DropRefs(id(i)) }),
		)
	}
	return all
}

func (s specimen) with(env *datatypes.Env, n int) datatypes.Value {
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

func spelledElements(v datatypes.Value) (all []string) {
	for words := range v.Elements {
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
func walksOf(env *datatypes.Env, v datatypes.Value) (whole, others []walk) {
	n, r := v.Len(), env.Rand
	whole = append(whole, walkOf(v.Elements))
	switch v := v.(type) {
	case *list.List:
		whole = append(whole, walkOf(v.All()), walkOf2(v.From(list.Front)), walkOf2(v.From(list.Back)))
	case *set.Set:
		twin := set.Unite(env, []*set.Set{v})
		whole = append(whole, walkOf(v.All()), walkOf(v.Sample(r, n)), walkOf(set.Intersection([]*set.Set{v, twin})), walkOf(set.Intersection([]*set.Set{v})),
			walkOf2(zset.Intersection([]zset.Input{{Plain: v}, {Plain: twin}}, zset.AggregateSum)))
		others = append(others, walkOf(v.Sample(r, n/2)), walkOf(v.Sample(r, n/20+1)))
		if v.MemberTable() != nil {
			whole = append(whole, walkOf2(v.ToSave), walkOf2(v.MemberTable().Stored()))
		}
	case *hash.Hash:
		whole = append(whole, walkOf2(v.All()), walkOf2(v.ToSave), walkOf2(v.Sample(r, n+1)), walkOf2(v.Draws(r, n)))
	case *zset.Set:
		builder := zset.Unite(env, []zset.Input{{Sorted: v}}, zset.AggregateSum)
		whole = append(whole, walkOf2(v.All()), walkOf2(v.Range(0, n, true)), walkOf2(v.Unordered()), walkOf2(v.Sample(r, n)), walkOf2(builder.Sorted()),
			walkOf2(zset.Intersection([]zset.Input{{Sorted: v}, {Sorted: v}}, zset.AggregateMin)), walkOf(radix.Arranged(make([]int, n), radix.Unsorted(n))))
		others = append(others, walkOf2(v.Sample(r, n/2)), walkOf2(v.Sample(r, n/20+1)))
	case *array.Array:
		whole = append(whole, walkOf2(v.All()), walkOf2(v.Range(array.MaxIndex, 0)))
		others = append(others, walkOf2(v.Values(0, array.MaxIndex)), walkOf2(v.Values(array.MaxIndex, 0)), walkOf(v.Slices(64)))
	case *stream.Stream:
		g := v.Edit(v.Group([]byte("g\x00")))
		c := g.Consumer([]byte("c\x00"))
		last, _ := v.Last()
		whole = append(whole, walkOf(v.Range(stream.ID{}, stream.MaxID())), walkOf(v.ReverseRange(stream.ID{}, stream.MaxID())))
		others = append(others, walkOf(v.Blocks()), walkOf(slices.Collect(v.Blocks())[0].Entries()), walkOf2(last.Fields()), walkOf(v.Groups()), walkOf(g.Consumers()),
			walkOf(g.PendingFrom(stream.ID{}, nil)), walkOf(g.PendingFrom(stream.ID{}, c)), walkOf(c.PendingIDs), walkOf(g.Released()), walkOf(g.Oldest()))
	}
	return whole, others
}

func TestIteratorsStopWhenTold(t *testing.T) {
	steps := func(w walk, limit int) (n int) {
		w(func() bool { n++; return n != limit })
		return n
	}
	forEachSpecimen(t, []int{6, 70, 2100}, func(t *testing.T, s specimen, n int) {
		env := testenv.New(1)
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
		env := testenv.New(1)
		frozen := s.with(env, n)
		want, size, encoding := spelledElements(frozen), frozen.Size(), frozen.Encoding()
		grown, emptied := frozen.Fork(), frozen.Fork()
		if !slices.Equal(spelledElements(grown), want) || grown.Encoding() != encoding || grown.Type() != frozen.Type() {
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
		env, before := testenv.New(1), liveHeap()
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
		v := s.with(testenv.New(1), n)
		if v.Size() < n {
			t.Errorf("Size is %d", v.Size())
		}
		if p, ok := v.(datatypes.Packer); ok {
			if b, small := p.Packed(); small {
				other := s.with(testenv.New(1), 600).(datatypes.Packer)
				if other.Unpack(bytes.Clone(b)); !slices.Equal(spelledElements(other), spelledElements(v)) || other.Encoding() != v.Encoding() || other.Size() != len(b) {
					t.Errorf("unpacked as the %s %q of size %d", other.Encoding(), spelledElements(other), other.Size())
				}
			}
		}
	})
}

// drawsOf returns the ways to draw from v, each of which gives distinct elements as Elements spells them.
func drawsOf(env *datatypes.Env, v datatypes.Value) (draws []func(n int) []string) {
	r := env.Rand
	pairs := func(seq iter.Seq2[[]byte, []byte]) (all []string) {
		for field, value := range seq {
			all = append(all, string(field)+" "+string(value))
		}
		return all
	}
	switch v := v.(type) {
	case *set.Set:
		return append(draws,
			func(n int) (all []string) {
				for member := range v.Sample(r, n) {
					all = append(all, string(member))
				}
				return all
			},
			func(int) []string { return []string{string(v.AppendRandom(nil, r))} },
			func(n int) (popped []string) {
				v.Fork().(*set.Set).Pop(env, n, func(m []byte) { popped = append(popped, string(m)) })
				return popped
			})
	case *hash.Hash:
		return append(draws,
			func(n int) []string { return pairs(v.Sample(r, n)) },
			func(n int) []string { return pairs(v.Draws(r, n))[n-1:] })
	case *zset.Set:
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
			env := testenv.New(1)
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
		v, seen, calls := s.with(testenv.New(1), n), []string(nil), 0
		note := func(words ...string) { seen = append(seen, strings.Join(words, " ")) }
		for cursor := uint64(0); calls == 0 || cursor != 0; calls++ {
			switch v := v.(type) {
			case *set.Set:
				cursor = v.Scan(cursor, 100, func(m []byte) { note(string(m)) })
			case *hash.Hash:
				cursor = v.Scan(cursor, 100, func(f, value []byte) { note(string(f), string(value)) })
			case *zset.Set:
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

func TestLoadingBuildsWhatPlainAdditionsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	env := &datatypes.Env{
		Rand: random, SetMaxListpackEntries: 200, SetMaxListpackValue: 300, HashMaxListpackEntries: 200,
		HashMaxListpackValue: 300, ZsetMaxListpackEntries: 200, ZsetMaxListpackValue: 300,
	}
	var a [3]packed.Filter
	for round := range 100 {
		var h, plainHash hash.Hash
		var s, plainSet set.Set
		var z, plainZset zset.Set
		for i := range a {
			a[i].Reset()
		}
		for range random.IntN(300) {
			n := random.IntN(500)
			name, score := fmt.Appendf(nil, "m%0*d", n*round/150, n), float64(random.IntN(50))
			if h.Load(env, &a[0], name, name[1:]) != plainHash.Set(env, name, name[1:]) ||
				s.Load(env, &a[1], name) != plainSet.Add(env, name) ||
				z.Load(env, &a[2], name, score) != plainZset.Set(env, name, score) {
				t.Fatalf("round %d: they disagree on whether %s is new", round, name)
			}
		}
		for _, pair := range [][2]datatypes.Packer{{&h, &plainHash}, {&s, &plainSet}, {&z, &plainZset}} {
			got, _ := pair[0].Packed()
			want, _ := pair[1].Packed()
			if !bytes.Equal(got, want) || pair[0].Len() != pair[1].Len() || pair[0].Encoding() != pair[1].Encoding() {
				t.Fatalf("round %d: the %vs differ", round, pair[0].Type())
			}
		}
	}
}

func TestElementsSpellsEveryKind(t *testing.T) {
	want := []string{`["0" "7"]`, `["0" "7"]`, `["0 7" "7 14"]`, `["0 7" "7 14"]`, `["0 0" "7 0.25"]`, `["0 0" "1 7"]`, `["1-0 f 0 0 " "1-1 f 7 7 "]`}
	for i, s := range specimens()[:len(want)] {
		if got := fmt.Sprintf("%q", slices.Sorted(slices.Values(spelledElements(s.with(testenv.New(1), 2))))); got != want[i] {
			t.Errorf("%s: got %s", s.name, got)
		}
	}
}
