package syntax

import (
	"fmt"
	"slices"
)

// The limits of the reference implementation, which scripts can observe.
const (
	maxNesting  = 200
	maxLocals   = 200
	maxUpvalues = 60
)

// Limits bound the work of one Parse.
type Limits struct {
	Tokens  int // the tree grows with their number
	Nesting int // how much of the allowed nesting the caller has used up
}

type parser struct {
	lexer
	token
	ahead    token // has no kind unless a token was read early
	lastLine int   // the line of the last token consumed
	limits   Limits
	tokens   int
	scope    *scope
}

// scope is a function while it is being parsed.
type scope struct {
	*Function
	parent *scope
	locals []*Variable // those now visible
	loops  int
}

// Parse returns the chunk as a variadic function, and the number of its tokens. Any error is an *Error.
func Parse(source string, limits Limits) (chunk *Function, tokens int, err error) {
	defer Catch(&err)
	p := parser{lexer: lexer{source: source, line: 1}, limits: limits}
	p.scope = &scope{Function: &Function{Variadic: true}}
	p.next()
	p.scope.Body = p.statements()
	p.check(kindEOF)
	return p.scope.Function, p.tokens, nil
}

// Catch, when deferred, turns a panic with an *Error into a returned error.
func Catch(err *error) {
	switch e := recover().(type) {
	case nil:
	case *Error:
		*err = e
	default:
		panic(e)
	}
}

func (p *parser) next() {
	if p.tokens++; p.tokens > p.limits.Tokens {
		panic(&Error{p.line, "not enough memory"})
	}
	p.lastLine = p.line
	if p.ahead.kind != "" {
		p.token, p.ahead = p.ahead, token{}
	} else {
		p.token = p.scan()
	}
}

func (p *parser) reject(message string) {
	if p.kind == "\x00" { // Lua takes token 0 to mean that there is none to quote
		panic(&Error{p.line, message})
	}
	p.fail(message, p.shown(p.quote))
}

func (p *parser) accept(kind string) bool {
	if p.kind != kind {
		return false
	}
	p.next()
	return true
}

func (p *parser) check(kind string) {
	if p.kind != kind {
		p.reject("'" + kind + "' expected")
	}
}

func (p *parser) expect(kind string) {
	p.check(kind)
	p.next()
}

// close expects the token that ends what opener began on the given line.
func (p *parser) close(kind, opener string, line int) {
	if p.kind != kind && line != p.line {
		p.reject(fmt.Sprintf("'%s' expected (to close '%s' at line %d)", kind, opener, line))
	}
	p.expect(kind)
}

func (p *parser) name() string {
	name := p.text
	p.expect(kindName)
	return name
}

func (p *parser) enter() {
	if p.limits.Nesting++; p.limits.Nesting > maxNesting {
		panic(&Error{p.line, "chunk has too many syntax levels"})
	}
}

func (p *parser) leave() { p.limits.Nesting-- }

func (p *parser) checkLimit(f *Function, n, limit int, what string) {
	if n <= limit {
		return
	}
	where := "main function"
	if f.Line != 0 {
		where = fmt.Sprint("function at line ", f.Line)
	}
	panic(&Error{p.line, fmt.Sprintf("%s has more than %d %s", where, limit, what)})
}

// variable adds one to a list of variables that are about to become visible.
func (p *parser) variable(list []*Variable, name string) []*Variable {
	p.checkLimit(p.scope.Function, len(p.scope.locals)+len(list)+1, maxLocals, "local variables")
	return append(list, &Variable{Name: name, Owner: p.scope.Function})
}

func (p *parser) reveal(list []*Variable) { p.scope.locals = append(p.scope.locals, list...) }

func (p *parser) resolve(name string) Expr {
	for owner := p.scope; owner != nil; owner = owner.parent {
		for _, v := range slices.Backward(owner.locals) {
			if v.Name != name {
				continue
			}
			v.Used = true
			for s := p.scope; s != owner && !slices.Contains(s.Upvalues, v); s = s.parent {
				v.Captured = true
				s.Upvalues = append(s.Upvalues, v)
				p.checkLimit(s.Function, len(s.Upvalues), maxUpvalues, "upvalues")
			}
			return &Local{Variable: v}
		}
	}
	return &Global{Name: name, Line: p.lastLine}
}

func (p *parser) atBlockEnd() bool {
	switch p.kind {
	case "else", "elseif", "end", "until", kindEOF:
		return true
	}
	return false
}

func (p *parser) statements() (list []Stmt) {
	p.enter()
	for last := false; !last && !p.atBlockEnd(); {
		last = p.kind == "return" || p.kind == "break"
		list = append(list, p.statement())
		p.accept(";")
	}
	p.leave()
	return list
}

// block parses statements in a scope of their own, which starts with the given variables.
func (p *parser) block(variables ...*Variable) []Stmt {
	outer := len(p.scope.locals)
	p.reveal(variables)
	list := p.statements()
	p.scope.locals = p.scope.locals[:outer]
	return list
}

func (p *parser) loopBody(opener string, line int, variables []*Variable) []Stmt {
	p.scope.loops++
	body := p.block(variables...)
	p.scope.loops--
	p.close("end", opener, line)
	return body
}

