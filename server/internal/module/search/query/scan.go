package query

import (
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/text"
)

// A symbol is a kind of token. That of a punctuation mark is the mark itself.
type symbol byte

const (
	end symbol = iota
	word
	stopWord // only the first dialect tells these from words
	numeral
	quoted
	param    // $name
	field    // @name
	prefixed // text*
	suffixed // *text
	infixed  // *text*
	pattern  // w'text'
	arrow    // =>
)

type token struct {
	symbol symbol
	offset int
	text   string // without its sigil, quotes or stars, but with its escapes
	named  bool   // text is the name of a parameter
	terse  bool   // a complaint about it does not quote it

	compared *comparison // what follows a field in @name == 1
}

type comparison struct {
	operator string
	value    quantity
}

// A scanner divides a query into tokens, taking the longest that it can at each place, and passing over what begins none.
type scanner struct {
	token // the present one
	// near is the latest text that any token had. Redis quotes it in a syntax error.
	near string
	last int // the latest offset, which the end takes. A comparison leaves no trace in either

	query   string
	at      int
	classic bool // the dialect is the first
	// terse says that the latest token with a star or a pattern had a parameter or was a wildcard. Redis then quotes no name in a complaint.
	terse    bool
	unclosed [2]bool // no " or no ' is left, so there is no need to look again
}

func (s *scanner) next() {
	for s.at < len(s.query) {
		t, length := s.read(s.query[s.at:])
		t.offset += s.at
		s.at += max(length, 1)
		if length == 0 {
			continue
		}
		switch t.symbol {
		case prefixed, suffixed, infixed, pattern:
			s.terse = t.named || t.symbol == pattern
		}
		if t.compared == nil {
			if s.last = t.offset; t.symbol <= arrow {
				s.near = t.text
			}
		}
		s.token = t
		s.token.terse = s.terse
		return
	}
	s.token = token{offset: s.last}
}

