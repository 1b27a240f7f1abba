package datatypes

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/google/btree"
)

// fieldDeadlines holds a hash's deadlines, in Unix milliseconds.
//
// A small hash keeps the fields that have one first, soonest first, as Redis's
// listpackex does; clients see that order. A table has two indexes instead.
type fieldDeadlines struct {
	leading []int64 // of a small hash's first fields

	byField *Table
	byTime  *btree.BTreeG[fieldDeadline]
	probe   []byte // the field being looked for in byTime
}

type fieldDeadline struct {
	at    int64
	field string
}

func (a fieldDeadline) before(b fieldDeadline) bool {
	return a.at < b.at || a.at == b.at && a.field < b.field
}

func (d *fieldDeadlines) size() int {
	switch {
	case d == nil:
		return 0
	case d.byField != nil:
		return 2*d.byField.Size() + 16*d.byField.Len()
	}
	return 8 * len(d.leading)
}

func (d *fieldDeadlines) fork() *fieldDeadlines {
	switch {
	case d == nil:
		return nil
	case d.byField != nil:
		tree := *d.byTime // Clone writes to its receiver, which is frozen
		return &fieldDeadlines{byField: d.byField.Fork(), byTime: tree.Clone()}
	}
	return &fieldDeadlines{leading: slices.Clone(d.leading)}
}

// forget drops the deadline, if any, of a small hash's field i, and reports whether there was one.
func (d *fieldDeadlines) forget(i int) bool {
	if d == nil || i < 0 || i >= len(d.leading) {
		return false
	}
	d.leading = slices.Delete(d.leading, i, i+1)
	return true
}

// unindex takes a field out of byTime, and returns the item that was there.
func (d *fieldDeadlines) unindex(field []byte, at int64) fieldDeadline {
	d.probe = append(d.probe[:0], field...)
	item, _ := d.byTime.Delete(fieldDeadline{at, unsafe.String(unsafe.SliceData(d.probe), len(field))}) // the tree does not keep it
	return item
}

// AllowDeadlines gives the hash the form that can hold deadlines. Redis does that
// for a command that might set one, even if it then sets none.
func (h *Hash) AllowDeadlines() {
	if h.deadlines != nil {
		return
	}
	h.deadlines = new(fieldDeadlines)
	if h.table != nil {
		// Fields often arrive in the hash's own order, and would crowd into one corner of a table with its seed.
		h.deadlines.byField = NewTable(bits.Reverse64(^h.table.seed))
		h.deadlines.byTime = btree.NewG(16, fieldDeadline.before)
	}
}

// Deadline returns field's deadline, if it has one.
func (h *Hash) Deadline(field []byte) (int64, bool) {
	switch d := h.deadlines; {
	case d == nil:
	case h.table != nil:
		if b, ok := d.byField.Get(field); ok {
			return int64(binary.LittleEndian.Uint64(b)), true
		}
	default:
		if _, i := h.small.find(field, 2); i >= 0 && i < len(d.leading) {
			return d.leading[i], true
		}
	}
	return 0, false
}

// SetDeadline gives a deadline to field, which must exist.
func (h *Hash) SetDeadline(field []byte, at int64) {
	h.AllowDeadlines()
	d := h.deadlines
	if h.table != nil {
		p, old := d.byField.Find(field)
		var item fieldDeadline
		if p.Found() {
			item = d.unindex(field, int64(binary.LittleEndian.Uint64(old)))
		} else {
			item.field = string(field)
		}
		binary.LittleEndian.PutUint64(d.byField.Resize(&p, field, 8, 0), uint64(at))
		d.byTime.ReplaceOrInsert(fieldDeadline{at, item.field})
		return
	}
	from, i := h.small.find(field, 2)
	d.forget(i)
	i, _ = slices.BinarySearch(d.leading, at)
	d.leading = slices.Insert(d.leading, i, at)
	h.moveField(from, i)
}

// LoadDeadlines gives fields their deadlines, in a hash that has none, and takes the slice over.
// Equal ones keep the order given. It costs O(n) if a small hash is in order already, as a saved one is.
func (h *Hash) LoadDeadlines(fields [][]byte, deadlines []int64) {
	h.AllowDeadlines()
	inPlace := 0
	for field := range h.small.pairs() {
		if inPlace == len(fields) || string(field) != string(fields[inPlace]) {
			break
		}
		inPlace++
	}
	if h.table == nil && inPlace == len(fields) && slices.IsSorted(deadlines) {
		h.deadlines.leading = deadlines
		return
	}
	for i, field := range slices.Backward(fields) { // each goes before its equals
		h.SetDeadline(field, deadlines[i])
	}
}

// Persist removes field's deadline, and reports whether it had one.
func (h *Hash) Persist(field []byte) bool {
	d := h.deadlines
	if d == nil {
		return false
	}
	if h.table != nil {
		at, ok := h.Deadline(field)
		if ok {
			d.unindex(field, at)
			d.byField.Delete(field)
		}
		return ok
	}
	from, i := h.small.find(field, 2)
	if !d.forget(i) {
		return false
	}
	h.moveField(from, h.Len()-1)
	return true
}

// moveField makes the field after from the small hash's field i.
func (h *Hash) moveField(from position, i int) {
	field, at := h.small.next(from)
	value, _ := h.small.next(at)
	var room [128]byte
	both := append(append(room[:0], field...), value...)
	h.small.splice(from, 2)
	h.small.splice(h.small.seek(2*i), 0, both[:len(field)], both[len(field):])
}

// NextDeadline returns the soonest deadline of any field.
func (h *Hash) NextDeadline() (int64, bool) {
	switch d := h.deadlines; {
	case d == nil:
	case h.table != nil:
		first, ok := d.byTime.Min()
		return first.at, ok
	case len(d.leading) > 0:
		return d.leading[0], true
	}
	return 0, false
}

// ExpireFields removes the fields whose deadline is before now, soonest first, and
// returns their number. It shows each to expired, which must not keep it or use the hash.
func (h *Hash) ExpireFields(now int64, expired func(field []byte)) int {
	d := h.deadlines
	if d == nil {
		return 0
	}
	if h.table == nil {
		n, _ := slices.BinarySearch(d.leading, now)
		at := h.small.start()
		for range n {
			field, after := h.small.next(at)
			expired(field)
			_, at = h.small.next(after)
		}
		h.small.splice(h.small.start(), 2*n)
		d.leading = slices.Delete(d.leading, 0, n)
		return n
	}
	var field []byte
	for n := 0; ; n++ {
		first, ok := d.byTime.Min()
		if !ok || first.at >= now {
			return n
		}
		field = append(field[:0], first.field...)
		expired(field)
		h.Delete(field)
	}
}
