package plan

import "unicode/utf8"

// fitsWildcard reports whether s fits a pattern in which * is any run, and ? is one character or else one byte.
func fitsWildcard(pattern, s string, characters bool) bool {
	width := func(at int) int {
		if !characters {
			return 1
		}
		_, n := utf8.DecodeRuneInString(s[at:])
		return n
	}
	i, at, afterStar, resume := 0, 0, -1, 0
	for at < len(s) {
		switch {
		case i < len(pattern) && pattern[i] == '*':
			i++
			afterStar, resume = i, at
		case i < len(pattern) && pattern[i] == '?':
			i, at = i+1, at+width(at)
		case i < len(pattern) && pattern[i] == s[at]:
			i, at = i+1, at+1
		case afterStar >= 0:
			resume += width(resume)
			i, at = afterStar, resume
		default:
			return false
		}
	}
	for i < len(pattern) && pattern[i] == '*' {
		i++
	}
	return i == len(pattern)
}
