package stream

import (
	"iter"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/sorted"
)

// An ordering is an item that knows its place in an ordered set.
type ordering[T any] interface {
	before(T) bool
	sortKey() sorted.Key // sorts as before does
}

const runItems = 32

// An ordered is a copy-on-write sorted set whose zero value is empty and holds no memory.
//
// Its items lie in sorted runs. A B-tree holds all the runs but the last, so a small set needs no
// tree, and adding items in order, as streams do, costs O(1) each. No run in the tree is empty.
type ordered[T ordering[T]] struct {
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
func searchRun[T ordering[T]](items []T, key T) (i int, found bool) {
	end := len(items) - 1
	if end < 0 || items[end].before(key) {
		return end + 1, false
	}
	for i < end {
		if middle := (i + end) / 2; items[middle].before(key) {
			i = middle + 1
		} else {
			end = middle
		}
	}
	return i, !key.before(items[i])
}

func (o *ordered[T]) len() int { return o.count }

// treeReaches reports whether the tree may hold key or an item after it.
func (o *ordered[T]) treeReaches(key T) bool {
	return o.count > len(o.tail.items) && (len(o.tail.items) == 0 || key.before(o.tail.items[0]))
}

// runOf returns the run in which key is or would go.
func (o *ordered[T]) runOf(key T) *orderedRun[T] {
	run := &o.tail
	if o.treeReaches(key) {
		o.tree.Ascend(key.sortKey(), func(found *orderedRun[T]) bool {
			run = found
			return false
		})
	}
	return run
}

func (o *ordered[T]) get(key T) (item T, ok bool) {
	items := o.runOf(key).items
	if i, found := searchRun(items, key); found {
		return items[i], true
	}
	return item, false
}

func (o *ordered[T]) min() (item T, ok bool) {
	switch {
	case o.count > len(o.tail.items):
		item = o.tree.Min().items[0]
	case o.count > 0:
		item = o.tail.items[0]
	}
	return item, o.count > 0
}

func (o *ordered[T]) max() (item T, ok bool) {
	if n := len(o.tail.items); n > 0 {
		item = o.tail.items[n-1]
	} else if o.count > 0 {
		items := o.tree.Max().items
		item = items[len(items)-1]
	}
	return item, o.count > 0
}

// index enters run in the tree, in place of any with an equal last item.
func (o *ordered[T]) index(run *orderedRun[T]) {
	o.tree.Put(run.items[len(run.items)-1].sortKey(), run)
}

// newRun enters a copy of items in the tree.
func (o *ordered[T]) newRun(items []T) *orderedRun[T] {
	run := o.spare
	if o.spare = nil; run == nil {
		run = &orderedRun[T]{mark: o.mark}
	}
	run.items = append(run.items, items...)
	o.index(run)
	return run
}

// own returns run, or the copy that takes its place if it is shared with another fork.
func (o *ordered[T]) own(run *orderedRun[T]) *orderedRun[T] {
	switch {
	case run.mark == o.mark:
	case run == &o.tail:
		o.tail = orderedRun[T]{slices.Clone(run.items), o.mark}
	default:
		return o.newRun(run.items)
	}
	return run
}

// put adds item, and returns the equal one that it replaced, if any.
func (o *ordered[T]) put(item T) (old T, replaced bool) {
	run := o.own(o.runOf(item))
	i, found := searchRun(run.items, item)
	switch n := len(run.items); {
	case found:
		if old, run.items[i] = run.items[i], item; i == n-1 && run != &o.tail {
			o.index(run)
		}
		return old, true
	case n == runItems:
		if i < n {
			n /= 2
		}
		front := o.newRun(run.items[:n])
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

func (o *ordered[T]) delete(key T) (item T, ok bool) {
	run := o.runOf(key)
	i, found := searchRun(run.items, key)
	if !found {
		return item, false
	}
	run = o.own(run)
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
		if o.tree.Delete(item.sortKey()); n > 0 {
			o.index(run)
		} else {
			o.spare = run
		}
	}
	return item, true
}

// each yields every item in order. The set must not change meanwhile.
func (o *ordered[T]) each(yield func(T) bool) {
	if first, ok := o.min(); ok {
		o.ascend(first, yield)
	}
}

// from yields key's equal, if any, and the items after it.
func (o *ordered[T]) from(key T) iter.Seq[T] {
	return func(yield func(T) bool) { o.ascend(key, yield) }
}

func (o *ordered[T]) ascend(key T, yield func(T) bool) {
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
	if o.treeReaches(key) {
		o.tree.Ascend(key.sortKey(), visit)
	}
	visit(&o.tail)
}

// downFrom yields key's equal, if any, and the items before it, last first.
func (o *ordered[T]) downFrom(key T) iter.Seq[T] {
	return func(yield func(T) bool) { o.descend(key, yield) }
}

func (o *ordered[T]) descend(key T, yield func(T) bool) {
	visit := func(items []T) bool {
		for _, item := range slices.Backward(items) {
			if !yield(item) {
				return false
			}
		}
		return true
	}
	first := o.runOf(key)
	end, found := searchRun(first.items, key)
	if found {
		end++
	}
	if visit(first.items[:end]) {
		o.tree.Descend(key.sortKey(), func(run *orderedRun[T]) bool { return run == first || visit(run.items) })
	}
}

// floor returns the last item that is not after key.
func (o *ordered[T]) floor(key T) (item T, ok bool) {
	o.descend(key, func(found T) bool {
		item, ok = found, true
		return false
	})
	return item, ok
}

// ceiling returns the first item that is not before key.
func (o *ordered[T]) ceiling(key T) (item T, ok bool) {
	items := o.runOf(key).items
	if i, _ := searchRun(items, key); i < len(items) {
		return items[i], true
	}
	return item, false
}

// fork returns a writable copy in O(1), and freezes o.
func (o *ordered[T]) fork() ordered[T] {
	if o.count == 0 {
		return ordered[T]{}
	}
	return ordered[T]{tail: o.tail, tree: o.tree.Fork(), mark: new(datatypes.ForkMark), count: o.count}
}

// A byName is an item of an ordered that serves as a sorted map from names.
type byName[V any] struct {
	name  []byte
	value V
}

func (n byName[V]) before(other byName[V]) bool { return string(n.name) < string(other.name) }
func (n byName[V]) sortKey() sorted.Key         { return sorted.Key{Name: n.name} }

// eachByName yields the values of such a map in the order of their names.
func eachByName[V any](o *ordered[byName[V]], yield func(V) bool) {
	o.each(func(item byName[V]) bool { return yield(item.value) })
}
