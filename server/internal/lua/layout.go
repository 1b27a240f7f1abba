package lua

import "math"

// Lua promises no order for a table's keys, but Redis's is the same on every run for strings, numbers
// and booleans, and clients see it: in cjson.encode's output above all. It is as if there were a row
// of slots, as many as the table has room for, and a traversal went along it:
//  1. A key has a home slot, by an unseeded hash, and takes it if it is free or its key is set to nil.
//  2. If the slot is the home of the key in it too, the newcomer takes the highest free slot.
//     Otherwise the other key moves there, and the newcomer takes its home.
//  3. When no slot is free the table is resized, and its keys enter again from the last slot to the first.
//
// The transcript script-order.txt pins these rules and the hashes.
//
// Finding keys that way would mean hashing each string on each access, with a hash that is easy to flood.
// So nodes stay in order of arrival, and their slots are worked out later, by replaying the arrivals, for
// a table that is traversed. A replay cannot know what was nil at the time, so a table that has lost a key
// is brought up to date before each new one.

// A layout is the slots of a table's first nodes. It is three arrays of Table.room after a header.
type layout []int32

const (
	laidNodes  = iota // how many have a slot
	laidSize          // slots so far in the replay, a power of two that ends as Table.room
	laidFree          // no slot from here up is free
	laidReused        // nodes that have changed their key since the index was built
	layoutHeader
)

// bySlot has, for each slot, the position of its node plus one.
func (y layout) bySlot() []int32 { return y[layoutHeader:][:y[laidSize]] }

// slots has the slot of each node.
func (t *Table) slots() []int32 { return t.layout[layoutHeader+int(t.room):] }

// hashes has the orderHash of each node.
func (t *Table) hashes() []int32 { return t.layout[layoutHeader+2*int(t.room):] }

// layOut returns the layout of all of t's nodes, of which there must be some.
func (t *Table) layOut(l *State) layout {
	if t.isBehind() {
		t.replay(l)
	}
	return t.layout
}

func (t *Table) isBehind() bool { return len(t.layout) == 0 || int(t.layout[laidNodes]) < len(t.nodes) }

func (t *Table) replay(l *State) {
	if size := layoutHeader + 3*int(t.room); t.layout == nil {
		if t.frozen { // it outlives the region
			t.layout = make(layout, size)
		} else {
			t.layout = l.heap.indexes.take(l, size)
		}
		t.layout[laidSize], t.layout[laidFree] = 1<<t.firstLog, 1<<t.firstLog
	}
	y, hashes := t.layout, t.hashes()
	for i := y[laidNodes]; int(i) < len(t.nodes); i++ {
		if i == y[laidSize] {
			t.doubleLayout()
		}
		hashes[i] = l.orderHash(t.nodes[i].key)
		t.enter(i)
	}
	y[laidNodes] = int32(len(t.nodes))
}

func (t *Table) doubleLayout() {
	// Only the first size nodes have a slot yet, so the next stretch of slots can hold the old order.
	y, size := t.layout, t.layout[laidSize]
	old := t.slots()[size : 2*size]
	copy(old, y.bySlot())
	clear(y.bySlot())
	y[laidSize], y[laidFree] = 2*size, 2*size
	for slot := size - 1; slot >= 0; slot-- {
		t.enter(old[slot] - 1)
	}
}

// enter gives a slot to a node whose home does not hold a nil.
func (t *Table) enter(node int32) {
	y, slots, hashes := t.layout, t.slots(), t.hashes()
	bySlot, slot := y.bySlot(), y.home(t.nodes[node].key, hashes[node])
	if other := bySlot[slot] - 1; other >= 0 {
		free := y[laidFree] - 1
		for bySlot[free] != 0 {
			free--
		}
		y[laidFree] = free
		if y.home(t.nodes[other].key, hashes[other]) == slot {
			slot = free
		} else {
			bySlot[free], slots[other] = other+1, free
		}
	}
	bySlot[slot], slots[node] = node+1, slot
}

// reuse stores a new key in the node at its home, if that holds a nil, and reports whether it did.
func (t *Table) reuse(l *State, key, v Value) bool {
	y, hash := t.layOut(l), l.orderHash(key)
	at := int(y.bySlot()[y.home(key, hash)]) - 1
	if at < 0 || !t.nodes[at].value.IsNil() {
		return false
	}
	t.nodes[at], t.hashes()[at] = node{key, v}, hash
	if t.index == nil {
		return true
	}
	// The old key's place in the index is now merely in the way. Clear such places before they crowd it.
	if y[laidReused]++; y[laidReused] > t.room/2 {
		y[laidReused] = 0
		t.rebuildIndex()
	} else {
		t.addToIndex(at)
	}
	return true
}

func (y layout) home(key Value, hash int32) int32 {
	mask := uint32(y[laidSize] - 1)
	if key.IsNumber() {
		return int32(uint32(hash) % (mask | 1))
	}
	return int32(uint32(hash) & mask)
}

// orderHash is 0 for tables, functions and coroutines, which have no lasting order in Redis.
func (l *State) orderHash(key Value) int32 {
	var hash uint32
	switch {
	case key.IsString():
		text := key.str()
		l.fuel -= len(text) >> 4
		hash = uint32(len(text))
		for i := len(text) - 1; i >= 0; i-- {
			hash ^= hash<<5 + hash>>2 + uint32(text[i])
		}
	case key.IsNumber():
		bits := math.Float64bits(key.Float())
		hash = uint32(bits) + uint32(bits>>32)
	case key == Bool(true):
		hash = 1
	}
	return int32(hash)
}
