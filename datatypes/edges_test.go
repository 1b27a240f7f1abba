package datatypes

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// Sweeps of every case near an edge, where random inputs seldom land.

func TestALoneBitIsFoundAndCountedAnywhere(t *testing.T) {
	const bits = 8 * 140
	for bit := range byte(2) {
		b := Bitmap(bytes.Repeat([]byte{bit - 1}, bits/8))
		for i := range int64(bits) {
			b.Flip(i)
			for _, first := range []int64{0, min(i, 11), i} {
				ones := int64(bit) + int64(1-bit)*(bits-first-1)
				if got := b.Index(bit, first, bits-1); got != i || b.Count(first, bits-1) != ones || i > first && b.Index(bit, first, i-1) != -1 {
					t.Fatalf("a lone %d at %d, from %d: found at %d, with %d ones", bit, i, first, got, b.Count(first, bits-1))
				}
			}
			b.Flip(i)
		}
	}
}

func TestSaturationAtEveryWidth(t *testing.T) {
	for width := uint8(1); width <= 64; width++ {
		for _, f := range []BitField{{Width: width, Signed: true}, {Width: min(width, 63)}} {
			least, most := int64(0), int64(uint64(math.MaxUint64)>>(64-f.Width))
			if f.Signed {
				most = math.MaxInt64 >> (64 - width)
				least = -most - 1
			}
			for _, c := range []struct {
				old, delta, want int64
				exact            bool
			}{{most - 1, 1, most, true}, {most, 1, most, false}, {most, 0, most, true}, {least + 1, -1, least, true}, {least, -1, least, false}, {least, 0, least, true}} {
				if got, exact := f.Saturate(c.old, c.delta); got != c.want || exact != c.exact {
					t.Errorf("%+v, %+v: got %d, %v", f, c, got, exact)
				}
			}
		}
	}
}

// DUMP shows the width.
func TestAnIntsetIsAsNarrowAsItsMembers(t *testing.T) {
	for member, want := range map[int64]int{math.MaxInt16: 2, math.MinInt16: 2, math.MaxInt16 + 1: 4, math.MinInt16 - 1: 4,
		math.MaxInt32: 4, math.MinInt32: 4, math.MaxInt32 + 1: 8, math.MinInt32 - 1: 8} {
		if width, members := setOf(contractEnv(), fmt.Sprint("1 ", member)).Ints(); width != want || len(members) != 2*want {
			t.Errorf("%d takes %d bytes", member, width)
		}
	}
}

func TestIntegersJoinAListpackUpToItsLongestValue(t *testing.T) {
	env := contractEnv()
	env.SetMaxListpackValue = 3
	for members, want := range map[string]string{"-99 999 a": "listpack", "-100 1 a": "hashtable", "-1 0 1000 a": "hashtable", "1 abc": "listpack", "1 abcd": "hashtable"} {
		if got := setOf(env, members).Encoding(); got != want {
			t.Errorf("%s make a %s", members, got)
		}
	}
}

func TestListpackSizesAtEveryEdge(t *testing.T) {
	for size, values := range map[int][]int64{
		2: {0, 127}, 3: {-1, 128, 4095, -4096}, 4: {4096, -4097, 1<<15 - 1, -1 << 15}, 5: {1 << 15, -1<<15 - 1, 1<<23 - 1, -1 << 23},
		6: {1 << 23, -1<<23 - 1, 1<<31 - 1, -1 << 31}, 10: {1 << 31, -1<<31 - 1, math.MinInt64},
	} {
		for _, n := range values {
			if got := listpackEntrySize(fmt.Append(nil, n)); int(got) != size {
				t.Errorf("%d takes %d bytes, want %d", n, got, size)
			}
		}
	}
	for n, size := range map[int]int32{0: 2, 63: 65, 64: 67, 125: 128, 126: 130, 4095: 4099, 4096: 4103, 16377: 16384, 16379: 16387} {
		if got := listpackEntrySize(bytes.Repeat([]byte("x"), n)); got != size {
			t.Errorf("%d bytes take %d, want %d", n, got, size)
		}
	}
}

