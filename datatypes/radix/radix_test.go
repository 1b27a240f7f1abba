package radix

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestOrderIsAStableSort(t *testing.T) {
	type item struct {
		score   float64
		arrival int
	}
	r := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{0, 1, 50, 5000} {
		items := make([]item, n)
		for i := range items {
			items[i] = item{float64(r.IntN(200)-100) + float64(r.IntN(5))*1e-12, i}
		}
		order := NewOrder(nil, n, func(i int) uint64 { return ScoreKey(items[i].score) }, func(i, j int) int { return cmp.Compare(items[i].score, items[j].score) })
		var got []item
		for it := range Arranged(items, order) {
			got = append(got, *it)
		}
		moved := slices.Clone(items)
		Rearrange(moved, order)
		if slices.SortStableFunc(items, func(a, b item) int { return cmp.Compare(a.score, b.score) }); !slices.Equal(got, items) || !slices.Equal(moved, items) {
			t.Errorf("%d items are out of order", n)
		}
	}
}
