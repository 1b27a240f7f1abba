package keyspace

import (
	"math"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
)

// ahead is what has been learnt of a batch of requests before it runs. It guesses that each request's first
// argument is a key. A wrong guess wastes a little time, and cannot change a result.
type ahead struct {
	batch   [][][]byte
	running int // the index in batch of the request that is running

	lookups []datatypes.Lookup // none if the table is not Cold
	places  []uint8            // by request: which of lookups is its own, or else the next request's
	db      *DB
	table   *datatypes.Table
	version uint64 // of db, at which the lookups were right

	members members
}

// AheadFrom is the number of lookups at which overlapping their cache misses pays.
const AheadFrom = 4

// ReadAhead overlaps the cache misses of a batch's lookups. The requests must not change until EndBatch.
func (db *DB) ReadAhead(batch [][][]byte) {
	a := &db.space.ahead
	batch = batch[:min(len(batch), math.MaxUint8)]
	if a.batch = batch; !db.table.Cold() {
		return
	}
	lookups, places := slices.Grow(a.lookups[:0], len(batch))[:len(batch)], slices.Grow(a.places[:0], len(batch))[:len(batch)]
	n := 0
	for i, args := range batch {
		if places[i] = uint8(n); len(args) > 1 {
			lookups[n].Key = args[1]
			n++
		}
	}
	db.table.FindAll(lookups[:n])
	a.lookups, a.places, a.db, a.table, a.version = lookups[:n], places, db, db.table, db.version
}

// Step says that the request to run next lies so many further on in the batch, or back.
func (a *ahead) Step(requests int) { a.running += requests }

// EndBatch forgets what ReadAhead learnt, which would keep requests and flushed tables alive.
func (a *ahead) EndBatch() {
	if a.running = 0; a.batch != nil {
		clear(a.lookups)
		a.members.forget()
		a.batch, a.lookups, a.places, a.table = nil, a.lookups[:0], a.places[:0], nil
	}
}

// Touch overlaps the cache misses of keys that one command is about to look up.
func (db *DB) Touch(keys [][]byte) {
	if len(keys) < AheadFrom || !db.table.Cold() {
		return
	}
	var lookups [64]datatypes.Lookup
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
	if a := &db.space.ahead; uint(a.running) < uint(len(a.places)) && a.table == db.table {
		if place := int(a.places[a.running]); place < len(a.lookups) && datatypes.SameKey(a.lookups[place].Key, key) {
			l := &a.lookups[place]
			if a.db == db && a.version == db.version {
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
		db.last = remembered{datatypes.Lookup{Key: stored, Value: e.Record, Pos: e.pos}, db.version}
	}
}

// remembered is the last large collection that was found. Commands in a row often
// name the same one, and finding it again would be a long chain of dependent loads.
type remembered struct {
	datatypes.Lookup
	version uint64 // of its database, which is never 0
}
