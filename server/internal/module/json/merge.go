package json

import (
	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/datatypes/jsonpath"
)

// JSON.MERGE key path value [FORMAT format]
func merge(r *request) error {
	key, path, text := r.Args.Key(), r.word(), r.word()
	isBSON := false
	for r.Args.More() {
		isBSON = r.inputFormat()
	}
	patch, err := r.openWith(key, text, isBSON)
	switch {
	case err != nil:
	case r.doc.Len() > 0:
		err = r.mergeAt(path, patch)
	case jsonpath.IsRoot(path):
		r.values.MoveTo(r.doc)
		r.changed = true
	default:
		err = errNotRoot
	}
	if err != nil || !r.changed {
		return r.nullUnless(err)
	}
	r.commit(event("json.merge"))
	return r.Reply.OK()
}

func (r *request) mergeAt(path []byte, patch json.Value) error {
	t, err := r.target(path, always)
	if err == nil {
		err = r.reserveCopies(len(t.matches), patch.Size())
	}
	if err != nil || len(t.matches) == 0 {
		return err
	}
	if at := t.matches[0].At; t.newKey != nil {
		if !fitsAt(len(at)+1, patch) {
			return errTooDeep
		}
		if r.formAround(at).IsTyped() {
			return errTypedItem
		}
		r.addMember(at, t.newKey, patch)
		return nil
	}
	depth := patch.Depth()
	for _, m := range t.matches {
		if !r.stillThere(m.At) {
			continue
		}
		if r.formAround(m.At).IsTyped() {
			return errTypedItem
		}
		if len(m.At)+depth <= json.MaxDepth {
			r.doc.Merge(m.At, patch)
			r.changed = true
		}
	}
	return nil
}
