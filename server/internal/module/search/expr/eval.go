package expr

import (
	"math"

	luanumber "github.com/understudy-db/understudy/server/internal/lua/number"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
)

// A Run evaluates the expressions of one query.
//
// Some faults do not stop an evaluation: a missing operand of && or || is false, and a bad point gives NaN. As in
// Redis, such a fault is kept, and fails the next comparison, even in another row.
type Run struct {
	// Fault is the first that there has been.
	Fault error
	row   []Value
	made  int // the bytes of the functions' results in this evaluation
	// lenient is for an index's filter. There a missing property is no fault beside && or ||, and makes a comparison false.
	lenient bool
}

// maxMade bounds Run.made, and so the time and memory that one row can take.
const maxMade = 4 * MaxText

// A lapse is a fault with which a function still has a result.
type lapse struct{ error }

// ErrIncomparable is the fault of ordering a number and a string that spells none.
const ErrIncomparable = failure.Error("Error converting string")

const errNotNumeric = failure.Error(failure.NumericValueInvalid + " Invalid numeric value")

// Eval evaluates e. The result may share bytes with the row. An Expr is not safe for concurrent use.
func (r *Run) Eval(e *Expr, row []Value) (Value, error) {
	r.row, r.made = row, 0
	return r.need(e.root)
}

func (r *Run) fail(err error) (Value, error) {
	if r.Fault == nil {
		r.Fault = err
	}
	return Value{}, r.Fault
}

// need is eval where a missing value is an error.
func (r *Run) need(n *node) (Value, error) {
	v, err := r.eval(n)
	if v.Kind() == KindMissing && err == nil {
		return r.fail(errMissing(v))
	}
	return v, err
}

// errMissing is the fault of a missing value that eval has given, which has its property's name.
func errMissing(v Value) error {
	return failure.ValueNotFound.Error("Could not find the value for a parameter name, consider using EXISTS if applicable for " + v.text)
}

func (r *Run) eval(n *node) (Value, error) {
	switch n.op {
	case opLiteral:
		return n.value, nil
	case opProperty:
		if v := r.row[n.slot]; v.Kind() != KindMissing {
			return v, nil
		} else if n.value.text == MatchedTerms {
			return Null(), nil
		}
		return Value{text: n.value.text}, nil
	case opCall:
		return r.call(n)
	case opExists:
		v, err := r.eval(n.args[0])
		if v.Kind() == KindMissing && err == nil {
			r.Fault = nil
		}
		return Bool(v.Kind() != KindMissing), err
	case opFlaw:
		return r.fail(failure.Error(n.value.text))
	case opOr, opAnd:
		return r.connect(n)
	}
	if r.lenient && opEqual <= n.op && n.op <= opAtLeast && (r.lacks(n.args[0]) || r.lacks(n.args[1])) {
		return Bool(false), nil
	}
	a, err := r.need(n.args[0])
	switch {
	case err != nil:
		return a, err
	case n.op == opNot:
		return Bool(!a.Truth()), nil
	case n.op == opCase && a.Truth():
		return r.eval(n.args[1])
	case n.op == opCase:
		return r.eval(n.args[2])
	}
	b, err := r.need(n.args[1])
	if err != nil {
		return b, err
	} else if n.op <= opAtLeast {
		return r.relate(n.op, a, b)
	}
	x, okA := a.ToNumber()
	y, okB := b.ToNumber()
	if !okA || !okB {
		return r.fail(errNotNumeric)
	}
	return Number(signNaN(calculate(n.op, x, y), x, y)), nil
}

func (r *Run) lacks(n *node) bool { return n.op == opProperty && r.row[n.slot].Kind() == KindMissing }

// connect evaluates && or ||, as far as an operand that decides it.
func (r *Run) connect(n *node) (Value, error) {
	decisive := n.op == opOr
	for _, operand := range n.args {
		v, err := r.eval(operand)
		if err != nil {
			return v, err
		} else if v.Kind() == KindMissing && r.Fault == nil && !r.lenient {
			r.Fault = errMissing(v)
		}
		if v.Truth() == decisive {
			return Bool(decisive), nil
		}
	}
	return Bool(!decisive), r.Fault
}

func (r *Run) call(n *node) (v Value, err error) {
	for i, arg := range n.args {
		if n.stack[i], err = r.need(arg); err != nil {
			return v, err
		}
	}
	v, err = n.call(n.stack)
	if r.made += v.Size(); r.made > maxMade {
		return r.fail(failure.LimitOver.Errorf("Expression makes more than %d bytes of strings", maxMade))
	} else if err == nil {
		return v, nil
	}
	fault, mild := err.(lapse)
	if !mild {
		return r.fail(err)
	} else if r.Fault == nil {
		r.Fault = fault.error
	}
	return v, nil
}

func (r *Run) relate(op operator, a, b Value) (Value, error) {
	if op == opEqual || op == opUnequal {
		return Bool(Equal(a, b) == (op == opEqual)), r.Fault
	}
	switch order, comparable := Compare(a, b); {
	case !comparable:
		return r.fail(ErrIncomparable)
	case order == 0:
		return Bool(op == opAtMost || op == opAtLeast), r.Fault
	default:
		return Bool(order < 0 == (op == opLess || op == opAtMost)), r.Fault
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
