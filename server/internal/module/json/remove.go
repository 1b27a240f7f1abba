package json

import (
	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/datatypes/jsonpath"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// JSON.DEL key [path]
//
// A document that this leaves as an empty container goes too.
func del(r *request) error {
	key, path := r.Args.Key(), r.optionalPath()
	err := r.Args.Err()
	if err == nil {
		err = r.open(key)
	}
	switch {
	case err != nil:
		return err
	case r.doc.Len() == 0:
		return r.Reply.Int(0)
	case jsonpath.IsRoot(path):
		r.removeKey()
		return r.Reply.Int(1)
	}
	matches, err := r.locate(path)
	if err != nil {
		return err
	}
	removed := 0
	for _, i := range r.outermost(matches) {
		if at := matches[i].At; r.stillThere(at) {
			r.doc.Remove(at)
			r.changed, removed = true, removed+1
		}
	}
	if r.changed && r.doc.Root().Len() == 0 {
		r.removeKey()
	}
	r.commit(event("json.del"))
	return r.Reply.Int(removed)
}

// removeKey sends no generic del event.
func (r *request) removeKey() {
	var entry keyspace.Entry
	r.DB.Find(&entry, r.key)
	r.changed = entry.Delete()
	removed := engine.Deleted
	removed.Class, removed.Name = config.EventModule, "json.del"
	r.commit(removed)
}

// JSON.CLEAR key [path]
func clearValues(r *request) error {
	key, path := r.Args.Key(), r.lenientPath()
	if r.Args.More() {
		return r.ArityError()
	}
	if err := r.openExisting(key); err != nil {
		return err
	}
	matches, err := r.locate(path)
	if err != nil {
		return err
	}
	for i, m := range matches {
		if m.Value.IsContainer() && m.Value.Len() > 0 || m.Value.IsNumber() && m.Value.Number().Float() != 0 {
			r.order = append(r.order, i)
		}
	}
	for _, i := range r.order {
		switch at := matches[i].At; {
		case !r.stillThere(at):
			return errNoPath
		case r.formAround(at).IsTyped():
			return errTypedItem
		case r.doc.At(at).IsContainer():
			r.doc.Clear(at)
		default:
			r.doc.SetNumber(at, json.IntNumber(0))
		}
		r.changed = true
	}
	r.commit(event("json.clear"))
	return r.Reply.Int(len(r.order))
}
