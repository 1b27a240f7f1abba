package bloom

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/understudy-db/understudy/datatypes/internal/testenv"
	"github.com/understudy-db/understudy/datatypes/paged"
)

const ample testenv.Budget = 1 << 20

func item(i int) []byte { return fmt.Append(nil, "item", i) }

func TestAFilterIsItsSetsOfBits(t *testing.T) {
	f, _ := New(ample, 500, 0.01, 3, false)
	var model []map[uint64]bool
	has := func(h hash, layer int, add bool) bool {
		all := true
		for i := range uint64(f.layers[layer].Hashes) {
			bit := (h.first + i*h.step) % f.layers[layer].Bits
			if all = all && model[layer][bit]; add {
				model[layer][bit] = true
			}
		}
		return all
	}
	var frozen *Filter
	falsePositives := 0
	for i := range 8000 {
		h, known := f.hash(item(i)), false
		for layer := range model {
			known = known || has(h, layer, false)
		}
		if i == 4000 {
			frozen, f = f, f.Fork().(*Filter)
		}
		had := f.Has(item(i))
		if added, err := f.Add(ample, item(i)); err != nil || added == known || had != known || !f.Has(item(i)) {
			t.Fatalf("item %d: added %v, %v; the model knew it: %v", i, added, err, known)
		} else if known {
			falsePositives++
			continue
		}
		if len(model) < len(f.layers) {
			model = append(model, map[uint64]bool{})
		}
		has(h, len(model)-1, true)
	}
	if len(f.layers) != 4 || f.Capacity() != 20_000 || f.Len() != 8000-falsePositives || falsePositives > 100 {
		t.Errorf("%d layers hold %d of %d, with %d false positives", len(f.layers), f.Len(), f.Capacity(), falsePositives)
	}
	leaked := 0
	for i := 4000; i < 8000; i++ {
		if frozen.Has(item(i)) {
			leaked++
		}
	}
	if leaked > 60 || frozen.Len() > 4000 {
		t.Errorf("the frozen filter has %d items, and %d of its fork's", frozen.Len(), leaked)
	}
}

func TestASmallFilterIsItsPackedBytes(t *testing.T) {
	plain, _ := New(ample, 50, 0.001, 2, false)
	var view Filter
	for i := range 51 {
		before, _ := plain.Packed()
		view.Unpack(before)
		_, _ = view.Add(ample, item(i))
		_, _ = plain.Add(ample, item(i))
		got, small := view.Packed()
		if want, _ := plain.Packed(); !bytes.Equal(got, want) || small != (i < 50) || !view.Has(item(0)) || !view.Has(item(i)) {
			t.Fatalf("after item %d it packs as %x, want %x", i, got, want)
		}
	}
}

func TestRemainderIsTheOperator(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 100_000 {
		s := Shape{Bits: 1 + r.Uint64()>>(20+r.IntN(44))}
		for _, x := range []uint64{r.Uint64(), math.MaxUint64, math.MaxUint64 / s.Bits * s.Bits, s.Bits - 1} {
			if got := s.usedBits().remainder(x); got != x%s.Bits {
				t.Fatalf("%d mod %d is not %d", x, s.Bits, got)
			}
		}
	}
}

func TestARefusedItemChangesNothing(t *testing.T) {
	for want, nonScaling := range map[error]bool{ErrFull: true, testenv.ErrRefused: false} {
		f, _ := New(ample, 1, 0.001, 2, nonScaling)
		_, _ = f.Add(ample, item(0))
		before := f.AppendHeader(nil)
		if _, err := f.Add(testenv.Budget(0), item(1)); !errors.Is(err, want) || f.Has(item(1)) || !bytes.Equal(f.AppendHeader(nil), before) {
			t.Errorf("got %v, want %v and no change", err, want)
		}
	}
	if _, err := New(ample, math.MaxUint64, 1e-300, 2, false); !errors.Is(err, paged.ErrTooLarge) {
		t.Errorf("the greatest capacity gives %v", err)
	}
}

func FuzzHeader(f *testing.F) {
	filter, _ := New(ample, 2, 0.1, 2, false)
	for i := range 9 {
		_, _ = filter.Add(ample, item(i))
		f.Add(filter.AppendHeader(nil), int64(i))
	}
	f.Fuzz(func(t *testing.T, header []byte, offset int64) {
		filter, err := FromHeader(ample, header)
		if err != nil {
			return
		} else if !bytes.Equal(filter.AppendHeader(nil), header) {
			t.Fatal("the header is not given back")
		}
		_ = filter.Store(offset, header[:3]) // it need not fit
		for i := range 9 {
			if _, err := filter.Add(ample, item(i)); err == nil && !filter.Has(item(i)) {
				t.Fatalf("item %d is lost", i)
			}
		}
	})
}
