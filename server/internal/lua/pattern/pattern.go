// Package pattern matches Lua 5.1 patterns by backtracking.
//
// As in Lua, a pattern is checked only as far as matching gets, so a malformed one may fail quietly.
package pattern

import "strings"

const (
	maxCaptures = 32
	maxDepth    = 50_000 // choices that may be open at once
	reportEvery = 1024   // steps

	unclosed   = -1
	positional = -2
)

// Host is told of a matcher's progress and errors.
type Host interface {
	// Spend counts work. It may panic to end the match.
	Spend(steps int)
	// Errorf reports a malformed pattern. It must not return.
	Errorf(format string, args ...any)
}

// Matcher matches one pattern against one subject.
type Matcher struct {
	host     Host
	subject  string
	pattern  string
	steps    int
	depth    int
	count    int
	captures [maxCaptures]struct{ start, length int }
}

// Reset prepares to match. The pattern ends at its first zero byte, and a leading "^" is not special.
func (m *Matcher) Reset(host Host, subject, pattern string) {
	if end := strings.IndexByte(pattern, 0); end >= 0 {
		pattern = pattern[:end]
	}
	m.host, m.subject, m.pattern, m.depth = host, subject, pattern, 0
}

// Release lets go of the subject and the pattern.
func (m *Matcher) Release() { m.subject, m.pattern = "", "" }

// IsPlain reports whether a pattern has no special characters.
func IsPlain(pattern string) bool {
	at := strings.IndexAny(pattern, "\x00^$*+?.([%-")
	return at < 0 || pattern[at] == 0
}

// MatchAt returns the end of the match that starts at an offset, or -1.
func (m *Matcher) MatchAt(start int) int {
	m.count = 0
	return m.match(start, 0)
}

// Find returns the first match that starts at or after an offset, or -1 twice.
func (m *Matcher) Find(from int) (start, end int) {
	for start = from; start <= len(m.subject); start++ {
		if end = m.MatchAt(start); end >= 0 {
			return start, end
		}
	}
	return -1, -1
}

// Captures returns how many captures the last match made.
func (m *Matcher) Captures() int { return m.count }

// Capture returns the extent of capture i, counted from 0. That of "()" is a position and has no end.
func (m *Matcher) Capture(i int) (start, end int, isPosition bool) {
	if i >= m.count {
		m.host.Errorf("invalid capture index")
	}
	c := m.captures[i]
	if c.length == unclosed {
		m.host.Errorf("unfinished capture")
	}
	return c.start, c.start + c.length, c.length == positional
}

// Settle reports the work done since the last report.
func (m *Matcher) Settle() {
	m.host.Spend(m.steps >> 2)
	m.steps = 0
}

// match matches the pattern from p against the subject from s.
func (m *Matcher) match(s, p int) int {
	if p == len(m.pattern) {
		m.steps++
		return s
	}
	if m.depth++; m.depth > maxDepth {
		m.host.Errorf("pattern too complex")
	}
	end := m.items(s, p)
	m.depth--
	return end
}

func (m *Matcher) items(s, p int) int {
	subject, pattern := m.subject, m.pattern
	for p < len(pattern) && s >= 0 {
		if m.steps++; m.steps > reportEvery {
			m.Settle()
		}
		switch c := pattern[p]; {
		case c == '(':
			return m.open(s, p+1)
		case c == ')':
			return m.close(s, p+1)
		case c == '$' && p+1 == len(pattern):
			if s != len(subject) {
				return -1
			}
			return s
		case c == '%' && p+1 < len(pattern):
			switch escaped := pattern[p+1]; {
			case escaped == 'b':
				s, p = m.balanced(s, p+2), p+4
				continue
			case escaped == 'f':
				s, p = m.frontier(s, p+2)
				continue
			case escaped-'0' < 10:
				s, p = m.again(s, int(escaped)-'1'), p+2
				continue
			}
		}
		next := m.classEnd(p)
		class := pattern[p:next]
		if next < len(pattern) {
			switch pattern[next] {
			case '*':
				return m.longest(s, 0, class, next+1)
			case '+':
				return m.longest(s, 1, class, next+1)
			case '-':
				return m.shortest(s, class, next+1)
			case '?':
				if m.accepts(s, class) {
					if end := m.match(s+1, next+1); end >= 0 {
						return end
					}
				}
				p = next + 1
				continue
			}
		}
		if !m.accepts(s, class) {
			return -1
		}
		s, p = s+1, next
	}
	return s
}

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

// longest repeats a class at least some times, and as many as let the rest, from p, match.
func (m *Matcher) longest(s, least int, class string, p int) int {
	end, subject := s, m.subject
	switch class {
	case ".":
		end = len(subject)
	case "%d":
		for end < len(subject) && subject[end]-'0' < 10 {
			end++
		}
	default:
		for m.accepts(end, class) {
			end++
		}
	}
	m.steps += (end - s) >> 2
	for ; end >= s+least; end-- {
		if result := m.match(end, p); result >= 0 {
			return result
		}
	}
	return -1
}

// shortest repeats a class as few times as let the rest, from p, match.
func (m *Matcher) shortest(s int, class string, p int) int {
	for ; ; s++ {
		if end := m.match(s, p); end >= 0 || !m.accepts(s, class) {
			return end
		}
	}
}

func (m *Matcher) open(s, p int) int {
	if m.count == maxCaptures {
		m.host.Errorf("too many captures")
	}
	c := &m.captures[m.count]
	c.start, c.length = s, unclosed
	if p < len(m.pattern) && m.pattern[p] == ')' {
		c.length = positional
		p++
	}
	m.count++
	end := m.match(s, p)
	if end < 0 {
		m.count--
	}
	return end
}

func (m *Matcher) close(s, p int) int {
	for i := m.count - 1; i >= 0; i-- {
		if c := &m.captures[i]; c.length == unclosed {
			c.length = s - c.start
			end := m.match(s, p)
			if end < 0 {
				c.length = unclosed
			}
			return end
		}
	}
	m.host.Errorf("invalid pattern capture")
	return -1
}

// balanced matches %b with the two characters at p.
func (m *Matcher) balanced(s, p int) int {
	if p+2 > len(m.pattern) {
		m.host.Errorf("unbalanced pattern")
	}
	if s >= len(m.subject) || m.subject[s] != m.pattern[p] {
		return -1
	}
	for level := 1; s+1 < len(m.subject); m.steps++ {
		switch s++; m.subject[s] {
		case m.pattern[p+1]:
			if level--; level == 0 {
				return s + 1
			}
		case m.pattern[p]:
			level++
		}
	}
	return -1
}

// frontier matches %f with the set at p, and also returns where the set ends.
func (m *Matcher) frontier(s, p int) (end, next int) {
	if p >= len(m.pattern) || m.pattern[p] != '[' {
		m.host.Errorf("missing '[' after '%%f' in pattern")
	}
	next = m.classEnd(p)
	var before, after byte
	if s > 0 {
		before = m.subject[s-1]
	}
	if s < len(m.subject) {
		after = m.subject[s]
	}
	if set := m.pattern[p:next]; inSet(before, set) || !inSet(after, set) {
		return -1, next
	}
	return s, next
}

// again matches the text of an earlier capture.
func (m *Matcher) again(s, i int) int {
	if i < 0 || i >= m.count || m.captures[i].length == unclosed {
		m.host.Errorf("invalid capture index")
	}
	start, end, isPosition := m.Capture(i)
	if isPosition {
		return -1
	}
	m.steps += (end - start) >> 4
	if !strings.HasPrefix(m.subject[s:], m.subject[start:end]) {
		return -1
	}
	return s + end - start
}
