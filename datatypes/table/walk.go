package table

import (
	"iter"
	"math/rand/v2"

	"github.com/understudy-db/understudy/datatypes/arena"
)

// All yields every entry in hash order, the one to show to clients: it is as
// arbitrary as Redis's, and follows the seed. The table must not change meanwhile.
func (t *Table) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		batch := slotBatches{table: t}
		for batch.next() {
			prefetchEntries(t, batch.used())
			for _, s := range batch.used() {
				if !yield(t.heap.entry(s.ref())) {
					return
				}
			}
		}
	}
}

// Rank is key's place in the order of All; distinct keys rarely share one.
func (t *Table) Rank(key []byte) uint32 { return t.hash(key) }

// Scan visits about count entries from cursor on, and returns the next cursor, or
// 0 at the end. An entry that stays in the table is visited exactly once by a
// full scan, whatever happens between calls.
func (t *Table) Scan(cursor uint64, count int, visit func(key, value []byte)) uint64 {
	var last uint32
	batch := slotBatches{table: t}
	batch.seek(uint32(cursor))
	for batch.take(2*min(max(count, 0), len(batch.room)) + probeWindow) { // about every other slot is in use
		prefetchEntries(t, batch.used()[:min(max(count, 0), batch.n)])
		for _, s := range batch.used() {
			if count <= 0 && s.hash() != last {
				return uint64(s.hash())
			}
			last = s.hash()
			count--
			visit(t.heap.entry(s.ref()))
		}
	}
	return 0
}

// Stored yields every entry in the order of memory, which is several times faster
// than All on a large table but is close to the order of insertion.
func (t *Table) Stored() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for i := range t.heap.small {
			if !t.heap.walk(PageID(2*i), yield) {
				return
			}
		}
		for i := range arena.Numbers(&t.heap.large) {
			if !t.heap.walk(PageID(2*i+1), yield) {
				return
			}
		}
	}
}

// A PageID names a page of entries. IDs are small and dense.
type PageID uint32

// Page is the page that holds the entry found at p.
func (p Pos) Page() PageID {
	if p.ref&largeRef != 0 {
		return PageID(p.ref&^largeRef)*2 + 1
	}
	return PageID(p.ref.page()) * 2
}

// Page yields the entries of one page: at most 16 KB of them, or one large one.
func (t *Table) Page(id PageID) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) { t.heap.walk(id, yield) }
}

// Random draws an entry, each as likely as any other. The table must not be empty.
func (t *Table) Random(random *rand.Rand) (key, value []byte) {
	for {
		place, i := random.IntN(len(t.directory)), random.IntN(t.widest)
		seg := t.directory[place]
		first := place&(1<<(t.depth-seg.depth)-1) == 0
		if first && i < len(seg.slots) && seg.slots[i] != 0 {
			return t.heap.entry(seg.slots[i].ref())
		}
	}
}

// EachToSave is All, except that a large table goes in the order of memory, which is several times faster.
// A small one may be loaded as a sequence, which clients must not find to be in order of insertion.
func (t *Table) EachToSave(yield func(key, value []byte) bool) {
	if t.count < segmentSlots {
		t.All()(yield)
	} else {
		t.Stored()(yield)
	}
}
