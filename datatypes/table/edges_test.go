package table

import "testing"

// Sweeps of every case near an edge, where random inputs seldom land.

func TestEveryByteOfAKeyCountsInItsHash(t *testing.T) {
	table := New(9)
	for n := range 70 {
		key := make([]byte, n)
		seen := map[uint32]bool{table.hash(key): true, table.hash(append(key, 0)): true}
		for i := range key {
			key[i] = 1
			seen[table.hash(key)] = true
			key[i] = 0
		}
		if len(seen) != n+2 {
			t.Errorf("%d keys of about %d bytes have %d hashes", n+2, n, len(seen))
		}
	}
}
