package keyspace

import (
	"cmp"
	"math"
	"slices"

	"github.com/google/btree"

	"github.com/understudy-db/understudy/datatypes"
)

// deadlines finds the keys that are due without indexing each of them. For every
// page of entries it keeps a bound that no deadline in the page precedes, and it
// orders the pages by those bounds. Setting a later deadline, the usual case,
// costs one comparison; collecting a due page reads it once and makes its bound
// exact. An index of keys would cost a tree update for each SET with EX.
type deadlines struct {
	bounds []int64 // by page; 0 if the page is not in the tree
	pages  *btree.BTreeG[pageBound]
}

type pageBound struct {
	at   int64
	page datatypes.PageID
}

func (d *deadlines) fork() deadlines {
	if d.pages == nil {
		return deadlines{}
	}
	source := *d.pages // Clone writes to its receiver, and d may have other readers
	return deadlines{slices.Clone(d.bounds), source.Clone()}
}

func (d *deadlines) soonest() (pageBound, bool) {
	if d.pages == nil {
		return pageBound{}, false
	}
	return d.pages.Min()
}

func (db *DB) index(page datatypes.PageID, at int64) {
	d := &db.deadlines
	if int(page) < len(d.bounds) && d.bounds[page] != 0 && d.bounds[page] <= at {
		return
	}
	if d.pages == nil {
		d.pages = btree.NewG(16, func(a, b pageBound) bool { return a.at < b.at || a.at == b.at && a.page < b.page })
	}
	d.bounds = append(d.bounds, make([]int64, max(0, int(page)+1-len(d.bounds)))...)
	if d.bounds[page] != 0 {
		d.pages.Delete(pageBound{d.bounds[page], page})
	}
	at = max(at, 1)
	d.bounds[page] = at
	d.pages.ReplaceOrInsert(pageBound{at, page})
	db.space.soonest = min(db.space.soonest, at)
}

// reindex follows a compaction, which renumbers the pages.
func (db *DB) reindex() {
	db.deadlines = deadlines{}
	if db.expiring+db.withField == 0 {
		return
	}
	for key, r := range db.Keys() {
		if at := db.soonestIn(r); at != math.MaxInt64 {
			pos, _ := db.table.Find(key)
			db.index(pos.Page(), at)
		}
	}
}

func nextFieldDeadline(v datatypes.Value) (int64, bool) {
	if hash, ok := v.(*datatypes.Hash); ok {
		return hash.NextDeadline()
	}
	return 0, false
}

// soonestIn is the first deadline of a key or of its fields, or math.MaxInt64.
func (db *DB) soonestIn(r Record) int64 {
	at := cmp.Or(r.Deadline(), math.MaxInt64)
	if r[0]&flagFields != 0 {
		if field, ok := nextFieldDeadline(db.boxes.get(r.box()).value); ok {
			at = min(at, field)
		}
	}
	return at
}

// Soonest is a time that no deadline precedes, or math.MaxInt64.
func (s *Keyspace) Soonest() int64 { return s.soonest }

// A Due is a key whose deadline, or that of one of its fields, has passed.
type Due struct {
	DB  int
	Key []byte
	At  int64
}

// Due returns what fell due before now, soonest first, from at most the given
// number of pages. The caller must remove each key, or edit and commit its hash.
func (s *Keyspace) Due(now int64, pages int) []Due {
	var due []Due
	var names []byte
	s.soonest = math.MaxInt64
	for i, db := range s.dbs {
		for db != nil { // an empty one too: a bound left in it would hide later deadlines from soonest
			first, ok := db.deadlines.soonest()
			if !ok {
				break
			}
			if first.at >= now || pages == 0 {
				s.soonest = min(s.soonest, first.at)
				break
			}
			pages--
			db.deadlines.pages.DeleteMin()
			db.deadlines.bounds[first.page] = 0
			next := int64(math.MaxInt64)
			for key, r := range db.table.Page(first.page) {
				if at := db.soonestIn(r); at < now {
					names = append(names, key...)
					due = append(due, Due{i, names[len(names)-len(key):], at})
				} else {
					next = min(next, at)
				}
			}
			if next != math.MaxInt64 {
				db.index(first.page, next)
			}
		}
	}
	slices.SortStableFunc(due, func(a, b Due) int { return cmp.Compare(a.At, b.At) })
	return due
}

// RandomExpiring draws a key that has a deadline, valid until the database next
// changes; keys near the soonest deadlines are likelier when such keys are rare.
func (db *DB) RandomExpiring() (key []byte, r Record) {
	if db.expiring == 0 {
		return nil, nil
	}
	for range 16 {
		if key, r = db.Random(); r.Deadline() != 0 {
			return key, r
		}
	}
	r = nil
	seen := 0
	db.deadlines.pages.Ascend(func(p pageBound) bool {
		for k, candidate := range db.table.Page(p.page) {
			if Record(candidate).Deadline() != 0 {
				if seen++; db.space.random.IntN(seen) == 0 {
					key, r = k, candidate
				}
			}
		}
		return seen < 16
	})
	return key, r
}
