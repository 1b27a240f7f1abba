package lua

// order is a permutation of node positions: step s of a traversal visits s*times + plus, modulo a
// power of two. The zero order is that of insertion.
type order struct{ times, inverse, plus uint }

// Shuffle makes traversals visit keys outside a table's array in an order that depends on the seed.
// It exposes scripts that rely on an order, which Lua does not promise.
func (l *State) Shuffle(seed uint64) {
	seed = (seed + 1) * 0x9E3779B97F4A7C15
	o := order{times: uint(seed>>16) | 1, plus: uint(seed>>40) | 1, inverse: 1}
	for range 6 { // each of Newton's steps doubles the correct bits
		o.inverse *= 2 - o.times*o.inverse
	}
	l.order = o
}

// Unshuffle returns to the order of insertion.
func (l *State) Unshuffle() { l.order = order{} }

// Next returns the first entry of t at or after a cursor, and the cursor that follows it.
// A traversal starts at 0, and has ended when the key is nil.
func (l *State) Next(t *Table, cursor int) (key, value Value, next int) {
	for ; cursor < len(t.array); cursor++ {
		if v := t.array[cursor]; !v.IsNil() {
			return Int(cursor + 1), v, cursor + 1
		}
	}
	steps := len(t.nodes)
	if l.order.times != 0 {
		steps = int(t.room)
	}
	for step := cursor - len(t.array); step < steps; step++ {
		i := step
		if l.order.times != 0 {
			i = int((uint(step)*l.order.times + l.order.plus) & uint(steps-1))
		}
		if i < len(t.nodes) && !t.nodes[i].value.IsNil() {
			return t.nodes[i].key, t.nodes[i].value, len(t.array) + step + 1
		}
	}
	return Value{}, Value{}, 0
}

// cursorAfter returns the cursor that follows a key.
func (l *State) cursorAfter(t *Table, key Value) int {
	if key.IsNil() {
		return 0
	}
	if i, ok := key.integer(); ok {
		if uint(i-1) < uint(len(t.array)) {
			return i
		}
		key = Int(i)
	}
	step := t.find(key)
	if step < 0 {
		l.fault("invalid key to 'next'")
	}
	if l.order.times != 0 {
		step = int((uint(step) - l.order.plus) * l.order.inverse & uint(t.room-1))
	}
	return len(t.array) + step + 1
}

// PairsIterator returns Lua's next function.
func PairsIterator() Value {
	return (&Function{walker: walkPairs, native: func(l *State) int {
		t := l.CheckTable(1)
		from := l.cursorAfter(t, l.Arg(2))
		key, value, next := l.Next(t, from)
		if key.IsNil() {
			l.Spend((len(t.array) + len(t.nodes) - from) / 16)
			return l.Return(key)
		}
		l.Spend((next - from) / 16)
		return l.Return2(key, value)
	}}).Value()
}

// SequenceIterator returns the function that ipairs gives to a loop.
func SequenceIterator() Value {
	return (&Function{walker: walkSequence, native: func(l *State) int {
		i := l.CheckInt(2) + 1
		if v := l.CheckTable(1).At(i); !v.IsNil() {
			return l.Return2(Int(i), v)
		}
		return 0
	}}).Value()
}

// iterate advances the generic for loop whose state is at base, and reports whether it goes on.
// The state is the iterator, its subject and the control value; count variables follow.
func (l *State) iterate(base, count int) bool {
	state := l.stack[base:]
	if f, t := state[0].Function(), state[1].Table(); f != nil && t != nil && count <= 2 {
		control := state[2]
		switch {
		case f.walker == walkPairs && (control.IsNil() || control.n/cursorBit == 1):
			key, value, next := l.Next(t, int(control.n%cursorBit))
			state[2], state[3], state[4] = Value{n: cursorBit | uint64(next)}, key, value
			return !key.IsNil()
		case f.walker == walkSequence && control.IsNumber():
			i := int(int32(control.Float())) + 1
			value := t.At(i)
			state[2], state[3], state[4] = Int(i), Int(i), value
			return !value.IsNil()
		}
	}
	copy(state[3:6], state[:3])
	l.top = base + 6
	l.callAt(base+3, count)
	l.stack[base+2] = l.stack[base+3]
	return !l.stack[base+2].IsNil()
}
