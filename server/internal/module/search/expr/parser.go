package expr

import (
	"fmt"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
)

// How tightly operators bind. Comparisons do not chain, and powers group to the right.
const (
	levelOr = iota + 1
	levelAnd
	levelNot
	levelCompare
	levelSum
	levelProduct
	levelPower
)

func (op operator) level() int {
	switch {
	case op <= opNot:
		return levelOr + int(op-opOr)
	case op <= opAtLeast:
		return levelCompare
	case op <= opSubtract:
		return levelSum
	case op <= opModulo:
		return levelProduct
	}
	return levelPower
}

// A parser climbs precedences. Its methods return nil once it has failed, and also for an unknown name. Which error
// that gives depends on the next token, so it is kept in unknown until that is taken or refused.
type parser struct {
	lexer
	expr    *Expr
	slots   map[string]int
	depth   int
	unknown string
	err     error
}

// Parse parses an expression.
func Parse(text string) (*Expr, error) {
	p := parser{lexer: lexer{source: text}, expr: new(Expr), slots: map[string]int{}}
	p.advance()
	p.expr.root = p.expression(levelOr)
	if p.kind != tokenEnd {
		p.refuse()
	}
	if p.expr.root == nil {
		p.fail(p.unknown)
	}
	if p.err != nil {
		return nil, p.err
	}
	p.expr.tokens = p.count
	return p.expr, nil
}

func (p *parser) fail(message string) {
	if p.err == nil {
		p.err = failure.Expr.Error(message)
	}
	p.kind, p.next = tokenEnd, len(p.source)
}

// refuse fails at the current token.
func (p *parser) refuse() {
	message := fmt.Sprintf("Syntax error at offset %d near '%s'", p.offset, cString(p.text))
	if p.unknown != "" {
		message += ": " + p.unknown
	}
	p.fail(message)
}

// take takes the current token if it is of a kind.
func (p *parser) take(kind tokenKind) bool {
	switch {
	case p.kind != kind:
		return false
	case p.unknown != "":
		p.fail(p.unknown)
	case p.count > MaxTokens:
		p.fail(fmt.Sprintf("Expression has more than %d tokens", MaxTokens))
	default:
		p.advance()
	}
	return true
}

// expression parses operators that bind at least as tightly as level.
func (p *parser) expression(level int) *node {
	if p.depth++; p.depth > MaxDepth {
		p.fail(fmt.Sprintf("Expression is nested more than %d deep", MaxDepth))
		return nil
	}
	left := p.operand()
	for p.kind == tokenOperator && p.op != opNot && p.op.level() >= level {
		op := p.op
		p.take(tokenOperator)
		right := p.expression(min(op.level()+1, levelPower))
		if op.level() == levelCompare && p.kind == tokenOperator && p.op.level() == levelCompare {
			p.refuse()
		}
		if right == nil {
			right = p.flaw(op)
		}
		left = combine(op, left, right)
	}
	p.depth--
	return left
}

// combine applies a binary operator, at once if it is arithmetic on two bare numbers. FT.PROFILE shows which.
func combine(op operator, left, right *node) *node {
	if op >= opAdd && left.isBareNumber() && right.isBareNumber() {
		x, y := left.value.Float(), right.value.Float()
		return &node{value: Number(signNaN(calculate(op, x, y), x, y))}
	}
	return &node{op: op, args: []*node{left, right}}
}

func (n *node) isBareNumber() bool {
	return n != nil && n.op == opLiteral && n.value.Kind() == KindNumber && !n.bracketed
}

// flaw stands for an unknown name that ends the text, as the right operand of op.
func (p *parser) flaw(op operator) *node {
	part := "op"
	if op.level() <= levelCompare {
		part = "pred"
	}
	p.expr.flaw = failure.Expr.Errorf("Missing (or badly formatted) value for expr->%s.right", part)
	return &node{op: opFlaw, value: String(p.expr.flaw.Error())}
}

func (p *parser) operand() *node {
	switch text := p.text; {
	case p.take(tokenNumber):
		f, _ := ParseNumber(text)
		return &node{value: Number(f)}
	case p.take(tokenString):
		return &node{value: String(unescape(text[1 : len(text)-1]))}
	case p.take(tokenProperty):
		return p.property(text)
	case p.take(tokenSymbol):
		return p.symbol(text)
	case p.take(tokenOpen):
		inner := p.expression(levelOr)
		if p.take(tokenClose) {
			if inner != nil {
				inner.bracketed = true
			}
			return inner
		}
	case p.op == opNot && p.take(tokenOperator):
		return negate(p.expression(levelNot))
	}
	p.refuse()
	return nil
}

// negate applies the ! operator. Two cancel, so !!3 is 3.
func negate(n *node) *node {
	switch {
	case n == nil:
		return nil
	case n.op == opNot:
		return n.args[0]
	}
	return &node{op: opNot, args: []*node{n}}
}

func (p *parser) property(name string) *node {
	slot, seen := p.slots[name]
	if !seen {
		slot = len(p.slots)
		p.slots[name], p.expr.properties = slot, append(p.expr.properties, name)
	}
	n := &node{op: opProperty, slot: slot, value: String(name)}
	p.expr.leaves = append(p.expr.leaves, n)
	return n
}

func (p *parser) symbol(name string) *node {
	if !p.take(tokenOpen) {
		if name == "NULL" {
			return &node{value: Null()}
		}
		p.unknown = fmt.Sprintf("Unknown symbol '%s'", name)
		return nil
	}
	var args []*node
	leaves := len(p.expr.leaves)
	if p.kind != tokenClose {
		p.take(tokenComma) // Redis allows one before the first argument
		for more := true; more; more = p.take(tokenComma) {
			args = append(args, p.expression(levelOr))
		}
	}
	if !p.take(tokenClose) {
		p.refuse()
	}
	if p.err != nil {
		return nil
	}
	n := p.call(name, args)
	if n == nil {
		p.expr.leaves = p.expr.leaves[:leaves]
	}
	return n
}

func (p *parser) call(name string, args []*node) *node {
	switch f := findFunction(name); {
	case f == nil:
		p.unknown = fmt.Sprintf("Unknown function name '%s'", name)
	case f.least == f.most && len(args) != f.least:
		p.unknown = fmt.Sprintf("Function '%s' expects %d arguments, but got %d", name, f.least, len(args))
	case len(args) < f.least || len(args) > f.most:
		p.unknown = fmt.Sprintf("Function '%s' expects between %d and %d arguments, but got %d", name, f.least, f.most, len(args))
	default:
		if f.name == "matched_terms" {
			args = append(args, p.property(MatchedTerms))
		}
		return &node{op: max(f.op, opCall), value: String(f.name), call: f.call, args: args, stack: make([]Value, len(args))}
	}
	return nil
}
