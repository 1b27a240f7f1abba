package json

import (
	"math"
	"math/bits"

	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/lua/number"
)

const (
	errOverflow  engine.Error = "ERR numeric overflow"
	errNotFinite engine.Error = "ERR result is not a number"
	errOperand   engine.Error = "bad input number"
	errNoNumber  engine.Error = "ERR Path does not exist or does not contains a number"
)

// An operator is one of the three commands, for floats and for integers.
type operator struct {
	event    string
	floats   func(a, b float64) float64
	integers func(a, b integer) (result integer, ok bool)
}

// JSON.NUMINCRBY key path value
func numincrby(r *request) error {
	return r.calculate(operator{"json.numincrby", func(a, b float64) float64 { return a + b }, integer.plus})
}

// JSON.NUMMULTBY key path value
func nummultby(r *request) error {
	return r.calculate(operator{"json.nummultby", func(a, b float64) float64 { return a * b }, integer.times})
}

// JSON.NUMPOWBY key path value
func numpowby(r *request) error {
	return r.calculate(operator{"json.numpowby", number.Pow, integer.toThe})
}

func (r *request) calculate(op operator) error {
	key, path, text := r.Args.Key(), r.word(), r.word()
	operand, invalid := r.values.Parse(text)
	if invalid == nil && !operand.IsNumber() {
		invalid = errOperand
	}
	u := update{event: op.event, kind: json.Integer}
	if !r.Reply.RESP3 {
		u.noMatch = ifLegacy(path, errNoNumber)
	}
	results, last, err := r.apply(u, key, path, func(at json.Location, v json.Value) (json.Value, error) {
		if invalid != nil {
			return v, invalid
		}
		n, err := op.apply(v.Number(), operand.Number(), r.formAround(at))
		if err != nil {
			return v, err
		}
		r.doc.SetNumber(at, n)
		return r.number(n), nil
	})
	switch {
	case err != nil:
		return err
	case r.Reply.RESP3:
		return r.replyEach(results, (*request).replyNumber)
	case u.noMatch != nil:
		r.text.Value(last)
	default:
		r.writeList(results)
	}
	r.sendText()
	return nil
}

// apply works on a number that lies in an array of some form, or else is given Mixed. Integers that fit an int64
// stay integers, and in a typed array so do those that fit a uint64. A float is rounded to its array's form if that can hold it.
func (op operator) apply(a, b json.Number, form json.Form) (json.Number, error) {
	_, aFits := a.Int()
	if _, bFits := b.Int(); aFits && bFits || form.IsTyped() && !a.IsFloat() && !b.IsFloat() {
		result, ok := op.integers(integerOf(a), integerOf(b))
		switch {
		case ok && result.negative && result.magnitude <= -math.MinInt64:
			return json.IntNumber(int64(-result.magnitude)), nil
		case ok && !result.negative && (result.magnitude <= math.MaxInt64 || form.IsTyped()):
			return json.UintNumber(result.magnitude), nil
		}
		return a, errOverflow
	}
	x := op.floats(a.Float(), b.Float())
	if !isFinite(x) {
		if form == json.Float32 || form == json.Float64 {
			return a, errOverflow
		}
		return a, errNotFinite
	}
	if form.IsFloat() && !math.IsInf(form.RoundResult(x), 0) {
		x = form.RoundResult(x)
	}
	return json.FloatNumber(x), nil
}

// An integer is any that a document holds, and the negative of any. Its methods report false if a result is not one.
type integer struct {
	magnitude uint64
	negative  bool
}

func integerOf(n json.Number) integer {
	bits, ok := n.Uint()
	if !ok {
		return integer{-bits, true}
	}
	return integer{bits, false}
}

func (a integer) plus(b integer) (integer, bool) {
	if a.negative == b.negative {
		sum, carry := bits.Add64(a.magnitude, b.magnitude, 0)
		return integer{sum, a.negative}, carry == 0
	}
	if a.magnitude < b.magnitude {
		a, b = b, a
	}
	return integer{a.magnitude - b.magnitude, a.negative}, true
}

func (a integer) times(b integer) (integer, bool) {
	high, low := bits.Mul64(a.magnitude, b.magnitude)
	return integer{low, a.negative != b.negative}, high == 0
}

// toThe takes the exponents that Redis does, which fit a uint32.
func (a integer) toThe(exponent integer) (power integer, ok bool) {
	if exponent.negative || exponent.magnitude > math.MaxUint32 {
		return a, false
	}
	power, ok = integer{magnitude: 1}, true
	for bit := bits.Len64(exponent.magnitude) - 1; bit >= 0 && ok; bit-- {
		if power, ok = power.times(power); ok && exponent.magnitude>>bit&1 == 1 {
			power, ok = power.times(a)
		}
	}
	return power, ok
}
