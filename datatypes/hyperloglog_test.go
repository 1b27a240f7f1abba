package datatypes

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestHyperLogLogChecksItself(t *testing.T) {
	if err := CheckHyperLogLog(rand.New(rand.NewPCG(1, 1))); err != nil {
		t.Error(err)
	}
}

func hyperLogLogOf(t *testing.T, from, to, maxSparse int) HyperLogLog {
	t.Helper()
	h := AppendEmptyHLL(nil)
	for i := from; i < to; i++ {
		if _, err := h.Add([]byte(strconv.Itoa(i)), maxSparse); err != nil {
			t.Fatal(err)
		}
	}
	return h
}

func TestHyperLogLogMergeIsUnion(t *testing.T) {
	for _, n := range []int{10, 1000, 9000} {
		for _, maxSparse := range []int{0, 3000, 1 << 20} {
			a, b := hyperLogLogOf(t, 0, n/2, maxSparse), hyperLogLogOf(t, n/3, n, maxSparse)
			var merged, stored, want HLLRegisters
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
		_, addErr := h.Add([]byte{byte(r.Uint32())}, r.IntN(200))
		if _, err := h.Count(); !errors.Is(err, ErrCorruptHLL) {
			t.Fatalf("%q counts with error %v, after adding with error %v", h, err, addErr)
		}
	}
}
