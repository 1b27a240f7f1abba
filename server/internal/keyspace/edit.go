package keyspace

import (
	"slices"

	"github.com/understudy-db/understudy/datatypes"
)

// An edit is a collection that the running command is changing. An object changes in place,
// and so does a shelved one whose slot is likely to have room. Any other changes in a view's
// buffer, and reaches the table only through Commit.
type edit struct {
	entry   Entry
	value   datatypes.Value
	view    *view // set while value is a view's
	code    code
	boxed   bool // value is the object in a box
	inPlace bool // value began as a view of a slot, so its changes cannot be dropped
	clean   bool // committed since it was last handed out
}

// An Outcome is what Commit did to the key itself.
type Outcome uint8

// The outcomes.
const (
	Kept Outcome = iota
	Created
	Emptied // the key was removed with its last element
)

// Edit returns the collection at the key to be changed, or a new empty one of
// the given type if the key is missing. Asking twice gives the same value.
func (e *Entry) Edit(t *datatypes.Type) datatypes.Value {
	s := e.db.space
	if ed := s.editOf(e.db, e.Key); ed != nil {
		ed.clean = false
		return ed.value
	}
	var code code
	if e.Found() {
		code = e.code()
	} else {
		code = e.db.types.codeOf(t)
	}
	n := len(s.edits)
	if n-s.edited.covers == scannedEdits {
		s.edited.extend(s.edits)
	}
	s.edits = slices.Grow(s.edits, 1)[:n+1]
	ed := &s.edits[n]
	if ed.entry, ed.code = *e, code; e.Found() && e.boxed() && !e.db.boxes.get(e.box()).shelved() {
		ed.value, ed.boxed = e.db.boxes.own(e.box()), true
		s.prefetchMembers(e.Key, ed.value, true)
	} else if ed.view = s.views.take(e.db.types, code); ed.view != nil {
		ed.open()
	} else {
		ed.value = t.New()
	}
	return ed.value
}

// open points the edit's view at its key's packed bytes.
func (ed *edit) open() {
	e := &ed.entry
	switch ed.value = ed.view.value; {
	case !e.Found():
		ed.view.load(nil)
	case !e.boxed():
		ed.view.load(e.Bytes()[1:])
	default:
		// Outgrowing the slot in place is right too, but makes garbage.
		shelves, at := &e.db.boxes.shelves, e.db.boxes.get(e.box()).slot
		if ed.inPlace = int(at.length)+int(at.grew) <= at.room(); ed.inPlace {
			ed.view.value.Unpack(shelves.edit(at))
		} else {
			ed.view.load(shelves.bytes(at))
		}
	}
}

func (s *Keyspace) editOf(db *DB, key []byte) *edit {
	for i := len(s.edits) - 1; i >= s.edited.covers; i-- {
		if ed := &s.edits[i]; ed.entry.db == db && sameKey(ed.entry.Key, key) {
			return ed
		}
	}
	if s.edited.covers == 0 {
		return nil
	}
	if i, ok := s.edited.places[editKey{db, string(key)}]; ok && s.edits[i].entry.db != nil {
		return &s.edits[i]
	}
	return nil
}

// sameKey is bytes.Equal, without a call in the usual case of the very same bytes.
func sameKey(a, b []byte) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0] || string(a) == string(b))
}

// scannedEdits is the most edits that are searched one by one. Few commands open more.
const scannedEdits = 8

// An editIndex finds the older edits of a command that has opened many. Some may have been abandoned since.
type editIndex struct {
	places map[editKey]int
	covers int // how many edits, from the first, are in places
}

type editKey struct {
	db  *DB
	key string
}

func (x *editIndex) extend(edits []edit) {
	if x.places == nil {
		x.places = map[editKey]int{}
	}
	for ; x.covers < len(edits); x.covers++ {
		e := &edits[x.covers].entry
		x.places[editKey{e.db, string(e.Key)}] = x.covers
	}
}

func (s *Keyspace) abandon(db *DB, key []byte) {
	if ed := s.editOf(db, key); ed != nil {
		*ed = edit{}
	}
}

// Commit stores the changes to a key that Edit opened, and does nothing for any other.
func (db *DB) Commit(key []byte) Outcome {
	if len(db.space.edits) == 0 {
		return Kept
	}
	return db.commit(key)
}

func (db *DB) commit(key []byte) Outcome {
	if ed := db.space.editOf(db, key); ed != nil {
		return ed.commit()
	}
	return Kept
}

func (ed *edit) commit() Outcome {
	e, v := &ed.entry, ed.value
	e.refresh()
	existed := e.Found()
	ed.clean = true
	n := v.Len()
	if ed.boxed && n > 0 {
		ed.settle(n)
		return Kept
	}
	if existed && e.boxed() && ed.reshelve(n) {
		return Kept
	}
	e.unbox()
	ed.boxed = false
	switch {
	case n == 0 && !v.Type().KeepEmpty:
		if e.remove() {
			return Emptied
		}
		return Kept
	case ed.view != nil && e.pack(ed.code, ed.view.value, e.Deadline()):
	case ed.view != nil && (ed.inPlace || v.Size() < viewBuffer):
		// A copy, so that the value does not stay in its old slot, nor a small one keep the view's whole buffer alive.
		v = v.Fork()
		e.point(ed.code, e.db.boxes.add(v, true), v, e.Deadline())
	default:
		if ed.view != nil {
			*ed.view = view{value: v.Type().New().(datatypes.Packer)}
		}
		ed.view, ed.boxed = nil, true
		e.point(ed.code, e.db.boxes.add(v, true), v, e.Deadline())
	}
	if existed {
		return Kept
	}
	return Created
}

// reshelve stores a value of n elements that is on a shelf, and reports false if it is not or cannot stay on one.
func (ed *edit) reshelve(n int) bool {
	e := &ed.entry
	if ed.view == nil || !e.db.boxes.get(e.box()).shelved() {
		return false
	}
	if packed, ok := ed.view.value.Packed(); !ok || !e.db.boxes.reshelve(e.box(), packed) {
		return false
	}
	if e.db.noteHoles(); e.lengthClass() != lengthClass(n) {
		e.point(ed.code, e.box(), ed.value, e.Deadline())
	}
	return true
}

// settle brings the accounts and the entry up to date with a boxed value of n elements.
func (ed *edit) settle(n int) {
	e := &ed.entry
	box := e.box()
	e.db.boxes.measure(box)
	// An edit changes nothing else in the entry.
	if _, fields := nextFieldDeadline(ed.value); fields || e.Record[0]&flagFields != 0 || e.lengthClass() != lengthClass(n) {
		e.point(ed.code, box, ed.value, e.Deadline())
	}
}

// Release ends a command: the values that it looked at are no longer valid.
func (s *Keyspace) Release() {
	if s.views.taken > 0 {
		s.views.release()
	}
	if len(s.edits) > 0 {
		s.endEdits()
	}
}

func (s *Keyspace) endEdits() {
	for i := range s.edits {
		ed := &s.edits[i]
		if ed.boxed && !ed.clean {
			ed.entry.refresh()
			ed.settle(ed.value.Len())
		} else if ed.inPlace {
			if !ed.clean {
				ed.commit()
			}
			ed.view.value.Unpack(nil) // it may have become large
		}
		*ed = edit{}
	}
	if s.edits = s.edits[:0]; s.edited.covers > 0 {
		s.edits, s.edited = nil, editIndex{}
	}
}
