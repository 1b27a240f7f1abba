// Package pipeline turns a query's matches into rows: LOAD, APPLY, FILTER, GROUPBY, SORTBY and LIMIT.
//
// Each stage pulls rows from the one before it. A reply's total is not the number of its rows, but a running count
// that clients see at whatever value it has when Redis sends it. So stages pull as far ahead as Redis's do.
package pipeline

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/understudy-db/understudy/server/internal/module/search/expr"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/plan"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

// A Row is a match or a group. One that a stage returns is valid until its next, and later stages may change it.
type Row struct {
	Doc         index.DocID // decides ties
	Key         string      // for the Source's own use
	Score       float64
	Explanation *plan.Explanation
	Gone        bool // its key was not there to be loaded

	values []expr.Value // by column
	extra  []cell       // the other fields that LOAD * found, in the order of their numbers
}

// A cell is the value of one of table.extras.
type cell struct {
	number int
	value  expr.Value
}

// Set gives a row its value for a column that Give returned.
func (r *Row) Set(column int, v expr.Value) { r.values[column] = v }

// A Source is a query's matches and their documents. The values that it gives must last as long as the pipeline.
type Source interface {
	// Next fills in an empty row with the next match, and reports whether there was one.
	Next(*Row) bool
	Key(*Row) string
	SortValue(*Row, *schema.Field) expr.Value
	// Open reports whether a row's key is still there, and makes it the one that Value and All read.
	Open(*Row) bool
	// Value reads a hash's field or a JSONPath, which is that of f unless f is nil.
	Value(path string, f *schema.Field) expr.Value
	All() iter.Seq2[string, expr.Value]
}

// MaxMemory bounds the bytes in the rows and groups that one query holds.
const MaxMemory = 1 << 30

// ErrTimeout ends a query that has done all the work that it may.
const ErrTimeout failure.Error = "SEARCH_TIMEOUT Timeout limit was reached"

// A Pipeline is a query's stages. Fill in its first fields, Give the columns that the source has, and then Build.
type Pipeline struct {
	Schema *schema.Schema
	Source Source
	Random *rand.Rand
	// Reserve is asked for all the memory that the rows hold, each time that has grown, since nothing else counts it.
	Reserve func(bytes int) error
	// MultiValue says that a JSONPath gives all of its values.
	MultiValue bool
	// ReadAhead has a LOAD read as many rows as are wanted before it returns one, as it does on Redis's worker threads.
	ReadAhead bool
	// Timed has each stage count its rows and its time, for Profile.
	Timed bool

	// Total counts the matches so far, or the groups, less those that a FILTER has dropped.
	Total int
	// Floor is the highest score that a SORTBY has had to drop or to beat. The source may pass it to plan.Plan.
	Floor float64

	table  *table // of the last stage
	last   stage
	timers []*timer
	loads  []string
	ahead  bool // in Redis, some stage so far would have read ahead
	run    expr.Run
	failed bool // an expression has ended the rows

	wanted         int // how many more rows the reader may take
	work           int // that is left
	held, reserved int
}

// A stage returns its next row, or nil at the end.
type stage interface {
	next() (*Row, error)
}

// Work is counted in the time that one operator takes, roughly.
const (
	workPerMillisecond = 200_000
	rowWork            = 10
	loadWork           = 30
)

// Allow begins a reply of at most some rows. So that answers repeat, its timeout is measured in work. 0 is none.
func (p *Pipeline) Allow(rows, milliseconds int) {
	p.wanted, p.work, p.run.Fault = rows, math.MaxInt, nil
	if milliseconds > 0 && milliseconds < math.MaxInt/workPerMillisecond {
		p.work = milliseconds * workPerMillisecond
	}
}

// Next returns the next row, or nil at the end.
func (p *Pipeline) Next() (*Row, error) {
	r, err := p.last.next()
	p.wanted--
	return r, err
}

// Fault is the first that an expression has had. It need not have ended the rows.
func (p *Pipeline) Fault() error { return p.run.Fault }

// Failed reports whether an expression has ended the rows. Its Fault may since have been wiped out, by an exists on a
// row that had been read ahead.
func (p *Pipeline) Failed() bool { return p.failed }

// Held is about the bytes that the pipeline has taken.
func (p *Pipeline) Held() int { return p.held }

// Fields yields the names and values that a reply shows of one of Next's rows.
func (p *Pipeline) Fields(r *Row) iter.Seq2[string, expr.Value] {
	return func(yield func(string, expr.Value) bool) { p.table.fields(r, yield) }
}

// SortKey returns what one of Next's rows has for a property, or its sort value unless an APPLY replaced that before the sort.
func (p *Pipeline) SortKey(r *Row, name string) expr.Value {
	at := p.table.find(name)
	if at < 0 {
		return expr.Value{}
	}
	if c := &p.table.columns[at]; c.sortable != nil && (!c.computed || c.sortedAsRead) && !r.Gone {
		return p.Source.SortValue(r, c.sortable)
	}
	return r.values[at]
}

func (p *Pipeline) spend(work int) error {
	if p.work -= work; p.work < 0 {
		return ErrTimeout
	}
	return nil
}

// Hold counts bytes that stay in use.
func (p *Pipeline) Hold(bytes int) error {
	const step = 256 << 10
	if p.held += bytes; p.held < p.reserved+step {
		return nil
	}
	p.reserved = p.held
	return p.reserve(p.held)
}

// set gives a row a value. The row that is passing is not held, but many large values could make it huge.
func (p *Pipeline) set(r *Row, column int, v expr.Value) error {
	const large = 16 << 10
	if r.values[column] = v; v.Size() < large {
		return nil
	}
	return p.reserve(p.held + r.size())
}

func (p *Pipeline) reserve(total int) error {
	if total > MaxMemory {
		return failure.LimitOver.Errorf("Query holds more than %d bytes", MaxMemory)
	}
	return p.Reserve(total)
}

// drain passes all of a stage's rows to take.
func (p *Pipeline) drain(from stage, take func(*Row) error) error {
	defer func(wanted int) { p.wanted = wanted }(p.wanted)
	p.wanted = math.MaxInt
	for {
		r, err := from.next()
		if r == nil {
			return err
		}
		if err := take(r); err != nil {
			return err
		}
	}
}

const rowSize = 96

func (r *Row) size() int {
	n := rowSize + len(r.Key) + r.Explanation.Size() + expr.ValueSize*(len(r.values)+len(r.extra))
	for i := range r.values {
		n += r.values[i].Size()
	}
	for i := range r.extra {
		n += r.extra[i].value.Size()
	}
	return n
}

// assign makes r a copy of from, in its own memory.
func (r *Row) assign(from *Row) {
	values, extra := append(r.values[:0], from.values...), append(r.extra[:0], from.extra...)
	*r = *from
	r.values, r.extra = values, extra
}

// push is append that always doubles, which leaves far less garbage as a long list grows.
func push[T any](list []T, item T) []T {
	if len(list) == cap(list) {
		list = slices.Grow(list, max(len(list), 4))
	}
	return append(list, item)
}

// A store copies rows into blocks, which double in size up to a limit.
type store struct {
	rows   []Row
	values []expr.Value
	block  int
}

func (s *store) keep(from *Row) *Row {
	width := len(from.values)
	if len(s.rows) == 0 {
		s.block = min(max(2*s.block, 8), 1+1024/(width+1))
		s.rows, s.values = make([]Row, s.block), make([]expr.Value, s.block*width)
	}
	r := &s.rows[0]
	r.values, s.rows, s.values = slices.Clip(s.values[:width]), s.rows[1:], s.values[width:]
	r.assign(from)
	return r
}
