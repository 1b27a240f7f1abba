package lua

import (
	"unsafe"

	"github.com/understudy-db/understudy/server/internal/lua/number"
	"github.com/understudy-db/understudy/server/internal/lua/syntax"
)

// The interpreter is two loops. The inner one, race, runs the common case of each instruction and calls
// nothing, so Go keeps its state in machine registers. It stops at any instruction that needs more, and
// the outer one, execute, runs that instruction in full.
//
// Registers and instructions are reached without bounds checks. That is safe because code comes only
// from our compiler, which sizes each frame and ends each function with a return.

// registers is the address of a frame's first register. It is stale once the stack has grown.
type registers struct{ base unsafe.Pointer }

func (l *State) registers(f *frame) registers { return registers{unsafe.Pointer(&l.stack[f.base])} }

func (r registers) at(i uint8) *Value { return (*Value)(unsafe.Add(r.base, int(i)*valueSize)) }

func (in *instruction) plus(n int32) *instruction {
	return (*instruction)(unsafe.Add(unsafe.Pointer(in), int(n)*int(instructionSize)))
}

// after returns the instruction that follows a test with the given outcome.
func (in *instruction) after(outcome bool) *instruction {
	if outcome == (in.c != 0) {
		return in.plus(in.j)
	}
	return in.plus(1)
}

// hinted returns the cell of the instruction's field in t, if it is set and is where it was last time.
func (in *instruction) hinted(t *Table) *Value {
	if uint(in.j) < uint(len(t.nodes)) {
		if n := &t.nodes[in.j]; n.key == in.k && !n.value.IsNil() {
			return &n.value
		}
	}
	return nil
}

