package pubsub

import "iter"

// list is a doubly linked list. Unlike container/list it is typed, so delivery asserts no types,
// and its elements are parts of larger objects.
type list[T any] struct {
	head, tail *element[T]
	len        int
}

type element[T any] struct {
	value      T
	next, prev *element[T]
}

func (l *list[T]) push(e *element[T], value T) {
	e.value, e.prev = value, l.tail
	if l.tail == nil {
		l.head = e
	} else {
		l.tail.next = e
	}
	l.tail = e
	l.len++
}

// remove leaves e's own links alone, so that a walk that is at e can go on.
func (l *list[T]) remove(e *element[T]) {
	if e.prev == nil {
		l.head = e.next
	} else {
		e.prev.next = e.next
	}
	if e.next == nil {
		l.tail = e.prev
	} else {
		e.next.prev = e.prev
	}
	l.len--
}

func (l *list[T]) all() iter.Seq[T] {
	return func(yield func(T) bool) {
		for e := l.head; e != nil && yield(e.value); {
			e = e.next
		}
	}
}
