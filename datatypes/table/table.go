// Package table is the hash table of byte strings behind the keyspace and the large sets, hashes and sorted sets.
package table

import (
	"math/bits"
	"slices"
)

// A Table maps byte strings to byte strings. It is the keyspace, and the large
// form of sets, hashes and sorted sets.
//
// The top bits of a key's hash pick a segment from a directory (extendible
// hashing), so growing splits one segment of 16 or 24 KB and never rehashes the table. A
// segment is an open-addressed array of slots, each holding the 32-bit hash and a
// reference into the heap. Invariants:
//  1. The slots of the whole table are in hash order, each at or after its home
//     with no gap between. A SCAN cursor is therefore just a hash, and means the
//     same whatever the table's size.
//  2. A segment's last slot is empty, so no probe checks a bound or wraps.
//  3. Neither slots nor entries hold pointers, and an entry stays where it is
//     until it is resized or removed, or Compact moves it.
//
// Lookups and changes cost O(1), amortised.
type Table struct {
	directory []*segment
	depth     uint8 // the directory has 1<<depth places
	count     int
	slots     int // in all segments
	widest    int // the most slots in one
	hasher
	owner *tableOwner
	hint  Pos // see SetHint
	heap  heap
}

// A tableOwner stamps the segments that one table may write to. It has a size so that its address is unique.
type tableOwner struct{ _ byte }

type segment struct {
	slots []slot
	owner *tableOwner
	homes uint32 // the slots that a hash can point at; the rest take overflow
	count uint32
	depth uint8 // its keys share this many top bits
}

// A slot is the inverted hash above a ref. Inverting lets an empty slot, zero, sort after every key.
type slot uint64

const (
	firstSlots   = 8
	segmentSlots = pageSize / 8 // so that the collector can make a page of entries from an outgrown segment
	// Segments fill at the same pace, so if they only split, a table would often be little over a third full.
	// Once it has denseFrom keys, each is first widened by half.
	denseFrom  = 1 << 17
	denseSlots = segmentSlots * 3 / 2
)

// smallSteps are the widths through which a small table grows. There may be very many of those, so each step is short.
var smallSteps = []int{48, 64, 80, 112, 144, 192, 256, 336, 432, 512, 672, 848, 1024, 1280, 1536, segmentSlots}

func newSlot(hash uint32, r ref) slot { return slot(^hash)<<32 | slot(r) }
func (s slot) hash() uint32           { return ^uint32(s >> 32) }
func (s slot) ref() ref               { return ref(s) }

// New returns an empty table whose order follows from seed.
func New(seed uint64) *Table {
	t := &Table{hasher: newHasher(seed)}
	t.directory = []*segment{t.newSegment(firstSlots, 0)}
	return t
}

func (t *Table) newSegment(n int, depth uint8) *segment {
	t.slots += n
	t.widest = max(t.widest, n)
	return &segment{slots: make([]slot, n), owner: t.owner, homes: uint32(n - max(probeWindow, min(n/4, 16))), depth: depth}
}

// Len counts the entries.
func (t *Table) Len() int { return t.count }

// Size is the number of bytes in entries and slots. Freed blocks do not count.
func (t *Table) Size() int { return t.heap.live + t.Overhead() }

// Overhead is the number of bytes in slots.
func (t *Table) Overhead() int { return t.slots * 8 }

// Fork returns a writable copy and freezes t, in O(pages).
func (t *Table) Fork() *Table {
	f := *t
	f.directory, f.owner, f.heap = slices.Clone(t.directory), new(tableOwner), t.heap.fork()
	return &f
}

func (t *Table) place(hash uint32) int { return int(uint64(hash) << (t.depth & 31) >> 32) }

func (s *segment) home(hash uint32) int {
	return int(uint64(hash<<(s.depth&31)) * uint64(s.homes) >> 32)
}

// seek returns the first slot that is empty or whose hash is not below hash.
func (s *segment) seek(hash uint32) int {
	i := s.home(hash)
	i += guess((*[probeWindow + 1]slot)(s.slots[i:]), hash)
	for s.slots[i].hash() < hash {
		i++
	}
	return i
}

// probeWindow is how many slots guess compares. Every segment has at least as many after its last home.
const probeWindow = 4

