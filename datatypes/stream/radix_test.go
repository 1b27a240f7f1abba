package stream

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
)

// radixNodesOf builds the paths of keys, which are in hexadecimal, and counts where nodes start.
func radixNodesOf(keys []string) int {
	starts := map[string]bool{"": true}
	for _, a := range keys {
		starts[a] = true
		for _, b := range keys {
			for n := 0; n < len(a); n += 2 {
				if a[:n+2] != b[:n+2] {
					starts[a[:n]], starts[a[:n+2]] = true, true
					break
				}
			}
		}
	}
	return len(starts)
}

func TestRadixNodesFollowTheBlocks(t *testing.T) {
	env, r := &datatypes.Env{StreamNodeMaxEntries: 1}, rand.New(rand.NewPCG(1, 2))
	for round := range 60 {
		s, keys := new(Stream), map[ID]string{}
		var ids []ID
		for step := range 60 {
			if r.IntN(3) > 0 || len(ids) == 0 {
				id, leap := s.LastID, uint64(1+r.IntN(2))<<(8*r.IntN(1+round%8))
				if id.Seq += leap; r.IntN(4) == 0 || id.Seq < leap {
					id = ID{Ms: id.Ms + leap}
				}
				s.Add(env, id, [][]byte{nil, nil})
				ids, keys[id] = append(ids, id), fmt.Sprintf("%016x%016x", id.Ms, id.Seq)
			} else {
				id := ids[r.IntN(len(ids))]
				s.Delete(id)
				delete(keys, id)
			}
			if got, want := s.RadixNodes(), radixNodesOf(slices.Collect(maps.Values(keys))); got != want {
				t.Fatalf("round %d, step %d: %d nodes, want %d", round, step, got, want)
			}
		}
	}
}