func TestAnEmptiedArrayKeepsNoNeedlessNode(t *testing.T) {
	r, a := rand.New(rand.NewPCG(1, 1)), new(Array)
	var indexes []uint64
	for range 200 {
		indexes = append(indexes, r.Uint64()>>(1+r.IntN(63)))
		a.Set(indexes[len(indexes)-1], []byte("x"))
	}
	for n, index := range indexes {
		a.Delete(index, index)
		fresh := new(Array)
		for i, value := range a.All() {
			fresh.Set(i, value)
		}
		var nodes [2]int
		for i, root := range []*arrayNode{a.root, fresh.root} {
			for queue := []*arrayNode{root}; root != nil && len(queue) > 0; queue = append(queue[1:], queue[0].children...) {
				nodes[i]++
			}
		}
		if nodes[0] != nodes[1] {
			t.Fatalf("after %d removals it has %d nodes, where %d would do", n+1, nodes[0], nodes[1])
		}
	}
}

// XSETID can move the last ID back over entries that are deleted, and even over whole blocks of them.
func TestAStreamGoesOnFromAnEarlierID(t *testing.T) {
	env, fields := &Env{StreamNodeMaxEntries: 3}, [][]byte{[]byte("f"), []byte("v")}
	for kept := range uint64(7) {
		s := new(Stream)
		for ms := uint64(1); ms <= 7; ms++ {
			s.Restore(StreamID{Ms: 10 * ms}, fields, ms > kept, ms%3 == 1)
		}
		s = s.Fork().(*Stream)
		s.LastID = StreamID{Ms: 10 * kept}
		var want []modelEntry
		for i := range kept + 4 {
			id := StreamID{Ms: min(10*(i+1), 9*kept+i+1)}
			if i >= kept {
				s.Add(env, id, fields)
			}
			want = append(want, modelEntry{id, fmt.Sprintf("%q", fields)})
		}
		checkStream(t, s, &streamModel{entries: want})
		if s.Restore(s.LastID, fields, false, false) || s.Restore(MaxStreamID(), fields[:1], false, false) {
			t.Error("an entry that is out of order, or is not pairs, was restored")
		}
	}
}

func TestStreamIDsCarryAndEnd(t *testing.T) {
	ids := []StreamID{{1, math.MaxUint64 - 1}, {1, math.MaxUint64}, {2, 0}, {2, 1}}
	for i := range ids[1:] {
		next, nextOK := ids[i].Next()
		if prev, ok := next.Prev(); next != ids[i+1] || prev != ids[i] || !ok || !nextOK {
			t.Errorf("after %v comes %v, and before that %v", ids[i], next, prev)
		}
	}
	_, after := MaxStreamID().Next()
	if _, before := (StreamID{}).Prev(); after || before {
		t.Error("there is an ID beyond an end")
	}
}

// Crowded registers make the long stretches of equal values that real elements almost never do.
func TestSparseRegistersAgainstDense(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	var edges [][]byte // elements whose registers are beside the start of a mark's part
	for i := 0; len(edges) < 1500; i++ {
		if element := fmt.Append(nil, i); (murmur64A(element)+12)%uint64(registersPerMark) < 20 {
			edges = append(edges, element)
		}
	}
	for round := range 60 {
		r.Shuffle(len(edges), func(i, j int) { edges[i], edges[j] = edges[j], edges[i] })
		elements := edges[:r.IntN(len(edges))]
		batched, single := AppendEmptyHLL(nil), AppendEmptyHLL(nil)
		_, err := batched.Add(1<<20, elements...)
		for _, element := range elements {
			_, _ = single.Add(1<<20, element) // the bytes tell
		}
		if err != nil || !slices.Equal(batched, single) {
			t.Fatalf("round %d: a batch gives other bytes: %v", round, err)
		}
	}
	for round := range 100 {
		h, want := AppendEmptyHLL(nil), new(HLLRegisters)
		for range 200 {
			index, value := (r.IntN(150)+16300)%hllRegisters, byte(1+r.IntN(2)+r.IntN(60)/59*(29+r.IntN(2)))
			roomy, limit := slices.Clone(h), max(len(h)+r.IntN(40)-1, 0)
			_, _ = roomy.raise(&sparseCursor{off: hllHeader}, index, value, 1<<20)
			size := len(h)
			changed, err := h.raise(&sparseCursor{off: hllHeader}, index, value, limit)
			if got := new(HLLRegisters); err != nil || changed != want.raise(index, value) || got.Load(h) != nil || *got != *want {
				t.Fatalf("round %d: raising %d to %d went wrong: %v", round, index, value, err)
			}
			// Joining may hide the growth that counted, but never more than three bytes of it.
			if h.Sparse() && len(h) > max(size, limit) || !h.Sparse() && roomy.Sparse() && size+3 <= limit {
				t.Fatalf("round %d: with a limit of %d, %d bytes became %d", round, limit, size, len(h))
			}
			if !h.Sparse() {
				break
			}
		}
	}
	h := AppendEmptyHLL(nil)
	for value, limit := range []int{100, 100, 0} {
		if _, err := h.raise(&sparseCursor{off: hllHeader}, 5, byte(value), limit); err != nil || !h.Sparse() {
			t.Errorf("a change that does not grow a value made it dense: %v", err)
		}
	}
}

