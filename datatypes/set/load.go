package set

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/packed"
)

// Presize prepares an empty hashtable for exactly n members, and does nothing to any other set.
func (s *Set) Presize(n int) {
	if s.table != nil {
		s.table.Presize(n)
	}
}

// Load is Add for the members of a saved set, all of which seen has been shown. It keeps even integers in order of arrival.
func (s *Set) Load(env *datatypes.Env, seen *packed.Filter, member []byte) bool {
	small := (*packed.Seq)(&s.small)
	if s.table != nil || !seen.IsNew(member) || small.Len() >= env.SetMaxListpackEntries || len(member) > env.SetMaxListpackValue {
		if s.table == nil && s.Len() == 0 {
			s.toTable(env)
		}
		return s.Add(env, member)
	}
	small.Push(member)
	return true
}

// LoadInts fills the empty s from what Ints returned. It reports false, and
// leaves s empty, if they do not rise or are too many for an intset.
func (s *Set) LoadInts(env *datatypes.Env, width int, members []byte) bool {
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