// guess takes the first few steps of a probe from its home, without a branch.
func guess(window *[probeWindow + 1]slot, hash uint32) int {
	last := uint64(newSlot(hash, ^ref(0)))
	_, a := bits.Sub64(last, uint64(window[0]), 0)
	_, b := bits.Sub64(last, uint64(window[1]), 0)
	_, c := bits.Sub64(last, uint64(window[2]), 0)
	_, d := bits.Sub64(last, uint64(window[3]), 0)
	return int(a + b + c + d)
}

// A Pos is where a key is, or would go. It is valid until an entry is added or removed through another Pos.
type Pos struct {
	hash  uint32
	ref   ref
	index int
}

// Found reports whether the key is there.
func (p Pos) Found() bool { return p.ref != 0 }

// Find returns key's position and its value, which must not be written to.
func (t *Table) Find(key []byte) (Pos, []byte) { return t.FindAt(t.hint, key) }

// FindAt is Find, and is quicker if the key is at hint. Any Pos will do for that.
func (t *Table) FindAt(hint Pos, key []byte) (Pos, []byte) {
	if hint.Found() && !hint.Large() {
		if slots := t.directory[t.place(hint.hash)].slots; hint.index < len(slots) && slots[hint.index] == newSlot(hint.hash, hint.ref) {
			b := t.heap.block(hint.ref)
			if start, split, end := layout(b); string(b[start:split]) == string(key) {
				return hint, b[split:end:end]
			}
		}
	}
	hash := t.hash(key)
	seg := t.directory[t.place(hash)]
	for i := seg.seek(hash); ; i++ {
		s := seg.slots[i]
		if s.hash() != hash || s == 0 {
			return Pos{hash: hash, index: i}, nil
		}
		if k, value := t.heap.entry(s.ref()); string(k) == string(key) {
			return Pos{hash, s.ref(), i}, value
		}
	}
}

// At returns the entry found at p.
func (t *Table) At(p Pos) (key, value []byte) { return t.heap.entry(p.ref) }

// A Ref names an entry until that is resized or removed, or Compact moves it. Unlike a Pos, it outlives changes to others.
type Ref = uint32

// Ref names the entry found at p.
func (p Pos) Ref() Ref { return Ref(p.ref) }

// Entry returns the entry that r names.
func (t *Table) Entry(r Ref) (key, value []byte) { return t.heap.entry(ref(r)) }

// Writable reports whether the value found at p may be changed in place, with no call of Resize.
func (t *Table) Writable(p Pos) bool { return t.heap.owns(p.ref) }

// Resize adds key at p if it is missing, and returns its value, now n bytes long
// and writable. The first keep bytes are the old value's; the caller fills the rest.
func (t *Table) Resize(p *Pos, key []byte, n, keep int) []byte {
	if !p.Found() {
		return t.insert(p, key, n)
	}
	r, value := t.heap.resize(p.ref, n, keep)
	if r != p.ref {
		p.ref = r
		t.ownSegment(p.hash).slots[p.index] = newSlot(p.hash, r)
	}
	return value
}

func (t *Table) insert(p *Pos, key []byte, n int) (value []byte) {
	p.ref, value = t.heap.add(key, n)
	t.link(p)
	return value
}

// link gives a slot to the new entry at p.
func (t *Table) link(p *Pos) {
	seg := t.ownSegment(p.hash)
	if seg.full() {
		t.grow(seg, p.hash)
		seg = t.directory[t.place(p.hash)]
		p.index = seg.seek(p.hash)
	}
	i := p.index
	for carried := newSlot(p.hash, p.ref); carried != 0; i++ {
		carried, seg.slots[i] = seg.slots[i], carried
	}
	t.keepLastEmpty(seg, i)
	seg.count++
	t.count++
}

// full reports whether a segment must grow. A small one is in few lines of the cache, where a longer probe costs little.
func (s *segment) full() bool {
	if len(s.slots) < segmentSlots {
		return s.count >= s.homes-s.homes/6
	}
	return s.count >= s.homes-s.homes/4
}

func (t *Table) keepLastEmpty(seg *segment, used int) {
	if used == len(seg.slots) {
		seg.slots = append(seg.slots, 0)
		t.slots++
		t.widest = max(t.widest, len(seg.slots))
	}
}

