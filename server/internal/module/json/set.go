package json

import (
	"slices"

	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/datatypes/jsonpath"
	"github.com/understudy-db/understudy/server/internal/engine"
)

const (
	errNotRoot    engine.Error = "ERR new objects must be created at the root"
	errNotStatic  engine.Error = "Err wrong static path"
	errNoElement  engine.Error = "ERR array index out of range"
	errFormat     engine.Error = "ERR wrong format"
	errFloatsForm engine.Error = "ERR invalid FPHA type"
)

// A condition is NX or XX.
type condition uint8

const (
	always condition = iota
	ifAbsent
	ifPresent
)

// JSON.SET key path value [NX | XX] [FPHA type] [FORMAT format]
func set(r *request) error {
	key, path, text := r.Args.Key(), r.word(), r.word()
	when, isBSON := always, false
	for r.Args.More() {
		switch {
		case when == always && r.Args.Flag("NX"):
			when = ifAbsent
		case when == always && r.Args.Flag("XX"):
			when = ifPresent
		case r.Args.Flag("FPHA"):
			r.values.Floats = r.floatsForm()
		default:
			isBSON = r.inputFormat()
		}
	}
	v, err := r.openWith(key, text, isBSON)
	if err != nil {
		return err
	}
	switch exists := r.doc.Len() > 0; {
	case !exists && when == ifPresent, exists && when == ifAbsent && jsonpath.IsRoot(path):
		return r.Reply.Null()
	case jsonpath.IsRoot(path):
		r.values.MoveTo(r.doc)
		r.changed = true
	case !exists:
		return errNotRoot
	default:
		t, err := r.target(path, when)
		if err == nil {
			err = r.reserveCopies(len(t.matches), v.Size())
		}
		if err != nil || !r.store(t, v) {
			return r.nullUnless(err)
		}
	}
	r.commit(event("json.set"))
	return r.Reply.OK()
}

func (r *request) floatsForm() json.Form {
	word := r.word()
	for i, name := range [...]string{"FP16", "BF16", "FP32", "FP64"} {
		if engine.EqualFold(word, name) {
			return json.Float16 + json.Form(i)
		}
	}
	r.Args.Fail(errFloatsForm)
	return json.Mixed
}

// inputFormat takes the option FORMAT, and fails at any other.
func (r *request) inputFormat() (isBSON bool) {
	if !r.Args.Flag("FORMAT") {
		r.word()
		r.Args.Fail(engine.ErrSyntax)
		return false
	}
	format := r.word()
	if isBSON = string(format) == "BSON"; !isBSON && string(format) != "JSON" && string(format) != "STRING" {
		r.Args.Fail(errFormat)
	}
	return isBSON
}

// openWith checks the arguments, opens a key and reads the value for it, in the order of Redis's errors.
func (r *request) openWith(key, text []byte, isBSON bool) (json.Value, error) {
	err := r.Args.Err()
	if err == nil {
		err = r.open(key)
	}
	switch {
	case err != nil:
		return json.Value{}, err
	case isBSON:
		return readBSON(&r.values, text)
	}
	return r.parse(text)
}

// A target is where a value is to be stored: in place of each match, or else as a new member of each.
type target struct {
	matches []jsonpath.Match
	newKey  []byte
	root    bool // instead of either
	stale   bool // the document may have changed since
}

// target finds the values at a path. If there are none, it finds the object that a static path would add a key to.
func (r *request) target(path []byte, when condition) (t target, err error) {
	if t.matches, err = r.locate(path); err != nil || when == ifPresent || len(t.matches) > 0 && when == always {
		return t, err
	}
	if !r.path.IsStatic() {
		return t, errNotStatic
	}
	if len(t.matches) > 0 {
		return target{}, nil
	}
	if t.newKey = r.path.CutKey(); t.newKey == nil {
		return t, errNoElement
	}
	t.matches, err = r.finder.Locate(r.path, r.doc)
	return t, err
}

func fitsAt(depth int, v json.Value) bool { return depth+v.Depth() <= json.MaxDepth }

// store reports whether it has stored v. Of several matches, some of which are too deep, Redis asks only the last.
func (r *request) store(t target, v json.Value) bool {
	if t.root {
		r.doc.Set(nil, v)
		r.changed = true
		return true
	}
	if t.newKey != nil {
		return len(t.matches) == 1 && fitsAt(len(t.matches[0].At)+1, v) && r.addMember(t.matches[0].At, t.newKey, v)
	}
	depth, stored := v.Depth(), false
	for _, i := range r.outermost(t.matches) {
		at := t.matches[i].At
		if stored = len(at)+depth <= json.MaxDepth && (!t.stale || r.doc.Locate(at).Kind() != json.Missing); stored {
			r.doc.Set(at, v)
			r.changed = true
		}
	}
	return stored
}

// addMember reports whether there is an object at a location that did not have the key.
func (r *request) addMember(at json.Location, key []byte, v json.Value) bool {
	object := r.doc.Locate(at)
	if _, i := object.Member(key); i >= 0 || object.Kind() != json.Object {
		return false
	}
	r.doc.Add(at, key, v)
	r.changed = true
	return true
}

// JSON.MSET key path value [key path value ...]
//
// Every path is looked up before any value is stored, so none sees what an earlier one does.
func mset(r *request) error {
	type assignment struct {
		key   []byte
		to    target
		value json.Value
	}
	var room [4]assignment
	assignments, copied := room[:0], int64(0)
	for r.Args.More() {
		a := assignment{key: r.Args.Key()}
		if err := r.open(a.key); err != nil {
			return err
		}
		path := r.word()
		err := r.Args.Err()
		switch {
		case err != nil:
		case jsonpath.IsRoot(path):
			a.to.root = true
		case r.doc.Len() == 0:
			err = errNotRoot
		default:
			a.to, err = r.target(path, always)
			a.to.newKey, a.to.stale = slices.Clone(a.to.newKey), true
		}
		r.Args.Fail(err)
		text := r.word()
		if err = r.Args.Err(); err == nil {
			a.value, err = r.parse(text)
		}
		if err != nil {
			return err
		}
		assignments, copied = append(assignments, a), copied+copiedBytes(len(a.to.matches), a.value.Size())
	}
	if err := r.reserveCopied(copied); err != nil {
		return err
	}
	r.written = r.written[:0]
	changes := 0
	for _, a := range assignments {
		if err := r.open(a.key); err != nil {
			return err
		}
		var sent engine.Event
		if r.store(a.to, a.value) {
			sent = event("json.mset")
		}
		if r.changed {
			changes++
		}
		r.commit(sent)
	}
	r.Dirty(1 - changes) // the whole command counts as one, even if it changes nothing
	return r.Reply.OK()
}
