package set

import (
	"cmp"
	"iter"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/packed"
	"github.com/understudy-db/understudy/datatypes/table"
	"github.com/understudy-db/understudy/internal/decimal"
)

// The operands of these functions may be nil, which is the empty set, and may repeat.

// Intersection yields the members common to all sets, in the order of the smallest. It sorts sets by size.
func Intersection(sets []*Set) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if !sortBySize(sets) {
			return
		}
		if sets[0].holdsInts() {
			var room [usualInts]int64
			digits := make([]byte, 0, decimal.MaxIntDigits)
			for _, v := range sets[0].siftInts(room[:0], sets[1:], true) {
				if !yield(decimal.AppendInt(digits, v)) {
					return
				}
			}
			return
		}
		others := appendFinders(make([]finder, 0, 4), sets[1:])
		check := func(member []byte) bool { return !allAnswer(others, member, true) || yield(member) }
		if len(sets) > 1 && sets[0].table != nil && sets[1].table != nil {
			table.Sift(sets[0].table, sets[1].table, func(member, _ []byte) bool { return check(member) })
		} else {
			sets[0].each(check)
		}
	}
}

// sortBySize reports false, and sorts nothing, if one of the sets is nil.
func sortBySize(sets []*Set) bool {
	if slices.Contains(sets, nil) {
		return false
	}
	slices.SortStableFunc(sets, func(a, b *Set) int { return cmp.Compare(a.Len(), b.Len()) })
	return true
}

// siftInts puts in room the members of an intset that are in all the others, if shared, and otherwise in none.
func (s *Set) siftInts(room []int64, others []*Set, shared bool) []int64 {
	const searchSteps = 8 // a search takes about as long as so many steps of a merge
	var otherRoom [usualInts]int64
	var digits [decimal.MaxIntDigits]byte
	values := intset(s.small).appendTo(room)
	for _, other := range others {
		switch f := (finder{set: other}); {
		case !other.holdsInts():
			values = slices.DeleteFunc(values, func(v int64) bool { return f.has(decimal.AppendInt(digits[:0], v)) != shared })
		case other.Len() > searchSteps*len(values):
			values = slices.DeleteFunc(values, func(v int64) bool { return other.hasInt(v) != shared })
		default:
			values = mergeKeeping(values, intset(other.small).appendTo(otherRoom[:0]), shared)
		}
	}
	return values
}

// setInts makes s the set that adding some rising values to an empty one would.
func (s *Set) setInts(env *datatypes.Env, values []int64) {
	if len(values) <= env.SetMaxIntsetEntries {
		*s = Set{small: intsetOf(values)}
		return
	}
	*s = Set{table: table.New(env.TableSeed())}
	s.table.Presize(len(values))
	var digits [decimal.MaxIntDigits]byte
	for _, v := range values {
		s.Add(env, decimal.AppendInt(digits[:0], v))
	}
}

// Intersect returns the intersection as a set, which is an intset if it can be.
func Intersect(env *datatypes.Env, sets []*Set) *Set {
	if sortBySize(sets) && sets[0].holdsInts() && sets[0].Len() <= env.SetMaxIntsetEntries {
		var room [usualInts]int64
		return &Set{small: intsetOf(sets[0].siftInts(room[:0], sets[1:], true))}
	}
	result, allInts := new(Set), true
	result.toPacked()
	for member := range Intersection(sets) {
		if allInts {
			_, allInts = datatypes.ParseInt(member)
		}
		result.add(env, member, true)
	}
	if allInts && result.Len() <= env.SetMaxIntsetEntries {
		ints := new(Set)
		ints.addAll(env, result, nil)
		return ints
	}
	return result
}

// Unite returns the union of sets.
func Unite(env *datatypes.Env, sets []*Set) *Set {
	result, largest := new(Set), (*Set)(nil)
	for _, s := range sets {
		if s.staysOutgrown(env, 0) && (largest == nil || s.Len() > largest.Len()) {
			largest = s
		}
	}
	// A result that must be a table has no order to keep.
	var seen packed.Filter
	result.addAll(env, largest, &seen)
	for _, s := range sets {
		if s != largest {
			result.addAll(env, s, &seen)
		}
	}
	return result
}

// staysOutgrown reports whether s is a table that would be too large for any other form even with fewer members.
func (s *Set) staysOutgrown(env *datatypes.Env, fewer int) bool {
	return s != nil && s.table != nil && s.Len()-fewer > max(env.SetMaxIntsetEntries, env.SetMaxListpackEntries)
}

// Subtract returns the members of the first set that are in none of the others.
func Subtract(env *datatypes.Env, sets []*Set) *Set {
	result := new(Set)
	if sets[0] == nil {
		return result
	}
	first, others := sets[0], slices.DeleteFunc(slices.Clone(sets[1:]), func(s *Set) bool { return s == nil })
	total := first.Len()
	for _, s := range others {
		total += s.Len()
	}
	// Either probe the others for each member of the first, or strike their members from a copy of it.
	// What is left of a table after striking out a few is a table either way.
	if struck := total - first.Len(); first.Len()*(len(others)+1)/2 <= total && !first.staysOutgrown(env, 2*struck) {
		if first.holdsInts() {
			var room [usualInts]int64
			result.setInts(env, first.siftInts(room[:0], others, false))
			return result
		}
		finders := appendFinders(make([]finder, 0, 4), others)
		for member := range first.All() {
			if allAnswer(finders, member, false) {
				result.add(env, member, true)
			}
		}
		return result
	}
	result.addAll(env, first, nil)
	for _, s := range others {
		for member := range s.All() {
			result.Remove(member)
		}
	}
	return result
}

// addAll takes a filter that has seen every member of s unless s is an intset, or nil if s is empty.
func (s *Set) addAll(env *datatypes.Env, from *Set, seen *packed.Filter) {
	switch {
	case from == nil:
	case s.Len() == 0 && from.staysOutgrown(env, 0):
		*s = Set{table: from.table.Clone()}
	case s.holdsInts() && from.holdsInts():
		var ours, theirs [usualInts]int64
		var both [2 * usualInts]int64
		s.setInts(env, mergeAll(both[:0], intset(s.small).appendTo(ours[:0]), intset(from.small).appendTo(theirs[:0])))
	case s.table != nil && from.table != nil:
		for member := range from.table.Stored() {
			s.Add(env, member)
		}
	default:
		if seen != nil && s.holdsInts() {
			for member := range s.All() {
				seen.IsNew(member)
			}
		}
		for member := range from.All() {
			s.add(env, member, seen == nil || s.table == nil && seen.IsNew(member))
		}
	}
}
