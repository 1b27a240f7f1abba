package lua

import (
	"errors"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/lua/syntax"
)

const (
	maxRegisters = 250
	maxTreeDepth = 20_000 // chains such as a+b+c+... deepen the tree without nesting in the source
	tokenCost    = 256    // bytes that compiling may need for each token
	tokenSize    = 48     // bytes that compiled code keeps for each token
)

// Load compiles source into a function, and raises no Lua error. The name appears in messages:
// as it is after a leading "@" or "=", and otherwise quoted as source text.
func (l *State) Load(source, name string) (Value, error) {
	limits := syntax.Limits{Tokens: l.heap.limit / tokenCost, Nesting: l.nested}
	if l.drafts == nil {
		l.drafts = &drafts{texts: map[string]Value{}}
	}
	p, err := l.drafts.compile(strings.Clone(source), &chunk{name: strings.Clone(name), long: len(source) > shortString}, limits)
	if err != nil {
		return Value{}, errors.New(shortName(name, 80) + ":" + err.Error())
	}
	// It is too late to refuse the code, but the next allocation will find the credit gone.
	l.heap.credit -= p.chunk.size
	l.fuel -= len(source)
	return (&Function{proto: p}).Value(), nil
}

// drafts is the room in which code is generated, before each function is copied out at its final size.
type drafts struct {
	code    [64]instruction
	sites   [64]site
	origins [32]origin
	texts   map[string]Value
}

// empty lets go of the source.
func (d *drafts) empty() {
	const keptTexts = 64
	if len(d.texts) > keptTexts {
		d.texts = map[string]Value{}
	}
	clear(d.texts)
	*d = drafts{texts: d.texts}
}

func (d *drafts) compile(source string, c *chunk, limits syntax.Limits) (p *proto, err error) {
	tree, tokens, err := syntax.Parse(source, limits)
	if err != nil {
		return nil, err
	}
	defer d.empty()
	defer syntax.Catch(&err)
	c.size = 2*len(source) + len(c.name) + tokens*tokenSize + 256
	top := compiler{proto: &proto{chunk: c, code: d.code[:0], sites: d.sites[:0], origins: d.origins[:0]}, texts: d.texts, line: 1}
	return top.function(tree), nil
}

// compiler generates the code of one function.
//
// Locals take the lowest registers and temporaries are stacked above them. A local that closures capture
// and that also changes lives in a box, so closures never point into the stack and nothing needs closing.
type compiler struct {
	*proto
	tree   *syntax.Function
	texts  map[string]Value // so that equal constants share a pointer
	locals int              // registers in use by locals
	free   int              // the first unused register
	breaks []int
	zero   Value // the first zero among the constants
	line   int
	depth  int
}

func isBoxed(v *syntax.Variable) bool { return v.Captured && v.Assigned }

// function compiles a function defined inside that of outer.
func (outer *compiler) function(tree *syntax.Function) *proto {
	c := compiler{tree: tree, texts: outer.texts, line: outer.line, depth: outer.depth}
	c.proto = &proto{params: len(tree.Params), variadic: tree.Variadic, registers: 2, chunk: outer.chunk}
	// The outer function waits meanwhile, so its spare room is free.
	c.code, c.sites, c.origins = outer.code[len(outer.code):], outer.sites[len(outer.sites):], outer.origins[len(outer.origins):]
	for _, v := range tree.Upvalues {
		if v.Owner == outer.tree {
			c.captures = append(c.captures, capture{true, v.Register})
		} else {
			c.captures = append(c.captures, capture{false, outer.upvalue(v)})
		}
	}
	c.emit(instruction{op: opJump, j: 1}) // the placeholder that a new frame points at
	c.allocate(len(tree.Params))
	c.declare(tree.Params...)
	if tree.Arg != nil {
		if tree.Arg.Used && !tree.UsesDots {
			c.emit(instruction{op: opArgTable, a: c.allocate(1)})
		} else {
			c.push(&syntax.Nil{})
		}
		c.declare(tree.Arg)
	}
	c.block(tree.Body)
	c.emit(instruction{op: opReturn, b: 1})
	c.code, c.sites, c.origins = slices.Clone(c.code), slices.Clone(c.sites), slices.Clone(c.origins)
	return c.proto
}

func (c *compiler) upvalue(v *syntax.Variable) uint8 { return uint8(slices.Index(c.tree.Upvalues, v)) }

