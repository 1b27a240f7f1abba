package query

import (
	"math"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

// needsChecks reports whether a field makes Redis check an index's queries. With no such field, even a backwards range passes.
func needsChecks(f *schema.Field) bool {
	return (f.Type == schema.Text || f.Type == schema.Tag) && !f.IndexEmpty || f.Type == schema.Text && f.Unordered
}

// check refuses a tree that is well formed, but asks what the index cannot answer.
func (p *parser) check(n *Node) error {
	switch n.Kind {
	case Term:
		switch {
		case n.Text != "":
		case p.pastTag:
			p.wantsEmptyTags = p.wantsEmptyTags || !p.pastEmptyTags
		case n.Fields != AllFields() && p.textField(n.Fields, func(f *schema.Field) bool { return f.IndexEmpty }) == nil:
			return needsIndexEmpty()
		}
	case Tag:
		p.pastTag, p.pastEmptyTags = true, p.pastEmptyTags || n.Field.IndexEmpty
	case Numeric:
		if r := n.Range; r.Min > r.Max {
			return failure.Syntax.Errorf("Invalid numeric range (min > max): @%s:[%s %s]",
				n.Field.Name, appendFloat(nil, r.Min, 'f'), appendFloat(nil, r.Max, 'f'))
		}
	case Intersect:
		if n.Slop >= 0 || n.ordered != unsaid || p.options.Slop >= 0 || p.options.InOrder {
			for _, f := range p.schema.Fields {
				if f.Unordered && f.Type == schema.Text && n.Fields.hasPlaceOf(f) {
					return failure.OrderOptionBad.Errorf("slop/inorder are not supported for field with undefined ordering `%s`", f.Name)
				}
			}
		}
	}
	for _, child := range n.Children {
		if err := p.check(child); err != nil {
			return err
		}
	}
	return nil
}

func needsIndexEmpty() error {
	return failure.Syntax.Error("Use `INDEXEMPTY` in field creation in order to index and query for empty strings")
}

// hasPlaceOf is Has as Redis asks it in two checks: by the field's place among all fields, and not among the TEXT ones.
func (m Mask) hasPlaceOf(f *schema.Field) bool { return m.Has(f.Index % schema.MaxTextFields) }

// textField returns the first of the fields that passes a test, or nil.
func (p *parser) textField(fields Mask, test func(*schema.Field) bool) *schema.Field {
	for _, f := range p.schema.Fields {
		if fields.Has(f.TextID) && test(f) {
			return f
		}
	}
	return nil
}

// Check refuses a circle that is not on Earth.
func (c *Circle) Check() error {
	switch {
	case c.Unit != "m" && c.Unit != "km" && c.Unit != "mi" && c.Unit != "ft":
		return failure.Syntax.Error("Invalid GeoFilter unit")
	case math.Abs(c.Longitude) > 180 || math.Abs(c.Latitude) > 90:
		return failure.Syntax.Error("Invalid GeoFilter lat/lon")
	case c.Radius <= 0:
		return failure.Syntax.Error("Invalid GeoFilter radius")
	}
	return nil
}
