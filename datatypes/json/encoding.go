package json

import "encoding/binary"

// maxInline is the most bytes that a value takes in a run.
const maxInline = 2048

// A tag is the first byte of an encoded value. Those from Int8 to Float64 are Forms, and a number of that form follows.
type tag byte

const (
	tagNull tag = tag(Float64) + 1 + iota
	tagFalse
	tagTrue

	// Four bytes follow, which number a part.
	tagLongString
	tagLargeObject
	tagLargeArray

	// Two bytes follow, which count the rest. A container has two more that count its items, and then their run.
	tagString
	tagObject
	tagArray // plus its Form

	tagShortString tag = 0x80 // plus its length

	stringHeader    = 3
	containerHeader = 5
	referenceSize   = 5
)

// fixedSizes has the size, with its tag, of each value that does not state its own.
var fixedSizes = [tagString]uint8{
	Int8: 2, Uint8: 2, Int16: 3, Uint16: 3, Int32: 5, Uint32: 5, Int64: 9, Uint64: 9, Float16: 3, BFloat16: 3, Float32: 5, Float64: 9,
	tagNull: 1, tagFalse: 1, tagTrue: 1, tagLongString: referenceSize, tagLargeObject: referenceSize, tagLargeArray: referenceSize,
}

func (t tag) isNumber() bool          { return t-1 < tag(Float64) }
func (t tag) isReference() bool       { return tagLongString <= t && t <= tagLargeArray }
func (t tag) isContainer() bool       { return tagLargeObject <= t && t < tagShortString && t != tagString }
func (t tag) isInlineContainer() bool { return tagObject <= t && t < tagShortString }

// form is that of an inline container's run.
func (t tag) form() Form {
	if t == tagObject {
		return keyed
	}
	return Form(t - tagArray)
}

// valueSize is the size of the encoded value at the start of b.
func valueSize(b []byte) int {
	t := tag(b[0])
	if t >= tagShortString {
		return 1 + int(t-tagShortString)
	}
	if t < tagString {
		return int(fixedSizes[t])
	}
	return stringHeader + int(binary.LittleEndian.Uint16(b[1:]))
}

// putHeader fills in the header of the inline container that is all of b.
func putHeader(b []byte, form Form, count int) {
	if b[0] = byte(tagArray) + byte(form); form == keyed {
		b[0] = byte(tagObject)
	}
	binary.LittleEndian.PutUint16(b[1:], uint16(len(b)-stringHeader))
	binary.LittleEndian.PutUint16(b[3:], uint16(count))
}

func appendReference(dst []byte, t tag, part uint32) []byte {
	return binary.LittleEndian.AppendUint32(append(dst, byte(t)), part)
}

// longKey, in place of a key's length, says that four bytes of length follow.
const longKey = 0xff

func appendKey(dst, key []byte) []byte {
	if len(key) < longKey {
		return append(append(dst, byte(len(key))), key...)
	}
	return append(binary.LittleEndian.AppendUint32(append(dst, longKey), uint32(len(key))), key...)
}

// cutKey splits the key of a member from all that follows it.
func cutKey(b []byte) (key, rest []byte) {
	n, b := int(b[0]), b[1:]
	if n == longKey {
		n, b = int(binary.LittleEndian.Uint32(b)), b[4:]
	}
	return b[:n:n], b[n:]
}

// A run is some items of one container. If its form is Mixed, each is an encoded value. If keyed, each is a key, after
// its length, and then an encoded value. In any other form, each is a number with no tag.
type run struct {
	data []byte
	form Form
}

// keyed is the form of an object's run.
const keyed = Float64 + 1

// skip returns the offset of the item that is n after the one at an offset.
func (r run) skip(at, n int) int {
	switch r.form {
	case Mixed:
		for ; n > 0; n-- {
			at += valueSize(r.data[at:])
		}
	case keyed:
		for ; n > 0; n-- {
			_, rest := cutKey(r.data[at:])
			at = len(r.data) - len(rest) + valueSize(rest)
		}
	default:
		at += n * r.form.Width()
	}
	return at
}

// appendAs appends the items that lie between two offsets, in a form that holds them all.
func (r run) appendAs(dst []byte, from, to int, form Form) []byte {
	if form == r.form {
		return append(dst, r.data[from:to]...)
	}
	for ; from < to; from += r.form.Width() {
		dst = form.Append(dst, r.form.Read(r.data[from:]))
	}
	return dst
}

// references shows visit each part to which the run, or a container inline in it, refers, and where that part's number lies.
func (r run) references(visit func(number uint32, at int)) { r.referencesFrom(0, visit) }

func (r run) referencesFrom(at int, visit func(number uint32, at int)) {
	for !r.form.IsTyped() && at < len(r.data) {
		if r.form == keyed {
			_, value := cutKey(r.data[at:])
			at = len(r.data) - len(value)
		}
		end := at + valueSize(r.data[at:])
		if t := tag(r.data[at]); t.isReference() {
			visit(binary.LittleEndian.Uint32(r.data[at+1:]), at+1)
		} else if t.isInlineContainer() {
			run{r.data[:end], t.form()}.referencesFrom(at+containerHeader, visit)
		}
		at = end
	}
}
