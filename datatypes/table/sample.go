package table

import (
	"iter"
	"math/bits"
	"math/rand/v2"
)

// Sample yields n distinct entries of the total that all yields, and that table holds unless it is nil.
func Sample(random *rand.Rand, n, total int, table *Table, all iter.Seq2[[]byte, []byte], yield func(key, value []byte) bool) {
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
	picked, i := pickPlaces(make(places, 0, 9), random, n, total), 0
	if table != nil {
		batches := slotBatches{table: table}
		for batches.next() {
			kept := 0
			for _, s := range batches.used() {
				batches.room[kept] = s
				kept, i = kept+picked.bit(i), i+1
			}
			for _, s := range batches.room[:kept] {
				if !yield(table.heap.entry(s.ref())) {
					return
				}
			}
		}
		return
	}
	for key, value := range all {
		if picked.bit(i) != 0 {
			if n--; !yield(key, value) || n == 0 {
				return
			}
		}
		i++
	}
}

// Pick yields n distinct random numbers below total, or all of them, in order.
func Pick(random *rand.Rand, n, total int, yield func(int) bool) {
	pickPlaces(make(places, 0, 9), random, n, total).all(yield)
}

// A places is a set of small numbers, as bits.
type places []uint64

func (p places) bit(i int) int { return int(p[i>>6] >> (i & 63) & 1) }

func (p places) all(yield func(int) bool) {
	for i, word := range p {
		for ; word != 0; word &= word - 1 {
			if !yield(64*i + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}

// pickPlaces draws n distinct numbers below total, or all of them, by Floyd's method. It uses room if that is large enough.
func pickPlaces(room places, random *rand.Rand, n, total int) places {
	p := append(room[:0], make(places, total/64+1)...)
	for last := total - min(n, total); last < total; last++ {
		i := last
		if n < total {
			drawn := random.IntN(last + 1)
			i = drawn + (last-drawn)*p.bit(drawn)
		}
		p[i/64] |= 1 << (i & 63)
	}
	return p
}
