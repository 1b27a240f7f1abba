package keyspace

import (
	"encoding/binary"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/arena"
	"github.com/understudy-db/understudy/datatypes/table"
)

// MaxInline is the most packed bytes that stay in a key's entry, where each change copies them twice.
const MaxInline = 896

// An Entry is a key that has been looked up, found or not, and the handle for
// changing it. It stays usable while other keys change, until Release. But any such change may
// move it, so finish writing to the bytes from EditString or BlankString before changing another key.
type Entry struct {
	Record
	Key []byte

	db      *DB
	pos     table.Pos
	version uint64
}

// Find points e at key, which it keeps a reference to.
func (db *DB) Find(e *Entry, key []byte) {
	e.Key, e.db, e.version = key, db, db.version
	if e.pos, e.Record = db.table.FindAt(db.hint(), key); e.Found() && e.boxed() {
		db.lastBoxed = e.pos
	}
}

// Record looks a key up only to read it.
func (db *DB) Record(key []byte) Record {
	_, r := db.table.Find(key)
	return r
}

// refresh follows the key to wherever changes to others have moved it.
func (e *Entry) refresh() {
	if e.version != e.db.version {
		e.db.Find(e, e.Key)
	}
}

// Value is the collection at an existing key, to read until this key changes or Release.
func (e *Entry) Value() datatypes.Value {
	s := e.db.space
	if e.boxed() {
		if box := e.db.boxes.get(e.box()); !box.shelved() {
			s.prefetchMembers(e.Key, box.value, e.db.boxes.owns(e.box()))
			return box.value
		}
		if ed := s.editOf(e.db, e.Key); ed != nil && ed.inPlace { // the slot may be half changed
			return ed.value
		}
	}
	return e.db.value(e.Record, &s.views)
}

// Item is the value at an existing key, valid as Value is. To Put it elsewhere, either
// Delete this key or call Share first.
func (e *Entry) Item() Item {
	e.refresh()
	it := e.db.item(e.Record, &e.db.space.views)
	if it.Stamp = e.Stamp(); e.boxed() {
		it.Value = e.Value()
	}
	return it
}

// Share freezes the value at an existing key in O(1), so that another key may hold it too.
func (e *Entry) Share() {
	if e.refresh(); e.boxed() {
		arena.SetOwned(&e.db.boxes.all, e.box(), false)
	}
}

// Size is the number of bytes that an existing key and its value take.
func (e *Entry) Size() int {
	const slotAndHeader = 16
	size := slotAndHeader + len(e.Key) + len(e.Record)
	if e.boxed() {
		size += e.db.boxes.get(e.box()).size
	}
	return size
}

// Encoding is what OBJECT ENCODING reports for an existing key.
func (e *Entry) Encoding() string {
	const embeddable = 41 // Redis embeds a value that fits a cache line with its key
	if !e.isString() {
		return e.Value().Encoding()
	}
	if _, ok := datatypes.ParseInt(e.Bytes()); ok && Form(e.code()) == Plain {
		return "int"
	}
	if Form(e.code()) != Edited && len(e.Key)+len(e.Bytes()) <= embeddable {
		return "embstr"
	}
	return "raw"
}

// Stamp is the access stamp of an existing key.
func (e *Entry) Stamp() uint32 {
	e.refresh()
	return e.db.stamp(e.pos, e.Record)
}

// SetStamp records an access to an existing key. It copies nothing that a snapshot shares.
func (e *Entry) SetStamp(stamp uint32) {
	e.refresh()
	e.db.table.SetHead(e.pos, uint32(e.Record[0])|stamp<<stampShift)
}

// index files the entry's page under its first deadline, its fields' included.
func (e *Entry) index() {
	if at := e.db.soonestIn(e.Record); at != never {
		e.db.index(e.pos.Page(), at)
	}
}

func (e *Entry) resize(n, keep int) {
	e.Record = e.db.table.Resize(&e.pos, e.Key, n, keep)
	e.db.version++
	e.version = e.db.version
}