func (p *parser) statement() Stmt {
	line := p.line
	switch {
	case p.accept("if"):
		return p.ifStatement(line)
	case p.accept("while"):
		condition := p.expression()
		p.expect("do")
		return &While{Clause: Clause{condition, p.loopBody("while", line, nil)}, Line: line}
	case p.accept("do"):
		body := p.block()
		p.close("end", "do", line)
		return &Do{Body: body}
	case p.accept("for"):
		return p.forStatement(line)
	case p.accept("repeat"):
		return p.repeatStatement(line)
	case p.accept("function"):
		return p.functionStatement(line)
	case p.accept("local"):
		return p.localStatement()
	case p.accept("return"):
		if p.atBlockEnd() || p.kind == ";" {
			return &Return{}
		}
		return &Return{Values: p.expressions()}
	case p.accept("break"):
		if p.scope.loops == 0 {
			p.reject("no loop to break")
		}
		return &Break{}
	}
	first := p.suffixed()
	if call, ok := first.(*Call); ok {
		return call
	}
	return p.assignment(first)
}

func (p *parser) ifStatement(line int) Stmt {
	s := &If{}
	for more := true; more; more = p.accept("elseif") {
		condition := p.expression()
		p.expect("then")
		s.Clauses = append(s.Clauses, Clause{condition, p.block()})
	}
	if p.accept("else") {
		s.Else = p.block()
	}
	p.close("end", "if", line)
	return s
}

func (p *parser) repeatStatement(line int) Stmt {
	outer := len(p.scope.locals)
	p.scope.loops++
	body := p.statements()
	p.scope.loops--
	p.close("until", "repeat", line)
	condition := p.expression()
	p.scope.locals = p.scope.locals[:outer]
	return &Repeat{Clause: Clause{condition, body}, Line: line}
}

func (p *parser) forStatement(line int) Stmt {
	const hidden = 3 // a loop's own state counts towards the limit on locals
	first := p.name()
	var names []*Variable
	for range hidden {
		names = p.variable(names, "")
	}
	names = p.variable(names, first)
	if p.accept("=") {
		s := &NumericFor{Name: names[hidden], Start: p.expression(), Step: &Number{Value: 1}}
		p.expect(",")
		s.Limit = p.expression()
		if p.accept(",") {
			s.Step = p.expression()
		}
		p.expect("do")
		s.Line = p.lastLine
		s.Body = p.loopBody("for", line, names)
		return s
	}
	if p.kind != "," && p.kind != "in" {
		p.reject("'=' or 'in' expected")
	}
	for p.accept(",") {
		names = p.variable(names, p.name())
	}
	p.expect("in")
	s := &GenericFor{Names: names[hidden:], Line: p.line}
	s.Values = p.expressions()
	p.expect("do")
	s.Body = p.loopBody("for", line, names)
	return s
}

func (p *parser) functionStatement(line int) Stmt {
	target := p.resolve(p.name())
	for p.kind == "." {
		target = p.field(target)
	}
	method := p.kind == ":"
	if method {
		target = p.field(target)
	}
	return &Assign{Targets: []Expr{p.target(target)}, Values: []Expr{p.function(line, method)}, Line: line}
}

func (p *parser) localStatement() Stmt {
	if p.accept("function") {
		names := p.variable(nil, p.name())
		p.reveal(names)
		return &DeclareFunction{Name: names[0], Function: p.function(p.line, false)}
	}
	s := &Declare{}
	for more := true; more; more = p.accept(",") {
		s.Names = p.variable(s.Names, p.name())
	}
	if p.accept("=") {
		s.Values = p.expressions()
	}
	p.reveal(s.Names)
	return s
}

func (p *parser) assignment(first Expr) Stmt {
	s := &Assign{Targets: []Expr{p.target(first)}}
	for p.accept(",") {
		next := p.suffixed()
		p.checkLimit(p.scope.Function, len(s.Targets), maxNesting-p.limits.Nesting, "variables in assignment")
		s.Targets = append(s.Targets, p.target(next))
	}
	p.expect("=")
	s.Values = p.expressions()
	s.Line = p.lastLine
	return s
}

func (p *parser) target(e Expr) Expr {
	switch e := e.(type) {
	case *Local:
		e.Assigned = true
	case *Global, *Index:
	default:
		p.reject("syntax error")
	}
	return e
}

// function parses parameters and a body.
func (p *parser) function(line int, method bool) *Function {
	f := &Function{Line: line}
	p.scope = &scope{Function: f, parent: p.scope}
	p.expect("(")
	if method {
		f.Params = p.variable(nil, "self")
	}
	for more := p.kind != ")"; more; more = !f.Variadic && p.accept(",") {
		switch {
		case p.kind == kindName:
			f.Params = p.variable(f.Params, p.name())
		case p.accept("..."):
			f.Variadic = true
		default:
			p.reject("<name> or '...' expected")
		}
	}
	p.reveal(f.Params)
	if f.Variadic {
		f.Arg = p.variable(nil, "arg")[0]
		p.reveal([]*Variable{f.Arg})
	}
	p.expect(")")
	f.Body = p.statements()
	p.close("end", "function", line)
	p.scope = p.scope.parent
	return f
}
