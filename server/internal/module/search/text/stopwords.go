package text

import (
	"slices"

	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// StopWords are neither indexed nor sought. They are in lower case and in order, as a schema's are. Nil is Redis's default list.
type StopWords []string

// Has reports whether a term, which is in lower case, is a stop word.
func (s StopWords) Has(term []byte) bool {
	if s != nil {
		_, found := slices.BinarySearch(s, nocopy.String(term))
		return found
	}
	switch string(term) {
	case "a", "an", "and", "are", "as", "at", "be", "but", "by", "for", "if", "in", "into", "is", "it", "no", "not", "of", "on", "or",
		"such", "that", "the", "their", "then", "there", "these", "they", "this", "to", "was", "will", "with":
		return true
	}
	return false
}
