package highlight

import (
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// A Term is one of an index's terms that matched a document.
type Term struct {
	Text string
	IDF  float64
}

// A Marker styles the fields of a document. It finds the Terms by reading a field's tokens again, so an index need keep no offsets.
// It may be used for one document after another.
type Marker struct {
	Schema   *schema.Schema
	Language text.Language // the document's
	Terms    []Term
	// These are the settings that the document was indexed with.
	MinStemLen, MinPhoneticTermLen int

	tokens  text.Tokenizer
	stemmer text.Stemmer
	scratch []byte
	byText  []int // of Terms
	matches []match
	parts   []fragment
	best    []int // of parts
}

// A match is a token that one of the Terms stands for.
type match struct {
	start, end int
	position   int
	term       int
}

// maxMarks bounds the bytes of tags and separators in one field.
const maxMarks = 64 << 20

const errTooManyMarks = failure.Error(failure.LimitOver + " HIGHLIGHT and SUMMARIZE are limited to 64 MB of tags and separators in one field")

// Append appends a field's value in a style. The field is nil if it is not in the schema.
func (m *Marker) Append(dst, value []byte, f *schema.Field, style Style) ([]byte, error) {
	m.matches = m.matches[:0]
	if f != nil && f.TextID >= 0 && len(m.Terms) > 0 {
		m.find(value, f)
	}
	switch {
	case int64(len(m.matches))*int64(len(style.Open)+len(style.Close)+len(style.Separator)) > maxMarks:
		return dst, errTooManyMarks
	case !style.Summarize, style.Highlight && len(m.matches) == 0:
		return appendMarked(dst, value, 0, len(value), m.matches, style), nil
	case len(m.matches) == 0:
		return appendOpening(dst, value, style), nil
	}
	return m.appendSummary(dst, value, style), nil
}

func (m *Marker) find(value []byte, f *schema.Field) {
	var stems, emptyStem, sounds bool
	var initials [256]bool // of the stems, so that few tokens need stemming
	m.byText = m.byText[:0]
	for i, t := range m.Terms {
		m.byText = append(m.byText, i)
		if stem, ok := strings.CutPrefix(t.Text, string(text.StemPrefix)); ok && !f.NoStem {
			if stems, emptyStem = true, emptyStem || stem == ""; stem != "" {
				initials[stem[0]] = true
			}
		}
		sounds = sounds || f.Phonetic && t.Text != "" && t.Text[0] == text.PhoneticPrefix
	}
	slices.SortStableFunc(m.byText, func(a, b int) int { return m.compare(a, m.Terms[b].Text) })

	m.tokens.Reset(value, m.Schema.StopWords)
	bySound := len(m.Terms)
	for position := 0; m.tokens.Next(); position++ {
		token := m.tokens.Term
		if len(token) == 0 && !f.IndexEmpty {
			break
		}
		term := m.lookUp(token)
		if stems && len(token) >= m.MinStemLen && (emptyStem || !m.Language.KeepsInitial(token) || initials[token[0]]) {
			term = min(term, m.lookUpDerived(m.stemmer.AppendStem(m.scratch[:0], m.Language, token)))
		}
		if sounds && len(token) >= m.MinPhoneticTermLen { // a shorter word is indexed with the sound of the one before
			bySound = m.lookUpDerived(text.AppendPhonetic(m.scratch[:0], token))
		}
		term = min(term, bySound)
		for _, group := range m.Schema.Synonyms[string(token)] {
			term = min(term, m.lookUpDerived(append(append(m.scratch[:0], text.SynonymPrefix), group...)))
		}
		if term < len(m.Terms) {
			end := m.tokens.Start // Redis's mark ends at any separator, even an escaped one
			for end < m.tokens.End && !text.IsSeparator(value[end]) {
				end++
			}
			m.matches = append(m.matches, match{m.tokens.Start, end, position, term})
		}
	}
}

func (m *Marker) compare(term int, to string) int { return strings.Compare(m.Terms[term].Text, to) }

// lookUp returns the number of the first of the Terms with this text, or their count.
func (m *Marker) lookUp(term []byte) int {
	if i, found := slices.BinarySearchFunc(m.byText, nocopy.String(term), m.compare); found {
		return m.byText[i]
	}
	return len(m.Terms)
}

// lookUpDerived is lookUp for a term that was made in scratch, and is empty if there is none.
func (m *Marker) lookUpDerived(term []byte) int {
	if m.scratch = term; len(term) == 0 {
		return len(m.Terms)
	}
	return m.lookUp(term)
}

// appendMarked appends value[start:end], with tags around the matches, which lie within it.
func appendMarked(dst, value []byte, start, end int, matches []match, style Style) []byte {
	for _, m := range matches {
		dst = append(append(dst, value[start:m.start]...), style.Open...)
		dst = append(append(dst, value[m.start:m.end]...), style.Close...)
		start = m.end
	}
	return append(dst, value[start:end]...)
}
