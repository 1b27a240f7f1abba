package lua

import (
	"strings"

	"github.com/understudy-db/understudy/server/internal/lua/syntax"
)

const listBatch = 50 // positional values of a constructor that are stored at once

func isMultiple(e syntax.Expr) bool {
	switch e.(type) {
	case *syntax.Call, *syntax.Vararg:
		return true
	}
	return false
}

// storesLast reports whether the code for e writes its destination only after reading all else,
// so that the destination may be a local that e uses.
func storesLast(e syntax.Expr) bool {
	switch e := e.(type) {
	case *syntax.Table, *syntax.Function:
		return false
	case *syntax.Binary:
		return e.Op != syntax.And && e.Op != syntax.Or
	}
	return true
}

func (c *compiler) text(s string) Value {
	v, ok := c.texts[s]
	if !ok {
		if c.chunk.long { // a constant can outlive its chunk, and would keep the source alive unseen by the budget
			s = strings.Clone(s)
		}
		v = String(s)
		c.texts[s] = v
	}
	return v
}

// constant returns the value of a literal.
func (c *compiler) constant(e syntax.Expr) (Value, bool) {
	switch e := e.(type) {
	case *syntax.Nil:
		return Value{}, true
	case *syntax.Bool:
		return Bool(e.Value), true
	case *syntax.String:
		return c.text(e.Value), true
	case *syntax.Number:
		if e.Value != 0 {
			return Number(e.Value), true
		}
		// In Lua 5.1, 0 and -0 are one constant, with the sign that the function used first.
		if c.zero.IsNil() {
			c.zero = Number(e.Value)
		}
		return c.zero, true
	}
	return Value{}, false
}

func (c *compiler) originOf(e syntax.Expr) origin {
	switch e := e.(type) {
	case held:
		return c.originOf(e.Expr)
	case *syntax.Global:
		return origin{"global", e.Name}
	case *syntax.Local:
		if e.Owner != c.tree {
			return origin{"upvalue", e.Name}
		}
		return origin{"local", e.Name}
	case *syntax.Index:
		if key, ok := e.Key.(*syntax.String); ok {
			return origin{"field", key.Value}
		}
		return origin{"field", "?"}
	case *syntax.Binary:
		if isOr := e.Op == syntax.Or; (isOr || e.Op == syntax.And) && tracedTruth(e.Left, isOr) != isOr {
			return c.originOf(e.Right)
		}
	}
	return origin{}
}

// tracedTruth returns the truth that e has if every test in it jumps, the last one on the given truth.
// Lua 5.1 looks for a value's origin along that path, so it blames c in "a and b or c", and nothing in "a or b".
func tracedTruth(e syntax.Expr, jumpsOn bool) bool {
	switch e := e.(type) {
	case *syntax.Number, *syntax.String:
		return true
	case *syntax.Bool:
		return e.Value
	case *syntax.Nil:
		return false
	case *syntax.Unary:
		if e.Op == syntax.Not {
			return !tracedTruth(e.Operand, !jumpsOn)
		}
	case *syntax.Binary:
		if isOr := e.Op == syntax.Or; isOr || e.Op == syntax.And {
			if tracedTruth(e.Left, isOr) == isOr {
				return isOr
			}
			return tracedTruth(e.Right, jumpsOn)
		}
	}
	return jumpsOn
}

// held is a value that the compiler has already put in a register.
type held struct {
	syntax.Expr
	register uint8
}

// inRegister returns the register that holds e, if one does.
func (c *compiler) inRegister(e syntax.Expr) (uint8, bool) {
	switch e := e.(type) {
	case *syntax.Local:
		return e.Register, e.Owner == c.tree && !isBoxed(e.Variable)
	case held:
		return e.register, true
	}
	return 0, false
}

// operand returns a register that holds the value of e.
func (c *compiler) operand(e syntax.Expr) uint8 {
	if register, ok := c.inRegister(e); ok {
		return register
	}
	return c.push(e)
}

// operands is operand for up to three expressions. The function's own locals are read last, boxed or
// not, since Lua 5.1 lets a call in a later operand change them.
func (c *compiler) operands(list ...syntax.Expr) (registers [3]uint8) {
	for _, locals := range [...]bool{false, true} {
		for i, e := range list {
			if local, ok := e.(*syntax.Local); locals == (ok && local.Owner == c.tree) {
				registers[i] = c.operand(e)
			}
		}
	}
	return registers
}

// push puts the value of e in a new register.
func (c *compiler) push(e syntax.Expr) uint8 {
	register := c.allocate(1)
	c.store(e, register)
	return register
}

// pushMultiple pushes want results, or All, of a call or "...".
func (c *compiler) pushMultiple(e syntax.Expr, want int) {
	if call, ok := e.(*syntax.Call); ok {
		c.call(call, opCall, want)
	} else {
		c.emit(instruction{op: opVararg, a: uint8(c.free), b: uint8(want + 1)})
	}
	c.allocate(max(want, 0))
}

