// Package sorted is a copy-on-write sorted map, on google/btree.
//
// Go compiles a generic type's methods again in every package that can reach it through a field or a
// signature, and a B-tree has a hundred of them. So there is one kind of key and one tree, which no
// field's type names and no inlined function mentions: that is why each method of tree is go:noinline.
// Map only restores the type of the values, and has functions in place of methods.
package sorted

import (
	"bytes"

	"github.com/google/btree"
)

// A Key sorts by its numbers in turn, and then by its name, which must not change while it is in a Map.
type Key struct {
	Major, Minor, Last uint64
	Name               []byte
}

// Signed returns a number that sorts in a Key as n does.
func Signed(n int64) uint64 { return uint64(n) ^ 1<<63 }

// A Map's zero value is empty and holds no memory. V should be a pointer, since any other is allocated.
// Its functions cost O(log n) unless they say otherwise.
type Map[V any] struct{ tree tree }

// Len counts the values in O(1).
func Len[V any](m *Map[V]) int { return m.tree.count }

// Put adds v, in place of any value with the same key.
func Put[V any](m *Map[V], key Key, v V) { m.tree.put(item{key, v}) }

// Delete removes the value with that key, if there is one.
func Delete[V any](m *Map[V], key Key) { m.tree.delete(key) }

// Min returns the first value. The map must not be empty.
func Min[V any](m *Map[V]) V { return m.tree.min().value.(V) }

// Max returns the last value. The map must not be empty.
func Max[V any](m *Map[V]) V { return m.tree.max().value.(V) }

// Ascend yields the value at key, if any, and those after it.
func Ascend[V any](m *Map[V], key Key, yield func(V) bool) {
	m.tree.ascend(key, func(it item) bool { return yield(it.value.(V)) })
}

// Descend yields the value at key, if any, and those before it, last first.
func Descend[V any](m *Map[V], key Key, yield func(V) bool) {
	m.tree.descend(key, func(it item) bool { return yield(it.value.(V)) })
}

// Fork returns a writable copy in O(1), and freezes m without writing to it.
func Fork[V any](m *Map[V]) Map[V] { return Map[V]{m.tree.fork()} }

type item struct {
	Key
	value any
}

func less(a, b item) bool {
	switch {
	case a.Major != b.Major:
		return a.Major < b.Major
	case a.Minor != b.Minor:
		return a.Minor < b.Minor
	case a.Last != b.Last:
		return a.Last < b.Last
	}
	return bytes.Compare(a.Name, b.Name) < 0
}

type tree struct {
	items any // a *btree.BTreeG[item], from the first put on
	count int
}

//go:noinline
func (t *tree) put(it item) {
	if t.items == nil {
		const degree, spareNodes = 8, 4
		t.items = btree.NewWithFreeListG(degree, less, btree.NewFreeListG[item](spareNodes))
	}
	if _, replaced := t.items.(*btree.BTreeG[item]).ReplaceOrInsert(it); !replaced {
		t.count++
	}
}

//go:noinline
func (t *tree) delete(key Key) {
	if t.count == 0 {
		return
	}
	if _, found := t.items.(*btree.BTreeG[item]).Delete(item{Key: key}); found {
		t.count--
	}
}

//go:noinline
func (t *tree) min() item {
	it, _ := t.items.(*btree.BTreeG[item]).Min()
	return it
}

//go:noinline
func (t *tree) max() item {
	it, _ := t.items.(*btree.BTreeG[item]).Max()
	return it
}

//go:noinline
func (t *tree) ascend(key Key, yield func(item) bool) {
	if t.count > 0 {
		t.items.(*btree.BTreeG[item]).AscendGreaterOrEqual(item{Key: key}, yield)
	}
}

//go:noinline
func (t *tree) descend(key Key, yield func(item) bool) {
	if t.count > 0 {
		t.items.(*btree.BTreeG[item]).DescendLessOrEqual(item{Key: key}, yield)
	}
}

//go:noinline
func (t *tree) fork() tree {
	if t.count == 0 {
		return tree{}
	}
	shallow := *t.items.(*btree.BTreeG[item]) // Clone writes to its receiver, which others may be reading
	return tree{shallow.Clone(), t.count}
}
