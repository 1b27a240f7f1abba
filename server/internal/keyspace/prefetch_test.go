package keyspace

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/list"
	"github.com/understudy-db/understudy/datatypes/set"
	"github.com/understudy-db/understudy/datatypes/table"
	"github.com/understudy-db/understudy/datatypes/zset"
)

func TestMembersArePrefetchedWhereTheirRowsSay(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	env, space, key := &datatypes.Env{Rand: random}, New(1, random, coreTypes), []byte("k")
	var e Entry
	space.DB(0).Find(&e, key)
	s := e.Edit(set.Type).(*set.Set)
	for i := range 5000 {
		s.Add(env, fmt.Append(nil, "m", i))
	}
	space.DB(0).Commit(key)
	space.Release()

	var batch [][][]byte
	var spans []Span
	for i := range 3 * table.PrefetchGroup {
		member := fmt.Append(nil, "m", i)
		batch = append(batch, [][][]byte{{nil, key, member, nil}, {nil, key, nil, member}, {nil, nil, member}, {nil, key, member}, {nil, key}, {nil}}[i%6])
		spans = append(spans, Span{First: 1, Last: 1, Step: 1, Member: []int8{2, -1, 2, 0, -1, 2}[i%6], MemberStep: int8(i%5 - 2)})
	}
	for _, frozen := range []bool{true, false} {
		if frozen {
			space.Snapshot()
		} else {
			space.DB(0).Find(&e, key)
			s = e.Edit(set.Type).(*set.Set)
		}
		before := *s.MemberTable()
		space.DB(0).PrefetchBatch(batch, spans)
		space.DB(0).Find(&e, key)
		e.Value()
		for i, hint := range space.members.hints {
			if at, _ := s.MemberTable().Find(fmt.Append(nil, "m", i)); hint.prefetched != (i%6 < 2) || hint.prefetched && hint.Pos != at {
				t.Fatalf("request %d has the hint %v, and its member is at %v", i, hint, at)
			}
		}
		if same := reflect.DeepEqual(before, *s.MemberTable()); same != frozen || len(space.members.hints) != len(batch) {
			t.Errorf("frozen: %v, left as it was: %v, with %d hints", frozen, same, len(space.members.hints))
		}
		space.EndBatch()
	}
}

// A watchedValue counts the steps of prefetching that reach a value.
type watchedValue struct {
	datatypes.Value
	steps *int
}

func (v watchedValue) Prefetch(step int) int {
	*v.steps++
	if inner, ok := v.Value.(datatypes.Prefetcher); ok {
		return inner.Prefetch(step)
	}
	return 0
}

func (v watchedValue) MemberTable() *table.Table {
	if inner, ok := v.Value.(memberFinder); ok {
		return inner.MemberTable()
	}
	return nil
}

func TestABatchIsFollowedIntoItsCollections(t *testing.T) {
	const collections = 300
	random := rand.New(rand.NewPCG(2, 2))
	env, db := &datatypes.Env{Rand: random}, New(1, random, coreTypes).DB(0)
	var batch [][][]byte
	var spans []Span
	steps := make([]int, collections)
	for i := range collections {
		l, s, z := new(list.List), new(set.Set), new(zset.Set)
		for range 2 + random.IntN(150) {
			member := fmt.Append(nil, "m", random.IntN(1000))
			l.Push(env, list.Back, member)
			s.Add(env, member)
			z.Set(env, member, random.Float64())
		}
		var e Entry
		key := fmt.Append(nil, "k", i)
		db.Find(&e, key)
		e.Put(Item{Value: watchedValue{[]datatypes.Value{l, s, z}[i%3], &steps[i]}})
		batch = append(batch, [][]byte{nil, key, []byte("missing"), []byte("m1")}[:2+random.IntN(3)])
		spans = append(spans, Span{First: 1, Last: -1, Step: 1, Member: int8(random.IntN(6) - 2)})
	}
	for from := 0; from < collections; from += 100 {
		db.PrefetchBatch(batch[from:from+100], spans[from:])
	}
	for i, n := range steps {
		if n != datatypes.PrefetchSteps {
			t.Errorf("collection %d was given %d steps", i, n)
		}
	}
}
