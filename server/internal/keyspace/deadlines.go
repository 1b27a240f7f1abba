package keyspace

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/table"
)

// The keys that are due are found without indexing each of them. For every page of entries a
// database keeps a bound that no deadline in the page precedes, of a key or of a hash's field.
// Setting a later deadline, the usual case, changes nothing; collecting a due page reads it once
// and makes its bound exact. An index of keys would cost a tree update for each SET with EX.

// index notes a deadline in a page.
func (db *DB) index(page table.PageID, at int64) {
	db.space.deadlinesSet++
	if at = min(at, never-1); at < db.bounds.get(page) {
		db.bounds.set(page, at)
		db.space.soonest = min(db.space.soonest, at)
	}
}

func nextFieldDeadline(v datatypes.Value) (int64, bool) {
	if fields, ok := v.(datatypes.FieldExpirer); ok {
		return fields.NextDeadline()
	}
	return 0, false
}

// soonestIn is the first deadline of a key or of its fields, or never.
func (db *DB) soonestIn(r Record) int64 {
	at := cmp.Or(min(r.Deadline(), never-1), never)
	if r[0]&flagFields != 0 {
		if field, ok := nextFieldDeadline(db.boxes.get(r.box()).value); ok {
			at = min(at, field)
		}
	}
	return at
}

// Soonest is a time that no deadline precedes, or math.MaxInt64.
func (s *Keyspace) Soonest() int64 { return s.soonest }

// DeadlinesSet counts the deadlines that were set since it was last called.
func (s *Keyspace) DeadlinesSet() (n int) {
	n, s.deadlinesSet = s.deadlinesSet, 0
	return n
}

// Expire shows remove each key whose first deadline, its own or a field's, is before cutoff, soonest
// first. remove deletes the key or some of its fields; the key is shown again for each later deadline
// that is before cutoff. Expire reads no further page once it has the work of about limit keys.
func (s *Keyspace) Expire(cutoff int64, limit int, remove func(db int, entry *Entry, at int64)) {
	queue := s.collect(cutoff, limit)
	var e Entry
	for len(queue.again) > 0 || len(queue.sorted) > 0 {
		due := queue.pop()
		db := s.dbs[due.db]
		// What remove sets off may have changed the key.
		if db.Find(&e, due.key); e.Found() && db.soonestIn(e.Record) == due.at {
			remove(due.db, &e, due.at)
			e.refresh()
		}
		if !e.Found() {
			continue
		}
		if next := db.soonestIn(e.Record); due.at < next && next < cutoff {
			due.at = next
			heap.Push(&queue.again, due)
		} else {
			e.index()
		}
	}
}

// collect takes due keys out of the bounds, from the soonest pages of any database.
func (s *Keyspace) collect(cutoff int64, limit int) (queue dueQueue) {
	var names []byte
	const removal = 32 // takes about as long as reading so many entries, or starting on a page
	for work := 0; ; work += removal {
		first := 0
		s.soonest = never
		for _, i := range s.used {
			if at := s.dbs[i].bounds.soonest(); at < s.soonest {
				first, s.soonest = i, at
			}
		}
		if s.soonest >= cutoff || work/removal >= limit {
			break
		}
		db, next := s.dbs[first], int64(never)
		page := db.bounds.first(s.soonest)
		for key, r := range db.table.Page(page) {
			work++
			if at := db.soonestIn(r); at < cutoff {
				names = append(names, key...)
				queue.sorted = append(queue.sorted, dueKey{first, names[len(names)-len(key):], at})
				work += removal
			} else {
				next = min(next, at)
			}
		}
		db.bounds.set(page, next)
	}
	slices.SortStableFunc(queue.sorted, func(a, b dueKey) int { return cmp.Compare(a.at, b.at) })
	return queue
}

type dueKey struct {
	db  int
	key []byte
	at  int64
}

// A dueQueue gives keys in the order of their deadlines.
type dueQueue struct {
	sorted []dueKey
	again  dueHeap // hashes that have lost fields, and have more due
}

func (q *dueQueue) pop() (due dueKey) {
	if len(q.sorted) == 0 || len(q.again) > 0 && q.again[0].at < q.sorted[0].at {
		return heap.Pop(&q.again).(dueKey)
	}
	due, q.sorted = q.sorted[0], q.sorted[1:]
	return due
}

type dueHeap []dueKey

func (h dueHeap) Len() int           { return len(h) }
func (h dueHeap) Less(i, j int) bool { return h[i].at < h[j].at }
func (h dueHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *dueHeap) Push(due any)      { *h = append(*h, due.(dueKey)) }

func (h *dueHeap) Pop() (due any) {
	due, *h = (*h)[len(*h)-1], (*h)[:len(*h)-1]
	return due
}

// RandomExpiring draws a key that has a deadline, valid until the database next
// changes; keys near the soonest deadlines are likelier when such keys are rare.
func (db *DB) RandomExpiring() (key []byte, r Record) {
	const draws = 16
	if db.expiring == 0 {
		return nil, nil
	}
	for range draws {
		if key, r = db.Random(); r.Deadline() != 0 {
			return key, r
		}
	}
	r = nil
	seen := 0
	for page := range db.bounds.pages {
		for k, candidate := range db.table.Page(page) {
			if Record(candidate).Deadline() != 0 {
				if seen++; db.space.random.IntN(seen) == 0 {
					key, r = k, candidate
				}
			}
		}
		if seen >= draws {
			break
		}
	}
	return key, r
}
