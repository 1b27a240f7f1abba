// Package blocking schedules clients that wait for keys. It knows nothing of
// commands, locks or clocks. It is not public API: use package server.
//
// Each key has a queue of waiters. Invariants:
//  1. A waiter is in the queue of every key it named, or in none.
//  2. Only Remove takes it out, so whichever of service, timeout and disconnect
//     comes first is the only one to find it.
//  3. Keys are served in the order they were signalled, and each key's waiters in
//     the order they arrived.
//
// Waking everyone to race for the element would be shorter, but would lose arrival
// order. Nothing polls: a waiter costs nothing until a key of its own is signalled.
package blocking

import (
	"iter"
	"time"

	"github.com/understudy-db/understudy/datatypes/sorted"
)

// A Key is a name in a numbered database.
type Key struct {
	DB   int
	Name string
}

// A Waiter is one Owner's place in the queues. It can be reused once removed.
type Waiter struct {
	// Owner is for the caller. As a type parameter, it would have this package compiled again in each that can reach a Scheduler.
	Owner any

	links    []link
	deadline time.Duration
	arrival  uint64 // zero when not waiting
}

// Waiting reports whether w has been added and not yet removed.
func (w *Waiter) Waiting() bool { return w.arrival != 0 }

// Deadline is the one that w was last given.
func (w *Waiter) Deadline() time.Duration { return w.deadline }

// Keys yields the keys that w waits for.
func (w *Waiter) Keys(yield func(Key) bool) {
	for _, l := range w.links {
		if !yield(l.queue.key) {
			return
		}
	}
}

func (w *Waiter) byDeadline() sorted.Key {
	return sorted.Key{Major: sorted.Signed(int64(w.deadline)), Minor: w.arrival}
}

type link struct {
	waiter     *Waiter
	queue      *queue
	prev, next *link
}

type queue struct {
	key         Key
	first, last *link
	count       int
	signalled   bool
}

// A Scheduler holds the waiters of one server. The zero value is ready for use.
type Scheduler struct {
	queues    map[Key]*queue
	signalled []*queue
	deadlines sorted.Map[*Waiter]
	arrivals  uint64
	count     int
	serving   *link // the next that Serve will offer; Remove keeps it valid
}

// Len counts the waiters.
func (s *Scheduler) Len() int { return s.count }

// Timed counts the waiters that have a deadline.
func (s *Scheduler) Timed() int { return sorted.Len(&s.deadlines) }

// Keys yields each key that is waited for, with its number of waiters, in no order.
func (s *Scheduler) Keys() iter.Seq2[Key, int] {
	return func(yield func(Key, int) bool) {
		for key, q := range s.queues {
			if !yield(key, q.count) {
				return
			}
		}
	}
}

// Count is the number of waiters for a key.
func (s *Scheduler) Count(db int, name []byte) int {
	if q := s.queues[Key{db, string(name)}]; q != nil {
		return q.count
	}
	return 0
}

// Any reports whether holds is true for some waiter for a key.
func (s *Scheduler) Any(db int, name []byte, holds func(*Waiter) bool) bool {
	if q := s.queues[Key{db, string(name)}]; q != nil {
		for l := q.first; l != nil; l = l.next {
			if holds(l.waiter) {
				return true
			}
		}
	}
	return false
}

// Add queues w behind the other waiters for each key. The deadline is on any
// clock that the caller likes; zero means none. It costs O(keys + log waiters).
func (s *Scheduler) Add(w *Waiter, db int, names [][]byte, deadline time.Duration) {
	s.count++
	s.arrivals++
	w.arrival, w.deadline = s.arrivals, 0
	if cap(w.links) < len(names) {
		w.links = make([]link, 0, len(names)) // links point at each other, so they must never move
	}
	for _, name := range names {
		if q := s.queue(db, name); q.last == nil || q.last.waiter != w {
			w.links = append(w.links, link{waiter: w, queue: q, prev: q.last})
			l := &w.links[len(w.links)-1]
			*q.after(l.prev), q.last = l, l
			q.count++
		}
	}
	s.SetDeadline(w, deadline)
}

// SetDeadline changes the deadline of w, which is waiting and keeps its place.
func (s *Scheduler) SetDeadline(w *Waiter, deadline time.Duration) {
	if w.deadline != 0 {
		sorted.Delete(&s.deadlines, w.byDeadline())
	}
	if w.deadline = deadline; deadline != 0 {
		sorted.Put(&s.deadlines, w.byDeadline(), w)
	}
}

func (s *Scheduler) queue(db int, name []byte) *queue {
	q := s.queues[Key{db, string(name)}]
	if q == nil {
		if s.queues == nil {
			s.queues = map[Key]*queue{}
		}
		q = &queue{key: Key{db, string(name)}}
		s.queues[q.key] = q
	}
	return q
}

func (q *queue) after(l *link) **link {
	if l == nil {
		return &q.first
	}
	return &l.next
}

func (q *queue) before(l *link) **link {
	if l == nil {
		return &q.last
	}
	return &l.prev
}

// Remove takes w out of every queue, if it is waiting.
func (s *Scheduler) Remove(w *Waiter) {
	if !w.Waiting() {
		return
	}
	for i := range w.links {
		l := &w.links[i]
		if s.serving == l {
			s.serving = l.next
		}
		q := l.queue
		*q.after(l.prev), *q.before(l.next) = l.next, l.prev
		if q.count--; q.count == 0 {
			delete(s.queues, q.key)
		}
	}
	s.SetDeadline(w, 0)
	clear(w.links)
	w.links, w.arrival = w.links[:0], 0
	s.count--
}

// Signal notes that a key has changed, for the next Serve.
func (s *Scheduler) Signal(db int, name []byte) {
	if q := s.queues[Key{db, string(name)}]; q != nil && !q.signalled {
		q.signalled = true
		s.signalled = append(s.signalled, q)
	}
}

// Signalled reports whether Serve has work.
func (s *Scheduler) Signalled() bool { return len(s.signalled) > 0 }

// Serve offers each signalled key to its waiters, oldest first, until offer reports
// that the key has nothing left for anyone. A waiter keeps its place unless offer
// removes it. Keys that offer signals are served too, after those already signalled.
func (s *Scheduler) Serve(offer func(w *Waiter, key Key) (more bool)) {
	for i := 0; i < len(s.signalled); i++ {
		q := s.signalled[i]
		q.signalled = false
		for s.serving = q.first; s.serving != nil; {
			w := s.serving.waiter
			s.serving = s.serving.next
			if !offer(w, q.key) {
				s.serving = nil
			}
		}
	}
	clear(s.signalled)
	s.signalled = s.signalled[:0]
}

// Soonest returns the waiter whose deadline comes first, and that deadline; or nil.
func (s *Scheduler) Soonest() (*Waiter, time.Duration) {
	if s.Timed() == 0 {
		return nil, 0
	}
	w := sorted.Min(&s.deadlines)
	return w, w.deadline
}
