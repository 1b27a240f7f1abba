package datatypes

import "runtime"

// A lookup in a large table waits twice for memory, first for a slot and then for an entry. Go has no
// prefetch instruction, but loads that do not depend on each other overlap if few instructions lie between
// them. So keys are taken in groups, and each wait is a loop that does nothing but load.

// touchGroup is how many cache misses are left in flight at once.
const touchGroup = 64

// A Lookup is a key, and what Find returns for it.
type Lookup struct {
	Key, Value []byte
	Pos        Pos
}

// Cold reports whether the table is too large to stay in the nearest cache, so that Touch and FindAll pay.
func (t *Table) Cold() bool { return t.count >= 2048 }

// Touch reads the slots and entries of keys that are about to be looked up. It leaves a guess in each Pos.
func (t *Table) Touch(lookups []Lookup) {
	var windows [touchGroup]*[probeWindow + 1]slot
	var refs [touchGroup]ref
	var lines [touchGroup][2]*byte
	var sum slot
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
		found := 0
		for i, window := range windows[:len(group)] {
			p := &group[i].Pos
			steps := guess(window, p.hash)
			s, matched := window[steps], ref(0)
			if s-newSlot(p.hash, 1) < 1<<32-1 {
				matched = s.ref()
			}
			p.index, p.ref, refs[found] = p.index+steps, matched, matched
			found += int(-uint64(matched) >> 63)
		}
		small := 0
		for _, r := range refs[:found] {
			if r&largeRef == 0 {
				page := t.heap.small[r.page()].data
				lines[small] = [2]*byte{&page[r.offset()], &page[min(r.offset()+47, len(page)-1)]}
				small++
			}
		}
		for i := range lines[:small] {
			sum += slot(*lines[i][0]) + slot(*lines[i][1])
		}
		lookups = lookups[len(group):]
	}
	runtime.KeepAlive(sum)
}

// FindAll is Find for each key, with their cache misses overlapped.
func (t *Table) FindAll(lookups []Lookup) {
	t.Touch(lookups)
	longest := 0
	for i := range lookups {
		l := &lookups[i]
		var key []byte
		if l.Pos.Found() {
			key, l.Value = t.heap.entry(l.Pos.ref)
		}
		if !l.Pos.Found() || string(key) != string(l.Key) {
			l.Pos, l.Value = t.find(l.Key, l.Pos.hash)
		}
		longest |= len(l.Value)
	}
	if longest >= 64 { // as small collections are
		var sum byte
		for i := range lookups {
			if value := lookups[i].Value; len(value) > 0 {
				last := len(value) - 1
				sum += value[min(last, 64)] + value[min(last, 128)] + value[min(last, 192)] + value[min(last, 256)]
			}
		}
		runtime.KeepAlive(sum)
	}
}

// FindAgain is Find for a key that this table has looked up before, spared the hashing.
func (t *Table) FindAgain(l *Lookup) (Pos, []byte) { return t.find(l.Key, l.Pos.hash) }

// MemberTable is the table in which a set, hash or sorted set looks its members up, if it has one that is Cold.
func MemberTable(v Value) (t *Table) {
	switch v := v.(type) {
	case *Set:
		t = v.table
	case *Hash:
		t = v.table
	case *SortedSet:
		if v.large != nil {
			t = v.large.table
		}
	}
	if t == nil || !t.Cold() {
		return nil
	}
	return t
}
