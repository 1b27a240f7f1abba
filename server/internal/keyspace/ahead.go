package keyspace

import (
	"slices"
	"unsafe"

	"github.com/understudy-db/understudy/datatypes"
)

// ahead is what has been learnt of a batch's keys before it runs.
type ahead struct {
	keys     [][]byte
	hints    []datatypes.Hint
	expected int // the index of the key that the running request most likely looks up
}

// ReadAhead overlaps the cache misses of a batch's lookups, guessing that each request's first argument is a key.
// The requests must not change until EndBatch.
func (db *DB) ReadAhead(batch [][][]byte) {
	if !db.table.Cold() {
		return
	}
	a := &db.space.ahead
	a.keys, a.hints = slices.Grow(a.keys[:0], len(batch))[:len(batch)], slices.Grow(a.hints[:0], len(batch))[:len(batch)]
	for i, args := range batch {
		a.keys[i] = args[min(1, len(args)-1)]
	}
	db.table.Touch(a.keys, a.hints)
}

// Expect says which request of the batch is about to run.
func (a *ahead) Expect(request int) { a.expected = request }

// EndBatch forgets what ReadAhead learnt.
func (a *ahead) EndBatch() {
	clear(a.hints[:len(a.keys)]) // they would keep a flushed table alive
	clear(a.keys)
	a.keys, a.expected = a.keys[:0], 0
}

// Touch overlaps the cache misses of keys that one command is about to look up.
func (db *DB) Touch(keys [][]byte) {
	var hints [64]datatypes.Hint
	if db.table.Cold() {
		for group := range slices.Chunk(keys[:min(len(keys), 4096)], len(hints)) {
			db.table.Touch(group, hints[:])
		}
	}
}

func (db *DB) find(key []byte) (datatypes.Pos, []byte) {
	// The very same bytes in memory, not merely equal ones, so that the test costs nothing.
	if a := &db.space.ahead; a.expected < len(a.keys) {
		if known := a.keys[a.expected]; unsafe.SliceData(known) == unsafe.SliceData(key) && len(known) == len(key) {
			return db.table.FindHinted(key, &a.hints[a.expected])
		}
	}
	return db.table.Find(key)
}
