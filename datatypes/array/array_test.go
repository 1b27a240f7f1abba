package array

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

type arrayModel map[uint64]string

func (m arrayModel) between(from, to uint64) (out []string) {
	for _, i := range slices.Sorted(maps.Keys(m)) {
		if min(from, to) <= i && i <= max(from, to) {
			out = append(out, fmt.Sprint(i, "=", m[i]))
		}
	}
	if from > to {
		slices.Reverse(out)
	}
	return out
}

func arrayBetween(a *Array, from, to uint64) (out []string) {
	for i, value := range a.Range(from, to) {
		out = append(out, fmt.Sprint(i, "=", string(value)))
	}
	return out
}

func arrayValues(a *Array, from, to uint64) (out []string) {
	for run, text := range a.Values(from, to) {
		if run == nil {
			out = append(out, string(text))
		}
		for _, n := range run {
			out = append(out, fmt.Sprint(n))
		}
	}
	return out
}

func checkArray(t *testing.T, a *Array, m arrayModel) {
	t.Helper()
	if got, want := arrayBetween(a, 0, MaxIndex), m.between(0, MaxIndex); !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	var span uint64
	for i := range m {
		span = max(span, i+1)
	}
	size, sliced := 0, 0
	for nodes := []*arrayNode{a.root}; len(nodes) > 0 && a.root != nil; nodes = nodes[1:] {
		size += nodes[0].size()
		nodes = append(nodes, nodes[0].children...)
	}
	for shift := arraySlotBits; shift < 64; shift++ {
		inUse := map[uint64]bool{}
		for i := range m {
			inUse[i>>shift] = true
		}
		if got := a.SliceCount(1 << shift); got != len(inUse) {
			t.Fatalf("%d slices of 2^%d, want %d", got, shift, len(inUse))
		}
	}
	for s := range a.Slices(256) {
		sliced += s.Count
	}
	if a.Len() != len(m) || sliced != len(m) || a.Span() != span || a.bytes != size {
		t.Fatalf("len %d and %d, span %d, bytes %d; want %d, %d, %d", a.Len(), sliced, a.Span(), a.bytes, len(m), span, size)
	}
}

func TestArrayAgainstModel(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			index := func() uint64 {
				return []uint64{0, 1 << 40, MaxIndex - 299, 1 << r.IntN(64)}[r.IntN(4)] + r.Uint64N(300)
			}
			a, m := new(Array), arrayModel{}
			frozen := map[*Array]arrayModel{}
			for step := range 2500 {
				switch i, op := index(), r.IntN(100); {
				case op < 2:
					values, before := make([][]byte, min(r.Uint64N(150), MaxIndex-i+1)), len(m)
					for k := range values {
						values[k] = fmt.Append(nil, []string{"", "x"}[seed%2], step+k)
						m[i+uint64(k)] = string(values[k])
					}
					if got := a.Set(i, values...); got != len(m)-before {
						t.Fatalf("step %d: Set(%d) of %d added %d", step, i, len(values), got)
					}
				case op < 70:
					value := strings.Repeat(string(rune('a'+step%26)), r.IntN(1+r.IntN(2*arrayInlineMax)))
					if r.Uint64N(3) < seed {
						value = fmt.Sprint(int64(r.Uint64()) >> r.IntN(64))
					}
					_, used := m[i]
					if m[i] = value; (a.Set(i, []byte(value)) == 1) == used {
						t.Fatalf("step %d: Set(%d) with used = %v", step, i, used)
					}
				case op < 80:
					hi := i + min(r.Uint64N(1+r.Uint64N(1+r.Uint64N(150))), MaxIndex-i)
					if r.IntN(50) == 0 {
						hi = max(i, index())
					}
					want := len(m.between(i, hi))
					maps.DeleteFunc(m, func(k uint64, _ string) bool { return i <= k && k <= hi })
					if got := a.Delete(i, hi); got != want {
						t.Fatalf("step %d: Delete(%d, %d) = %d, want %d", step, i, hi, got, want)
					}
				case op < 94:
					want, used := m[i]
					if got, ok := a.Get(i, new(Digits)); ok != used || string(got) != want {
						t.Fatalf("step %d: Get(%d) = %q, want %q", step, i, got, want)
					}
				case op < 99:
					to := index()
					want := m.between(i, to)
					if got := arrayBetween(a, i, to); !slices.Equal(got, want) || a.Count(min(i, to), max(i, to)) != len(want) {
						t.Fatalf("step %d: Range(%d, %d) = %q, want %q", step, i, to, got, want)
					}
					if got := arrayValues(a, i, to); !slices.EqualFunc(got, want, func(g, w string) bool { return strings.HasSuffix(w, "="+g) }) {
						t.Fatalf("step %d: Values(%d, %d) = %q, want %q", step, i, to, got, want)
					}
				default:
					frozen[a] = maps.Clone(m)
					a = a.Fork().(*Array)
				}
			}
			frozen[a] = m
			for a, m := range frozen {
				checkArray(t, a, m)
			}
		})
	}
}

func TestArrayFitRing(t *testing.T) {
	for _, c := range []struct {
		slots      string // a dot is a gap
		next, size uint64
		want       string
		wantNext   uint64
	}{
		{"fgcde", 2, 5, "fgcde", 2},
		{"fgcde", 2, 3, "efg", 3},
		{"fgcde", 2, 8, "cdefg", 5},
		{"fgc.e", 2, 8, "efg", 3},
		{"f.cde", 2, 3, "", 0},
		{"abcde", 0, 3, "cde", 3},
		{"abc", 9, 5, "abc", 9},
	} {
		model := func(slots string) arrayModel {
			m := arrayModel{}
			for i, letter := range slots {
				if letter != '.' {
					m[uint64(i)] = string(letter)
				}
			}
			return m
		}
		a := &Array{Next: c.next}
		for i, value := range model(c.slots) {
			a.Set(i, []byte(value))
		}
		a.FitRing(c.size)
		if checkArray(t, a, model(c.want)); a.Next != c.wantNext {
			t.Errorf("%+v: Next = %d", c, a.Next)
		}
	}
}

func BenchmarkArraySet(b *testing.B) {
	a, value := new(Array), []byte("a small value")
	for i := uint64(0); b.Loop(); i++ {
		a.Set(i*7919%100_000, value)
	}
}
