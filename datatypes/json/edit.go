package json

import (
	"bytes"
	"slices"
	"strconv"
)

// A Location leads from a document's root to one of its values. The empty Location is the root's.
//
// The methods that change a document go by each step's Index, so their Location must have been found, or passed
// to Locate, since anything on its way was added, moved or removed. The values that they are given must be from
// elsewhere, and must not make the document deeper than MaxDepth.
type Location []Step

// A Step leads from a container to one of its items.
type Step struct {
	Key   []byte // nil for an element of an array
	Index int    // the item's position in its container
}

// Number returns an element's index, or the one that a member's key spells.
func (s Step) Number() (index uint64, ok bool) {
	if s.Key == nil {
		return uint64(s.Index), true
	}
	digits := bytes.TrimPrefix(s.Key, []byte("+"))
	if len(digits) == 0 || len(digits) > 64 || slices.ContainsFunc(digits, func(b byte) bool { return b-'0' > 9 }) {
		return 0, false
	}
	index, err := strconv.ParseUint(string(digits), 10, 64)
	return index, err == nil
}

// room is the size of the stack buffers in which values are encoded. Larger values make garbage.
const room = 256

// Locate returns the value at a location, or a Missing one, and brings the location's positions up to date.
// As in Redis, an index and the key that spells it stand for each other where a container has changed its kind.
func (d *Document) Locate(at Location) Value {
	v := d.Root()
	for i := range at {
		step := &at[i]
		if v.Kind() == Object {
			if step.Key == nil {
				step.Key = strconv.AppendInt(nil, int64(step.Index), 10)
			}
			v, step.Index = v.Member(step.Key)
			continue
		}
		index, ok := step.Number()
		if !ok || v.Kind() != Array || index >= uint64(v.Len()) {
			return Value{}
		}
		*step, v = Step{Index: int(index)}, v.At(int(index))
	}
	return v
}

// At returns the value at a location that is up to date.
func (d *Document) At(at Location) Value {
	v := d.Root()
	for _, step := range at {
		v = v.At(step.Index)
	}
	return v
}

// Parent is the location of the container. The root has none.
func (at Location) Parent() Location { return at[:len(at)-1] }

// Set replaces the value at a location. It also gives the zero Document its root.
func (d *Document) Set(at Location, v Value) { d.replace(at, v, false) }

// SetNumber is Set for the result of arithmetic. A typed array of one element keeps its form if that holds n.
func (d *Document) SetNumber(at Location, n Number) {
	var buffer [16]byte
	d.replace(at, Value{encoded: Mixed.Append(buffer[:0], n)}, true)
}

func (d *Document) replace(at Location, v Value, keepForm bool) {
	var buffer [room]byte
	if len(at) == 0 {
		d.parts = nil
		d.setRoot(d.appendValue(buffer[:0], Mixed, v))
		return
	}
	var s site
	container, i := d.findSite(&s, at.Parent()), at[len(at)-1].Index
	form := container.Form()
	if container.Kind() == Object {
		form = keyed
	} else if form.IsTyped() && (!keepForm || !form.Holds(v.Number())) {
		form = form.withValue(container.Len()-1, v)
	}
	d.release(container, i, 1)
	d.splice(&s, at.Parent(), change{at: i, removed: 1, added: 1, items: run{d.appendValue(buffer[:0], form, v), form}, keepsKey: form == keyed})
}

// setRoot copies an encoded value.
func (d *Document) setRoot(encoded []byte) {
	d.root = append(d.root[:0], encoded...)
	d.fitRoot()
}

// fitRoot moves the root out of a far larger buffer, such as Unpack's, which a document with parts would keep for good.
func (d *Document) fitRoot() {
	if d.parts != nil && cap(d.root) > 2*len(d.root)+room {
		d.root = slices.Clone(d.root)
	}
}

// release removes the parts beneath some items of a container, up to n of them from item i on.
// It stops at the end of a page, and returns how many items that was.
func (d *Document) release(container Value, i, n int) int {
	if d.parts == nil {
		return n
	}
	page, from, left := container.seek(i)
	n = min(n, left)
	d.parts.release(run{page.data[from:page.skip(from, n)], page.form})
	return n
}

