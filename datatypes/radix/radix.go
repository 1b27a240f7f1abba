// Package radix sorts on a numeric key.
package radix

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"slices"
)

// An Order sorts the numbers from 0 to n-1, which stand for the caller's items. It sorts by
// radix on a key for each, and so compares only the items whose keys are equal.
type Order []Item

// NewOrder sorts n items, of which one with a lesser key comes first. Among equal keys compare
// decides, and then the lesser number. It allocates nothing if room has the capacity for 2n.
func NewOrder(room Order, n int, key func(i int) uint64, compare func(i, j int) int) Order {
	items := slices.Grow(room[:0], n)[:n]
	for i := range items {
		items[i] = Item{key(i), uint32(i)}
	}
	return Sort(items, func(x, y Item) int {
		if order := compare(int(x.Ref), int(y.Ref)); order != 0 {
			return order
		}
		return int(x.Ref) - int(y.Ref)
	})
}

// Unsorted leaves n items as they are.
func Unsorted(n int) Order {
	o := make(Order, n)
	for i := range o {
		o[i].Ref = uint32(i)
	}
	return o
}

// Arranged yields items in an order that was made for them, or in part of it.
func Arranged[T any](items []T, o Order) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for _, it := range o {
			if !yield(&items[it.Ref]) {
				return
			}
		}
	}
}

// Rearrange moves items into an order that was made for them, and uses the order up.
func Rearrange[T any](items []T, o Order) {
	for start := range o {
		first, to := items[start], start
		for from := int(o[to].Ref); from != start; from = int(o[to].Ref) {
			items[to], o[to].Ref, to = items[from], uint32(to), from
		}
		items[to], o[to].Ref = first, uint32(to)
	}
}

// ScoreKey is a key for sorting by a number that is not NaN. It leaves the last digits to compare, which spares passes.
func ScoreKey(score float64) uint64 { return FloatKey(score) >> 24 }

// TextKey is a key for sorting by bytes.
func TextKey(text []byte) uint64 {
	var head [8]byte
	copy(head[:], text)
	return binary.BigEndian.Uint64(head[:])
}

// Sort sorts by key, and has compare break the ties. It may return another slice.
func Sort(items []Item, compare func(x, y Item) int) []Item {
	items = sortByKey(items)
	for rest := items; len(rest) > 1; {
		tied := 1
		for tied < len(rest) && rest[tied].Key == rest[0].Key {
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
func sortByKey(items []Item) []Item {
	byKey := func(x, y Item) int { return cmp.Compare(x.Key, y.Key) }
	if len(items) < 40 || slices.IsSortedFunc(items, byKey) {
		for i, it := range items {
			for ; i > 0 && items[i-1].Key > it.Key; i-- {
				items[i] = items[i-1]
			}
			items[i] = it
		}
		return items
	}
	var varying uint64
	for _, it := range items {
		varying |= it.Key ^ items[0].Key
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
			starts[it.Key>>shift&digitMask]++
		}
		var sum uint32
		for digit, count := range starts {
			starts[digit], sum = sum, sum+count
		}
		for _, it := range items {
			at := &starts[it.Key>>shift&digitMask]
			spare[*at] = it
			*at++
		}
		items, spare = spare, items
	}
	return items
}

// A Item is a number that stands for something, and the key that it is sorted by.
type Item struct {
	Key uint64
	Ref uint32
}

// FloatKey maps scores to integers in the same order. The two zeros are equal.
func FloatKey(score float64) uint64 {
	if score == 0 {
		return 1 << 63
	}
	b := math.Float64bits(score)
	return b ^ (uint64(int64(b)>>63) | 1<<63)
}
