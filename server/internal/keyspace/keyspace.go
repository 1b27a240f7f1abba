// Package keyspace stores the numbered databases: keys, values, deadlines and
// snapshots. It reads no clock and tells nobody of changes; the engine does both.
//
// A key's value and metadata are one entry of a table.Table. Strings and small
// collections lie inline in that entry, so the collector sees no object for them;
// larger collections are boxed in a paged array that the entry indexes. A box holds
// an object, or names the slot on a shelf where a few kilobytes of packed bytes lie.
package keyspace

import (
	"encoding/binary"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/table"
)

// A Keyspace is one server's databases. It is not safe for concurrent use.
type Keyspace struct {
	// Stamp is the access stamp that new keys get.
	Stamp uint32

	dbs          []*DB // nil until first used
	used         []int // the databases that have been, in order
	types        *typeTable
	seed         uint64
	random       *rand.Rand
	soonest      int64
	deadlinesSet int
	views        views
	edits        []edit
	edited       editIndex
	untidy       bool // some database may have holes in its shelves
	prefetcher
}

// A DB is one database.
type DB struct {
	space   *Keyspace
	seed    uint64
	version uint64 // changes whenever a position in the table may have
	contents

	lastBoxed table.Pos // see hint
}

// contents is what a snapshot, SWAPDB or a flush takes whole.
type contents struct {
	table     *table.Table
	boxes     boxes
	bounds    bounds // on the deadlines in each page
	expiring  int
	due       float64     // the sum of their deadlines
	withField int         // values in which some field has a deadline
	lengths   []Histogram // as far as any type has been stored
	types     *typeTable
}

// New returns an empty keyspace for strings and values of the given types. Its order of keys follows from seed alone.
func New(seed uint64, random *rand.Rand, types []*datatypes.Type) *Keyspace {
	return &Keyspace{types: newTypeTable(types), seed: seed, random: random, soonest: never}
}

// DB returns database i, making it if this is its first use. The pointer stays valid.
func (s *Keyspace) DB(i int) *DB {
	if i < len(s.dbs) && s.dbs[i] != nil {
		return s.dbs[i]
	}
	return s.add(i)
}

func (s *Keyspace) add(i int) *DB {
	s.dbs = append(s.dbs, make([]*DB, max(0, i+1-len(s.dbs)))...)
	s.dbs[i] = &DB{space: s, seed: rand.NewPCG(s.seed, uint64(i)).Uint64()}
	s.dbs[i].Clear()
	at, _ := slices.BinarySearch(s.used, i)
	s.used = slices.Insert(s.used, at, i)
	return s.dbs[i]
}

// Count is one more than the highest database that has been used.
func (s *Keyspace) Count() int { return len(s.dbs) }

// All yields the databases that hold keys, in order.
func (s *Keyspace) All() iter.Seq2[int, *DB] {
	return func(yield func(int, *DB) bool) {
		for _, i := range s.used {
			if db := s.dbs[i]; db.Len() > 0 && !yield(i, db) {
				return
			}
		}
	}
}

// Size is the number of bytes that keys and values take in all databases.
func (s *Keyspace) Size() (bytes int) {
	for _, db := range s.All() {
		bytes += db.Size()
	}
	return bytes
}

// Swap exchanges the contents of two databases.
func (s *Keyspace) Swap(i, j int) {
	a, b := s.DB(i), s.DB(j)
	held := a.contents
	a.replace(b.contents)
	b.replace(held)
}

// Clear removes every key in O(1).
func (db *DB) Clear() {
	db.replace(contents{table: table.New(db.seed), types: db.space.types})
}

func (db *DB) replace(c contents) {
	db.contents = c
	db.version++
	db.noteHoles()
}

func (db *DB) noteHoles() {
	if len(db.boxes.shelves.holes) > 0 {
		db.space.untidy = true
	}
}

// Tidy closes the gaps that collections have left. It may move the bytes of any other, so it is called
// between commands, when no slice of a collection's elements is held.
func (s *Keyspace) Tidy() {
	if s.untidy && len(s.edits) == 0 {
		s.tidy()
	}
}

func (s *Keyspace) tidy() {
	for _, i := range s.used {
		s.dbs[i].boxes.tidy()
	}
	s.untidy = false
}

// Len counts the keys, including expired ones that have not been removed.
func (c *contents) Len() int { return c.table.Len() }

// Expiring counts the keys that have a deadline, and gives their mean deadline.
func (c *contents) Expiring() (count int, mean int64) {
	if c.expiring == 0 {
		return 0, 0
	}
	return c.expiring, int64(min(c.due/float64(c.expiring), 1<<63-1024))
}

// ExpiringHashes counts the values in which some field has a deadline.
func (c *contents) ExpiringHashes() int { return c.withField }

// Size is the number of bytes that keys and values take.
func (c *contents) Size() int { return c.table.Size() + c.boxes.bytes }

// Overhead is the part of Size that only serves to find keys.
func (c *contents) Overhead() int { return c.table.Overhead() }

// Stamp is the access stamp of an existing key. Its meaning is the eviction policy's.
func (c *contents) Stamp(key []byte) uint32 {
	pos, r := c.table.Find(key)
	return c.stamp(pos, r)
}

func (c *contents) stamp(pos table.Pos, r Record) uint32 {
	head, ok := c.table.NewHead(pos)
	if !ok {
		head = binary.LittleEndian.Uint32(r)
	}
	return head >> stampShift
}

// Keys yields every key in the order of memory. The database must not change meanwhile.
func (db *DB) Keys() iter.Seq2[[]byte, Record] {
	return func(yield func([]byte, Record) bool) {
		for key, value := range db.table.Stored() {
			if !yield(key, value) {
				return
			}
		}
	}
}

// Rank is key's place in the order of Scan.
func (db *DB) Rank(key []byte) uint32 { return db.table.Rank(key) }

// Scan visits about count keys from cursor on; see table.Table.Scan.
func (db *DB) Scan(cursor uint64, count int, visit func([]byte, Record)) uint64 {
	return db.table.Scan(cursor, count, func(key, value []byte) { visit(key, value) })
}

// Random draws a key, valid until the database next changes. It must not be empty.
func (db *DB) Random() ([]byte, Record) { return db.table.Random(db.space.random) }
