package keyspace

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/hash"
)

func TestEveryLengthHasASnugSlot(t *testing.T) {
	var s shelves
	for n := MaxInline + 1; n <= MaxPacked; n++ {
		b := bytes.Repeat([]byte{byte(n)}, n)
		at := s.add(1, b)
		if !at.suits(n) || at.room() > n+n/6 || !bytes.Equal(s.bytes(at), b) {
			t.Fatalf("%d bytes are in a slot for %d", n, at.room())
		}
		s.remove(at)
		s.tidy(nil)
	}
}

// A hashes is the model of a database of hashes.
type hashes map[string]map[string]string

func (m hashes) clone() hashes {
	c := hashes{}
	for key, fields := range m {
		c[key] = maps.Clone(fields)
	}
	return c
}

func fieldsOf(v datatypes.Value) map[string]string {
	fields := map[string]string{}
	for field, value := range v.(*hash.Hash).All() {
		fields[string(field)] = string(value)
	}
	return fields
}

func (m hashes) check(t *testing.T, c *contents) {
	t.Helper()
	shelved, slots := 0, -len(c.boxes.shelves.holes)
	for key, item := range c.Items() {
		if !maps.Equal(fieldsOf(item.Value), m[string(key)]) {
			t.Fatalf("%s has %d fields, which are not the model's %d", key, item.Value.Len(), len(m[string(key)]))
		}
		if _, r := c.table.Find(key); Record(r).boxed() && c.boxes.get(Record(r).box()).shelved() {
			shelved++
		}
	}
	for class, shelf := range c.boxes.shelves.all {
		perPage := int(slotClasses[class].perPage)
		if slots += int(shelf.slots); len(shelf.pages) != (int(shelf.slots)+perPage-1)/perPage {
			t.Fatalf("%d slots of class %d are in %d pages", shelf.slots, class, len(shelf.pages))
		}
	}
	if c.Len() != len(m) || slots != shelved {
		t.Fatalf("%d keys for %d, and %d slots for %d", c.Len(), len(m), slots, shelved)
	}
}

// Hashes grow together past MaxPacked and shrink again, so that shelves of several pages fill and empty.
func TestShelvedValuesAgainstAModel(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	env := &datatypes.Env{Rand: r, HashMaxListpackEntries: 512, HashMaxListpackValue: 300}
	space, model, frozen := New(1, r, coreTypes), hashes{}, map[*Snapshot]hashes{}
	db, mostPages := space.DB(0), 0
	const steps, keys = 40_000, 150
	for step := range steps {
		var e Entry
		key := fmt.Sprint(r.IntN(keys))
		db.Find(&e, []byte(key))
		switch op, growing := r.IntN(4000), step%(steps/2) < steps/4; {
		case op < 2:
			frozen[space.Snapshot()] = model.clone()
		case op < 20 && e.Found() && e.boxed(): // a removed value stays readable while another key takes a slot
			item, to := e.Item(), fmt.Sprint(r.IntN(keys))
			e.Delete()
			db.Find(&e, []byte(to))
			e.Put(item)
			fields := model[key]
			delete(model, key)
			if model[to] = fields; !maps.Equal(fieldsOf(item.Value), fields) {
				t.Fatalf("step %d: a removed value has changed", step)
			}
		case growing || !e.Found():
			field, value := fmt.Sprint(r.IntN(400)), bytes.Repeat([]byte{byte(step)}, r.IntN(290))
			h := e.Edit(hash.Type).(*hash.Hash)
			if h.Set(env, []byte(field), value); op < 26 { // it stops being packed
				h.SetDeadline([]byte(field), 1000)
			}
			if model[key] == nil {
				model[key] = map[string]string{}
			}
			model[key][field] = string(value)
			if ed := &space.edits[0]; !ed.inPlace || op%2 == 0 { // a change in place holds even with no commit
				db.Commit(e.Key)
			} else if e.Value().Len() != len(model[key]) {
				t.Fatalf("step %d: a read does not see the change", step)
			}
		default:
			field := slices.Min(slices.Collect(maps.Keys(model[key])))
			e.Edit(hash.Type).(*hash.Hash).Delete([]byte(field))
			if delete(model[key], field); db.Commit(e.Key) == Emptied {
				delete(model, key)
			}
		}
		if space.Release(); step/50%2 == 0 {
			space.Tidy()
			if len(db.boxes.shelves.holes) > 0 {
				t.Fatalf("step %d: holes are left", step)
			}
		}
		if step%1000 == 70 {
			model.check(t, &db.contents)
			for _, shelf := range db.boxes.shelves.all {
				mostPages = max(mostPages, len(shelf.pages))
			}
		}
	}
	for snapshot, model := range frozen {
		space.Restore(snapshot)
		space.Tidy()
		model.check(t, &db.contents)
		model.check(t, &snapshot.dbs[0].contents)
	}
	if mostPages < 3 || len(frozen) < 5 {
		t.Errorf("the trial reached only %d pages on a shelf, and %d snapshots", mostPages, len(frozen))
	}
}
