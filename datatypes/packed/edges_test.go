package packed

import (
	"bytes"
	"fmt"
	"math"
	"testing"
)

// Sweeps of every case near an edge, where random inputs seldom land.

func TestListpackSizesAtEveryEdge(t *testing.T) {
	for size, values := range map[int][]int64{
		2: {0, 127}, 3: {-1, 128, 4095, -4096}, 4: {4096, -4097, 1<<15 - 1, -1 << 15}, 5: {1 << 15, -1<<15 - 1, 1<<23 - 1, -1 << 23},
		6: {1 << 23, -1<<23 - 1, 1<<31 - 1, -1 << 31}, 10: {1 << 31, -1<<31 - 1, math.MinInt64},
	} {
		for _, n := range values {
			if got := ListpackEntrySize(fmt.Append(nil, n)); int(got) != size {
				t.Errorf("%d takes %d bytes, want %d", n, got, size)
			}
		}
	}
	for n, size := range map[int]int32{0: 2, 63: 65, 64: 67, 125: 128, 126: 130, 4095: 4099, 4096: 4103, 16377: 16384, 16379: 16387} {
		if got := ListpackEntrySize(bytes.Repeat([]byte("x"), n)); got != size {
			t.Errorf("%d bytes take %d, want %d", n, got, size)
		}
	}
}
