package glob

import (
	"strings"
	"testing"
)

var cases = []struct {
	pattern, s string
	want       bool
}{
	{"", "", true}, {"*", "", false}, {"*", "a/b", true}, {"a*", "a", true}, {"a**", "a", true}, {"a?", "a", false},
	{"*b", "abab", true}, {"*b", "aba", false}, {"a*bc*d", "abxbcd", true}, {"*-9-?", "1-9-9-x", true},
	{"[a-c]", "b", true}, {"[c-a]", "b", true}, {"[^a-c]", "b", false}, {"[]", "]", false}, {"[^]", "x", true},
	{"[ab", "b", true}, {`[\]]`, "]", true}, {`\*`, "*", true}, {`\*`, "a", false}, {`a\`, `a\`, true},
	{"?", "é", false}, {"??", "é", true}, {"*[xy]ab*", "1yab2", true}, {`*\abc*`, "abc", true},
	{strings.Repeat("a*", 500) + "b", strings.Repeat("a", 2000), false},
}

func TestMatch(t *testing.T) {
	for _, c := range cases {
		if got := Match([]byte(c.pattern), []byte(c.s)); got != c.want {
			t.Errorf("Match(%.20q, %.20q) = %v", c.pattern, c.s, got)
		}
	}
}

// tryEverySplit is the obvious, exponential matcher.
func tryEverySplit(pattern, s []byte) bool {
	switch {
	case len(pattern) == 0:
		return len(s) == 0
	case pattern[0] == '*':
		return tryEverySplit(pattern[1:], s) || len(s) > 0 && tryEverySplit(pattern, s[1:])
	case len(s) == 0:
		return false
	case pattern[0] == '[':
		next, ok := matchClass(pattern, 1, s[0])
		return ok && tryEverySplit(pattern[next:], s[1:])
	case pattern[0] == '\\' && len(pattern) > 1:
		return pattern[1] == s[0] && tryEverySplit(pattern[2:], s[1:])
	}
	return (pattern[0] == '?' || pattern[0] == s[0]) && tryEverySplit(pattern[1:], s[1:])
}

func FuzzMatch(f *testing.F) {
	for _, c := range cases {
		f.Add([]byte(c.pattern), []byte(c.s))
	}
	f.Fuzz(func(t *testing.T, pattern, s []byte) {
		got, filter := Match(pattern, s), NewFilter(pattern)
		if len(s) == 0 {
			return
		}
		if filter.Match(s) != got {
			t.Errorf("filter %q on %q differs from Match, which is %v", pattern, s, got)
		}
		if len(pattern)+len(s) < 24 && got != tryEverySplit(pattern, s) {
			t.Errorf("Match(%q, %q) = %v", pattern, s, got)
		}
	})
}
