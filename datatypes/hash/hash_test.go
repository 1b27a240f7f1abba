package hash

import (
	"fmt"
	"maps"
	"testing"

	"github.com/understudy-db/understudy/datatypes/internal/testenv"
	"github.com/understudy-db/understudy/datatypes/packed"
	"github.com/understudy-db/understudy/datatypes/table"
)

// A modelField has deadline 0 if it has none.
type modelField struct {
	value    string
	deadline int64
}

func hashContents(h *Hash) map[string]modelField {
	got := map[string]modelField{}
	for field, value := range h.All() {
		at, _ := h.Deadline(field)
		got[string(field)] = modelField{string(value), at}
	}
	return got
}

func TestHashAgainstMap(t *testing.T) {
	for seed := range uint64(12) {
		env := testenv.New(seed)
		env.HashMaxListpackEntries, env.HashMaxListpackValue = 30, []int{1000, 20}[seed%2]
		r := env.Rand
		h, model := new(Hash), map[string]modelField{}
		frozen := map[*Hash]map[string]modelField{}
		for now := range int64(1000) {
			field, value := fmt.Append(nil, r.IntN(int(seed)*10+5)), testenv.Entry(r)
			old, had := model[string(field)]
			var got, want bool
			switch op := r.IntN(100); {
			case op < 25:
				got, want = h.Set(env, field, value), !had
				model[string(field)] = modelField{string(value), 0}
			case op < 45:
				got, want = h.Update(env, field, value), !had
				model[string(field)] = modelField{string(value), old.deadline}
			case op < 55:
				got, want = h.Delete(field), had
				delete(model, string(field))
			case op < 80 && had:
				at := now + 1 + r.Int64N(100)
				h.SetDeadline(field, at)
				model[string(field)] = modelField{old.value, at}
			case op < 85 && had:
				got, want = h.Persist(field), old.deadline != 0
				model[string(field)] = modelField{old.value, 0}
			case op < 88:
				frozen[h], h = maps.Clone(model), h.Fork().(*Hash)
			default:
				before := len(model)
				n := h.ExpireFields(now, func(f []byte) {
					if at := model[string(f)].deadline; at != 0 && at < now {
						delete(model, string(f))
					}
				})
				next, ok := h.NextDeadline()
				got, want = n == before-len(model) && (!ok || next >= now), true
			}
			testenv.Prefetch(h)
			soonest := int64(0)
			for _, f := range model {
				if f.deadline != 0 && (soonest == 0 || f.deadline < soonest) {
					soonest = f.deadline
				}
			}
			next, _ := h.NextDeadline()
			stored, _ := h.Get(field)
			if got != want || next != soonest || h.Len() != len(model) || string(stored) != model[string(field)].value {
				t.Fatalf("seed %d, step %d: the hash differs from its model", seed, now)
			}
		}
		frozen[h] = model
		for h, model := range frozen {
			if !maps.Equal(hashContents(h), model) {
				t.Fatalf("seed %d: a frozen hash changed", seed)
			}
		}
	}
}

func TestSmallHashChangesInPlace(t *testing.T) {
	env, room := testenv.New(1), make([]byte, 0, 64)
	var h Hash
	allocs := testing.AllocsPerRun(10, func() {
		h.Unpack(room)
		h.Set(env, []byte("name"), []byte("first"))
		h.Set(env, []byte("name"), []byte("second"))
	})
	b, _ := h.Packed()
	h.Unpack(room[:len(b)])
	if value, _ := h.Get([]byte("name")); string(value) != "second" || allocs > 0 {
		t.Errorf("the buffer holds %q after %v allocations", value, allocs)
	}
}

func TestHashWithALongValueStaysPackedButIsAHashtable(t *testing.T) {
	env, h := testenv.New(1), new(Hash)
	env.HashMaxListpackEntries, env.HashMaxListpackValue = 128, 64
	h.Set(env, []byte("name"), []byte("job"))
	h.Set(env, []byte("data"), make([]byte, 100))
	h.Delete([]byte("data"))
	b, packed := h.Packed()
	if h.Unpack(b); !packed || h.Encoding() != "hashtable" || h.Len() != 1 {
		t.Errorf("packed %v, as a %s of %d fields", packed, h.Encoding(), h.Len())
	}
}

func TestARecordBecomesATableOnlyWhenItOutgrowsAShelf(t *testing.T) {
	env, h := testenv.New(1), new(Hash)
	env.HashMaxListpackEntries, env.HashMaxListpackValue = 128, 64
	h.Set(env, []byte("user"), []byte("ann"))
	for _, n := range []int{5000, 7000, 6000, 9000} {
		h.Set(env, []byte("data"), make([]byte, n))
		value, _ := h.Get([]byte("data"))
		if _, packed := h.Packed(); packed != (n < markedBytes) || len(value) != n || h.Len() != 2 {
			t.Errorf("with %d bytes: packed %v, %d bytes, %d fields", n, packed, len(value), h.Len())
		}
	}
}

func BenchmarkSmallHash(b *testing.B) {
	env, h, value := testenv.New(1), new(Hash), make([]byte, 16)
	field := []byte("field0")
	for i := 0; b.Loop(); i++ {
		field[5] = '0' + byte(i%10)
		h.Set(env, field, value)
		h.Get(field)
	}
}

func TestPresizedTableHoldsWhatAGrownOneDoes(t *testing.T) {
	for _, n := range []int{10, 400, 704, 705, 5000} {
		env := testenv.New(1)
		h, grown := &Hash{table: table.New(1)}, table.New(1)
		var seen packed.Filter
		h.Presize(n)
		for i := range n {
			field := fmt.Append(nil, i)
			h.Load(env, &seen, field, field)
			grown.Set(field, field)
		}
		if h.table.Compact(nil) || !maps.Equal(hashContents(h), hashContents(&Hash{table: grown})) {
			t.Errorf("tables of %d differ", n)
		}
	}
}
