package lua

// Call calls the function that was pushed before the last args values, and replaces them all with
// want results, or with All of them.
func (l *State) Call(args, want int) { l.callAt(l.top-args-1, want) }

// Call1 calls f and returns its first result.
func (l *State) Call1(f Value, args ...Value) Value {
	at := l.top
	l.reserve(at + 1 + len(args))
	l.stack[at] = f
	for i, v := range args {
		l.stack[at+1+i] = v
	}
	l.top += 1 + len(args)
	l.callAt(at, 1)
	return l.Pop()
}

// callAt calls the function in a slot with the values above it.
func (l *State) callAt(at, want int) {
	if l.nested+1 >= maxNested {
		l.fault("C stack overflow")
	}
	l.Spend(1)
	l.nested++
	base := l.base
	if l.begin(at, want) == beganLua {
		l.frame.entry = true
		l.execute()
	}
	l.base = base
	l.nested--
}

type beginning uint8

const (
	beganLua beginning = iota // a frame is ready for execute
	finished                  // a native function has returned
	yielded
)

// begin starts a call of the function in a slot, with the values from there to top.
func (l *State) begin(at, want int) beginning {
	f := l.stack[at].Function()
	if f == nil {
		f = l.insertCallHandler(at)
	}
	next := l.frame.next
	if next == nil {
		next = l.addFrame()
	}
	next.function, next.base, next.result, next.want, next.tailCalls, next.entry = f, at+1, at, want, 0, false
	if f.proto != nil {
		l.placeArguments(next)
		l.frame = next
		return beganLua
	}
	l.frame, l.base = next, at+1
	n := f.native(l)
	if n < 0 {
		return yielded
	}
	l.finish(l.top-n, n)
	return finished
}

func (l *State) addFrame() *frame {
	if l.frame.depth+1 >= maxFrames {
		l.fault("stack overflow")
	}
	l.Charge(frameSize)
	l.frame.next = &frame{previous: l.frame, depth: l.frame.depth + 1}
	return l.frame.next
}

// insertCallHandler puts the __call metamethod of the value in a slot before it, and returns it.
func (l *State) insertCallHandler(at int) *Function {
	v := l.stack[at]
	handler := l.Metatable(v).Field("__call")
	if handler.Function() == nil {
		operand := -1
		if l.frame.isLua() && l.frame.isCalling() && l.frame.pc.op != opIterate {
			operand = 0
		}
		l.operandError("call", v, operand)
	}
	l.Push(Value{})
	copy(l.stack[at+1:l.top], l.stack[at:])
	l.stack[at] = handler
	return handler.Function()
}

// placeArguments sets up the registers of a Lua function. Those of a variadic one start above its
// arguments, so that the extra ones stay where they are.
func (l *State) placeArguments(f *frame) {
	p := f.function.proto
	l.reserve(l.top + p.params + p.registers)
	for ; l.top < f.base+p.params; l.top++ {
		l.stack[l.top] = Value{}
	}
	if p.variadic {
		copy(l.stack[l.top:], l.stack[f.base:f.base+p.params])
		clear(l.stack[f.base : f.base+p.params]) // or a collection would find them here
		f.base = l.top
	}
	f.pc = &p.code[0]
}

// varargs returns the extra arguments of a variadic function.
func (l *State) varargs(f *frame) []Value {
	return l.stack[f.result+1+f.function.proto.params : f.base]
}

// finish ends the running call, whose n results start at a slot.
func (l *State) finish(from, n int) {
	f := l.frame
	l.frame = f.previous
	want := f.want
	if want == All {
		want = n
	}
	if l.top = f.result + want; want == 1 && n > 0 {
		l.stack[f.result] = l.stack[from]
		return
	}
	results := l.stack[f.result:l.top]
	for i := range results {
		if i < n {
			results[i] = l.stack[from+i]
		} else {
			results[i] = Value{}
		}
	}
}

// replaceCaller turns the Lua call that has just begun into a tail call.
func (l *State) replaceCaller() {
	callee := l.frame
	caller := callee.previous
	copy(l.stack[caller.result:], l.stack[callee.result:callee.base+callee.function.proto.params])
	caller.base = callee.base - (callee.result - caller.result)
	caller.function, caller.pc = callee.function, callee.pc
	caller.tailCalls++
	l.frame = caller
}

// spreadVarargs copies want of the extra arguments, or All, to a slot.
func (l *State) spreadVarargs(at, want int) {
	if want == All {
		want = len(l.varargs(l.frame))
		l.reserve(at + want)
		l.top = at + want
		l.fuel -= want >> 3
	}
	to := l.stack[at : at+want]
	clear(to[copy(to, l.varargs(l.frame)):])
}

// packVarargs returns the table "arg" that Lua 5.0 gave to variadic functions.
func (l *State) packVarargs() Value {
	extra := l.varargs(l.frame)
	t := l.NewTable(len(extra), 1)
	copy(t.array, extra)
	t.SetField(l, "n", Int(len(extra)))
	return t.Value()
}

// makeClosure stores a new closure in a register. It does so first, as a local function captures itself.
func (l *State) makeClosure(p *proto, register int) {
	f := l.heap.functions.one(l)
	f.proto, f.up = p, l.heap.values.take(l, len(p.captures))
	registers, outer := l.stack[l.frame.base:], l.frame.function.up
	registers[register] = f.Value()
	for i, c := range p.captures {
		if c.fromRegister {
			f.up[i] = registers[c.index]
		} else {
			f.up[i] = outer[c.index]
		}
	}
}

// setList stores the positional values of a constructor, from the given offset in the array.
func (l *State) setList(t *Table, offset int, values []Value) {
	if size := offset + len(values); size > len(t.array) {
		if len(t.nodes) > 0 {
			t.resize(l, size, int(t.room))
		} else {
			t.growArray(l, size)
		}
	}
	copy(t.array[offset:], values)
}
