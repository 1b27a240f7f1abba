package keyspace

import (
	"slices"

	"github.com/understudy-db/understudy/datatypes/table"
)

// ahead is what has been learnt of a batch of requests before it runs. It saves time, and cannot change a result.
type ahead struct {
	batch   [][][]byte
	running int // the index in batch of the request that is running

	lookups []table.Lookup // none if the table is not Cold
	starts  []int          // by request, where its lookups begin
	next    int            // the lookup that the running request most likely needs next
	db      *DB
	table   *table.Table
	version uint64 // of db, at which the lookups were right

	members members
}

// A Span is where a request's keys are: from First, at each Step, to Last, which if negative counts from the end. The zero Span has none.
type Span struct{ First, Last, Step, _ int8 } // four bytes are copied in one move

// fill gives lookups as many of the keys as they have room for, and counts those.
func (s Span) fill(lookups []table.Lookup, args [][]byte) (n int) {
	last := min(int(s.Last), len(args)-1)
	if last < 0 {
		last += len(args)
	}
	for at := int(s.First); at <= last && n < len(lookups); at += int(s.Step) {
		lookups[n].Key = args[at]
		n++
	}
	return n
}

const (
	// AheadFrom is the number of lookups at which overlapping their cache misses pays.
	AheadFrom = 4
	// aheadTo is the most that are made at once, so that what they read is still in the cache when it is needed.
	aheadTo = 512
)

// ReadAhead overlaps the cache misses of a batch's lookups. The requests must not change until EndBatch.
func (db *DB) ReadAhead(batch [][][]byte, spans []Span) {
	a := &db.space.ahead
	if a.batch = batch; !db.table.Cold() {
		return
	}
	lookups, starts := slices.Grow(a.lookups[:0], aheadTo)[:aheadTo], slices.Grow(a.starts[:0], len(batch))[:len(batch)]
	n := 0
	for i, args := range batch {
		starts[i] = n
		switch span := spans[i]; {
		case span.First == 0 || int(span.First) >= len(args) || n == aheadTo:
		case span.First == span.Last:
			lookups[n].Key = args[span.First]
			n++
		default:
			n += span.fill(lookups[n:], args)
		}
	}
	db.table.FindAll(lookups[:n])
	a.lookups, a.starts, a.next, a.db, a.table, a.version = lookups[:n], starts, 0, db, db.table, db.version
}

// Step says that the request to run next lies so many further on in the batch, or back.
func (a *ahead) Step(requests int) {
	if a.running += requests; uint(a.running) < uint(len(a.starts)) {
		a.next = a.starts[a.running]
	}
}

// EndBatch forgets what ReadAhead learnt, which would keep requests and flushed tables alive.
func (a *ahead) EndBatch() {
	if a.running = 0; a.batch != nil {
		clear(a.lookups)
		a.members.forget()
		a.batch, a.lookups, a.starts, a.table = nil, a.lookups[:0], a.starts[:0], nil
	}
}

// Touch overlaps the cache misses of keys that one command is about to look up, unless its batch has.
func (db *DB) Touch(keys [][]byte) {
	if a := &db.space.ahead; len(keys) < AheadFrom || len(keys) <= len(a.lookups)-a.next || !db.table.Cold() {
		return
	}
	var lookups [64]table.Lookup
	for group := range slices.Chunk(keys[:min(len(keys), 4096)], len(lookups)) {
		for i, key := range group {
			lookups[i].Key = key
		}
		db.table.Touch(lookups[:len(group)])
	}
}

// Find points e at key, which it keeps a reference to.
func (db *DB) Find(e *Entry, key []byte) {
	e.Key, e.db, e.version = key, db, db.version
	if a := &db.space.ahead; a.next < len(a.lookups) && a.table == db.table {
		if l := &a.lookups[a.next]; table.SameKey(l.Key, key) {
			if a.next++; a.db == db && a.version == db.version {
				e.pos, e.Record = l.Pos, l.Value
			} else {
				e.pos, e.Record = db.table.FindAgain(l)
			}
			return
		}
	}
	if last := &db.last; last.version == db.version && string(last.Key) == string(key) {
		e.pos, e.Record = last.Pos, last.Value
		return
	}
	if e.pos, e.Record = db.table.Find(key); e.Found() && e.boxed() {
		stored, _ := db.table.At(e.pos)
		db.last = remembered{table.Lookup{Key: stored, Value: e.Record, Pos: e.pos}, db.version}
	}
}

// remembered is the last large collection that was found. Commands in a row often
// name the same one, and finding it again would be a long chain of dependent loads.
type remembered struct {
	table.Lookup
	version uint64 // of its database, which is never 0
}
