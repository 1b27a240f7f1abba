package miniredis

import (
	"cmp"
	"slices"
	"strconv"
	"time"
)

// Get returns a string.
func (db *RedisDB) Get(k string) (string, error) { return db.do("GET", k).found().text() }

// Set stores a string, with no TTL. Unlike SET, it does not replace a key of another type.
func (db *RedisDB) Set(k, v string) error { return db.do("SET", k, v, "GET").err }

// Incr adds to an integer, and returns the sum.
func (db *RedisDB) Incr(k string, delta int) (int, error) {
	return db.do("INCRBY", k, strconv.Itoa(delta)).count()
}

// Incrfloat adds to a number, and returns the sum.
func (db *RedisDB) Incrfloat(k string, delta float64) (float64, error) {
	return db.do("INCRBYFLOAT", k, formatFloat(delta)).float()
}

// List returns a whole list.
func (db *RedisDB) List(k string) ([]string, error) {
	return db.do("LRANGE", k, "0", "-1").found().list()
}

// Lpush adds to the front of a list, and returns its length.
func (db *RedisDB) Lpush(k, v string) (int, error) { return db.do("LPUSH", k, v).count() }

// Push adds to the end of a list, and returns its length.
func (db *RedisDB) Push(k string, v ...string) (int, error) {
	if len(v) == 0 {
		return db.do("LLEN", k).count()
	}
	return db.doAll([]string{"RPUSH", k}, v).count()
}

// Lpop takes the first element of a list.
func (db *RedisDB) Lpop(k string) (string, error) { return db.do("LPOP", k).found().text() }

// Pop takes the last element of a list.
func (db *RedisDB) Pop(k string) (string, error) { return db.do("RPOP", k).found().text() }

// SetAdd adds to a set, and counts the new members.
func (db *RedisDB) SetAdd(k string, elems ...string) (int, error) {
	if len(elems) == 0 {
		return 0, db.do("SCARD", k).err
	}
	return db.doAll([]string{"SADD", k}, elems).count()
}

// Members returns a whole set, sorted.
func (db *RedisDB) Members(k string) ([]string, error) { return db.do("SMEMBERS", k).found().sorted() }

// IsMember reports whether a set has a member.
func (db *RedisDB) IsMember(k, v string) (bool, error) { return db.onKey("SISMEMBER", k, v).flag() }

// SRem removes members from a set, and counts those that were there.
func (db *RedisDB) SRem(k string, fields ...string) (int, error) {
	return db.onKey("SREM", k, fields...).count()
}

// SCard counts the members of a set, of which a missing key has none.
func (db *RedisDB) SCard(key string) (int, error) { return db.do("SCARD", key).count() }

// SRandMember returns any member of a set, or "" for a missing key.
func (db *RedisDB) SRandMember(key string) (string, error) { return db.do("SRANDMEMBER", key).text() }

// HGet returns a field, or "" if there is none.
func (db *RedisDB) HGet(k, f string) string { return db.do("HGET", k, f).word() }

// HKeys lists the fields of a hash, sorted.
func (db *RedisDB) HKeys(key string) ([]string, error) { return db.do("HKEYS", key).found().sorted() }

// HSet stores fields and values, in place of any key of another type.
func (db *RedisDB) HSet(k string, fv ...string) { db.setFields(k, []string{"HSET", k}, fv) }

// HSetEX is [RedisDB.HSet] for fields that have a TTL.
func (db *RedisDB) HSetEX(key string, ttl time.Duration, fv ...string) {
	db.setFields(key, []string{"HSETEX", key, "PX", millis(ttl), "FIELDS", strconv.Itoa(len(fv) / 2)}, fv)
}

func (db *RedisDB) setFields(k string, command, fv []string) {
	if len(fv) > 0 {
		must(db.writeHash(k, slices.Concat(command, fv)...).err)
	}
}

// writeHash is do, but first removes a key of another type.
func (db *RedisDB) writeHash(k string, words ...string) reply {
	r := db.do(words...)
	if r.err == ErrWrongType {
		db.Del(k)
		r = db.do(words...)
	}
	return r
}

// HDel removes a field.
func (db *RedisDB) HDel(k, f string) { db.do("HDEL", k, f) }

// HIncr adds to a field's integer, and returns the sum. It replaces a key of another type.
func (db *RedisDB) HIncr(k, f string, delta int) (int, error) {
	return db.writeHash(k, "HINCRBY", k, f, strconv.Itoa(delta)).count()
}

