// Package plan runs a query on one index: it finds the matches in the order of their numbers, and scores them.
//
// A query becomes a tree of nodes. Its shape and order are those that Redis reports in EXPLAINSCORE and FT.PROFILE,
// since they decide the last digits of a score. How the nodes find documents is apart from that; see node.probe.
package plan

import (
	"math"
	"slices"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/query"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

// Options are what a plan needs besides the query.
type Options struct {
	Scorer     Scorer
	TanhFactor int
	Payload    []byte // for HAMMING

	MinPrefix     int // in bytes
	MaxExpansions int
	// FuzzyFindsEmpty is so from the second dialect on.
	FuzzyFindsEmpty bool

	// Timeout is in milliseconds, or 0 for none. So that answers repeat, it is measured in work and not by a clock.
	Timeout int
	// Profile has the plan count and time what each node does.
	Profile bool
	// Budget, if set, is asked for the plan's memory as that grows.
	Budget interface{ Reserve(bytes int) error }
}

const (
	// stepsPerMillisecond is about how many times a node can be probed, or a term compared, in that time.
	stepsPerMillisecond = 200_000
	// maxMemory bounds the bytes in a plan's nodes and sets.
	maxMemory = 256 << 20
)

// ErrTooLarge refuses a query whose plan would pass maxMemory.
const ErrTooLarge failure.Error = "SEARCH_LIMIT_OVER Query expands to too many terms"

// A Plan is a query that is being run. The zero value is ready for Build, and one that is built again reuses its memory.
// The index must not change while it is in use.
type Plan struct {
	// Doc is the current match.
	Doc index.DocID
	// Floor is the score below which TFIDF and BM25 give 0. Redis sets it to that of the worst result that it has kept,
	// even when it sorts by something else.
	Floor float64
	// Yields names the distances that the query's vector clauses give each match.
	Yields []string
	// Truncated says that a prefix or the like stood for more than MaxExpansions terms.
	Truncated bool
	// TimedOut says that Next stopped before the last match.
	TimedOut bool

	index   *index.Index
	live    index.Set
	schema  *schema.Schema
	options Options
	root    *node
	scored  *node      // the root, as a rule
	yields  []*node    // one for each of Yields
	replay  []replayed // after NearestFirst

	steps, maxSteps  int
	memory, reserved int
	averageLength    float64

	known     [64]knownScore
	store     store
	positions positionStack
}

// Build readies the plan to find a query's matches.
func (p *Plan) Build(x *index.Index, s *schema.Schema, q *query.Node, o *Options) (err error) {
	p.Release()
	p.index, p.schema, p.options, p.averageLength, p.maxSteps = x, s, *o, x.AverageLength(), math.MaxInt
	if o.Timeout > 0 && o.Timeout < math.MaxInt/stepsPerMillisecond {
		p.maxSteps = o.Timeout * stepsPerMillisecond
	}
	p.live = x.Live()
	p.root, err = p.build(q)
	p.scored = p.root
	return err
}

// ScoreAsRange has each match scored as if the query were one numeric range.
func (p *Plan) ScoreAsRange() {
	p.scored = p.store.node()
	p.scored.kind, p.scored.weight, p.scored.frequency = numbers, 1, 1
}

// Confine leaves out the matches that have no value of a numeric field in a range. It must come before Next.
func (p *Plan) Confine(f *schema.Field, r index.Range) {
	q := query.New(query.Numeric)
	q.Field, q.Range = f, &query.Range{Min: r.Min, Max: r.Max}
	p.root = p.newIntersection(query.New(query.Intersect), append(p.store.list(2), p.buildSpan(q), p.root))
}

// Estimate is about how many matches there are, or more.
func (p *Plan) Estimate() int { return min(p.root.estimate, p.index.Len()) }

// Release lets go of the index and the query.
func (p *Plan) Release() {
	p.store.reset()
	*p = Plan{store: p.store, positions: p.positions.reset()}
}

// Next moves to the next match, and reports whether there is one.
func (p *Plan) Next() bool {
	if p.replay != nil {
		return p.nextReplayed()
	}
	if p.Doc != index.End {
		// A part that ran out of time may have left a document looking like a match.
		if p.Doc = p.seek(p.root, p.Doc+1); p.TimedOut {
			p.Doc = index.End
		}
	}
	return p.Doc != index.End
}

// Yield returns the current match's distance for Yields[i], if it has one.
func (p *Plan) Yield(i int) (float64, bool) {
	if p.replay != nil {
		return p.replay[0].yields[i].distance, p.replay[0].yields[i].has
	}
	n := p.yields[i]
	if !p.foundBy(p.root, n) {
		return 0, false
	}
	return n.list.distances[0], true
}

// foundBy reports whether a node that has just matched did so by way of part.
func (p *Plan) foundBy(n, part *node) bool {
	n = p.present(n)
	return n == part || slices.ContainsFunc(n.parts(), func(child *node) bool { return p.foundBy(child, part) })
}

// A Term is one of the index's terms that a match holds.
type Term struct {
	Text []byte // valid until the index changes
	IDF  float64
}

// AppendTerms appends the terms of text by which the current match was found.
func (p *Plan) AppendTerms(dst []Term) []Term { return p.appendTerms(dst, p.root) }

func (p *Plan) appendTerms(dst []Term, n *node) []Term {
	if n = p.present(n); n.kind == word {
		return append(dst, Term{n.name, p.classicIDF(n)})
	}
	for _, part := range n.parts() {
		dst = p.appendTerms(dst, part)
	}
	return dst
}
