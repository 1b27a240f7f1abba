package list

import "slices"

// An End is one end of a list.
type End bool

// The ends. Redis calls them LEFT and RIGHT.
const (
	Front End = false
	Back  End = true
)

// A deque is a slice that grows and shrinks at both ends in amortised O(1), and
// allocates nothing while its length is steady.
type deque[T any] struct {
	room     []T
	from, to int
}

func (d *deque[T]) items() []T { return d.room[d.from:d.to] }

func (d *deque[T]) len() int { return d.to - d.from }

// at returns the item at an end, or nil if there is none.
func (d *deque[T]) at(end End) *T {
	switch {
	case d.from == d.to:
		return nil
	case end == Front:
		return &d.room[d.from]
	}
	return &d.room[d.to-1]
}

func (d *deque[T]) push(end End, item T) {
	if end == Front {
		d.insert(0, item)
	} else {
		d.insert(d.len(), item)
	}
}

func (d *deque[T]) pop(end End) {
	if end == Front {
		d.delete(0, 1)
	} else {
		d.delete(d.len()-1, d.len())
	}
}

// insert puts item before item i, moving the shorter side.
func (d *deque[T]) insert(i int, item T) {
	leftwards := i < d.len()-i
	if leftwards && d.from == 0 || !leftwards && d.to == len(d.room) {
		d.centre()
	}
	if leftwards {
		d.from--
		copy(d.room[d.from:], d.room[d.from+1:d.from+1+i])
	} else {
		copy(d.room[d.from+i+1:], d.room[d.from+i:d.to])
		d.to++
	}
	d.room[d.from+i] = item
}

// centre leaves room on both sides of the items.
func (d *deque[T]) centre() {
	items, n := d.items(), d.len()
	if len(d.room) < n+n/2+2 || len(d.room) > 8*n+16 {
		d.room = make([]T, 2*n+2)
	}
	d.from = (len(d.room) - n) / 2
	d.to = d.from + n
	copy(d.room[d.from:], items)
	clear(d.room[:d.from])
	clear(d.room[d.to:])
}

// delete removes items i to j-1, moving the shorter side.
func (d *deque[T]) delete(i, j int) {
	items := d.items()
	if i < len(items)-j {
		copy(items[j-i:], items[:i])
		clear(items[:j-i])
		d.from += j - i
	} else {
		d.to = d.from + len(slices.Delete(items, i, j))
	}
}

// deleteFunc removes those of items i to j-1 that are unwanted.
func (d *deque[T]) deleteFunc(i, j int, unwanted func(T) bool) {
	if kept := i + len(slices.DeleteFunc(d.items()[i:j], unwanted)); kept < j {
		d.delete(kept, j)
	}
}

func (d *deque[T]) clone() deque[T] { return deque[T]{room: slices.Clone(d.items()), to: d.len()} }
