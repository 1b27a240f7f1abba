package cjson

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/understudy-db/understudy/server/internal/lua"
	"github.com/understudy-db/understudy/server/internal/lua/number"
)

// kind is the type of a token.
type kind uint8

const (
	objectBegin kind = iota
	objectEnd
	arrayBegin
	arrayEnd
	colon
	comma
	text
	numeral
	boolean
	null
	end
	mistake
)

func (k kind) String() string {
	return [...]string{
		"T_OBJ_BEGIN", "T_OBJ_END", "T_ARR_BEGIN", "T_ARR_END", "T_COLON", "T_COMMA",
		"T_STRING", "T_NUMBER", "T_BOOLEAN", "T_NULL", "T_END", "T_ERROR",
	}[k]
}

type decoder struct {
	*settings
	l     *lua.State
	json  string
	at    int
	depth int

	// The current token. The value of a mistake describes it.
	kind  kind
	start int
	value lua.Value
}

func (s *settings) decode(l *lua.State) int {
	checkOne(l)
	d := decoder{settings: s, l: l, json: l.CheckString(1)}
	if len(d.json) >= 2 && (d.json[0] == 0 || d.json[1] == 0) {
		l.Errorf("JSON parser does not support UTF-16 or UTF-32")
	}
	d.next()
	v := d.parse()
	d.next()
	d.expect(end, "the end")
	return l.Return(v)
}

func (d *decoder) expect(k kind, what string) {
	if d.kind == k {
		return
	}
	found := d.kind.String()
	if d.kind == mistake {
		found = d.value.Str()
	}
	d.l.Errorf("Expected %s but found %s at character %d", what, found, d.start+1)
}

// parse returns the value that starts with the current token.
func (d *decoder) parse() lua.Value {
	d.l.Spend(1)
	switch d.kind {
	case text, numeral, boolean, null:
		return d.value
	case objectBegin:
	default:
		d.expect(arrayBegin, "value")
	}
	if d.depth++; d.depth > min(d.decodeDepth, maxDepth) {
		d.l.Errorf("Found too many nested data structures (%d) at character %d", d.depth, d.at)
	}
	t := d.l.NewTable(0, 0)
	d.l.Push(t.Value()) // where the memory budget sees it
	if d.kind == objectBegin {
		d.object(t)
	} else {
		d.array(t)
	}
	d.depth--
	return d.l.Pop()
}

func (d *decoder) object(t *lua.Table) {
	if d.next(); d.kind == objectEnd {
		return
	}
	for {
		d.expect(text, "object key string")
		key := d.value
		d.next()
		d.expect(colon, "colon")
		d.next()
		t.Set(d.l, key, d.parse())
		if d.next(); d.kind == objectEnd {
			return
		}
		d.expect(comma, "comma or object end")
		d.next()
	}
}

func (d *decoder) array(t *lua.Table) {
	if d.markArrays == on {
		meta := d.l.NewTable(0, 1)
		meta.SetField(d.l, arrayFlag, lua.Bool(true))
		meta.Freeze()
		t.SetMetatable(d.l, meta)
	}
	if d.next(); d.kind == arrayEnd {
		return
	}
	for i := 1; ; i++ {
		t.SetAt(d.l, i, d.parse())
		if d.next(); d.kind == arrayEnd {
			return
		}
		d.expect(comma, "comma or array end")
		d.next()
	}
}

// peek returns the current byte. The text ends at a zero.
func (d *decoder) peek() byte {
	if d.at < len(d.json) {
		return d.json[d.at]
	}
	return 0
}

func (d *decoder) reject(why string) { d.kind, d.start, d.value = mistake, d.at, lua.String(why) }

// accept makes a token of a word, if the text goes on with it.
func (d *decoder) accept(word string, k kind, v lua.Value) bool {
	if !strings.HasPrefix(d.json[d.at:], word) {
		return false
	}
	d.at, d.kind, d.value = d.at+len(word), k, v
	return true
}

func (d *decoder) next() {
	c := d.peek()
	for ; c == ' ' || c == '\t' || c == '\n' || c == '\r'; c = d.peek() {
		d.at++
	}
	d.start = d.at
	switch c {
	case 0:
		d.kind = end
	case '{', '}', '[', ']', ':', ',':
		d.kind = kind(strings.IndexByte("{}[]:,", c))
		d.at++
	case '"':
		d.quoted()
	case '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		if d.decodeInvalid == off && d.atExtendedNumber() {
			d.reject("invalid number")
		} else {
			d.number()
		}
	default:
		if d.accept("true", boolean, lua.Bool(true)) || d.accept("false", boolean, lua.Bool(false)) || d.accept("null", null, lua.Null()) {
			return
		}
		if d.decodeInvalid == on && d.atExtendedNumber() {
			d.number()
		} else {
			d.reject("invalid token")
		}
	}
}

// atExtendedNumber reports whether a number starts here that C reads and JSON forbids.
func (d *decoder) atExtendedNumber() bool {
	s := strings.TrimPrefix(d.json[d.at:], "-")
	head := s[:min(len(s), 3)]
	return d.peek() == '+' || strings.EqualFold(head, "inf") || strings.EqualFold(head, "nan") ||
		len(s) > 1 && s[0] == '0' && (s[1]|0x20 == 'x' || s[1]-'0' < 10)
}

func (d *decoder) number() {
	f, n := number.Prefix(d.json[d.at:])
	if n == 0 {
		d.reject("invalid number")
		return
	}
	d.at, d.kind, d.value = d.at+n, numeral, lua.Number(f)
}

// skipPlain passes the part of a string that needs no decoding, and returns it.
func (d *decoder) skipPlain() string {
	rest, n := d.json[d.at:], 0
	for n < len(rest) && rest[n] != '"' && rest[n] != '\\' && rest[n] != 0 {
		n++
	}
	d.at += n
	return rest[:n]
}

func (d *decoder) quoted() {
	d.at++
	d.kind = text
	plain := d.skipPlain()
	if d.peek() == '"' {
		d.value = d.l.Substring(d.json, d.start+1, d.at)
		d.at++
		return
	}
	b := d.l.NewBuffer()
	for b.Add(plain); d.peek() == '\\' && d.escape(&b); {
		b.Add(d.skipPlain())
	}
	switch v := b.Finish(); {
	case d.kind == mistake:
	case d.peek() == 0:
		d.reject("unexpected end of string")
	default:
		d.value = v
		d.at++
	}
}

func (d *decoder) escape(b *lua.Buffer) bool {
	s := d.json[d.at:]
	if len(s) > 1 {
		if i := strings.IndexByte(`"\/bfnrt`, s[1]); i >= 0 {
			b.AddByte("\"\\/\b\f\n\r\t"[i])
			d.at += 2
			return true
		}
	}
	if !strings.HasPrefix(s, `\u`) {
		d.reject("invalid escape code")
		return false
	}
	r, size := codeUnit(s), 6
	if utf16.IsSurrogate(r) {
		if r, size = utf16.DecodeRune(r, codeUnit(s[6:])), 12; r == utf8.RuneError {
			r = -1
		}
	}
	if r < 0 {
		d.reject("invalid unicode escape code")
		return false
	}
	b.Reserve(utf8.UTFMax)
	b.Bytes = utf8.AppendRune(b.Bytes, r)
	d.at += size
	return true
}

// codeUnit reads \uXXXX, or returns -1.
func codeUnit(s string) rune {
	if len(s) >= 6 && strings.HasPrefix(s, `\u`) {
		if unit, err := strconv.ParseUint(s[2:6], 16, 16); err == nil {
			return rune(unit)
		}
	}
	return -1
}
