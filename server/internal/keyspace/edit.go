package keyspace

import (
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/array"
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/datatypes/list"
	"github.com/understudy-db/understudy/datatypes/set"
	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/datatypes/table"
	"github.com/understudy-db/understudy/datatypes/zset"
)

// An edit is a collection that the running command is changing. A boxed one
// changes in place. An inline or new one changes in a view's buffer, and reaches
// the table only through Commit.
type edit struct {
	entry Entry
	value datatypes.Value
	view  *view // set while value is a view's
	boxed bool
	clean bool // committed since it was last handed out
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
// the given kind if the key is missing. Asking twice gives the same value.
func (e *Entry) Edit(kind datatypes.Kind) datatypes.Value {
	s := e.db.space
	if ed := s.editOf(e.db, e.Key); ed != nil {
		ed.clean = false
		return ed.value
	}
	n := len(s.edits)
	if n-s.edited.covers == scannedEdits {
		s.edited.extend(s.edits)
	}
	s.edits = slices.Grow(s.edits, 1)[:n+1]
	ed := &s.edits[n]
	ed.entry = *e
	switch {
	case e.Found() && e.boxed():
		ed.value, ed.boxed = e.db.boxes.own(e.box()), true
		s.reach(e.Key, ed.value, true)
	case packs(kind):
		ed.view = s.views.take(kind)
		ed.view.load(e.Record)
		ed.value = ed.view.value
	default:
		ed.value = newValue(kind)
	}
	return ed.value
}

func (s *Keyspace) editOf(db *DB, key []byte) *edit {
	for i := len(s.edits) - 1; i >= s.edited.covers; i-- {
		if ed := &s.edits[i]; ed.entry.db == db && table.SameKey(ed.entry.Key, key) {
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

// scannedEdits is the most edits that are searched one by one. Few commands open more.
const scannedEdits = 8

// An editIndex finds the older edits of a command that has opened many. Some may have been abandoned since.
type editIndex struct {
	places map[editKey]int
	covers int // so many of the first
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

//go:noinline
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
	if existed && e.boxed() {
		e.db.boxes.remove(e.box())
	}
	ed.boxed = false
	switch {
	case n == 0 && v.Kind() != datatypes.KindStream:
		if e.remove() {
			return Emptied
		}
		return Kept
	case ed.view != nil && e.pack(ed.view.value, e.Deadline()):
	case ed.view != nil && v.Size() < viewBuffer:
		// A copy, so that a small value does not keep the view's whole buffer alive.
		v = v.Fork()
		e.point(e.db.boxes.add(v, true), v, e.Deadline())
	default:
		if ed.view != nil {
			*ed.view = view{value: newValue(v.Kind()).(datatypes.Packer)}
		}
		ed.view, ed.boxed = nil, true
		e.point(e.db.boxes.add(v, true), v, e.Deadline())
	}
	if existed {
		return Kept
	}
	return Created
}

// settle brings the accounts and the entry up to date with a boxed value of n elements.
func (ed *edit) settle(n int) {
	e := &ed.entry
	box := e.box()
	// Only a hash has more in its entry than its length class that an edit can change.
	if e.db.boxes.measure(box); e.Kind() == datatypes.KindHash || e.lengthClass() != lengthClass(n) {
		e.point(box, ed.value, e.Deadline())
	}
}

// Release ends a command: the values that it looked at are no longer valid.
func (s *Keyspace) Release() {
	if s.views.lent > 0 {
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
		}
		*ed = edit{}
	}
	if s.edits = s.edits[:0]; s.edited.covers > 0 {
		s.edits, s.edited = nil, editIndex{}
	}
}

// viewBuffer is the room in which an inline collection can grow without allocating.
const (
	viewBuffer = 4096
	keptViews  = 8
)

// A view lends an object to an inline collection for the length of a command.
type view struct {
	value  datatypes.Packer
	buffer []byte
}

func (v *view) load(r Record) {
	v.buffer = slices.Grow(v.buffer[:0], viewBuffer)
	if r.Found() {
		v.buffer = append(v.buffer, r.Bytes()[1:]...)
	}
	v.value.Unpack(v.buffer)
}

type views struct {
	all  [datatypes.KindHash + 1][]*view
	used [datatypes.KindHash + 1]int32
	lent int
}

func (p *views) take(kind datatypes.Kind) *view {
	if int(p.used[kind]) == len(p.all[kind]) {
		p.all[kind] = append(p.all[kind], &view{value: newValue(kind).(datatypes.Packer)})
	}
	p.used[kind]++
	p.lent++
	return p.all[kind][p.used[kind]-1]
}

func (p *views) release() {
	if p.lent > keptViews {
		for kind, all := range p.all {
			p.all[kind] = slices.Clone(all[:min(len(all), keptViews)])
		}
	}
	clear(p.used[:])
	p.lent = 0
}

func packs(kind datatypes.Kind) bool { return kind <= datatypes.KindHash }

func newValue(kind datatypes.Kind) datatypes.Value {
	switch kind {
	case datatypes.KindList:
		return new(list.List)
	case datatypes.KindSet:
		return new(set.Set)
	case datatypes.KindSortedSet:
		return new(zset.Set)
	case datatypes.KindHash:
		return new(hash.Hash)
	case datatypes.KindStream:
		return new(stream.Stream)
	}
	return new(array.Array)
}
