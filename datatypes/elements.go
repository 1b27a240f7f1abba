package datatypes

import (
	"iter"
	"strconv"
)

// Elements yields each element of any collection as words, valid until the next: a member, a
// member and its score, a field and its value, an index and its value, or an ID and its fields.
func Elements(v Value) iter.Seq[[][]byte] {
	return func(yield func([][]byte) bool) {
		var number []byte
		words := make([][]byte, 0, 2)
		each := func(all iter.Seq[[]byte]) {
			all(func(element []byte) bool { return yield(append(words, element)) })
		}
		switch v := v.(type) {
		case *List:
			each(v.All())
		case *Set:
			each(v.All())
		case *Hash:
			v.All()(func(field, value []byte) bool { return yield(append(words, field, value)) })
		case *SortedSet:
			v.All()(func(member []byte, score float64) bool {
				number = strconv.AppendFloat(number[:0], score, 'g', -1, 64)
				return yield(append(words, member, number))
			})
		case *Array:
			v.All()(func(index uint64, value []byte) bool {
				number = strconv.AppendUint(number[:0], index, 10)
				return yield(append(words, number, value))
			})
		case *Stream:
			v.Range(StreamID{}, MaxStreamID())(func(entry StreamEntry) bool {
				number = entry.ID.Append(number[:0])
				words = append(words[:0], number)
				for field, value := range entry.Fields() {
					words = append(words, field, value)
				}
				return yield(words)
			})
		}
	}
}

// eachToSave is All, except that a large table goes in the order of memory, which is several times faster.
// A small one may be loaded as a sequence, which clients must not find to be in order of insertion.
func (t *Table) eachToSave(yield func(key, value []byte) bool) {
	if t.count < segmentSlots {
		t.All()(yield)
	} else {
		t.Stored()(yield)
	}
}

// ToSave yields the members of a set that is a hashtable, in the best order for saving it.
func (s *Set) ToSave(yield func(member, _ []byte) bool) { s.table.eachToSave(yield) }

// ToSave yields the fields and values in the best order for saving them.
func (h *Hash) ToSave(yield func(field, value []byte) bool) {
	if h.table != nil {
		h.table.eachToSave(yield)
	} else {
		h.small.pairs()(yield)
	}
}
