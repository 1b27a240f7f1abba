package json

import (
	"encoding/binary"
	"slices"
)

// A Kind is what JSON.TYPE says of a value.
type Kind uint8

// The kinds. Missing is that of the zero Value.
const (
	Missing Kind = iota
	Null
	Boolean
	Integer
	Float
	String
	Array
	Object
)

// String is the kind's name in Redis.
func (k Kind) String() string {
	return [...]string{"missing", "null", "boolean", "integer", "number", "string", "array", "object"}[k]
}

// A Value is a view of some part of a document, and is valid until that document changes. After that, not even its Kind is.
//
// Keep it to four words, the most that Go holds in registers.
type Value struct {
	encoded []byte
	parts   *store // for an element of a typed array, which has no tag, the entry of untagged that names its form
}

var untagged = [...]store{
	Int8: {form: Int8}, Uint8: {form: Uint8}, Int16: {form: Int16}, Uint16: {form: Uint16}, Int32: {form: Int32}, Uint32: {form: Uint32},
	Int64: {form: Int64}, Uint64: {form: Uint64}, Float16: {form: Float16}, BFloat16: {form: BFloat16}, Float32: {form: Float32}, Float64: {form: Float64},
}

var constants = [...]byte{byte(tagNull), byte(tagFalse), byte(tagTrue)}

func constant(t tag) Value { return Value{encoded: constants[t-tagNull:][:1]} }

func (v Value) tag() tag {
	if v.parts != nil && v.parts.form != Mixed {
		return tag(v.parts.form)
	}
	if len(v.encoded) == 0 {
		return 0
	}
	return tag(v.encoded[0])
}

// BoolValue returns true or false as a Value.
func BoolValue(b bool) Value {
	if b {
		return constant(tagTrue)
	}
	return constant(tagFalse)
}

var kinds = [tagArray]Kind{
	Int8: Integer, Uint8: Integer, Int16: Integer, Uint16: Integer, Int32: Integer, Uint32: Integer, Int64: Integer, Uint64: Integer,
	Float16: Float, BFloat16: Float, Float32: Float, Float64: Float, tagNull: Null, tagFalse: Boolean, tagTrue: Boolean,
	tagLongString: String, tagString: String, tagLargeObject: Object, tagObject: Object, tagLargeArray: Array,
}

// Kind says what v is.
func (v Value) Kind() Kind {
	switch t := v.tag(); {
	case t < tagArray:
		return kinds[t]
	case t < tagShortString:
		return Array
	}
	return String
}

// IsNumber reports whether v is an Integer or a Float.
func (v Value) IsNumber() bool { return v.tag().isNumber() }

// IsContainer reports whether v is an Array or an Object.
func (v Value) IsContainer() bool { return v.tag().isContainer() }

// Bool reports whether v is true.
func (v Value) Bool() bool { return v.tag() == tagTrue }

// Number returns the number that v must be.
func (v Value) Number() Number {
	form := Form(v.tag())
	return form.Read(v.encoded[len(v.encoded)-form.Width():])
}

// Text returns the bytes of the string that v must be.
func (v Value) Text() []byte {
	switch v.tag() {
	case tagLongString:
		return slices.Clip(v.part().text)
	case tagString:
		return slices.Clip(v.encoded[stringHeader:])
	}
	return slices.Clip(v.encoded[1:])
}

// Len counts the items of a container or the bytes of a string. It is 0 for any other value.
func (v Value) Len() int {
	switch {
	case v.tag().isInlineContainer():
		return v.inlineLen()
	case v.IsContainer():
		return v.part().root.count
	case v.Kind() == String:
		return len(v.Text())
	}
	return 0
}

// Form is the element type of an array. It is Mixed for any other value.
func (v Value) Form() Form {
	switch {
	case v.Kind() != Array:
		return Mixed
	case v.tag() == tagLargeArray:
		return v.part().form
	}
	return v.tag().form()
}

func (v Value) partNumber() uint32 { return binary.LittleEndian.Uint32(v.encoded[1:]) }
func (v Value) part() *part        { return v.parts.get(v.partNumber()) }

