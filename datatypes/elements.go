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
