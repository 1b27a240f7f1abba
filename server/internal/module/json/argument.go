package json

import (
	"unicode/utf8"

	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// word takes an argument, which like all but keys must be UTF-8.
func (r *request) word() []byte {
	if r.Args.Len() == 0 {
		r.Args.Fail(r.ArityError())
	}
	word := r.Args.Bytes()
	if !utf8.Valid(word) {
		r.Args.Fail(errNotUTF8)
	}
	return word
}

func (r *request) integer() int {
	if r.Args.Len() == 0 {
		r.Args.Fail(r.ArityError())
	}
	return int(r.Args.Int64Or(errNotInteger))
}

var legacyRoot = []byte(".")

// optionalPath takes a path, if there is one.
func (r *request) optionalPath() []byte {
	if r.Args.Len() == 0 {
		return legacyRoot
	}
	return r.word()
}

// lenientPath is optionalPath for the commands that ignore a path that is not UTF-8.
func (r *request) lenientPath() []byte {
	if r.Args.Len() > 0 {
		if path := r.Args.Bytes(); utf8.Valid(path) {
			return path
		}
	}
	return legacyRoot
}

// parse reads a value that is to be stored. Only here does a syntax error lack the code ERR.
func (r *request) parse(text []byte) (json.Value, error) {
	v, err := r.values.Parse(text)
	if err != nil {
		return v, engine.Error(err.Error())
	}
	return v, nil
}
