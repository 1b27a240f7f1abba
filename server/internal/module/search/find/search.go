package find

import (
	"math"
	"slices"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/catalog"
	"github.com/understudy-db/understudy/server/internal/module/search/expr"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/plan"
	"github.com/understudy-db/understudy/server/internal/module/search/query"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/settings"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
)

// A search is one FT.SEARCH as it runs. A server has one, whose memory each command reuses.
type search struct {
	request
	call    *engine.Call
	index   *index.Index
	schema  *schema.Schema
	profile *Profile

	tree    *query.Node
	plan    plan.Plan
	ranking ranking
	content content

	// keyed says that matches are found by way of the numeric sort field, as WITHOUTCOUNT has Redis do. So they must have it.
	keyed    bool
	total    int
	warnings []string
}

var searches = engine.NewLocal[search]()

// keptHits is the most hits for which a server keeps room between commands.
const keptHits = 256

// FT.SEARCH index query [option ...]
func runSearch(c *engine.Call, ix *catalog.Index, args words.Cursor, pr *Profile) error {
	s := searches.Of(c.Engine)
	defer s.release()
	s.call, s.index, s.schema, s.profile = c, ix.Data, ix.Schema, pr
	if err := s.prepare(args); err != nil {
		return err
	}
	ix.UseDialect(s.Query.Dialect)
	if err := s.rankAll(); err != nil {
		return err
	}
	if err := s.reply(); err != nil {
		return err
	}
	return s.content.source.Err()
}

func (s *search) release() {
	s.plan.Release()
	s.content.release()
	clear(s.returned)
	clear(s.ranking.hits)
	s.request, s.ranking = request{returned: kept(s.returned)}, ranking{hits: kept(s.ranking.hits)}
	s.call, s.index, s.schema, s.profile, s.tree, s.warnings = nil, nil, nil, nil, nil, nil
}

// kept returns an empty list, with the old one's memory unless that is large.
func kept[T any](list []T) []T {
	if cap(list) > keptHits {
		return nil
	}
	return list[:0]
}

func (s *search) prepare(args words.Cursor) error {
	c := s.call
	if err := s.parse(c, args); err != nil {
		return err
	}
	if err := s.Resolve(c, s.schema); err != nil {
		return err
	}
	switch {
	case !s.highlight.Wanted():
	case s.schema.JSON:
		return failure.QueryBad.Error("HIGHLIGHT/SUMMARIZE is not supported with JSON indexes")
	case s.schema.NoHighlight:
		return failure.QueryBad.Error("Cannot use HIGHLIGHT/SUMMARIZE because NOOFSETS was specified at index level")
	}
	s.Plan.Profile, s.NoContent = s.profile != nil, s.NoContent || s.none
	q, err := s.Build(&s.plan, s.index, s.schema, s.text)
	if err != nil {
		return err
	}
	s.tree = q
	s.profile.Parsed()
	s.sorted = s.sorted && !s.countOnly
	if err := s.content.prepare(s); err != nil {
		return err
	}
	r := &s.ranking
	r.sorted, r.descending = s.sorted, s.descending
	if !s.countOnly {
		r.size = window(s.offset, s.limit, settings.MaxSearchResults(c.Config))
	}
	by := s.content.by.field
	r.inOrder = s.WithoutCount && !s.sorted && !ranks(s.Plan.Scorer, q)
	if r.inOrder && s.WithScores && s.Plan.Scorer == plan.BM25StdNorm {
		r.inOrder, r.latest = false, true
	}
	otherRange := q.Kind == query.Numeric && q.Field != by
	s.keyed = s.WithoutCount && by != nil && by.Type == schema.Numeric && !isKNN(q) && !otherRange
	if s.keyed {
		s.plan.ScoreAsRange()
	}
	r.earliest = s.keyed && q.Kind != query.Numeric
	s.profile.Created()
	return nil
}

// ranks reports whether a query's matches are ranked by their scores even WITHOUTCOUNT.
func ranks(scorer plan.Scorer, q *query.Node) bool {
	if scorer == plan.BM25StdNorm || scorer == plan.BM25StdTanh {
		return isKNN(q)
	}
	return isKNN(q) || hasText(q)
}

func isKNN(q *query.Node) bool { return q.Kind == query.Vector && !q.Similarity.ByRadius }

