package syntax

import (
	"math"

	"github.com/understudy-db/understudy/server/internal/lua/number"
)

const unaryPriority = 8

// binaryOperator returns how tightly a token binds to its left and right: 0 if it is no operator.
func binaryOperator(kind string) (op Op, left, right int) {
	switch kind {
	case "or":
		return Or, 1, 1
	case "and":
		return And, 2, 2
	case "==":
		return Equal, 3, 3
	case "~=":
		return NotEqual, 3, 3
	case "<":
		return Less, 3, 3
	case "<=":
		return LessEqual, 3, 3
	case ">":
		return Greater, 3, 3
	case ">=":
		return GreaterEqual, 3, 3
	case "..":
		return Concat, 5, 4
	case "+":
		return Add, 6, 6
	case "-":
		return Sub, 6, 6
	case "*":
		return Mul, 7, 7
	case "/":
		return Div, 7, 7
	case "%":
		return Mod, 7, 7
	case "^":
		return Pow, 10, 9
	}
	return 0, 0, 0
}

// Apply computes an arithmetic operator. Negate ignores b.
func (op Op) Apply(a, b float64) float64 {
	switch op {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Div:
		return a / b
	case Mod:
		return number.Mod(a, b)
	case Pow:
		return number.Pow(a, b)
	}
	return -a
}

// fold computes arithmetic on numerals, unless it divides by zero or has no numeric result.
func fold(op Op, left, right Expr) (Expr, bool) {
	a, leftOK := left.(*Number)
	b, rightOK := right.(*Number)
	if !leftOK || !rightOK || op > Negate || (op == Div || op == Mod) && b.Value == 0 {
		return nil, false
	}
	result := op.Apply(a.Value, b.Value)
	return &Number{Value: result}, !math.IsNaN(result)
}

// due notes that the read of a global or a field happens now, which may be a token after its text ended.
func (p *parser) due(e Expr) Expr {
	switch e := e.(type) {
	case *Global:
		e.Line = p.lastLine
	case *Index:
		e.Line = p.lastLine
	}
	return e
}

// parenthesized marks an expression that cannot be assigned to and whose line is settled.
// It never leaves the parser.
type parenthesized struct {
	expr
	inner Expr
}

func bare(e Expr) Expr {
	if e, ok := e.(*parenthesized); ok {
		return e.inner
	}
	return e
}

func (p *parser) expression() Expr { return p.operators(0) }

func (p *parser) expressions() []Expr {
	list := []Expr{p.expression()}
	for p.accept(",") {
		p.due(list[len(list)-1])
		list = append(list, p.expression())
	}
	return list
}

// operators parses an expression whose operators bind more tightly than limit.
func (p *parser) operators(limit int) Expr {
	p.enter()
	var e Expr
	switch {
	case p.accept("not"):
		e = p.unary(Not)
	case p.accept("-"):
		e = p.unary(Negate)
	case p.accept("#"):
		e = p.unary(Length)
	default:
		e = p.simple()
	}
	for {
		op, left, right := binaryOperator(p.kind)
		if left <= limit {
			p.leave()
			return e
		}
		p.next()
		p.due(e)
		operand := p.operators(right)
		if folded, ok := fold(op, e, operand); ok {
			e = folded
		} else {
			e = &Binary{Op: op, Left: e, Right: operand, Line: p.lastLine}
		}
	}
}

func (p *parser) unary(op Op) Expr {
	operand := p.operators(unaryPriority)
	if folded, ok := fold(op, operand, operand); ok {
		return folded
	}
	return &Unary{Op: op, Operand: operand, Line: p.lastLine}
}

func (p *parser) simple() Expr {
	var e Expr
	switch p.kind {
	case kindNumber:
		e = &Number{Value: p.number}
	case kindString:
		e = &String{Value: p.text}
	case "nil":
		e = &Nil{}
	case "true", "false":
		e = &Bool{Value: p.kind == "true"}
	case "...":
		if !p.scope.Variadic {
			p.reject("cannot use '...' outside a vararg function")
		}
		p.scope.UsesDots = true
		e = &Vararg{}
	case "{":
		return p.table()
	case "function":
		p.next()
		return p.function(p.line, false)
	default:
		return bare(p.suffixed())
	}
	p.next()
	return e
}

func (p *parser) primary() Expr {
	line := p.line
	if !p.accept("(") {
		if p.kind != kindName {
			p.reject("unexpected symbol")
		}
		return p.resolve(p.name())
	}
	e := p.expression()
	p.close(")", "(", line)
	switch p.due(e).(type) {
	case *Call, *Vararg:
		e = &Single{Inner: e}
	}
	return &parenthesized{inner: e}
}

// suffixed parses a name or parenthesis and the indexings and calls that follow it.
func (p *parser) suffixed() Expr {
	e := p.primary()
	for {
		switch p.kind {
		case ".":
			e = p.field(e)
		case "[":
			key := p.subscript()
			e = &Index{Object: bare(e), Key: key, Line: p.lastLine}
		case ":":
			p.next()
			method := p.name()
			e = p.arguments(&Call{Callee: bare(p.due(e)), Method: method, MethodLine: p.lastLine})
		case "(", "{", kindString:
			e = p.arguments(&Call{Callee: bare(e)})
		default:
			return e
		}
	}
}

func (p *parser) field(object Expr) Expr {
	p.next()
	key := &String{Value: p.name()}
	return &Index{Object: bare(object), Key: key, Line: p.lastLine}
}

func (p *parser) subscript() Expr {
	p.next()
	key := p.expression()
	p.expect("]")
	return key
}

func (p *parser) arguments(call *Call) Expr {
	call.Line = p.line
	switch p.kind {
	case "(":
		if p.line != p.lastLine {
			p.reject("ambiguous syntax (function call x new statement)")
		}
		p.next()
		if p.kind != ")" {
			call.Args = p.expressions()
		}
		p.close(")", "(", call.Line)
		if n := len(call.Args); n > 0 {
			p.due(call.Args[n-1])
		}
	case "{", kindString:
		call.Args = []Expr{p.simple()}
	default:
		p.reject("function arguments expected")
	}
	return call
}

func (p *parser) table() Expr {
	t, line := &Table{}, p.line
	p.next()
	var item Expr // the last positional value, which is read only after the token that follows it
	for more := true; more && p.kind != "}"; more = p.accept(",") || p.accept(";") {
		p.due(item)
		item = nil
		if p.kind == kindName {
			p.ahead = p.scan()
		}
		var f Field
		if p.kind == "[" {
			f.Key = p.subscript()
		} else if p.ahead.kind == "=" {
			f.Key = &String{Value: p.name()}
		}
		if f.Key != nil {
			p.expect("=")
		}
		f.Value = p.expression()
		f.Line = p.lastLine
		if f.Key == nil {
			item = f.Value
		}
		t.Fields = append(t.Fields, f)
	}
	p.close("}", "{", line)
	p.due(item)
	return t
}