// race runs instructions from in, and returns the first that it cannot, which may be in another frame.
func (l *State) race(in *instruction) *instruction {
	f := l.frame
	r := l.registers(f)
	for {
		a := r.at(in.a)
		switch in.op {
		case opMove:
			*a = *r.at(in.b)
		case opConstant:
			*a = in.k
		case opUpvalue:
			*a = f.function.up[in.b]
		case opUnboxUp:
			*a = *(*Value)(f.function.up[in.b].p)
		case opSetBoxUp:
			*(*Value)(f.function.up[in.b].p) = *a
		case opUnbox:
			*a = *(*Value)(r.at(in.b).p)
		case opSetBox:
			*(*Value)(r.at(in.b).p) = *a

		case opGlobal:
			cell := in.hinted(l.globals)
			if cell == nil {
				return in
			}
			*a = *cell
		case opField:
			b := r.at(in.b)
			if b.n != tagTable {
				return in
			}
			cell := in.hinted((*Table)(b.p))
			if cell == nil {
				return in
			}
			*a = *cell
		case opSetField:
			b := r.at(in.b)
			if b.n != tagTable || (*Table)(b.p).frozen || a.IsNil() {
				return in
			}
			cell := in.hinted((*Table)(b.p))
			if cell == nil {
				return in
			}
			*cell = *a
		case opElement:
			t := r.at(in.b).Table()
			if t == nil || uint(in.j) >= uint(len(t.array)) || t.meta != nil {
				return in
			}
			*a = t.array[in.j]
		case opIndex:
			t := r.at(in.b).Table()
			i, ok := r.at(in.c).integer()
			if !ok || t == nil || uint(i-1) >= uint(len(t.array)) || t.meta != nil {
				return in
			}
			*a = t.array[i-1]
		case opSetIndex:
			t := r.at(in.b).Table()
			i, ok := r.at(in.c).integer()
			if !ok || t == nil || uint(i-1) >= uint(len(t.array)) || t.meta != nil || t.frozen {
				return in
			}
			t.array[i-1] = *a

		// An operand that is not a number reads as a NaN, so one test of the result checks both.
		case opAdd:
			if !a.setNumber(r.at(in.b).Float() + r.at(in.c).Float()) {
				return in
			}
		case opSub:
			if !a.setNumber(r.at(in.b).Float() - r.at(in.c).Float()) {
				return in
			}
		case opMul:
			if !a.setNumber(r.at(in.b).Float() * r.at(in.c).Float()) {
				return in
			}
		case opDiv:
			if !a.setNumber(r.at(in.b).Float() / r.at(in.c).Float()) {
				return in
			}
		case opMod:
			if !a.setNumber(number.Mod(r.at(in.b).Float(), r.at(in.c).Float())) {
				return in
			}
		case opAddK:
			if !a.setNumber(r.at(in.b).Float() + in.k.Float()) {
				return in
			}
		case opSubK:
			if !a.setNumber(r.at(in.b).Float() - in.k.Float()) {
				return in
			}
		case opMulK:
			if !a.setNumber(r.at(in.b).Float() * in.k.Float()) {
				return in
			}
		case opDivK:
			if !a.setNumber(r.at(in.b).Float() / in.k.Float()) {
				return in
			}
		case opModK:
			if !a.setNumber(number.Mod(r.at(in.b).Float(), in.k.Float())) {
				return in
			}
		case opNegate:
			if !a.setNumber(-r.at(in.b).Float()) {
				return in
			}
		case opNot:
			*a = Bool(!r.at(in.b).IsTrue())
		case opLength:
			t := r.at(in.b).Table()
			if t == nil || len(t.nodes) > 0 {
				return in
			}
			*a = Int(border(t.array))

		case opTest:
			in = in.after(a.IsTrue())
			continue
		case opEqual, opEqualK:
			b := &in.k
			if in.op == opEqual {
				b = r.at(in.b)
			}
			switch {
			case a.IsNumber():
				in = in.after(a.Float() == b.Float())
			case a.n != b.n || a.p == b.p:
				in = in.after(a.n == b.n)
			default:
				return in
			}
			continue
		case opLess:
			b := r.at(in.b)
			if !a.IsNumber() || !b.IsNumber() {
				return in
			}
			in = in.after(a.Float() < b.Float())
			continue
		case opLessEqual:
			b := r.at(in.b)
			if !a.IsNumber() || !b.IsNumber() {
				return in
			}
			in = in.after(a.Float() <= b.Float())
			continue
		case opLessK:
			if !a.IsNumber() {
				return in
			}
			in = in.after(a.Float() < in.k.Float())
			continue
		case opLessEqualK:
			if !a.IsNumber() {
				return in
			}
			in = in.after(a.Float() <= in.k.Float())
			continue
		case opGreaterK:
			if !a.IsNumber() {
				return in
			}
			in = in.after(a.Float() > in.k.Float())
			continue
		case opGreaterEqualK:
			if !a.IsNumber() {
				return in
			}
			in = in.after(a.Float() >= in.k.Float())
			continue

		case opJump:
			in = in.plus(in.j)
			continue
		case opLoop:
			if l.fuel--; l.fuel < 0 {
				return in
			}
			in = in.plus(in.j)
			continue
		case opForLoop:
			if l.fuel--; l.fuel < 0 {
				return in
			}
			state := (*[4]Value)(unsafe.Pointer(a))
			limit, step := state[1].Float(), state[2].Float()
			if i := a.Float() + step; step > 0 && i <= limit || !(step > 0) && limit <= i {
				a.n, state[3] = Number(i).n, Number(i)
				in = in.plus(in.j)
				continue
			}

		case opCall:
			callee, next := a.Function(), f.next
			if callee == nil || callee.proto == nil || next == nil {
				return in
			}
			p, base := callee.proto, f.base+int(in.a)+1
			if l.fuel--; l.fuel < 0 || int(in.b) <= p.params || p.variadic || base+p.registers > l.reached {
				return in
			}
			next.function, next.base, next.result, next.want, next.tailCalls, next.entry = callee, base, base-1, int(in.c)-1, 0, false
			f.pc, l.frame = in, next
			f, r, in = next, registers{unsafe.Pointer(r.at(in.a + 1))}, &p.code[0]
		case opReturn:
			if f.entry || in.b != 2 && (in.b != 1 || f.want != 0) || f.want > 1 {
				return in
			}
			l.stack[f.result], l.top = *a, f.result+1
			f = f.previous
			l.frame, r, in = f, l.registers(f), f.pc
		default:
			return in
		}
		in = in.plus(1)
	}
}

// setNumber stores f, unless it is a NaN.
func (v *Value) setNumber(f float64) bool {
	if f != f {
		return false
	}
	*v = Number(f)
	return true
}

