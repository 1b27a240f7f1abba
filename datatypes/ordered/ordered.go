// Package ordered is a copy-on-write sorted set, for items that mostly come in order.
//
// Set has functions in place of methods, because Go compiles a generic type's methods again in
// every package that can reach it through a field.
//
// An exported iterator should reach these functions through a method marked go:noinline. Inlined into a
// third package, their calls are opaque to escape analysis, and the body of the caller's loop is put on the heap.
package ordered

import (
	"iter"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/sorted"
)

// An Item knows its place in a Set.
type Item[T any] interface {
	Before(T) bool
	SortKey() sorted.Key // sorts as Before does
}

// runItems leaves room for the allocator's header within a size that 32 items would just fill.
const runItems = 31

// A Set's zero value is empty and holds no memory.
//
// Its items lie in sorted runs. A B-tree holds all the runs but the last, so a small set needs no
// tree, and adding items in order, as streams do, costs O(1) each. No run in the tree is empty.
type Set[T Item[T]] struct {
	tail  orderedRun[T]
	tree  sorted.Map[*orderedRun[T]] // by their last items
	spare *orderedRun[T]             // the last run to be emptied, so that a queue makes no garbage
	mark  *datatypes.ForkMark
	count int
}

type orderedRun[T any] struct {
	items []T
	mark  *datatypes.ForkMark
}

// searchRun returns where key is or would go.
func searchRun[T Item[T]](items []T, key T) (i int, found bool) {
	end := len(items) - 1
	if end < 0 || items[end].Before(key) {
		return end + 1, false
	}
	for i < end {
		if middle := (i + end) / 2; items[middle].Before(key) {
			i = middle + 1
		} else {
			end = middle
		}
	}
	return i, !key.Before(items[i])
}

// Len counts the items in O(1).
func Len[T Item[T]](o *Set[T]) int { return o.count }

// treeReaches reports whether the tree may hold key or an item after it.
func treeReaches[T Item[T]](o *Set[T], key T) bool {
	return o.count > len(o.tail.items) && (len(o.tail.items) == 0 || key.Before(o.tail.items[0]))
}

// runOf returns the run in which key is or would go.
func runOf[T Item[T]](o *Set[T], key T) *orderedRun[T] {
	run := &o.tail
	if treeReaches(o, key) {
		sorted.Ascend(&o.tree, key.SortKey(), func(found *orderedRun[T]) bool {
			run = found
			return false
		})
	}
	return run
}

// Get returns key's equal.
func Get[T Item[T]](o *Set[T], key T) (item T, ok bool) {
	items := runOf(o, key).items
	if i, found := searchRun(items, key); found {
		return items[i], true
	}
	return item, false
}

// Min returns the first item.
func Min[T Item[T]](o *Set[T]) (item T, ok bool) {
	switch {
	case o.count > len(o.tail.items):
		item = sorted.Min(&o.tree).items[0]
	case o.count > 0:
		item = o.tail.items[0]
	}
	return item, o.count > 0
}

// Max returns the last item.
func Max[T Item[T]](o *Set[T]) (item T, ok bool) {
	if n := len(o.tail.items); n > 0 {
		item = o.tail.items[n-1]
	} else if o.count > 0 {
		items := sorted.Max(&o.tree).items
		item = items[len(items)-1]
	}
	return item, o.count > 0
}

// index enters run in the tree, in place of any with an equal last item.
func index[T Item[T]](o *Set[T], run *orderedRun[T]) {
	sorted.Put(&o.tree, run.items[len(run.items)-1].SortKey(), run)
}

// newRun enters a copy of items in the tree.
func newRun[T Item[T]](o *Set[T], items []T) *orderedRun[T] {
	run := o.spare
	if o.spare = nil; run == nil {
		run = &orderedRun[T]{mark: o.mark}
	}
	run.items = append(run.items, items...)
	index(o, run)
	return run
}

// own returns run, or the copy that takes its place if it is shared with another fork.
func own[T Item[T]](o *Set[T], run *orderedRun[T]) *orderedRun[T] {
	switch {
	case run.mark == o.mark:
	case run == &o.tail:
		o.tail = orderedRun[T]{slices.Clone(run.items), o.mark}
	default:
		return newRun(o, run.items)
	}
	return run
}

