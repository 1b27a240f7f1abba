package json

import (
	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/datatypes/jsonpath"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// An update is a command that changes each value of one kind at a path, and has a result for each.
type update struct {
	event   string
	kind    json.Kind // Integer stands for any number
	shifts  bool      // it moves elements, so the innermost matches must come first
	adds    int       // how many bytes it adds to each value
	noMatch error     // if set, the error when there is no value of that kind
}

// apply runs change on each match of the right kind. It returns all matches with their results in place of their
// values, which are Missing for the other kinds; and the result that came last, which is what a legacy path gives.
func (r *request) apply(u update, key, path []byte, change func(at json.Location, v json.Value) (json.Value, error)) (results []jsonpath.Match, last json.Value, err error) {
	if err = r.Args.Err(); err == nil {
		err = r.openExisting(key)
	}
	if err == nil {
		results, err = r.locate(path)
	}
	if err != nil {
		return nil, last, err
	}
	for i := range results {
		if v := &results[i].Value; v.Kind() == u.kind || u.kind == json.Integer && v.IsNumber() {
			r.order = append(r.order, i)
		} else {
			*v = json.Value{}
		}
	}
	if len(r.order) == 0 {
		return results, last, u.noMatch
	}
	if err := r.reserveCopies(len(r.order), u.adds); err != nil {
		return nil, last, err
	}
	if u.shifts {
		sortInnermostFirst(r.order, results)
	}
	for _, i := range r.order {
		m := &results[i]
		if r.changed { // which ends the life of every value, but leaves the locations that are yet to come
			m.Value = r.doc.At(m.At)
		}
		if last, err = change(m.At, m.Value); err != nil {
			return nil, last, err
		}
		// Popping from an empty array has no result, and counts as a change only under a legacy path.
		m.Value, r.changed = last, r.changed || last.Kind() != json.Missing || u.noMatch != nil
	}
	r.commit(event(u.event))
	return results, last, nil
}

// ifLegacy returns err for a legacy path, and otherwise nil.
func ifLegacy(path []byte, err error) error {
	if jsonpath.IsLegacy(path) {
		return err
	}
	return nil
}

// applyAndReply is apply, and then a reply for each result, or for the last under a legacy path.
func (r *request) applyAndReply(u update, key, path []byte, reply func(*request, json.Value), change func(json.Location, json.Value) (json.Value, error)) error {
	u.noMatch = ifLegacy(path, u.noMatch)
	results, last, err := r.apply(u, key, path, change)
	switch {
	case err != nil:
		return err
	case u.noMatch == nil:
		return r.replyEach(results, reply)
	case last.Kind() == json.Missing:
		return r.Reply.Null()
	}
	reply(r, last)
	return nil
}

func (r *request) number(n json.Number) json.Value {
	r.values.Number(n)
	return r.values.Value()
}

func (r *request) length(n int) json.Value { return r.number(json.IntNumber(int64(n))) }

// JSON.TOGGLE key path
func toggle(r *request) error {
	key, path := r.Args.Key(), r.word()
	reply := func(r *request, v json.Value) { r.Reply.Flag(v.Bool()) }
	if jsonpath.IsLegacy(path) {
		reply = (*request).replyText
	}
	u := update{event: "json.toggle", kind: json.Boolean, noMatch: engine.Error("ERR Path does not exist or not a bool")}
	return r.applyAndReply(u, key, path, reply, func(at json.Location, v json.Value) (json.Value, error) {
		v = json.BoolValue(!v.Bool())
		r.doc.Set(at, v)
		return v, nil
	})
}

// JSON.STRAPPEND key [path] value
func strappend(r *request) error {
	key, path, text := r.Args.Key(), legacyRoot, r.word()
	if r.Args.Len() > 0 {
		path, text = text, r.word()
	}
	suffix, invalid := r.values.Parse(text)
	if invalid == nil && suffix.Kind() != json.String {
		invalid = errNotString
	}
	u := update{event: "json.strappend", kind: json.String, adds: len(text), noMatch: engine.Error("ERR Path does not exist or not a string")}
	return r.applyAndReply(u, key, path, (*request).replyNumber, func(at json.Location, v json.Value) (json.Value, error) {
		if invalid != nil {
			return v, invalid
		}
		n := v.Len() + suffix.Len()
		r.doc.AppendText(at, suffix.Text())
		return r.length(n), nil
	})
}
