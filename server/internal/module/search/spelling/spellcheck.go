package spelling

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/suggestion"
	"github.com/understudy-db/understudy/internal/levenshtein"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/catalog"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/find"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/query"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
	"github.com/understudy-db/understudy/server/internal/nocopy"
	"github.com/understudy-db/understudy/server/internal/resp"
)

const (
	known          = "term exists in index"
	longestChecked = 100 // letters; Redis suggests nothing for a longer word
	// maxComparisons bounds the terms, dictionaries' words and documents that one command looks at.
	maxComparisons = 1 << 26
	costOfMatch    = 16 // in comparisons
)

// A checker is one FT.SPELLCHECK.
type checker struct {
	*engine.Call
	data     *index.Index
	noFields bool
	distance int
	counts   bool // scores are counts of documents, and not shares of them

	include, exclude []*suggestion.Trie

	listed      int
	comparisons int
}

// FT.SPELLCHECK index query [DISTANCE edits] [TERMS INCLUDE|EXCLUDE dictionary]... [FULLSCOREINFO] [PARAMS ...] [DIALECT n]
//
// As in Redis, each option is sought among all the arguments, and whatever else is there is passed over.
func spellcheck(c *engine.Call) error {
	args := words.Cursor(c.Args.Rest())
	ix, err := catalog.Find(c, args[0])
	if err != nil {
		return err
	}
	var o find.Options
	o.Reset(c)
	for _, name := range []string{"DIALECT", "PARAMS"} {
		if rest := from(args[2:], name); rest.More() {
			if _, err := o.Take(&rest); err != nil {
				return err
			}
		}
	}
	o.Query.NoStopWords = true
	root, err := query.ParseWords(args[1], ix.Schema, &o.Query)
	if err != nil {
		return err
	}
	k := checker{Call: c, data: ix.Data, noFields: ix.Schema.NoFields, distance: 1}
	if err := k.parseOptions(args); err != nil {
		return err
	}
	ix.UseDialect(o.Query.Dialect)
	return k.reply(root)
}

// from returns the arguments from the first that is the word.
func from(args words.Cursor, word string) words.Cursor {
	for args.More() && !words.Is(args[0], word) {
		args = args[1:]
	}
	return args
}

func (k *checker) parseOptions(args words.Cursor) error {
	k.counts = from(args, "FULLSCOREINFO").More()
	if rest := from(args, "DISTANCE"); len(rest) == 1 {
		return failure.Error("DISTANCE arg is given but no DISTANCE comes after")
	} else if rest.More() {
		distance, ok := datatypes.ParseInt(rest[1])
		if !ok || distance < 1 || distance > levenshtein.MaxEdits {
			return failure.Error("bad distance given, distance must be a natural number between 1 to 4")
		}
		k.distance = int(distance)
	}
	var include, exclude [][]byte
	for rest := from(args, "TERMS"); rest.More(); rest = from(rest[1:], "TERMS") {
		switch {
		case len(rest) < 3:
			return failure.Error("TERM arg is given but no TERM params comes after")
		case words.Is(rest[1], "INCLUDE"):
			include = append(include, rest[2])
		case words.Is(rest[1], "EXCLUDE"):
			exclude = append(exclude, rest[2])
		default:
			return failure.Error("bad format, exclude/include operation was not given")
		}
	}
	var err error
	if k.include, err = k.dictionaries(include); err == nil {
		k.exclude, err = k.dictionaries(exclude)
	}
	return err
}

func (k *checker) dictionaries(names [][]byte) (all []*suggestion.Trie, err error) {
	for _, name := range names {
		d := shelves.Of(k.Engine).byName[string(words.CString(name))]
		if d == nil {
			return nil, failure.Error("Dict does not exist: " + string(words.CString(name)))
		}
		all = append(all, d.words())
	}
	return all, nil
}

// near returns the words of each dictionary in turn that are within some edits of a term.
func (k *checker) near(in []*suggestion.Trie, term string, edits int) (all []string) {
	for i := 0; i < len(in) && k.comparisons <= maxComparisons; i++ {
		found, visited := in[i].Near(&levenshtein.Word{Letters: suggestion.AppendLetters(nil, nocopy.Bytes(term)), Limit: edits})
		slices.Sort(found)
		all, k.comparisons = append(all, found...), k.comparisons+1+visited+costOfMatch*len(found)
	}
	return all
}

