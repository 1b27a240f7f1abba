package pipeline

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/understudy-db/understudy/server/internal/module/search/expr"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
)

type builder struct {
	*Pipeline
	steps *Steps
	// draining counts the stages that are still to come and read all their rows first. Nobody can see how far ahead
	// the stages before those have read.
	draining  int
	evaluates bool // unless one of them is an expression, whose faults show it
	// buffered is the last buffer, unless a FILTER or a sort follows it. It need keep no more rows than a LIMIT takes.
	buffered *buffer
	pending  []int // columns that the next stage needs loaded
}

func (p *Pipeline) begin() {
	if p.table == nil {
		p.table = &table{schema: p.Schema, firstOnly: p.Schema.JSON && !p.MultiValue, columns: make([]column, 0, 4)}
		p.add("Index", &matches{Pipeline: p, table: p.table})
	}
}

// Give makes a column that the source fills in.
func (p *Pipeline) Give(name string) int {
	p.begin()
	return p.table.write(name)
}

// Exhaust has the source read to its end before the first row goes on. name is the stage's, for Profile.
func (p *Pipeline) Exhaust(name string) {
	p.begin()
	b := builder{Pipeline: p}
	b.buffer(name, true)
}

// Build adds the stages of some steps. It returns the column that the source must fill in with expr.MatchedTerms, or -1.
func (p *Pipeline) Build(s *Steps) (terms int, err error) {
	p.begin()
	b, first := builder{Pipeline: p, steps: s}, p.table
	if s.Hybrid && !s.NoSort {
		s.arrange()
	}
	for _, step := range s.list {
		if s.drains(step) {
			b.draining++
		}
	}
	counts := s.Count && b.draining == 0 && s.arranged == nil
	if counts {
		b.draining++
	}
	for _, step := range s.list {
		if err := step.build(&b); err != nil {
			return 0, err
		}
		if s.drains(step) {
			b.draining--
		}
		if len(p.table.columns) > MaxColumns {
			return 0, errTooManyColumns()
		}
	}
	if counts {
		b.buffer("Depleter", true)
	}
	return first.find(expr.MatchedTerms), nil
}

func errTooManyColumns() error {
	return failure.LimitOver.Errorf("Query has more than %d properties", MaxColumns)
}

// drains reports whether a step reads all its rows before it returns one.
func (s *Steps) drains(step step) bool {
	switch step := step.(type) {
	case *groupBy:
		return true
	case *arrange:
		return step.sorts() || s.CountOnly || s.Count && !s.grouped
	}
	return false
}

// Require makes a field of the schema one of the last rows' columns, if it is not yet.
func (p *Pipeline) Require(s *Steps, name string) error {
	b := builder{Pipeline: p, steps: s}
	if b.need(name) < 0 {
		return errNotInSchema(name)
	}
	b.loadPending()
	return nil
}

// add appends a stage. One with no name is part of the next.
func (p *Pipeline) add(name string, s stage) {
	if p.last = s; p.Timed && name != "" {
		t := &timer{name: name, from: s}
		p.last, p.timers = t, append(p.timers, t)
	}
}

func (b *builder) buffer(name string, all bool) {
	b.buffered = &buffer{Pipeline: b.Pipeline, from: b.last, all: all, most: math.MaxInt}
	b.add(name, b.buffered)
}

// need finds a property, which is loaded if it is one of the schema's fields. It returns -1 if there is none.
func (b *builder) need(name string) int {
	at := b.table.read(name)
	if at < 0 && !b.table.grouped && b.Schema.Field(name) != nil {
		at, _ = b.table.load(name, name)
		b.pending = append(b.pending, at)
	}
	return at
}

func (b *builder) loadPending() {
	if len(b.pending) > 0 {
		b.load(b.pending)
		b.pending = nil
	}
}

// load adds a stage that loads some columns, or all fields if there are none.
func (b *builder) load(columns []int) {
	name, nameOnly := "Threadsafe-Loader", b.steps.Unstable && len(columns) == 1 && b.table.columns[columns[0]].path == KeyProperty
	if nameOnly = nameOnly && (!b.steps.Hybrid || b.steps.loads != nil); nameOnly { // not for the load that FT.HYBRID makes unasked
		name = "Key Name Loader"
	} else if b.ReadAhead {
		if b.ahead = true; b.draining == 0 || b.evaluates {
			b.buffer("", false)
		}
	}
	b.add(name, &loader{Pipeline: b.Pipeline, from: b.last, table: b.table, columns: columns, nameOnly: nameOnly, merged: b.table.merged})
}

func (l *load) build(b *builder) error {
	if b.table.grouped {
		return failure.QueryBad.Error("LOAD cannot be applied after projectors or reducers")
	}
	if l.all {
		b.table.loadAll = true
		b.load(nil)
	}
	for fields := l.fields; fields.More(); {
		path, _ := fields.Bytes()
		if b.steps.Hybrid && !strings.HasPrefix(text(path), "@") && !strings.HasPrefix(text(path), "$") {
			return missingPrefix(path, "LOAD")
		}
		name := property(path)
		if fields.Flag("AS") {
			alias, err := fields.Bytes()
			if err != nil {
				return failure.ParseArgs.Error("LOAD path AS name - must be accompanied with NAME")
			} else if words.Is(alias, "AS") {
				return failure.ParseArgs.Error("Alias for LOAD cannot be `AS`")
			}
			name = text(alias)
		}
		if at, reads := b.table.load(property(path), name); at >= MaxColumns {
			return errTooManyColumns()
		} else if reads {
			b.pending = append(b.pending, at)
		}
	}
	if !l.all && b.table.loadAll && len(b.pending) == 0 && !b.steps.Hybrid { // Redis then loads all the fields again
		b.load(nil)
	}
	b.loadPending()
	return nil
}

