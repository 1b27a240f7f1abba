package json

import (
	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/datatypes/jsonpath"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// An inspection is a command that says something of each value at a path. With a legacy path it says that of only the
// first. Redis's commands differ in what they do when there is none. A nil error stands for a null reply.
type inspection struct {
	kind  json.Kind // of the values that it applies to; Missing for all
	reply func(*request, json.Value)
	walks bool // reply reads the whole value, and yet is short

	noKey error // for a JSONPath

	// For a legacy path, under which a missing key is always null.
	noMatch, wrongKind error
}

func (r *request) inspect(in *inspection, key, path []byte) error {
	doc, err := r.read(key)
	legacy := jsonpath.IsLegacy(path)
	switch {
	case err != nil:
		return err
	case doc == nil && legacy:
		return r.Reply.Null()
	case doc == nil:
		return r.nullUnless(in.noKey)
	}
	return r.inspectDocument(in, doc, path)
}

func (r *request) inspectDocument(in *inspection, doc *json.Document, path []byte) error {
	matches, err := r.find(doc, path)
	legacy := jsonpath.IsLegacy(path)
	if ignored := legacy && in.noMatch == nil && isPathError(err); err != nil && !ignored {
		return err
	}
	applies := func(v json.Value) bool { return in.kind == json.Missing || v.Kind() == in.kind }
	switch {
	case !legacy:
		for i := range matches {
			if !applies(matches[i].Value) {
				matches[i].Value = json.Value{}
			} else if in.walks && i > 0 {
				if err := r.finder.Visit(matches[i].Value); err != nil {
					return err
				}
			}
		}
		return r.replyEach(matches, in.reply)
	case len(matches) == 0:
		return r.nullUnless(in.noMatch)
	case !applies(matches[0].Value):
		return in.wrongKind
	}
	in.reply(r, matches[0].Value)
	return nil
}

func (r *request) replyLen(v json.Value) { r.Reply.Int(v.Len()) }

// JSON.STRLEN key [path]
func strlen(r *request) error {
	in := inspection{kind: json.String, reply: (*request).replyLen, noKey: errNoKey, noMatch: errNoPath, wrongKind: errNotString}
	return r.inspect(&in, r.Args.Key(), r.lenientPath())
}

// JSON.ARRLEN key [path]
func arrlen(r *request) error {
	in := inspection{kind: json.Array, reply: (*request).replyLen, noKey: errNoKey, noMatch: errNoPath, wrongKind: errNoArray}
	return r.inspect(&in, r.Args.Key(), r.lenientPath())
}

// JSON.OBJLEN key [path]
func objlen(r *request) error {
	in := inspection{kind: json.Object, reply: (*request).replyLen, noKey: errNoObject, wrongKind: errNotObject}
	return r.inspect(&in, r.Args.Key(), r.lenientPath())
}

// JSON.OBJKEYS key [path]
func objkeys(r *request) error {
	in := inspection{kind: json.Object, noKey: errNoKey, wrongKind: errNoObject, reply: func(r *request, v json.Value) {
		r.Reply.Array(v.Len())
		for members := v.Items(); members.Next(); {
			r.Reply.Bulk(members.Key)
		}
	}}
	return r.inspect(&in, r.Args.Key(), r.lenientPath())
}

// JSON.TYPE key [path]
func typeOf(r *request) error {
	if r.Reply.RESP3 {
		r.Reply.Array(1)
	}
	in := inspection{reply: func(r *request, v json.Value) { r.Reply.Text(v.Kind().String()) }}
	return r.inspect(&in, r.Args.Key(), r.lenientPath())
}

// JSON.RESP key [path]
func resp(r *request) error {
	key, path := r.Args.Key(), r.optionalPath()
	if err := r.Args.Err(); err != nil {
		return err
	}
	return r.inspect(&inspection{reply: (*request).replyNested, noMatch: errNoPath}, key, path)
}

// JSON.ARRINDEX key path value [start [stop]]
func arrindex(r *request) error {
	key, path, text := r.Args.Key(), r.word(), r.word()
	if r.Args.More() {
		r.search.start = r.integer()
	}
	if r.Args.More() {
		r.search.stop = r.integer()
	}
	if r.Args.More() {
		return r.ArityError()
	}
	if err := r.Args.Err(); err != nil {
		return err
	}
	doc, err := r.read(key)
	var invalid error
	switch r.search.value, invalid = r.values.Parse(text); {
	case invalid != nil:
		return invalid
	case err != nil:
		return err
	case doc == nil:
		return errNoPath
	}
	in := inspection{kind: json.Array, walks: true, noMatch: errNoPath, wrongKind: errNotArray,
		reply: func(r *request, array json.Value) { r.Reply.Int(r.search.in(array)) }}
	return r.inspectDocument(&in, doc, path)
}

// A search is the arguments of JSON.ARRINDEX.
type search struct {
	value       json.Value
	start, stop int
}

// in returns the index of the first match, or -1. A start past the end is the last element, and a stop of 0 is the end.
func (s *search) in(array json.Value) int {
	n := array.Len()
	stop := fromEnd(s.stop, n)
	if s.stop == 0 {
		stop = n
	}
	for elements := array.ItemsFrom(nearestElement(s.start, n)); elements.Next() && elements.Index < stop; {
		if json.Same(elements.Value, s.value) {
			return elements.Index
		}
	}
	return -1
}

// fromEnd turns a negative index into one from the start, which may still be negative.
func fromEnd(i, length int) int {
	if i < 0 {
		return i + length
	}
	return i
}

// nearestElement is the index of the element that is nearest to i, or 0 in an empty array.
func nearestElement(i, length int) int { return max(0, min(fromEnd(i, length), length-1)) }

// JSON.DEBUG MEMORY key [path] | HELP
func debug(r *request) error {
	switch {
	case r.Args.Flag("MEMORY"):
		return debugMemory(r)
	case r.Args.Flag("HELP"):
		return r.Reply.Texts("MEMORY <key> [path] - gives the bytes that each value takes", "HELP                - gives this list")
	}
	r.word()
	r.Args.Fail(engine.Error("ERR unknown subcommand - try `JSON.DEBUG HELP`"))
	return r.Args.Err()
}

func debugMemory(r *request) error {
	if r.Args.Len() == 0 {
		return r.ArityError()
	}
	key, path := r.Args.Key(), r.lenientPath()
	doc, err := r.read(key)
	switch {
	case err != nil:
		return err
	case doc == nil && jsonpath.IsLegacy(path):
		return r.Reply.Int(0)
	case doc == nil:
		return r.Reply.Array(0)
	}
	in := inspection{walks: true, noMatch: errNoPath, reply: func(r *request, v json.Value) { r.Reply.Int(v.Size()) }}
	return r.inspectDocument(&in, doc, path)
}
