package text

import (
	"slices"

	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// StopWords is a set of words that are neither indexed nor sought. It never changes. A nil *StopWords is Redis's default list.
type StopWords struct {
	words []string // sorted
}

// NewStopWords returns the set of these words, in lower case. It keeps the strings.
func NewStopWords(words []string) *StopWords {
	s := &StopWords{words: make([]string, len(words))}
	for i, word := range words {
		s.words[i] = Lower(word)
	}
	slices.Sort(s.words)
	s.words = slices.Compact(s.words)
	return s
}

// Words lists a set made by NewStopWords, in order of bytes. The caller must not change the list.
func (s *StopWords) Words() []string { return s.words }

// Has reports whether a term, which is in lower case, is a stop word.
func (s *StopWords) Has(term []byte) bool {
	if s != nil {
		_, found := slices.BinarySearch(s.words, nocopy.String(term))
		return found
	}
	switch string(term) {
	case "a", "an", "and", "are", "as", "at", "be", "but", "by", "for", "if", "in", "into", "is", "it", "no", "not", "of", "on", "or",
		"such", "that", "the", "their", "then", "there", "these", "they", "this", "to", "was", "will", "with":
		return true
	}
	return false
}