func (k *checker) reply(root *query.Node) error {
	w, head := k.Reply, 0
	if k.counts {
		head = 1
	}
	if w.RESP3 {
		if _ = w.Map(1 + head); k.counts {
			_, _ = w.Status("total_docs"), w.Int(k.data.Len())
		}
		_ = w.Status("results")
	}
	mark := w.Mark()
	if k.counts && !w.RESP3 {
		_ = w.Int(k.data.Len())
	}
	if err := k.check(root); err != nil {
		return err
	} else if w.RESP3 {
		return w.Enclose(mark, (*resp.Writer).Map, k.listed)
	}
	return w.Enclose(mark, (*resp.Writer).Array, head+k.listed)
}

// check replies with each of a tree's terms that neither the index nor an excluded dictionary has, and with counts, those that the index has.
func (k *checker) check(n *query.Node) error {
	for _, child := range n.Children {
		if err := k.check(child); err != nil {
			return err
		} else if k.comparisons > maxComparisons {
			return failure.LimitOver.Errorf("Spelling needs more than %d comparisons", maxComparisons)
		}
	}
	w, term := k.Reply, text.Lower(n.Text)
	indexed := k.data.Terms().Find(nocopy.Bytes(term)) != nil
	if n.Kind != query.Term || indexed && !k.counts || !indexed && len(k.near(k.exclude, term, 0)) > 0 {
		return nil
	}
	if k.listed++; !w.RESP3 {
		_, _ = w.Array(3), w.Status("TERM")
	}
	if _ = w.Text(n.Text); indexed && w.RESP3 {
		return w.Error(known)
	} else if indexed {
		return w.Status(known)
	}
	spellings := k.suggest(n)
	_ = w.Array(len(spellings))
	for _, s := range spellings {
		score := float64(s.documents)
		if !k.counts && s.documents > 0 {
			score /= float64(k.data.Len())
		}
		if w.RESP3 {
			_, _, _ = w.Map(1), w.Text(s.word), w.Double(score)
		} else {
			_, _, _ = w.Array(2), w.Double(score), w.Text(s.word)
		}
	}
	return nil
}

type spelling struct {
	word      string
	documents int
}

// suggest returns the terms and offered words that are near a node's, the commonest first.
func (k *checker) suggest(n *query.Node) (all []spelling) {
	if utf8.RuneCountInString(n.Text) > longestChecked {
		return nil
	}
	var found suggestion.Trie // which orders those that are equally common as Redis does
	counts, seen := map[string]int{}, map[string]bool{}
	add := func(word []byte, folded string, documents int) {
		if !seen[folded] {
			seen[folded], counts[string(word)] = true, documents
			found.Add(word, cmp.Or(float32(documents), -1), false, nil)
		}
	}
	near := levenshtein.NewMatcher(text.Lower(n.Text), k.distance)
	test := func(word []byte) (bool, []byte) {
		k.comparisons++
		fits := near.Fits(word)
		return fits, near.Barren()
	}
	for word, term := range k.data.Terms().Select(index.Sieve{Test: test}) {
		if k.comparisons += costOfMatch; k.holds(term, n.Fields) {
			add(word, string(word), term.Docs())
		}
	}
	for _, word := range k.near(k.include, text.Lower(n.Text), k.distance) {
		if k.data.Terms().Find(nocopy.Bytes(word)) == nil {
			add(nocopy.Bytes(word), text.Lower(word), 0)
		}
	}
	found.All(func(word []byte, _ float32, _ string) bool {
		all = append(all, spelling{string(word), counts[string(word)]})
		return true
	})
	slices.SortStableFunc(all, func(a, b spelling) int { return cmp.Compare(b.documents, a.documents) })
	return all
}

// holds reports whether some document has a term in one of the fields.
func (k *checker) holds(term *index.Term, fields query.Mask) bool {
	if k.noFields || fields == query.AllFields() {
		return true
	}
	r, live := term.Reader(), k.data.Live()
	for doc := r.Seek(1); doc != index.End; doc = r.Seek(doc + 1) {
		k.comparisons++
		if _, in, _ := r.Hit(); live.Has(doc) && in.Meets(index.Fields{Low: fields[0], High: fields[1]}) {
			return true
		}
	}
	return false
}
