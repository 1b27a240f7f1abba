package datatypes

import (
	"iter"
	"math/rand/v2"
)

// sampleEntries yields n distinct entries of the total that all yields, and that table holds unless it is nil.
func sampleEntries(random *rand.Rand, n, total int, table *Table, all iter.Seq2[[]byte, []byte], yield func(key, value []byte) bool) {
	if table != nil && n < total/8 {
		for seen := make(map[Pos]struct{}, n); len(seen) < n; {
			key, value := table.Random(random)
			p, _ := table.Find(key)
			if _, again := seen[p]; !again && !yield(key, value) {
				return
			}
			seen[p] = struct{}{}
		}
		return
	}
	for key, value := range all {
		if n >= total || random.IntN(total) < n {
			if n--; !yield(key, value) || n == 0 {
				return
			}
		}
		total--
	}
}
