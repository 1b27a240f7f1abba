package filter

import (
	"bytes"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/number"
)

type operator uint8

// The operators, from the loosest, and the other kinds of token.
const (
	constant operator = iota
	selector
	opening
	closing
	or
	and
	equal
	unequal
	less
	atMost
	greater
	atLeast
	in
	plus
	minus
	times
	over
	modulo
	power
	not
)

func (op operator) precedence() int {
	switch op {
	case unequal, less, atMost, greater, atLeast, in:
		op = equal
	case minus:
		op = plus
	case over, modulo:
		op = times
	}
	return int(op)
}

// spellings has each before any that it begins with.
var spellings = [...]struct {
	text string
	op   operator
}{
	{"(", opening}, {")", closing}, {"or", or}, {"||", or}, {"and", and}, {"&&", and}, {"==", equal}, {"!=", unequal},
	{"<=", atMost}, {"<", less}, {">=", atLeast}, {">", greater}, {"in", in}, {"+", plus}, {"-", minus},
	{"**", power}, {"*", times}, {"/", over}, {"%", modulo}, {"not", not}, {"!", not},
}

type token struct {
	op    operator
	value value
}

func isSpace(b byte) bool    { return b == ' ' || '\t' <= b && b <= '\r' }
func isDigit(b byte) bool    { return '0' <= b && b <= '9' }
func isLetter(b byte) bool   { return 'a' <= b|0x20 && b|0x20 <= 'z' }
func isWordByte(b byte) bool { return isLetter(b) || isDigit(b) || b == '_' }
func isNameByte(b byte) bool { return isWordByte(b) || b == '-' }

func isOperatorByte(b byte) bool { return isLetter(b) || strings.IndexByte("+-*/%!()<>=|&", b) >= 0 }

// span counts the leading bytes that are of a class.
func span(text []byte, of func(byte) bool) (n int) {
	for n < len(text) && of(text[n]) {
		n++
	}
	return n
}

// A lexer's methods take one token from the front of rest. If they fail, rest is what Redis shows of the expression.
type lexer struct{ rest []byte }

func (l *lexer) take(n int) []byte {
	taken := l.rest[:n]
	l.rest = l.rest[n:]
	return taken
}

// peek skips spaces and returns the next byte, or 0 at the end.
func (l *lexer) peek() byte {
	if l.take(span(l.rest, isSpace)); len(l.rest) == 0 {
		return 0
	}
	return l.rest[0]
}

func (f *Filter) tokenize(text []byte) error {
	visible, _, _ := bytes.Cut(text, []byte{0})
	l := lexer{visible}
	for l.peek() != 0 {
		if len(f.tokens) == MaxTokens {
			return LimitError("has too many tokens")
		}
		t, ok := f.token(&l)
		if at := len(visible) - len(l.rest); !ok && at < len(text) {
			return SyntaxError(at)
		} else if !ok {
			return SyntaxError(0)
		}
		f.tokens = append(f.tokens, t)
	}
	return nil
}

func (f *Filter) token(l *lexer) (t token, ok bool) {
	first, alone := l.rest[0], len(l.rest) == 1
	switch {
	case isDigit(first), first == '-' && !alone && isDigit(l.rest[1]) && f.expectsOperand():
		t.value, ok = l.number()
	case first == '"', first == '\'':
		t.value, ok = l.string()
	case first == '.' && (alone || isNameByte(l.rest[1])):
		l.take(1)
		return token{selector, value{index: f.selector(l.take(span(l.rest, isNameByte)))}}, true
	case first == '[':
		t.value = value{kind: listKind, index: int32(len(f.lists))}
		f.lists = append(f.lists, list{})
		ok = l.list(&f.lists[t.value.index])
	default:
		return l.operator()
	}
	return t, ok
}

func (f *Filter) expectsOperand() bool {
	return len(f.tokens) == 0 || !slices.Contains([]operator{constant, selector, closing}, f.tokens[len(f.tokens)-1].op)
}

// selector numbers a field, so that it is looked for once however often it is named.
func (f *Filter) selector(name []byte) int32 {
	i := slices.IndexFunc(f.selectors, func(other []byte) bool { return bytes.Equal(name, other) })
	if i < 0 {
		i, f.selectors = len(f.selectors), append(f.selectors, name)
	}
	return int32(i)
}

// number takes one whose exponent, if any, has no sign.
func (l *lexer) number() (v value, ok bool) {
	n := 1 + span(l.rest[1:], func(b byte) bool { return isDigit(b) || b == '.' || b|0x20 == 'e' })
	v.number, ok = number.ParseBound(l.take(min(n, maxNumberLength)))
	return v, ok && n <= maxNumberLength
}

// string keeps the backslashes, which only stop a quote from ending it.
func (l *lexer) string() (value, bool) {
	n, ok := quotedLength(l.rest)
	if text := l.take(n); ok {
		return value{kind: stringKind, text: text[1 : n-1]}, true
	}
	return value{}, false
}

// quotedLength measures a string with its quotes, or all of text if the string does not end.
func quotedLength(text []byte) (int, bool) {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case text[0]:
			return i + 1, true
		case '\\':
			i++
		}
	}
	return len(text), false
}

func (l *lexer) list(items *list) bool {
	for separator := byte('['); l.peek() == separator; separator = ',' {
		l.take(1)
		item, ok := value{}, false
		switch first := l.peek(); {
		case first == ']':
			continue
		case isDigit(first), first == '-':
			item, ok = l.number()
		case first == '"', first == '\'':
			item, ok = l.string()
		}
		if !ok {
			return false
		}
		items.add(item)
	}
	if l.peek() != ']' {
		return false
	}
	l.take(1)
	items.sort()
	return true
}

// operator also takes null, which must not touch a letter or a sign.
func (l *lexer) operator() (token, bool) {
	for _, s := range spellings {
		if len(l.rest) >= len(s.text) && string(l.rest[:len(s.text)]) == s.text {
			l.take(len(s.text))
			return token{op: s.op}, true
		}
	}
	return token{constant, value{kind: nullKind}}, string(l.take(span(l.rest, isOperatorByte))) == "null"
}
