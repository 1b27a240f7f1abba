// Package expr is the values of search's rows, and the expressions of APPLY, FILTER and an index's FILTER.
//
// An expression is evaluated over a row, which is a slice of values. At first a row has one value for each of
// Properties, in that order. Bind chooses other places.
package expr

import (
	"math"

	luanumber "github.com/understudy-db/understudy/server/internal/lua/number"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
)

// The limits on an expression.
const (
	MaxDepth  = 256      // of parentheses, calls and operators that group to the right
	MaxTokens = 1 << 17  // in its text
	MaxText   = 64 << 20 // the bytes of a string that it makes
)

// MatchedTerms is the property from which matched_terms takes an array. No expression can spell it.
const MatchedTerms = " terms"

// An Expr is a parsed expression.
type Expr struct {
	root       *node
	properties []string
	leaves     []*node // that are properties
	tokens     int
	flaw       error // a fault that Redis reports only once the properties before it are found
}

type operator uint8

const (
	opLiteral operator = iota
	opProperty
	opCall
	opExists
	opCase
	opFlaw
	opOr
	opAnd
	opNot
	opEqual
	opUnequal
	opLess
	opAtMost
	opGreater
	opAtLeast
	opAdd
	opSubtract
	opMultiply
	opDivide
	opModulo
	opPower
)

type node struct {
	op    operator
	slot  int   // of a property
	value Value // a literal, the name of a property or a function, or a flaw's text
	args  []*node
	call  function
	stack []Value // room for a call's arguments
}

// Properties are the names that e reads, without their @, each once and in order.
func (e *Expr) Properties() []string { return e.properties }

// Len counts e's tokens, which is a measure of the work in evaluating it.
func (e *Expr) Len() int { return e.tokens }

// Summary names e's outermost part, as FT.PROFILE does.
func (e *Expr) Summary() string {
	switch n := e.root; {
	case n.op == opLiteral:
		return "Literal " + n.value.ToString()
	case n.op == opProperty:
		return "Property " + n.value.text
	case n.op < opOr:
		return "Function " + n.value.text
	case n.op == opNot:
		return "Inverted"
	case n.op < opAdd:
		return "Predicate " + spellings[n.op]
	default:
		return "Operator " + spellings[n.op]
	}
}

// Bind asks for the place in a row of each property. It also fails for some faults that Parse lets by, as Redis does.
func (e *Expr) Bind(place func(name string) (int, error)) (err error) {
	for _, leaf := range e.leaves {
		if leaf.slot, err = place(leaf.value.text); err != nil {
			return err
		}
	}
	return e.flaw
}

// Eval evaluates e. The result may share bytes with the row. An Expr is not safe for concurrent use.
func (e *Expr) Eval(row []Value) (Value, error) { return e.root.eval(row) }

// Accepts reports whether e is true of a row. It is not if it fails.
func (e *Expr) Accepts(row []Value) bool {
	v, err := e.Eval(row)
	return err == nil && v.Truth()
}

const (
	errNotNumeric   = failure.Error(failure.NumericValueInvalid + " Invalid numeric value")
	errIncomparable = failure.Error("Error converting string")
)

func (n *node) eval(row []Value) (Value, error) {
	switch n.op {
	case opLiteral:
		return n.value, nil
	case opProperty:
		if v := row[n.slot]; v.kind != KindMissing {
			return v, nil
		}
		if n.value.text == MatchedTerms {
			return Null(), nil
		}
		return Value{}, failure.ValueNotFound.Error(
			"Could not find the value for a parameter name, consider using EXISTS if applicable for " + n.value.text)
	case opCall:
		return n.invoke(row)
	case opExists:
		found, err := n.args[0].exists(row)
		return Bool(found), err
	case opFlaw:
		return Value{}, failure.Error(n.value.text)
	}
	a, err := n.args[0].eval(row)
	switch {
	case err != nil:
		return a, err
	case n.op == opCase:
		return n.branch(a).eval(row)
	case n.op == opNot:
		return Bool(!a.Truth()), nil
	case n.op == opOr && a.Truth(), n.op == opAnd && !a.Truth():
		return Bool(n.op == opOr), nil
	}
	b, err := n.args[1].eval(row)
	switch {
	case err != nil:
		return b, err
	case n.op <= opAnd:
		return Bool(b.Truth()), nil
	case n.op <= opAtLeast:
		return relate(n.op, a, b)
	}
	x, okA := a.ToNumber()
	y, okB := b.ToNumber()
	if !okA || !okB {
		return Value{}, errNotNumeric
	}
	return Number(signNaN(calculate(n.op, x, y), x, y)), nil
}

func (n *node) branch(condition Value) *node {
	if condition.Truth() {
		return n.args[1]
	}
	return n.args[2]
}

// exists evaluates n, where a missing property is no error if it is the result.
func (n *node) exists(row []Value) (bool, error) {
	if n.op == opProperty && n.value.text != MatchedTerms {
		return row[n.slot].kind != KindMissing, nil
	}
	if n.op != opCase {
		_, err := n.eval(row)
		return true, err
	}
	condition, err := n.args[0].eval(row)
	if err != nil {
		return false, err
	}
	return n.branch(condition).exists(row)
}

func (n *node) invoke(row []Value) (Value, error) {
	for i, arg := range n.args {
		v, err := arg.eval(row)
		if err != nil {
			return v, err
		}
		n.stack[i] = v.First()
	}
	return n.call(n.stack)
}

func relate(op operator, a, b Value) (Value, error) {
	if op == opEqual || op == opUnequal {
		return Bool(Equal(a, b) == (op == opEqual)), nil
	}
	switch order, comparable := compare(a, b); {
	case !comparable:
		return Value{}, errIncomparable
	case order == 0:
		return Bool(op == opAtMost || op == opAtLeast), nil
	default:
		return Bool(order < 0 == (op == opLess || op == opAtMost)), nil
	}
}

func calculate(op operator, x, y float64) float64 {
	switch op {
	case opAdd:
		return x + y
	case opSubtract:
		return x - y
	case opMultiply:
		return x * y
	case opDivide:
		return x / y
	case opModulo:
		return math.Mod(x, y)
	}
	return luanumber.Pow(x, y)
}

// Add is the + operator.
func Add(x, y float64) float64 { return signNaN(x+y, x, y) }

// signNaN gives a result that is NaN the sign that it has on x86, since replies show it.
func signNaN(result, x, y float64) float64 {
	switch {
	case !math.IsNaN(result):
		return result
	case math.IsNaN(x):
		return x
	case math.IsNaN(y):
		return y
	}
	return luanumber.NaN(true)
}
