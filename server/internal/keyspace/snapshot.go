package keyspace

import (
	"iter"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/arena"
)

// A Snapshot is the keyspace at one instant. It never changes, so any number of
// goroutines and servers may read and restore it without a lock.
type Snapshot struct {
	dbs   []*Frozen // nil where empty
	types *typeTable
}

// A Frozen is one database of a Snapshot.
type Frozen struct{ contents }

// Snapshot freezes the present contents in O(pages); later writes copy the pages that they change.
func (s *Keyspace) Snapshot() *Snapshot {
	snapshot := &Snapshot{dbs: make([]*Frozen, len(s.dbs)), types: s.types}
	for i, db := range s.All() {
		snapshot.dbs[i] = &Frozen{db.contents}
		db.replace(snapshot.dbs[i].fork())
	}
	return snapshot
}

// Restore replaces all contents with a snapshot's, in O(pages). It must be of a keyspace with the same types.
func (s *Keyspace) Restore(snapshot *Snapshot) {
	if snapshot.types != nil && *snapshot.types != *s.types {
		panic("keyspace: the snapshot is of other types")
	}
	for _, i := range s.used {
		if db := s.dbs[i]; db.Len() > 0 || db.bounds.soonest() != never {
			db.Clear()
		}
	}
	s.soonest = never
	for i, frozen := range snapshot.All() {
		s.DB(i).replace(frozen.fork())
		s.soonest = min(s.soonest, frozen.bounds.soonest())
	}
}

func (c *contents) fork() contents {
	f := *c
	f.table, f.boxes, f.bounds, f.lengths = c.table.Fork(), c.boxes.fork(), c.bounds.fork(), slices.Clone(c.lengths)
	return f
}

// All yields the databases that hold keys, in order.
func (s *Snapshot) All() iter.Seq2[int, *Frozen] {
	return func(yield func(int, *Frozen) bool) {
		for i, db := range s.dbs {
			if db != nil && !yield(i, db) {
				return
			}
		}
	}
}

// Record looks a key up in database db.
func (s *Snapshot) Record(db int, key []byte) Record {
	if db >= len(s.dbs) || s.dbs[db] == nil {
		return nil
	}
	_, r := s.dbs[db].table.Find(key)
	return r
}

// Items yields every key with its value, expired or not, in the order of memory.
// Each is to be read only, and is valid until the next.
func (c *contents) Items() iter.Seq2[[]byte, Item] {
	return func(yield func([]byte, Item) bool) {
		var views views
		for key, r := range c.table.Stored() {
			if !yield(key, c.item(r, &views)) {
				return
			}
			if views.taken > 0 {
				views.release()
			}
		}
	}
}

// Boxed yields the collections that are kept as objects and not as packed bytes, to be read only.
func (c *contents) Boxed() iter.Seq[datatypes.Value] {
	return func(yield func(datatypes.Value) bool) {
		for i := range arena.Numbers(&c.boxes.all) {
			if box := c.boxes.get(i); !box.shelved() && !yield(box.value) {
				return
			}
		}
	}
}
