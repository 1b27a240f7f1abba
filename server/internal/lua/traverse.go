package lua

// order is a permutation of node positions: step s of a traversal visits s*times + plus, modulo a
// power of two. The zero order is Redis's.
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

// Unshuffle returns to Redis's order.
func (l *State) Unshuffle() { l.order = order{} }

// Next returns the first entry of t at or after a cursor, and the cursor that follows it.
// A traversal starts at 0, and has ended when the key is nil. The first of a table may run out of memory.
func (l *State) Next(t *Table, cursor int) (key, value Value, next int) {
	for ; cursor < len(t.array); cursor++ {
		if v := t.array[cursor]; !v.IsNil() {
			return Int(cursor + 1), v, cursor + 1
		}
	}
	if len(t.nodes) == 0 {
		return Value{}, Value{}, 0
	}
	bySlot := l.bySlot(t)
	for step := cursor - len(t.array); step < int(t.room); step++ {
		if n := l.nodeAt(t, bySlot, step); n != nil && !n.value.IsNil() {
			return n.key, n.value, len(t.array) + step + 1
		}
	}
	return Value{}, Value{}, 0
}

// bySlot returns the slots of a table's layout, or nil if its order does not depend on them.
func (l *State) bySlot(t *Table) []int32 {
	if l.order.times != 0 || t.room == 1 {
		return nil
	}
	if t.isBehind() {
		t.replay(l)
	}
	return t.layout[layoutHeader:]
}

// nodeAt returns the node at a step below t.room, or nil.
func (l *State) nodeAt(t *Table, bySlot []int32, step int) *node {
	i := (uint(step)*l.order.times + l.order.plus) & uint(t.room-1)
	if bySlot != nil {
		i = uint(bySlot[step] - 1)
	}
	if i >= uint(len(t.nodes)) {
		return nil
	}
	return &t.nodes[i]
}

// follows reports whether a cursor still follows a key. It may not once keys have been added.
func (l *State) follows(t *Table, cursor int, key Value) bool {
	if cursor <= len(t.array) {
		return key == Int(cursor)
	}
	step := cursor - len(t.array) - 1
	if step >= int(t.room) || len(t.nodes) == 0 {
		return false
	}
	n := l.nodeAt(t, l.bySlot(t), step)
	return n != nil && n.key == key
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
	} else if t.room > 1 {
		t.layOut(l)
		step = int(t.slots()[step])
	}
	return len(t.array) + step + 1
}

// NextAfter returns the entry that follows a key, as Lua's next does. Unlike Next, it lets the table change meanwhile.
func (l *State) NextAfter(t *Table, previous Value) (key, value Value) {
	from := l.cursorAfter(t, previous)
	key, value, next := l.Next(t, from)
	if key.IsNil() {
		next = len(t.array) + int(t.room)
	}
	l.Spend((next - from) / 16)
	return key, value
}

// PairsIterator returns Lua's next function.
func PairsIterator() Value {
	return (&Function{walker: walkPairs, native: func(l *State) int {
		key, value := l.NextAfter(l.CheckTable(1), l.Arg(2))
		if key.IsNil() {
			return l.Return(key)
		}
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
	if state[0].n/cursorBit == 1 {
		if t, cursor := state[1].Table(), int(state[0].n%cursorBit); l.follows(t, cursor, state[2]) {
			return l.stepPairs(state, t, cursor)
		}
		state[0].n = tagFunction
	}
	if f, t := state[0].Function(), state[1].Table(); f != nil && t != nil && count <= 2 {
		control := state[2]
		switch {
		case f.walker == walkPairs && control.IsNil():
			return l.stepPairs(state, t, 0)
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

// stepPairs keeps its cursor in place of the iterator, which spares looking up the last key.
func (l *State) stepPairs(state []Value, t *Table, cursor int) bool {
	key, value, next := l.Next(t, cursor)
	state[0].n, state[2], state[3], state[4] = cursorBit|uint64(next), key, key, value
	return !key.IsNil()
}
