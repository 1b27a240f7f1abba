package paged

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/understudy-db/understudy/internal/murmur"
)

func TestBytesAreASliceThatForks(t *testing.T) {
	for _, n := range []int{1, 100, PageSize, PageSize + 1, 5*PageSize - 3} {
		r := rand.New(rand.NewPCG(uint64(n), 0))
		arrays, models := []Bytes{Make(n)}, [][]byte{make([]byte, n)}
		for step := range 400 {
			a, model, at := &arrays[len(arrays)-1], models[len(models)-1], r.IntN(n)
			switch r.IntN(10) {
			case 0:
				from := r.IntN(len(arrays))
				arrays, models = append(arrays, arrays[from].Fork()), append(models, bytes.Clone(models[from]))
			case 1:
				b := bytes.Repeat([]byte{byte(r.IntN(2))}, r.IntN(n-at+1))
				a.Store(at, b)
				copy(model[at:], b)
			default:
				a.Edit(uint(at))[0], model[at] = byte(step), byte(step)
			}
		}
		for i, a := range arrays {
			var whole []byte
			for page := range a.Pages {
				whole = append(whole, page...)
			}
			at := r.IntN(n)
			if !bytes.Equal(whole, models[i]) || a.At(uint(at)) != whole[at] || !bytes.Equal(a.AppendTo(nil, at, n-at), whole[at:]) {
				t.Fatalf("length %d: fork %d differs", n, i)
			}
		}
	}
	if zeroPage != (page{}) {
		t.Error("the shared page of zeros was written to")
	}
}

func TestOnlyPagesThatAreNotZeroExist(t *testing.T) {
	b := make([]byte, 4*PageSize)
	b[2*PageSize] = 1
	a := Of(b)
	for i := range 4 {
		if a.Untouched(i*PageSize) != (i != 2) {
			t.Errorf("page %d", i)
		}
	}
}

func TestEachRowHasItsOwnCell(t *testing.T) {
	var room [Rows]uint
	g, item, row := Grid{Width: 1000, Depth: 19}, []byte("an item"), uint(0)
	for row < uint(g.Depth) {
		for _, cell := range g.Cells(&room, item, row) {
			if want := row*1000 + uint(murmur.Sum32(item, uint32(row))%1000); cell != want {
				t.Fatalf("row %d has cell %d, want %d", row, cell, want)
			}
			row++
		}
	}
	if row != 19 || (Grid{Width: 1 << 31, Depth: 1 << 31}).Length(8) != -1 || (Grid{Width: 3}).Length(8) != -1 {
		t.Errorf("there are %d rows, or an impossible grid has a length", row)
	}
}
