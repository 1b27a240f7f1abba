package list

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/internal/testenv"
	"github.com/understudy-db/understudy/datatypes/packed"
)

// checkList compares l with its model, and its ledger and counters with its elements.
func checkList(l *List, model [][]byte) error {
	if l.Len() != len(model) || !slices.EqualFunc(slices.Collect(l.All()), model, bytes.Equal) {
		return fmt.Errorf("%d elements differ from the model's %d", l.Len(), len(model))
	}
	for i, e := range l.From(Back) {
		if !bytes.Equal(e, model[i]) {
			return fmt.Errorf("element %d differs going backwards", i)
		}
	}
	if l.large == nil {
		return nil
	}
	count := 0
	for _, c := range l.large.chunks.items() {
		if count += int(c.count); c.count == 0 || c.buf.Skip(c.start(), int(c.count)) != c.buf.End() {
			return fmt.Errorf("a chunk does not hold the %d elements that it counts", c.count)
		}
	}
	if count != len(model) {
		return fmt.Errorf("the chunks hold %d of %d elements", count, len(model))
	}
	used := 0
	for _, node := range l.large.nodes.items() {
		want := listNode{size: emptyListpack}
		for _, e := range model[:node.count] {
			want.add(e)
			used += packed.EntrySize(len(e))
		}
		if node.count == 0 || node != want && node != (listNode{1, plainNode}) {
			return fmt.Errorf("node is %v, want %v", node, want)
		}
		model = model[node.count:]
	}
	if len(model) > 0 || used != l.large.chunks.bytes {
		return fmt.Errorf("%d elements are in no node; %d bytes are counted as %d", len(model), used, l.large.chunks.bytes)
	}
	return nil
}

func removeFromModel(model [][]byte, elem []byte, from End, limit int) [][]byte {
	if from == Back {
		slices.Reverse(model)
		defer func() { slices.Reverse(model) }()
	}
	removed := 0
	model = slices.DeleteFunc(model, func(e []byte) bool {
		if !bytes.Equal(e, elem) || limit > 0 && removed == limit {
			return false
		}
		removed++
		return true
	})
	return model
}

func TestListAgainstSlice(t *testing.T) {
	for seed, limit := range []int{-2, -1, -5, 0, 1, 5, 128, -2} {
		env := testenv.New(uint64(seed))
		env.ListMaxListpackSize = limit
		r := env.Rand
		l, model := new(List), [][]byte(nil)
		frozen := map[*List][][]byte{}
		for step := range 5000 {
			testenv.Prefetch(l)
			elem, end, i := testenv.Entry(r), End(r.IntN(2) == 0), r.IntN(max(len(model), 1))
			if seed == 7 || r.IntN(4) == 0 {
				elem = fmt.Append(nil, r.Int64N(9)<<(r.IntN(5)*8))
			} else if r.IntN(50) == 0 {
				elem = make([]byte, 5000*(1+r.IntN(4)))
			}
			switch op := r.IntN(100); {
			case op < 45 || len(model) == 0:
				l.Push(env, end, elem, elem)
				model = slices.Insert(model, map[End]int{Back: len(model)}[end], elem, elem)
			case op < 65:
				n := min(r.IntN(1<<r.IntN(6)), len(model))
				if l.Drop(env, end, n); end == Front {
					model = model[n:]
				} else {
					model = model[:len(model)-n]
				}
			case op < 80:
				l.Insert(env, i, end, elem)
				model = slices.Insert(model, i+map[End]int{Back: 1}[end], elem)
			case op < 90:
				l.Set(env, i, elem)
				model[i] = elem
			case op < 97:
				before, limit := len(model), r.IntN(8)
				model = removeFromModel(model, elem, end, limit)
				if n := l.Remove(env, elem, end, limit); n != before-len(model) {
					t.Fatalf("seed %d, step %d: removed %d, want %d", seed, step, n, before-len(model))
				}
			case op < 99:
				frozen[l], l = slices.Clone(model), l.Fork().(*List)
			case r.IntN(10) == 0:
				l, model = new(List), nil
			}
			if err := checkList(l, model); err != nil {
				t.Fatalf("seed %d, step %d: %v", seed, step, err)
			}
			if i < len(model) && (!bytes.Equal(l.At(i), model[i]) || !bytes.Equal(l.Peek(Back), model[len(model)-1])) {
				t.Fatalf("seed %d, step %d: element %d or the last is wrong", seed, step, i)
			}
		}
		for l, model := range frozen {
			if err := checkList(l, model); err != nil {
				t.Fatalf("seed %d: a frozen list changed: %v", seed, err)
			}
		}
	}
}

