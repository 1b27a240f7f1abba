package query

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
)

// The limits on a query. Redis's own limit on nesting mostly comes before MaxDepth.
const (
	MaxDepth  = 1024
	MaxTokens = 1 << 19 // and as many expansions again
	// MaxSubstituted bounds the bytes of its parameters, each counted as often as it is used.
	MaxSubstituted = 64 << 20
)

// Options are what a command says of its query.
type Options struct {
	Dialect  int
	Params   Params
	Language text.Language

	Verbatim    bool // terms are not expanded
	NoStopWords bool
	InOrder     bool
	Slop        int  // or -1
	InFields    Mask // or AllFields

	// Expander is SBSTEM, SYNONYM or PHONETIC for one kind of expansion, or "" for all.
	Expander string

	// Filters must match too. Each goes before the query, and before those listed earlier.
	Filters []*Node
	// CheckShape, if set, may refuse a Geometry's text.
	CheckShape func(f *schema.Field, wkt string) error
}

// Params are the names and values of PARAMS.
type Params []Attribute

// Find returns a parameter's value.
func (ps Params) Find(name string) (string, error) {
	for _, p := range ps {
		if p.Name == name {
			return p.Value, nil
		}
	}
	return "", failure.ParamNotFound.Errorf("Parameter not found `%s`", name)
}

// Parse returns the tree of a query, ready to be planned: its parameters are filled in, its terms are expanded, and each node has
// what it takes from the options. In the first dialect, a Tag's, Numeric's or Geo's Field may be of another type, and matches nothing.
func Parse(query []byte, s *schema.Schema, o *Options) (*Node, error) {
	p := newParser(query, s, o)
	root, err := p.build()
	if err != nil {
		return nil, err
	} else if p.wantsEmptyTags {
		return nil, needsIndexEmpty()
	}
	settle(root, o)
	return root, nil
}

// ParseWords returns the tree of a query as it was written, with its parameters filled in.
func ParseWords(query []byte, s *schema.Schema, o *Options) (*Node, error) {
	return newParser(query, s, o).parse()
}

func (p *parser) build() (*Node, error) {
	root, err := p.parse()
	if err != nil {
		return nil, err
	}
	for _, filter := range p.options.Filters {
		root = restrict(root, filter)
	}
	if slices.ContainsFunc(p.schema.Fields, needsChecks) {
		err = p.check(root)
	}
	if err == nil && !p.options.Verbatim {
		root, err = p.expand(root)
	}
	return root, cmp.Or(err, p.minor)
}

func newParser(query []byte, s *schema.Schema, o *Options) *parser {
	query, _, _ = bytes.Cut(query, []byte{0})
	return &parser{scanner: scanner{query: string(query), classic: o.Dialect < 2}, schema: s, options: o}
}

// restrict puts a filter before all else. In a KNN query, it chooses among which documents the nearest are sought.
func restrict(root, filter *Node) *Node {
	switch {
	case root.Kind == Vector && !root.Similarity.ByRadius:
		if len(root.Children) == 0 {
			root.Children = []*Node{filter}
		} else {
			root.Children[0] = New(Intersect, filter, root.Children[0])
		}
	case root.Kind == Intersect:
		filter.Fields = root.Fields
		root.Children = append([]*Node{filter}, root.Children...)
	default:
		return New(Intersect, filter, root)
	}
	return root
}

// settle gives each node what it takes from the options, which FT.EXPLAIN does not show.
func settle(n *Node, o *Options) {
	n.Fields = n.Fields.And(o.InFields)
	switch n.Kind {
	case Tag:
		return
	case Prefix, Suffix, Infix, Wildcard:
		n.Text = text.Lower(n.Text)
	case Intersect:
		if n.Slop < 0 {
			n.Slop = o.Slop
		}
		if n.InOrder = n.InOrder || o.InOrder; n.Exact { // in Redis, $inorder:false does not undo INORDER
			n.Slop, n.InOrder = 0, true
		}
	}
	for _, child := range n.Children {
		settle(child, o)
	}
}