// Lend keeps the bytes of the string at the key unchanged until Return. It must have just been found, and be at least 4 KB long.
func (e *Entry) Lend() *table.Loans { return e.db.table.Lend(e.pos) }

// write gives the key new flags and a payload of n bytes, to be written to, that starts with keep of the old ones.
func (e *Entry) write(flags, class byte, n, keep int, deadline int64) []byte {
	if e.refresh(); e.pos.Large() {
		e.db.table.Reclaim(e.pos)
	}
	return e.reframe(flags, class, n, keep, deadline)
}

// reframe is write for a fresh entry whose payload is not lent, or is kept whole and left alone.
func (e *Entry) reframe(flags, class byte, n, keep int, deadline int64) []byte {
	db := e.db
	if deadline != 0 {
		flags |= flagDeadline
	}
	size := recordHeader + n + deadlineBytes*int(flags&flagDeadline)
	if size == len(e.Record) && flags == e.Record[0] && (e.isString() || class == e.lengthClass()) {
		// The usual overwrite, which changes no count.
		db.due += float64(deadline - e.Deadline())
		if !db.table.Writable(e.pos) {
			e.resize(size, recordHeader+keep)
		}
	} else {
		db.compact()
		e.refresh()
		stamp := db.space.Stamp
		if e.Found() {
			stamp = e.Stamp()
			db.count(e.Record[0], e.lengthClass(), e.Deadline(), -1)
		}
		db.count(flags, class, deadline, +1)
		if size != len(e.Record) || !db.table.Writable(e.pos) {
			e.resize(size, recordHeader+keep)
		}
		binary.LittleEndian.PutUint32(e.Record, uint32(flags)|stamp<<stampShift)
	}
	if deadline != 0 {
		binary.LittleEndian.PutUint64(e.Record[recordHeader+n:], uint64(deadline))
		db.index(e.pos.Page(), deadline)
	}
	return e.Record[recordHeader : recordHeader+n : recordHeader+n]
}

func (db *DB) count(flags, class byte, deadline int64, by int) {
	db.histogram(flags)[class] += int32(by)
	if deadline != 0 {
		db.due += float64(by) * float64(deadline)
		if db.expiring += by; db.expiring == 0 {
			db.due = 0
		}
	}
	if flags&flagFields != 0 {
		db.withField += by
	}
}

// vacate drops any open edit of the key, and lets go of the collection at the key, if there is one.
func (e *Entry) vacate() {
	if len(e.db.space.edits) > 0 {
		e.db.space.abandon(e.db, e.Key)
	}
	e.refresh()
	e.unbox()
}

func (e *Entry) unbox() {
	if e.Found() && e.boxed() {
		e.db.boxes.remove(e.box())
		e.db.noteHoles()
	}
}

// SetString makes the key a string with the given deadline, whatever it was before.
func (e *Entry) SetString(value []byte, form Form, deadline int64) {
	e.vacate()
	copy(e.write(code(form).flags(), lengthClass(len(value)), len(value), 0, deadline), value)
}

// BlankString makes the key an edited string of n bytes with no deadline, whatever it was before.
// It returns the bytes, all of which the caller must fill. Other keys' strings stay readable.
func (e *Entry) BlankString(n int) []byte {
	e.vacate()
	return e.write(code(Edited).flags(), lengthClass(n), n, 0, 0)
}

// EditString resizes the string at the key, or makes one, and returns it to be
// written to. New bytes are zero. It costs O(growth), amortised.
func (e *Entry) EditString(n int) []byte {
	e.refresh()
	keep := min(n, len(e.Bytes()))
	b := e.write(code(Edited).flags(), lengthClass(n), n, keep, e.Deadline())
	clear(b[keep:])
	return b
}

// EditCost is about how many bytes EditString(n) would allocate, and whether the old ones would stay in use.
func (e *Entry) EditCost(n int) (bytes int, shared bool) {
	e.refresh()
	old := len(e.Bytes())
	if !e.Found() || !e.pos.Large() {
		return max(0, n-old), false
	}
	switch room := e.db.table.Room(e.pos); {
	case len(e.Record)+n-old <= room:
		return 0, false
	case n > old:
		return n + n/4, room == 0
	}
	return n, true
}

