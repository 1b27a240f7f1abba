package blocking

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

type modelWaiter struct {
	id       int
	keys     []string
	deadline time.Duration
}

// The model is one slice in order of arrival.
func TestSchedulerAgainstSlice(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		name := func() string { return string(rune('a' + random.IntN(4))) }
		var s Scheduler
		var model []modelWaiter
		waiters := make([]Waiter, 12)
		drop := func(id int) { model = slices.DeleteFunc(model, func(m modelWaiter) bool { return m.id == id }) }
		for step := range 2000 {
			id := random.IntN(len(waiters))
			switch w := &waiters[id]; {
			case random.IntN(4) == 0:
				key, supply := name(), 1+random.IntN(3)
				var want, got []int
				for _, m := range model {
					// Odd waiters stand for those that want another type: they are passed over.
					if slices.Contains(m.keys, key) && m.id%2 == 0 && len(want) < supply {
						want = append(want, m.id)
					}
				}
				s.Signal(0, []byte(key))
				s.Signal(1, []byte(name()))
				s.Serve(func(w *Waiter, _ Key) bool {
					if w.Owner.(int)%2 == 0 {
						got = append(got, w.Owner.(int))
						s.Remove(w)
						drop(w.Owner.(int))
					}
					return len(got) < supply
				})
				if !slices.Equal(got, want) {
					t.Fatalf("seed %d, step %d: served %v, want %v", seed, step, got, want)
				}
			case w.Waiting():
				s.Remove(w)
				drop(id)
			default:
				m := modelWaiter{id, []string{name(), name()}, time.Duration(random.IntN(5))}
				w.Owner = id
				s.Add(w, 0, [][]byte{[]byte(m.keys[0]), []byte(m.keys[1])}, m.deadline)
				model = append(model, m)
			}
			var soonest modelWaiter
			for _, m := range model {
				if m.deadline != 0 && (soonest.deadline == 0 || m.deadline < soonest.deadline) {
					soonest = m
				}
			}
			if w, at := s.Soonest(); s.Len() != len(model) || at != soonest.deadline || w != nil && w.Owner != soonest.id {
				t.Fatalf("seed %d, step %d: %d waiters, soonest at %v; want %d, %v", seed, step, s.Len(), at, len(model), soonest)
			}
		}
	}
}

func TestServeFollowsAChain(t *testing.T) {
	var s Scheduler
	for _, hop := range [][2]string{{"b", "c"}, {"a", "b"}} {
		s.Add(&Waiter{Owner: hop[1]}, 0, [][]byte{[]byte(hop[0])}, 0)
	}
	var path string
	s.Signal(0, []byte("a"))
	s.Serve(func(w *Waiter, key Key) bool {
		path += key.Name
		s.Remove(w)
		s.Signal(0, []byte(w.Owner.(string)))
		return false
	})
	if path != "ab" || len(s.queues) != 0 {
		t.Errorf("served %q and left %d queues", path, len(s.queues))
	}
}