func TestQuickTrigonometryIsWithinABitOrTwo(t *testing.T) {
	for x := 1e-9; x < 1; x *= 1.1 {
		for _, pair := range [][2]float64{{quickSin(x), roundedSin(x)}, {quickAsin(x), roundedAsin(x)}, {math.Cos(3 * x), roundedCos(3 * x)}, {math.Asin(1), roundedAsin(1)}} {
			if math.Abs(pair[0]-pair[1]) > 1e-15*math.Abs(pair[1]) {
				t.Fatalf("at %v: %v, want %v", x, pair[0], pair[1])
			}
		}
	}
}

func TestEveryByteOfAKeyCountsInItsHash(t *testing.T) {
	table := NewTable(9)
	for n := range 70 {
		key := make([]byte, n)
		seen := map[uint32]bool{table.hash(key): true, table.hash(append(key, 0)): true}
		for i := range key {
			key[i] = 1
			seen[table.hash(key)] = true
			key[i] = 0
		}
		if len(seen) != n+2 {
			t.Errorf("%d keys of about %d bytes have %d hashes", n+2, n, len(seen))
		}
	}
}

func TestSetsMadeUnderHigherLimitsCombine(t *testing.T) {
	env := contractEnv()
	ints, words := setOf(env, "1 2 3 4 5"), setOf(env, "a b c d 1")
	env.SetMaxIntsetEntries, env.SetMaxListpackEntries = 2, 2
	for _, sets := range [][]*Set{{ints, words}, {words, ints}} {
		if union, rest := UniteSets(env, sets), SubtractSets(env, sets); union.Len() != 9 || rest.Len() != 4 || IntersectSets(env, sets).Len() != 1 {
			t.Errorf("the union has %d members, and the difference %d", union.Len(), rest.Len())
		}
	}
}

func TestElementsSpellsEveryKind(t *testing.T) {
	want := []string{`["0" "7"]`, `["0" "7"]`, `["0 7" "7 14"]`, `["0 7" "7 14"]`, `["0 0" "7 0.25"]`, `["0 0" "1 7"]`, `["1-0 f 0 0 " "1-1 f 7 7 "]`}
	for i, s := range specimens()[:len(want)] {
		if got := fmt.Sprintf("%q", slices.Sorted(slices.Values(spelledElements(s.with(contractEnv(), 2))))); got != want[i] {
			t.Errorf("%s: got %s", s.name, got)
		}
	}
}

func TestDroppingReferencesSaysWhetherThereWereAny(t *testing.T) {
	s, id := new(Stream), StreamID{Ms: 1}
	g, _ := s.CreateGroup([]byte("g"), id, 0)
	g.Release(id, 1)
	if !s.Referenced(id) || !s.DropRefs(id) || s.Referenced(id) || s.DropRefs(id) || !s.Referenced(StreamID{Ms: 2}) {
		t.Error("a pending entry is not dropped just once")
	}
}
