package lua

import "math"

// Lua promises no order for a table's keys, but the reference implementation's is the same on every
// run for strings, numbers and booleans, and clients see it: in cjson.encode's output above all.
//
// There, a key has a home slot, by an unseeded hash. If another key's home that is too, the newcomer
// takes the highest free slot; if it only lodges there, it moves to that slot instead. A full table
// doubles, and its keys enter again from the last slot to the first. Traversal goes by slot.
//
// Finding keys that way would mean hashing each string on each access. So nodes stay in order of
// arrival, and their slots are worked out only for a table that is traversed. That cannot know when a
// key was set to nil, so the order may differ from the reference's once keys were added after a removal.

// A layout is the slots of a table's first nodes. It is three arrays of Table.room after a header.
type layout []int32

const (
	laidNodes = iota // how many have a slot
	laidSize         // slots in use, a power of two
	laidFree         // no slot from here up is free
	layoutHeader
)

func (y layout) part(i int) []int32 {
	room := (len(y) - layoutHeader) / 3
	return y[layoutHeader+i*room:][:room]
}

// nodes has, by slot, the position of its node plus one.
func (y layout) nodes() []int32 { return y.part(0)[:y[laidSize]] }

// slots has the slot of each node.
func (y layout) slots() []int32 { return y.part(1) }

func (y layout) hashes() []int32 { return y.part(2) }

// layOut returns the layout of all of t's nodes, of which there must be some.
func (t *Table) layOut(l *State) layout {
	if size := layoutHeader + 3*int(t.room); len(t.layout) != size {
		if t.frozen { // it outlives the region
			t.layout = make(layout, size)
		} else {
			t.layout = l.heap.indexes.take(l, size)
		}
		t.layout[laidSize], t.layout[laidFree] = 1<<t.firstLog, 1<<t.firstLog
	}
	y := t.layout
	for ; int(y[laidNodes]) < len(t.nodes); y[laidNodes]++ {
		i := y[laidNodes]
		if i == y[laidSize] {
			y.double(t)
		}
		key := t.nodes[i].key
		l.fuel -= len(key.Str()) >> 5
		y.hashes()[i] = int32(referenceHash(key))
		y.enter(t, i)
	}
	return y
}

func (y layout) double(t *Table) {
	// A table that doubles is at most half of its room, so the upper half of slots can hold the old order.
	size := y[laidSize]
	old := y.slots()[size : 2*size]
	copy(old, y.nodes())
	clear(y.nodes())
	y[laidSize], y[laidFree] = 2*size, 2*size
	for slot := size - 1; slot >= 0; slot-- {
		y.enter(t, old[slot]-1)
	}
}

func (y layout) enter(t *Table, node int32) {
	nodes, slots, slot := y.nodes(), y.slots(), y.home(t, node)
	if other := nodes[slot] - 1; other >= 0 {
		for y[laidFree]--; nodes[y[laidFree]] != 0; {
			y[laidFree]--
		}
		if free := y[laidFree]; y.home(t, other) == slot {
			slot = free
		} else {
			nodes[free], slots[other] = other+1, free
		}
	}
	nodes[slot], slots[node] = node+1, slot
}

func (y layout) home(t *Table, node int32) int32 {
	hash, mask := uint32(y.hashes()[node]), uint32(y[laidSize]-1)
	if t.nodes[node].key.IsNumber() {
		return int32(hash % (mask | 1))
	}
	return int32(hash & mask)
}

// referenceHash is 0 for what the reference hashes by its address, and so in no lasting order.
func referenceHash(key Value) uint32 {
	switch {
	case key.IsString():
		text := key.str()
		hash := uint32(len(text))
		for i := len(text) - 1; i >= 0; i-- {
			hash ^= hash<<5 + hash>>2 + uint32(text[i])
		}
		return hash
	case key.IsNumber():
		bits := math.Float64bits(key.Float())
		return uint32(bits) + uint32(bits>>32)
	case key == Bool(true):
		return 1
	}
	return 0
}
