package json

import (
	"math"
	"math/bits"
	"slices"

	"github.com/understudy-db/understudy/datatypes/json"
)

// Redis 8.8 saves a document as CBOR (RFC 8949), in which a typed array is a tag (RFC 8746) and then its bytes.
// An item begins with three bits of major type, and five that hold its argument or say how long that is.
const (
	cborUnsigned = iota << 5
	cborNegative
	cborBytes
	cborText
	cborArray
	cborMap
	cborTag
	cborSimple

	cborOneByte = 24 // and then two, four and eight

	cborFalse   = cborSimple | 20
	cborTrue    = cborSimple | 21
	cborNull    = cborSimple | 22
	cborFloat16 = cborSimple | 25
	cborFloat32 = cborSimple | 26
	cborFloat64 = cborSimple | 27
)

// cborTags are those of little-endian arrays. The standard has none for BFloat16.
var cborTags = [...]uint64{
	json.Uint8: 64, json.Uint16: 69, json.Uint32: 70, json.Uint64: 71, json.Int8: 72, json.Int16: 77, json.Int32: 78, json.Int64: 79,
	json.Float16: 84, json.Float32: 85, json.Float64: 86, json.BFloat16: 0x10000,
}

func appendHead(dst []byte, major byte, argument uint64) []byte {
	if argument < cborOneByte {
		return append(dst, major|byte(argument))
	}
	doublings := bits.Len(uint(bits.Len64(argument)-1) / 8)
	dst = append(dst, major|byte(cborOneByte+doublings))
	for i := 1<<doublings - 1; i >= 0; i-- {
		dst = append(dst, byte(argument>>(8*i)))
	}
	return dst
}

func appendText(dst, text []byte) []byte {
	return append(appendHead(dst, cborText, uint64(len(text))), text...)
}

func appendCBOR(dst []byte, v json.Value) []byte {
	switch v.Kind() {
	case json.Boolean:
		if v.Bool() {
			return append(dst, cborTrue)
		}
		return append(dst, cborFalse)
	case json.Integer:
		n, ok := v.Number().Uint()
		if !ok {
			return appendHead(dst, cborNegative, ^n)
		}
		return appendHead(dst, cborUnsigned, n)
	case json.Float:
		return appendFloat(dst, v.Number())
	case json.String:
		return appendText(dst, v.Text())
	case json.Object:
		dst = appendHead(dst, cborMap, uint64(v.Len()))
		for members := v.Items(); members.Next(); {
			dst = appendCBOR(appendText(dst, members.Key), members.Value)
		}
		return dst
	case json.Array:
		return appendArray(dst, v)
	}
	return append(dst, cborNull)
}

var floatForms = [...]json.Form{json.Float16, json.Float32, json.Float64}

// appendFloat uses the narrowest float that loses nothing.
func appendFloat(dst []byte, n json.Number) []byte {
	i := slices.IndexFunc(floatForms[:], func(form json.Form) bool { return form.Holds(n) })
	dst = floatForms[i].Append(append(dst, byte(cborFloat16+i)), n)
	slices.Reverse(dst[len(dst)-floatForms[i].Width():])
	return dst
}

func appendArray(dst []byte, array json.Value) []byte {
	form := array.Form()
	if form.IsTyped() {
		dst = appendHead(appendHead(dst, cborTag, cborTags[form]), cborBytes, uint64(array.Len()*form.Width()))
	} else {
		dst = appendHead(dst, cborArray, uint64(array.Len()))
	}
	for elements := array.Items(); elements.Next(); {
		if form.IsTyped() {
			dst = form.Append(dst, elements.Value.Number())
		} else {
			dst = appendCBOR(dst, elements.Value)
		}
	}
	return dst
}

// readCBOR builds the value with which some bytes begin. It takes what Redis writes, so no item of indefinite length.
func readCBOR(b *json.Builder, encoded []byte) bool { return (&cborReader{b, encoded}).value() }

// A cborReader's methods report whether they succeeded.
type cborReader struct {
	to   *json.Builder
	rest []byte
}

func (r *cborReader) take(n uint64) (taken []byte, ok bool) {
	if n > uint64(len(r.rest)) {
		return nil, false
	}
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken, true
}

func (r *cborReader) head() (first byte, argument uint64, ok bool) {
	if len(r.rest) == 0 {
		return 0, 0, false
	}
	first, r.rest = r.rest[0], r.rest[1:]
	if argument = uint64(first & 31); argument < cborOneByte {
		return first, argument, true
	}
	doublings := argument - cborOneByte
	more, ok := r.take(1 << doublings)
	argument = 0
	for _, b := range more {
		argument = argument<<8 | uint64(b)
	}
	return first, argument, ok && doublings <= 3
}

// string reads an item that must be text or bytes.
func (r *cborReader) string(major byte) ([]byte, bool) {
	first, n, ok := r.head()
	if !ok || first&^31 != major {
		return nil, false
	}
	return r.take(n)
}

func (r *cborReader) value() bool {
	first, n, ok := r.head()
	if !ok {
		return false
	}
	switch major := first &^ 31; {
	case major == cborUnsigned:
		r.to.Number(json.UintNumber(n))
	case major == cborNegative && n <= math.MaxInt64:
		r.to.Number(json.IntNumber(int64(^n)))
	case major == cborText:
		text, ok := r.take(n)
		return ok && addString(r.to, text)
	case major == cborArray || major == cborMap:
		return r.container(major == cborMap, n)
	case major == cborTag:
		return r.typedArray(n)
	case first == cborFalse || first == cborTrue:
		r.to.Bool(first == cborTrue)
	case first == cborNull:
		r.to.Null()
	case first >= cborFloat16:
		var littleEndian [8]byte
		addFloat(r.to, floatForms[first-cborFloat16].Read(json.Uint64.Append(littleEndian[:0], json.UintNumber(n))).Float())
	default:
		return false
	}
	return true
}

func (r *cborReader) container(object bool, count uint64) bool {
	if !begin(r.to, object) {
		return false
	}
	for ; count > 0; count-- {
		if object {
			if key, ok := r.string(cborText); !ok || !addKey(r.to, key) {
				return false
			}
		}
		if !r.value() {
			return false
		}
	}
	r.to.End()
	return true
}

func (r *cborReader) typedArray(tag uint64) bool {
	form := json.Form(slices.Index(cborTags[1:], tag) + 1)
	elements, ok := r.string(cborBytes)
	if !ok || !form.IsTyped() || len(elements)%form.Width() != 0 || r.to.Depth() == json.MaxDepth {
		return false
	}
	for i := 0; form.IsFloat() && i < len(elements); i += form.Width() {
		if !isFinite(form.Read(elements[i:]).Float()) {
			return false
		}
	}
	r.to.TypedArray(form, elements)
	return true
}
