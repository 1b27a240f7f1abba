package keyspace

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/hash"
)

// Few distinct times, so that deadlines fall on the cutoff and on each other.
func TestExpireShowsEachDeadlineBeforeTheCutoffInOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	env := &datatypes.Env{Rand: r, HashMaxListpackEntries: 2, HashMaxListpackValue: 64}
	for range 200 {
		space := New(1, r, coreTypes)
		var pending []int64
		for i := range 1 + r.IntN(8) {
			var e Entry
			db, last := space.DB(r.IntN(3)), int64(1+r.IntN(12))
			db.Find(&e, fmt.Append(nil, i))
			h := e.Edit(hash.Type).(*hash.Hash)
			h.Set(env, []byte("stays"), nil)
			for at := int64(1); at < last; at += 1 + r.Int64N(4) {
				h.Set(env, []byte{byte(at)}, nil)
				h.SetDeadline([]byte{byte(at)}, at)
				pending = append(pending, at)
			}
			db.Commit(e.Key)
			e.SetDeadline(last)
			space.Release()
			pending = append(pending, last)
		}
		slices.Sort(pending)
		for cutoff := int64(1); len(pending) > 0; cutoff += r.Int64N(5) {
			var shown []int64
			space.Expire(cutoff, math.MaxInt, func(db int, e *Entry, at int64) {
				if shown = append(shown, at); e.Deadline() == at {
					e.Delete()
				} else {
					e.Edit(hash.Type).(*hash.Hash).Delete([]byte{byte(at)})
					space.DB(db).Commit(e.Key)
				}
				space.Release()
			})
			n, _ := slices.BinarySearch(pending, cutoff)
			if !slices.Equal(shown, pending[:n]) || n < len(pending) && space.Soonest() > pending[n] {
				t.Fatalf("before %d: shown %v of %v, and the soonest is %d", cutoff, shown, pending, space.Soonest())
			}
			pending = pending[n:]
		}
	}
}

func TestRenamingALongStringOverItsNeighbour(t *testing.T) {
	for seed := range uint64(100) { // in so small a table, the two keys often share a run of slots
		db := New(seed, rand.New(rand.NewPCG(seed, 0)), coreTypes).DB(0)
		var from, to Entry
		db.Find(&to, []byte("to"))
		to.SetString(nil, Plain, 0)
		db.Find(&from, []byte("from"))
		from.SetString(make([]byte, 5000), Plain, 5)
		from.MoveTo(&to, from.Item())
		if key, r := db.Random(); string(key) != "to" || len(r.Bytes()) != 5000 || db.Record(from.Key).Found() || db.Len() != 1 {
			t.Fatalf("seed %d: %d keys are left, and one is %s", seed, db.Len(), key)
		}
		if key, _ := db.RandomExpiring(); string(key) != "to" {
			t.Fatalf("seed %d: %q has the only deadline", seed, key)
		}
	}
}
