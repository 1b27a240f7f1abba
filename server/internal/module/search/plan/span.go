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
		s.ranges = append(s.ranges, closed(q.Range))
	} else {
		s.circle = geo.Area{Centre: geo.Point{Lon: q.Circle.Longitude, Lat: q.Circle.Latitude}, Radius: q.Circle.Meters()}
		if s.circle.Centre.Valid() && s.circle.Radius > 0 {
			for from, to := range s.circle.ScoreRanges() {
				s.ranges = append(s.ranges, index.Range{Min: from, Max: to - 1})
			}
		}
	}
	count := 0
	for _, r := range s.ranges {
		count += s.column.Count(r)
	}
	s.scanner, s.lookups = s.column.Scanner(), (count+p.setWords()/2)/3
	n := p.newNode(numbers, q)
	n.span, n.weight, n.frequency, n.cost, n.estimate = s, 1, 1, count, s.column.Len()
	if n.estimate > unsplitColumn {
		n.estimate = count
	}
	return n
}

// unsplitColumn is about the most values that Redis keeps in one range, which it then takes to be the matches of any query.
const unsplitColumn = 16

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
