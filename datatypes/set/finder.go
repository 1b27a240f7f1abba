package set

import "github.com/understudy-db/understudy/datatypes/packed"

// A finder looks many members up in a set that does not change meanwhile. To search a sequence for each
// would be quadratic, so after the first few it makes a filter, which rules out most that are missing.
type finder struct {
	set     *Set
	lookups int
	filter  *packed.Filter
}

// filterFrom is both the lookups and the members from which a filter pays.
const filterFrom = 8

func appendFinders(dst []finder, sets []*Set) []finder {
	for _, s := range sets {
		dst = append(dst, finder{set: s})
	}
	return dst
}

func (f *finder) has(member []byte) bool {
	if f.lookups++; f.lookups == filterFrom && f.set.table == nil && !f.set.holdsInts() && f.set.Len() > filterFrom {
		f.filter = new(packed.Filter)
		for member := range packed.Seq(f.set.small).All() {
			f.filter.IsNew(member)
		}
	}
	return (f.filter == nil || f.filter.MayHold(member)) && f.set.Has(member)
}

// allAnswer reports whether every finder has member, or for false whether none has.
func allAnswer(finders []finder, member []byte, answer bool) bool {
	for i := range finders {
		if finders[i].has(member) != answer {
			return false
		}
	}
	return true
}