// A long element leaves room in its chunk for short ones, and removing one of those splits the chunk.
func TestListRemoveWhileChunksSplit(t *testing.T) {
	for _, end := range []End{Front, Back} {
		for _, limit := range []int{0, 1, 30} {
			env, l, model := testenv.New(1), new(List), [][]byte{make([]byte, 20_000)}
			for i := range 1000 {
				model = append(model, fmt.Append(nil, i%10))
			}
			l.Push(env, Back, model...)
			model = removeFromModel(model, []byte("7"), end, limit)
			if n := l.Remove(env, []byte("7"), end, limit); n != 1001-len(model) {
				t.Errorf("end %v, limit %d: removed %d", end, limit, n)
			}
			if err := checkList(l, model); err != nil {
				t.Errorf("end %v, limit %d: %v", end, limit, err)
			}
		}
	}
}

// TestListOfMixedSizesAgainstSlice keeps a list at thousands of elements, in runs and cycles of a few, from 1 byte to 20 KB.
func TestListOfMixedSizesAgainstSlice(t *testing.T) {
	for seed := range 12 {
		env := testenv.New(uint64(seed))
		env.ListMaxListpackSize = []int{-2, -5, 4, 128}[seed%4]
		r := env.Rand
		var elems [][]byte
		for i, size := range []int{1, 1, 1, 2, 5, 30, 254, 255, 3000, maxChunk - 10, maxChunk, 20_000} {
			elems = append(elems, bytes.Repeat([]byte{'0' + byte(i)}, size))
		}
		const short = 6
		l, model := new(List), [][]byte(nil)
		frozen := map[*List][][]byte{}
		for step := range 150 {
			elem, end, i := elems[r.IntN(len(elems))], End(r.IntN(2) == 0), r.IntN(max(len(model), 1))
			switch op := r.IntN(12); {
			case op < 3 && len(model) < 5000 || len(model) == 0:
				added, first, period := [][]byte{elem}, r.IntN(short), 1+r.IntN(short)
				for k := range r.IntN(3000) {
					added = append(added, elems[(first+k%period)%short])
				}
				if l.Push(env, end, added...); end == Front {
					slices.Reverse(added)
				}
				model = slices.Insert(model, map[End]int{Back: len(model)}[end], added...)
			case op < 4:
				n := i >> r.IntN(8)
				if l.Drop(env, end, n); end == Front {
					model = model[n:]
				} else {
					model = model[:len(model)-n]
				}
			case op < 6:
				l.Insert(env, i, end, elem)
				model = slices.Insert(model, i+map[End]int{Back: 1}[end], elem)
			case op < 7:
				l.Set(env, i, elem)
				model[i] = elem
			case op < 8:
				if l.Rotate(env, end, !end); end == Front {
					model = append(model[1:], model[0])
				} else {
					model = slices.Insert(model[:len(model)-1], 0, model[len(model)-1])
				}
			case op < 11:
				before, limit := len(model), r.IntN(1<<r.IntN(12))
				model = removeFromModel(model, elem, end, limit)
				if n := l.Remove(env, elem, end, limit); n != before-len(model) {
					t.Fatalf("seed %d, step %d: removed %d, want %d", seed, step, n, before-len(model))
				}
			default:
				frozen[l], l = slices.Clone(model), l.Fork().(*List)
			}
			if err := checkList(l, model); err != nil {
				t.Fatalf("seed %d, step %d: %v", seed, step, err)
			}
		}
		for l, model := range frozen {
			if err := checkList(l, model); err != nil {
				t.Fatalf("seed %d: a frozen list changed: %v", seed, err)
			}
		}
	}
}

func TestListSteadyQueueMakesNoGarbage(t *testing.T) {
	for _, length := range []int{3, 100, 10_000} {
		env, l, elem := testenv.New(1), new(List), make([]byte, 32)
		for range length {
			l.Push(env, Back, elem)
		}
		cycle := func() {
			for range 50_000 {
				l.Push(env, Back, elem)
				l.Drop(env, Front, 1)
			}
		}
		// Several runs, because the count takes in whatever the runtime allocates meanwhile.
		if n := testing.AllocsPerRun(10, cycle); n > 0 {
			t.Errorf("a queue of %d allocated %v times", length, n)
		}
	}
}

