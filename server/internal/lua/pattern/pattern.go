// Package pattern matches the patterns of the Lua 5.1 Reference Manual, section 5.4.1.
//
// A pattern is a row of items, with no alternatives and no repeated groups. So the only choice is how many bytes
// a repeated class takes, and which captures are open depends only on the place in the pattern. The matcher is a loop
// that moves a cursor along the row, and on a mismatch takes up the latest choice. Nothing has to be undone.
//
// As in Redis, a pattern is checked only as far as matching gets, so a malformed one may fail quietly.
// The transcript script-patterns.txt pins that, the limit on captures and the error messages.
package pattern

import (
	"math"
	"math/bits"
	"strings"
)

const (
	maxCaptures = 32
	maxChoices  = 50_000 // that may be open at once
	reportEvery = 1024   // steps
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
	host    Host
	subject string
	pattern string
	steps   int

	cursor
	captures [maxCaptures]struct{ start, end int } // end is -1 for "()"

	// The open choices are a stack, whose first few need no allocation.
	choices      int
	firstChoices [4]choice
	moreChoices  []choice
}

// A cursor is how far a match has got.
type cursor struct {
	s, p     int    // offsets in the subject and in the pattern
	begun    int32  // counts the captures
	unclosed uint32 // has a bit for each of them that is open
}

// A choice is a repeated class that could take another number of bytes. Its cursor is just after it.
type choice struct {
	cursor
	spare int // how many bytes a greedy repetition could give back; 0 for a lazy one
	class int // where a lazy one's class starts in the pattern
}

// Reset prepares to match. The pattern ends at its first zero byte, and a leading "^" is not special.
func (m *Matcher) Reset(host Host, subject, pattern string) {
	if end := strings.IndexByte(pattern, 0); end >= 0 {
		pattern = pattern[:end]
	}
	m.host, m.subject, m.pattern = host, subject, pattern
}

// Release lets go of the subject and the pattern.
func (m *Matcher) Release() { m.subject, m.pattern, m.moreChoices = "", "", nil }

// IsPlain reports whether a pattern has no special characters.
func IsPlain(pattern string) bool {
	at := strings.IndexAny(pattern, "\x00^$*+?.([%-")
	return at < 0 || pattern[at] == 0
}

