package stream

import (
	"fmt"
	"math"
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