func (c *compiler) tooComplex() {
	panic(&syntax.Error{Line: c.line, Message: "function or expression too complex"})
}

// emit adds an instruction on the current line, and returns its position.
func (c *compiler) emit(in instruction, operands ...origin) int {
	c.code = append(c.code, in)
	c.sites = append(c.sites, site{int32(c.line), int32(len(c.origins)), int32(len(operands))})
	c.origins = append(c.origins, operands...)
	return len(c.code) - 1
}

func (c *compiler) emitAt(line int, in instruction, operands ...origin) int {
	c.line = line
	return c.emit(in, operands...)
}

// land points jumps at the next instruction.
func (c *compiler) land(jumps ...int) {
	for _, at := range jumps {
		c.code[at].j = int32(len(c.code) - at)
	}
}

// back returns the jump that takes the next instruction to an earlier one.
func (c *compiler) back(to int) int32 { return int32(to - len(c.code)) }

// allocate takes n registers and returns the first.
func (c *compiler) allocate(n int) uint8 {
	if c.free += n; c.free >= maxRegisters {
		c.tooComplex()
	}
	c.registers = max(c.registers, c.free+1)
	return uint8(c.free - n)
}

// declare makes locals of the registers that follow the present locals, which hold their first values.
func (c *compiler) declare(variables ...*syntax.Variable) {
	for _, v := range variables {
		v.Register = uint8(c.locals)
		if isBoxed(v) {
			c.emit(instruction{op: opBox, a: uint8(c.locals)})
		}
		c.locals++
	}
}

func (c *compiler) statements(list []syntax.Stmt) {
	for _, s := range list {
		c.statement(s)
		c.free = c.locals
	}
}

func (c *compiler) block(list []syntax.Stmt) {
	outer := c.locals
	c.statements(list)
	c.locals, c.free = outer, outer
}

func (c *compiler) statement(s syntax.Stmt) {
	switch s := s.(type) {
	case *syntax.Call:
		c.call(s, opCall, 0)
	case *syntax.Declare:
		c.pushExactly(s.Values, len(s.Names))
		c.declare(s.Names...)
	case *syntax.DeclareFunction:
		if isBoxed(s.Name) {
			c.push(&syntax.Nil{})
			c.declare(s.Name)
			c.assignOne(&syntax.Local{Variable: s.Name}, s.Function, c.line)
		} else {
			c.declare(s.Name)
			c.store(s.Function, c.allocate(1))
		}
	case *syntax.Assign:
		if len(s.Targets) == 1 && len(s.Values) == 1 {
			c.assignOne(s.Targets[0], s.Values[0], s.Line)
		} else {
			c.assignMany(s)
		}
	case *syntax.Do:
		c.block(s.Body)
	case *syntax.If:
		c.ifStatement(s)
	case *syntax.Return:
		c.returnStatement(s.Values)
	case *syntax.Break:
		c.breaks = append(c.breaks, c.emit(instruction{op: opJump}))
	default:
		c.loop(s)
	}
}

func (c *compiler) ifStatement(s *syntax.If) {
	var done []int
	for i, clause := range s.Clauses {
		skip := c.jumpIf(clause.Condition, false, nil)
		c.block(clause.Body)
		if i < len(s.Clauses)-1 || len(s.Else) > 0 {
			done = append(done, c.emit(instruction{op: opJump}))
		}
		c.land(skip...)
	}
	c.block(s.Else)
	c.land(done...)
}

func (c *compiler) loop(s syntax.Stmt) {
	outerBreaks, outerLocals, start := c.breaks, c.locals, len(c.code)
	c.breaks = nil
	switch s := s.(type) {
	case *syntax.While:
		c.breaks = c.jumpIf(s.Condition, false, nil)
		c.block(s.Body)
		c.emitAt(s.Line, instruction{op: opLoop, a: uint8(outerLocals), j: c.back(start)})
	case *syntax.Repeat:
		c.statements(s.Body)
		c.breaks = c.jumpIf(s.Condition, true, c.breaks)
		c.emitAt(s.Line, instruction{op: opLoop, a: uint8(outerLocals), j: c.back(start)})
	case *syntax.NumericFor:
		c.pushExactly([]syntax.Expr{s.Start, s.Limit, s.Step}, 3)
		c.forBody(opForPrepare, opForLoop, s.Line, s.Body, s.Name)
	case *syntax.GenericFor:
		c.pushExactly(s.Values, 3)
		c.forBody(opJump, opIterate, s.Line, s.Body, s.Names...)
	}
	c.land(c.breaks...)
	c.breaks, c.locals = outerBreaks, outerLocals
}

