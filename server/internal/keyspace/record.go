package keyspace

import (
	"encoding/binary"

	"github.com/understudy-db/understudy/datatypes"
)

// A Record is the stored form of a value, or nil for a missing key: a byte of
// flags and code, three of access stamp, the payload, and eight of deadline if it has one.
// The stamp may be out of date; see table.Table.NewHead.
// A string's payload is itself. A collection's is its length class, and then its
// packed bytes or the index of its box.
type Record []byte

const (
	flagDeadline  = 1 << 0
	flagBoxed     = 1 << 1
	flagFields    = 1 << 2 // some of its fields have deadlines
	codeShift     = 3
	stampShift    = 8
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
	end := len(r) - deadlineBytes*int(r[0]&flagDeadline)
	return r[recordHeader:end:end]
}

func (r Record) code() code     { return code(r[0] >> codeShift) }
func (r Record) isString() bool { return r.code() < firstType }
func (r Record) boxed() bool    { return r[0]&flagBoxed != 0 }
func (r Record) box() uint32    { return binary.LittleEndian.Uint32(r[recordHeader+1:]) }

func (r Record) lengthClass() byte {
	if r.isString() {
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

// Type is the item's type.
func (it *Item) Type() *datatypes.Type {
	if it.Value == nil {
		return datatypes.String
	}
	return it.Value.Type()
}

func (c *contents) item(r Record, views *views) Item {
	it := Item{Deadline: r.Deadline()}
	if r.isString() {
		it.Bytes, it.Form = r.Bytes(), Form(r.code())
		return it
	}
	it.Value = c.value(r, views)
	it.Shared = r.boxed() && !c.boxes.get(r.box()).shelved() && !c.boxes.owns(r.box())
	return it
}

func (c *contents) value(r Record, views *views) datatypes.Value {
	packed := r.Bytes()[1:]
	if r.boxed() {
		box := c.boxes.get(r.box())
		if !box.shelved() {
			return box.value
		}
		packed = c.boxes.shelves.bytes(box.slot)
	}
	v := views.take(c.types, r.code())
	v.value.Unpack(packed)
	return v.value
}
