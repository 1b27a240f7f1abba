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

// A levenshtein finds the terms that are within some edits of a word. Given terms in order, it does little for each,
// since it keeps the rows of the table of distances for the prefix that one shares with the last.
type levenshtein struct {
	word  []rune
	limit int
	last  []byte // the part of the last term for which there are rows
	rows  []row  // one for each of its characters, after the first, which is for none
}

// maxEdits is the most that a query can ask for.
const maxEdits = 3

// A row has the distances from a term's first i characters to the word's first i-maxEdits, and so on to i+maxEdits.
// The other prefixes of the word are too far.
type row struct {
	distances [2*maxEdits + 1]uint8
	end       int // of those characters, in bytes
	alive     bool
}

const tooFar = maxEdits + 1

func newLevenshtein(word string, limit int) *levenshtein {
	l := &levenshtein{word: []rune(word), limit: min(limit, maxEdits)}
	first := row{alive: true}
	for k := range first.distances {
		if first.distances[k] = tooFar; k >= maxEdits && k-maxEdits <= len(l.word) {
			first.distances[k] = uint8(k - maxEdits)
		}
	}
	l.rows = append(make([]row, 0, 16), first)
	return l
}

func (l *levenshtein) fits(term []byte) bool {
	shared := 0
	for shared < len(term) && shared < len(l.last) && term[shared] == l.last[shared] {
		shared++
	}
	for l.rows[len(l.rows)-1].end > shared {
		l.rows = l.rows[:len(l.rows)-1]
	}
	top := &l.rows[len(l.rows)-1]
	for ; top.alive && top.end < len(term); top = &l.rows[len(l.rows)-1] {
		c, size := utf8.DecodeRune(term[top.end:])
		l.rows = append(l.rows, l.next(top, c, size))
	}
	l.last = term[:top.end]
	// Redis also takes a term that was near enough before its last character, if a longer one still could be.
	i := len(l.rows) - 1
	return top.alive && i > 0 && (l.near(i) || l.near(i-1))
}

// near reports whether the first i characters are within the limit of the whole word.
func (l *levenshtein) near(i int) bool {
	k := len(l.word) - i + maxEdits
	return k >= 0 && k <= 2*maxEdits && int(l.rows[i].distances[k]) <= l.limit
}

func (l *levenshtein) next(above *row, c rune, size int) row {
	r := row{end: above.end + size}
	for k := range r.distances {
		d := uint8(tooFar)
		if j := len(l.rows) + k - maxEdits; j >= 0 && j <= len(l.word) {
			if d = above.distances[k] + 1; j > 0 && l.word[j-1] == c {
				d--
			}
			if k < 2*maxEdits {
				d = min(d, above.distances[k+1]+1)
			}
			if k > 0 {
				d = min(d, r.distances[k-1]+1)
			}
		}
		r.distances[k] = min(d, tooFar)
		r.alive = r.alive || int(d) <= l.limit
	}
	return r
}
