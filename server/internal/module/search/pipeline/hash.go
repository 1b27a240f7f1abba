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
	s.hashes = push(s.hashes, hash)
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

// valueSets are a set of values for each group. They share their memory.
type valueSets struct {
	sets    []valueSet
	entries []valueEntry
	heads   []uint32 // of the buckets' chains
}

// A valueSet has its values in chains, the newest first. When it is full it gets twice the buckets, and then each
// add moves one of the old ones.
type valueSet struct {
	buckets, old span
	len          uint32
	moved        uint32 // buckets of old
	unmoved      uint32 // entries in old
}

// A span is some of valueSets.heads. Its length is 0 or a power of two.
type span struct{ start, len uint32 }

type valueEntry struct {
	value expr.Value
	hash  uint32
	next  uint32 // an entry's index plus 1, or 0
}

func (all *valueSets) grow() int {
	all.sets = push(all.sets, valueSet{})
	return 32
}

func (all *valueSets) head(s span, hash uint32) *uint32 { return &all.heads[s.start+hash&(s.len-1)] }

// add returns the bytes that it has added.
func (all *valueSets) add(group int, v expr.Value) int {
	s := &all.sets[group]
	if all.moveBucket(s); s.unmoved == 0 && s.len >= s.buckets.len {
		s.old, s.moved, s.unmoved = s.buckets, 0, s.len
		s.buckets = span{uint32(len(all.heads)), max(2*s.old.len, 4)}
		for range s.buckets.len {
			all.heads = push(all.heads, 0)
		}
	}
	hash := uint32(hashValue(0, v))
	if s.unmoved > 0 && all.has(s.old, hash, v) || all.has(s.buckets, hash, v) {
		return 0
	}
	all.entries = push(all.entries, valueEntry{value: v, hash: hash})
	all.link(s, uint32(len(all.entries)))
	s.len++
	return 3*expr.ValueSize + v.Size()
}

func (all *valueSets) has(buckets span, hash uint32, v expr.Value) bool {
	for at := *all.head(buckets, hash); at != 0; at = all.entries[at-1].next {
		if expr.Equal(v, all.entries[at-1].value) {
			return true
		}
	}
	return false
}

func (all *valueSets) link(s *valueSet, at uint32) {
	e := &all.entries[at-1]
	head := all.head(s.buckets, e.hash)
	e.next, *head = *head, at
}

// moveBucket gives up after ten empty ones.
func (all *valueSets) moveBucket(s *valueSet) {
	for tries, before := 10, s.unmoved; s.unmoved > 0 && s.unmoved == before && tries > 0; tries-- {
		for head := all.head(s.old, s.moved); *head != 0; s.unmoved-- {
			at := *head
			*head = all.entries[at-1].next
			all.link(s, at)
		}
		s.moved++
	}
}

func (all *valueSets) values(group int) []expr.Value {
	s := &all.sets[group]
	values := make([]expr.Value, 0, s.len)
	for _, buckets := range [...]span{s.old, s.buckets} {
		for _, at := range all.heads[buckets.start:][:buckets.len] {
			for ; at != 0; at = all.entries[at-1].next {
				values = append(values, all.entries[at-1].value)
			}
		}
	}
	return values
}
