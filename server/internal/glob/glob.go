// Package glob matches Redis's byte-wise patterns: * for any run of bytes, ? for
// one, [a-c] and [^a-c] for classes, and \ to take the next byte as it is.
package glob

import "bytes"

// maxStars is how many runs of stars Redis follows, short of one that ends the pattern, before it gives up on a match.
// The transcript keys-patterns.txt pins it.
const maxStars = 1000

// Match reports whether all of s matches pattern, in O(len(pattern) * len(s)) at worst.
// As in Redis, only the empty pattern matches the empty string: not even "*" does.
func Match(pattern, s []byte) bool {
	if len(s) == 0 {
		return len(pattern) == 0
	}
	// Every other element takes exactly one byte, so only the latest star is ever worth retrying.
	p, i, starP, starI, stars := 0, 0, -1, 0, 0
	for i < len(s) {
		if p < len(pattern) {
			next, ok := p+1, true
			switch c := pattern[p]; c {
			case '*':
				if next == len(pattern) {
					return true
				}
				if pattern[next] != '*' {
					if stars++; stars > maxStars {
						return false
					}
				}
				starP, starI = next, skipTo(pattern[next], s, i)
				p, i = starP, starI
				continue
			case '?':
			case '[':
				next, ok = matchClass(pattern, next, s[i])
			case '\\':
				if next < len(pattern) {
					c = pattern[next]
					next++
				}
				ok = c == s[i]
			default:
				ok = c == s[i]
			}
			if ok {
				p, i = next, i+1
				continue
			}
		}
		if starP < 0 {
			return false
		}
		starI = skipTo(pattern[starP], s, starI+1)
		p, i = starP, starI
	}
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p == len(pattern)
}

func special(c byte) bool { return c == '*' || c == '?' || c == '[' || c == '\\' }

// skipTo returns the first place from i on where an element that starts with c could match.
func skipTo(c byte, s []byte, i int) int {
	if !special(c) {
		for i < len(s) && s[i] != c {
			i++
		}
	}
	return i
}

// matchClass tests c against the class whose body starts at p, and returns where
// the class ends. One that is never closed ends with the pattern.
func matchClass(pattern []byte, p int, c byte) (next int, ok bool) {
	negated := p < len(pattern) && pattern[p] == '^'
	if negated {
		p++
	}
	for ; p < len(pattern); p++ {
		switch {
		case pattern[p] == '\\' && p+1 < len(pattern):
			p++
			ok = ok || pattern[p] == c
		case pattern[p] == ']':
			return p + 1, ok != negated
		case p+2 < len(pattern) && pattern[p+1] == '-':
			// Redis compares range ends as signed bytes: see keys-patterns.txt.
			from, to := int8(pattern[p]), int8(pattern[p+2])
			ok = ok || min(from, to) <= int8(c) && int8(c) <= max(from, to)
			p += 2
		default:
			ok = ok || pattern[p] == c
		}
	}
	return p, ok != negated
}

// MatchFold is Match without regard to letter case.
func MatchFold(pattern, s []byte) bool { return Match(bytes.ToLower(pattern), bytes.ToLower(s)) }

// A Filter is a pattern prepared for testing many names, as KEYS and SCAN do. The
// zero Filter passes everything.
type Filter struct {
	prefix  []byte // plain bytes that every match starts with
	pattern []byte // for what follows them
	needle  []byte // the rarest-looking run of plain bytes, which every match contains
	set     bool
}

// NewFilter prepares pattern, and keeps a reference to it. A lone "*" passes the empty name too.
func NewFilter(pattern []byte) Filter {
	f := Filter{pattern: pattern, set: string(pattern) != "*"}
	for p := 0; p < len(pattern); {
		start := p
		for p < len(pattern) && !special(pattern[p]) {
			p++
		}
		if start == 0 && p > 1 { // one byte is left to the pattern, since no star matches an empty name
			f.prefix, f.pattern = pattern[:p-1], pattern[p-1:]
		}
		// Names tend to share their beginnings and their ends, so a run from the middle is preferred.
		if middle := start > 0 && p < len(pattern); middle && p-start > max(len(f.needle), 1) {
			f.needle = pattern[start:p]
		}
		switch {
		case p == len(pattern):
		case pattern[p] == '[':
			p, _ = matchClass(pattern, p+1, 0)
		case pattern[p] == '\\':
			p += 2
		default:
			p++
		}
	}
	return f
}

// Match reports whether name passes.
func (f *Filter) Match(name []byte) bool {
	return !f.set || (f.needle == nil || bytes.Contains(name, f.needle)) && bytes.HasPrefix(name, f.prefix) && Match(f.pattern, name[len(f.prefix):])
}
