package json

import (
	"bytes"
	"math"
	"strconv"
)

// A Writer spells values as Redis does. The zero Writer gives compact text of any length.
type Writer struct {
	Buffer []byte

	// Indent comes before an item once for each level, Newline before that, and Space after a key's colon.
	Indent, Newline, Space []byte

	// Fits, if set, is asked now and then whether Buffer may grow to a size. After a refusal, Full is set and the text is incomplete.
	Fits func(size int) bool
	Full bool

	granted int
	depth   int
	first   bool // no item has followed the last Begin
}

// Reset forgets the text and the formatting.
func (w *Writer) Reset() { *w = Writer{Buffer: emptied(w.Buffer), Fits: w.Fits} }

// room reports whether n more bytes may be written.
func (w *Writer) room(n int) bool { return len(w.Buffer)+n <= w.granted || w.ask(len(w.Buffer)+n) }

func (w *Writer) ask(size int) bool {
	if w.Full = w.Full || size > keptBuffer && w.Fits != nil && !w.Fits(size); w.Full {
		w.granted = 0
		return false
	}
	w.granted = size + max(size/16, keptBuffer)
	return true
}

// Begin opens a container with its bracket.
func (w *Writer) Begin(bracket byte) {
	w.Buffer, w.depth, w.first = append(w.Buffer, bracket), w.depth+1, true
}

// Item comes before each element.
func (w *Writer) Item() {
	if !w.first {
		w.Buffer = append(w.Buffer, ',')
	}
	if w.first = false; len(w.Newline)+len(w.Indent) > 0 {
		w.line()
	}
}

// Key comes before each member's value.
func (w *Writer) Key(key []byte) {
	w.Item()
	w.string(key)
	if w.Buffer = append(w.Buffer, ':'); len(w.Space) > 0 && w.room(len(w.Space)) {
		w.Buffer = append(w.Buffer, w.Space...)
	}
}

// End closes a container with its bracket.
func (w *Writer) End(bracket byte) {
	if w.depth--; !w.first && len(w.Newline)+len(w.Indent) > 0 {
		w.line()
	}
	w.Buffer, w.first = append(w.Buffer, bracket), false
}

func (w *Writer) line() {
	if w.room(len(w.Newline) + w.depth*len(w.Indent)) {
		w.Buffer = append(w.Buffer, w.Newline...)
		for range w.depth {
			w.Buffer = append(w.Buffer, w.Indent...)
		}
	}
}

// Value writes a whole value. A Missing one is null.
func (w *Writer) Value(v Value) {
	switch v.Kind() {
	case String:
		w.string(v.Text())
	case Integer, Float:
		w.Buffer = appendNumber(w.Buffer, v.Number())
	case Boolean:
		w.Buffer = strconv.AppendBool(w.Buffer, v.Bool())
	case Array:
		w.array(v)
	case Object:
		w.Begin('{')
		for members := v.Items(); !w.Full && members.Next(); {
			w.Key(members.Key)
			w.Value(members.Value)
		}
		w.End('}')
	default:
		w.Buffer = append(w.Buffer, "null"...)
	}
}

// array gives the elements of an array of narrow floats only the digits that their form needs.
func (w *Writer) array(v Value) {
	w.Begin('[')
	form := v.Form()
	for elements := v.Items(); w.room(1) && elements.Next(); {
		switch w.Item(); form {
		case Float16, BFloat16:
			w.Buffer = appendFloat(w.Buffer, shortestHalf(elements.Value.Number().Float(), form), 64)
		case Float32:
			w.Buffer = appendFloat(w.Buffer, elements.Value.Number().Float(), 32)
		default:
			w.Value(elements.Value)
		}
	}
	w.End(']')
}

func (w *Writer) string(text []byte) {
	w.Buffer = append(w.Buffer, '"')
	for w.room(len(text)) {
		n := plainPrefix(text)
		if w.Buffer = append(w.Buffer, text[:n]...); n == len(text) {
			break
		}
		if i := bytes.IndexByte([]byte(escapedBytes), text[n]); i >= 0 {
			w.Buffer = append(w.Buffer, '\\', escapeLetters[i])
		} else {
			w.Buffer = append(w.Buffer, '\\', 'u', '0', '0', hexDigits[text[n]>>4], hexDigits[text[n]&15])
		}
		text = text[n+1:]
	}
	w.Buffer = append(w.Buffer, '"')
}

func appendNumber(dst []byte, n Number) []byte {
	switch n.form {
	case Int64:
		return strconv.AppendInt(dst, int64(n.bits), 10)
	case Uint64:
		return strconv.AppendUint(dst, n.bits, 10)
	}
	return appendFloat(dst, n.Float(), 64)
}

// appendFloat writes the fewest digits that tell x from the other floats of its size: 1000.0, 2.5, 1e16 or 1.5e-7.
func appendFloat(dst []byte, x float64, bitSize int) []byte {
	least, limit := 1e-5, 1e16
	if bitSize == 32 {
		least, limit = float64(float32(1e-6)), float64(float32(1e13))
	}
	if size := math.Abs(x); size == 0 || least <= size && size < limit {
		if dst = strconv.AppendFloat(dst, x, 'f', -1, bitSize); x == math.Trunc(x) {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	dst = strconv.AppendFloat(dst, x, 'e', -1, bitSize)
	e := bytes.LastIndexByte(dst, 'e') + 1
	if dst[e] == '-' {
		e++
	}
	return append(dst[:e], bytes.TrimLeft(dst[e:], "+0")...)
}

// shortestHalf returns the float that Redis spells in place of a 16-bit one: itself if it is whole, and
// otherwise itself rounded to the fewest decimal digits that still round to it.
func shortestHalf(x float64, form Form) float64 {
	if x == math.Trunc(x) {
		return x
	}
	const mostDigits = 5
	first := -int(math.Floor(math.Log10(math.Abs(x))))
	for places := first; places < first+mostDigits; places++ {
		unit := squaredPowerOfTen(places)
		if short := math.Round(x*unit) / unit; form.RoundResult(short) == x {
			return short
		}
	}
	return x
}

// squaredPowerOfTen has the rounding errors of repeated squaring, which show in Redis's digits.
func squaredPowerOfTen(n int) float64 {
	if n < 0 {
		return 1 / squaredPowerOfTen(-n)
	}
	power := 1.0
	for base := 10.0; n > 0; base, n = base*base, n/2 {
		if n%2 == 1 {
			power *= base
		}
	}
	return power
}