// HIncrfloat is [RedisDB.HIncr] for any number.
func (db *RedisDB) HIncrfloat(k, f string, delta float64) (float64, error) {
	return db.writeHash(k, "HINCRBYFLOAT", k, f, formatFloat(delta)).float()
}

// HExpire gives a field a time to live, and reports whether there is such a field.
func (db *RedisDB) HExpire(key, field string, ttl time.Duration) bool {
	return db.do("HPEXPIRE", key, millis(ttl), "FIELDS", "1", field).number() > 0
}

// HPersist removes a field's time to live, and reports whether it had one.
func (db *RedisDB) HPersist(key, field string) bool {
	return db.do("HPERSIST", key, "FIELDS", "1", field).number() > 0
}

// HTTL is a field's time to live, or 0 if it has none.
func (db *RedisDB) HTTL(key, field string) time.Duration {
	return db.do("HPTTL", key, "FIELDS", "1", field).ttl()
}

// ZAdd sets the score of a member, and reports whether the member is new.
func (db *RedisDB) ZAdd(k string, score float64, member string) (bool, error) {
	return db.do("ZADD", k, formatFloat(score), member).flag()
}

// ZRem removes a member, and reports whether it was there.
func (db *RedisDB) ZRem(k, member string) (bool, error) { return db.onKey("ZREM", k, member).flag() }

// ZMembers returns the members of a sorted set, by score.
func (db *RedisDB) ZMembers(k string) ([]string, error) {
	return db.do("ZRANGE", k, "0", "-1").found().list()
}

// SortedSet returns the score of each member.
func (db *RedisDB) SortedSet(k string) (map[string]float64, error) {
	pairs, err := db.do("ZRANGE", k, "0", "-1", "WITHSCORES").found().list()
	if err != nil {
		return nil, err
	}
	scores := make(map[string]float64, len(pairs)/2)
	for pair := range slices.Chunk(pairs, 2) {
		scores[pair[0]] = parseFloat(pair[1])
	}
	return scores, nil
}

// ZScore is the score of a member, or 0 if it is missing.
func (db *RedisDB) ZScore(k, member string) (float64, error) {
	return db.onKey("ZSCORE", k, member).float()
}

// ZMScore is [RedisDB.ZScore] for several members.
func (db *RedisDB) ZMScore(k string, members []string) (scores []float64, err error) {
	words, err := db.onKey("ZMSCORE", k, members...).list()
	for _, word := range words {
		scores = append(scores, parseFloat(word))
	}
	return scores, err
}

// ZMScore is [RedisDB.ZMScore] on the selected database.
func (m *Miniredis) ZMScore(k string, members ...string) ([]float64, error) {
	return m.RedisDB.ZMScore(k, members)
}

// A StreamEntry is an ID, and fields each followed by its value.
type StreamEntry struct {
	ID     string
	Values []string
}

// XAdd appends to a stream, and returns the entry's ID. An id of "" is "*".
func (db *RedisDB) XAdd(k string, id string, values []string) (string, error) {
	return db.doAll([]string{"XADD", k, cmp.Or(id, "*")}, values).text()
}

// Stream returns a whole stream, oldest first. A missing key has no entries.
func (db *RedisDB) Stream(key string) (entries []StreamEntry, err error) {
	r := db.do("XRANGE", key, "-", "+")
	// After the outer array, each entry has two: itself, and its values.
	for i, words := 2, r.words; i < len(r.sizes); i += 2 {
		end := 1 + r.sizes[i]
		entries, words = append(entries, StreamEntry{words[0], words[1:end:end]}), words[end:]
	}
	return entries, r.err
}

// HllAdd adds to a HyperLogLog, and returns 1 if that changed it.
func (db *RedisDB) HllAdd(k string, elems ...string) (int, error) {
	return db.doAll([]string{"PFADD", k}, elems).ofHLL(ErrWrongType).count()
}

// HllCount estimates the distinct elements of HyperLogLogs.
func (db *RedisDB) HllCount(keys ...string) (int, error) {
	return db.doAll([]string{"PFCOUNT"}, keys).ofHLL(ErrNotValidHllValue).count()
}

// HllMerge adds HyperLogLogs to the one at destKey.
func (db *RedisDB) HllMerge(destKey string, sourceKeys ...string) error {
	return db.doAll([]string{"PFMERGE", destKey}, sourceKeys).ofHLL(ErrNotValidHllValue).err
}

// ofHLL gives one error for any other value, where Redis has one for strings and one for the rest.
func (r reply) ofHLL(notHLL error) reply {
	if r.err == ErrWrongType || r.err == ErrNotValidHllValue {
		r.err = notHLL
	}
	return r
}
