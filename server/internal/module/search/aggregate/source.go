package aggregate

import (
	"iter"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/catalog"
	"github.com/understudy-db/understudy/server/internal/module/search/expr"
	"github.com/understudy-db/understudy/server/internal/module/search/find"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/pipeline"
	"github.com/understudy-db/understudy/server/internal/module/search/plan"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// scratch is the memory that one server's queries use in turn.
type scratch struct {
	plan plan.Plan
	keys find.Source
}

var scratches = engine.NewLocal[scratch]()

func (s *scratch) release() {
	s.plan.Release()
	s.keys.Release()
}

// A source gives a pipeline the matches on one server, as a plan finds them or from a list.
type source struct {
	call    *engine.Call
	index   *catalog.Index
	options *find.Options
	plan    *plan.Plan
	keys    *find.Source
	rows    *pipeline.Pipeline
	watch   find.Stopwatch

	// lasting says that the index may change between rows. They then go by their keys, and have bytes of their own.
	lasting bool
	scored  bool
	// columns are where a match's values go. The other two are -1 if there is none.
	columns                  []int
	scoreColumn, termsColumn int

	listed  bool
	matches []match
	current match
	terms   []plan.Term
}

// A match is what is known of a document before its key is read.
type match struct {
	doc         index.DocID
	key         string // if the source is lasting
	score       float64
	explanation *plan.Explanation
	values      []expr.Value // one for each of columns, and then perhaps the terms
}

const matchSize = 64

// attach makes the source serve a command.
func (s *source) attach(c *engine.Call, ix *catalog.Index, o *find.Options) {
	shared := scratches.Of(c.Engine)
	s.call, s.index, s.options, s.plan, s.keys = c, ix, o, &shared.plan, &shared.keys
}

func (s *source) reserve(bytes int) error { return s.call.Reserve(bytes) }

// find moves the plan to its next match.
func (s *source) find() bool {
	s.watch.Lap(find.Other)
	found := s.plan.Next()
	s.watch.Lap(find.Finding)
	return found
}

// describe fills in m from the plan's current match.
func (s *source) describe(m *match) {
	p := s.plan
	if m.doc, m.values = p.Doc, m.values[:0]; s.scored {
		if s.options.ExplainScore {
			m.explanation = new(plan.Explanation)
		}
		p.Floor = s.rows.Floor
		m.score = p.Score(m.explanation)
		s.watch.Lap(find.Scoring)
	}
	for i := range p.Yields {
		var v expr.Value
		if distance, ok := p.Yield(i); ok {
			v = expr.Number(distance)
		}
		m.values = append(m.values, v)
	}
	s.watch.Lap(find.Yielding)
	if s.termsColumn >= 0 {
		s.terms = p.AppendTerms(s.terms[:0])
		terms := make([]expr.Value, len(s.terms))
		for i, term := range s.terms {
			terms[i] = expr.String(string(term.Text))
		}
		m.values = append(m.values, expr.Array(terms))
	}
}

// list runs the plan to its end, and perhaps divides the scores by the highest, which in Redis reverses the matches.
func (s *source) list(normalize bool) error {
	var highest float64
	for s.listed = true; s.find(); {
		var m match
		if s.describe(&m); s.lasting {
			m.key = string(s.index.Data.Key(m.doc))
		}
		s.matches, highest = append(s.matches, m), max(highest, m.score)
		if err := s.rows.Hold(matchSize + len(m.key) + m.explanation.Size() + expr.Array(m.values).Size()); err != nil {
			return err
		}
	}
	if normalize {
		slices.Reverse(s.matches)
		for i := range s.matches {
			m := &s.matches[i]
			m.score = plan.Normalize(m.score, highest, m.explanation)
		}
	}
	s.terms = nil
	return nil
}

// advance returns the next match whose document is still there, or nil.
func (s *source) advance() *match {
	if !s.listed && s.find() {
		s.describe(&s.current)
		return &s.current
	}
	for len(s.matches) > 0 {
		m := &s.matches[0]
		if s.matches = s.matches[1:]; !s.lasting || s.index.Data.Lookup(nocopy.Bytes(m.key)) != 0 {
			return m
		}
	}
	return nil
}

func (s *source) Next(r *pipeline.Row) bool {
	m := s.advance()
	if m == nil {
		return false
	}
	r.Doc, r.Key, r.Score, r.Explanation = m.doc, m.key, m.score, m.explanation
	for i, column := range s.columns {
		if m.values[i].Kind() != expr.KindMissing {
			r.Set(column, m.values[i])
		}
	}
	if s.scoreColumn >= 0 {
		r.Set(s.scoreColumn, expr.Number(m.score))
	}
	if len(m.values) > len(s.columns) {
		r.Set(s.termsColumn, m.values[len(s.columns)])
	}
	return true
}

// doc returns the number that a row's document has now, or 0.
func (s *source) doc(r *pipeline.Row) index.DocID {
	if s.lasting {
		return s.index.Data.Lookup(nocopy.Bytes(r.Key))
	}
	return r.Doc
}

func (s *source) Key(r *pipeline.Row) string {
	if s.lasting {
		return r.Key
	}
	return nocopy.String(s.index.Data.Key(r.Doc))
}

func (s *source) SortValue(r *pipeline.Row, f *schema.Field) expr.Value {
	v := find.SortValue(s.index.Data, s.doc(r), f)
	if s.index.Schema.JSON && s.options.MultiValue() && s.Open(r) {
		v = s.keys.Sortable(f, v)
	}
	return s.keep(v)
}

func (s *source) Open(r *pipeline.Row) bool {
	return s.doc(r) != 0 && s.keys.Open(s.call, s.index.Schema, nocopy.Bytes(s.Key(r)), s.options)
}

// keep returns a value that outlasts the next Open.
func (s *source) keep(v expr.Value) expr.Value {
	if s.lasting || s.index.Schema.JSON && v.Kind() != expr.KindString {
		return v.Clone()
	}
	return v
}

func (s *source) Value(path string, f *schema.Field) expr.Value { return s.keep(s.keys.Value(path, f)) }

func (s *source) All() iter.Seq2[string, expr.Value] {
	return func(yield func(string, expr.Value) bool) {
		for name, v := range s.keys.All() {
			if s.lasting {
				name = strings.Clone(name)
			}
			if !yield(name, s.keep(v)) {
				return
			}
		}
	}
}
