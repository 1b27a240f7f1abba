// Package set is Redis's set.
package set

import (
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/packed"
	"github.com/understudy-db/understudy/datatypes/table"
	"github.com/understudy-db/understudy/internal/decimal"
)

// A Set is a set of byte strings in one of Redis's three forms: integers in
// order, a short sequence in order of arrival, or a table. Finding a member costs
// O(log n), O(n) and O(1) in them. An integer is spelled out as it is yielded, so
// a yielded member is valid only until the next.
type Set struct {
	small []byte       // an intset or a packed.Seq
	table *table.Table // if set, small is unused
}

// Type is the type of every Set.
var Type = &datatypes.Type{Name: "set", Histogram: "sets_items", New: func() datatypes.Value { return new(Set) }}

// Type is the package's Type.
func (*Set) Type() *datatypes.Type { return Type }

func (s *Set) holdsInts() bool { return s.table == nil && isIntset(s.small) }

// Len counts the members.
func (s *Set) Len() int {
	switch {
	case s.table != nil:
		return s.table.Len()
	case isIntset(s.small):
		return intset(s.small).len()
	}
	return packed.Seq(s.small).Len()
}

// Size estimates the bytes held.
func (s *Set) Size() int {
	if s.table != nil {
		return s.table.Size()
	}
	return len(s.small)
}

// Encoding is intset, listpack or hashtable.
func (s *Set) Encoding() string {
	switch {
	case s.table != nil:
		return "hashtable"
	case isIntset(s.small):
		return "intset"
	}
	return "listpack"
}

// Fork returns a writable copy and freezes s.
func (s *Set) Fork() datatypes.Value {
	if s.table != nil {
		return &Set{table: s.table.Fork()}
	}
	return &Set{small: slices.Clone(s.small)}
}

// Elements yields each member as one word.
func (s *Set) Elements(yield func(words [][]byte) bool) {
	words := make([][]byte, 0, 1)
	s.each(func(member []byte) bool { return yield(append(words, member)) })
}

// Digest takes the members in any order.
func (s *Set) Digest(d datatypes.Digest) {
	for words := range s.Elements {
		d.Unordered(words...)
	}
}

// Packed returns the bytes of a small set.
func (s *Set) Packed() ([]byte, bool) { return s.small, s.table == nil }

// Unpack makes s the small set that b describes.
func (s *Set) Unpack(b []byte) { *s = Set{small: b} }

// MemberTable is the table that holds the members of a hashtable, or nil. It must not be changed.
func (s *Set) MemberTable() *table.Table { return s.table }

// Has reports whether member is in the set.
func (s *Set) Has(member []byte) bool {
	if s.table != nil {
		_, ok := s.table.Get(member)
		return ok
	}
	if isIntset(s.small) {
		v, ok := datatypes.ParseInt(member)
		return ok && s.hasInt(v)
	}
	_, i := packed.Seq(s.small).Find(member, 1)
	return i >= 0
}

func (s *Set) hasInt(v int64) bool {
	_, ok := intset(s.small).search(v)
	return ok
}

// Reserve chooses the form for a batch of n members that begins with first. Like
// Redis, it goes by the batch's size and takes no account of duplicates.
func (s *Set) Reserve(env *datatypes.Env, n int, first []byte) {
	switch {
	case s.table != nil:
	case s.Len() == 0:
		if _, ok := datatypes.ParseInt(first); ok && n <= env.SetMaxIntsetEntries {
			return
		}
		if n <= env.SetMaxListpackEntries {
			s.toPacked()
		} else {
			s.toTable(env)
		}
	case isIntset(s.small) && n > env.SetMaxIntsetEntries, !isIntset(s.small) && n > env.SetMaxListpackEntries:
		s.toTable(env)
	}
}

// Add adds member, and reports whether it is new.
func (s *Set) Add(env *datatypes.Env, member []byte) bool { return s.add(env, member, false) }

// add is Add, spared the search of a short sequence if member is known to be new.
func (s *Set) add(env *datatypes.Env, member []byte, isNew bool) bool {
	if s.holdsInts() {
		ints := intset(s.small)
		if v, ok := datatypes.ParseInt(member); ok {
			i, found := ints.search(v)
			if found {
				return false
			}
			if s.small = ints.insert(i, v); s.Len() > env.SetMaxIntsetEntries {
				s.toTable(env)
			}
			return true
		}
		var digits [decimal.MaxIntDigits]byte
		if n := ints.len(); n == 0 || max(len(s.spell(&digits, 0)), len(s.spell(&digits, n-1))) <= env.SetMaxListpackValue {
			s.toPacked()
		} else {
			s.toTable(env)
		}
	}
	if s.table == nil {
		if !isNew && s.Has(member) {
			return false
		}
		if p := (*packed.Seq)(&s.small); p.Len() < env.SetMaxListpackEntries && len(member) <= env.SetMaxListpackValue {
			p.Append(member)
			return true
		}
		s.toTable(env)
	}
	p, _ := s.table.Find(member)
	if p.Found() {
		return false
	}
	s.table.Resize(&p, member, 0, 0)
	return true
}

