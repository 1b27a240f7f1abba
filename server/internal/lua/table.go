package lua

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"unsafe"
)

// Table is a Lua table: an array for the keys 1 to n, and nodes for the rest, which its layout puts in order.
//
// Invariants:
//  1. A key from 1 to len(array) is never in a node. The array may hold nils.
//  2. Setting a key to nil leaves its node in place until a key is added, so a traversal survives it.
//  3. index is nil while room is at most scanLimit. Otherwise it is an open-addressed table of node
//     positions plus one, at most three quarters full.
//  4. Unless vacated is set, no node has held a nil since the last resize.
//
// The two parts grow at the moments and to the sizes that the reference implementation's do, because
// scripts can tell: the length of a table with holes depends on the size of its array, and the order of keys on room.
type Table struct {
	array    []Value
	nodes    []node
	index    []int32
	layout   layout // nil until it is needed
	meta     *Table
	room     int32 // nodes allowed before a rehash: 0 or a power of two
	mark     uint32
	frozen   bool
	vacated  bool
	firstLog uint8 // the log of room when the first node arrived, since when it has only doubled
}

type node struct{ key, value Value }

const (
	scanLimit = 8       // up to this many nodes, comparing keys is faster than hashing one
	maxArray  = 1 << 26 // larger keys go into nodes
	minAlloc  = 4       // spares small tables the steps through 1 and 2
)

var hashSeed = maphash.MakeSeed()

// NewTable returns a table with an array of the given size, and room for that many other keys.
func (l *State) NewTable(array, others int) *Table {
	t := l.heap.tables.one(l)
	if array > 0 {
		t.array = l.heap.values.take(l, array)
	}
	if others > 0 {
		t.reserveNodes(l, ceilPow2(others))
	}
	return t
}

// NewSequence returns a table whose array has the size that appending n values one by one would give.
func (l *State) NewSequence(n int) *Table { return l.NewTable(ceilPow2(n), 0) }

// HasFields reports whether t may have keys outside its array.
func (t *Table) HasFields() bool { return len(t.nodes) > 0 }

// Value returns t as a value.
func (t *Table) Value() Value { return Value{unsafe.Pointer(t), tagTable} }

// Metatable returns the metatable, or nil.
func (t *Table) Metatable() *Table { return t.meta }

// SetMetatable sets or removes the metatable.
func (t *Table) SetMetatable(l *State, meta *Table) {
	t.CheckWritable(l)
	t.meta = meta
	if meta != nil && !meta.frozen {
		l.heap.pace.wanted = true
	}
}

// Freeze makes t read-only, with its metatable and every table among its values.
func (t *Table) Freeze() {
	if t == nil || t.frozen {
		return
	}
	t.frozen = true
	t.meta.Freeze()
	for _, v := range t.array {
		v.Table().Freeze()
	}
	for _, n := range t.nodes {
		n.value.Table().Freeze()
	}
}

// CheckWritable raises an error if t is read-only.
func (t *Table) CheckWritable(l *State) {
	if t.frozen {
		l.fault("Attempt to modify a readonly table")
	}
}

// Array returns the slots of the keys from 1 up, some perhaps nil. It is valid until a key is added.
func (t *Table) Array() []Value { return t.array }

// Cell returns where the value of a field is kept, so that the host can change it even in a frozen
// table. The field must exist, and the cell is valid until a key is added.
func (t *Table) Cell(name string) *Value { return &t.nodes[t.find(String(name))].value }

func ceilPow2(n int) int {
	if n == 0 {
		return 0
	}
	return 1 << bits.Len(uint(n-1))
}

func hashOf(key Value) uint64 {
	if key.IsString() {
		return maphash.String(hashSeed, key.str())
	}
	return maphash.Comparable(hashSeed, key.n^uint64(key.Address()))
}

// find returns the position of the node of a key, or -1.
func (t *Table) find(key Value) int {
	if t.index == nil {
		for i := range t.nodes {
			if sameKey(t.nodes[i].key, key) {
				return i
			}
		}
		return -1
	}
	mask := uint64(len(t.index) - 1)
	for h := hashOf(key); ; h++ {
		if i := int(t.index[h&mask]) - 1; i < 0 || sameKey(t.nodes[i].key, key) {
			return i
		}
	}
}

func (t *Table) lookup(key Value) Value {
	if i := t.find(key); i >= 0 {
		return t.nodes[i].value
	}
	return Value{}
}