// forBody compiles a loop whose three values of state have just been pushed.
func (c *compiler) forBody(enter, repeat opcode, line int, body []syntax.Stmt, names ...*syntax.Variable) {
	state := uint8(c.locals)
	c.locals += 3
	c.registers = max(c.registers, c.locals+3) // room to call the iterator
	entry := c.emitAt(line, instruction{op: enter, a: state})
	c.allocate(len(names))
	c.declare(names...)
	c.block(body)
	c.land(entry)
	c.emitAt(line, instruction{op: repeat, a: state, c: uint8(len(names)), j: c.back(entry + 1)}, origin{"local", "(for generator)"})
}

func (c *compiler) returnStatement(values []syntax.Expr) {
	first := uint8(c.free)
	if len(values) == 1 {
		if call, ok := values[0].(*syntax.Call); ok {
			c.call(call, opTailCall, All)
			c.emit(instruction{op: opReturn, a: first})
			return
		}
		if !isMultiple(values[0]) {
			c.emit(instruction{op: opReturn, a: c.operand(values[0]), b: 2})
			return
		}
	}
	c.emit(instruction{op: opReturn, a: first, b: uint8(c.pushAll(values) + 1)})
}

func (c *compiler) assignOne(target, value syntax.Expr, line int) {
	switch t := target.(type) {
	case *syntax.Local:
		if register, ok := c.inRegister(t); ok && storesLast(value) {
			c.store(value, register)
			return
		}
	case *syntax.Index:
		c.assignIndex(t.Object, t.Key, value, line)
		return
	}
	c.assignName(target, c.operand(value), line)
}

func (c *compiler) assignIndex(object, key, value syntax.Expr, line int) {
	if name, ok := key.(*syntax.String); ok {
		r := c.operands(object, value)
		c.emitAt(line, instruction{op: opSetField, a: r[1], b: r[0], k: c.text(name.Value)}, c.originOf(object))
		return
	}
	r := c.operands(object, key, value)
	c.emitAt(line, instruction{op: opSetIndex, a: r[2], b: r[0], c: r[1]}, c.originOf(object))
}

// assignName stores a register in a local, an upvalue or a global.
func (c *compiler) assignName(target syntax.Expr, from uint8, line int) {
	switch t := target.(type) {
	case *syntax.Global:
		c.emitAt(line, instruction{op: opSetGlobal, a: from, k: c.text(t.Name)})
	case *syntax.Local:
		switch {
		case t.Owner != c.tree:
			c.emit(instruction{op: opSetBoxUp, a: from, b: c.upvalue(t.Variable)})
		case isBoxed(t.Variable):
			c.emit(instruction{op: opSetBox, a: from, b: t.Register})
		default:
			c.emit(instruction{op: opMove, a: t.Register, b: from})
		}
	}
}

// assignMany evaluates everything from the left, then assigns from the right.
func (c *compiler) assignMany(s *syntax.Assign) {
	places := make([]syntax.Index, len(s.Targets))
	for i, target := range s.Targets {
		if t, ok := target.(*syntax.Index); ok {
			places[i].Object = c.hold(t.Object, s.Targets[i+1:])
			places[i].Key = c.hold(t.Key, s.Targets[i+1:])
		}
	}
	first := c.free
	c.pushExactly(s.Values, len(s.Targets))
	for i, place := range slices.Backward(places) {
		c.free = first + len(places)
		if value := uint8(first + i); place.Object != nil {
			c.assignIndex(place.Object, place.Key, held{register: value}, s.Line)
		} else {
			c.assignName(s.Targets[i], value, s.Line)
		}
	}
}

// hold evaluates e now, unless it is a string literal, or a local that none of the later targets changes.
func (c *compiler) hold(e syntax.Expr, later []syntax.Expr) syntax.Expr {
	switch e := e.(type) {
	case *syntax.String:
		return e
	case *syntax.Local:
		if e.Owner == c.tree && !slices.ContainsFunc(later, func(target syntax.Expr) bool {
			local, ok := target.(*syntax.Local)
			return ok && local.Variable == e.Variable
		}) {
			return e
		}
	}
	return held{e, c.push(e)}
}
