package keyspace

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/set"
)

// A modelValue is a string, or the members of a set in sorted order.
type modelValue struct {
	text     string
	members  []string
	deadline int64
}

func (v modelValue) String() string { return fmt.Sprint(v.text, v.members, v.deadline) }

func describe(c *contents) map[string]string {
	all := map[string]string{}
	for key, item := range c.Items() {
		v := modelValue{text: string(item.Bytes), deadline: item.Deadline}
		if set, ok := item.Value.(*set.Set); ok {
			for member := range set.All() {
				v.members = append(v.members, string(member))
			}
			slices.Sort(v.members)
		}
		all[string(key)] = v.String()
	}
	return all
}

func describeModel(model map[string]modelValue) map[string]string {
	all := map[string]string{}
	for key, v := range model {
		all[key] = v.String()
	}
	return all
}

type harness struct {
	random *rand.Rand
	env    *datatypes.Env
	space  *Keyspace
	model  map[string]modelValue
	now    int64
}

func (h *harness) step() {
	db, key := h.space.DB(0), fmt.Sprint("k", h.random.IntN(300))
	text := strings.Repeat(string(rune('a'+h.random.IntN(26))), h.random.IntN(1<<h.random.IntN(14)))
	v, exists := h.model[key]
	var e, other Entry
	db.Find(&e, []byte(key))
	switch op := h.random.IntN(12); {
	case op < 2:
		v = modelValue{text: text, deadline: int64(op) * (h.now + 1 + h.random.Int64N(500))}
		e.SetString([]byte(text), Plain, v.deadline)
	case op < 7 && e.Type() != datatypes.String:
		set := e.Edit(set.Type).(*set.Set)
		for range 1 + h.random.IntN(20) {
			member := fmt.Sprint("member", h.random.IntN(400))
			set.Add(h.env, []byte(member))
			v.members = append(slices.Clone(v.members), member)
		}
		slices.Sort(v.members)
		v.members = slices.Compact(v.members)
		db.Commit(e.Key)
	case !exists:
		return
	case op < 4:
		copy(e.EditString(len(v.text) + len(text))[len(v.text):], text)
		v.text += text
	case op < 8:
		e.SetStamp(h.random.Uint32N(MaxStamp))
	case op == 8:
		v.deadline = h.now + 1 + h.random.Int64N(3000)
		e.SetDeadline(v.deadline)
	case op == 9:
		e.Share()
		db.Find(&other, fmt.Append(nil, "k", h.random.IntN(300)))
		if string(other.Key) != key {
			other.Put(e.Item())
			h.model[string(other.Key)] = v
		}
	default:
		e.Delete()
		delete(h.model, key)
		return
	}
	h.model[key] = v
}

func (h *harness) expire(t *testing.T) {
	var want []string
	for key, v := range h.model {
		if v.deadline != 0 && v.deadline < h.now {
			want = append(want, key)
		}
	}
	if len(want) > 0 && h.space.Soonest() >= h.now {
		t.Fatalf("at %d: nothing is due before %d, but %v are", h.now, h.space.Soonest(), want)
	}
	var got []string
	h.space.Expire(h.now, math.MaxInt, func(_ int, e *Entry, _ int64) {
		e.Delete()
		delete(h.model, string(e.Key))
		got = append(got, string(e.Key))
	})
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Fatalf("at %d: due %v, want %v", h.now, got, want)
	}
}

func TestKeyspaceAgainstMap(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			env := &datatypes.Env{Rand: random, SetMaxListpackEntries: 128, SetMaxListpackValue: 64}
			h := &harness{random: random, env: env, space: New(random.Uint64(), random, coreTypes), model: map[string]modelValue{}}
			var snapshots []*Snapshot
			var models []map[string]modelValue
			for h.now = 1; h.now < 15_000; h.now++ {
				h.step()
				h.space.Release()
				switch {
				case h.now%1700 == 0:
					i := random.IntN(len(snapshots))
					h.space.Restore(snapshots[i])
					h.model = maps.Clone(models[i])
				case h.now%500 == 0:
					snapshots, models = append(snapshots, h.space.Snapshot()), append(models, maps.Clone(h.model))
				case h.now%7 == 0:
					h.expire(t)
				}
			}
			snapshots, models = append(snapshots, h.space.Snapshot()), append(models, h.model)
			for i, snapshot := range snapshots {
				if !maps.Equal(describe(&snapshot.dbs[0].contents), describeModel(models[i])) {
					t.Fatalf("snapshot %d differs from its model", i)
				}
			}
			db := h.space.DB(0)
			for key := range h.model {
				var e Entry
				db.Find(&e, []byte(key))
				e.Delete()
			}
			if db.expiring != 0 || db.boxes.bytes != 0 || slices.ContainsFunc(db.lengths, func(h Histogram) bool { return h != Histogram{} }) {
				t.Errorf("an empty database counts %d deadlines, %d boxed bytes and lengths %v", db.expiring, db.boxes.bytes, db.lengths)
			}
		})
	}
}

func TestFirstWriteAfterSnapshotCopiesPages(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	space, env := New(random.Uint64(), random, coreTypes), &datatypes.Env{Rand: random}
	add := func(member []byte) {
		var e Entry
		space.DB(0).Find(&e, []byte("big"))
		e.Edit(set.Type).(*set.Set).Add(env, member)
		space.DB(0).Commit(e.Key)
		space.Release()
	}
	for i := range 200_000 {
		add(fmt.Append(nil, "member", i))
	}
	space.Snapshot()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	add([]byte("one more"))
	runtime.ReadMemStats(&after)
	if copied := int(after.TotalAlloc - before.TotalAlloc); copied > space.Size()/50 {
		t.Errorf("one write copied %d bytes of %d", copied, space.Size())
	}
}
