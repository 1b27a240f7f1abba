package query

import (
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// A parser climbs precedence. Two operands side by side are intersected, and how tightly depends on how the second begins,
// so that -a b and -a b* differ. That, and all else here, is as Redis was seen to answer FT.EXPLAIN.
//
// A nil node is a part that holds only stop words, and drops out. The first error sticks, and ends the tokens.
type parser struct {
	scanner
	schema  *schema.Schema
	options *Options
	err     error
	minor   error // is reported only if there is no other

	tokens, expansions, substituted int

	held  int    // how many tokens and operands wait for the one being read
	spare []Node // nodes are allocated several at a time
	made  int
	// nearest is the KNN clause, once read. Nothing may follow it.
	nearest *Node
	// What check has met. Redis judges an empty term by the Tags before it, and only once it runs the query.
	pastTag, pastEmptyTags, wantsEmptyTags bool
	stemmer                                text.Stemmer
}

// A strength is how tightly a token holds to the operand before it. An operator's operand runs on while the tokens are stronger than it.
type strength uint8

// The strengths in the first dialect.
const (
	classicOptional strength = iota + 1
	classicPhrase
	classicNot
	classicAnd // and a field's modifier
	classicOr
	classicArrow
)

// The strengths in the others.
const (
	modernOr strength = iota + 1
	modernAnd
	modernNot // and ~, and the right of an intersection
	modernArrow
	modernField
	modernTight
)

// How many tokens and operands Redis can hold while it reads an operand.
const (
	classicNesting = 99
	modernNesting  = 255
)

const errTooDeep = failure.Error(failure.Syntax + " Parser stack overflow. Try moving nested parentheses more to the left")

// A part is an operand, with what the grammar needs to know of it.
type part struct {
	node *Node
	// fielded says that it names a field or is ismissing.
	fielded bool
	// union says that it is one, outside parentheses. If it names no field, Redis lets no further | bring one in.
	union bool
}

func (p *parser) parse() (*Node, error) {
	root, overflowed := p.whole(), false
	// In the first dialect, Redis forgets all that it holds when that is too much, and reads on. Mostly it then meets a syntax error.
	for p.classic && p.err == errTooDeep {
		p.err, overflowed = nil, true
		p.whole()
	}
	switch {
	case p.err != nil:
		return nil, p.err
	case overflowed:
		return nil, errTooDeep
	case root == nil:
		root = p.node(Nothing)
	}
	return root, finish(root, AllFields(), 1)
}

// whole reads all the tokens that are left.
func (p *parser) whole() (root *Node) {
	p.advance()
	switch {
	case p.everything():
		root = p.node(All)
		if p.symbol == arrow && !p.classic {
			p.advance()
			root = p.knn(nil)
		}
	case p.symbol != end:
		root = p.expression(0, false).node
	}
	if p.symbol != end {
		p.unexpected()
	}
	return root
}

// everything takes a star, and from the second dialect on any parentheses around it.
func (p *parser) everything() bool {
	ahead, open := p.scanner, 0
	for ; ahead.symbol == '(' && !p.classic && open < modernNesting-2; open++ {
		ahead.next()
	}
	if ahead.symbol != '*' {
		return false
	}
	p.scanner = ahead
	p.advance()
	for range open {
		p.expect(')')
	}
	return true
}

// finish confines each node to the fields of those above it, and returns the first fault in a parameter.
func finish(n *Node, fields Mask, depth int) error {
	if n.fault != nil {
		return n.fault
	} else if depth > MaxDepth {
		return errTooDeep
	}
	n.Fields = n.Fields.And(fields)
	for _, child := range n.Children {
		if err := finish(child, n.Fields, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) advance() {
	if p.err != nil {
		return
	}
	p.next()
	if p.classic && p.symbol == word && p.isStopWord(text.Lower(p.text)) {
		p.symbol = stopWord
	}
	p.count()
}

func (p *parser) count() {
	if p.tokens++; p.tokens > MaxTokens {
		p.fail(failure.LimitOver.Errorf("Query has more than %d tokens", MaxTokens))
	}
}

func (p *parser) isStopWord(term string) bool {
	return !p.options.NoStopWords && p.schema.StopWords.Has(nocopy.Bytes(term))
}

func (p *parser) take() token {
	t := p.token
	p.advance()
	return t
}

func (p *parser) accept(s symbol) bool {
	found := p.symbol == s
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(s symbol) token {
	if p.symbol != s {
		p.unexpected()
	}
	return p.take()
}

func (p *parser) fail(err error) {
	if p.err == nil && err != nil {
		p.err, p.token = err, token{}
	}
}

func (p *parser) unexpected() {
	near := p.near
	if p.compared != nil {
		near = p.text
	}
	p.failAt("Syntax error", token{offset: p.offset, text: near})
}

func (p *parser) failAt(what string, t token) {
	switch {
	case p.err != nil:
	case t.terse || t.symbol == numeral && skipDigits(t.text, 0) == len(t.text):
		p.fail(failure.Syntax.Errorf("%s at offset %d", what, t.offset))
	case t.symbol == numeral:
		value, _ := parseFloat(t.text)
		p.fail(failure.Syntax.Errorf("%s at offset %d near %s", what, t.offset, fixed(value)))
	default:
		p.fail(failure.Syntax.Errorf("%s at offset %d near %s", what, t.offset, t.text))
	}
}

func (p *parser) node(kind Kind, children ...*Node) *Node {
	if len(p.spare) == 0 {
		p.spare = make([]Node, min(max(p.made, 6), 128))
	}
	n := &p.spare[0]
	p.spare, p.made = p.spare[1:], p.made+1
	n.Kind, n.Slop, n.Weight, n.Fields, n.Children = kind, -1, 1, AllFields(), children
	return n
}

// strength returns that of the present token, or 0 if it cannot follow an operand.
func (p *parser) strength(textOnly bool) strength {
	var classic, modern strength
	switch p.symbol {
	case '|':
		classic, modern = classicOr, modernOr
	case arrow:
		classic, modern = classicArrow, modernArrow
	case '~':
		classic, modern = classicOptional, modernAnd
	case '"':
		classic, modern = classicPhrase, modernAnd
	case '-':
		classic, modern = classicNot, modernAnd
	case word, stopWord, quoted, '(':
		classic, modern = classicAnd, modernAnd
	case field:
		if classic = classicAnd; !textOnly {
			modern = modernAnd
		}
	case numeral, prefixed, suffixed, infixed, pattern, '%':
		classic, modern = classicAnd, modernTight
	case param:
		modern = modernTight
	}
	return p.either(classic, modern)
}

func (p *parser) either(classic, modern strength) strength {
	if p.classic {
		return classic
	}
	return modern
}

// expression reads an operand and all that holds to it more tightly than floor. With textOnly, it may name no field.
func (p *parser) expression(floor strength, textOnly bool) part {
	return p.extend(p.operand(textOnly), floor, textOnly)
}

func (p *parser) extend(left part, floor strength, textOnly bool) part {
	for p.strength(textOnly) > floor && p.nearest == nil {
		switch {
		case p.accept(arrow):
			if left.union = false; p.held == 0 && p.symbol == '[' && !p.classic {
				left.node = p.knn(left.node)
			} else {
				p.attribute(left.node)
			}
		case p.accept('|'):
			right := p.within(2, p.either(classicOr, modernOr), textOnly || left.union && !left.fielded)
			if left.union && left.fielded && !right.fielded && p.symbol == '|' { // in @f:a|b|c|d, c|d is a union of its own
				p.held += 2
				p.room(1)
				right = p.extend(right, 0, false)
				p.held -= 2
			}
			left = p.join(Union, left, right)
			left.union = !p.classic
		default:
			left = p.join(Intersect, left, p.within(1, p.either(classicAnd, modernNot), textOnly))
		}
	}
	return left
}

// within reads an expression while some tokens or operands wait for it.
func (p *parser) within(waiting int, floor strength, textOnly bool) part {
	p.held += waiting
	p.room(1)
	inner := p.expression(floor, textOnly)
	p.held -= waiting
	return inner
}

// room fails unless n more tokens can be held.
func (p *parser) room(n int) {
	if p.held+n > modernNesting || p.classic && p.held+n > classicNesting {
		p.fail(errTooDeep)
	}
}

// join makes a Union or an Intersect, or adds to one that is there, attributes and all.
func (p *parser) join(kind Kind, left, right part) part {
	a, b := left.node, right.node
	open := func(n *Node) bool { return n.Kind == kind && !n.Exact && n.Fields == AllFields() }
	switch {
	case a == nil:
		a = b
	case b == nil:
	case open(a):
		a.Children = append(a.Children, b)
	case open(b) && !p.classic:
		a, b.Children = b, append(b.Children, a)
	default:
		a = p.node(kind, a, b)
	}
	return part{node: a, fielded: left.fielded || right.fielded}
}

func (p *parser) operand(textOnly bool) part {
	switch {
	case p.accept('('):
		inner := p.within(1, 0, textOnly)
		if p.symbol == ')' {
			p.room(3)
		}
		p.expect(')')
		return part{node: inner.node, fielded: inner.fielded}
	case p.accept('-'):
		inner := p.within(1, p.either(classicNot, modernNot), textOnly)
		return part{node: p.negate(inner.node), fielded: inner.fielded}
	case p.accept('~'):
		inner := p.within(1, p.either(classicOptional, modernNot), textOnly)
		if inner.node != nil {
			inner.node = p.node(Optional, inner.node)
		}
		return inner
	case textOnly:
	case p.symbol == field:
		return part{node: p.clause(), fielded: true}
	case p.symbol == word && !p.classic && strings.EqualFold(p.text, "ismissing"):
		return part{node: p.missing(), fielded: true}
	}
	return part{node: p.words()}
}

func (p *parser) negate(n *Node) *Node {
	switch {
	case n == nil:
		return nil
	case n.Kind == Not:
		child := n.Children[0]
		child.Fields = child.Fields.And(n.Fields)
		return child
	}
	return p.node(Not, n)
}
