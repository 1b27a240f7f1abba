package table

import (
	"runtime"

	"github.com/understudy-db/understudy/datatypes/arena"
	"github.com/understudy-db/understudy/internal/prefetch"
)

// A lookup in a large table waits twice for memory, first for a slot and then for an entry. Loads that
// do not depend on each other overlap if few instructions lie between them. So keys are taken in groups,
// and each wait is a loop that does nothing but load.
//
// Prefetching also leaves a hint: the Pos at which a key most likely is. A hint is checked against the
// table and the key before it is used, so one that is stale, or of another key or table, only wastes a little time.

const (
	// PrefetchGroup is the most keys that Prefetch takes, and so how many loads are in flight at once.
	PrefetchGroup = 64

	firstRef = ref(1) << offsetBits // is read for a key with no small entry, which spares a branch
)

// WorthPrefetching reports whether the table has so many keys that a batch of lookups gains by Prefetch.
func (t *Table) WorthPrefetching() bool { return t.count >= 64 }

// OutgrowsCache reports whether the table is too large to stay in the nearest cache, even if nothing else is used.
func (t *Table) OutgrowsCache() bool { return t.count >= segmentSlots }

// Prefetch reads the slots and entries of up to PrefetchGroup keys that are about to be looked up, and gives each a hint.
func (t *Table) Prefetch(keys [][]byte, hints []Pos) {
	if hints = hints[:len(keys)]; t.count == 0 {
		return
	}
	var windows [PrefetchGroup]*[probeWindow + 1]slot
	var blocks [PrefetchGroup][]byte
	var large [PrefetchGroup]ref
	var sum slot
	largeCount := 0
	for i, key := range keys {
		hash := t.hash(key)
		seg := t.directory[t.place(hash)]
		home := seg.home(hash)
		hints[i], windows[i] = Pos{hash: hash, index: home}, (*[probeWindow + 1]slot)(seg.slots[home:])
	}
	for _, window := range windows[:len(keys)] {
		sum += window[0] + window[probeWindow]
	}
	for i, window := range windows[:len(keys)] {
		p := &hints[i]
		steps := guess(window, p.hash)
		s, matched, read := window[steps], ref(0), firstRef
		if p.index += steps; s > newSlot(p.hash, ^ref(0)) { // the probe goes on past the window
			seg := t.directory[t.place(p.hash)]
			p.index = seg.seek(p.hash)
			s = seg.slots[p.index]
		}
		if s.small(p.hash) {
			matched, read = s.ref(), s.ref()
		}
		if s.ref()&largeRef != 0 && s.hash() == p.hash {
			large[largeCount] = s.ref()
			largeCount++
		}
		if p.ref = matched; len(t.heap.small) > 0 {
			blocks[i] = t.heap.block(read)
		}
	}
	t.heap.prefetchLarge(large[:largeCount])
	const mostRead = 16 * prefetch.CacheLine
	average := t.heap.live / t.count
	prefetch.Heads(blocks[:len(keys)], min(average, mostRead))
	if average > mostRead { // of longer entries the end too, where the keyspace keeps a deadline
		for i, b := range blocks[:len(keys)] {
			if hints[i].Found() {
				_, _, end := layout(b)
				sum += slot(b[end-1])
			}
		}
	}
	runtime.KeepAlive(sum)
}

// PrefetchAcross is Prefetch for one key in each of up to PrefetchGroup tables. It leaves no hints.
func PrefetchAcross(tables []*Table, keys [][]byte) {
	var hashes [PrefetchGroup]uint32
	var segments [PrefetchGroup]*segment
	var windows [PrefetchGroup]*[probeWindow + 1]slot
	var blocks [PrefetchGroup][]byte
	sum, n := 0, len(tables)
	for _, t := range tables {
		sum += len(t.directory) + len(t.heap.small) + t.heap.live
	}
	for i, t := range tables {
		hashes[i] = t.hash(keys[i])
	}
	for i, t := range tables {
		segments[i] = t.directory[t.place(hashes[i])]
	}
	for i, seg := range segments[:n] {
		windows[i] = (*[probeWindow + 1]slot)(seg.slots[seg.home(hashes[i]):])
	}
	for _, window := range windows[:n] {
		sum += int(window[0] + window[probeWindow])
	}
	for i, window := range windows[:n] {
		if s := window[guess(window, hashes[i])]; s.small(hashes[i]) {
			blocks[i] = tables[i].heap.block(s.ref())
		}
	}
	for _, b := range blocks[:n] {
		if len(b) > 0 {
			sum += int(b[0])
		}
	}
	runtime.KeepAlive(sum)
}

// small reports whether the slot has this hash, and a small entry.
func (s slot) small(hash uint32) bool { return s-newSlot(hash, 1) < slot(largeRef-1) }

// prefetchLarge reads the key of each large entry, and both ends of its value.
func (h *heap) prefetchLarge(refs []ref) {
	var sum byte
	for _, r := range refs {
		if e := arena.Get(&h.large, r.number()); len(e.key) > 0 && len(e.data) > 0 {
			sum += e.key[0] + e.data[0] + e.data[len(e.data)-1]
		}
	}
	runtime.KeepAlive(sum)
}

// PrefetchEntries reads up to two cache lines of each of some entries that are about to be read.
// Inlined into another package, its generic call would make refs escape.
//
//go:noinline
func (t *Table) PrefetchEntries(refs []Ref) { prefetchEntries(t, refs) }

func prefetchEntries[R Ref | slot](t *Table, refs []R) {
	var sum byte
	last := min(t.heap.live/max(t.count, 1), prefetch.CacheLine) - 1 // of an average entry
	for _, r := range refs {
		if ref(r)&largeRef == 0 {
			b := t.heap.block(ref(r))
			sum += b[0] + b[min(last, len(b)-1)]
		}
	}
	runtime.KeepAlive(sum)
}

// SetHint gives Find a hint, for a caller that reaches it only through a collection. It counts as a change.
func (t *Table) SetHint(hint Pos) { t.hint = hint }
