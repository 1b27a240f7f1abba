package plan

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/understudy-db/understudy/internal/levenshtein"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/query"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// maxPattern is the most characters in a prefix, a suffix, an infix or a wildcard of text.
const maxPattern = 1024

const errNoSuffixTrie failure.Error = "SEARCH_GENERIC Contains query on fields without WITHSUFFIXTRIE support"

func patternName(k query.Kind) string {
	switch k {
	case query.Prefix:
		return "PREFIX"
	case query.Suffix:
		return "SUFFIX"
	case query.Infix:
		return "INFIX"
	}
	return "Wildcard"
}

// expandWords returns the union of the words that a prefix or the like stands for.
func (p *Plan) expandWords(q *query.Node) (*node, error) {
	if q.Kind != query.Fuzzy && utf8.RuneCountInString(q.Text) > maxPattern {
		return nil, failure.LimitOver.Errorf("%s query string is too long. Maximum allowed length is %d", patternName(q.Kind), maxPattern)
	}
	// Once any field has WITHSUFFIXTRIE, Redis looks for endings only among the words of such fields.
	var within query.Mask
	if q.Kind == query.Suffix || q.Kind == query.Infix || q.Kind == query.Wildcard {
		within = suffixFields(p.schema)
	}
	if within != (query.Mask{}) && !p.tooShort(q, q.Text) && q.Fields != query.AllFields() && q.Fields.And(within) != q.Fields {
		return nil, errNoSuffixTrie
	}
	if q.Kind == query.Wildcard && !hasAnchor(q.Text) {
		within = query.Mask{}
	}
	depth := len(p.store.stack)
	p.expand(word, p.index.Terms(), q, q.Text, index.Fields{Low: within[0], High: within[1]})
	if q.Kind == query.Fuzzy && p.options.FuzzyFindsEmpty && len(q.Text) <= q.Distance {
		p.store.stack = append(p.store.stack, p.newTerm(word, nil, p.index.Terms().Find(nil), q, 1))
	}
	return p.newUnion(q, p.store.gathered(depth), true), nil
}

func (p *Plan) tooShort(q *query.Node, pattern string) bool {
	return q.Kind != query.Wildcard && q.Kind != query.Fuzzy && len(pattern) < p.options.MinPrefix
}

func suffixFields(s *schema.Schema) (fields query.Mask) {
	for _, f := range s.Fields {
		if f.WithSuffixTrie && f.Type == schema.Text {
			fields = fields.With(f.TextID)
		}
	}
	return fields
}

// hasAnchor reports whether a wildcard has a part that Redis can look up among endings.
func hasAnchor(pattern string) bool {
	for part := range strings.SplitSeq(pattern, "*") {
		if len(part) >= 2 && !strings.Contains(part, "?") {
			return true
		}
	}
	return false
}

// expand puts on the stack a node for each term that fits a pattern and, unless within is empty, is a word of those fields.
func (p *Plan) expand(k kind, terms *index.Dictionary, q *query.Node, pattern string, within index.Fields) {
	if p.tooShort(q, pattern) {
		return
	}
	found := 0
	for name, t := range terms.Select(p.sieve(q, pattern, k == word)) {
		switch p.steps++; {
		case k == word && !listable(name):
		case !within.Empty() && (derived(name) || !p.occursIn(t, within)):
		case found == p.options.MaxExpansions:
			p.Truncated = true
			return
		default:
			if n := p.newTerm(k, name, t, q, 1); n.kind != nothing {
				p.store.stack = append(p.store.stack, n)
				found++
			}
			if p.memory > maxMemory {
				p.Truncated = true
				return
			}
		}
	}
}

// sieve returns what finds the terms that fit a pattern. It stops once the plan's time is up.
func (p *Plan) sieve(q *query.Node, pattern string, characters bool) (s index.Sieve) {
	var fuzzy *levenshtein.Matcher
	switch s.Piece = nocopy.Bytes(pattern); q.Kind {
	case query.Prefix:
		return index.Sieve{Prefix: s.Piece}
	case query.Wildcard:
		s.Prefix, s.Piece = s.Piece[:strings.IndexAny(pattern+"*", "*?")], nil
		for piece := range strings.FieldsFuncSeq(pattern[len(s.Prefix):], func(c rune) bool { return c == '*' || c == '?' }) {
			if len(piece) > len(s.Piece) {
				s.Piece = nocopy.Bytes(piece)
			}
		}
	case query.Fuzzy:
		s.Piece, fuzzy = nil, levenshtein.NewMatcher(pattern, q.Distance)
	}
	s.Test = func(name []byte) (bool, []byte) {
		if p.steps += 1 + len(name)*(1+len(pattern)/16)/8; p.steps > p.maxSteps {
			p.TimedOut = true
			return false, []byte{}
		}
		switch q.Kind {
		case query.Suffix:
			return bytes.HasSuffix(name, nocopy.Bytes(pattern)), nil
		case query.Infix:
			return bytes.Contains(name, nocopy.Bytes(pattern)), nil
		case query.Wildcard:
			return fitsWildcard(pattern, nocopy.String(name), characters), nil
		}
		fits := fuzzy.Fits(name)
		return fits, fuzzy.Barren()
	}
	return s
}

// occursIn reports whether some document has a term in one of the fields.
func (p *Plan) occursIn(t *index.Term, within index.Fields) bool {
	r := t.Reader()
	for doc := r.Seek(1); doc != index.End; doc = r.Seek(doc + 1) {
		if _, fields, _ := r.Hit(); fields.Meets(within) && p.index.Live().Has(doc) {
			return true
		}
		p.steps++
	}
	return false
}

// listable reports whether a pattern can find a word. In Redis it cannot find the empty one, or one with a character
// that takes more than 16 bits.
func listable(name []byte) bool {
	return len(name) > 0 && !slices.ContainsFunc(name, func(b byte) bool { return b >= 0xf0 })
}

// derived reports whether a term is a stem, a sound or a synonym group.
func derived(name []byte) bool {
	return len(name) > 0 && (name[0] == text.StemPrefix || name[0] == text.PhoneticPrefix || name[0] == text.SynonymPrefix)
}

func (p *Plan) buildTags(q *query.Node) (*node, error) {
	tags, children := p.index.Tags(q.Field), p.store.list(len(q.Children))
	for _, child := range q.Children {
		if err := p.checkMemory(); err != nil {
			return nil, err
		}
		value := child.TagText(q.Field)
		switch child.Kind {
		case query.Intersect:
			parts := make([]string, len(child.Children))
			for i, part := range child.Children {
				parts[i] = part.TagText(q.Field)
			}
			value = strings.Join(parts, " ")
			fallthrough
		case query.Term:
			name := nocopy.Bytes(value)
			children = append(children, p.newTerm(tag, name, tags.Find(name), child, q.Weight))
		case query.Prefix, query.Suffix, query.Infix, query.Wildcard:
			depth := len(p.store.stack)
			p.expand(tag, tags, child, value, index.Fields{})
			n := p.newUnion(child, p.store.gathered(depth), true)
			if n.kind == union {
				n.weight = q.Weight
			}
			children = append(children, n)
		}
	}
	return p.newUnion(q, children, q.Weight == 0), nil
}
