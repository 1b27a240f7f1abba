package json

import (
	"bytes"
	"encoding/binary"
	"math/bits"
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
	w.escape(key)
	w.colon()
}

func (w *Writer) colon() {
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
		w.escape(v.Text())
	case Integer, Float:
		w.Buffer = appendNumber(w.Buffer, v.Number())
	case Boolean:
		w.Buffer = strconv.AppendBool(w.Buffer, v.Bool())
	case Array:
		w.container(v, '[', ']')
	case Object:
		w.container(v, '{', '}')
	default:
		w.Buffer = append(w.Buffer, "null"...)
	}
}

func (w *Writer) container(v Value, open, shut byte) {
	if w.Begin(open); v.tag().isReference() {
		p := v.part()
		p.root.pages(func(page run) { w.items(page, p.form, v.parts) })
	} else {
		items := v.inline()
		w.items(items, items.form, v.parts)
	}
	w.End(shut)
}

// items writes a run of a container that has some form. It reads the run itself, since a Cursor would take as long again.
func (w *Writer) items(items run, form Form, parts *store) {
	rest := items.data
	if !w.room(len(rest)) {
		return
	}
	for items.form.IsTyped() && len(rest) > 0 {
		w.Item()
		w.Buffer, rest = appendElement(w.Buffer, items.form.Read(rest), form), rest[items.form.Width():]
	}
	for len(rest) > 0 {
		if w.Item(); form == keyed {
			key, value := cutKey(rest)
			end := len(rest) - len(value)
			w.string(rest[end-len(key) : end]) // with the capacity that lets string read ahead
			w.colon()
			rest = value
		}
		size := valueSize(rest)
		if t := tag(rest[0]); t >= tagShortString {
			w.string(rest[1:size])
		} else if t.isNumber() {
			w.Buffer = appendNumber(w.Buffer, Form(t).Read(rest[1:]))
		} else {
			w.Value(Value{rest[:size], parts})
		}
		rest = rest[size:]
	}
}

// string may read the bytes that lie within the capacity of text.
func (w *Writer) string(text []byte) {
	// Most strings are short and need no escapes. Those are copied and checked a word at a time.
	if n, at := len(text), len(w.Buffer); n <= maxInline && n+8 <= cap(text) && at+n+10 <= cap(w.Buffer) {
		from, to := text[:n+8], w.Buffer[at:at+n+10]
		plain := 0
		for plain < n {
			word := binary.LittleEndian.Uint64(from[plain:])
			binary.LittleEndian.PutUint64(to[1+plain:], word)
			if found := specialBytes(word); found != 0 {
				plain += bits.TrailingZeros64(found) / 8
				break
			}
			plain += 8
		}
		if plain >= n {
			to[0], to[1+n] = '"', '"'
			w.Buffer = w.Buffer[:at+n+2]
			return
		}
	}
	w.escape(text)
}

func (w *Writer) escape(text []byte) {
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
