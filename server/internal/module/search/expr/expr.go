// Package expr is the values of search's rows, and the expressions of APPLY, FILTER and an index's FILTER.
//
// An expression is evaluated over a row, which is a slice of values. At first a row has one value for each of
// Properties, in that order. Bind chooses other places.
package expr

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

	bracketed bool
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

// Accepts reports whether e, as an index's filter, is true of a row. It is not if it fails.
func (e *Expr) Accepts(row []Value) bool {
	r := Run{lenient: true}
	v, err := r.Eval(e, row)
	return err == nil && v.Truth()
}