func errNotInPipeline(name string) error {
	return failure.PropNotFound.Errorf("Property not loaded nor in pipeline: `%s`", name)
}

func errNotInSchema(name string) error {
	return failure.PropNotFound.Errorf("Property `%s` not loaded nor in schema", name)
}

func (a *apply) build(b *builder) error {
	e, err := expr.Parse(a.text)
	if err != nil {
		return err
	}
	err = e.Bind(func(name string) (int, error) {
		if name == expr.MatchedTerms {
			return b.matchedTerms(), nil
		}
		if at := b.table.read(name); at >= 0 {
			return at, nil
		}
		return 0, errNotInPipeline(name)
	})
	if err != nil {
		return err
	}
	s, name := &evaluator{Pipeline: b.Pipeline, from: b.last, expr: e, column: -1}, "Filter - "
	if b.evaluates = true; a.filter {
		b.buffered = nil
	} else {
		s.column, name = b.table.write(a.name), "Projector - "
		b.table.columns[s.column].applied = true
	}
	if b.Timed {
		name += e.Summary()
	}
	b.add(name, s)
	return nil
}

// matchedTerms returns the column for matched_terms. Redis has forgotten them after a sort, so that one stays empty.
func (b *builder) matchedTerms() int {
	name := expr.MatchedTerms
	if b.table.sorted {
		name += " forgotten"
	}
	return b.table.hide(name)
}

func (a *arrange) sorts() bool { return len(a.keys) > 0 || a.byScore }

func (a *arrange) build(b *builder) error {
	if b.steps.CountOnly {
		b.add("Counter", &counter{b.Pipeline, b.last})
		return nil
	}
	limit := cmp.Or(a.limit, DefaultLimit)
	if a.sorts() {
		for i := range a.keys {
			key := &a.keys[i]
			if key.column = b.need(key.name); key.column < 0 {
				return errNotInSchema(key.name)
			}
			c := &b.table.columns[key.column]
			c.sortedAsRead = !c.computed
		}
		b.loadPending()
		b.add("Sorter", &sorter{Pipeline: b.Pipeline, from: b.last, raises: !b.ahead, ranking: ranking{keys: a.keys, size: a.offset + limit, byDoc: true, run: &b.run}})
		b.table.sorted, b.buffered = true, nil
	} else if b.steps.drains(a) {
		b.buffer("Depleter", true)
	}
	if a.offset > 0 || a.limit > 0 && !a.sorts() {
		if b.buffered != nil {
			b.buffered.most = a.offset + limit
		}
		b.add("Pager/Limiter", &pager{Pipeline: b.Pipeline, from: b.last, offset: a.offset, limit: limit})
	}
	b.buffered = nil
	return nil
}

func (g *groupBy) build(b *builder) error {
	if len(g.keys)+len(g.reducers) > MaxColumns {
		return errTooManyColumns()
	}
	s := &grouper{Pipeline: b.Pipeline, table: &table{schema: b.Schema, grouped: true, columns: make([]column, 0, len(g.keys)+len(g.reducers))}}
	name := func(name string) error {
		if s.table.find(name) >= 0 {
			return failure.FieldDup.Errorf("Property `%s` specified more than once", name)
		}
		s.table.write(name)
		return nil
	}
	for _, key := range g.keys {
		at := b.need(property(key))
		if at < 0 {
			return failure.PropNotFound.Errorf("No such property `%s`", property(key))
		}
		if err := name(property(key)); err != nil {
			return err
		}
		s.table.columns[len(s.keys)].applied = b.table.columns[at].applied
		s.keys = append(s.keys, at)
	}
	for i := range g.reducers {
		r, err := b.reducer(&g.reducers[i])
		if err == nil {
			err = name(g.reducers[i].name)
		}
		if err != nil {
			return err
		}
		s.reducers = append(s.reducers, r)
	}
	b.loadPending()
	s.from, b.table, b.buffered = b.last, s.table, nil
	b.add("Grouper", s)
	return nil
}

// A timer measures a stage, together with those before it.
type timer struct {
	name string
	from stage
	rows int
	time time.Duration
}

func (t *timer) next() (*Row, error) {
	start := time.Now()
	r, err := t.from.next()
	if t.time += time.Since(start); r != nil {
		t.rows++
	}
	return r, err
}

// Profile reports on each stage of a Timed pipeline, under Redis's name for it.
func (p *Pipeline) Profile(report func(name string, took time.Duration, rows int)) {
	var before time.Duration
	for _, t := range p.timers {
		if _, counts := t.from.(*counter); counts {
			t.rows = 1 // its result is the count
		}
		report(t.name, t.time-before, t.rows)
		before = t.time
	}
}
