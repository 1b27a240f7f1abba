package document

import (
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/datatypes/jsonpath"
	"github.com/understudy-db/understudy/server/internal/module/search/expr"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

const keyProperty = "__key"

// keptRoom is the most bytes or values for which a Reader keeps room between documents.
const keptRoom = 16 << 10

// A Reader reads the documents of one schema, which may gain fields meanwhile.
type Reader struct {
	schema *schema.Schema
	filter *expr.Expr
	row    []expr.Value
	paths  map[string]*jsonpath.Path // nil for one that is not valid
	finder jsonpath.Finder

	// The key that is open. One of hash and json is set.
	hash    *hash.Hash
	json    *json.Document
	cutoff  int64
	expires bool // the hash has fields with deadlines
	// Next is the soonest deadline that has not passed among the fields that were read, and Lapsed the latest that has. Each may be 0.
	Next, Lapsed int64

	doc   Document
	bytes []byte // behind the texts that had to be changed
	count int    // of the document's values
}

// A Failure is why a document cannot be indexed.
type Failure struct {
	Field *schema.Field
	Err   error
}

// CheckFilter is schema.Checks.Filter.
func CheckFilter(expression string) error {
	_, err := expr.Parse(expression)
	return err
}

// NewReader returns a Reader. It fails if the schema's filter is not valid.
func NewReader(s *schema.Schema) (r *Reader, err error) {
	r = &Reader{schema: s}
	r.finder.Reserve = func(bytes int) error {
		if !r.doc.Meter.Take(bytes) {
			return r.doc.Meter.err
		}
		return nil
	}
	if s.Filter != "" {
		r.filter, err = expr.Parse(s.Filter)
	}
	return r, err
}

// Open begins a key, and reports whether its value is of the schema's type. Fields whose deadline is before cutoff do not count.
// The value must not change before Close.
func (r *Reader) Open(key []byte, v datatypes.Value, cutoff int64, m *Meter) bool {
	r.doc.Key, r.doc.Meter, r.cutoff, r.Next, r.Lapsed = key, m, cutoff, 0, 0
	if r.schema.JSON {
		r.json, _ = v.(*json.Document)
		return r.json != nil
	}
	if r.hash, _ = v.(*hash.Hash); r.hash != nil {
		_, r.expires = r.hash.NextDeadline()
	}
	return r.hash != nil
}

// Close lets go of the key, and ends the life of its Document.
func (r *Reader) Close() {
	if r.json != nil {
		r.finder.Reset()
	}
	r.hash, r.json, r.doc.Key, r.doc.Payload, r.bytes = nil, nil, nil, nil, r.bytes[:0]
	for i := range r.doc.Values {
		v := &r.doc.Values[i]
		clear(v.Texts)
		*v = Value{Texts: v.Texts[:0], Numbers: v.Numbers[:0], Points: v.Points[:0]}
	}
	if clear(r.row); cap(r.bytes) > keptRoom || r.count > keptRoom {
		r.bytes, r.doc.Values = nil, nil
	}
	r.count = 0
}

// Passes reports whether the schema's filter accepts the key.
func (r *Reader) Passes() bool {
	if r.filter == nil {
		return true
	}
	r.row = r.row[:0]
	for _, name := range r.filter.Properties() {
		v := r.Property(name)
		if r.row = append(r.row, v); r.json != nil && !r.take(v.Size()) { // which may be a whole document, spelled out
			return false
		}
	}
	return r.filter.Accepts(r.row)
}

// FiltersByKey reports whether the filter may judge a value differently under another key.
func (r *Reader) FiltersByKey() bool {
	return r.filter != nil && slices.Contains(r.filter.Properties(), keyProperty)
}

// Property is what an expression sees of the key under a name, or the zero Value.
func (r *Reader) Property(name string) expr.Value {
	f := r.schema.Field(name)
	if f != nil {
		name = f.Path
	} else if name == keyProperty {
		return expr.Loaded(nocopy.String(r.doc.Key))
	}
	if r.json != nil {
		return jsonProperty(r.first(name))
	}
	value, found := r.field(name)
	if !found {
		return expr.Value{}
	}
	return expr.Loaded(nocopy.String(value))
}

// Read returns the key's document, or why it has none. Neither means anything once the meter has been refused.
func (r *Reader) Read() (*Document, *Failure) {
	s, d := r.schema, &r.doc
	d.Score, d.Language = s.Score, s.Language
	for len(d.Values) < len(s.Fields) {
		d.Values = append(d.Values, Value{})
	}
	if r.json != nil {
		r.readJSONMetadata()
	} else {
		r.readHashMetadata()
	}
	if d.Language.Lacking() {
		return nil, &Failure{Err: schema.LackingLanguage(d.Language)}
	}
	for i, f := range s.Fields {
		var err error
		v := &d.Values[i]
		if r.json != nil {
			err = r.readJSONField(f, v)
		} else {
			err = r.readHashField(f, v)
		}
		if r.count += len(v.Texts) + len(v.Numbers) + len(v.Points); err != nil || d.Meter.Refused() {
			return nil, &Failure{f, err}
		}
	}
	return d, nil
}

// take counts one of a field's values, and the bytes that are copied for it.
func (r *Reader) take(bytes int) bool {
	const valueCost = 48 // in a slice that doubles
	return r.doc.Meter.Take(valueCost + 2*bytes)
}

func (r *Reader) setLanguage(name []byte) {
	if language, ok := text.ParseLanguage(nocopy.String(name)); ok {
		r.doc.Language = language
	}
}
