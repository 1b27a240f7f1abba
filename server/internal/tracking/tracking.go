// Package tracking records which clients may have cached which keys, and tells
// them of changes. Clients are known by their IDs, so one that has gone costs
// nothing to forget: it is skipped when its keys change. Everything here
// needs the engine's lock.
package tracking

import "slices"

// Table maps keys, of whichever database, to the clients that have read them. Its zero value is empty.
type Table struct {
	readers map[string][]int64 // in ascending order
	items   int
}

// Keys counts the keys that some client has read.
func (t *Table) Keys() int { return len(t.readers) }

// Items counts the pairs of a key and a client.
func (t *Table) Items() int { return t.items }

// Remember notes that a client has read key.
func (t *Table) Remember(key []byte, client int64) {
	readers := t.readers[string(key)]
	i, found := slices.BinarySearch(readers, client)
	if found {
		return
	}
	if t.readers == nil {
		t.readers = make(map[string][]int64)
	}
	t.readers[string(key)] = slices.Insert(readers, i, client)
	t.items++
}

// Take forgets key, and returns the clients that had read it.
func (t *Table) Take(key []byte) []int64 {
	readers := t.readers[string(key)]
	if readers != nil {
		delete(t.readers, string(key))
		t.items -= len(readers)
	}
	return readers
}

// Trim forgets arbitrary keys until limit are left, and hands each to dropped.
func (t *Table) Trim(limit int, dropped func(key []byte, readers []int64)) {
	if len(t.readers) <= limit {
		return
	}
	for name := range t.readers {
		key := []byte(name)
		if dropped(key, t.Take(key)); len(t.readers) <= limit {
			return
		}
	}
}
