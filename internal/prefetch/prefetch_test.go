package prefetch

import (
	"bytes"
	"math"
	"testing"
)

func TestHeadsTakesAnySpanAndKeepsNone(t *testing.T) {
	allocations := testing.AllocsPerRun(10, func() {
		var data, zeros [3*CacheLine + 1]byte
		for _, n := range []int{-1, 0, 1, CacheLine, len(data), math.MaxInt} {
			Heads(nil, n)
			Heads([][]byte{nil, data[:0], data[len(data):], data[1:2], data[CacheLine-1:], data[:]}, n)
		}
		if !bytes.Equal(data[:], zeros[:]) {
			t.Error("a span was written to")
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations, so spans escape to the heap", allocations)
	}
}