// Remove deletes the entry at p, which must have been found.
func (t *Table) Remove(p Pos) {
	seg := t.ownSegment(p.hash)
	i := p.index
	for ; seg.slots[i+1] != 0 && seg.home(seg.slots[i+1].hash()) <= i; i++ {
		seg.slots[i] = seg.slots[i+1]
	}
	seg.slots[i] = 0
	seg.count--
	t.count--
	t.heap.remove(p.ref)
	if seg.sparse() {
		t.narrow(seg, p.hash)
	}
}

// ownSegment returns the segment of a hash, to be changed.
func (t *Table) ownSegment(hash uint32) *segment {
	seg := t.directory[t.place(hash)]
	if seg.owner != t.owner {
		own := *seg
		own.slots, own.owner = slices.Clone(seg.slots), t.owner
		seg = &own
		t.install(seg, hash)
	}
	return seg
}

// install points the directory at seg for every hash that shares its top bits with hash.
func (t *Table) install(seg *segment, hash uint32) {
	span := 1 << (t.depth - seg.depth)
	for i := range span {
		t.directory[t.place(hash)&^(span-1)+i] = seg
	}
}

// grow makes room in seg, which holds hash.
func (t *Table) grow(seg *segment, hash uint32) {
	switch n := len(seg.slots); {
	case n < segmentSlots*3/4 && n >= smallSteps[0]:
		i, _ := slices.BinarySearch(smallSteps, n+n/8)
		t.respread(seg, hash, smallSteps[i])
	case n < segmentSlots, int(seg.depth)+6 >= bits.Len(uint(t.count)): // keys that collide must not double the directory without end
		t.respread(seg, hash, 1<<bits.Len(uint(n)))
	case n < denseSlots && t.count >= denseFrom:
		t.respread(seg, hash, denseSlots)
	default:
		t.split(seg, hash)
	}
}

func (t *Table) respread(seg *segment, hash uint32, n int) {
	t.slots -= len(seg.slots)
	t.install(t.spread(t.newSegment(n, seg.depth), seg.slots), hash)
}

func (t *Table) split(seg *segment, hash uint32) {
	if seg.depth == t.depth {
		doubled := make([]*segment, 2*len(t.directory))
		for i := range doubled {
			doubled[i] = t.directory[i/2]
		}
		t.directory = doubled
		t.depth++
	}
	bit := uint32(1) << (31 - seg.depth)
	middle := seg.seek(hash&^(bit<<1-1) | bit)
	n := 1 << (bits.Len(uint(len(seg.slots))) - 1)
	t.install(t.spread(t.newSegment(n, seg.depth+1), seg.slots[middle:]), hash|bit)
	lower := seg.slots[:middle]
	if seg.depth++; len(seg.slots) >= n+n/2 {
		t.slots -= len(seg.slots)
		seg = t.newSegment(n, seg.depth)
	} else { // it is about the right size, and using it again makes no garbage
		var room [segmentSlots]slot
		lower, seg.count = append(room[:0], lower...), 0
		clear(seg.slots)
	}
	t.install(t.spread(seg, lower), hash&^bit)
}

// spread fills an empty segment from slots that are in order, and returns it.
func (t *Table) spread(seg *segment, slots []slot) *segment {
	next := 0
	for _, s := range slots {
		if s != 0 {
			next = max(next, seg.home(s.hash()))
			seg.slots[next] = s
			next++
			seg.count++
			t.keepLastEmpty(seg, next)
		}
	}
	return seg
}

// Get returns key's value, which must not be written to.
func (t *Table) Get(key []byte) ([]byte, bool) {
	p, value := t.Find(key)
	return value, p.Found()
}

// Set gives key a value, and reports whether the key is new. It may compact the table.
func (t *Table) Set(key, value []byte) bool {
	p, _ := t.Find(key)
	added := !p.Found()
	copy(t.Resize(&p, key, len(value), 0), value)
	t.Compact(nil)
	return added
}

// Delete removes key, and reports whether it was there. It may compact the table.
func (t *Table) Delete(key []byte) bool {
	p, _ := t.Find(key)
	if p.Found() {
		t.Remove(p)
		t.Compact(nil)
	}
	return p.Found()
}