func hasText(q *query.Node) bool {
	switch q.Kind {
	case query.Term, query.Prefix, query.Suffix, query.Infix, query.Wildcard, query.Fuzzy:
		return true
	case query.Tag:
		return false
	case query.Intersect:
		if q.Weight != 1 { // Redis does not look inside
			return false
		}
	}
	return slices.ContainsFunc(q.Children, hasText)
}

// rankAll counts the matches on this server, and leaves the best in s.ranking, in order.
//
// A keyed search needs no count, so it tries the documents with the best few keys, and then more of them, until it has
// filled its page.
func (s *search) rankAll() error {
	r, by := &s.ranking, s.content.by.field
	for n := 4 * r.size * (s.index.Len()/max(s.plan.Estimate(), 1) + 1); s.keyed && s.profile == nil; n *= 8 {
		keys, few := s.index.Column(by).Extreme(n, r.descending)
		if !few {
			break
		}
		earliest := r.earliest
		s.plan.Confine(by, keys)
		if err := s.rank(keys); err != nil || len(r.hits) == r.size || s.plan.TimedOut {
			return err
		}
		clear(r.hits)
		r.hits, r.earliest = r.hits[:0], earliest
		if err := s.plan.Build(s.index, s.schema, s.tree, &s.Plan); err != nil {
			return err
		}
		s.plan.ScoreAsRange()
	}
	return s.rank(index.Range{Min: math.Inf(-1), Max: math.Inf(1)})
}

// rank offers each of the plan's matches to the ranking. If the search is keyed, their keys must be in a range.
func (s *search) rank(keys index.Range) (err error) {
	p, r := &s.plan, &s.ranking
	scored := s.WithScores || !s.sorted && !r.inOrder && !s.countOnly
	detailed := s.ExplainScore || s.highlight.Wanted() || len(p.Yields) > 0
	floored := (s.content.by.from == fromSortValues || s.sorted && !Threaded(s.call)) && !s.keyed && r.size > 0
	clock := Stopwatch{Profile: s.profile}
	var h hit
	var highest float64
	held := 0 // by the hits' details
	for s.total = 0; (!r.inOrder || len(r.hits) < r.size) && p.Next(); {
		clock.Lap(Finding)
		if h.doc = p.Doc; scored {
			h.score = p.Score(nil)
			if !(highest > h.score) { // a NaN takes its place, as in Redis
				highest = h.score
			}
			clock.Lap(Scoring)
		}
		if s.sorted {
			h.key = s.content.sortKey(h.doc)
			if clock.Lap(Keying); s.keyed && (h.key.Kind() == expr.KindMissing || !keys.Has(h.key.First().Float())) {
				continue
			}
		}
		floor := p.Floor
		if floored && len(r.hits) == r.size {
			floor = max(floor, r.hits[0].score)
		}
		if s.total++; r.admits(&h) {
			if detailed {
				if h.details = s.describe(); len(r.hits) == r.size {
					held -= r.hits[0].details.size()
				}
				const little = 256 << 10
				if held += h.details.size(); held > little {
					if err := s.call.Reserve(held); err != nil {
						return err
					}
				}
			}
			r.add(&h)
		}
		p.Floor = floor
		clock.Lap(Sorting)
	}
	clock.Lap(Finding)
	if s.Plan.Scorer == plan.BM25StdNorm {
		r.normalize(highest)
		clock.Lap(Normalizing)
	}
	r.finish()
	clock.Lap(Sorting)
	s.warnings, err = Warnings(s.call, p)
	s.reportRanking(&clock, scored)
	return err
}

func (s *search) describe() *details {
	d := new(details)
	if s.ExplainScore {
		d.explanation = new(plan.Explanation)
		s.plan.Score(d.explanation)
	}
	if s.highlight.Wanted() {
		d.terms = s.plan.AppendTerms(nil)
	}
	for i := range s.plan.Yields {
		d.yields = append(d.yields, s.yield(i))
	}
	return d
}

// yield returns one of the current match's distances.
func (s *search) yield(i int) expr.Value {
	if s.keyed { // such a match comes by way of the sort field, and has no distances
		return expr.Value{}
	}
	if distance, ok := s.plan.Yield(i); ok {
		return expr.Number(distance)
	}
	return expr.Value{}
}
