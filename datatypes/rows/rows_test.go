package rows

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func contents(a *Array[uint32]) (all []uint32) {
	for i := range Len(a) {
		all = append(all, Get(a, i)...)
	}
	return all
}

func TestArrayAndItsForksMatchSlices(t *testing.T) {
	for _, width := range []int{1, 67, 5000} {
		r, a := rand.New(rand.NewPCG(1, uint64(width))), New[uint32](width)
		var model []uint32
		var frozen []Array[uint32]
		var wanted [][]uint32
		steps := 200 + 40_000/width
		for step := range 2 * steps {
			n := len(model) / width
			switch choice := r.IntN(4); {
			case n == 0, choice < 2 && step < steps:
				row := Append(&a)
				if slices.Max(row) != 0 {
					t.Fatalf("width %d, step %d: a new row is not blank", width, step)
				}
				row[width-1] = uint32(step)
				model = append(model, row...)
			case choice == 2:
				i := r.IntN(n)
				Edit(&a, uint32(i))[0], model[i*width] = uint32(step), uint32(step)
			default:
				i := r.IntN(n)
				Remove(&a, uint32(i))
				copy(model[i*width:][:width], model[(n-1)*width:])
				model = model[:(n-1)*width]
			}
			if step%(steps/20) == 0 {
				frozen, wanted = append(frozen, a), append(wanted, slices.Clone(model))
				a = Fork(&a)
			}
		}
		for i, a := range append(frozen, a) {
			want := append(wanted, model)[i]
			if !slices.Equal(contents(&a), want) || Size(&a) < 4*len(want) || Size(&a) > 5*len(want)+2*max(pageBytes, 4*width) {
				t.Errorf("width %d: fork %d has %d rows in %d bytes, which are not the %d cells put there", width, i, Len(&a), Size(&a), len(want))
			}
		}
	}
}
