package hyperloglog

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// Sweeps of every case near an edge, where random inputs seldom land.

// Crowded registers make the long stretches of equal values that real elements almost never do.
func TestSparseRegistersAgainstDense(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	var edges [][]byte // elements whose registers are beside the start of a mark's part
	for i := 0; len(edges) < 1500; i++ {
		if element := fmt.Append(nil, i); (murmur64A(element)+12)%uint64(registersPerMark) < 20 {
			edges = append(edges, element)
		}
	}
	for round := range 60 {
		r.Shuffle(len(edges), func(i, j int) { edges[i], edges[j] = edges[j], edges[i] })
		elements := edges[:r.IntN(len(edges))]
		batched, single := AppendEmpty(nil), AppendEmpty(nil)
		_, err := batched.Add(1<<20, elements...)
		for _, element := range elements {
			_, _ = single.Add(1<<20, element) // the bytes tell
		}
		if err != nil || !slices.Equal(batched, single) {
			t.Fatalf("round %d: a batch gives other bytes: %v", round, err)
		}
	}
	for round := range 100 {
		h, want := AppendEmpty(nil), new(Registers)
		for range 200 {
			index, value := (r.IntN(150)+16300)%hllRegisters, byte(1+r.IntN(2)+r.IntN(60)/59*(29+r.IntN(2)))
			roomy, limit := slices.Clone(h), max(len(h)+r.IntN(40)-1, 0)
			_, _ = roomy.raise(&sparseCursor{off: hllHeader}, index, value, 1<<20)
			size := len(h)
			changed, err := h.raise(&sparseCursor{off: hllHeader}, index, value, limit)
			if got := new(Registers); err != nil || changed != want.raise(index, value) || got.Load(h) != nil || *got != *want {
				t.Fatalf("round %d: raising %d to %d went wrong: %v", round, index, value, err)
			}
			// Joining may hide the growth that counted, but never more than three bytes of it.
			if h.Sparse() && len(h) > max(size, limit) || !h.Sparse() && roomy.Sparse() && size+3 <= limit {
				t.Fatalf("round %d: with a limit of %d, %d bytes became %d", round, limit, size, len(h))
			}
			if !h.Sparse() {
				break
			}
		}
	}
	h := AppendEmpty(nil)
	for value, limit := range []int{100, 100, 0} {
		if _, err := h.raise(&sparseCursor{off: hllHeader}, 5, byte(value), limit); err != nil || !h.Sparse() {
			t.Errorf("a change that does not grow a value made it dense: %v", err)
		}
	}
}
