package keyspace

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/set"
	"github.com/understudy-db/understudy/datatypes/table"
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
		spans = append(spans, Span{First: 1, Last: 1, Step: 1, Member: []int8{2, -1, 2, 0, -1, 2}[i%6]})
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
