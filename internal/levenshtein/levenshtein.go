// Package levenshtein finds the strings that are a few insertions, deletions and replacements of characters away from a word.
package levenshtein

import (
	"unicode"
	"unicode/utf8"
)

// MaxEdits is the greatest limit.
const MaxEdits = 4

const tooFar = MaxEdits + 1

// A Word is what is sought.
type Word struct {
	Letters []rune
	Limit   int // on the edits
}

// A Row has the distances from a string of n characters to the word's first n-MaxEdits, and so on to n+MaxEdits.
// The word's other prefixes are too far.
type Row struct {
	distances [2*MaxEdits + 1]uint8
	n         int32
	Alive     bool // the string, or one that it begins, is within the limit
}

// Start returns the row of the empty string.
func (w *Word) Start() Row {
	r := Row{Alive: true}
	for k := range r.distances {
		if r.distances[k] = tooFar; k >= MaxEdits && k-MaxEdits <= len(w.Letters) {
			r.distances[k] = uint8(k - MaxEdits)
		}
	}
	return r
}

// Next returns the row of a string that is one character longer.
func (w *Word) Next(above *Row, c rune) Row {
	r, left := Row{n: above.n + 1}, uint8(tooFar)
	for k := MaxEdits - w.Limit; k <= MaxEdits+w.Limit; k++ {
		d := uint8(tooFar)
		if j := int(r.n) + k - MaxEdits; j >= 0 && j <= len(w.Letters) {
			if d = above.distances[k] + 1; j > 0 && w.Letters[j-1] == c {
				d--
			}
			if k < MaxEdits+w.Limit {
				d = min(d, above.distances[k+1]+1)
			}
		}
		left = min(d, left+1, tooFar)
		r.distances[k], r.Alive = left, r.Alive || int(left) <= w.Limit && int(r.n)+k-MaxEdits <= len(w.Letters)
	}
	return r
}

// Distance returns that from a row's string to the whole word, and whether it is within the limit.
func (w *Word) Distance(r *Row) (int, bool) {
	longer := len(w.Letters) - int(r.n)
	if longer < -w.Limit || longer > w.Limit {
		return tooFar, false
	}
	d := int(r.distances[MaxEdits+longer])
	return d, d <= w.Limit
}

// A Matcher tests one term after another. Given them in order, it does little for each, since it keeps the rows
// of the prefix that one shares with the last.
type Matcher struct {
	word  Word
	last  []byte // the part of the last term for which there are rows
	steps []step // one for each of its characters, after the first, which is for none
}

type step struct {
	Row
	end int // of those characters, in bytes
}

// NewMatcher returns a Matcher for a word, with a limit of at most MaxEdits.
func NewMatcher(word string, limit int) *Matcher {
	m := &Matcher{word: Word{[]rune(word), min(limit, MaxEdits)}}
	m.steps = append(make([]step, 0, 16), step{Row: m.word.Start()})
	return m
}

// Fits reports whether Redis takes a term to be within the limit. It keeps the term until the next call.
func (m *Matcher) Fits(term []byte) bool {
	shared := 0
	for shared < len(term) && shared < len(m.last) && term[shared] == m.last[shared] {
		shared++
	}
	for m.steps[len(m.steps)-1].end > shared {
		m.steps = m.steps[:len(m.steps)-1]
	}
	top := &m.steps[len(m.steps)-1]
	for ; top.Alive && top.end < len(term); top = &m.steps[len(m.steps)-1] {
		c, size := utf8.DecodeRune(term[top.end:])
		m.steps = append(m.steps, step{m.word.Next(&top.Row, unicode.ToLower(c)), top.end + size})
	}
	m.last = term[:top.end]
	if !top.Alive || len(m.steps) == 1 {
		return false
	}
	// Redis also takes a term that was near enough before its last character, if a longer one still could be.
	_, near := m.word.Distance(&top.Row)
	_, wasNear := m.word.Distance(&m.steps[len(m.steps)-2].Row)
	return near || wasNear
}

// Barren returns a prefix of the last term with which no term that fits begins, or nil.
func (m *Matcher) Barren() []byte {
	// A stray byte may begin a whole character in another term.
	if m.steps[len(m.steps)-1].Alive || !utf8.Valid(m.last) {
		return nil
	}
	return m.last
}
