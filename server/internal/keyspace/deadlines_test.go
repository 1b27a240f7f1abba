package keyspace

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/datatypes/table"
)

func TestBoundsAgainstMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	b, model := bounds{}, map[table.PageID]int64{}
	frozen := map[bounds]map[table.PageID]int64{}
	for step := range 4000 {
		page, at := table.PageID(random.IntN(1<<random.IntN(1+step/200))), random.Int64N(1000)
		if soonest := b.soonest(); step%3 == 0 && soonest != never {
			if page = b.first(soonest); model[page] != soonest || soonest != slices.Min(slices.Collect(maps.Values(model))) {
				t.Fatalf("step %d: page %d is not the soonest, at %d", step, page, soonest)
			}
			b.set(page, never)
			delete(model, page)
		} else {
			b.set(page, at)
			model[page] = at
		}
		if step%100 == 0 {
			frozen[b], b = maps.Clone(model), b.fork()
		}
	}
	for b, model := range frozen {
		got := map[table.PageID]int64{}
		for page := range b.pages {
			if len(got) == 0 && b.get(page) != b.soonest() {
				t.Fatalf("page %d came first", page)
			}
			got[page] = b.get(page)
		}
		if !maps.Equal(got, model) || b.get(1<<30) != never {
			t.Fatalf("%d bounds differ from their model of %d", len(got), len(model))
		}
	}
}

// Removing most keys has the table move the rest to other pages.
func TestDeadlinesFollowKeysThatMove(t *testing.T) {
	space, left := New(1, rand.New(rand.NewPCG(1, 2)), coreTypes), 0
	var e Entry
	for _, removing := range []bool{false, true} {
		for i := range 20_000 {
			if space.DB(i%2).Find(&e, fmt.Append(nil, i)); !removing {
				e.SetString(make([]byte, i%100+i%50/49*5000), Plain, int64(1+i*7919%5000))
			} else if i%7 > 0 {
				e.Delete()
			} else {
				left++
			}
		}
	}
	for cutoff, last := int64(500), int64(0); cutoff <= 5500; cutoff += 500 {
		for space.Soonest() < cutoff {
			before, slice := left, int64(0)
			space.Expire(cutoff, 20, func(_ int, e *Entry, at int64) {
				if at != e.Deadline() || at >= cutoff || at < max(last, slice) {
					t.Fatalf("before %d came %s at %d, whose deadline is %d", cutoff, e.Key, at, e.Deadline())
				}
				e.Delete()
				left, slice = left-1, at
			})
			if before-left > 300 { // a page may hold as many
				t.Fatalf("a slice of about 20 keys had %d", before-left)
			}
		}
		last = cutoff
	}
	if left != 0 || space.Soonest() != never {
		t.Errorf("%d keys are left, and the next deadline is %d", left, space.Soonest())
	}
}

// A key that is being overwritten has given up its collection, and a step of compaction may move it just then.
func TestOverwritingAHashAtAnyStepOfCompaction(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	space, env := New(1, random, coreTypes), &datatypes.Env{Rand: random, HashMaxListpackEntries: 128, HashMaxListpackValue: 64}
	const hashes, strings = 256, 3000 // a whole page of boxes
	var e Entry
	find := func(prefix string, i int) *Entry {
		space.DB(0).Find(&e, fmt.Append(nil, prefix, i))
		return &e
	}
	for i := range hashes {
		h := find("h", i).Edit(hash.Type).(*hash.Hash)
		h.Set(env, []byte("f"), nil)
		h.SetDeadline([]byte("f"), 1000)
		space.DB(0).Commit(e.Key)
		space.Release()
	}
	for i := range strings {
		find("s", i).SetString(make([]byte, 100), Plain, 0)
	}
	for i := 1; i < hashes; i++ {
		find("h", i).Delete()
	}
	for i := range strings {
		find("s", i).Delete()
		before := space.Snapshot()
		if find("h", 0).SetString([]byte("x"), Plain, 0); string(find("h", 0).Bytes()) != "x" {
			t.Fatalf("after %d removals, the key holds %q", i, e.Bytes())
		}
		space.Restore(before)
	}
	due := 0
	space.Expire(2000, math.MaxInt, func(int, *Entry, int64) { due++ })
	if due != 1 {
		t.Errorf("%d hashes are due, want the one that was moved", due)
	}
}
