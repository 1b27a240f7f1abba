package plan

import (
	"math"
	"slices"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/query"
	"github.com/understudy-db/understudy/server/internal/module/search/shape"
	"github.com/understudy-db/understudy/server/internal/module/search/vector"
)

// bytesPerStep is how much of a vector is read in the time of a step; see Options.Timeout.
const bytesPerStep = 64

func (p *Plan) buildShape(q *query.Node) (*node, error) {
	if p.steps += p.index.Len(); p.steps > p.maxSteps {
		p.TimedOut = true
		return p.newNode(nothing, q), nil
	}
	docs, err := shape.Find(p.index, q.Field, q.Geometry)
	n := p.newList(q, docs, nil)
	n.weight, p.memory = 0, p.memory+4*len(docs)
	return n, err
}

// buildVector finds a vector clause's documents at once. A KNN with a filter becomes the intersection
// of those with the filter, which is built a second time to score them.
func (p *Plan) buildVector(q *query.Node) (*node, error) {
	s, found := q.Similarity, p.newNode(nothing, q)
	if s.Yield != "" {
		if p.schema.Field(s.Yield) != nil {
			return nil, failure.IndexExists.Errorf("Property `%s` already exists in schema", s.Yield)
		} else if slices.Contains(p.Yields, s.Yield) {
			return nil, failure.FieldDup.Errorf("Property `%s` specified more than once", s.Yield)
		}
		p.Yields, p.yields = append(p.Yields, s.Yield), append(p.yields, found)
	}
	var filter *node
	var err error
	yields := len(p.yields)
	if len(q.Children) > 0 {
		if filter, err = p.build(q.Children[0]); err != nil {
			return nil, err
		}
	}
	field := vector.Of(p.index, q.Field)
	if field == nil { // Redis checks nothing until it has had a vector
		return found, nil
	}
	v, err := vector.NewQuery(q.Field.Vector, s, filter != nil)
	if err != nil || filter != nil && filter.kind == nothing {
		return found, err
	}
	k, before := int(min(s.K, math.MaxInt32)), field.Work()
	defer func() { p.steps += (field.Work() - before) / bytesPerStep }()
	switch {
	case p.steps > p.maxSteps:
		p.TimedOut = true
	case s.ByRadius:
		p.list(found, field.Within(&v, s.Radius))
	case filter == nil || filter.kind == everything:
		p.list(found, field.Nearest(&v, k))
	default:
		p.list(found, field.NearestAmong(&v, k, p.matchesOf(filter)))
		p.Yields, p.yields = p.Yields[:yields], p.yields[:yields]
		again, err := p.build(q.Children[0])
		n := p.newNode(intersection, q)
		n.children, n.weight, n.slop, n.estimate, n.filter = append(p.store.list(2), found, again), 1, -1, found.estimate, filter
		return n, err
	}
	return found, nil
}

func (p *Plan) matchesOf(n *node) (docs []index.DocID) {
	docs = make([]index.DocID, 0, min(n.estimate, p.index.Len()))
	for doc := p.seek(n, 1); doc != index.End; doc = p.seek(n, doc+1) {
		docs = append(docs, doc)
	}
	return docs
}

// list makes n the node of some matches, unless it is a range that has none.
func (p *Plan) list(n *node, matches []vector.Match) {
	if len(matches) == 0 && n.source.Similarity.ByRadius {
		return
	}
	slices.SortFunc(matches, vector.ByDoc)
	l := &list{make([]index.DocID, len(matches)), make([]float64, len(matches))}
	for i, m := range matches {
		l.docs[i], l.distances[i] = m.Doc, m.Distance
	}
	n.kind, n.list, n.weight, n.estimate = listed, l, 1, len(matches)
	p.memory += 12 * len(matches)
}

// A replayed match has been scored already.
type replayed struct {
	vector.Match
	score  float64
	yields []yielded
}

type yielded struct {
	distance float64
	has      bool
}

// NearestFirst has a query that is one vector clause give its matches by their distances, and not their numbers.
// It must come before Next. Scores can then not be explained, nor terms listed.
func (p *Plan) NearestFirst() {
	if p.root.source.Kind != query.Vector || len(p.yields) == 0 || p.yields[0].source != p.root.source {
		return
	}
	matches, all := make([]replayed, 1, 1+p.root.estimate), make([]yielded, 0, p.root.estimate*len(p.yields))
	for p.Next() {
		for i := range p.yields {
			distance, has := p.Yield(i)
			all = append(all, yielded{distance, has})
		}
		yields := all[len(all)-len(p.yields):]
		matches = append(matches, replayed{vector.Match{Doc: p.Doc, Distance: yields[0].distance}, p.Score(nil), yields})
	}
	slices.SortFunc(matches[1:], func(a, b replayed) int { return vector.ByDistance(a.Match, b.Match) })
	p.replay = matches
}

// nextReplayed is Next after NearestFirst. The current match is the first of p.replay.
func (p *Plan) nextReplayed() bool {
	if p.Doc = index.End; len(p.replay) > 1 {
		p.replay = p.replay[1:]
		p.Doc = p.replay[0].Doc
	}
	return p.Doc != index.End
}

// profileSimilar corrects the profile of a node that comes of a vector or a shape.
func (n *node) profileSimilar(r *Profile) {
	switch s := n.source.Similarity; {
	case s == nil:
		r.Type = "GEO-SHAPE"
	case s.ByRadius && s.Yield != "":
		r.Type, r.Mode = "METRIC SORTED BY ID - VECTOR DISTANCE", "RANGE_QUERY"
	case s.ByRadius:
	case n.filter == nil:
		r.Type, r.Mode = "VECTOR", "STANDARD_KNN"
	default:
		r.Type, r.Mode, r.OneChild, r.Children = "VECTOR", "HYBRID_ADHOC_BF", true, []Profile{n.filter.profile()}
	}
}