// integer returns the key as an integer, if it is one. Other types read as NaN.
func (v Value) integer() (int, bool) {
	f := v.Float()
	i := int(f)
	return i, float64(i) == f
}

// Get returns t[key] without metamethods.
func (t *Table) Get(key Value) Value {
	if i, ok := key.integer(); ok {
		return t.At(i)
	}
	return t.lookup(key)
}

// At returns t[i] without metamethods.
func (t *Table) At(i int) Value {
	if uint(i-1) < uint(len(t.array)) {
		return t.array[i-1]
	}
	return t.lookup(Int(i))
}

// Field returns t[name] without metamethods. A nil table has no fields.
func (t *Table) Field(name string) Value {
	if t == nil {
		return Value{}
	}
	return t.lookup(String(name))
}

// SetAt sets t[i] without metamethods.
func (t *Table) SetAt(l *State, i int, v Value) {
	if uint(i-1) < uint(len(t.array)) && !t.frozen {
		t.array[i-1] = v
		return
	}
	t.Set(l, Int(i), v)
}

// SetField sets t[name] without metamethods.
func (t *Table) SetField(l *State, name string, v Value) { t.Set(l, String(name), v) }

// Set sets t[key] without metamethods.
func (t *Table) Set(l *State, key, v Value) {
	t.CheckWritable(l)
	i, isInteger := key.integer()
	if isInteger {
		if uint(i-1) < uint(len(t.array)) {
			t.array[i-1] = v
			return
		}
		key = Int(i) // -0 is 0
	}
	if at := t.find(key); at >= 0 {
		t.setNode(at, v)
		return
	}
	l.checkKey(key)
	if t.vacated && t.reuse(l, key, v) {
		return
	}
	if len(t.nodes) == int(t.room) {
		if !t.double(l, key) {
			t.rehash(l, key)
		}
		if isInteger && uint(i-1) < uint(len(t.array)) {
			t.array[i-1] = v
			return
		}
	}
	t.add(key, v)
}

func (l *State) checkKey(key Value) {
	if key.IsNil() {
		l.fault("table index is nil")
	}
	if f := key.Float(); key.IsNumber() && f != f {
		l.fault("table index is NaN")
	}
}

func (t *Table) setNode(at int, v Value) {
	t.nodes[at].value = v
	if v.IsNil() {
		t.vacated = true
	}
}

// add appends a node, for which there must be room, and none to reuse.
func (t *Table) add(key, v Value) {
	t.nodes = append(t.nodes, node{key, v})
	if v.IsNil() {
		t.vacated = true
	}
	if t.index != nil {
		t.addToIndex(len(t.nodes) - 1)
	}
}

func (t *Table) addToIndex(at int) {
	h, mask := hashOf(t.nodes[at].key), uint64(len(t.index)-1)
	for t.index[h&mask] != 0 {
		h++
	}
	t.index[h&mask] = int32(at + 1)
}

func (t *Table) rebuildIndex() {
	clear(t.index)
	for at, n := range t.nodes {
		if n.key != collected {
			t.addToIndex(at)
		}
	}
}

// reserveNodes replaces the nodes with room for n.
func (t *Table) reserveNodes(l *State, n int) {
	var nodes []node
	var index []int32
	if n > 0 {
		nodes = l.heap.nodes.take(l, max(n, minAlloc))[:0]
	}
	if n > scanLimit {
		index = l.heap.indexes.take(l, 2*n)
	}
	t.nodes, t.index, t.layout, t.room = nodes, index, nil, int32(n)
	t.vacated, t.firstLog = false, uint8(bits.Len(uint(max(n, 1)-1)))
}

// doubleNodes leaves the nodes in order of arrival, since a replay can work out what a doubling does.
// They must be full, and not vacated.
func (t *Table) doubleNodes(l *State) {
	room, nodes := max(2*len(t.nodes), 1), t.nodes
	if room > cap(nodes) {
		nodes = append(l.heap.nodes.take(l, max(room, minAlloc))[:0], nodes...)
	}
	if room > scanLimit {
		t.index = l.heap.indexes.take(l, 2*room)
	}
	t.nodes, t.layout, t.room = nodes, nil, int32(room)
	if t.index != nil {
		t.rebuildIndex()
	}
}

func (t *Table) growArray(l *State, size int) {
	if size > cap(t.array) {
		grown := l.heap.values.take(l, max(size, minAlloc))
		copy(grown, t.array)
		t.array = grown
	}
	t.array = t.array[:size]
}

