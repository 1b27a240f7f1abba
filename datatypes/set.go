package datatypes

import (
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
)

// A Set is a set of byte strings in one of Redis's three forms: integers in
// order, a short sequence in order of arrival, or a table. Finding a member costs
// O(log n), O(n) and O(1) in them. An integer is spelled out as it is yielded, so
// a yielded member is valid only until the next.
type Set struct {
	small []byte // an intset or a packed
	table *Table // if set, small is unused
}

// Kind is KindSet.
func (*Set) Kind() Kind { return KindSet }

func (s *Set) holdsInts() bool { return s.table == nil && isIntset(s.small) }

// Len counts the members.
func (s *Set) Len() int {
	switch {
	case s.table != nil:
		return s.table.Len()
	case isIntset(s.small):
		return intset(s.small).len()
	}
	return packed(s.small).len()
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
func (s *Set) Fork() Value {
	if s.table != nil {
		return &Set{table: s.table.Fork()}
	}
	return &Set{small: slices.Clone(s.small)}
}

// Packed returns the bytes of a small set.
func (s *Set) Packed() ([]byte, bool) { return s.small, s.table == nil }

// Unpack makes s the small set that b describes.
func (s *Set) Unpack(b []byte) { *s = Set{small: b} }

// Has reports whether member is in the set.
func (s *Set) Has(member []byte) bool {
	if s.table != nil {
		_, ok := s.table.Get(member)
		return ok
	}
	if isIntset(s.small) {
		v, ok := ParseInt(member)
		return ok && s.hasInt(v)
	}
	_, i := packed(s.small).find(member, 1)
	return i >= 0
}

func (s *Set) hasInt(v int64) bool {
	_, ok := intset(s.small).search(v)
	return ok
}

// Reserve chooses the form for a batch of n members that begins with first. Like
// Redis, it goes by the batch's size and takes no account of duplicates.
func (s *Set) Reserve(env *Env, n int, first []byte) {
	switch {
	case s.table != nil:
	case s.Len() == 0:
		if _, ok := ParseInt(first); ok && n <= env.SetMaxIntsetEntries {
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
func (s *Set) Add(env *Env, member []byte) bool { return s.add(env, member, false) }

// add is Add, spared the search of a short sequence if member is known to be new.
func (s *Set) add(env *Env, member []byte, isNew bool) bool {
	if s.holdsInts() {
		ints := intset(s.small)
		if v, ok := ParseInt(member); ok {
			i, found := ints.search(v)
			if found {
				return false
			}
			if s.small = ints.insert(i, v); s.Len() > env.SetMaxIntsetEntries {
				s.toTable(env)
			}
			return true
		}
		var digits [maxIntDigits]byte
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
		if p := (*packed)(&s.small); p.len() < env.SetMaxListpackEntries && len(member) <= env.SetMaxListpackValue {
			p.append(member)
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
	var p packed
	if s.Len() == 0 {
		p = s.small[:0]
		p.append()
	} else {
		for member := range s.All() {
			p.append(member)
		}
	}
	s.small = p
}

func (s *Set) toTable(env *Env) {
	table := NewTable(env.tableSeed())
	for member := range s.All() {
		table.Set(member, nil)
	}
	*s = Set{table: table}
}

// Remove deletes member, and reports whether it was there.
func (s *Set) Remove(member []byte) bool {
	if s.table != nil {
		return s.table.Delete(member)
	}
	if isIntset(s.small) {
		v, ok := ParseInt(member)
		i, found := intset(s.small).search(v)
		if ok && found {
			s.small = intset(s.small).delete(i)
		}
		return ok && found
	}
	p := (*packed)(&s.small)
	at, i := p.find(member, 1)
	if i >= 0 {
		p.splice(at, 1)
	}
	return i >= 0
}

// spell writes out member i of an intset.
func (s *Set) spell(digits *[maxIntDigits]byte, i int) []byte {
	return strconv.AppendInt(digits[:0], intset(s.small).at(i), 10)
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
		digits := new([maxIntDigits]byte)
		for i := range s.Len() {
			if !yield(s.spell(digits, i)) {
				return
			}
		}
	default:
		packed(s.small).all()(yield)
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
	switch p := packed(s.small); {
	case s.table != nil:
		member, _ = s.table.Random(random)
	case isIntset(s.small):
		return strconv.AppendInt(dst, intset(s.small).at(random.IntN(s.Len())), 10)
	default:
		member, _ = p.next(p.seek(random.IntN(p.len())))
	}
	return append(dst, member...)
}

// Sample yields n distinct random members, or all if there are no more than n.
func (s *Set) Sample(random *rand.Rand, n int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if s.holdsInts() {
			digits := new([maxIntDigits]byte)
			for i := range pickPlaces(make(places, 0, 9), random, n, s.Len()).all {
				if !yield(s.spell(digits, i)) {
					return
				}
			}
			return
		}
		entries := func(yield func(key, value []byte) bool) {
			s.each(func(member []byte) bool { return yield(member, nil) })
		}
		sampleEntries(random, n, s.Len(), s.table, entries, func(member, _ []byte) bool { return yield(member) })
	}
}

// Pop removes n random members, fewer than the set has, and shows each to visit.
func (s *Set) Pop(env *Env, n int, visit func(member []byte)) {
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
			(*packed)(&kept.small).append(member)
		default:
			kept.add(env, member, true)
		}
		left--
	}
	*s = kept
}
