package query

import (
	"fmt"
	"strconv"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

// maxExplanation bounds FT.EXPLAIN's text, each line of which may name every field.
const maxExplanation = 64 << 20

// Contents is what an explanation shows of the documents.
type Contents interface {
	// Number returns that of a key's document, or 0 if it has none.
	Number(key string) uint64
	// HasTags reports whether a field has any. If so, Redis shows a query's tags as it looks them up.
	HasTags(f *schema.Field) bool
}

// Explain returns FT.EXPLAIN's text for a query.
func Explain(query []byte, s *schema.Schema, o *Options, contents Contents) (string, error) {
	root, err := newParser(query, s, o).build()
	if err != nil {
		return "", err
	}
	e := explainer{schema: s, contents: contents}
	if e.node(root, 0); len(e.out) > maxExplanation {
		return "", failure.LimitOver.Errorf("Explanation exceeds maximum of %d bytes", maxExplanation)
	}
	return string(e.out), nil
}

type explainer struct {
	schema   *schema.Schema
	contents Contents
	out      []byte
}

func (e *explainer) write(parts ...string) {
	for _, part := range parts {
		e.out = append(e.out, part...)
	}
}

func (e *explainer) indent(depth int) {
	for range depth {
		e.write("  ")
	}
}

func fixed(f float64) string   { return string(appendFloat(nil, f, 'f')) }
func general(f float64) string { return string(appendFloat(nil, f, 'g')) }

func (e *explainer) node(n *Node, depth int) {
	if len(e.out) > maxExplanation {
		return
	}
	e.indent(depth)
	e.fields(n)
	switch n.Kind {
	case Term:
		e.term(n)
		return
	case Nothing:
		e.write("<empty>")
	case All:
		e.write("<WILDCARD>")
	case Prefix:
		e.write("PREFIX{", n.Text, "*}")
	case Suffix:
		e.write("SUFFIX{*", n.Text, "}")
	case Infix:
		e.write("INFIX{*", n.Text, "*}")
	case Wildcard:
		e.write("WILDCARD{", n.Text, "}")
	case Fuzzy:
		e.write("FUZZY{", n.Text, "}")
	case Intersect:
		if n.Exact {
			e.block("EXACT ", n, depth)
		} else {
			e.block("INTERSECT ", n, depth)
		}
	case Union:
		e.block("UNION ", n, depth)
	case Not:
		e.block("NOT", n, depth)
	case Optional:
		e.block("OPTIONAL", n, depth)
	case Tag:
		if e.contents.HasTags(n.Field) {
			for _, child := range n.Children {
				child.Text = child.TagText(n.Field)
				for _, part := range child.Children {
					part.Text = part.TagText(n.Field)
				}
			}
		}
		e.block("TAG:@"+n.Field.Name+" ", n, depth)
	case Numeric:
		r := n.Range
		e.write("NUMERIC {", fixed(r.Min), lessThan(r.ExcludesMin), "@", n.Field.Name, lessThan(r.ExcludesMax), fixed(r.Max), "}")
	case Geo:
		c := n.Circle
		e.write("GEO ", n.Field.Name, ":{", fixed(c.Longitude), ",", fixed(c.Latitude), " --> ", fixed(c.Radius), " ", c.Unit, "}")
	case Shape:
		e.write("GEOSHAPE{", strconv.Itoa(int(n.Geometry.Relation)), " ", n.Geometry.WKT, "}")
	case Vector:
		e.vector(n, depth)
	case Missing:
		e.write("ISMISSING{", n.Field.Name, "}")
	case Keys:
		e.write("IDS {")
		for _, key := range n.Keys {
			if id := e.contents.Number(key); id != 0 {
				e.write(strconv.FormatUint(id, 10), ",")
			}
		}
		e.write("}")
	}
	e.attributes(n)
	e.write("\n")
}

func lessThan(strictly bool) string {
	if strictly {
		return " < "
	}
	return " <= "
}

func (e *explainer) fields(n *Node) {
	if n.Fields == (Mask{}) {
		e.write("@NULL:")
		return
	} else if n.Fields == AllFields() || n.Kind == Numeric || n.Kind == Geo || n.Kind == Keys {
		return
	}
	before := "@"
	for id := range schema.MaxTextFields {
		if n.Fields.Has(id) {
			name := "n/a"
			for _, f := range e.schema.Fields {
				if f.TextID == id {
					name = f.Name
					break
				}
			}
			e.write(before, name)
			before = "|"
		}
	}
	e.write(":")
}

func (e *explainer) term(n *Node) {
	if e.write(n.Text); n.Text == "" {
		e.write(`""`)
	}
	if n.Expanded {
		e.write("(expanded)")
	}
	if n.Weight != 1 {
		e.write(" => {$weight: ", general(n.Weight), ";}")
	}
	e.write("\n")
}

func (e *explainer) block(title string, n *Node, depth int) {
	e.write(title, "{\n")
	for _, child := range n.Children {
		e.node(child, depth+1)
	}
	e.indent(depth)
	e.write("}")
}

func (e *explainer) vector(n *Node, depth int) {
	if len(n.Children) > 0 {
		e.block("VECTOR ", n, depth)
		e.write(" => {")
	} else {
		e.write("VECTOR {")
	}
	s := n.Similarity
	if s.ByRadius {
		e.write("Vectors that are within ", general(s.Radius), " distance radius from")
	} else {
		e.out = fmt.Appendf(e.out, "K=%d nearest vectors to", s.K)
	}
	e.write(" `$", s.BlobName, "` in vector index associated with field @", n.Field.Name)
	for _, a := range s.Tuning {
		e.write(", ", a.Name, " = ", a.Value)
	}
	if s.Yield != "" {
		e.write(", yields distance as `", s.Yield, "`")
	}
	e.write("}")
}

func (e *explainer) attributes(n *Node) {
	if n.Weight == 1 && n.Slop == -1 && !n.InOrder {
		return
	}
	e.write(" => {")
	if n.Weight != 1 {
		e.write(" $weight: ", general(n.Weight), ";")
	}
	if n.Slop != -1 {
		e.write(" $slop: ", strconv.Itoa(n.Slop), ";")
	}
	if n.Slop != -1 || n.InOrder {
		e.write(" $inorder: ", strconv.FormatBool(n.InOrder), ";")
	}
	e.write(" }")
}
