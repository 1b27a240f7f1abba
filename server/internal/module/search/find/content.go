package find

import (
	"slices"
	"time"

	"github.com/understudy-db/understudy/server/internal/module/search/document"
	"github.com/understudy-db/understudy/server/internal/module/search/expr"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/highlight"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/settings"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// content reads the fields of FT.SEARCH's results.
//
// Every result lists its fields in the order of columns: the distances, the sort key, and then RETURN's fields or,
// without RETURN, each field of a hash from the result in which it was first met.
type content struct {
	search  *search
	columns []column
	byName  map[string]int // once there are many
	key     int            // the column of the sort key, or -1
	by      column         // as it was before RETURN
	fixed   int            // how many columns there were before any hash was read
	loads   bool           // a result needs its key read
	cells   []cell
	source  Source

	marker  highlight.Marker
	marking time.Duration // for the profile
	text    []byte
}

type column struct {
	name, path string
	field      *schema.Field // if path is one of the schema's names
	from       origin
	yield      int
	shown      bool
}

// An origin is where a column's values come from.
type origin uint8

const (
	fromKey origin = iota
	fromSortValues
	fromYield
	fromName    // of the key
	fromNothing // it only keeps a place for a field of the hash
)

// A cell is what one result has for a column.
type cell struct {
	column int
	value  expr.Value
}

const fewColumns = 32

func (t *content) release() {
	clear(t.columns)
	clear(t.cells[:cap(t.cells)])
	t.source.Release()
	*t = content{columns: kept(t.columns), cells: kept(t.cells), source: t.source}
}

func (t *content) find(name string) int {
	if t.byName == nil {
		for i := range t.columns {
			if t.columns[i].name == name {
				return i
			}
		}
	} else if i, ok := t.byName[name]; ok {
		return i
	}
	return -1
}

func (t *content) add(c column) int {
	t.columns = append(t.columns, c)
	if t.byName == nil && len(t.columns) > fewColumns {
		t.byName = map[string]int{}
	}
	for t.byName != nil && len(t.byName) < len(t.columns) {
		t.byName[t.columns[len(t.byName)].name] = len(t.byName)
	}
	return len(t.columns) - 1
}

func (t *content) prepare(s *search) error {
	t.search, t.key = s, -1
	for i, name := range s.plan.Yields {
		t.add(column{name: name, from: fromYield, yield: i, shown: !s.explicit})
	}
	t.addLoaded(true)
	if s.sorted {
		if err := t.addKey(s.sortBy); err != nil {
			return err
		}
	}
	if s.NoContent || s.countOnly {
		return nil
	}
	t.addLoaded(false)
	t.loads = !s.explicit || s.highlight.Wanted() && s.schema.LanguageField != ""
	for _, r := range s.returned {
		if r.wanted {
			t.want(r)
		}
	}
	err := t.addMarked()
	t.fixed = len(t.columns)
	return err
}

// columnOf returns the column that reads a path, which may be one of the schema's names.
func (t *content) columnOf(r returned) column {
	s := t.search
	c := column{name: r.name, path: r.path, field: s.schema.Field(r.path), shown: !s.schema.Hides(r.name)}
	switch {
	case c.field != nil && c.field.KeptWhole() && (!s.schema.JSON || s.MultiValue()):
		c.path, c.from = c.field.Path, fromSortValues
	case c.field != nil:
		c.path = c.field.Path
	case r.path == "__key":
		c.from = fromName
	}
	return c
}

func (t *content) addLoaded(beforeSort bool) {
	for _, r := range t.search.loaded {
		if r.wanted == beforeSort && t.find(r.name) < 0 {
			c := t.columnOf(r)
			c.shown = c.shown && !t.search.explicit
			t.add(c)
		}
	}
}

func (t *content) addKey(name string) error {
	if t.key = t.find(name); t.key < 0 {
		f := t.search.schema.Field(name)
		if f == nil {
			return failure.PropNotFound.Errorf("Property `%s` not loaded nor in schema", name)
		}
		if t.key = t.add(column{name: name, path: f.Path, field: f, shown: !t.search.explicit}); f.Sortable {
			t.columns[t.key].from = fromSortValues
		}
	}
	t.by = t.columns[t.key]
	return nil
}

// want shows one of RETURN's fields.
func (t *content) want(r returned) {
	at := t.find(r.name)
	if at >= 0 && (t.columns[at].from != fromSortValues || t.columns[at].field.KeptWhole()) {
		t.columns[at].shown = true
		t.loads = t.loads || t.columns[at].from == fromKey
		return
	}
	c := t.columnOf(r)
	if t.loads = t.loads || c.from != fromSortValues; at >= 0 {
		t.columns[at] = c
	} else {
		t.add(c)
	}
}

// addMarked checks the fields of HIGHLIGHT and SUMMARIZE, and keeps their places.
func (t *content) addMarked() error {
	s := t.search
	if !s.highlight.Wanted() {
		return nil
	}
	for _, r := range s.returned {
		_, styled := s.highlight.StyleOf(r.name)
		switch known := s.schema.Field(r.path) != nil; {
		case !known && r.wanted && styled:
			return failure.QueryBad.Errorf("Property `%s` is not in schema", r.name)
		case s.explicit || t.find(r.name) >= 0:
		case !known:
			return failure.PropNotFound.Errorf("No such property `%s`", r.name)
		default:
			t.add(column{name: r.name, from: fromNothing, shown: true})
		}
	}
	return nil
}

// sortKey returns the current match's value for SORTBY.
func (t *content) sortKey(doc index.DocID) expr.Value {
	switch s, c := t.search, &t.by; {
	case c.from == fromSortValues:
		return SortValue(s.index, doc, c.field)
	case c.from == fromYield:
		return s.yield(c.yield)
	case c.from == fromName:
		return expr.String(nocopy.String(s.index.Key(doc)))
	case t.open(doc):
		return t.source.Value(c.path, c.field).Clone()
	}
	return expr.Value{}
}

// readsKeys reports whether SORTBY has to read each match's key.
func (t *content) readsKeys() bool { return t.key >= 0 && t.by.from == fromKey }

func (t *content) open(doc index.DocID) bool {
	s := t.search
	return t.source.Open(s.call, s.schema, s.index.Key(doc), &s.Options)
}

// SortValue returns what an index holds of a sortable field. It is valid until the index changes.
func SortValue(x *index.Index, doc index.DocID, f *schema.Field) expr.Value {
	switch v := x.SortValue(doc, f); v.Kind {
	case document.SortNumber:
		return expr.Number(v.Number)
	case document.SortText:
		return expr.String(nocopy.String(v.Text))
	case document.SortNull:
		return expr.Null()
	}
	return expr.Value{}
}

// shownKey returns a hit's key as WITHSORTKEYS shows it. One that was read from a hash gives way to the field's own text.
func (t *content) shownKey(h *hit, cells []cell) expr.Value {
	if t.readsKeys() {
		for _, c := range cells {
			if c.column == t.key {
				return c.value
			}
		}
	}
	return h.key
}

// load returns a hit's fields, which are valid until its next call.
func (t *content) load(h *hit) []cell {
	s := t.search
	t.cells = t.cells[:0]
	opened := (t.loads || s.schema.JSON) && t.open(h.doc)
	for i := range t.columns[:t.fixed] {
		var v expr.Value
		switch c := &t.columns[i]; {
		case !c.shown || c.from == fromNothing:
		case c.from == fromYield:
			v = h.details.yields[c.yield]
		case c.from == fromName:
			v = expr.String(nocopy.String(s.index.Key(h.doc)))
		case c.from == fromSortValues:
			if v = SortValue(s.index, h.doc, c.field); opened {
				v = t.source.Sortable(c.field, v)
			}
		case i == t.key && t.readsKeys():
			v = h.key
		case opened:
			v = t.source.Value(c.path, c.field)
		}
		if v.Kind() != expr.KindMissing {
			t.cells = append(t.cells, cell{i, v})
		}
	}
	if opened && !s.explicit {
		t.loadAll()
	}
	return t.cells
}

// loadAll adds every field of the open key, in place of any cell of the same name.
func (t *content) loadAll() {
	s, fixedCells, ordered, last := t.search.schema, len(t.cells), true, t.fixed-1
	for name, v := range t.source.All() {
		if s.Hides(name) {
			continue
		}
		// Hashes tend to have their fields in one order.
		at := last + 1
		if at >= len(t.columns) || t.columns[at].name != name {
			if at = t.find(name); at < 0 {
				at = t.add(column{name: name, shown: true})
			}
		}
		if i := slices.IndexFunc(t.cells[:fixedCells], func(c cell) bool { return c.column == at }); i >= 0 {
			t.cells[i].value = v
			continue
		}
		t.cells, ordered, last = append(t.cells, cell{at, v}), ordered && at > last, at
	}
	if !ordered {
		slices.SortFunc(t.cells, func(a, b cell) int { return a.column - b.column })
	}
}

// marked returns a value as HIGHLIGHT and SUMMARIZE leave it. It is valid until the next call.
func (t *content) marked(h *hit, c *column, v expr.Value) (_ expr.Value, err error) {
	s := t.search
	if !s.highlight.Wanted() || !v.IsString() {
		return v, nil
	}
	style, styled := s.highlight.StyleOf(c.name)
	if s.explicit {
		style, styled = s.highlight.ListedStyleOf(c.name)
	}
	if !styled {
		return v, nil
	}
	start := s.profile.now()
	t.marker.Schema, t.marker.Language, t.marker.Terms = s.schema, t.language(s.schema), t.marker.Terms[:0]
	t.marker.MinStemLen, t.marker.MinPhoneticTermLen = settings.MinStemLen(s.call.Config), settings.MinPhoneticTermLen(s.call.Config)
	for _, term := range h.details.terms {
		t.marker.Terms = append(t.marker.Terms, highlight.Term{Text: nocopy.String(term.Text), IDF: term.IDF})
	}
	t.text, err = t.marker.Append(t.text[:0], nocopy.Bytes(v.Text()), s.schema.Field(c.name), style)
	t.marking += s.profile.now() - start
	return expr.String(nocopy.String(t.text)), err
}

// language returns that in which the open document was stemmed.
func (t *content) language(s *schema.Schema) text.Language {
	if s.LanguageField != "" && t.source.hash != nil {
		if l, ok := text.ParseLanguage(t.source.Value(s.LanguageField, nil).Text()); ok {
			return l
		}
	}
	return s.Language
}
