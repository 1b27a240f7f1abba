package table

import (
	"runtime"
	"unsafe"
)

// A lookup in a large table waits twice for memory, first for a slot and then for an entry. Go has no
// prefetch instruction, but loads that do not depend on each other overlap if few instructions lie between
// them. So keys are taken in groups, and each wait is a loop that does nothing but load.

const (
	touchGroup = 64 // how many lookups are in flight at once
	cacheLine  = 64
	unsure     = -1
	firstRef   = ref(1) << offsetBits // is read for a key with no small entry, which spares a branch
)

// A Lookup is a key, and what Find returns for it.
type Lookup struct {
	Key, Value []byte
	Pos        Pos
}

// Cold reports whether the table has so many keys that a batch of lookups is quicker through FindAll.
func (t *Table) Cold() bool { return t.count >= 64 }

// Touch reads the slots and entries of keys that are about to be looked up. It leaves in each Pos
// where its key most likely is, or surely would go, or else the index unsure.
//
//go:noinline
func (t *Table) Touch(lookups []Lookup) {
	if len(t.heap.small) == 0 || t.count == 0 {
		for i := range lookups {
			lookups[i].Pos = Pos{hash: t.hash(lookups[i].Key), index: unsure}
		}
		return
	}
	var windows [touchGroup]*[probeWindow + 1]slot
	var blocks [touchGroup][]byte
	var sum slot
	reach := min(t.heap.live/t.count, 5*cacheLine) - 1 // the last byte of an average entry
	for len(lookups) > 0 {
		group := lookups[:min(len(lookups), touchGroup)]
		for i := range group {
			hash := t.hash(group[i].Key)
			seg := t.directory[t.place(hash)]
			home := seg.home(hash)
			group[i].Pos, windows[i] = Pos{hash: hash, index: home}, (*[probeWindow + 1]slot)(seg.slots[home:])
		}
		for _, window := range windows[:len(group)] {
			sum += window[0] + window[probeWindow]
		}
		for i, window := range windows[:len(group)] {
			p := &group[i].Pos
			steps := guess(window, p.hash)
			s, matched, read := window[steps], ref(0), firstRef
			if p.index += steps; s >= newSlot(p.hash, largeRef) {
				s = t.probeOn(p)
			}
			if s-newSlot(p.hash, 1) < slot(largeRef-1) {
				matched, read = s.ref(), s.ref()
			}
			p.ref, blocks[i] = matched, t.heap.block(read)
		}
		for at := reach; at > -cacheLine; at -= 2 * cacheLine {
			at, before := max(at, 0), max(at-cacheLine, 0)
			for _, b := range blocks[:len(group)] {
				if at < len(b) {
					sum += slot(b[at]) + slot(b[before])
				}
			}
		}
		lookups = lookups[len(group):]
	}
	runtime.KeepAlive(sum)
}

// touchEntries reads the start of entries that are about to be read.
func touchEntries[R Ref | slot](h *heap, refs []R) {
	var sum byte
	for _, r := range refs {
		if ref(r)&largeRef == 0 {
			sum += h.block(ref(r))[0]
		}
	}
	runtime.KeepAlive(sum)
}

// probeOn finishes a guess that has not yet come to its hash, or has come to a large entry.
func (t *Table) probeOn(p *Pos) slot {
	seg := t.directory[t.place(p.hash)]
	p.index = seg.seek(p.hash)
	s := seg.slots[p.index]
	if s.ref()&largeRef != 0 && s.hash() == p.hash {
		p.index = unsure
	}
	return s
}

// FindAll is Find for each key, with their cache misses overlapped.
func (t *Table) FindAll(lookups []Lookup) {
	t.Touch(lookups)
	for i := range lookups {
		l := &lookups[i]
		if l.Pos.Found() {
			b := t.heap.block(l.Pos.ref)
			if start, split, end := layout(b); string(b[start:split]) == string(l.Key) {
				l.Value = b[split:end:end]
				continue
			}
		} else if l.Pos.index != unsure {
			l.Value = nil
			continue
		}
		l.Pos, l.Value = t.find(l.Key, l.Pos.hash)
	}
}

// FindAgain is Find for a key that this table has touched or looked up before, whatever has changed since.
func (t *Table) FindAgain(l *Lookup) (Pos, []byte) {
	if p := l.Pos; p.Found() {
		if slots := t.directory[t.place(p.hash)].slots; p.index < len(slots) && slots[p.index] == newSlot(p.hash, p.ref) {
			if key, value := t.heap.entry(p.ref); string(key) == string(l.Key) {
				return p, value
			}
		}
	}
	return t.find(l.Key, l.Pos.hash)
}

// Expect has Find use FindAgain for the key of l, until it is called again. The table must not be frozen.
func (t *Table) Expect(l *Lookup) { t.expected = l }

// SameKey is bytes.Equal, without a call in the usual case of the very same bytes.
func SameKey(a, b []byte) bool {
	return len(a) == len(b) && (unsafe.SliceData(a) == unsafe.SliceData(b) || string(a) == string(b))
}

// PrefetchEntries reads the start of entries that are about to be read.
func (t *Table) PrefetchEntries(refs []Ref) { touchEntries(&t.heap, refs) }

// Huge reports whether the table is too large to stay in the nearest cache.
func (t *Table) Huge() bool { return t.count >= segmentSlots }
