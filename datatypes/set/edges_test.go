package set

import (
	"fmt"
	"math"
	"testing"

	"github.com/understudy-db/understudy/datatypes/internal/testenv"
)

// Sweeps of every case near an edge, where random inputs seldom land.

// DUMP shows the width.
func TestAnIntsetIsAsNarrowAsItsMembers(t *testing.T) {
	for member, want := range map[int64]int{math.MaxInt16: 2, math.MinInt16: 2, math.MaxInt16 + 1: 4, math.MinInt16 - 1: 4,
		math.MaxInt32: 4, math.MinInt32: 4, math.MaxInt32 + 1: 8, math.MinInt32 - 1: 8} {
		if width, members := setOf(testenv.New(1), fmt.Sprint("1 ", member)).Ints(); width != want || len(members) != 2*want {
			t.Errorf("%d takes %d bytes", member, width)
		}
	}
}

func TestIntegersJoinAListpackUpToItsLongestValue(t *testing.T) {
	env := testenv.New(1)
	env.SetMaxListpackValue = 3
	for members, want := range map[string]string{"-99 999 a": "listpack", "-100 1 a": "hashtable", "-1 0 1000 a": "hashtable", "1 abc": "listpack", "1 abcd": "hashtable"} {
		if got := setOf(env, members).Encoding(); got != want {
			t.Errorf("%s make a %s", members, got)
		}
	}
}

func TestSetsMadeUnderHigherLimitsCombine(t *testing.T) {
	env := testenv.New(1)
	ints, words := setOf(env, "1 2 3 4 5"), setOf(env, "a b c d 1")
	env.SetMaxIntsetEntries, env.SetMaxListpackEntries = 2, 2
	for _, sets := range [][]*Set{{ints, words}, {words, ints}} {
		if union, rest := Unite(env, sets), Subtract(env, sets); union.Len() != 9 || rest.Len() != 4 || Intersect(env, sets).Len() != 1 {
			t.Errorf("the union has %d members, and the difference %d", union.Len(), rest.Len())
		}
	}
}
