package keyspace

import (
	"math"
	"slices"
	"unsafe"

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

	members []datatypes.Lookup
	tables  []*datatypes.Table // in which members have been read ahead
}

const (
	// AheadFrom is the number of lookups at which overlapping their cache misses pays.
	AheadFrom = 4
	// aheadCollections bounds how many times a batch is searched for the members of one collection.
	aheadCollections = 4
)

// ReadAhead overlaps the cache misses of a batch's lookups. The requests must not change until EndBatch.
func (db *DB) ReadAhead(batch [][][]byte) {
	a := &db.space.ahead
	if a.batch = batch; !db.table.Cold() {
		return
	}
	batch = batch[:min(len(batch), math.MaxUint8)]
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
		clear(a.tables)
		a.batch, a.lookups, a.places, a.table, a.tables = nil, a.lookups[:0], a.places[:0], nil, a.tables[:0]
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
		if place := int(a.places[a.running]); place < len(a.lookups) && sameKey(a.lookups[place].Key, key) {
			l := &a.lookups[place]
			if a.db == db && a.version == db.version {
				e.pos, e.Record = l.Pos, l.Value
			} else {
				e.pos, e.Record = db.table.FindAgain(l)
			}
			return
		}
	}
	// Commands in a row often name one key, and finding it again would be a long chain of dependent loads.
	if db.last.Found() && db.lastVersion == db.version {
		if name, record := db.table.At(db.last); string(name) == string(key) {
			e.pos, e.Record = db.last, record
			return
		}
	}
	pos, record := db.table.Find(key)
	e.pos, e.Record, db.last, db.lastVersion = pos, record, pos, db.version
}

// sameKey is equality, without a call for the usual case of the very same bytes.
func sameKey(a, b []byte) bool {
	return len(a) == len(b) && (unsafe.SliceData(a) == unsafe.SliceData(b) || string(a) == string(b))
}

// readMembers overlaps the cache misses of the batch's requests to the collection at key. It guesses that
// a key of the same length and last byte is the same, that a hash's field follows it, and that a member comes last.
func (a *ahead) readMembers(key []byte, v datatypes.Value) {
	if a.running < 0 || a.running+AheadFrom > len(a.batch) || len(a.tables) == aheadCollections {
		return
	}
	table := datatypes.MemberTable(v)
	if table == nil || slices.Contains(a.tables, table) {
		return
	}
	_, hash := v.(*datatypes.Hash)
	members, n := slices.Grow(a.members[:0], len(a.batch))[:len(a.batch)], 0
	for _, args := range a.batch[a.running:] {
		if len(args) > 2 && len(args[1]) == len(key) && (len(key) == 0 || args[1][len(key)-1] == key[len(key)-1]) {
			member := len(args) - 1
			if hash {
				member = 2
			}
			members[n].Key = args[member]
			n++
		}
	}
	if members = members[:n]; n >= AheadFrom {
		table.Touch(members)
	}
	clear(members)
	a.members, a.tables = members, append(a.tables, table)
}
