package vector

import (
	"cmp"
	"math"
	"slices"

	"github.com/understudy-db/understudy/datatypes/nearest"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

// A Match is a document, and the distance of the nearest of its vectors.
type Match struct {
	Doc      index.DocID
	Distance float64
}

// ByDistance orders matches nearest first and NaN last, and then by their numbers.
func ByDistance(a, b Match) int {
	return cmp.Or(cmp.Compare(-b.Distance, -a.Distance), cmp.Compare(a.Doc, b.Doc))
}

// ByDoc orders matches by their numbers.
func ByDoc(a, b Match) int { return cmp.Compare(a.Doc, b.Doc) }

// leastEffort is the fewest candidates that a walk keeps. With Redis's default of 10, it would miss many neighbours.
const leastEffort = 32

// Nearest returns the k nearest of all documents, in order. They are valid until the field's next use.
func (v *Field) Nearest(q *Query, k int) []Match {
	v.stored = v.space.appendStored(v.stored[:0], q.Blob)
	return v.search(q, k, nil, 1)
}

// NearestAmong is Nearest for some of the documents, which must be in order.
func (v *Field) NearestAmong(q *Query, k int, docs []index.DocID) []Match {
	v.stored = v.space.appendStored(v.stored[:0], q.Blob)
	// A walk meets so many documents for each that it wants, and measures M neighbours of each.
	if rarity := v.vectors.Len()/max(len(docs), 1) + 1; v.graph && !q.AdHoc && !v.vectors.ScanIsQuick(len(docs)) &&
		rarity*min(max(q.Effort, k, leastEffort), len(docs)) < len(docs)/v.vectors.MaxLinks(1) {
		set := make(index.Set, docs[len(docs)-1]/64+1)
		for _, doc := range docs {
			set.Add(doc)
		}
		if found := v.search(q, k, func(id uint32) bool { return set.Has(v.slots[id].doc) }, rarity); len(found) == k {
			return found
		}
	}
	ids := make([]uint32, 0, len(docs))
	for _, doc := range docs {
		for id := v.firstOf(doc); id != none; id = v.slots[id].next {
			ids = append(ids, id)
		}
	}
	return v.gather(k, len(ids), func(count int) []nearest.Neighbor {
		return v.vectors.Among(&v.scratch, v.stored, ids, count, v.rank)
	})
}

// Within returns the documents at no more than a distance, nearest first.
func (v *Field) Within(q *Query, radius float64) []Match {
	if v.params.Element != schema.Float64 {
		radius = float64(float32(radius))
	}
	for k := 64; ; k *= 8 {
		found := v.Nearest(q, k)
		if beyond := slices.IndexFunc(found, func(m Match) bool { return !(m.Distance <= radius) }); beyond >= 0 {
			return found[:beyond]
		} else if len(found) < k {
			return found
		}
	}
}

func (v *Field) rank(id uint32) uint32 { return uint32(v.slots[id].doc) }

func (v *Field) search(q *Query, k int, passes nearest.Filter, rarity int) []Match {
	return v.gather(k, v.vectors.Len(), func(count int) []nearest.Neighbor {
		// Half as many again makes up for a graph that is built with less effort than Redis's.
		effort := max(min(max(q.Effort, count), math.MaxInt32)*3/2, leastEffort)
		limits := nearest.Limits{Count: count, Effort: effort, FilterEffort: 4 * rarity * effort, Exact: !v.graph}
		return v.vectors.Search(&v.scratch, v.stored, limits, passes, v.rank)
	})
}

// gather asks for more and more of the nearest among so many vectors, until they settle the k nearest documents.
// k vectors may not, since a document may have several, and float64 distances may tie as float32s.
func (v *Field) gather(k, vectors int, nearestVectors func(count int) []nearest.Neighbor) []Match {
	if k = min(k, vectors); k == 0 {
		return nil
	}
	for count := k; ; count = min(4*count, vectors) {
		found := nearestVectors(count)
		v.matches = v.matches[:0]
		for _, n := range found {
			m := Match{v.slots[n.ID].doc, float64(n.Distance)}
			if v.params.Element == schema.Float64 {
				m.Distance = v.space.doubleDistance(v.stored, v.vectors.Vector(n.ID))
			}
			v.matches = append(v.matches, m)
		}
		v.settle(found)
		if len(found) < count || count == vectors {
			return v.matches[:min(k, len(v.matches))]
		}
		if len(v.matches) >= k && (v.params.Element != schema.Float64 || float32(v.matches[k-1].Distance) < found[count-1].Distance) {
			return v.matches[:k]
		}
	}
}

// settle leaves one of v.matches for each document, in order.
func (v *Field) settle(found []nearest.Neighbor) {
	several := slices.ContainsFunc(found, func(n nearest.Neighbor) bool { s := v.slots[n.ID]; return s.previous&s.next != none })
	if several {
		slices.SortFunc(v.matches, func(a, b Match) int { return cmp.Or(ByDoc(a, b), ByDistance(a, b)) })
		v.matches = slices.CompactFunc(v.matches, func(a, b Match) bool { return a.Doc == b.Doc })
	}
	if several || v.params.Element == schema.Float64 {
		slices.SortFunc(v.matches, ByDistance)
	}
}
