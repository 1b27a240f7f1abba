package zset

import (
	"math"

	"github.com/understudy-db/understudy/datatypes/packed"
	"github.com/understudy-db/understudy/datatypes/table"
)

// A Place is where a member is, until the set changes. It holds no pointer, and costs less to get than the member.
type Place int64 // a table.Ref in the large form, and a packed.Position in the small one

// AtPlace returns the member at p, and its score.
func (z *Set) AtPlace(p Place) (member []byte, score float64) {
	if z.large != nil {
		return z.large.Entry(table.Ref(p))
	}
	member, score, _ = z.small.nextPair(packed.Position{Off: int(p >> 8), Left: byte(p)})
	return member, score
}

// PrefetchPlaces overlaps the cache misses of the first few of n places that are about to be read.
func (z *Set) PrefetchPlaces(n int, place func(i int) Place) {
	if z.large == nil {
		return
	}
	var room [table.PrefetchGroup]table.Ref
	refs := room[:min(n, len(room))]
	for i := range refs {
		refs[i] = table.Ref(place(i))
	}
	z.large.MemberTable().PrefetchEntries(refs)
}

// Places yields the scores of ranks from to to-1, which must not be negative, each with its place, and
// reports whether it came to the end. It reads no member of the large form.
func (z *Set) Places(from, to int, yield func(score float64, at Place) bool) bool {
	if z.large == nil {
		for at := z.small.Seek(2 * from); from < to; from++ {
			_, score, after := z.small.nextPair(at)
			if !yield(score, Place(at.Off)<<8|Place(at.Left)) {
				return false
			}
			at = after
		}
	}
	for from < to {
		keys, refs := z.large.Refs(from, to)
		for i, key := range keys {
			// The sort key of a score that is not negative is its bits with the sign set.
			if !yield(math.Float64frombits(key&^(1<<63)), Place(refs[i])) {
				return false
			}
		}
		from += len(keys)
	}
	return true
}

// Prefetch leads to the top of the large form's tree; see datatypes.Prefetcher.
func (z *Set) Prefetch(step int) int {
	if z.large == nil {
		return 0
	}
	return z.large.Prefetch(step)
}