// Insert puts values into the array at a location, before element i.
func (d *Document) Insert(at Location, i int, values []Value) {
	var s site
	array := d.findSite(&s, at)
	form, count := array.Form(), array.Len()
	for k, v := range values {
		form = form.withValue(count+k, v)
	}
	var buffer [room]byte
	items := buffer[:0]
	for _, v := range values {
		items = d.appendValue(items, form, v)
	}
	d.splice(&s, at, change{at: i, added: len(values), items: run{items, form}})
}

// Cut removes n elements from the array at a location, from element i on.
func (d *Document) Cut(at Location, i, n int) {
	for n > 0 {
		var s site
		removed := d.release(d.findSite(&s, at), i, n)
		d.splice(&s, at, change{at: i, removed: removed})
		n -= removed
	}
}

// Add puts a member at the end of the object at a location, which must not have that key.
func (d *Document) Add(at Location, key []byte, v Value) {
	var buffer [room]byte
	member := d.appendValue(appendKey(buffer[:0], key), keyed, v)
	var s site
	d.splice(&s, at, change{at: d.findSite(&s, at).Len(), added: 1, items: run{member, keyed}})
	if d.parts == nil {
		return
	}
	if object := d.At(at); object.tag() == tagLargeObject {
		d.parts.edit(object.partNumber(), func(p *part) { p.indexLast(key) })
	}
}

// Remove takes a value out of its container. As in Redis, an object's last member moves into the place of a removed one.
func (d *Document) Remove(at Location) {
	var s site
	container, i := d.findSite(&s, at.Parent()), at[len(at)-1].Index
	if container.tag() == tagLargeObject {
		d.parts.edit(container.partNumber(), func(p *part) { p.unindex(i) })
	}
	d.release(container, i, 1)
	last := container.Len() - 1
	if container.Kind() == Array || i == last {
		d.splice(&s, at.Parent(), change{at: i, removed: 1})
		return
	}
	moved := container.ItemsFrom(last)
	moved.Next()
	var buffer [room]byte
	member := append(appendKey(buffer[:0], moved.Key), moved.Value.encoded...)
	d.splice(&s, at.Parent(), change{at: last, removed: 1})
	d.findSite(&s, at.Parent())
	d.splice(&s, at.Parent(), change{at: i, removed: 1, added: 1, items: run{member, keyed}})
}

// Clear empties the container at a location. An array keeps its form.
func (d *Document) Clear(at Location) {
	form := keyed
	if container := d.At(at); container.Kind() == Array {
		form = container.Form()
	}
	var empty [containerHeader]byte
	putHeader(empty[:], form, 0)
	d.Set(at, Value{encoded: empty[:]})
}

// AppendText lengthens the string at a location.
func (d *Document) AppendText(at Location, text []byte) {
	v := d.At(at)
	if v.tag() == tagLongString {
		d.parts.edit(v.partNumber(), func(p *part) { p.appendText(text) })
		return
	}
	var joined, buffer [room]byte
	encoded := d.appendString(buffer[:0], append(append(joined[:0], v.Text()...), text...))
	if len(at) == 0 {
		d.setRoot(encoded)
	} else {
		d.Set(at, Value{encoded: encoded}) // with no store, so a reference to d's new part is not copied
	}
}

// Merge applies a patch, as RFC 7386 defines one, to the value at a location.
func (d *Document) Merge(at Location, patch Value) {
	if patch.Kind() != Object {
		d.Set(at, patch)
		return
	}
	var steps [8]Step
	d.mergeObject(append(steps[:0], at...), patch)
}

var emptyObject = [containerHeader]byte{byte(tagObject), containerHeader - stringHeader}

func (d *Document) mergeObject(at Location, patch Value) {
	empty := Value{encoded: emptyObject[:]}
	if d.At(at).Kind() != Object {
		d.Set(at, empty)
	}
	at = append(at, Step{})
	for members := patch.Items(); members.Next(); {
		object, v := d.At(at.Parent()), members.Value
		_, i := object.Member(members.Key)
		at[len(at)-1].Index = i
		switch kind := v.Kind(); {
		case kind == Null && i < 0:
		case kind == Null:
			d.Remove(at)
		case kind == Object:
			if i < 0 {
				at[len(at)-1].Index = object.Len()
				d.Add(at.Parent(), members.Key, empty)
			}
			d.mergeObject(at, v)
		case i < 0:
			d.Add(at.Parent(), members.Key, v)
		default:
			d.Set(at, v)
		}
	}
}
