package shape

import (
	"slices"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/query"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
)

// A Field holds the shapes of some documents, in their order. A query goes through all their boxes.
type Field struct {
	entries []entry // those of removed documents stay until Renumber
	size    int
}

type entry struct {
	doc   index.DocID
	box   box
	shape shape // nil for a point, which is its box
}

// Of returns a field's index, or nil if no document has had a shape for it.
func Of(x *index.Index, f *schema.Field) *Field {
	s, _ := x.Attachment(f).(*Field)
	return s
}

// Add gives a document that has just been added its shape. If that is not valid, the document stays without one.
func Add(x *index.Index, f *schema.Field, doc index.DocID, wkt []byte) error {
	s, err := parse(string(wkt), f.Flat)
	if err != nil {
		return failure.ValueBad.Error("Error indexing geoshape: " + cut(err))
	} else if s == nil {
		return nil
	}
	field := Of(x, f)
	if field == nil {
		field = new(Field)
		x.Attach(f, field)
	}
	e := entry{doc: doc, box: s.drawn(f.Flat).box()}
	if !s.isPoint() {
		e.shape = s
	}
	field.entries, field.size = append(field.entries, e), field.size+e.size()
	return nil
}

// Cost is the most bytes that a text's shape can take.
func Cost(wkt []byte) int { return entrySize + 2*pointSize*min(len(wkt)/2, MaxPoints) }

// cut ends an error's text at a NUL, as Redis does.
func cut(err error) string { return string(words.CString([]byte(err.Error()))) }

const entrySize, ringSize, pointSize = 64, 24, 16

func (e *entry) size() int {
	size := entrySize
	for _, r := range e.shape {
		size += ringSize + pointSize*cap(r)
	}
	return size
}

// Size is the number of bytes held. A nil Field has none.
func (f *Field) Size() int {
	if f == nil {
		return 0
	}
	return f.size
}

// Remove implements index.Attachment.
func (f *Field) Remove(doc index.DocID) {
	if i, found := slices.BinarySearchFunc(f.entries, doc, func(e entry, doc index.DocID) int { return int(e.doc) - int(doc) }); found {
		f.size -= f.entries[i].size()
		f.entries[i].shape = nil
	}
}

// Renumber implements index.Attachment.
func (f *Field) Renumber(numbers []index.DocID) {
	var kept []entry
	for _, e := range f.entries {
		if e.doc = numbers[e.doc]; e.doc != 0 {
			kept = append(kept, e)
		}
	}
	f.entries = kept
}

// Check refuses the text of a query's shape, unless it is valid.
func Check(f *schema.Field, wkt string) error {
	_, err := parseQuery(f, wkt)
	return err
}

func parseQuery(f *schema.Field, wkt string) (shape, error) {
	s, err := parse(wkt, f.Flat)
	if err != nil {
		return nil, queryError(err)
	}
	return s, nil
}

func queryError(err error) error {
	return failure.ValueBad.Error("Error querying geoshape index: " + cut(err))
}

// A place is a query's shape on the plane. On a map there are three, 360 degrees apart.
type place struct {
	box    box
	figure figure
}

// Find returns the documents whose shapes lie as a query asks, in order.
func Find(x *index.Index, f *schema.Field, q *query.Geometry) (docs []index.DocID, err error) {
	s, err := parseQuery(f, q.WKT)
	if err != nil || s == nil || Of(x, f) == nil {
		return nil, err
	}
	drawn := s.drawn(f.Flat)
	places := []place{{drawn.box(), figureOf(drawn)}}
	for _, by := range []float64{-360, 360} {
		if !f.Flat {
			moved := s.drawn(f.Flat)
			for _, r := range moved {
				r.shift(by)
			}
			places = append(places, place{moved.box(), figureOf(moved)})
		}
	}
	relation, wanted := q.Relation, q.Relation != query.Disjoint
	if !wanted {
		relation = query.Intersects
	}
	entries, live := Of(x, f).entries, x.Live()
	for i := range entries {
		e := &entries[i]
		if !live.Has(e.doc) {
			continue
		}
		if lies, err := e.lies(relation, places, f.Flat); err != nil {
			return nil, queryError(err)
		} else if lies == wanted {
			docs = append(docs, e.doc)
		}
	}
	return docs, nil
}

func (e *entry) lies(r query.Relation, places []place, flat bool) (bool, error) {
	for i := range places {
		if !e.box.allows(r, places[i].box) {
			continue
		}
		s := shape{{e.box.min}}
		if e.shape != nil {
			s = e.shape.drawn(flat)
		}
		if other := places[i].figure; s.crowds(other.shape) {
			return false, errCrowded
		} else if figureOf(s).lies(r, other) {
			return true, nil
		}
	}
	return false, nil
}
