package miniredis

import (
	"slices"
	"strconv"
	"sync/atomic"
	"time"
)

// A RedisDB is one numbered database, to read and write directly. Unless a method says otherwise, one that
// can fail gives [ErrWrongType] for a key of another type, and if it only reads or removes, [ErrKeyNotFound] for a missing one.
type RedisDB struct {
	link  *link
	index atomic.Int64
}

// DB returns a database.
func (m *Miniredis) DB(i int) *RedisDB {
	db := &RedisDB{link: m.link}
	db.choose(i)
	return db
}

// Select chooses the database of this value's own methods. Clients keep theirs.
func (m *Miniredis) Select(i int) { m.choose(i) }

func (db *RedisDB) choose(i int) {
	must(db.do("SELECT", strconv.Itoa(i)).err) // only to check the number
	db.index.Store(int64(i))
}

func (db *RedisDB) do(words ...string) reply { return db.link.do(int(db.index.Load()), words) }

func (db *RedisDB) doAll(parts ...[]string) reply { return db.do(slices.Concat(parts...)...) }

// onKey is do for a command whose reply would not tell that its key is missing.
func (db *RedisDB) onKey(command, k string, rest ...string) reply {
	if !db.Exists(k) {
		return reply{err: ErrKeyNotFound}
	}
	return db.doAll([]string{command, k}, rest)
}

// FlushAll empties every database.
func (m *Miniredis) FlushAll() { m.do("FLUSHALL") }

// SwapDB exchanges two databases, and reports whether it could.
func (m *Miniredis) SwapDB(i, j int) bool {
	return m.do("SWAPDB", strconv.Itoa(i), strconv.Itoa(j)).err == nil
}

// Copy copies a key with its TTL, over any key at the destination.
func (m *Miniredis) Copy(srcDB int, src string, destDB int, dest string) error {
	return m.DB(srcDB).onKey("COPY", src, dest, "DB", strconv.Itoa(destDB), "REPLACE").err
}

// FlushDB empties the database.
func (db *RedisDB) FlushDB() { db.do("FLUSHDB") }

// Keys lists the keys, sorted.
func (db *RedisDB) Keys() []string {
	keys, _ := db.do("KEYS", "*").sorted()
	return append([]string{}, keys...)
}

// Exists reports whether there is such a key.
func (db *RedisDB) Exists(k string) bool { return db.do("EXISTS", k).number() > 0 }

// Del removes a key, and reports whether there was one.
func (db *RedisDB) Del(k string) bool { return db.do("DEL", k).number() > 0 }

// Unlink is [RedisDB.Del].
func (db *RedisDB) Unlink(k string) bool { return db.Del(k) }

// Type is what TYPE tells, or "" for a missing key.
func (db *RedisDB) Type(k string) string {
	if name := db.do("TYPE", k).word(); name != "none" {
		return name
	}
	return ""
}

// TTL is a key's time to live, or 0 if it has none.
func (db *RedisDB) TTL(k string) time.Duration { return db.do("PTTL", k).ttl() }

// SetTTL gives a key a time to live, in whole milliseconds and at least one.
func (db *RedisDB) SetTTL(k string, ttl time.Duration) { db.do("PEXPIRE", k, millis(ttl)) }

func (r reply) ttl() time.Duration { return time.Duration(max(r.number(), 0)) * time.Millisecond }

// millis is never 0, because miniredis removes nothing before its clock moves.
func millis(ttl time.Duration) string { return strconv.FormatInt(max(ttl.Milliseconds(), 1), 10) }
