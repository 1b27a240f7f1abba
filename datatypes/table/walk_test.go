package table

import (
	"fmt"
	"testing"
)

func TestScanVisitsAsManyAsAskedFor(t *testing.T) {
	table := New(1)
	for i := range 100 {
		table.Set(fmt.Append(nil, i), nil)
	}
	for count := 1; count < 100; count++ {
		visited := 0
		if table.Scan(0, count, func(_, _ []byte) { visited++ }); visited != count {
			t.Fatalf("a scan of %d visited %d", count, visited)
		}
	}
}
