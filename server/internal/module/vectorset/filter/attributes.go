package filter

import (
	"bytes"
	"slices"

	"github.com/understudy-db/understudy/server/internal/number"
)

// Redis does not parse attributes. It skims them for a field, taking little care over the values that it passes, and
// never looks beyond the one it wants. So much that is not JSON still matches, and a JSON parser would not do here.

// A cursor is what is left of some attributes. Its methods that read a value expect no space before it.
type cursor []byte

// next skips spaces and returns the next byte, or 0 at the end.
func (c *cursor) next() byte {
	for i, b := range *c {
		if !isSpace(b) {
			*c = (*c)[i:]
			return b
		}
	}
	return 0
}

// eat takes the next byte if it is b.
func (c *cursor) eat(b byte) bool {
	if c.next() != b {
		return false
	}
	*c = (*c)[1:]
	return true
}

// field finds the first field of a name, which is compared as it is spelled. One that holds an object, or has no name, is not found.
func (f *Filter) field(attributes, name []byte) (value, bool) {
	c := cursor(attributes)
	for separator := byte('{'); c.eat(separator) && c.next() == '"'; separator = ',' {
		key, ok := c.quoted()
		if !ok || !c.eat(':') {
			break
		}
		if bytes.Equal(key, name) && len(name) > 0 {
			return f.value(&c)
		}
		if !c.skip() {
			break
		}
	}
	return value{}, false
}

func (c *cursor) quoted() ([]byte, bool) {
	text := *c
	n, ok := quotedLength(text)
	if *c = text[n:]; !ok {
		return nil, false
	}
	return text[1 : n-1], true
}

// numeral takes any run of the bytes that numbers are made of.
func (c *cursor) numeral() (text []byte) {
	n := span(*c, func(b byte) bool { return isDigit(b) || b == '.' || b == '-' || b == '+' || b|0x20 == 'e' })
	text, *c = (*c)[:n], (*c)[n:]
	return text
}

func (c *cursor) word(word string) bool {
	rest, ok := bytes.CutPrefix(*c, []byte(word))
	*c = rest
	return ok && (len(rest) == 0 || isSpace(rest[0]) || rest[0] == ',' || rest[0] == ']' || rest[0] == '}')
}

func (c *cursor) skip() (ok bool) {
	switch c.next() {
	case '"':
		_, ok = c.quoted()
		return ok
	case '[':
		return c.skipNested('[', ']')
	case '{':
		return c.skipNested('{', '}')
	case 't', 'f', 'n':
		_, ok = c.literal()
		return ok
	}
	return len(c.numeral()) > 0
}

// skipNested counts only the one kind of bracket.
func (c *cursor) skipNested(opening, closing byte) bool {
	text := *c
	for i, depth := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			n, _ := quotedLength(text[i:])
			i += n - 1
		case opening:
			depth++
		case closing:
			if depth--; depth == 0 {
				*c = text[i+1:]
				return true
			}
		}
	}
	return false
}

// literal reads true, false, null or a number.
func (c *cursor) literal() (v value, ok bool) {
	switch first := c.next(); {
	case first == 't':
		return value{number: 1}, c.word("true")
	case first == 'f':
		return value{}, c.word("false")
	case first == 'n':
		return value{kind: nullKind}, c.word("null")
	case isDigit(first), first == '-', first == '+':
		if text := c.numeral(); len(text) <= maxNumberLength {
			v.number, ok = number.ParseBound(text)
		}
	}
	return v, ok
}

func (f *Filter) value(c *cursor) (value, bool) {
	switch c.next() {
	case '"':
		text, ok := c.quoted()
		return value{kind: stringKind, text: f.unescape(text)}, ok
	case '[':
		text := *c
		return value{kind: arrayKind, text: text}, c.checkArray()
	}
	return c.literal()
}

// unescape knows \n, \r and \t. Any other byte stands for itself after a backslash, even u.
func (f *Filter) unescape(text []byte) []byte {
	if !slices.Contains(text, '\\') {
		return text
	}
	start := len(f.unescaped)
	for i := 0; i < len(text); i++ {
		b := text[i]
		if b == '\\' {
			i++
			b = text[i]
			if at := bytes.IndexByte([]byte("nrt"), b); at >= 0 {
				b = "\n\r\t"[at]
			}
		}
		f.unescaped = append(f.unescaped, b)
	}
	return f.unescaped[start:]
}

// checkArray passes over an array, and reports whether it is well formed and holds no object. It does not recurse.
func (c *cursor) checkArray() (ok bool) {
	for depth := 0; ; {
		opened := false
		for c.eat('[') {
			depth, opened = depth+1, true
		}
		switch c.next() {
		case '"':
			_, ok = c.quoted()
		case ']':
			ok = opened
		default:
			_, ok = c.literal()
		}
		for ok && c.eat(']') {
			if depth--; depth == 0 {
				return true
			}
		}
		if !ok || !c.eat(',') {
			return false
		}
	}
}

// arrayHas reports whether an array that checkArray has passed has an item that equals v.
func (f *Filter) arrayHas(array []byte, v *value) bool {
	c, used := cursor(array), len(f.unescaped)
	for separator := byte('['); c.eat(separator) && c.next() != ']'; separator = ',' {
		item, _ := f.value(&c)
		found := item.equals(v)
		if f.unescaped = f.unescaped[:used]; found {
			return true
		}
	}
	return false
}