func TestListOverheadIsUnderTwoBytes(t *testing.T) {
	const n, size = 200_000, 32
	var before, after runtime.MemStats
	env, l, elem := testenv.New(1), new(List), make([]byte, size)
	runtime.GC()
	runtime.ReadMemStats(&before)
	for range n {
		l.Push(env, Back, elem)
	}
	runtime.GC()
	runtime.ReadMemStats(&after)
	if each := (float64(after.HeapAlloc) - float64(before.HeapAlloc)) / float64(l.Len()); each > size+2 {
		t.Errorf("each element took %.2f bytes", each)
	}
}

func BenchmarkListQueue(b *testing.B) {
	env, l, elem := testenv.New(1), new(List), bytes.Repeat([]byte("x"), 32)
	l.Push(env, Back, slices.Repeat([][]byte{elem}, 10_000)...)
	for b.Loop() {
		l.Push(env, Back, elem)
		l.Drop(env, Front, 1)
	}
}

func BenchmarkListRange(b *testing.B) {
	l, out := new(List), []byte(nil)
	l.Push(testenv.New(1), Back, slices.Repeat([][]byte{make([]byte, 16)}, 10_000)...)
	for b.Loop() {
		out = out[:0]
		for e := range l.Range(5000, 5500) {
			out = append(out, e...)
		}
	}
}

func TestLoadingBuildsTheListThatPushesDo(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	texts := [][]byte{bytes.Repeat([]byte("12"), 10_000), bytes.Repeat([]byte("text"), 5000)}
	for round := range 60 {
		env := &datatypes.Env{ListMaxListpackSize: []int{-2, -1, 1, 5, 128}[round%5]}
		var list, plain List
		for range random.IntN(200) {
			var framed []byte
			f, count := []Framing{{0, 1}, {0x80, 2}}[round%2], random.IntN(20)
			elements := make([][]byte, count)
			for i := range elements {
				e := texts[random.IntN(2)][:random.IntN(1+random.IntN(1<<(round%12+3)))]
				framed = append(append(append(framed, f.Mark+byte(min(len(e), 64))), e...), make([]byte, f.Extra-1)...)
				elements[i] = e
				plain.Push(env, Back, e)
			}
			for len(elements) > 0 {
				n, size := list.LoadFramed(env, framed, f, 1+random.IntN(20))
				if n == 0 {
					list.Push(env, Back, elements[0])
					n, size = 1, len(elements[0])+f.Extra
				}
				elements, framed = elements[n:], framed[size:]
			}
		}
		if !slices.EqualFunc(slices.Collect(list.All()), slices.Collect(plain.All()), bytes.Equal) || list.Size() != plain.Size() ||
			list.Encoding() != plain.Encoding() || list.large != nil && !slices.Equal(list.large.nodes.items(), plain.large.nodes.items()) {
			t.Fatalf("round %d: the lists differ", round)
		}
	}
}

// A list that stays packed while it is appended to must pass through the encodings of one that keeps a ledger of nodes.
func TestAppendedListsChangeEncodingOnTime(t *testing.T) {
	for seed := range 120 {
		env := testenv.New(uint64(seed))
		env.ListMaxListpackSize = []int{-1, -2, -3, 400}[seed%4]
		r, size := env.Rand, []int{6, 14, 30, 64, 126, 255}[seed/4%6]
		l, plain, model := new(List), &List{large: new(largeList)}, [][]byte(nil)
		change, longest := 2000+r.IntN(12_000), 0
		for held := 0; held < 10_000; {
			elem := bytes.Repeat([]byte{'a' + byte(held%26)}, size+r.IntN(2))
			held, model, longest = held+len(elem)+1, append(model, elem), max(longest, len(l.small))
			for _, l := range []*List{l, plain} {
				l.Push(env, Back, elem)
				if held > change {
					[]func(){
						func() { l.Rotate(env, Back, Back) },
						func() { l.Set(env, 0, model[0]) },
						func() { l.Drop(env, Front, 1); l.Push(env, Front, model[0]) },
						func() { l.Insert(env, 1, Front, nil); l.Remove(env, nil, Front, 1) },
					}[seed/24%4]()
				}
			}
			if l.Encoding() != plain.Encoding() || l.Nodes() != plain.Nodes() {
				t.Fatalf("seed %d: %d elements are a %s of %d nodes, want a %s of %d", seed, l.Len(), l.Encoding(), l.Nodes(), plain.Encoding(), plain.Nodes())
			}
		}
		if err := checkList(l, model); err != nil || change > 3000 && longest <= shortList {
			t.Fatalf("seed %d: packed up to %d bytes: %v", seed, longest, err)
		}
	}
}