// pushAll pushes every value of a list, and returns their number, or All if that is not known.
func (c *compiler) pushAll(list []syntax.Expr) int {
	for i, e := range list {
		if i == len(list)-1 && isMultiple(e) {
			c.pushMultiple(e, All)
			return All
		}
		c.push(e)
	}
	return len(list)
}

// pushExactly evaluates a list, and leaves n values.
func (c *compiler) pushExactly(list []syntax.Expr, n int) {
	end := c.free + n
	for i, e := range list {
		if i == len(list)-1 && isMultiple(e) {
			c.pushMultiple(e, max(n-i, 0))
		} else {
			c.push(e)
		}
	}
	for c.free < end {
		c.push(&syntax.Nil{})
	}
	c.free = end
}

// call leaves the results from the first free register up, without allocating them.
func (c *compiler) call(e *syntax.Call, op opcode, want int) {
	first, callee := c.free, origin{kindMethod, e.Method}
	if e.Method == "" {
		c.push(e.Callee)
		callee = c.originOf(e.Callee)
	} else {
		object := c.operand(e.Callee)
		c.free = first
		c.emitAt(e.MethodLine, instruction{op: opMethod, a: c.allocate(2), b: object, k: c.text(e.Method)}, c.originOf(e.Callee))
	}
	in := instruction{op: op, a: uint8(first), c: uint8(want + 1)}
	if c.pushAll(e.Args) != All {
		in.b = uint8(c.free - first)
	}
	c.emitAt(e.Line, in, callee)
	c.free = first
}

func (c *compiler) descend() {
	if c.depth++; c.depth > maxTreeDepth {
		c.tooComplex()
	}
}

// store puts the value of e in a register: the newest temporary, or a local if storesLast allows.
func (c *compiler) store(e syntax.Expr, to uint8) {
	c.descend()
	free := c.free
	if int(to) >= c.locals && storesLast(e) {
		c.free = int(to) // it can hold an operand meanwhile
	}
	switch e := e.(type) {
	case *syntax.Local:
		c.storeLocal(e.Variable, to)
	case *syntax.Global:
		c.emitAt(e.Line, instruction{op: opGlobal, a: to, k: c.text(e.Name)})
	case *syntax.Index:
		c.storeIndex(e, to)
	case *syntax.Single:
		c.store(e.Inner, to)
	case *syntax.Call, *syntax.Vararg:
		c.pushMultiple(e, 1)
		if from := uint8(c.free - 1); from != to {
			c.emit(instruction{op: opMove, a: to, b: from})
		}
	case *syntax.Function:
		c.inner = append(c.inner, c.function(e))
		c.emit(instruction{op: opClosure, a: to, j: int32(len(c.inner) - 1)})
	case *syntax.Table:
		c.storeTable(e, to)
	case *syntax.Unary:
		op := [...]opcode{syntax.Negate: opNegate, syntax.Not: opNot, syntax.Length: opLength}[e.Op]
		c.emitAt(e.Line, instruction{op: op, a: to, b: c.operand(e.Operand)}, c.originOf(e.Operand))
	case *syntax.Binary:
		c.storeBinary(e, to)
	default:
		k, _ := c.constant(e)
		c.emit(instruction{op: opConstant, a: to, k: k})
	}
	c.free = free
	c.depth--
}

func (c *compiler) storeLocal(v *syntax.Variable, to uint8) {
	in, boxed := instruction{op: opMove, a: to, b: v.Register}, opUnbox
	if v.Owner != c.tree {
		in.op, in.b, boxed = opUpvalue, c.upvalue(v), opUnboxUp
	}
	if isBoxed(v) {
		in.op = boxed
	}
	c.emit(in)
}

func (c *compiler) storeIndex(e *syntax.Index, to uint8) {
	in := instruction{a: to}
	k, _ := c.constant(e.Key)
	if i, ok := k.integer(); ok && i > 0 && i <= maxArray {
		in.op, in.b, in.k, in.j = opElement, c.operand(e.Object), k, int32(i-1)
	} else if k.IsString() {
		in.op, in.b, in.k = opField, c.operand(e.Object), k
	} else {
		r := c.operands(e.Object, e.Key)
		in.op, in.b, in.c = opIndex, r[0], r[1]
	}
	c.emitAt(e.Line, in, c.originOf(e.Object))
}

// roundSize rounds up to four significant bits, as Lua 5.1 does with the sizes in a constructor.
func roundSize(n int) int {
	shift := 0
	for ; n >= 16; shift++ {
		n = (n + 1) / 2
	}
	return n << shift
}

