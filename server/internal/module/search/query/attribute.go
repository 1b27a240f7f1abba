package query

import (
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
)

// attribute reads the braces after an arrow, and applies them to n.
func (p *parser) attribute(n *Node) {
	if attributes := p.attributes(); n != nil {
		p.apply(n, attributes)
	}
}

// attributes reads { $name: value; ... }.
func (p *parser) attributes() (list []Attribute) {
	p.expect('{')
	for more := true; more; more = p.accept(';') {
		if p.symbol != param {
			continue
		}
		name := p.take().text
		p.expect(':')
		t := p.takeTerm()
		if t.named {
			var err error
			t.text, err = p.param(t.text)
			p.fail(err)
		}
		list = append(list, Attribute{name, t.text})
	}
	p.expect('}')
	return list
}

func (p *parser) apply(n *Node, attributes []Attribute) {
	for i := 0; i < len(attributes) && p.err == nil; i++ {
		p.fail(n.set(attributes[i]))
	}
}

func (n *Node) set(a Attribute) error {
	name, valid := strings.ToLower(a.Name), a.Value != ""
	switch {
	case !valid:
	case name == "weight":
		weight, problem := parseFloat(a.Value)
		n.Weight, n.Weighted, valid = weight, true, problem == nil && !(weight < 0)
	case name == "slop":
		slop, ok := parseInteger(a.Value)
		n.Slop, valid = int(int32(slop)), ok && slop >= -1
	case name == "inorder":
		n.ordered = parseChoice(a.Value)
		n.InOrder, valid = n.ordered == yes, n.ordered != unsaid
	case name == "phonetic":
		n.phonetic = parseChoice(a.Value)
		valid = n.phonetic != unsaid
	default:
		if n.Kind == Vector {
			if known, err := n.Similarity.tune(name, a); known {
				return err
			}
		}
		return failure.OptionInvalid.Errorf("Invalid attribute %s", a.Name)
	}
	if !valid {
		return failure.Syntax.Errorf("Invalid value (%s) for `%s`", a.Value, a.Name)
	}
	return nil
}

func parseChoice(s string) choice {
	switch strings.ToLower(s) {
	case "true", "1":
		return yes
	case "false", "0":
		return no
	}
	return unsaid
}