// MatchAt returns the end of the match that starts at an offset, or -1.
func (m *Matcher) MatchAt(start int) int {
	m.cursor, m.choices = cursor{s: start}, 0
	for m.steps++; m.p < len(m.pattern); {
		if m.steps++; m.steps > reportEvery {
			m.Settle()
		}
		if !m.item() && !m.chooseAgain() {
			return -1
		}
	}
	return m.s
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
func (m *Matcher) Captures() int { return int(m.begun) }

// Capture returns the extent of capture i, counted from 0. That of "()" is a position and has no end.
func (m *Matcher) Capture(i int) (start, end int, isPosition bool) {
	if i >= m.Captures() {
		m.host.Errorf("invalid capture index")
	}
	if m.unclosed>>i&1 != 0 {
		m.host.Errorf("unfinished capture")
	}
	c := m.captures[i]
	return c.start, c.end, c.end < 0
}

// Settle reports the work done since the last report.
func (m *Matcher) Settle() {
	m.host.Spend(m.steps >> 2)
	m.steps = 0
}

// item moves the cursor over one item, or reports false and leaves it anywhere.
func (m *Matcher) item() bool {
	switch rest := m.pattern[m.p:]; {
	case rest[0] == '(':
		m.beginCapture(strings.HasPrefix(rest, "()"))
		return true
	case rest[0] == ')':
		m.endCapture()
		return true
	case rest == "$":
		m.p++
		return m.s == len(m.subject)
	case rest[0] != '%' || len(rest) == 1:
	case rest[1] == 'b':
		return m.balanced(rest[2:])
	case rest[1] == 'f':
		return m.frontier()
	case rest[1]-'0' < 10:
		return m.sameAsCapture(int(rest[1]) - '1')
	}
	return m.repetition()
}

// repetition takes a class, as often as the sign after it asks for at first, or once if there is none.
func (m *Matcher) repetition() bool {
	start, end := m.p, m.classEnd(m.p)
	class, sign := m.pattern[start:end], byte(0)
	if end < len(m.pattern) {
		sign = m.pattern[end]
	}
	least, most := 0, math.MaxInt
	switch m.p = end + 1; sign {
	case '*':
	case '+':
		least = 1
	case '?':
		most = 1
	case '-':
		m.remember(choice{cursor: m.cursor, class: start})
		return true
	default:
		m.s, m.p = m.s+1, end
		return m.accepts(m.s-1, class)
	}
	n := m.span(m.s, class, most)
	if m.s += n; n > least {
		m.remember(choice{cursor: m.cursor, spare: n - least})
	}
	return n >= least
}

func (m *Matcher) remember(c choice) {
	switch more := m.choices - len(m.firstChoices); {
	case more < 0:
		m.firstChoices[m.choices] = c
	case m.choices == maxChoices:
		m.host.Errorf("pattern too complex")
	default:
		m.moreChoices = append(m.moreChoices[:more], c)
	}
	m.choices++
}

// chooseAgain puts the cursor after the latest repetition that can be a byte shorter or, if it is lazy, a byte longer.
func (m *Matcher) chooseAgain() bool {
	for ; m.choices > 0; m.choices-- {
		var c *choice
		if more := m.choices - len(m.firstChoices); more > 0 {
			c = &m.moreChoices[more-1]
		} else {
			c = &m.firstChoices[m.choices-1]
		}
		switch {
		case c.spare > 0:
			if c.s, c.spare = c.s-1, c.spare-1; c.spare == 0 {
				m.choices--
			}
		case m.accepts(c.s, m.pattern[c.class:c.p-1]):
			c.s++
		default:
			continue
		}
		m.cursor = c.cursor
		return true
	}
	return false
}

func (m *Matcher) beginCapture(isPosition bool) {
	if m.begun == maxCaptures {
		m.host.Errorf("too many captures")
	}
	c := &m.captures[m.begun]
	if c.start, c.end = m.s, -1; isPosition {
		m.p++
	} else {
		m.unclosed |= 1 << m.begun
	}
	m.p, m.begun = m.p+1, m.begun+1
}

func (m *Matcher) endCapture() {
	if m.unclosed == 0 {
		m.host.Errorf("invalid pattern capture")
	}
	innermost := bits.Len32(m.unclosed) - 1
	m.captures[innermost].end = m.s
	m.p, m.unclosed = m.p+1, m.unclosed&^(1<<innermost)
}

// balanced takes %b, given the pattern that follows it.
func (m *Matcher) balanced(pair string) bool {
	if len(pair) < 2 {
		m.host.Errorf("unbalanced pattern")
	}
	rest, opened := strings.CutPrefix(m.subject[m.s:], pair[:1])
	if !opened {
		return false
	}
	n, depth := 0, 1
	for ; n < len(rest) && depth > 0; n++ {
		switch rest[n] {
		case pair[1]:
			depth--
		case pair[0]:
			depth++
		}
	}
	m.s, m.p, m.steps = m.s+1+n, m.p+len("%bxy"), m.steps+n
	return depth == 0
}

// frontier takes %f and its set, which must hold the next byte and not the one before. Beyond the subject are zeros.
func (m *Matcher) frontier() bool {
	start := m.p + len("%f")
	if !strings.HasPrefix(m.pattern[start:], "[") {
		m.host.Errorf("missing '[' after '%%f' in pattern")
	}
	m.p = m.classEnd(start)
	holds := func(s int) bool {
		if s < 0 || s == len(m.subject) {
			return inSet(0, m.pattern[start:m.p])
		}
		return inSet(m.subject[s], m.pattern[start:m.p])
	}
	return holds(m.s) && !holds(m.s-1)
}

// sameAsCapture takes "%" and a digit.
func (m *Matcher) sameAsCapture(i int) bool {
	if i < 0 || m.unclosed>>i&1 != 0 {
		m.host.Errorf("invalid capture index")
	}
	start, end, isPosition := m.Capture(i)
	if isPosition {
		return false
	}
	rest := m.subject[m.s:]
	m.s, m.p, m.steps = m.s+end-start, m.p+len("%1"), m.steps+(end-start)>>4
	return strings.HasPrefix(rest, m.subject[start:end])
}
