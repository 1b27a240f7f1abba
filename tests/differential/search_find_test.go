package differential

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// These episodes write each key once. After its collector has run, Redis's patterns miss some words and find some that are gone.
func TestSearchResultsMatchRedis(t *testing.T) {
	p := startSearchPair(t)
	for episode, failed := *first, 0; p.compared < commandsOr(searchCommands) && failed < mutedAfter; episode++ {
		if p.playSearches(newSearchWorld(*seed, episode)); p.differs {
			t.Logf("that was episode %d", episode)
			failed++
		}
	}
	t.Logf("compared %d commands", p.compared)
}

func (p *searchPair) playSearches(w *searchWorld) {
	p.said, p.differs = nil, false
	p.both("FLUSHALL")
	protocol := w.pick("2", "3")
	p.ours.Must(p.t, "HELLO", protocol)
	p.redis.Must(p.t, "HELLO", protocol)
	p.said = append(p.said, "> HELLO "+protocol)
	// With WITHSUFFIXTRIE, which of several words scores follows the order of Redis's hash tables.
	create := slices.DeleteFunc(w.create(), func(arg string) bool { return arg == "WITHSUFFIXTRIE" })
	if !p.both(create...) {
		return
	}
	if slices.Contains(create, "INDEXALL") { // with which a negated shape hangs Redis
		w.shapes = nil
	}
	if slices.Contains(create, "INDEXEMPTY") && len(w.tags) > 0 { // such a tag in a KNN's filter makes Redis's scores 0
		w.vectors = nil
	}
	if w.oneIn(4) {
		p.both("FT.SYNUPDATE", "i", "g", "SKIPINITIALSCAN", w.pick(w.words...), w.pick(w.words...))
	}
	for i, place := range w.Perm(1 + w.IntN(searchKeys-4)) {
		w.place = 1 + place // so that no two distances tie
		p.both(w.write("d:" + strconv.Itoa(i))...)
	}
	for written, i := len(p.said), 0; i < 40 && !p.differs; i++ {
		p.said = p.said[:written]
		p.both(w.scoredSearch()...)
		p.both(w.pagedSearch()...)
		if w.oneIn(8) {
			p.both("FT.SPELLCHECK", "i", w.typo(), "DISTANCE", strconv.Itoa(1+w.IntN(3)))
		}
	}
}

// findQuery begins an FT.SEARCH with a query and the options that change its matches.
func (w *searchWorld) findQuery(v vocabulary, dialect int) []string {
	query, args := w.searchQuery(&v, dialect)
	args = slices.Concat([]string{"FT.SEARCH", "i", query}, args, w.sometimes(6, "VERBATIM"), w.sometimes(12, "INKEYS", "3", w.key(), w.key(), w.key()))
	if len(v.texts) > 0 {
		args = slices.Concat(args, w.sometimes(12, "INFIELDS", "1", w.pick(v.texts...)), w.sometimes(12, "SLOP", w.pick("0", "2")), w.sometimes(12, "INORDER"))
	}
	if len(v.numerics) > 0 {
		args = append(args, w.sometimes(12, "FILTER", w.pick(v.numerics...), w.pick("-inf", "(1", "2"), "6")...)
	}
	// In a negated group, Redis takes the positions of only one of a union's matching parts.
	if line := strings.ToLower(strings.Join(args, " ")); (strings.Contains(line, "slop") || strings.Contains(line, "inorder")) && negatesGroup(query, dialect) {
		return w.findQuery(v, dialect)
	}
	return args
}

var negatedBracket = regexp.MustCompile(`-([-~]|@[\w|]+:)*\(`)

// negatesGroup reports whether a query may negate several clauses together, which needs no brackets in dialect 1.
func negatesGroup(query string, dialect int) bool {
	return dialect == 1 && strings.Contains(query, "-") || negatedBracket.MatchString(query)
}

// scorable is the vocabulary without the clauses that Redis scores by the shape of its own structures.
func (w *searchWorld) scorable() vocabulary {
	v := w.vocabulary
	v.points = nil
	return v
}

// scoredSearch draws a search that shows every match and its score. BM25STD.TANH's last digit is the C library's.
func (w *searchWorld) scoredSearch() []string {
	return slices.Concat(w.findQuery(w.scorable(), 1+w.IntN(3)), []string{"NOCONTENT", "WITHSCORES", "LIMIT", "0", "100"},
		w.sometimes(2, "SCORER", w.pick("BM25", "BM25STD.NORM", "TFIDF", "TFIDF.DOCNORM", "DISMAX", "DOCSCORE")))
}

// pagedSearch draws a search with the options that choose, order and spell its results.
func (w *searchWorld) pagedSearch() []string {
	args := slices.Concat(w.findQuery(w.scorable(), 1+w.IntN(4)), w.sometimes(3, "WITHSCORES"), w.sometimes(5, "WITHPAYLOADS"),
		w.sometimes(3, "WITHSORTKEYS"), w.sometimes(6, "NOCONTENT"), w.sometimes(2, "LIMIT", w.pick("0", "0", "1", "3"), w.pick("0", "2", "5")))
	// Redis cannot compare a JSON array with a single value.
	if f := w.fields[w.IntN(len(w.fields))]; !w.json && f.kind != "VECTOR" && w.oneIn(2) {
		args = append(args, "SORTBY", f.name, w.pick("ASC", "DESC"))
	}
	if w.oneIn(2) {
		var names []string
		for range w.IntN(4) {
			name := w.pick(w.fields[w.IntN(len(w.fields))].name, w.fields[0].name, w.path("other"), w.path("rank"), "__key", "$")
			names = append(append(names, name), w.sometimes(5, "AS", w.pick("x", "y"))...)
		}
		args = slices.Concat(args, []string{"RETURN", strconv.Itoa(len(names))}, names)
	}
	if w.json {
		args = append(args, w.sometimes(5, "FORMAT", "EXPAND")...)
	}
	return args
}
