package keyspace

import (
	"encoding/binary"

	"github.com/understudy-db/understudy/datatypes"
)

// A Record is the stored form of a value, or nil for a missing key: a byte of
// flags, three of access stamp, the payload, and eight of deadline if it has one.
// The stamp may be out of date; see table.Table.NewHead.
// A string's payload is itself. A collection's is its length class, and then its
// packed bytes or the index of its box.
type Record []byte

const (
	kindMask      = 7
	flagDeadline  = 1 << 3
	flagBoxed     = 1 << 4
	flagFields    = 1 << 5 // a hash with field deadlines
	stampShift    = 8
	formShift     = 6
	recordHeader  = 4
	deadlineBytes = 8

	// MaxStamp is the largest access stamp.
	MaxStamp = 1<<24 - 1
)

// A Form records how a string was made, which decides the encoding that Redis reports.
type Form uint8

// The forms.
const (
	Plain   Form = iota // set whole
	Spelled             // the result of float arithmetic, so never "int"
	Edited              // changed in place, so always "raw"
)

// Found reports whether the key exists.
func (r Record) Found() bool { return r != nil }

// Kind is the value's type, or KindNone.
func (r Record) Kind() datatypes.Kind {
	if r == nil {
		return datatypes.KindNone
	}
	return datatypes.Kind(r[0] & kindMask)
}

// Deadline is the key's last unix millisecond, or 0 if it has none.
func (r Record) Deadline() int64 {
	if r == nil || r[0]&flagDeadline == 0 {
		return 0
	}
	return int64(binary.LittleEndian.Uint64(r[len(r)-deadlineBytes:]))
}

// Expired reports whether the deadline is before cutoff.
func (r Record) Expired(cutoff int64) bool {
	deadline := r.Deadline()
	return deadline != 0 && deadline < cutoff
}

// Bytes is a string's value, or nil for a missing key. It must not be written to,
// and is valid until this key next changes.
func (r Record) Bytes() []byte {
	if r == nil {
		return nil
	}
	end := len(r) - int(r[0]&flagDeadline) // the flag's value is the deadline's size
	return r[recordHeader:end:end]
}

func (r Record) form() Form  { return Form(r[0] >> formShift) }
func (r Record) boxed() bool { return r[0]&flagBoxed != 0 }
func (r Record) box() uint32 { return binary.LittleEndian.Uint32(r[recordHeader+1:]) }

func (r Record) lengthClass() byte {
	if r.Kind() == datatypes.KindString {
		return lengthClass(len(r.Bytes()))
	}
	return r[recordHeader]
}

// An Item is a value apart from any key, as it is copied, moved, saved and loaded.
type Item struct {
	Bytes    []byte          // a string
	Value    datatypes.Value // or, if not nil, a collection
	Deadline int64           // unix ms, or 0
	Stamp    uint32          // only from Entry.Item; Put does not read it
	Form     Form
	Shared   bool // Value is frozen; otherwise Put takes it over
}

// Kind is the item's type.
func (it *Item) Kind() datatypes.Kind {
	if it.Value == nil {
		return datatypes.KindString
	}
	return it.Value.Kind()
}

func (c *contents) item(r Record, views *views) Item {
	it := Item{Deadline: r.Deadline(), Form: r.form()}
	if r.Kind() == datatypes.KindString {
		it.Bytes = r.Bytes()
		return it
	}
	it.Value = c.value(r, views)
	it.Shared = r.boxed() && !c.boxes.owns(r.box())
	return it
}

func (c *contents) value(r Record, views *views) datatypes.Value {
	if r.boxed() {
		return c.boxes.get(r.box()).value
	}
	v := views.take(r.Kind())
	v.value.Unpack(r.Bytes()[1:])
	return v.value
}
