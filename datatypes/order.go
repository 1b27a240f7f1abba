package datatypes

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"
)

// An Order sorts the numbers from 0 to n-1, which stand for the caller's items. It sorts by
// radix on a key for each, and so compares only the items whose keys are equal.
type Order []rankItem

// NewOrder sorts n items, of which one with a lesser key comes first. Among equal keys compare
// decides, and then the lesser number. It allocates nothing if room has the capacity for 2n.
func NewOrder(room Order, n int, key func(i int) uint64, compare func(i, j int) int) Order {
	items := slices.Grow(room[:0], n)[:n]
	for i := range items {
		items[i] = rankItem{key(i), ref(i)}
	}
	return sortItems(items, func(x, y rankItem) int {
		if order := compare(int(x.ref), int(y.ref)); order != 0 {
			return order
		}
		return int(x.ref) - int(y.ref)
	})
}

// Unsorted leaves n items as they are.
func Unsorted(n int) Order {
	o := make(Order, n)
	for i := range o {
		o[i].ref = ref(i)
	}
	return o
}

// Arranged yields items in an order that was made for them, or in part of it.
func Arranged[T any](items []T, o Order) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for _, it := range o {
			if !yield(&items[it.ref]) {
				return
			}
		}
	}
}

// Rearrange moves items into an order that was made for them, and uses the order up.
func Rearrange[T any](items []T, o Order) {
	for start := range o {
		first, to := items[start], start
		for from := int(o[to].ref); from != start; from = int(o[to].ref) {
			items[to], o[to].ref, to = items[from], ref(to), from
		}
		items[to], o[to].ref = first, ref(to)
	}
}

// ScoreKey is a key for sorting by a number that is not NaN. It leaves the last digits to compare, which spares passes.
func ScoreKey(score float64) uint64 { return sortKey(score) >> 24 }

// TextKey is a key for sorting by bytes.
func TextKey(text []byte) uint64 {
	var head [8]byte
	copy(head[:], text)
	return binary.BigEndian.Uint64(head[:])
}

// sortItems sorts by key, and has compare break the ties. It may return another slice.
func sortItems(items []rankItem, compare func(x, y rankItem) int) []rankItem {
	items = sortByKey(items)
	for rest := items; len(rest) > 1; {
		tied := 1
		for tied < len(rest) && rest[tied].key == rest[0].key {
			tied++
		}
		if tied > 1 {
			slices.SortFunc(rest[:tied], compare)
		}
		rest = rest[tied:]
	}
	return items
}

// sortByKey is a stable radix sort that skips the bits on which all keys agree. It may return another slice,
// which it takes from the spare capacity if there is enough.
func sortByKey(items []rankItem) []rankItem {
	byKey := func(x, y rankItem) int { return cmp.Compare(x.key, y.key) }
	if len(items) < 40 || slices.IsSortedFunc(items, byKey) {
		for i, it := range items {
			for ; i > 0 && items[i-1].key > it.key; i-- {
				items[i] = items[i-1]
			}
			items[i] = it
		}
		return items
	}
	var varying uint64
	for _, it := range items {
		varying |= it.key ^ items[0].key
	}
	const widest = 10
	var counts [1 << widest]uint32
	spare := slices.Grow(items[len(items):], len(items))[:len(items)]
	digitMask := uint64(1)<<min(bits.Len(uint(len(items))), widest) - 1
	for varying != 0 {
		shift := bits.TrailingZeros64(varying) & 63
		varying &^= digitMask << shift
		starts := counts[:digitMask+1]
		clear(starts)
		for _, it := range items {
			starts[it.key>>shift&digitMask]++
		}
		var sum uint32
		for digit, count := range starts {
			starts[digit], sum = sum, sum+count
		}
		for _, it := range items {
			at := &starts[it.key>>shift&digitMask]
			spare[*at] = it
			*at++
		}
		items, spare = spare, items
	}
	return items
}
