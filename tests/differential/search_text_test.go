package differential

import (
	"slices"
	"strconv"

	"github.com/understudy-db/understudy/tests/internal/wire"
)

func init() {
	searchQuestions = append(searchQuestions, (*searchWorld).explanation, (*searchWorld).highlighting, (*searchWorld).spelling, (*searchWorld).completion)
}

func (w *searchWorld) explanation() []string {
	wild := w.vocabulary
	wild.wild, wild.vectors = true, nil // Redis checks a vector clause only if it comes to need it
	query, args := w.searchQuery(&wild, 1+w.IntN(2)+w.IntN(2)*w.IntN(3))
	return slices.Concat([]string{"FT.EXPLAIN", "i", query}, args, w.sometimes(2, "VERBATIM"), w.sometimes(9, "NOSTOPWORDS"), w.sometimes(9, "INORDER"))
}

func (w *searchWorld) highlighting() []string {
	fields := func() []string {
		return w.sometimes(3, "FIELDS", "1", w.fields[w.IntN(len(w.fields))].name)
	}
	args := []string{"FT.SEARCH", "i", w.pick(w.words...) + w.pick("", "|"+w.pick(w.words...), "|he*"), "SCORER", "DOCSCORE", "DIALECT", "2"}
	if w.oneIn(2) {
		args = slices.Concat(args, []string{"SUMMARIZE"}, fields(), w.sometimes(2, "LEN", strconv.Itoa(w.IntN(5))), w.sometimes(4, "SEPARATOR", "|"))
	}
	if w.oneIn(2) {
		args = slices.Concat(args, []string{"HIGHLIGHT"}, fields(), w.sometimes(3, "TAGS", "[", "]"))
	}
	return args
}

// typo draws a word, with a letter more or less at times.
func (w *searchWorld) typo() string {
	letters := []rune(w.pick(w.words...))
	i := w.IntN(len(letters))
	return string(letters[:i]) + w.pick("", "", "x", "E") + string(letters[i+w.IntN(2)*min(i, 1):])
}

func (w *searchWorld) spelling() []string {
	switch w.IntN(6) {
	case 0:
		return []string{"FT.DICTADD", "dict", w.typo(), w.typo()}
	case 1:
		return []string{"FT.DICTDEL", "dict", w.typo()}
	case 2:
		return []string{"FT.DICTDUMP", "dict"}
	}
	return slices.Concat([]string{"FT.SPELLCHECK", "i", w.typo() + " " + w.typo()}, w.sometimes(2, "DISTANCE", strconv.Itoa(w.IntN(4))),
		w.sometimes(2, "TERMS", w.pick("INCLUDE", "EXCLUDE"), "dict"), w.sometimes(4, "FULLSCOREINFO"))
}

// sortedSpellings orders each list of suggestions in a reply to FT.SPELLCHECK.
func sortedSpellings(v wire.Value) wire.Value {
	if len(v.Elems) > 0 && len(v.Elems[0].Elems) == 2 && !v.Elems[0].Elems[1].Kind.IsAggregate() {
		return v.Sorted(1)
	}
	for i := range v.Elems {
		v.Elems[i] = sortedSpellings(v.Elems[i])
	}
	return v
}

// completion draws scores that differ, and asks for all that match, since Redis's choice among the rest depends on its trie's past.
func (w *searchWorld) completion() []string {
	switch w.IntN(6) {
	case 0, 1, 2:
		score := strconv.FormatFloat(w.Float64()*100, 'f', 4, 64)
		return slices.Concat([]string{"FT.SUGADD", "sug", w.typo(), score}, w.sometimes(4, "INCR"), w.sometimes(3, "PAYLOAD", w.pick("", "p", "q")))
	case 3:
		return []string{"FT.SUGDEL", "sug", w.typo()}
	}
	prefix := []rune(w.typo())
	return slices.Concat([]string{"FT.SUGGET", "sug", string(prefix[:w.IntN(len(prefix)+1)]), "MAX", "99"},
		w.sometimes(2, "FUZZY"), w.sometimes(2, "WITHSCORES"), w.sometimes(2, "WITHPAYLOADS"))
}
