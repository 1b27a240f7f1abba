package datatypes

import (
	"github.com/cespare/xxhash/v2"
)

// An Assembler fills one collection after another with elements that ought to be
// distinct, as a saved one's are. Searching a small collection before each
// addition would be quadratic, so a filter proves most elements new instead.
type Assembler struct {
	seen [64]uint64
}

// Reset must be called before each collection, which must begin empty.
func (a *Assembler) Reset() { clear(a.seen[:]) }

// isNew notes key. It may report false for a new key, but never true for an old one.
func (a *Assembler) isNew(key []byte) bool {
	hash := xxhash.Sum64(key)
	word, mask := &a.seen[hash>>58], uint64(1)<<(hash&63)|1<<(hash>>6&63)
	old := *word
	*word |= mask
	return old != *word
}

// AddField is h.Set.
func (a *Assembler) AddField(env *Env, h *Hash, field, value []byte) bool {
	if h.table != nil || !a.isNew(field) || h.Len() >= env.HashMaxListpackEntries || max(len(field), len(value)) > env.HashMaxListpackValue {
		return h.Set(env, field, value)
	}
	h.small.push(field)
	h.small.push(value)
	return true
}

// AddMember is s.Add, except that it keeps even integers in order of arrival.
func (a *Assembler) AddMember(env *Env, s *Set, member []byte) bool {
	small := (*packed)(&s.small)
	if s.table != nil || !a.isNew(member) || small.len() >= env.SetMaxListpackEntries || len(member) > env.SetMaxListpackValue {
		if s.table == nil && s.Len() == 0 {
			s.toTable(env)
		}
		return s.Add(env, member)
	}
	small.push(member)
	return true
}

// AddInts fills the empty s from what Ints returned. It reports false, and
// leaves s empty, if they do not rise or are too many for an intset.
func (*Assembler) AddInts(env *Env, s *Set, width int, members []byte) bool {
	if len(members) == 0 || len(members)%width != 0 || len(members)/width > env.SetMaxIntsetEntries {
		return false
	}
	ints := intset(append(append(s.small[:0], byte(width), 0, 0, intsetMark), members...))
	for i := 1; i < ints.len(); i++ {
		if ints.at(i-1) >= ints.at(i) {
			return false
		}
	}
	s.small = ints
	return true
}

// AddElement is l.Push at the back.
func (*Assembler) AddElement(env *Env, l *List, element []byte) {
	if l.large == nil || !l.large.nodes.quicklist {
		l.Reserve(env, element)
	}
	if l.large == nil {
		l.small.push(element)
	} else {
		l.large.add(env, Back, element)
	}
}

// AddScore is z.Set. It is fastest when scores rise.
func (a *Assembler) AddScore(env *Env, z *SortedSet, member []byte, score float64) bool {
	if z.large != nil || !a.isNew(member) || z.Len() >= env.ZsetMaxListpackEntries || len(member) > env.ZsetMaxListpackValue {
		return z.Set(env, member, score)
	}
	if z.Len() > 0 {
		if last, _ := z.small.prev(z.small.end()); score <= unpackScore(last) {
			z.small.insert(member, score)
			return true
		}
	}
	var room [8]byte
	z.small.push(member)
	z.small.push(packScore(&room, score))
	return true
}
