package stream

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
)

// Sweeps of every case near an edge, where random inputs seldom land.

// XSETID can move the last ID back over entries that are deleted, and even over whole blocks of them.
func TestAStreamGoesOnFromAnEarlierID(t *testing.T) {
	env, fields := &datatypes.Env{StreamNodeMaxEntries: 3}, [][]byte{[]byte("f"), []byte("v")}
	for kept := range uint64(7) {
		s := new(Stream)
		for ms := uint64(1); ms <= 7; ms++ {
			s.Restore(ID{Ms: 10 * ms}, fields, ms > kept, ms%3 == 1)
		}
		s = s.Fork().(*Stream)
		s.LastID = ID{Ms: 10 * kept}
		var want []modelEntry
		for i := range kept + 4 {
			id := ID{Ms: min(10*(i+1), 9*kept+i+1)}
			if i >= kept {
				s.Add(env, id, fields)
			}
			want = append(want, modelEntry{id, fmt.Sprintf("%q", fields)})
		}
		checkStream(t, s, &streamModel{entries: want})
		if s.Restore(s.LastID, fields, false, false) || s.Restore(MaxID(), fields[:1], false, false) {
			t.Error("an entry that is out of order, or is not pairs, was restored")
		}
	}
}

func TestStreamIDsCarryAndEnd(t *testing.T) {
	ids := []ID{{1, math.MaxUint64 - 1}, {1, math.MaxUint64}, {2, 0}, {2, 1}}
	for i := range ids[1:] {
		next, nextOK := ids[i].Next()
		if prev, ok := next.Prev(); next != ids[i+1] || prev != ids[i] || !ok || !nextOK {
			t.Errorf("after %v comes %v, and before that %v", ids[i], next, prev)
		}
	}
	_, after := MaxID().Next()
	if _, before := (ID{}).Prev(); after || before {
		t.Error("there is an ID beyond an end")
	}
}

func TestDroppingReferencesSaysWhetherThereWereAny(t *testing.T) {
	s, id := new(Stream), ID{Ms: 1}
	g, _ := s.CreateGroup([]byte("g"), id, 0)
	g.Release(id, 1)
	if !s.Referenced(id) || !s.DropRefs(id) || s.Referenced(id) || s.DropRefs(id) || !s.Referenced(ID{Ms: 2}) {
		t.Error("a pending entry is not dropped just once")
	}
}

// A block's offsets widen when its data passes 64 KB, and an ID's milliseconds leave the flags when they are many.
func TestBlocksOfEveryLengthAndSpan(t *testing.T) {
	env := new(datatypes.Env) // whose blocks are never full
	for size := 1<<16 - 60; size < 1<<16; size++ {
		for long := range 3 {
			s, want := new(Stream), []modelEntry(nil)
			for i := range 6 {
				id := ID{[]uint64{1, 1, manyMs, manyMs + 1, manyMs + 2, 1 << 60}[i], math.MaxUint64 - uint64(6-i)}
				fields := [][]byte{[]byte("f"), {byte(i / 2)}}
				if i == long {
					fields[1] = make([]byte, size)
				}
				if i == 5 { // the deleted end is cut off, and written over
					s.Add(env, MaxID(), fields)
					s.Delete(MaxID())
					s = s.Fork().(*Stream)
				}
				s.Add(env, id, fields)
				want = append(want, modelEntry{id, string(bytes.Join(fields, nil))})
			}
			var got []modelEntry
			for e := range s.Range(ID{}, MaxID()) {
				got = append(got, modelEntry{e.ID, string(bytes.Join(entryFields(e), nil))})
			}
			if !slices.Equal(got, want) {
				t.Fatalf("with %d bytes in entry %d, the entries differ", size, long)
			}
		}
	}
}

func TestFullBlocksAreSnug(t *testing.T) {
	s, env := new(Stream), &datatypes.Env{StreamNodeMaxEntries: 100, StreamNodeMaxBytes: 4096}
	for i := range 10_000 {
		id, _ := s.NextID(int64(1 + i/1000))
		s.Add(env, id, [][]byte{[]byte("kind"), []byte("click"), []byte("user"), fmt.Append(nil, 10_000+i)})
	}
	if each := s.Size() / s.Len(); each > 13 {
		t.Errorf("an entry with five bytes of its own takes %d", each)
	}
}