// census counts integer keys by magnitude: bucket b has those above 2^(b-1), up to 2^b.
type census struct {
	buckets  [27]int32
	integers int
}

func (c *census) count(key Value) {
	if i, ok := key.integer(); ok && i > 0 && i <= maxArray {
		c.buckets[bits.Len(uint(i-1))]++
		c.integers++
	}
}

// arraySize returns the largest power of two that the keys would fill more than half, and how many they are.
func (c *census) arraySize() (size, used int) {
	for b, total := 0, 0; b < len(c.buckets) && 1<<b/2 < c.integers; b++ {
		if total += int(c.buckets[b]); c.buckets[b] > 0 && total > 1<<b/2 {
			size, used = 1<<b, total
		}
	}
	return size, used
}

// double does what rehash would, without its census, for a full list or a record. It reports whether t is one.
func (t *Table) double(l *State, key Value) bool {
	if n := len(t.array); t.room == 0 && key == Int(n+1) && n&(n-1) == 0 && n < maxArray && !slices.ContainsFunc(t.array, Value.IsNil) {
		t.growArray(l, max(2*n, 1))
		return true
	}
	if len(t.array) > 0 || t.vacated || key.IsNumber() || slices.ContainsFunc(t.nodes, func(n node) bool { return n.key.IsNumber() }) {
		return false
	}
	t.doubleNodes(l)
	return true
}

// rehash resizes both parts to hold the present keys and one more.
func (t *Table) rehash(l *State, key Value) {
	l.Spend((len(t.array) + len(t.nodes)) / 8)
	var c census
	c.count(key)
	keys := 1
	for _, n := range t.nodes {
		if !n.value.IsNil() {
			c.count(n.key)
			keys++
		}
	}
	for i, v := range t.array {
		if !v.IsNil() {
			c.buckets[min(bits.Len(uint(i)), len(c.buckets)-1)]++
			c.integers++
			keys++
		}
	}
	size, used := c.arraySize()
	if room := ceilPow2(keys - used); size == len(t.array) && room > len(t.nodes) && !t.vacated {
		t.doubleNodes(l)
	} else {
		t.resize(l, size, room)
	}
}

// resize moves every key to where it belongs with an array of the given size.
// It allocates first, so that running out of memory loses nothing.
func (t *Table) resize(l *State, size, room int) {
	bySlot := []int32{1}[:min(len(t.nodes), 1)]
	if len(t.nodes) > 1 {
		bySlot = t.layOut(l).bySlot()
	}
	next := *t
	next.growArray(l, max(size, len(t.array)))
	next.reserveNodes(l, room)
	evicted := next.array[size:]
	next.array = next.array[:size]
	for i, v := range evicted {
		if !v.IsNil() {
			next.add(Int(size+i+1), v)
		}
	}
	clear(evicted)
	for _, at := range slices.Backward(bySlot) {
		if at == 0 || t.nodes[at-1].value.IsNil() {
			continue
		}
		n := t.nodes[at-1]
		if i, ok := n.key.integer(); ok && uint(i-1) < uint(size) {
			next.array[i-1] = n.value
		} else {
			next.add(n.key, n.value)
		}
	}
	clear(t.nodes) // in a region, they would keep their values alive
	next.mark = t.mark
	*t = next
}

// Len returns the length as the # operator does: some n where t[n] is set and t[n+1] is not.
func (t *Table) Len() int {
	if n := border(t.array); n < len(t.array) || len(t.nodes) == 0 {
		return n
	}
	return t.lenBeyondArray()
}

// border is Len for an array alone. It must stay small enough to inline, since race calls nothing.
func border(array []Value) (low int) {
	high := len(array)
	if high > 0 && array[high-1].n != tagNil {
		return high
	}
	for high-low > 1 {
		if middle := (low + high) >> 1; array[middle-1].n == tagNil {
			high = middle
		} else {
			low = middle
		}
	}
	return low
}

func (t *Table) lenBeyondArray() int {
	low, high := len(t.array), len(t.array)+1
	for !t.At(high).IsNil() {
		if high >= 1<<30 { // a table built to defeat doubling
			for low = 0; !t.At(low + 1).IsNil(); {
				low++
			}
			return low
		}
		low, high = high, high*2
	}
	for high-low > 1 {
		if middle := (low + high) / 2; t.At(middle).IsNil() {
			high = middle
		} else {
			low = middle
		}
	}
	return low
}
