package expr

import "strings"

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenNumber
	tokenString
	tokenProperty
	tokenSymbol
	tokenOperator
	tokenOpen
	tokenClose
	tokenComma
)

// A lexer stands on one token. As in Redis, it skips every byte that begins none, and a sign belongs to the digits
// after it, so that 1+2 is two numbers.
type lexer struct {
	source string
	next   int
	count  int

	kind   tokenKind
	op     operator
	offset int    // at the end, still that of the last token
	text   string // of the latest token that is no punctuation
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isSpace(c byte) bool  { return c == ' ' || '\t' <= c && c <= '\r' }
func isPunct(c byte) bool  { return ' ' < c && c < 0x7f && !isDigit(c) && !isLetter(c) }

// isEscape reports whether s begins with a backslash that protects the next byte.
func isEscape(s string) bool { return len(s) > 1 && s[0] == '\\' && (isPunct(s[1]) || isSpace(s[1])) }

func (l *lexer) advance() {
	for ; l.next < len(l.source); l.next++ {
		rest := l.source[l.next:]
		n := l.match(rest)
		if n == 0 {
			continue
		}
		if l.kind == tokenProperty {
			l.text = rest[1:n]
		} else if l.kind < tokenOperator {
			l.text = rest[:n]
		}
		l.offset, l.next, l.count = l.next, l.next+n, l.count+1
		return
	}
	l.kind = tokenEnd
}

// match returns the length of the token that begins s, or 0, and sets its kind.
func (l *lexer) match(s string) (n int) {
	if n = numberLength(s); n > 0 {
		l.kind = tokenNumber
		return n
	}
	switch c := s[0]; {
	case c == '"' || c == '\'':
		l.kind, n = tokenString, stringLength(s)
	case c == '@':
		l.kind, n = tokenProperty, propertyLength(s)
	case isLetter(c):
		for l.kind = tokenSymbol; n < len(s) && (isLetter(s[n]) || isDigit(s[n]) || s[n] == '_'); {
			n++
		}
	case c == '(':
		l.kind, n = tokenOpen, 1
	case c == ')':
		l.kind, n = tokenClose, 1
	case c == ',':
		l.kind, n = tokenComma, 1
	default:
		l.kind = tokenOperator
		l.op, n = operatorAt(s)
	}
	return n
}

var spellings = [...]string{opOr: "||", opAnd: "&&", opNot: "!", opEqual: "==", opUnequal: "!=", opLess: "<", opAtMost: "<=",
	opGreater: ">", opAtLeast: ">=", opAdd: "+", opSubtract: "-", opMultiply: "*", opDivide: "/", opModulo: "%", opPower: "^"}

func operatorAt(s string) (op operator, n int) {
	for candidate := opOr; candidate <= opPower; candidate++ {
		if text := spellings[candidate]; len(text) > n && strings.HasPrefix(s, text) {
			op, n = candidate, len(text)
		}
	}
	return op, n
}

func skipSign(s string, at int) int {
	if at < len(s) && (s[at] == '-' || s[at] == '+') {
		at++
	}
	return at
}

func skipDigits(s string, at int) int {
	for at < len(s) && isDigit(s[at]) {
		at++
	}
	return at
}

func numberLength(s string) int {
	start := skipSign(s, 0)
	if start > 0 && strings.HasPrefix(s[start:], "inf") {
		return start + len("inf")
	}
	n := skipDigits(s, start)
	if n == start {
		return 0
	}
	if n+1 < len(s) && s[n] == '.' && isDigit(s[n+1]) {
		n = skipDigits(s, n+1)
	}
	if n < len(s) && s[n]|0x20 == 'e' {
		if exponent := skipSign(s, n+1); skipDigits(s, exponent) > exponent {
			n = skipDigits(s, exponent)
		}
	}
	return n
}

func propertyLength(s string) int {
	n := 1
	for n < len(s) {
		if c := s[n]; isLetter(c) || isDigit(c) || c == '_' || c >= 0x80 {
			n++
		} else if isEscape(s[n:]) {
			n += 2
		} else {
			break
		}
	}
	if n == 1 {
		return 0
	}
	return n
}

// stringLength finds the longest string that begins s. A quote after a backslash ends it only if no later one does.
func stringLength(s string) (n int) {
	for at := 1; at < len(s) && (s[at] != '\n' || s[at-1] == '\\'); at++ {
		if s[at] == s[0] {
			if n = at + 1; s[at-1] != '\\' {
				break
			}
		}
	}
	return n
}

func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	plain := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		if isEscape(s[i:]) {
			i++
		}
		plain = append(plain, s[i])
	}
	return string(plain)
}
