package datatypes

import (
	"iter"

	"github.com/google/btree"
)

// A forkMark stamps the parts that one fork of a value may write to. The value
// that was never forked from another has the nil mark.
type forkMark struct{ _ byte }

// An ordering is an item that knows its place in an ordered set.
type ordering[T any] interface{ before(T) bool }

// An ordered is a copy-on-write B-tree whose zero value is empty and holds no memory.
type ordered[T ordering[T]] struct{ tree *btree.BTreeG[T] }

func (o ordered[T]) len() int {
	if o.tree == nil {
		return 0
	}
	return o.tree.Len()
}

func (o ordered[T]) get(key T) (item T, ok bool) {
	if o.tree == nil {
		return item, false
	}
	return o.tree.Get(key)
}

func (o ordered[T]) min() (item T, ok bool) {
	if o.tree == nil {
		return item, false
	}
	return o.tree.Min()
}

func (o ordered[T]) max() (item T, ok bool) {
	if o.tree == nil {
		return item, false
	}
	return o.tree.Max()
}

// put adds item, and returns the equal one that it replaced, if any.
func (o *ordered[T]) put(item T) (T, bool) {
	if o.tree == nil {
		const degree, spareNodes = 16, 4
		o.tree = btree.NewWithFreeListG(degree, T.before, btree.NewFreeListG[T](spareNodes))
	}
	return o.tree.ReplaceOrInsert(item)
}

func (o *ordered[T]) delete(key T) (item T, ok bool) {
	if o.tree == nil {
		return item, false
	}
	return o.tree.Delete(key)
}

// all yields every item in order. The set must not change meanwhile.
func (o ordered[T]) all() iter.Seq[T] {
	return func(yield func(T) bool) {
		if o.tree != nil {
			o.tree.Ascend(yield)
		}
	}
}

// from yields key's equal, if any, and the items after it.
func (o ordered[T]) from(key T) iter.Seq[T] {
	return func(yield func(T) bool) {
		if o.tree != nil {
			o.tree.AscendGreaterOrEqual(key, yield)
		}
	}
}

// downFrom yields key's equal, if any, and the items before it, last first.
func (o ordered[T]) downFrom(key T) iter.Seq[T] {
	return func(yield func(T) bool) {
		if o.tree != nil {
			o.tree.DescendLessOrEqual(key, yield)
		}
	}
}

// floor returns the last item that is not after key.
func (o ordered[T]) floor(key T) (item T, ok bool) {
	for item := range o.downFrom(key) {
		return item, true
	}
	return item, false
}

// ceiling returns the first item that is not before key.
func (o ordered[T]) ceiling(key T) (item T, ok bool) {
	for item := range o.from(key) {
		return item, true
	}
	return item, false
}

// fork returns a writable copy in O(1), and freezes o.
func (o ordered[T]) fork() ordered[T] {
	if o.tree == nil {
		return o
	}
	// Clone writes to its receiver, which others may be reading.
	shallow := *o.tree
	return ordered[T]{shallow.Clone()}
}

// A byName is an item of an ordered that serves as a sorted map from names.
type byName[V any] struct {
	name  []byte
	value V
}

func (n byName[V]) before(other byName[V]) bool { return string(n.name) < string(other.name) }

// valuesByName yields the values of such a map in the order of their names.
func valuesByName[V any](o ordered[byName[V]]) iter.Seq[V] {
	return func(yield func(V) bool) {
		for item := range o.all() {
			if !yield(item.value) {
				return
			}
		}
	}
}
