package plan

import (
	"math"

	"github.com/understudy-db/understudy/datatypes/geo"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/query"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

// A span finds the documents that have a value in some ranges of a column.
//
// It begins by looking up each target's values, which is best when other nodes leave few targets. Once that has cost
// about as much as marking all of its documents in a set would, it does that. So it never needs to be told its role.
type span struct {
	column *index.Column
	ranges []index.Range
	room   [9]index.Range
	circle geo.Area // if it has a Radius, the values are geohashes, and the ranges are the cells around it

	scanner index.Scanner
	lookups int // that are left before the set is made
	set     index.Set
}

func (p *Plan) buildSpan(q *query.Node) *node {
	// The first dialect lets a query name a field of another type.
	if q.Field == nil || (q.Field.Type == schema.Geo) != (q.Kind == query.Geo) || p.index.Column(q.Field) == nil {
		return p.newNode(nothing, q)
	}
	s := p.store.span()
	s.column, s.ranges = p.index.Column(q.Field), s.room[:0]
	if q.Kind == query.Numeric {
		if s.column.Overlaps(index.Range{Min: q.Range.Min, Max: q.Range.Max}) {
			s.ranges = append(s.ranges, closed(q.Range))
		}
	} else {
		s.surround(q.Circle)
	}
	if len(s.ranges) == 0 {
		return p.newNode(nothing, q)
	}
	n, total := p.newNode(numbers, q), 0
	for _, r := range s.ranges {
		count := s.column.Count(r)
		total += count
		if n.estimate += count; !s.column.Split() {
			n.estimate += s.column.Len() - count
		}
	}
	s.scanner, s.lookups = s.column.Scanner(), (total+p.setWords()/2)/3
	if n.span, n.weight, n.frequency = s, 1, 1; q.Kind == query.Numeric || len(s.ranges) == 1 && !s.column.Split() {
		return n
	}
	// In Redis each cell is a child of a union, which scorers and SLOP can tell.
	cells := p.unite(q, append(p.store.list(1), n), true)
	cells.weight = 1
	return cells
}

// surround takes the cells around a circle that may hold a point.
func (s *span) surround(c *query.Circle) {
	s.circle = geo.Area{Centre: geo.Point{Lon: c.Longitude, Lat: c.Latitude}, Radius: c.Meters()}
	if !s.circle.Centre.Valid() || !(s.circle.Radius > 0) {
		return
	}
	for low, high := range s.circle.ScoreRanges() {
		if r := (index.Range{Min: low, Max: high - 1}); s.column.Overlaps(r) {
			s.ranges = append(s.ranges, r)
		}
	}
}

func closed(r *query.Range) index.Range {
	in := index.Range{Min: r.Min, Max: r.Max}
	if r.ExcludesMin {
		in.Min = math.Nextafter(r.Min, math.Inf(1))
	}
	if r.ExcludesMax {
		in.Max = math.Nextafter(r.Max, math.Inf(-1))
	}
	if r.ExcludesMin && math.IsInf(r.Min, 1) || r.ExcludesMax && math.IsInf(r.Max, -1) {
		return index.Range{Min: 1, Max: 0}
	}
	return in
}

func (p *Plan) setWords() int { return int(p.index.Limit())/64 + 1 }

func (s *span) accepts(value float64) bool {
	return s.circle.Radius == 0 || s.circle.Centre.Distance(geo.PointOf(value)) <= s.circle.Radius
}

func (p *Plan) probeSpan(s *span, target index.DocID) index.DocID {
	if s.lookups--; s.lookups == -1 && p.memory+8*p.setWords() < maxMemory {
		p.memory += 8 * p.setWords()
		s.set = p.store.set(p.setWords())
		var accept func(float64) bool
		if s.circle.Radius > 0 {
			accept = s.accepts
		}
		for _, r := range s.ranges {
			s.column.Mark(s.set, r, accept)
		}
	}
	if s.set != nil {
		return s.set.Seek(target)
	}
	for _, value := range s.scanner.Values(target) {
		for _, r := range s.ranges {
			if r.Has(value) && s.accepts(value) {
				return target
			}
		}
	}
	return target + 1
}