func (v Value) inlineLen() int { return int(binary.LittleEndian.Uint16(v.encoded[stringHeader:])) }

// inline is the run of an inline container.
func (v Value) inline() run { return run{v.encoded[containerHeader:], tag(v.encoded[0]).form()} }

// seek returns the run that has item i of a container, the item's offset, and how many items the run has from that one on.
func (v Value) seek(i int) (items run, at, left int) {
	if v.tag().isReference() {
		return v.part().seek(i)
	}
	items = v.inline()
	return items, items.skip(0, i), v.inlineLen() - i
}

// At returns item i of a container, which must have one, in O(log n).
func (v Value) At(i int) Value {
	items, at, _ := v.seek(i)
	return items.value(at, v.parts)
}

// value returns that of the item at an offset.
func (r run) value(at int, parts *store) Value {
	item := r.data[at:]
	if r.form == keyed {
		_, item = cutKey(item)
	} else if r.form != Mixed {
		return Value{item[:r.form.Width()], &untagged[r.form]}
	}
	return Value{item[:valueSize(item)], parts}
}

// Member returns the value of a key and its place among the members, in O(log n). The place is -1 if v is no object with that key.
func (v Value) Member(key []byte) (Value, int) {
	switch v.tag() {
	case tagObject:
		return v.inline().member(key, v.parts)
	case tagLargeObject:
		return v.part().member(key, v.parts)
	}
	return Value{}, -1
}

func (r run) member(key []byte, parts *store) (Value, int) {
	for i, rest := 0, r.data; len(rest) > 0; i++ {
		name, value := cutKey(rest)
		size := valueSize(value)
		if string(name) == string(key) {
			return Value{value[:size], parts}, i
		}
		rest = value[size:]
	}
	return Value{}, -1
}

// Depth is how many containers lie one inside another in v, itself among them.
func (v Value) Depth() int {
	if !v.IsContainer() {
		return 0
	}
	deepest := 0
	for items := v.Items(); !v.Form().IsTyped() && items.Next(); {
		deepest = max(deepest, items.Value.Depth())
	}
	return 1 + deepest
}

// Size is the number of bytes that v takes in its document.
func (v Value) Size() int {
	size := len(v.encoded)
	if v.tag().isReference() {
		size += v.parts.sizeOf(v.partNumber())
	} else if v.parts != nil && v.tag().isInlineContainer() {
		v.inline().references(func(number uint32, _ int) { size += v.parts.sizeOf(number) })
	}
	return size
}

// A Cursor walks the items of a container in order.
type Cursor struct {
	Key   []byte // of a member
	Value Value
	Index int

	rest  run
	large *part
	parts *store
}

// Items returns a cursor that stands before the first item. Only a container has any.
func (v Value) Items() Cursor { return v.ItemsFrom(0) }

// ItemsFrom returns a cursor that stands before item i, which must not be above Len.
func (v Value) ItemsFrom(i int) Cursor {
	var rest run
	var large *part
	if v.tag().isInlineContainer() {
		if rest = v.inline(); i > 0 {
			rest.data = rest.data[rest.skip(0, i):]
		}
	} else if v.IsContainer() {
		large = v.part()
	}
	return Cursor{Index: i - 1, rest: rest, large: large, parts: v.parts}
}

// Next moves to the next item, and reports whether there is one.
func (c *Cursor) Next() bool {
	c.Index++
	if len(c.rest.data) == 0 {
		if c.large == nil || c.Index >= c.large.root.count {
			return false
		}
		page, at, _ := c.large.seek(c.Index)
		c.rest = run{page.data[at:], page.form}
	}
	rest := c.rest.data
	if form := c.rest.form; form == keyed {
		c.Key, rest = cutKey(rest)
	} else if form != Mixed {
		c.Value, c.rest.data = Value{rest[:form.Width()], &untagged[form]}, rest[form.Width():]
		return true
	}
	size := valueSize(rest)
	c.Value, c.rest.data = Value{rest[:size], c.parts}, rest[size:]
	return true
}
