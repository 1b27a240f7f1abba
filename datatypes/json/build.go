package json

import (
	"math"
	"slices"
)

// A Builder makes values piece by piece, or with Parse. The caller gives the pieces in an order that makes sense,
// within MaxDepth, and then takes the Value. The zero Builder is ready.
type Builder struct {
	// Floats, if set, is the form of float that any array takes whose elements so far are all numbers.
	Floats Form

	built Document // its root is a run of all the values that have been built
	start int      // of the latest
	open  []unfinished
	text  []byte // a string without its escapes
}

// An unfinished container has a blank header, and its items are all that follow.
type unfinished struct {
	header, count int
	form          Form
	repeats       bool      // a key has come twice
	keys          [4]uint64 // a bit for each key, which others may share
}

// keptBuffer is the most memory that a buffer keeps from one use to the next.
const keptBuffer = 64 << 10

func emptied(b []byte) []byte {
	if cap(b) > keptBuffer {
		return nil
	}
	return b[:0]
}

// Reset ends the life of the values that have been built.
func (b *Builder) Reset() {
	b.Floats, b.built.root, b.built.parts, b.open, b.text = Mixed, emptied(b.built.root), nil, b.open[:0], emptied(b.text)
}

// Value returns the value that has just been finished. It is valid until Reset.
func (b *Builder) Value() Value { return Value{b.built.root[b.start:], b.built.parts} }

// MoveTo makes the only value that has been built the root of d, and resets b. Unlike Set, it does not copy a large one.
func (b *Builder) MoveTo(d *Document) {
	d.parts = b.built.parts
	d.setRoot(b.built.root[b.start:])
	b.Reset()
}

// Depth counts the containers that have been begun and not ended.
func (b *Builder) Depth() int { return len(b.open) }

// item begins a value that is no element of a typed array.
func (b *Builder) item() {
	if len(b.open) == 0 {
		b.start = len(b.built.root)
		return
	}
	c := &b.open[len(b.open)-1]
	if c.form.IsTyped() {
		b.reform(c, Mixed)
	}
	c.count++
}

// reform changes the form of the innermost array.
func (b *Builder) reform(c *unfinished, form Form) {
	if all, body := b.built.root, c.header+containerHeader; c.count > 0 {
		end := len(all)
		all = run{all, c.form}.appendAs(all, body, end, form)
		b.built.root = append(all[:body], all[end:]...)
	}
	c.form = form
}

// Null adds null.
func (b *Builder) Null() { b.Copy(constant(tagNull)) }

// Bool adds true or false.
func (b *Builder) Bool(v bool) { b.Copy(BoolValue(v)) }

// Copy adds a copy of a value that is not from b.
func (b *Builder) Copy(v Value) {
	if v.IsNumber() {
		b.Number(v.Number())
		return
	}
	b.item()
	b.built.root = b.built.appendValue(b.built.root, Mixed, v)
}

// String adds a string.
func (b *Builder) String(text []byte) {
	b.item()
	b.built.root = b.built.appendString(b.built.root, text)
}

// Number adds a finite number. It reports false if that is too large for Floats, and then b must be Reset.
func (b *Builder) Number(n Number) bool {
	var c *unfinished
	if len(b.open) > 0 {
		c = &b.open[len(b.open)-1]
	}
	if c == nil || c.form == keyed || c.form == Mixed && c.count > 0 {
		b.item()
		b.built.root = Mixed.Append(b.built.root, n)
		return true
	}
	form := b.Floats
	if form == Mixed {
		form = c.form.with(c.count, n)
	} else if n = FloatNumber(form.Round(n.Float())); math.IsInf(n.Float(), 0) {
		return false
	}
	if form != c.form {
		b.reform(c, form)
	}
	c.count++
	b.built.root = form.Append(b.built.root, n)
	return true
}

// TypedArray adds a whole array of a typed form, given its elements as Form.Read takes them. Floats must be finite.
func (b *Builder) TypedArray(form Form, elements []byte) {
	b.begin(form)
	b.open[len(b.open)-1].count = len(elements) / form.Width()
	b.built.root = append(b.built.root, elements...)
	b.End()
}

// BeginArray begins an array.
func (b *Builder) BeginArray() { b.begin(Mixed) }

// BeginObject begins an object, each of whose values comes after a Key.
func (b *Builder) BeginObject() { b.begin(keyed) }

func (b *Builder) begin(form Form) {
	b.item()
	b.open = append(b.open, unfinished{header: len(b.built.root), form: form})
	b.built.root = append(b.built.root, make([]byte, containerHeader)...)
}

// Key begins a member. A key that comes again keeps its first place, and takes its last value.
func (b *Builder) Key(key []byte) {
	c := &b.open[len(b.open)-1]
	mark := byte(len(key))
	if n := len(key); n > 0 {
		mark += key[0]*7 + key[n/2]*29 + key[n-1]*83
	}
	// An object that will have an index finds its repeats while building that.
	members := run{b.built.root[c.header+containerHeader:], keyed}
	if c.keys[mark/64]>>(mark%64)&1 != 0 && (c.count <= indexFrom || len(members.data) <= maxInline) {
		_, i := members.member(key, nil)
		c.repeats = c.repeats || i >= 0
	}
	c.keys[mark/64] |= 1 << (mark % 64)
	b.built.root = appendKey(b.built.root, key)
}

// End ends the innermost container.
func (b *Builder) End() {
	c := &b.open[len(b.open)-1]
	if c.repeats {
		b.dropRepeats(c)
	}
	if container := b.built.root[c.header:]; len(container) <= maxInline {
		putHeader(container, c.form, c.count)
	} else if p := b.built.store().newContainer(run{container[containerHeader:], c.form}, c.count); p != nil {
		b.built.root = b.built.parts.appendPart(b.built.root[:c.header], p)
	} else {
		c.repeats = true
		b.End()
		return
	}
	b.open = b.open[:len(b.open)-1]
}

// dropRepeats leaves the innermost object one member for each key.
func (b *Builder) dropRepeats(c *unfinished) {
	body := c.header + containerHeader
	all := run{slices.Clone(b.built.root[body:]), keyed}
	var members [][]byte
	places := map[string]int{}
	for at := 0; at < len(all.data); {
		member := all.data[at:all.skip(at, 1)]
		key, _ := cutKey(member)
		if i, seen := places[string(key)]; seen {
			b.built.parts.release(run{members[i], keyed})
			members[i] = member
		} else {
			places[string(key)], members = len(members), append(members, member)
		}
		at += len(member)
	}
	b.built.root, c.count = b.built.root[:body], len(members)
	for _, member := range members {
		b.built.root = append(b.built.root, member...)
	}
}
