package syntax

import (
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/server/internal/lua/number"
)

// The kind of a keyword or a symbol is its own text. These are the other kinds.
const (
	kindName   = "<name>"
	kindString = "<string>"
	kindNumber = "<number>"
	kindEOF    = "<eof>"
)

// A token is small enough to travel in registers.
type token struct {
	kind string
	text string // a name, a numeral, or the value of a string
}

// shown is the token as an error quotes it.
func (t token) shown(quote string) string {
	switch t.kind {
	case kindName, kindNumber:
		return t.text
	case kindString:
		return quote + t.text + strings.ReplaceAll(quote, "[", "]")
	}
	if c := t.kind[0]; c < ' ' || c == 127 {
		return "char(" + strconv.Itoa(int(c)) + ")"
	}
	return t.kind
}

// Error is a mistake in the source.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return strconv.Itoa(e.Line) + ": " + e.Message }

type lexer struct {
	source string
	at     int
	line   int
	// The parser reads ahead only past a name, so these are the current token's if it is of their kind.
	quote  string  // what opened the last string
	number float64 // the value of the last numeral
}

func (x *lexer) fail(message, near string) {
	near, _, _ = strings.Cut(near, "\x00")
	panic(&Error{x.line, message + " near '" + near + "'"})
}

// peek returns the byte at an offset from the current one, or 0 past the end.
func (x *lexer) peek(offset int) byte {
	if x.at+offset < len(x.source) {
		return x.source[x.at+offset]
	}
	return 0
}

func isNewline(c byte) bool { return c == '\n' || c == '\r' }
func isDigit(c byte) bool   { return c-'0' < 10 }
func isWord(c byte) bool    { return (c|0x20)-'a' < 26 || c == '_' || isDigit(c) }

// newline passes one line ending: \n, \r, or the two in either order.
func (x *lexer) newline() {
	if next := x.peek(1); isNewline(next) && next != x.peek(0) {
		x.at++
	}
	x.at++
	x.line++
}

func (x *lexer) skip(while func(byte) bool) {
	for x.at < len(x.source) && while(x.source[x.at]) {
		x.at++
	}
}

func (x *lexer) scan() token {
	for x.at < len(x.source) {
		switch c := x.source[x.at]; {
		case isNewline(c):
			x.newline()
		case c == ' ' || c-'\t' < 5:
			x.at++
		case c == '-' && x.peek(1) == '-':
			x.comment()
		case isDigit(c) || c == '.' && isDigit(x.peek(1)):
			return x.numeral()
		case isWord(c):
			return x.word()
		case c == '"' || c == '\'':
			return x.quoted()
		case c == '[' && (x.peek(1) == '[' || x.peek(1) == '='):
			opening, ok := x.longBracket()
			if !ok {
				x.fail("invalid long string delimiter", opening)
			}
			x.quote = opening
			return token{kind: kindString, text: x.longText(opening, "string")}
		default:
			return x.symbol(c)
		}
	}
	return token{kind: kindEOF}
}

func (x *lexer) symbol(c byte) token {
	start := x.at
	x.at++
	if c == '.' {
		for x.at < start+3 && x.peek(0) == '.' {
			x.at++
		}
	} else if x.peek(0) == '=' && strings.IndexByte("=<>~", c) >= 0 {
		x.at++
	}
	return token{kind: x.source[start:x.at]}
}

func (x *lexer) word() token {
	start := x.at
	x.skip(isWord)
	switch text := x.source[start:x.at]; text {
	case "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "if", "in",
		"local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while":
		return token{kind: text}
	default:
		return token{kind: kindName, text: text}
	}
}

func (x *lexer) numeral() token {
	start := x.at
	x.skip(func(c byte) bool { return isDigit(c) || c == '.' })
	if x.peek(0)|0x20 == 'e' && (x.peek(1) == '+' || x.peek(1) == '-') {
		x.at += 2
	}
	x.skip(isWord)
	text := x.source[start:x.at]
	f, ok := number.Parse(text)
	if !ok {
		x.fail("malformed number", text)
	}
	x.number = f
	return token{kind: kindNumber, text: text}
}

func (x *lexer) comment() {
	x.at += 2
	if x.peek(0) == '[' {
		if opening, ok := x.longBracket(); ok {
			x.longText(opening, "comment")
			return
		}
	}
	x.skip(func(c byte) bool { return !isNewline(c) })
}

// longBracket reads as much as there is of an opening such as "[==[".
func (x *lexer) longBracket() (opening string, ok bool) {
	start := x.at
	x.at++
	x.skip(func(c byte) bool { return c == '=' })
	if ok = x.peek(0) == '['; ok {
		x.at++
	}
	return x.source[start:x.at], ok
}

func (x *lexer) longText(opening, what string) string {
	if isNewline(x.peek(0)) {
		x.newline()
	}
	length := strings.Index(x.source[x.at:], strings.ReplaceAll(opening, "[", "]"))
	end := x.at + length
	if length < 0 {
		end = len(x.source)
	}
	var text strings.Builder
	for x.at < end {
		if c := x.source[x.at]; isNewline(c) {
			x.newline()
			text.WriteByte('\n')
		} else {
			x.at++
			text.WriteByte(c)
		}
	}
	if length < 0 {
		x.fail("unfinished long "+what, kindEOF)
	}
	x.at += len(opening)
	return text.String()
}

func (x *lexer) quoted() token {
	quote := x.source[x.at : x.at+1]
	x.at++
	x.quote = quote
	start := x.at
	if x.skip(func(c byte) bool { return c != quote[0] && c != '\\' && !isNewline(c) }); x.peek(0) == quote[0] {
		x.at++
		return token{kind: kindString, text: x.source[start : x.at-1]}
	}
	var text strings.Builder
	text.WriteString(x.source[start:x.at])
	for x.at < len(x.source) {
		c := x.source[x.at]
		if isNewline(c) {
			x.fail("unfinished string", quote+text.String())
		}
		x.at++
		switch {
		case c == quote[0]:
			return token{kind: kindString, text: text.String()}
		case c != '\\':
			text.WriteByte(c)
		case x.at < len(x.source):
			code := x.escape()
			if code > 255 {
				x.fail("escape sequence too large", quote+text.String())
			}
			text.WriteByte(byte(code))
		}
	}
	x.fail("unfinished string", kindEOF)
	return token{}
}

// escape reads what follows a backslash.
func (x *lexer) escape() (code int) {
	c := x.peek(0)
	switch {
	case isNewline(c):
		x.newline()
		return '\n'
	case isDigit(c):
		for n := 0; n < 3 && isDigit(x.peek(0)); n++ {
			code = code*10 + int(x.peek(0)-'0')
			x.at++
		}
		return code
	}
	x.at++
	if i := strings.IndexByte("abfnrtv", c); i >= 0 {
		c = "\a\b\f\n\r\t\v"[i]
	}
	return int(c)
}
