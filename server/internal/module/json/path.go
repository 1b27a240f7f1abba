package json

import (
	"errors"

	"github.com/cespare/xxhash/v2"

	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/datatypes/jsonpath"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// A pathError is a path's syntax error as a reply, which some commands ignore.
type pathError struct{ reply engine.Error }

func (e pathError) Error() string { return string(e.reply) }
func (e pathError) Unwrap() error { return e.reply }

func isPathError(err error) bool { return err != nil && errors.As(err, new(pathError)) }

// Programs use a few paths again and again, so short ones stay compiled, each in the place that its hash picks.
const (
	recentBits    = 5
	longestRecent = 256
)

func (r *request) compile(path []byte) error {
	if len(path) > longestRecent {
		r.path = new(jsonpath.Path)
	} else {
		r.path = &r.recent[xxhash.Sum64(path)>>(64-recentBits)]
	}
	err := r.path.Compile(path)
	if syntax, ok := err.(*jsonpath.SyntaxError); ok {
		return pathError{engine.Error(syntax.Error())}
	}
	return err
}

// find returns the values at a path.
func (r *request) find(doc *json.Document, path []byte) ([]jsonpath.Match, error) {
	if err := r.compile(path); err != nil {
		return nil, err
	}
	return r.finder.Find(r.path, doc)
}

// locate returns the values at a path of the document being written, with their locations.
func (r *request) locate(path []byte) ([]jsonpath.Match, error) {
	if err := r.compile(path); err != nil {
		return nil, err
	}
	return r.finder.Locate(r.path, r.doc)
}

// stillThere reports whether a location that the command found is in the document being written, and brings it up to date.
func (r *request) stillThere(at json.Location) bool {
	return !r.changed || r.doc.Locate(at).Kind() != json.Missing
}

// formAround is the form of the array that has an element at a location, and otherwise Mixed.
func (r *request) formAround(at json.Location) json.Form {
	if len(at) == 0 || at[len(at)-1].Key != nil {
		return json.Mixed
	}
	return r.doc.At(at.Parent()).Form()
}
