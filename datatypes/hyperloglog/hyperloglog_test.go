package hyperloglog

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestHyperLogLogChecksItself(t *testing.T) {
	if err := SelfTest(rand.New(rand.NewPCG(1, 1))); err != nil {
		t.Error(err)
	}
}

func hyperLogLogOf(t *testing.T, from, to, maxSparse int) HyperLogLog {
	t.Helper()
	h := AppendEmpty(nil)
	for i := from; i < to; i++ {
		if _, err := h.Add(maxSparse, []byte(strconv.Itoa(i))); err != nil {
			t.Fatal(err)
		}
	}
	return h
}

func TestHyperLogLogMergeIsUnion(t *testing.T) {
	for _, n := range []int{10, 1000, 9000} {
		for _, maxSparse := range []int{0, 3000, 1 << 20} {
			a, b := hyperLogLogOf(t, 0, n/2, maxSparse), hyperLogLogOf(t, n/3, n, maxSparse)
			var merged, stored, want Registers
			if err := errors.Join(merged.Merge(a), merged.Merge(b), a.Store(&merged, maxSparse)); err != nil {
				t.Fatal(err)
			}
			count, err := a.Count()
			if err = errors.Join(err, stored.Merge(a), want.Merge(hyperLogLogOf(t, 0, n, 0))); err != nil || stored != want || count != want.Count() {
				t.Errorf("%d elements, sparse up to %d: counted %d, want %d, error %v", n, maxSparse, count, want.Count(), err)
			}
		}
	}
}

func TestHyperLogLogNoticesDamage(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		h := hyperLogLogOf(t, 0, 20, 3000)
		if r.IntN(2) == 0 {
			h = h[:hllHeader+r.IntN(len(h)-hllHeader)]
		} else {
			h = append(h, byte(r.Uint32()))
		}
		// An addition need not read as far as the damage, but must not hide it.
		_, addErr := h.Add(r.IntN(200), []byte{byte(r.Uint32())})
		if _, err := h.Count(); !errors.Is(err, ErrCorrupt) {
			t.Fatalf("%q counts with error %v, after adding with error %v", h, err, addErr)
		}
	}
}

func TestHyperLogLogDensePassesAgainstSingleRegisters(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for round := range 200 {
		var a, b, want Registers
		var tally hllTally
		most, highOneIn, differOneIn := 1+r.IntN(32), 1<<r.IntN(30), 1<<r.IntN(15)
		draw := func() byte {
			if r.IntN(highOneIn) == 0 {
				return byte(r.IntN(64))
			}
			return byte(r.IntN(most))
		}
		for i := range hllRegisters {
			x := draw()
			y := byte(r.IntN(int(x) + 1))
			if r.IntN(differOneIn) == 0 {
				y = draw()
			}
			a.raise(i, x)
			b.raise(i, y)
			want.raise(i, max(x, y))
			tally[max(x, y)]++
		}
		if a.mergeDense(&b); a != want || a.Count() != tally.estimate() {
			t.Fatalf("round %d: merged right: %v; counted %d, want %d", round, a == want, a.Count(), tally.estimate())
		}
	}
}

func TestHyperLogLogSkipsToTheStartOfARun(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	for range 3000 {
		h, starts := AppendEmpty(nil)[:hllHeader], []sparseCursor(nil)
		for first, longest := 0, 1<<(1+r.IntN(10)); first < hllRegisters && len(starts) < 200; {
			value, length := byte(0), 1+r.IntN(longest)
			if r.IntN(3) == 0 {
				value, length = byte(1+r.IntN(maxSparseValue)), 1+r.IntN(maxValueRun)
			}
			starts = append(starts, sparseCursor{len(h), first})
			h, first = appendRun(h, value, length), first+length
		}
		target := r.IntN(len(starts))
		got := slices.Index(starts, h.skipRuns(starts[0], starts[target].first))
		if got < 0 || len(h) > 2*fewRuns && got < target-17 || got > max(target-2, 0) {
			t.Fatalf("looking for run %d of %x, stopped at run %d", target, h, got)
		}
	}
}

func TestHyperLogLogAddsABatchAsItWouldOneByOne(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for round := range 40 {
		maxSparse := []int{3000, 1 << 20}[round%2]
		batched, single := AppendEmpty(nil), AppendEmpty(nil)
		for range 3 {
			elements, want := make([][]byte, r.IntN(1<<r.IntN(15))), 0
			for i := range elements {
				elements[i] = strconv.AppendInt(nil, r.Int64N(50_000), 10)
				changes, err := single.Add(maxSparse, elements[i])
				if err != nil {
					t.Fatal(err)
				}
				want += changes
			}
			if got, err := batched.Add(maxSparse, elements...); got != want || err != nil || !slices.Equal(batched, single) {
				t.Fatalf("round %d: %d changes, want %d; error %v; same bytes: %v", round, got, want, err, slices.Equal(batched, single))
			}
		}
	}
}
