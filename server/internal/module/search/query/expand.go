package query

import (
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// expand returns n with each of its terms made a union with that term's synonym groups, sound and stem.
func (p *parser) expand(n *Node) (_ *Node, err error) {
	switch {
	case n.verbatim || n.Kind == Tag:
	case n.Kind == Term:
		return p.expandTerm(n)
	default:
		for i := 0; i < len(n.Children) && err == nil; i++ {
			n.Children[i], err = p.expand(n.Children[i])
		}
	}
	return n, err
}

func (p *parser) expandTerm(n *Node) (*Node, error) {
	stemmed, sounded := n.Fields, false
	for _, f := range p.schema.Fields {
		sounded = sounded || f.Phonetic && (n.phonetic == unsaid && n.Fields.hasPlaceOf(f) || n.phonetic != unsaid && n.Fields.Has(f.TextID))
		if f.NoStem && n.Fields != AllFields() {
			stemmed = stemmed.without(f.TextID)
		}
	}
	if n.Text == "" || n.Fields != AllFields() && p.textField(stemmed, func(*schema.Field) bool { return true }) == nil {
		return n, nil
	}
	if n.phonetic != unsaid && !sounded {
		return nil, failure.QueryBad.Error("field does not support phonetics")
	}

	all := append(make([]*Node, 0, 3), n)
	add := func(term string, fields Mask) {
		added := p.literal(term)
		added.Expanded, added.Fields = true, fields
		all = append(all, added)
	}
	only := p.options.Expander
	if only == "" || only == "SYNONYM" {
		for _, group := range p.schema.Synonyms[n.Text] {
			add(string(text.SynonymPrefix)+group, n.Fields)
		}
	}
	if only == "" && sounded && n.phonetic != no || only == "PHONETIC" {
		if sound := text.AppendPhonetic(nil, nocopy.Bytes(n.Text)); len(sound) > 0 {
			add(string(sound), n.Fields)
		}
	}
	if stem, ok := p.stemmer.Stem(p.options.Language, nocopy.Bytes(n.Text)); ok && (only == "" || only == "SBSTEM") {
		marked := string(text.StemPrefix) + stem
		add(marked, stemmed)
		if stem != n.Text { // a word that is its own stem is indexed only as itself
			add(marked[1:], stemmed)
		}
	}
	if p.expansions += len(all) - 1; p.expansions > MaxTokens {
		return nil, failure.LimitOver.Errorf("Query expands to more than %d terms", MaxTokens)
	} else if len(all) == 1 {
		return n, nil
	}
	union := p.node(Union, all...)
	union.Fields = n.Fields
	return union, nil
}

func (m Mask) without(id int) Mask {
	one := Mask{}.With(id)
	return Mask{m[0] &^ one[0], m[1] &^ one[1]}
}
