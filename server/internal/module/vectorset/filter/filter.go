// Package filter is the language of VSIM's FILTER: expressions over the top-level fields of a JSON object.
//
// Redis checks only that each operator has enough operands by the time that its precedence makes it due, so "+ 1 2"
// is as good as "1 + 2". We compile by precedence to postfix, with no recursion, and so accept the same.
package filter

import (
	"bytes"
	"math"
	"slices"

	"github.com/understudy-db/understudy/server/internal/lua/number"
)

// The limits of an expression. Each element that is tested costs a step for each token.
const (
	MaxLength = 1 << 20 // bytes
	MaxTokens = 4096    // of which a list is one, however long
	MaxDepth  = 256     // of parentheses
)

// A SyntaxError is the offset of the text that Redis shows as the place of the error.
type SyntaxError int

func (SyntaxError) Error() string { return "syntax error" }

// A LimitError says which limit an expression exceeds.
type LimitError string

func (e LimitError) Error() string { return string(e) }

// A Filter is a compiled expression, for one goroutine. The zero value is ready to Compile.
type Filter struct {
	program   []token // in postfix order
	selectors [][]byte
	lists     []list

	tokens, pending []token
	fields, stack   []value
	unescaped       []byte
}

// Compile replaces the expression with text, which must not change while it is in use.
func (f *Filter) Compile(text []byte) error {
	f.Reset()
	if len(text) > MaxLength {
		return LimitError("is too long")
	}
	if err := f.tokenize(text); err != nil {
		return err
	}
	operands, depth, sound := 0, 0, true
	// flush moves operators to the program while they bind at least so tightly.
	flush := func(precedence int) {
		for n := len(f.pending) - 1; n >= 0 && f.pending[n].op.precedence() >= precedence; n-- {
			if f.pending[n].op != not {
				operands--
			}
			sound = sound && operands > 0
			f.program, f.pending = append(f.program, f.pending[n]), f.pending[:n]
		}
	}
	for _, t := range f.tokens {
		switch t.op {
		case constant, selector:
			f.program, operands = append(f.program, t), operands+1
		case opening:
			if f.pending, depth = append(f.pending, t), depth+1; depth > MaxDepth {
				return LimitError("is nested too deeply")
			}
		case closing:
			if depth--; depth < 0 {
				return SyntaxError(0)
			}
			flush(or.precedence())
			f.pending = f.pending[:len(f.pending)-1]
		case power: // alone groups from the right
			flush(power.precedence() + 1)
			f.pending = append(f.pending, t)
		default:
			flush(t.op.precedence())
			f.pending = append(f.pending, t)
		}
	}
	if flush(or.precedence()); !sound || depth > 0 || operands != 1 {
		return SyntaxError(0)
	}
	return nil
}

// Reset forgets the expression, and lets go of its text and of any attributes.
func (f *Filter) Reset() {
	const kept = 64
	if cap(f.tokens) > kept || cap(f.unescaped) > kept*kept {
		*f = Filter{}
	}
	clear(f.program)
	clear(f.tokens)
	clear(f.selectors)
	clear(f.lists)
	clear(f.fields[:cap(f.fields)])
	clear(f.stack[:cap(f.stack)])
	f.program, f.tokens, f.pending, f.selectors, f.lists = f.program[:0], f.tokens[:0], f.pending[:0], f.selectors[:0], f.lists[:0]
}

// Passes reports whether the expression is true of some attributes. It never is if
// they lack a field that it names, even one that could make no difference.
func (f *Filter) Passes(attributes []byte) bool {
	f.fields, f.unescaped = f.fields[:0], f.unescaped[:0]
	for _, name := range f.selectors {
		v, found := f.field(attributes, name)
		if !found {
			return false
		}
		f.fields = append(f.fields, v)
	}
	f.stack = slices.Grow(f.stack[:0], len(f.program))
	stack := f.stack
	for i := range f.program {
		switch t, top := &f.program[i], len(stack)-1; t.op {
		case constant:
			stack = append(stack, t.value)
		case selector:
			stack = append(stack, f.fields[t.value.index])
		case not:
			stack[top] = value{number: truth(!stack[top].isTrue())}
		default:
			stack[top-1], stack = value{number: f.apply(t.op, &stack[top-1], &stack[top])}, stack[:top]
		}
	}
	return stack[0].isTrue()
}

func (f *Filter) apply(op operator, a, b *value) float64 {
	switch op {
	case or:
		return truth(a.isTrue() || b.isTrue())
	case and:
		return truth(a.isTrue() && b.isTrue())
	case equal:
		return truth(a.equals(b))
	case unequal:
		return truth(!a.equals(b))
	case in:
		return truth(f.contains(b, a))
	}
	switch x, y := a.toNumber(), b.toNumber(); op {
	case less:
		return truth(x < y)
	case atMost:
		return truth(x <= y)
	case greater:
		return truth(x > y)
	case atLeast:
		return truth(x >= y)
	case plus:
		return x + y
	case minus:
		return x - y
	case times:
		return x * y
	case over:
		return x / y
	case modulo:
		return math.Mod(x, y)
	default:
		return number.Pow(x, y)
	}
}

func (f *Filter) contains(whole, part *value) bool {
	switch whole.kind {
	case stringKind:
		return part.kind == stringKind && bytes.Contains(whole.text, part.text)
	case listKind:
		return f.lists[whole.index].has(part)
	case arrayKind:
		return f.arrayHas(whole.text, part)
	}
	return false
}
