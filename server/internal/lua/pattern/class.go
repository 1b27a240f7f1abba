package pattern

import "strings"

// A class stands for one byte, and is kept as its text in the pattern: a byte, ".", "%" and a byte, or a set in brackets.

// classEnd returns where the character class that starts at p ends.
func (m *Matcher) classEnd(p int) int {
	pattern := m.pattern
	switch pattern[p] {
	case '%':
		if p+1 == len(pattern) {
			m.host.Errorf("malformed pattern (ends with '%%')")
		}
		return p + 2
	case '[':
		if p++; p < len(pattern) && pattern[p] == '^' {
			p++
		}
		for first := p; p < len(pattern); p++ {
			if pattern[p] == ']' && p > first {
				m.steps += p - first
				return p + 1
			}
			if pattern[p] == '%' {
				p++
			}
		}
		m.host.Errorf("malformed pattern (missing ']')")
	}
	return p + 1
}

// accepts reports whether the subject has a byte at s, and it is in the class.
func (m *Matcher) accepts(s int, class string) bool {
	if s >= len(m.subject) {
		return false
	}
	switch c := m.subject[s]; len(class) {
	case 1:
		return class[0] == c || class[0] == '.'
	case 2:
		return inEscape(c, class[1])
	default:
		if m.steps += len(class); m.steps > reportEvery {
			m.Settle()
		}
		return inSet(c, class)
	}
}

// inEscape reports whether c is in the class written as "%" and a letter.
func inEscape(c, letter byte) bool {
	var in bool
	switch letter | 0x20 {
	case 'a':
		in = (c|0x20)-'a' < 26
	case 'c':
		in = c < ' ' || c == 127
	case 'd':
		in = c-'0' < 10
	case 'l':
		in = c-'a' < 26
	case 'p':
		in = c > ' ' && c < 127 && !inEscape(c, 'w')
	case 's':
		in = c == ' ' || c-'\t' < 5
	case 'u':
		in = c-'A' < 26
	case 'w':
		in = (c|0x20)-'a' < 26 || c-'0' < 10
	case 'x':
		in = (c|0x20)-'a' < 6 || c-'0' < 10
	case 'z':
		in = c == 0
	default:
		return c == letter
	}
	return in == (letter >= 'a')
}

// inSet reports whether c is in a class written in brackets.
func inSet(c byte, class string) bool {
	set, negated := strings.CutPrefix(class[1:], "^")
	for i := 0; i < len(set)-1; i++ {
		var in bool
		switch {
		case set[i] == '%':
			i++
			in = inEscape(c, set[i])
		case set[i+1] == '-' && i+3 < len(set):
			in = set[i] <= c && c <= set[i+2]
			i += 2
		default:
			in = set[i] == c
		}
		if in {
			return !negated
		}
	}
	return negated
}

// span counts the bytes of a class that stand in a row from s, up to most.
func (m *Matcher) span(s int, class string, most int) (n int) {
	rest := m.subject[s:][:min(most, len(m.subject)-s)]
	switch class {
	case ".":
		return len(rest)
	case "%d":
		for n < len(rest) && rest[n]-'0' < 10 {
			n++
		}
	default:
		for n < len(rest) && m.accepts(s+n, class) {
			n++
		}
	}
	m.steps += n >> 2
	return n
}
