// Under the race detector, slices.Grow allocates twice.

//go:build !race

package timeseries

import "testing"

func TestAddingMakesLittleGarbage(t *testing.T) {
	for _, size := range []int{128, 4096} {
		var s *Series
		if got := allocated(func() { s = filled(Options{ChunkSize: size}, 200_000) }); got > uint64(s.Size())*5/4 || got < uint64(s.Size()) {
			t.Errorf("%d bytes were allocated for a Size of %d", got, s.Size())
		}
	}
}