// Put adds item, and returns the equal one that it replaced, if any.
func Put[T Item[T]](o *Set[T], item T) (old T, replaced bool) {
	run := own(o, runOf(o, item))
	i, found := searchRun(run.items, item)
	switch n := len(run.items); {
	case found:
		if old, run.items[i] = run.items[i], item; i == n-1 && run != &o.tail {
			index(o, run)
		}
		return old, true
	case n == runItems:
		if i < n {
			n /= 2
		}
		front := newRun(o, run.items[:n])
		if run.items = slices.Delete(run.items, 0, n); i < n {
			run = front
		} else {
			i -= n
		}
	case n == cap(run.items):
		run.items = slices.Grow(run.items, min(3*n+2, runItems-n))
	}
	run.items = append(run.items, item)
	if i < len(run.items)-1 {
		copy(run.items[i+1:], run.items[i:])
		run.items[i] = item
	}
	o.count++
	return old, false
}

// Delete removes key's equal, and returns it.
func Delete[T Item[T]](o *Set[T], key T) (item T, ok bool) {
	run := runOf(o, key)
	i, found := searchRun(run.items, key)
	if !found {
		return item, false
	}
	run = own(o, run)
	item = run.items[i]
	run.items = slices.Delete(run.items, i, i+1)
	if o.count--; run == &o.tail {
		return item, true
	}
	n := len(run.items)
	if i > 0 && 4*n < cap(run.items) { // a run that is going from its front will soon be spare instead
		run.items = slices.Clone(run.items)
	}
	if i == n {
		if sorted.Delete(&o.tree, item.SortKey()); n > 0 {
			index(o, run)
		} else {
			o.spare = run
		}
	}
	return item, true
}

// All yields every item in order. The set must not change meanwhile.
func All[T Item[T]](o *Set[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		if first, ok := Min(o); ok {
			Ascend(o, first, yield)
		}
	}
}

// From yields key's equal, if any, and the items after it.
func From[T Item[T]](o *Set[T], key T) iter.Seq[T] {
	return func(yield func(T) bool) { Ascend(o, key, yield) }
}

// Ascend is From, with a function to call.
func Ascend[T Item[T]](o *Set[T], key T, yield func(T) bool) {
	begun, more := false, true
	visit := func(run *orderedRun[T]) bool {
		i, items := 0, run.items
		if !begun {
			i, _ = searchRun(items, key)
		}
		for begun = true; more && i < len(items); i++ {
			more = yield(items[i])
		}
		return more
	}
	if treeReaches(o, key) {
		sorted.Ascend(&o.tree, key.SortKey(), visit)
	}
	visit(&o.tail)
}

// DownFrom yields key's equal, if any, and the items before it, last first.
func DownFrom[T Item[T]](o *Set[T], key T) iter.Seq[T] {
	return func(yield func(T) bool) { descend(o, key, yield) }
}

func descend[T Item[T]](o *Set[T], key T, yield func(T) bool) {
	visit := func(items []T) bool {
		for _, item := range slices.Backward(items) {
			if !yield(item) {
				return false
			}
		}
		return true
	}
	first := runOf(o, key)
	end, found := searchRun(first.items, key)
	if found {
		end++
	}
	if visit(first.items[:end]) {
		sorted.Descend(&o.tree, key.SortKey(), func(run *orderedRun[T]) bool { return run == first || visit(run.items) })
	}
}

// Floor returns the last item that is not after key.
func Floor[T Item[T]](o *Set[T], key T) (item T, ok bool) {
	descend(o, key, func(found T) bool {
		item, ok = found, true
		return false
	})
	return item, ok
}

// Ceiling returns the first item that is not before key.
func Ceiling[T Item[T]](o *Set[T], key T) (item T, ok bool) {
	items := runOf(o, key).items
	if i, _ := searchRun(items, key); i < len(items) {
		return items[i], true
	}
	return item, false
}

// Fork returns a writable copy in O(1), and freezes o.
func Fork[T Item[T]](o *Set[T]) Set[T] {
	if o.count == 0 {
		return Set[T]{}
	}
	return Set[T]{tail: o.tail, tree: sorted.Fork(&o.tree), mark: new(datatypes.ForkMark), count: o.count}
}