// toPacked converts an intset.
func (s *Set) toPacked() {
	var p packed.Seq
	if s.Len() == 0 {
		p = s.small[:0]
		p.Append()
	} else {
		for member := range s.All() {
			p.Append(member)
		}
	}
	s.small = p
}

func (s *Set) toTable(env *datatypes.Env) {
	members := table.New(env.TableSeed())
	for member := range s.All() {
		members.Set(member, nil)
	}
	*s = Set{table: members}
}

// Remove deletes member, and reports whether it was there.
func (s *Set) Remove(member []byte) bool {
	if s.table != nil {
		return s.table.Delete(member)
	}
	if isIntset(s.small) {
		v, ok := datatypes.ParseInt(member)
		i, found := intset(s.small).search(v)
		if ok && found {
			s.small = intset(s.small).delete(i)
		}
		return ok && found
	}
	p := (*packed.Seq)(&s.small)
	at, i := p.Find(member, 1)
	if i >= 0 {
		p.Splice(at, 1)
	}
	return i >= 0
}

// spell writes out member i of an intset.
func (s *Set) spell(digits *[decimal.MaxIntDigits]byte, i int) []byte {
	return decimal.AppendInt(digits[:0], intset(s.small).at(i))
}

// All yields the members in the order that clients see.
func (s *Set) All() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) { s.each(yield) }
}

func (s *Set) each(yield func([]byte) bool) {
	switch {
	case s.table != nil:
		for member := range s.table.All() {
			if !yield(member) {
				return
			}
		}
	case isIntset(s.small):
		digits := new([decimal.MaxIntDigits]byte)
		for i := range s.Len() {
			if !yield(s.spell(digits, i)) {
				return
			}
		}
	default:
		packed.Seq(s.small).All()(yield)
	}
}

// Ints returns the members of an intset that is not empty, rising, as little-endian integers of width bytes.
func (s *Set) Ints() (width int, members []byte) {
	return intset(s.small).width(), s.small[intsetHeader:]
}

// Scan visits about count members from cursor on, as Table.Scan does. A small set is visited whole.
func (s *Set) Scan(cursor uint64, count int, visit func(member []byte)) uint64 {
	if s.table != nil {
		return s.table.Scan(cursor, count, func(member, _ []byte) { visit(member) })
	}
	for member := range s.All() {
		visit(member)
	}
	return 0
}

// AppendRandom appends a random member to dst. The set must not be empty.
func (s *Set) AppendRandom(dst []byte, random *rand.Rand) []byte {
	var member []byte
	switch p := packed.Seq(s.small); {
	case s.table != nil:
		member, _ = s.table.Random(random)
	case isIntset(s.small):
		return strconv.AppendInt(dst, intset(s.small).at(random.IntN(s.Len())), 10)
	default:
		member, _ = p.Next(p.Seek(random.IntN(p.Len())))
	}
	return append(dst, member...)
}

// Sample yields n distinct random members, or all if there are no more than n.
func (s *Set) Sample(random *rand.Rand, n int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if s.holdsInts() {
			digits := new([decimal.MaxIntDigits]byte)
			table.Pick(random, n, s.Len(), func(i int) bool { return yield(s.spell(digits, i)) })
			return
		}
		entries := func(yield func(key, value []byte) bool) {
			s.each(func(member []byte) bool { return yield(member, nil) })
		}
		table.Sample(random, n, s.Len(), s.table, entries, func(member, _ []byte) bool { return yield(member) })
	}
}

// Pop removes n random members, fewer than the set has, and shows each to visit.
func (s *Set) Pop(env *datatypes.Env, n int, visit func(member []byte)) {
	left := s.Len() - n
	if s.table != nil && left*5 > n {
		for range n {
			member, _ := s.table.Random(env.Rand)
			visit(member)
			s.table.Delete(member)
		}
		return
	}
	// Redis builds a new set from a small remainder, so a table can become a listpack.
	var kept Set
	if !s.holdsInts() {
		kept.toPacked()
	}
	for member := range s.All() {
		switch {
		case env.Rand.IntN(n+left) < n:
			n--
			visit(member)
			continue
		case s.table == nil && !isIntset(s.small):
			(*packed.Seq)(&kept.small).Append(member)
		default:
			kept.add(env, member, true)
		}
		left--
	}
	*s = kept
}

// ToSave yields the members of a set that is a hashtable, in the best order for saving it.
func (s *Set) ToSave(yield func(member, _ []byte) bool) { s.table.EachToSave(yield) }