// read returns the token that begins rest, and its length, which is 0 if none does.
func (s *scanner) read(rest string) (token, int) {
	c := rest[0]
	switch c {
	case '(', ')', '{', '}', '[', ']', '|', '~', '%', ':', ';':
		return token{symbol: symbol(c)}, 1
	case '=':
		if strings.HasPrefix(rest, "=>") {
			return token{symbol: arrow, text: rest[1:min(3, len(rest))]}, 2
		}
		return token{}, 0
	case '@':
		n := wordLength(rest[1:])
		if n == 0 {
			return token{}, 0
		}
		t := token{symbol: field, text: rest[1 : 1+n]}
		if !s.classic {
			if c, left, ok := s.comparison(rest[1+n:]); ok {
				t.compared = &c
				return t, len(rest) - len(left)
			}
		}
		return t, 1 + n
	case '*':
		if t, n := s.starred(rest[1:]); n > 0 {
			t.symbol = infixed
			return t, 1 + n
		} else if t, n := s.stem(rest[1:]); n > 0 && (!t.named || !s.classic) {
			t.symbol = suffixed
			return t, 1 + n
		}
		return token{symbol: '*'}, 1
	case 'w':
		if n := s.quotedLength(rest[1:]); n > 2 && (n-len(strings.TrimRight(rest[:n], `\`)))%2 == 0 {
			name, named := strings.CutPrefix(rest[2:n], "$")
			return token{symbol: pattern, offset: 2, text: name, named: named}, 1 + n
		}
	}
	if t, n := s.starred(rest); n > 0 {
		t.symbol = prefixed
		return t, n
	}
	t, n := s.stem(rest)
	switch infinite := s.infinityLength(rest); {
	case infinite > 0 && infinite >= n:
		return token{symbol: numeral, text: rest[:infinite]}, infinite
	case n == 1 && c == '_':
		return token{}, 0
	case n > 0:
		return t, n
	case s.quotedLength(rest) == 2:
		return token{symbol: quoted}, 2
	case c == '-' || c == '"':
		return token{symbol: symbol(c)}, 1
	}
	return token{}, 0
}

// comparison reads an operator and its number or parameter, and returns what is left.
func (s *scanner) comparison(rest string) (c comparison, left string, ok bool) {
	rest = strings.TrimLeft(rest, whitespace)
	for _, operator := range [...]string{"==", "!=", "<=", ">=", "<", ">"} {
		if left, ok = strings.CutPrefix(rest, operator); ok {
			c.operator, left = operator, strings.TrimLeft(left, whitespace)
			break
		}
	}
	if !ok || left == "" {
		return c, "", false
	}
	if n := max(s.numberLength(left), s.infinityLength(left)); n > 0 {
		c.value.text = left[:n]
		return c, left[n:], true
	}
	if c.value.negated = left[0] == '-'; c.value.negated || left[0] == '+' {
		left = left[1:]
	}
	left, ok = strings.CutPrefix(left, "$")
	n := wordLength(left)
	c.value.text, c.value.named = left[:n], true
	if n < len(left) && !text.IsSpace(left[n]) { // so Redis finds no parameter for (@price>$least)
		c.value.text = left[:n+1]
	}
	return c, left[n:], ok && n > 0
}

// stem reads what a star may be joined to: a word, a number, a parameter, or some text in quotes.
func (s *scanner) stem(rest string) (token, int) {
	if name, ok := strings.CutPrefix(rest, "$"); ok {
		if n := wordLength(name); n > 0 {
			return token{symbol: param, text: name[:n], named: true}, 1 + n
		}
	}
	if n := s.quotedLength(rest); n > 2 {
		return token{symbol: quoted, text: rest[1 : n-1]}, n
	}
	letters, digits := wordLength(rest), s.numberLength(rest)
	if digits >= letters {
		return token{symbol: numeral, text: rest[:digits]}, digits
	}
	return token{symbol: word, text: rest[:letters]}, letters
}

// starred reads a stem and the star after it.
func (s *scanner) starred(rest string) (token, int) {
	if t, n := s.stem(rest); n > 0 && n < len(rest) && rest[n] == '*' && (!t.named || !s.classic) {
		return t, n + 1
	}
	return token{}, 0
}

func wordLength(rest string) (n int) {
	for ; n < len(rest); n++ {
		if c := rest[n]; isEscape(rest[n:]) {
			n++
		} else if c == '\\' || text.IsSeparator(c) || text.IsControl(c) {
			break
		}
	}
	return n
}

func isEscape(rest string) bool {
	return rest[0] == '\\' && len(rest) > 1 && (text.IsPunctuation(rest[1]) || text.IsSpace(rest[1]))
}

// quotedLength measures up to the first like quote that follows no backslash, or failing that to the last like quote.
func (s *scanner) quotedLength(rest string) (n int) {
	if s.classic || rest == "" || rest[0] != '"' && rest[0] != '\'' || s.unclosed[rest[0]&1] {
		return 0
	}
	for i := 1; i < len(rest); i++ {
		if rest[i] == rest[0] {
			if n = i + 1; rest[i-1] != '\\' {
				break
			}
		}
	}
	s.unclosed[rest[0]&1] = n == 0
	return n
}

// numberLength measures a decimal number. The first dialect has no plus signs, and needs digits on both sides of a point.
func (s *scanner) numberLength(rest string) int {
	signed := func(i int) int {
		if i < len(rest) && (rest[i] == '-' || rest[i] == '+' && !s.classic) {
			return i + 1
		}
		return i
	}
	start := signed(0)
	n := skipDigits(rest, start)
	whole := n > start
	if n < len(rest) && rest[n] == '.' {
		after := skipDigits(rest, n+1)
		if fraction := after > n+1; whole && fraction || !s.classic && (whole || fraction) {
			n = after
		}
	}
	if n == start {
		return 0
	}
	if n < len(rest) && rest[n]|0x20 == 'e' {
		if first := signed(n + 1); skipDigits(rest, first) > first {
			return skipDigits(rest, first)
		}
	}
	return n
}

func skipDigits(s string, i int) int {
	for i < len(s) && s[i]-'0' < 10 {
		i++
	}
	return i
}

// infinityLength measures inf and its sign. To the first dialect, an apostrophe is a plus.
func (s *scanner) infinityLength(rest string) int {
	sign := 0
	if rest[0] == '+' || rest[0] == '-' || rest[0] == '\'' && s.classic {
		sign = 1
	}
	if name := rest[sign:min(sign+3, len(rest))]; name == "inf" || !s.classic && strings.EqualFold(name, "inf") {
		return sign + 3
	}
	return 0
}
