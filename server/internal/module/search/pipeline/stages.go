package pipeline

import (
	"errors"
	"slices"

	"github.com/understudy-db/understudy/server/internal/module/search/expr"
)

// matches is the first stage. It gives each row its sort values.
type matches struct {
	*Pipeline
	table  *table
	row    Row
	sorted []int // columns
}

func (s *matches) next() (*Row, error) {
	r := &s.row
	if r.values == nil {
		r.values = make([]expr.Value, len(s.table.columns))
		for i, c := range s.table.columns {
			if c.sortable != nil {
				s.sorted = append(s.sorted, i)
			}
		}
	}
	clear(r.values)
	if r.extra, r.Gone = r.extra[:0], false; !s.Source.Next(r) {
		return nil, nil
	}
	for _, at := range s.sorted {
		r.values[at] = s.Source.SortValue(r, s.table.columns[at].sortable)
	}
	s.Total++
	if err := s.spend(rowWork); err != nil {
		return nil, err
	}
	return r, nil
}

// A buffer reads ahead as many rows as are wanted, or all of them.
type buffer struct {
	*Pipeline
	from stage
	all  bool
	most int // the rows after these will never be asked for

	rows  []*Row
	store store
	ended bool
	err   error
}

func (s *buffer) next() (*Row, error) {
	if len(s.rows) == 0 && !s.ended {
		s.fill()
	}
	if len(s.rows) == 0 {
		return nil, s.err
	}
	r := s.rows[0]
	s.rows = s.rows[1:]
	return r, nil
}

func (s *buffer) fill() {
	if s.all {
		s.ended, s.err = true, s.drain(s.from, s.take)
		return
	}
	// A buffer before this one reads only as many as this one still wants.
	defer func(wanted int) { s.wanted = wanted }(s.wanted)
	for s.wanted = max(s.wanted, 1); s.wanted > 0 && !s.ended; s.wanted-- {
		var r *Row
		if r, s.err = s.from.next(); r != nil {
			s.err = s.take(r)
		}
		s.ended = r == nil || s.err != nil
	}
}

func (s *buffer) take(r *Row) error {
	if s.most == 0 {
		return nil
	}
	s.rows, s.most = push(s.rows, s.store.keep(r)), s.most-1
	return s.Hold(r.size())
}

// A loader reads columns from each row's key, or all its fields if it has no columns.
type loader struct {
	*Pipeline
	from     stage
	table    *table
	columns  []int
	nameOnly bool // it needs only the key's name
	merged   bool // its rows are FT.HYBRID's, which have no sort values until they are loaded
}

func (s *loader) next() (*Row, error) {
	r, err := s.from.next()
	if r == nil {
		return nil, err
	}
	s.work -= loadWork
	if r.Gone = !s.Source.Open(r); r.Gone {
		return r, nil
	}
	if s.columns == nil {
		s.loadAll(r)
	}
	for at := 0; s.merged && at < len(r.values); at++ {
		if c := &s.table.columns[at]; c.field != nil && c.field.Sortable && r.values[at].Kind() == expr.KindMissing {
			r.values[at] = s.Source.SortValue(r, c.field)
		}
	}
	for _, at := range s.columns {
		if c := &s.table.columns[at]; c.path == KeyProperty && (s.Schema.JSON || s.nameOnly) {
			r.values[at] = expr.String(s.Source.Key(r))
		} else if c.path == KeyProperty {
			r.values[at] = expr.Loaded(s.Source.Key(r))
		} else if v := s.Source.Value(c.path, c.field); v.Kind() != expr.KindMissing {
			if err := s.set(r, at, v); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}

func (s *loader) loadAll(r *Row) {
	t, last, ordered := s.table, -1, true
	r.extra = r.extra[:0]
	for name, v := range s.Source.All() {
		if at := t.find(name); at >= 0 {
			if !t.columns[at].computed {
				r.values[at] = v
			}
		} else if !t.schema.Hides(name) {
			number := t.extra(name, last+1)
			r.extra, ordered, last = append(r.extra, cell{number, v}), ordered && number > last, number
		}
	}
	if !ordered {
		slices.SortFunc(r.extra, func(a, b cell) int { return a.number - b.number })
	}
}

// An evaluator is an APPLY, or a FILTER if it has no column.
type evaluator struct {
	*Pipeline
	from   stage
	expr   *expr.Expr
	column int
}

func (s *evaluator) next() (*Row, error) {
	for {
		r, err := s.from.next()
		if r == nil {
			return nil, err
		}
		v, err := s.run.Eval(s.expr, r.values)
		if err != nil {
			s.failed = true
			return nil, err
		}
		switch err := s.spend(s.expr.Len() + len(v.Text())/16); {
		case err != nil:
			return nil, err
		case s.column >= 0:
			if err := s.set(r, s.column, v); err != nil {
				return nil, err
			}
			return r, nil
		case v.Truth():
			return r, nil
		}
		s.Total--
	}
}

// A counter reads all the rows and returns none.
type counter struct {
	*Pipeline
	from stage
}

func (s *counter) next() (*Row, error) {
	return nil, s.drain(s.from, func(*Row) error { return nil })
}

// A pager skips some rows, and ends after some more.
type pager struct {
	*Pipeline
	from          stage
	offset, limit int
}

func (s *pager) next() (*Row, error) {
	if err := s.skip(); err != nil || s.limit == 0 {
		return nil, err
	}
	s.limit--
	return s.from.next()
}

func (s *pager) skip() error {
	if s.offset == 0 {
		return nil
	}
	defer func(wanted int) { s.wanted = wanted }(s.wanted)
	for s.wanted = s.offset + min(s.limit, s.wanted); s.offset > 0; s.offset, s.wanted = s.offset-1, s.wanted-1 {
		if r, err := s.from.next(); r == nil {
			s.offset, s.limit = 0, 0
			return err
		}
	}
	return nil
}

// A sorter keeps the first rows in an order.
type sorter struct {
	*Pipeline
	from    stage
	ranking ranking
	store   store
	filled  bool
	err     error
	raises  bool // Floor
}

func (s *sorter) next() (*Row, error) {
	if !s.filled {
		s.filled = true
		// After a timeout, the rows so far still come out.
		if s.err = s.drain(s.from, s.take); s.err != nil && !errors.Is(s.err, ErrTimeout) {
			return nil, s.err
		}
	}
	if r := s.ranking.popBest(); r != nil {
		return r, nil
	}
	return nil, s.err
}

func (s *sorter) take(r *Row) error {
	if h := &s.ranking; s.raises && h.len() == h.size {
		s.Floor = max(s.Floor, h.heap[1].Score)
	}
	// Groups have no numbers. In Redis each has whatever was left in its memory, and that decides ties.
	bytes, displaced := s.ranking.offer(r, &s.store)
	r.Doc = displaced
	return s.Hold(bytes)
}