// Put stores an item at the key, whatever it was before. A collection must not be empty, unless its type is KeepEmpty.
func (e *Entry) Put(it Item) {
	if it.Value == nil {
		e.SetString(it.Bytes, it.Form, it.Deadline)
		return
	}
	code := e.db.types.codeOf(it.Value.Type())
	e.vacate()
	if packer, ok := it.Value.(datatypes.Packer); !ok || !e.pack(code, packer, it.Deadline) {
		e.point(code, e.db.boxes.add(it.Value, !it.Shared), it.Value, it.Deadline)
	}
}

// pack stores the bytes of v in the entry itself or on a shelf, if it is small enough.
func (e *Entry) pack(code code, v datatypes.Packer, deadline int64) bool {
	packed, ok := v.Packed()
	if !ok || len(packed) > MaxPacked {
		return false
	}
	if len(packed) > MaxInline {
		e.point(code, e.db.boxes.shelve(packed), v, deadline)
		return true
	}
	class := lengthClass(v.Len())
	payload := e.write(code.flags(), class, 1+len(packed), 0, deadline)
	payload[0] = class
	copy(payload[1:], packed)
	return true
}

// point makes the entry refer to box, which holds v.
func (e *Entry) point(code code, box uint32, v datatypes.Value, deadline int64) {
	flags, class := code.flags()|flagBoxed, lengthClass(v.Len())
	fieldDeadline, fields := nextFieldDeadline(v)
	if fields {
		flags |= flagFields
	}
	if !e.Found() || e.Record[0]&^flagDeadline != flags || e.lengthClass() != class || e.box() != box || e.Deadline() != deadline {
		payload := e.write(flags, class, 5, 0, deadline)
		payload[0] = class
		binary.LittleEndian.PutUint32(payload[1:], box)
	}
	if fields {
		e.db.index(e.pos.Page(), fieldDeadline)
	}
}

// MoveTo gives another key the value at this existing one, with its deadline and stamp, and removes this one.
// It does not copy a long string.
func (e *Entry) MoveTo(to *Entry, item Item) {
	if e.refresh(); item.Value != nil || !e.pos.Large() || len(item.Bytes) <= MaxInline {
		to.Put(item)
		to.SetStamp(item.Stamp)
		e.Delete()
		return
	}
	to.Delete()
	e.refresh()
	e.db.count(e.Record[0], e.lengthClass(), e.Deadline(), -1)
	to.db.count(e.Record[0], e.lengthClass(), e.Deadline(), +1)
	e.db.table.Move(e.pos, to.db.table, to.Key)
	e.db.version++
	to.db.version++
	e.db.compact()
	e.Record, e.pos = nil, table.Pos{}
	to.refresh()
	to.index()
}

// SetDeadline changes an existing key's deadline; 0 removes it.
func (e *Entry) SetDeadline(deadline int64) {
	e.refresh()
	n := len(e.Bytes())
	e.reframe(e.Record[0]&^flagDeadline, e.lengthClass(), n, n, deadline)
	if e.Record[0]&flagFields != 0 {
		e.index()
	}
}

// Delete removes the key, and reports whether it existed.
func (e *Entry) Delete() bool {
	e.vacate()
	return e.remove()
}

func (e *Entry) remove() bool {
	if !e.Found() {
		return false
	}
	db := e.db
	db.count(e.Record[0], e.lengthClass(), e.Deadline(), -1)
	db.table.Remove(e.pos)
	db.version++
	db.compact()
	e.Record, e.pos = nil, table.Pos{}
	return true
}

func (db *DB) compact() {
	compacted := db.table.Compact(func(from, to table.Pos) {
		// The old page's bound will do. The entry's own deadlines cannot be read if it is being overwritten and has lost its box.
		if _, r := db.table.At(to); r[0]&(flagDeadline|flagFields) != 0 {
			if at := db.bounds.get(from.Page()); at != never {
				db.index(to.Page(), at)
			}
		}
	})
	if compacted {
		db.version++
	}
}
