package keyspace

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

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
				e.SetString(make([]byte, i%100+i%50/49*2000), Plain, int64(1+i*7919%5000))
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
