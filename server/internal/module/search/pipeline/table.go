package pipeline

import (
	"github.com/understudy-db/understudy/server/internal/module/search/expr"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

// The properties that are a document's key and its score.
const (
	KeyProperty   = "__key"
	ScoreProperty = "__score"
)

// A table is the columns of the rows up to a GROUPBY, or from one to the next. They are in the order of their first mention.
type table struct {
	columns []column
	byName  map[string]int // once there are many
	grouped bool           // its rows are groups
	merged  bool           // they are FT.HYBRID's, and have only what was loaded
	loadAll bool           // there has been a LOAD *
	sorted  bool           // and a SORTBY

	// extras are the names of the other fields that LOAD * has met, in that order.
	extras      []string
	extraByName map[string]int

	schema    *schema.Schema
	firstOnly bool // a sort value is only the first item of a JSON array
}

type column struct {
	name, path string
	field      *schema.Field // that path belongs to, if any
	sortable   *schema.Field // whose sort value it starts as, if any

	settled  bool // a LOAD leaves it as it is
	computed bool // by the query, so that LOAD * does too
	applied  bool // by APPLY, whose arrays and NULLs some reducers take as plain values
	hidden   bool

	sortedAsRead bool // it was not yet computed when a SORTBY took it
}

const fewColumns = 16

func (t *table) find(name string) int {
	if t.byName != nil {
		return t.byName[name] - 1
	}
	for i := range t.columns {
		if t.columns[i].name == name {
			return i
		}
	}
	return -1
}

func (t *table) add(c column) int {
	c.hidden = t.schema.Hides(c.name)
	if t.columns = append(t.columns, c); t.byName == nil && len(t.columns) > fewColumns {
		t.byName = map[string]int{}
	}
	for t.byName != nil && len(t.byName) < len(t.columns) {
		at := len(t.byName)
		t.byName[t.columns[at].name] = at + 1
	}
	return len(t.columns) - 1
}

// read finds a property that needs no load of its own, or returns -1.
func (t *table) read(name string) int {
	if at := t.find(name); at >= 0 || t.grouped {
		return at
	}
	if f := t.schema.Field(name); f != nil && (f.Sortable || t.loadAll && !t.schema.JSON && !t.merged) {
		return t.add(column{name: name, path: f.Path, field: f, sortable: t.sortable(f), settled: f.KeptWhole()})
	}
	return -1
}

// sortable returns f if rows start with its sort value, and otherwise nil.
func (t *table) sortable(f *schema.Field) *schema.Field {
	if f == nil || !f.Sortable || t.merged {
		return nil
	}
	return f
}

// whole reports whether a field's sort value is what a LOAD would read.
func (t *table) whole(f *schema.Field) bool { return f.KeptWhole() && !t.firstOnly }

// load makes a column for one of LOAD's fields, and reports whether the key must be read for it.
func (t *table) load(path, name string) (at int, reads bool) {
	f := t.schema.Field(path)
	if f != nil {
		path = f.Path
	}
	if at = t.find(name); at < 0 {
		at = t.add(column{name: name, sortable: t.sortable(f)})
	}
	c := &t.columns[at]
	if c.settled {
		return at, false
	}
	c.path, c.field, c.settled = path, f, true
	if t.loadAll && t.sortable(f) != nil && t.whole(f) { // what LOAD * finds under the name takes the sort value's place
		c.sortable = f
	}
	return at, f == nil || c.sortable != f || !t.whole(f)
}

// hide finds or makes a column that the query computes, and that no reply shows.
func (t *table) hide(name string) int {
	at := t.write(name)
	t.columns[at].hidden = true
	return at
}

// write finds or makes a column that the query computes.
func (t *table) write(name string) int {
	at := t.find(name)
	if at < 0 {
		at = t.add(column{name: name})
	}
	t.columns[at].settled, t.columns[at].computed = true, true
	return at
}

// extra numbers a field that has no column. Hashes tend to have their fields in one order, so it tries guess first.
func (t *table) extra(name string, guess int) int {
	if guess < len(t.extras) && t.extras[guess] == name {
		return guess
	}
	number, found := t.extraByName[name]
	if !found {
		if t.extraByName == nil {
			t.extraByName = map[string]int{}
		}
		number, t.extras = len(t.extras), append(t.extras, name)
		t.extraByName[name] = number
	}
	return number
}

func (t *table) fields(r *Row, yield func(string, expr.Value) bool) {
	for i := range r.values {
		if c := &t.columns[i]; !c.hidden && r.values[i].Kind() != expr.KindMissing && !yield(c.name, r.values[i]) {
			return
		}
	}
	for _, c := range r.extra {
		if !yield(t.extras[c.number], c.value) {
			return
		}
	}
}
