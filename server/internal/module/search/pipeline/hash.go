package pipeline

// Redis returns groups, and the items of TOLIST, in the order of its hash tables. Programs see that order, and a LIMIT
// chooses by it. So the hash and the two tables here put each value where Redis has it.

import (
	"math"

	"github.com/understudy-db/understudy/server/internal/module/search/expr"
)

// hashValue goes on with a 64-bit FNV-1a hash.
func hashValue(hash uint64, v expr.Value) uint64 {
	const prime = 0x100000001b3
	switch v = v.First(); v.Kind() {
	case expr.KindNull:
		hash++
	case expr.KindNumber:
		b := math.Float64bits(v.Float())
		if math.IsNaN(v.Float()) {
			b &^= 1<<51 - 1 // Go's has a payload, and C's none
		}
		for i := 0; i < 8; b, i = b>>8, i+1 {
			hash = (hash ^ b&0xff) * prime
		}
	case expr.KindArray, expr.KindMap:
		for _, item := range v.Items() {
			hash = hashValue(hash, item)
		}
	default:
		for text, i := v.Text(), 0; i < len(text); i++ {
			hash = (hash ^ uint64(text[i])) * prime
		}
	}
	return hash
}

// A hashSet numbers hashes as they come. It probes by steps of 1, 2, 3 and so on, and doubles when 77% full.
type hashSet struct {
	hashes []uint64
	slots  []uint32 // a number plus 1, or 0
}

const hashEntrySize = 24

func (s *hashSet) len() int { return len(s.hashes) }

// slot returns the slot that has a hash, or the free one where it belongs.
func (s *hashSet) slot(hash uint64) int {
	mask := len(s.slots) - 1
	at := int(uint32(hash>>33^hash^hash<<11)) & mask
	for step := 1; s.slots[at] != 0 && s.hashes[s.slots[at]-1] != hash; step++ {
		at = (at + step) & mask
	}
	return at
}

func (s *hashSet) add(hash uint64) (number int, added bool) {
	if s.slots == nil {
		s.slots = make([]uint32, 4)
	}
	at := s.slot(hash)
	if s.slots[at] != 0 {
		return int(s.slots[at] - 1), false
	}
	if s.len() >= (len(s.slots)*77+50)/100 {
		s.double()
		at = s.slot(hash)
	}
	s.hashes = append(s.hashes, hash)
	s.slots[at] = uint32(s.len())
	return s.len() - 1, true
}

// double moves the entries in the order of their slots, except that one whose old slot has just been taken goes next.
func (s *hashSet) double() {
	old := s.slots
	s.slots = make([]uint32, 2*len(old))
	for at := range old {
		for at < len(old) && old[at] != 0 {
			entry := old[at]
			old[at] = 0
			at = s.slot(s.hashes[entry-1])
			s.slots[at] = entry
		}
	}
}

// next returns the first number at or after a slot, and moves past it.
func (s *hashSet) next(slot *int) (number int, found bool) {
	for *slot < len(s.slots) {
		entry := s.slots[*slot]
		if *slot++; entry != 0 {
			return int(entry - 1), true
		}
	}
	return 0, false
}

// A valueSet is distinct values in chains, the newest first. When it is full it gets twice the buckets, and then each
// add moves one of the old ones.
type valueSet struct {
	entries      []valueEntry
	buckets, old []uint32 // an entry's index plus 1, or 0
	moved        int      // buckets of old
	unmoved      int      // entries in old
}

type valueEntry struct {
	value expr.Value
	hash  uint64
	next  uint32
}

// add returns the bytes that it has added.
func (s *valueSet) add(v expr.Value) int {
	if s.moveBucket(); s.old == nil && len(s.entries) >= len(s.buckets) {
		s.old, s.moved, s.unmoved = s.buckets, 0, len(s.entries)
		s.buckets = make([]uint32, max(2*len(s.old), 4))
	}
	hash := hashValue(0, v)
	if s.has(s.old, hash, v) || s.has(s.buckets, hash, v) {
		return 0
	}
	s.entries = append(s.entries, valueEntry{value: v, hash: hash})
	s.link(uint32(len(s.entries)))
	return 2*expr.ValueSize + v.Size()
}

func (s *valueSet) has(buckets []uint32, hash uint64, v expr.Value) bool {
	if buckets == nil {
		return false
	}
	for at := buckets[hash&uint64(len(buckets)-1)]; at != 0; at = s.entries[at-1].next {
		if expr.Equal(v, s.entries[at-1].value) {
			return true
		}
	}
	return false
}

func (s *valueSet) link(at uint32) {
	e := &s.entries[at-1]
	bucket := &s.buckets[e.hash&uint64(len(s.buckets)-1)]
	e.next, *bucket = *bucket, at
}

// moveBucket gives up after ten empty ones.
func (s *valueSet) moveBucket() {
	for tries, before := 10, s.unmoved; s.unmoved > 0 && s.unmoved == before && tries > 0; tries-- {
		for at := s.old[s.moved]; at != 0; s.unmoved-- {
			next := s.entries[at-1].next
			s.link(at)
			at = next
		}
		s.old[s.moved] = 0
		s.moved++
	}
	if s.unmoved == 0 {
		s.old = nil
	}
}

func (s *valueSet) values() []expr.Value {
	all := make([]expr.Value, 0, len(s.entries))
	for _, buckets := range [...][]uint32{s.old, s.buckets} {
		for _, at := range buckets {
			for ; at != 0; at = s.entries[at-1].next {
				all = append(all, s.entries[at-1].value)
			}
		}
	}
	return all
}
