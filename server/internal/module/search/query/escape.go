package query

import (
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
)

// Redis takes backslashes out in three ways. Each of these returns s itself if it has none.

// unescapeWord drops each backslash before a punctuation mark or a space, even one that is itself escaped.
func unescapeWord(s string) string { return dropBackslashes(s, isEscape, false) }

// unescapeTag drops each backslash before a punctuation mark or a space, and keeps what it escapes.
func unescapeTag(s string) string { return dropBackslashes(s, isEscape, true) }

// unescapePattern drops each backslash, and keeps what it escapes.
func unescapePattern(s string) string {
	return dropBackslashes(s, func(rest string) bool { return rest[0] == '\\' }, true)
}

func dropBackslashes(s string, escapes func(rest string) bool, keepNext bool) string {
	if strings.IndexByte(s, '\\') < 0 {
		return s
	}
	plain, kept := make([]byte, 0, len(s)), false
	for i := range len(s) {
		if !kept && escapes(s[i:]) {
			kept = keepNext
		} else {
			plain, kept = append(plain, s[i]), false
		}
	}
	return string(plain)
}

// fold makes a term of a word.
func fold(s string) string { return text.Lower(unescapeWord(s)) }

// TagText returns what to look up in a TAG field for a node beneath a Tag.
func (n *Node) TagText(f *schema.Field) string {
	tag := unescapeTag(n.Text)
	if n.Kind == Wildcard {
		tag = unescapePattern(tag)
	}
	if f.CaseSensitive {
		return tag
	}
	return text.Lower(tag)
}
