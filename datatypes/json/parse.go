package json

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// A SyntaxError says, in Redis's words, why and where a text is not JSON.
type SyntaxError struct {
	Reason       string
	Line, Column int
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%s at line %d column %d", e.Reason, e.Line, e.Column)
}

const (
	endInValue  = "EOF while parsing a value"
	endInString = "EOF while parsing a string"
	endInArray  = "EOF while parsing a list"
	endInObject = "EOF while parsing an object"
)

// Parse builds the value that a text spells. It does not check that the text is UTF-8. After an error, b must be Reset.
func (b *Builder) Parse(text []byte) (Value, error) {
	p := parser{Builder: b, input: text}
	if p.value() {
		if p.peek(); p.at == len(text) {
			return b.Value(), nil
		}
		p.failAtNext("trailing characters")
	}
	read := text[:p.at]
	return Value{}, &SyntaxError{p.reason, 1 + bytes.Count(read, []byte{'\n'}), len(read) - 1 - bytes.LastIndexByte(read, '\n')}
}

// A parser's methods report whether they succeeded. After a failure, the error lies at the last byte that was read.
type parser struct {
	*Builder
	input  []byte
	at     int
	reason string
}

func (p *parser) fail(reason string) bool {
	p.reason = reason
	return false
}

func (p *parser) failAtNext(reason string) bool {
	p.at = min(p.at+1, len(p.input))
	return p.fail(reason)
}

// unexpected fails at the next byte, or for another reason if there is none.
func (p *parser) unexpected(reason, atEnd string) bool {
	if p.at == len(p.input) {
		reason = atEnd
	}
	return p.failAtNext(reason)
}

// peek skips white space, and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.at < len(p.input); p.at++ {
		if c := p.input[p.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (p *parser) value() bool {
	switch c := p.peek(); c {
	case '"':
		text, ok := p.string()
		p.String(text)
		return ok
	case '[', '{':
		if p.Depth() == MaxDepth {
			return p.failAtNext("recursion limit exceeded")
		}
		if p.at++; c == '[' {
			return p.array()
		}
		return p.object()
	case 'n':
		p.Null()
		return p.word("null")
	case 't':
		p.Bool(true)
		return p.word("true")
	case 'f':
		p.Bool(false)
		return p.word("false")
	case '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		n, ok := p.number()
		return ok && (p.Number(n) || p.tooLargeForFloats())
	}
	return p.unexpected("expected value", endInValue)
}

func (p *parser) word(word string) bool {
	for i := range len(word) {
		if p.at == len(p.input) || p.input[p.at] != word[i] {
			return p.unexpected("expected ident", endInValue)
		}
		p.at++
	}
	return true
}

// tooLargeForFloats fails where Redis does, which is after the punctuation that follows the element.
func (p *parser) tooLargeForFloats() bool {
	if c := p.peek(); c == ']' {
		p.at++
	} else if c == ',' {
		p.at++
		p.peek()
	}
	return p.fail("value out of range for " + [...]string{Float16: "F16", BFloat16: "BF16", Float32: "F32"}[p.Floats])
}

func (p *parser) array() bool {
	if p.BeginArray(); p.peek() != ']' {
		if p.at == len(p.input) {
			return p.fail(endInArray)
		}
		for {
			if !p.value() {
				return false
			}
			if c := p.peek(); c == ']' {
				break
			} else if c != ',' {
				return p.unexpected("expected `,` or `]`", endInArray)
			}
			if p.at++; p.peek() == ']' {
				return p.failAtNext("trailing comma")
			}
		}
	}
	p.at++
	p.End()
	return true
}

func (p *parser) object() bool {
	if p.BeginObject(); p.peek() != '}' {
		if p.at == len(p.input) {
			return p.fail(endInObject)
		}
		for {
			if !p.member() {
				return false
			}
			if c := p.peek(); c == '}' {
				break
			} else if c != ',' {
				return p.unexpected("expected `,` or `}`", endInObject)
			}
			if p.at++; p.peek() == '}' {
				return p.failAtNext("trailing comma")
			}
		}
	}
	p.at++
	p.End()
	return true
}

func (p *parser) member() bool {
	if p.peek() != '"' {
		return p.unexpected("key must be a string", endInValue)
	}
	key, ok := p.string()
	if !ok {
		return false
	}
	if p.Key(key); p.peek() != ':' {
		return p.unexpected("expected `:`", endInObject)
	}
	p.at++
	return p.value()
}

// specialBytes sets the high bit of the lowest byte of a word that is a quote, a backslash or a control character,
// through the borrow of a subtraction. It sets none below that, and may set any above.
func specialBytes(word uint64) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	return (((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones) | (word - ones*' ')) &^ word & highs
}

// plainPrefix counts the bytes before the first of those.
func plainPrefix(b []byte) int {
	i := 0
	for ; i+8 <= len(b); i += 8 {
		if found := specialBytes(binary.LittleEndian.Uint64(b[i:])); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(b) && b[i] >= ' ' && b[i] != '"' && b[i] != '\\' {
		i++
	}
	return i
}

// string returns the string that begins at the next byte. It is valid until the next one.
func (p *parser) string() (text []byte, ok bool) {
	p.at++
	for escaped := false; ; escaped = true {
		plain := p.input[p.at : p.at+plainPrefix(p.input[p.at:])]
		if p.at += len(plain); p.at == len(p.input) {
			return nil, p.fail(endInString)
		}
		c := p.input[p.at]
		if p.at++; !escaped {
			if c == '"' {
				return plain, true
			}
			p.text = p.text[:0]
		}
		switch p.text = append(p.text, plain...); {
		case c == '"':
			return p.text, true
		case c != '\\':
			return nil, p.fail(`control character (\u0000-\u001F) found while parsing a string`)
		case !p.escape():
			return nil, false
		}
	}
}

// The characters that have short escapes, and the letters that stand for them.
const (
	escapedBytes  = "\"\\\b\f\n\r\t/"
	escapeLetters = `"\bfnrt/`
)

// escape reads what follows a backslash.
func (p *parser) escape() bool {
	if p.at == len(p.input) {
		return p.fail(endInString)
	}
	c := p.input[p.at]
	if p.at++; c != 'u' {
		i := bytes.IndexByte([]byte(escapeLetters), c)
		if i < 0 {
			return p.fail("invalid escape")
		}
		p.text = append(p.text, escapedBytes[i])
		return true
	}
	const lone = "lone leading surrogate in hex escape"
	r, ok := p.hex()
	if ok && utf16.IsSurrogate(r) {
		if r >= 0xdc00 {
			return p.fail(lone)
		}
		for _, c := range []byte(`\u`) {
			if p.at == len(p.input) || p.input[p.at] != c {
				return p.unexpected("unexpected end of hex escape", endInString)
			}
			p.at++
		}
		var low rune
		if low, ok = p.hex(); ok {
			if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
				return p.fail(lone)
			}
		}
	}
	p.text = utf8.AppendRune(p.text, r)
	return ok
}

const hexDigits = "0123456789abcdef"

func (p *parser) hex() (r rune, ok bool) {
	if p.at += 4; p.at > len(p.input) {
		p.at = len(p.input)
		return 0, p.fail(endInString)
	}
	for _, c := range p.input[p.at-4 : p.at] {
		switch {
		case c-'0' <= 9:
			r = r<<4 | rune(c-'0')
		case c|0x20-'a' <= 5:
			r = r<<4 | rune(c|0x20-'a'+10)
		default:
			return 0, p.fail("invalid escape")
		}
	}
	return r, true
}