func (c *compiler) storeTable(e *syntax.Table, to uint8) {
	start := c.emit(instruction{op: opTable, a: to})
	stored, waiting, keyed := 0, 0, 0
	flush := func(count int) {
		c.emit(instruction{op: opSetList, a: to, b: uint8(count + 1), j: int32(stored)})
		stored, waiting, c.free = stored+waiting, 0, int(to)+1
	}
	for i, f := range e.Fields {
		if waiting == listBatch {
			flush(waiting)
		}
		switch {
		case f.Key != nil:
			free := c.free
			c.assignIndex(held{register: to}, f.Key, f.Value, f.Line)
			c.free = free
			keyed++
		case i == len(e.Fields)-1 && isMultiple(f.Value):
			c.pushMultiple(f.Value, All)
			flush(All)
		default:
			c.push(f.Value)
			waiting++
		}
	}
	if waiting > 0 {
		flush(waiting)
	}
	c.code[start].j, c.code[start].k = int32(roundSize(stored)), Int(keyed)
}

func (c *compiler) storeBinary(e *syntax.Binary, to uint8) {
	switch {
	case e.Op <= syntax.Pow:
		in := instruction{op: opAdd + opcode(e.Op), a: to}
		if _, ok := e.Left.(*syntax.Number); ok {
			in.c = c.operand(e.Right) // Lua 5.1 meets a numeral on the left last, which can decide the sign of zero
			in.b = c.operand(e.Left)
		} else if _, ok := e.Right.(*syntax.Number); ok {
			in.op, in.b = opAddK+opcode(e.Op), c.operand(e.Left)
			in.k, _ = c.constant(e.Right)
		} else {
			r := c.operands(e.Left, e.Right)
			in.b, in.c = r[0], r[1]
		}
		c.emitAt(e.Line, in, c.originOf(e.Left), c.originOf(e.Right))
	case e.Op == syntax.Concat:
		c.storeConcat(e, to)
	case e.Op == syntax.And || e.Op == syntax.Or:
		c.store(e.Left, to)
		done := c.emit(instruction{op: opTest, a: to, c: flag(e.Op == syntax.Or)})
		c.store(e.Right, to)
		c.land(done)
	default:
		holds := c.jumpIf(e, true, nil)
		c.emit(instruction{op: opConstant, a: to, k: Bool(false)})
		done := c.emit(instruction{op: opJump})
		c.land(holds...)
		c.emit(instruction{op: opConstant, a: to, k: Bool(true)})
		c.land(done)
	}
}

func (c *compiler) storeConcat(e *syntax.Binary, to uint8) {
	first := uint8(c.free)
	var origins []origin
	for rest := syntax.Expr(e); rest != nil; {
		part := rest
		if chain, ok := rest.(*syntax.Binary); ok && chain.Op == syntax.Concat {
			part, rest = chain.Left, chain.Right
		} else {
			rest = nil
		}
		c.push(part)
		origins = append(origins, c.originOf(part))
	}
	c.emitAt(e.Line, instruction{op: opConcat, a: to, b: first, c: uint8(len(origins))}, origins...)
}

func flag(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

// jumpIf emits code that jumps if the truth of e is as given, and appends those jumps to a list.
func (c *compiler) jumpIf(e syntax.Expr, truth bool, jumps []int) []int {
	c.descend()
	defer func(free int) { c.free, c.depth = free, c.depth-1 }(c.free)
	switch e := e.(type) {
	case *syntax.Bool, *syntax.Number, *syntax.String, *syntax.Nil:
		if tracedTruth(e, truth) == truth {
			jumps = append(jumps, c.emit(instruction{op: opJump}))
		}
		return jumps
	case *syntax.Unary:
		if e.Op == syntax.Not {
			return c.jumpIf(e.Operand, !truth, jumps)
		}
	case *syntax.Binary:
		switch {
		case e.Op == syntax.And && !truth || e.Op == syntax.Or && truth:
			return c.jumpIf(e.Right, truth, c.jumpIf(e.Left, truth, jumps))
		case e.Op == syntax.And || e.Op == syntax.Or:
			decided := c.jumpIf(e.Left, !truth, nil)
			jumps = c.jumpIf(e.Right, truth, jumps)
			c.land(decided...)
			return jumps
		case e.Op >= syntax.Equal:
			return append(jumps, c.emitAt(e.Line, c.comparison(e, truth)))
		}
	}
	return append(jumps, c.emit(instruction{op: opTest, a: c.operand(e), c: flag(truth)}))
}

// comparison evaluates the operands of e, and returns the test.
func (c *compiler) comparison(e *syntax.Binary, truth bool) instruction {
	in := instruction{c: flag(truth != (e.Op == syntax.NotEqual))}
	if k, ok := c.constant(e.Right); ok && (k.IsNumber() || e.Op <= syntax.NotEqual) {
		in.op = [...]opcode{opEqualK, opEqualK, opLessK, opLessEqualK, opGreaterK, opGreaterEqualK}[e.Op-syntax.Equal]
		in.a, in.k = c.operand(e.Left), k
		return in
	}
	r := c.operands(e.Left, e.Right)
	in.op = [...]opcode{opEqual, opEqual, opLess, opLessEqual, opLess, opLessEqual}[e.Op-syntax.Equal]
	in.a, in.b = r[0], r[1]
	if e.Op >= syntax.Greater {
		in.a, in.b = in.b, in.a
	}
	return in
}
