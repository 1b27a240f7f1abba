package find

import (
	"iter"
	"strings"

	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/datatypes/jsonpath"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/module/search/catalog"
	"github.com/understudy-db/understudy/server/internal/module/search/document"
	"github.com/understudy-db/understudy/server/internal/module/search/expr"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// A Source reads the keys of a query's matches, as RETURN and LOAD do. Its values are valid until its next Open.
type Source struct {
	hash          *hash.Hash
	json          *json.Document
	multi, expand bool
	cutoff        int64
	lapsing       bool // the hash has fields whose deadline is before cutoff

	paths  map[string]*jsonpath.Path // nil for one that is not valid
	finder jsonpath.Finder
	writer json.Writer

	call  *engine.Call
	items int // that FORMAT EXPAND has made of this key
	err   error
}

// Err is why a value has been left out since the last Release. A command that has used the Source must then fail.
func (s *Source) Err() error { return s.err }

// fits asks for the memory of a key's values, which a path may repeat many times over.
func (s *Source) fits(bytes int) bool {
	if s.err == nil {
		s.err = s.call.Reserve(bytes)
	}
	return s.err == nil
}

// What a Source keeps from one command to the next.
const (
	keptPaths = 64
	keptText  = 64 << 10
)

// Release lets go of the key, and of any large memory.
func (s *Source) Release() {
	s.hash, s.json, s.call, s.err = nil, nil, nil, nil
	if s.finder.Reset(); cap(s.writer.Buffer) > keptText || s.writer.Full {
		s.writer = json.Writer{}
	}
	if len(s.paths) > keptPaths {
		s.paths = nil
	}
}

// Open turns to a key, and reports whether it holds a document of the schema's type. That does not count as a use of
// the key. The call must hold no other key's value.
func (s *Source) Open(c *engine.Call, of *schema.Schema, key []byte, o *Options) bool {
	s.multi, s.expand, s.writer.Buffer = o.MultiValue(), o.Expand, s.writer.Buffer[:0]
	s.hash, s.json, s.cutoff = nil, nil, c.Cutoff()
	if s.call, s.items = c, 0; s.writer.Fits == nil && of.JSON {
		s.writer.Fits = s.fits
	}
	var entry keyspace.Entry
	switch catalog.FindKey(c, &entry, key); {
	case !entry.Found() || entry.Expired(s.cutoff):
	case of.JSON && entry.Type() == json.Type:
		s.json = entry.Value().(*json.Document)
	case !of.JSON && entry.Type() == hash.Type:
		s.hash = entry.Value().(*hash.Hash)
		next, expires := s.hash.NextDeadline()
		s.lapsing = expires && next < s.cutoff
	}
	return s.hash != nil || s.json != nil
}

func (s *Source) lapsed(field []byte) bool {
	at, has := s.hash.Deadline(field)
	return has && at < s.cutoff
}

// Value returns what the key has at a path: a hash's field, or a JSONPath. f is the schema's field there, or nil.
func (s *Source) Value(path string, f *schema.Field) expr.Value {
	if s.json != nil {
		return s.jsonValue(s.matches(path))
	}
	value, found := s.hash.Get(nocopy.Bytes(path))
	if !found || s.lapsing && s.lapsed(nocopy.Bytes(path)) {
		return expr.Value{}
	}
	if f != nil && f.Type == schema.Numeric {
		if n, ok := expr.ParseNumber(nocopy.String(value)); ok {
			return expr.Number(n)
		}
	}
	return expr.Loaded(nocopy.String(value))
}

// All yields each field of a hash, or the whole of a JSON document under the name $.
func (s *Source) All() iter.Seq2[string, expr.Value] {
	return func(yield func(string, expr.Value) bool) {
		if s.json != nil {
			if v := s.jsonValue([]jsonpath.Match{{Value: s.json.Root()}}); v.Kind() != expr.KindMissing {
				yield("$", v)
			}
			return
		}
		for name, value := range s.hash.All() {
			if s.lapsing && s.lapsed(name) {
				continue
			}
			if !yield(nocopy.String(name), expr.Loaded(nocopy.String(value))) {
				return
			}
		}
	}
}

// Sortable returns what stands for a sortable field whose sort value is v. That is v, unless it is only the first
// of a JSON document's values and the dialect shows them all.
func (s *Source) Sortable(f *schema.Field, v expr.Value) expr.Value {
	if s.json == nil || !s.multi || v.Kind() == expr.KindMissing {
		return v
	}
	if matches := s.matches(f.Path); len(matches) != 1 || matches[0].Value.IsContainer() {
		return s.jsonValue(matches)
	}
	return v
}

func (s *Source) matches(text string) []jsonpath.Match {
	path, known := s.paths[text]
	if !known {
		text = strings.Clone(text)
		if path = document.Compile(text); s.paths == nil {
			s.paths = map[string]*jsonpath.Path{}
		}
		s.paths[text] = path
	}
	if path == nil {
		return nil
	}
	s.finder.Reset()
	matches, _ := s.finder.Find(path, s.json) // a path that costs too much matches nothing
	return matches
}

func (s *Source) jsonValue(matches []jsonpath.Match) expr.Value {
	if len(matches) == 0 || s.err != nil {
		return expr.Value{}
	}
	first := matches[0].Value
	if !s.multi {
		return s.scalar(first)
	}
	if first.Kind() == json.Array {
		if first.Len() == 0 {
			return expr.Value{}
		}
		first = first.At(0)
	}
	if s.expand {
		all := make([]expr.Value, len(matches))
		for i, m := range matches {
			all[i] = s.expanded(m.Value)
		}
		return expr.JSON(s.scalar(first), "", expr.Array(all))
	}
	w, start := &s.writer, len(s.writer.Buffer)
	w.Begin('[')
	for _, m := range matches {
		w.Item()
		w.Value(m.Value)
	}
	if w.End(']'); w.Full {
		return expr.Value{}
	}
	serialized := nocopy.String(w.Buffer[start:])
	if len(matches) == 1 && matches[0].Value.Kind() == json.Object {
		return expr.JSON(expr.Loaded(serialized[1:len(serialized)-1]), serialized, expr.Value{})
	}
	return expr.JSON(s.scalar(first), serialized, expr.Value{})
}

// scalar gives a container as its text, and true and false as numbers.
func (s *Source) scalar(v json.Value) expr.Value {
	switch v.Kind() {
	case json.String:
		return expr.String(nocopy.String(v.Text()))
	case json.Integer, json.Float:
		return expr.Number(v.Number().Float())
	case json.Boolean:
		return expr.Bool(v.Bool())
	case json.Array, json.Object:
		start := len(s.writer.Buffer)
		s.writer.Value(v)
		return expr.Loaded(nocopy.String(s.writer.Buffer[start:]))
	}
	return expr.Null()
}

func (s *Source) expanded(v json.Value) expr.Value {
	if !v.IsContainer() {
		return s.scalar(v)
	}
	const few = 4096
	if s.items += v.Len(); s.items > few && !s.fits(2*s.items*expr.ValueSize) {
		return expr.Null()
	}
	var items []expr.Value
	for item := v.Items(); item.Next(); {
		if v.Kind() == json.Object {
			items = append(items, expr.String(nocopy.String(item.Key)))
		}
		items = append(items, s.expanded(item.Value))
	}
	if v.Kind() == json.Object {
		return expr.Map(items)
	}
	return expr.Array(items)
}