// execute runs the current frame from after its saved instruction, until a frame marked as an entry
// returns or the coroutine yields. Code starts with a placeholder, so a new frame is no special case.
func (l *State) execute() {
	in := l.frame.pc.plus(1)
	for {
		in = l.race(in)
		f := l.frame
		r := l.registers(f)
		f.pc = in
		a := f.base + int(in.a)
		switch in.op {
		case opCall, opTailCall:
			if in.b != 0 {
				l.top = a + int(in.b)
			}
			l.Spend(1)
			l.collectIfDue(l.top)
			switch l.begin(a, int(in.c)-1) {
			case yielded:
				return
			case beganLua:
				if in.op == opTailCall {
					l.replaceCaller()
				}
				in = l.frame.pc
			}
		case opReturn:
			count := int(in.b) - 1
			if count == All {
				count = l.top - a
			}
			l.finish(a, count)
			if f.entry {
				return
			}
			in = l.frame.pc
		case opSetList:
			if in.b != 0 {
				l.top = a + int(in.b)
			}
			l.setList(r.at(in.a).Table(), int(in.j), l.stack[a+1:l.top])
		case opVararg:
			l.spreadVarargs(a, int(in.b)-1)
		case opClosure:
			l.makeClosure(f.function.proto.inner[in.j], int(in.a))
		case opIterate:
			l.Spend(1)
			l.collectIfDue(a + 3)
			if l.iterate(a, int(in.c)) {
				in = in.plus(in.j)
				continue
			}
		case opForPrepare:
			state := l.stack[a : a+3]
			l.prepareLoop(state)
			state[0] = Number(state[0].Float() - state[2].Float())
			in = in.plus(in.j)
			continue
		case opLoop:
			l.collectIfDue(a)
			l.interrupt()
			continue
		case opForLoop:
			l.collectIfDue(a + 3)
			l.interrupt()
			continue
		default:
			l.top = f.base + f.function.proto.registers // metamethods are called above the registers
			switch in.op {
			case opSetGlobal:
				l.assign(l.globals.Value(), in.k, *r.at(in.a))
			case opSetField:
				l.assignField(*r.at(in.b), in, *r.at(in.a))
			case opSetIndex:
				l.assign(*r.at(in.b), *r.at(in.c), *r.at(in.a))
			case opEqual, opEqualK, opLess, opLessEqual, opLessK, opLessEqualK, opGreaterK, opGreaterEqualK:
				in = in.after(l.test(in, r))
				continue
			default:
				v := l.evaluate(in, r)
				l.stack[a] = v
			}
		}
		in = in.plus(1)
	}
}

// evaluate returns what an instruction stores in its register A.
func (l *State) evaluate(in *instruction, r registers) Value {
	b := *r.at(in.b)
	switch in.op {
	case opBox:
		box := l.heap.values.one(l)
		*box = *r.at(in.a)
		return Value{unsafe.Pointer(box), tagBox}
	case opGlobal:
		return l.field(l.globals.Value(), in)
	case opMethod:
		*r.at(in.a + 1) = b
		return l.field(b, in)
	case opField:
		return l.field(b, in)
	case opElement:
		return l.Index(b, in.k)
	case opIndex:
		return l.Index(b, *r.at(in.c))
	case opTable:
		return l.NewTable(int(in.j), int(in.k.Float())).Value()
	case opArgTable:
		return l.packVarargs()
	case opConcat:
		return l.concat(l.frame.base+int(in.b), int(in.c))
	case opLength:
		if t := b.Table(); t != nil {
			return Int(t.Len())
		}
		if !b.IsString() {
			l.operandError("get length of", b, 0)
		}
		return Int(len(b.str()))
	case opNegate:
		return l.arithmetic(syntax.Negate, b, b)
	case opAdd, opSub, opMul, opDiv, opMod, opPow:
		return l.arithmetic(syntax.Op(in.op-opAdd), b, *r.at(in.c))
	default:
		return l.arithmetic(syntax.Op(in.op-opAddK), b, in.k)
	}
}

// test returns the outcome of a comparison.
func (l *State) test(in *instruction, r registers) bool {
	a := *r.at(in.a)
	switch in.op {
	case opEqual:
		return l.equal(a, *r.at(in.b))
	case opEqualK:
		return l.equal(a, in.k)
	case opLess, opLessEqual:
		return l.compare(a, *r.at(in.b), in.op == opLessEqual)
	case opLessK, opLessEqualK:
		return l.compare(a, in.k, in.op == opLessEqualK)
	default:
		return l.compare(in.k, a, in.op == opGreaterEqualK)
	}
}

// assignField is assign for an instruction with a constant name, in which it notes where the name was found.
func (l *State) assignField(object Value, in *instruction, v Value) {
	if t := object.Table(); t != nil && t.meta == nil && !t.frozen {
		if at := t.find(in.k); at >= 0 {
			in.j = int32(at)
			t.setNode(at, v)
			return
		}
		if len(t.nodes) < int(t.room) && !t.vacated {
			t.add(in.k, v)
			return
		}
	}
	l.assign(object, in.k, v)
}
