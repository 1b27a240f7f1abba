package query

import (
	"math"
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

// A modifier is a field as a query names it. In the first dialect the field may be unknown, and nil.
type modifier struct {
	token
	field *schema.Field
}

func (p *parser) modifier(t token) modifier {
	if t.symbol == field {
		name := unescapeWord(t.text)
		if p.near == t.text && p.text == "" { // Redis unescapes it where it lies
			p.near = name + t.text[len(name):]
		}
		t.text = name
	}
	m := modifier{t, p.schema.Field(t.text)}
	if m.field == nil && !p.classic {
		p.failAt("Unknown field", t)
	}
	return m
}

// fieldAlone reads a field's name where no comparison may follow it.
func (p *parser) fieldAlone() modifier {
	t := p.token
	m := p.modifier(p.expect(field))
	if t.compared != nil {
		p.failAt("Syntax error", token{offset: t.offset, text: t.compared.operator})
	}
	return m
}

// require fails unless the field is of the type. The first dialect does not mind.
func (p *parser) require(m modifier, t schema.Type) {
	if m.field != nil && m.field.Type != t && !p.classic {
		p.failAt("Expected a "+t.String()+" field", m.token)
	}
}

// bind gives a node its field, or drops it if that is unknown.
func (p *parser) bind(n *Node, m modifier, t schema.Type) *Node {
	if p.require(m, t); m.field == nil || p.err != nil {
		return nil
	}
	n.Field = m.field
	return n
}

// clause reads an operand that begins with a field's name.
func (p *parser) clause() *Node {
	m := p.modifier(p.take())
	if m.compared != nil {
		return p.compare(m)
	}
	fields, several := p.mask(Mask{}, m), p.symbol == '|'
	for p.accept('|') {
		name := p.token
		name.terse = false
		if !p.atTerm() {
			p.unexpected()
		}
		p.advance()
		p.require(m, schema.Text)
		another := p.modifier(name)
		p.require(another, schema.Text)
		fields = p.mask(fields, another)
	}
	p.expect(':')
	switch {
	case several:
	case p.accept('{'):
		return p.bind(p.tags(), m, schema.Tag)
	case p.accept('['):
		return p.brackets(m)
	}
	n := p.within(2, p.either(classicAnd, modernField), !p.classic).node
	if p.require(m, schema.Text); n != nil {
		n.Fields = n.Fields.And(fields)
	}
	return n
}

// mask adds a field to a mask. From the second dialect on, one that is not indexed counts as the last that there can be.
func (p *parser) mask(fields Mask, m modifier) Mask {
	switch {
	case m.field == nil:
		return fields
	case m.field.TextID < 0 && !p.classic:
		return fields.With(schema.MaxTextFields - 1)
	}
	return fields.With(m.field.TextID)
}

// missing reads ismissing(@field).
func (p *parser) missing() *Node {
	p.advance()
	p.expect('(')
	m := p.fieldAlone()
	if p.expect(')'); p.err == nil && !m.field.IndexMissing {
		p.failAt("'ismissing' requires defining the field with 'INDEXMISSING'", m.token)
	}
	n := p.node(Missing)
	n.Field = m.field
	return n
}

// tags reads what follows a brace. The first dialect allows any number of closing ones, and goes on with the list after them.
func (p *parser) tags() *Node {
	n := p.node(Tag, p.tag())
	for {
		if p.accept('|') {
			n.Children = append(n.Children, p.tag())
		} else if !p.classic || !p.accept('}') {
			break
		}
	}
	if !p.classic {
		p.expect('}')
	}
	return n
}

func (p *parser) tag() *Node {
	switch p.symbol {
	case prefixed, suffixed, infixed, pattern:
		return p.affix(p.take())
	case stopWord:
		return p.literal(p.take().text)
	}
	first := p.takeTerm()
	more := func() bool { return p.atTerm() || p.symbol == param && !p.classic }
	if !more() {
		n := p.node(Term)
		n.Text = p.value(first, n)
		return n
	} else if p.classic {
		return p.run(first, true)
	}
	n := p.node(Intersect)
	for t := first; ; t = p.take() {
		if t.symbol == numeral {
			n.Children = append(n.Children, p.literal(t.text))
		} else {
			n.Children = append(n.Children, p.term(t))
		}
		if !more() {
			return n
		}
	}
}

// brackets reads what follows one: a range, a circle, a shape or a vector.
func (p *parser) brackets(m modifier) *Node {
	if !p.classic && (p.symbol == word || p.symbol == quoted) {
		verb := p.take()
		if p.symbol == param {
			name := p.take()
			if p.symbol == ']' {
				return p.shape(m, verb, name)
			}
			return p.vectorRange(m, verb, quantity{token: name})
		}
		return p.vectorRange(m, verb, p.quantity(false))
	}
	low := p.quantity(true)
	if !p.classic && !low.excluded && p.accept(']') {
		n := p.node(Numeric)
		value := p.number(low, n)
		n.Range = &Range{Min: value, Max: value}
		return p.bind(n, m, schema.Numeric)
	}
	high := p.quantity(true)
	if p.accept(']') {
		n := p.node(Numeric)
		n.Range = &Range{p.bound(low, n, "lower"), p.bound(high, n, "upper"), low.excluded, high.excluded}
		return p.bind(n, m, schema.Numeric)
	}
	if !p.classic && (low.excluded || high.excluded) {
		p.unexpected()
	}
	return p.circle(m, low, high)
}

func (p *parser) circle(m modifier, longitude, latitude quantity) *Node {
	radius := p.quantity(p.classic)
	if p.classic && p.symbol == numeral {
		p.unexpected()
	}
	unit := p.takeTerm()
	p.expect(']')
	n := p.node(Geo)
	c := &Circle{p.number(longitude, n), p.number(latitude, n), p.number(radius, n), strings.ToLower(p.value(unit, n))}
	if n.Circle = c; p.classic || unit.symbol == numeral {
		p.fail(c.Check())
	} else if p.minor == nil {
		p.minor = c.Check()
	}
	return p.bind(n, m, schema.Geo)
}

func (p *parser) shape(m modifier, verb, name token) *Node {
	p.advance()
	n := p.node(Shape)
	n.Geometry = &Geometry{WKT: p.value(name, n)}
	for i, predicate := range [...]string{"contains", "within", "disjoint", "intersects"} {
		if strings.EqualFold(verb.text, predicate) {
			n.Geometry.Relation = Contains + Relation(i)
		}
	}
	if n.Geometry.Relation == 0 {
		p.fail(failure.Syntax.Errorf("Syntax error: Expecting a geoshape predicate at offset %d", name.offset))
	}
	if p.bind(n, m, schema.GeoShape) != nil && n.fault == nil && p.options.CheckShape != nil {
		n.fault = p.options.CheckShape(n.Field, n.Geometry.WKT)
	}
	return n
}

// compare reads the rest of @field > 1.
func (p *parser) compare(m modifier) *Node {
	n := p.node(Numeric)
	operator, value := m.compared.operator, p.number(m.compared.value, n)
	n.Range = &Range{Min: value, Max: value, ExcludesMin: operator == ">", ExcludesMax: operator == "<"}
	n = p.bind(n, m, schema.Numeric)
	switch {
	case n == nil:
	case operator[0] == '>':
		n.Range.Max = math.Inf(1)
	case operator[0] == '<':
		n.Range.Min = math.Inf(-1)
	case operator[0] == '!':
		return p.node(Not, n)
	}
	return n
}
