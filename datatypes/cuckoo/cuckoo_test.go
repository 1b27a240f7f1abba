package cuckoo

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/understudy-db/understudy/datatypes/internal/testenv"
)

const ample testenv.Budget = 1 << 20

func item(i int) []byte { return fmt.Append(nil, "item", i) }

func (f *Filter) image() []byte {
	b := f.AppendHeader(nil)
	for _, l := range f.layers {
		b = l.slots.AppendTo(b, 0, l.slots.Len())
	}
	return b
}

// Layers of one size never lose an item, whatever is moved, deleted or compacted.
func TestAFilterHoldsWhatAMultisetDoes(t *testing.T) {
	for seed, shape := range []struct{ capacity, bucketSize, expansion uint16 }{{16, 1, 1}, {64, 2, 1}, {3000, 3, 1}, {5000, 255, 0}, {256, 4, 0}} {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		f, _ := New(ample, uint64(shape.capacity), shape.bucketSize, 40, shape.expansion)
		model, frozen, most := map[int]int{}, map[*Filter][]byte{}, 0
		var held []int
		for step := range 5 * int(shape.capacity) {
			if step%int(shape.capacity) == 7 {
				frozen[f], f = f.image(), f.Fork().(*Filter)
				f.Compact()
			}
			if i := r.IntN(1 << 14); step < 3*int(shape.capacity) || len(held) == 0 {
				if err := f.Add(ample, item(i)); err == nil {
					model[i], held = model[i]+1, append(held, i)
				} else if !errors.Is(err, ErrFull) || shape.expansion != 0 {
					t.Fatalf("seed %d: %v", seed, err)
				}
			} else if i, held = held[0], held[1:]; f.Delete(item(i)) {
				model[i]--
			} else {
				t.Fatalf("seed %d, step %d: item %d is lost", seed, step, i)
			}
			most = max(most, f.Layers())
		}
		for i, n := range model {
			if f.Count(item(i)) < n || n > 0 && !f.Has(item(i)) {
				t.Fatalf("seed %d: item %d is there %d times of %d", seed, i, f.Count(item(i)), n)
			}
		}
		slots := f.image()[HeaderSize:]
		if used := len(slots) - bytes.Count(slots, []byte{vacant}); used != len(held) || f.Len() != used || f.Bytes() != len(slots) {
			t.Errorf("seed %d: %d slots are used for %d items, counted as %d", seed, used, len(held), f.Len())
		}
		if shape.expansion > 0 && f.Layers() >= most {
			t.Errorf("seed %d: it still has all its %d layers", seed, most)
		}
		for f, was := range frozen {
			if !bytes.Equal(f.image(), was) {
				t.Errorf("seed %d: a frozen filter has changed", seed)
			}
		}
	}
}

func TestARefusedItemChangesNothing(t *testing.T) {
	f, _ := New(ample, 32, 2, 100, 2)
	refused := 0
	for i := range 100 {
		if before := f.image(); f.Add(testenv.Budget(0), item(i)) != nil {
			if refused++; !bytes.Equal(f.image(), before) {
				t.Fatalf("item %d has moved others", i)
			}
		}
	}
	if refused < 68 {
		t.Errorf("only %d were refused", refused)
	}
}

func FuzzHeader(f *testing.F) {
	for expansion := range uint16(4) {
		filter, _ := New(ample, 4, 1+expansion, 5, expansion)
		for i := range 20 {
			_ = filter.Add(ample, item(i)) // it may be full
		}
		f.Add(filter.AppendHeader(nil), int64(expansion))
	}
	f.Fuzz(func(t *testing.T, header []byte, offset int64) {
		if len(header) < HeaderSize {
			return
		}
		filter, err := FromHeader(ample, [HeaderSize]byte(header))
		if err != nil {
			return
		}
		filter.Store(offset, header[:2])
		for i := range 9 {
			if filter.Add(ample, item(i)) == nil && !filter.Has(item(i)) {
				t.Fatalf("item %d is lost", i)
			}
		}
		filter.Delete(item(0))
	})
}
