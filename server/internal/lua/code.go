package lua

import (
	"encoding/binary"
	"unsafe"
)

// instruction is one step of the register machine. It carries its constant, so there is no pool to index.
type instruction struct {
	op      opcode
	a, b, c uint8
	// j is a jump, as a count of instructions from this one; or a size; or, for a field, the position
	// of the node where it was last found.
	j int32
	k Value
}

const instructionSize = unsafe.Sizeof(instruction{})

type opcode uint8

// A, B and C are the registers that a, b and c name. A count of values is stored plus one, so that 0 is All.
const (
	opMove     opcode = iota // A = B
	opConstant               // A = k
	opUpvalue                // A = upvalue b
	opUnboxUp                // A = what the box in upvalue b holds
	opSetBoxUp               // the box in upvalue b holds A
	opBox                    // A = a new box that holds A
	opUnbox                  // A = what box B holds
	opSetBox                 // box B holds A

	opGlobal    // A = globals[k]
	opSetGlobal // globals[k] = A
	opField     // A = B[k], for a string k
	opElement   // A = B[k], for k = j+1
	opIndex     // A = B[C]
	opSetField  // B[k] = A
	opSetIndex  // B[C] = A
	opMethod    // A, A+1 = B[k], B
	opTable     // A = a table with j positional and k other entries
	opSetList   // A[j+1], ... = the b values after A

	opAdd // A = B + C, and so on in the order of syntax.Op
	opSub
	opMul
	opDiv
	opMod
	opPow
	opAddK // A = B + k, and so on
	opSubK
	opMulK
	opDivK
	opModK
	opPowK
	opNegate // A = -B
	opNot    // A = not B
	opLength // A = #B
	opConcat // A = the c values from B, joined

	// A test jumps if its outcome, as 0 or 1, is c. Only opLoop, opForLoop and opIterate jump back.
	opTest          // A
	opEqual         // A == B
	opEqualK        // A == k
	opLess          // A < B
	opLessEqual     // A <= B
	opLessK         // A < k, for a number k
	opLessEqualK    // A <= k
	opGreaterK      // A > k
	opGreaterEqualK // A >= k
	opJump
	opLoop       // only the registers below A are in use
	opForPrepare // check A, A+1 and A+2; step A back and jump
	opForLoop    // step A; while within the limit, A+3 = A and jump
	opIterate    // the c values from A+3 = A(A+1, A+2); unless the first is nil, jump

	opCall     // c values from A = A(the b values after A)
	opTailCall // the same, in place of the running call if A is Lua code
	opReturn   // return the b values from A
	opVararg   // the b values from A = ...
	opArgTable // A = {...}, with a field n
	opClosure  // A = a closure of inner function j
)

// proto is a compiled function. Running it updates hints in its code, so it belongs to one State.
type proto struct {
	code      []instruction
	params    int
	registers int
	variadic  bool
	inner     []*proto
	captures  []capture
	sites     []site // one for each instruction
	origins   []origin
	chunk     *chunk
}

// Dump returns the instructions of a Lua function as a binary string, after the signature of a
// precompiled chunk. It is in this machine's format, and Load accepts only source.
func (l *State) Dump(f *Function) Value {
	b := l.NewBuffer()
	b.Add("\x1bLuaQ")
	f.proto.dump(&b)
	return b.Finish()
}

func (p *proto) dump(b *Buffer) {
	for _, in := range p.code {
		b.Reserve(16)
		b.Bytes = append(b.Bytes, byte(in.op), in.a, in.b, in.c)
		if in.op >= opTest || in.op == opTable || in.op == opSetList { // elsewhere j is only a hint
			b.Bytes = binary.LittleEndian.AppendUint32(b.Bytes, uint32(in.j))
		}
		b.Bytes = binary.LittleEndian.AppendUint64(b.Bytes, in.k.n)
		b.Add(in.k.Str())
	}
	for _, inner := range p.inner {
		inner.dump(b)
	}
}

// chunk is what the functions compiled from one source share.
type chunk struct {
	name string
	size int // bytes, roughly
	mark uint32
	long bool // its source is more than a shortString
}

// capture tells where a new closure finds an upvalue: in a register or an upvalue of its maker.
type capture struct {
	fromRegister bool
	index        uint8
}

// site is what an error says about an instruction: its line, and the origins of its operands.
type site struct{ line, first, count int32 }

// origin is the variable that a value was read from. It has no kind if there was none.
type origin struct{ kind, name string }

const kindMethod = "method"
