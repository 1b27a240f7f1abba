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
	param      // $name
	field      // @name
	prefixed   // text*
	suffixed   // *text
	infixed    // *text*
	pattern    // w'text'
	arrow      // =>
	comparison // the == of @name == 1
)

type token struct {
	symbol symbol
	offset int
	text   string // without its sigil, quotes or stars, but with its escapes
	named  bool   // text is the name of a parameter
}

// A scanner divides a query into tokens, taking the longest that it can at each place, and passing over what begins none.
type scanner struct {
	token // the present one
	// near is the latest text that any token had. Redis quotes it in a syntax error.
	near string

	query      string
	at         int
	classic    bool // the dialect is the first
	afterField bool
	unclosed   [2]bool // no " or no ' is left, so there is no need to look again
}

func (s *scanner) next() {
	for s.at < len(s.query) {
		t, length := s.read(s.query[s.at:])
		t.offset += s.at
		s.at += max(length, 1)
		if s.afterField = t.symbol == field || s.afterField && length == 0 && text.IsSpace(s.query[s.at-1]); length == 0 {
			continue
		}
		if s.token = t; t.symbol < comparison {
			s.near = t.text
		}
		return
	}
	s.token = token{offset: s.offset}
}

// read returns the token that begins rest, and its length, which is 0 if none does.
func (s *scanner) read(rest string) (token, int) {
	c := rest[0]
	switch c {
	case '(', ')', '{', '}', '[', ']', '|', '~', '%', ':', ';':
		return token{symbol: symbol(c)}, 1
	case '=', '!', '<', '>':
		switch {
		case strings.HasPrefix(rest, "=>"):
			return token{symbol: arrow, text: rest[1:min(3, len(rest))]}, 2
		case !s.afterField || s.classic:
		case strings.HasPrefix(rest[1:], "="):
			return token{symbol: comparison, text: rest[:2]}, 2
		case c == '<' || c == '>':
			return token{symbol: comparison, text: rest[:1]}, 1
		}
		return token{}, 0
	case '@':
		if n := wordLength(rest[1:]); n > 0 {
			return token{symbol: field, text: rest[1 : 1+n]}, 1 + n
		}
		return token{}, 0
	case '*':
		if t, n := s.starred(rest[1:]); n > 0 {
			t.symbol = infixed
			return t, 1 + n
		} else if t, n := s.stem(rest[1:]); n > 0 {
			t.symbol = suffixed
			return t, 1 + n
		}
		return token{symbol: '*'}, 1
	case 'w':
		if n := s.quotedLength(rest[1:]); n > 2 {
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
	if t, n := s.stem(rest); n > 0 && n < len(rest) && rest[n] == '*' {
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

func (s *scanner) infinityLength(rest string) int {
	sign := 0
	if rest[0] == '+' || rest[0] == '-' {
		sign = 1
	}
	if name := rest[sign:min(sign+3, len(rest))]; name == "inf" || !s.classic && strings.EqualFold(name, "inf") {
		return sign + 3
	}
	return 0
}

// unescape drops each backslash that comes before a punctuation mark or a space.
func unescape(s string) string {
	if strings.IndexByte(s, '\\') < 0 {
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

// fold makes a term of a word.
func fold(s string) string { return text.Lower(unescape(s)) }
