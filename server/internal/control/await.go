package control

import (
	"slices"
	"sync"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/pubsub"
)

// A Condition is a number of clients that are blocked on a key, in any database, or that would get a message sent to a channel.
type Condition struct {
	Subscribed bool
	Name       string
	// Clients is the least number, or 0 for exactly none.
	Clients int
}

func (c Condition) metBy(count int) bool {
	return count == c.Clients || c.Clients > 0 && count > c.Clients
}

// An awaiter adds up the counts of several servers. Each reports at the end of every turn, before its replies
// leave, so the sum is always one that clients could have seen, and no state is too brief to be noticed.
type awaiter struct {
	Condition
	over chan struct{} // closed once err and total are final

	mu      sync.Mutex
	total   int
	unheard int // servers that have yet to report
	open    int // servers that have not closed
	err     error
}

// A watch is one server's part in an awaiter.
type watch struct {
	*awaiter
	count  int
	closed bool
}

// Await waits until a condition holds among all the scope's servers together, and returns the count. It fails after a
// timeout of real time, when they have all closed, or when cancel is closed. It must be called without any lock.
func (s Scope) Await(c Condition, timeout time.Duration, cancel <-chan struct{}) (int, error) {
	members := s.Members()
	if err := members[0].CheckBubble(); err != nil {
		return 0, err
	}
	a := &awaiter{Condition: c, over: make(chan struct{}), unheard: len(members), open: len(members)}
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	for _, e := range members {
		e.Inspect(func(bool) { Of(e).watch(a) })
		defer e.Inspect(func(bool) { Of(e).unwatch(a) })
	}
	select {
	case <-a.over:
	case <-timer.C:
	case <-cancel:
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ended() {
		return a.total, a.err
	}
	what := "blocked on"
	if c.Subscribed {
		what = "subscribed to"
	}
	return a.total, engine.Errorf("TIMEOUT after %v, %d clients are %s '%s', not %d", timeout, a.total, what, engine.Quote([]byte(c.Name), 128), c.Clients)
}

func (a *awaiter) ended() bool {
	select {
	case <-a.over:
		return true
	default:
		return false
	}
}

func (p *Panel) watch(a *awaiter) {
	w := watch{awaiter: a}
	p.report(&w, true)
	p.awaiting = append(p.awaiting, w)
	engine.SetHook(&p.engine.Hooks.TurnEnding, "await", func() {
		for i := range p.awaiting {
			p.report(&p.awaiting[i], false)
		}
	})
}

func (p *Panel) unwatch(a *awaiter) {
	if p.awaiting = slices.DeleteFunc(p.awaiting, func(w watch) bool { return w.awaiter == a }); len(p.awaiting) == 0 {
		engine.UnsetHook(&p.engine.Hooks.TurnEnding, "await")
	}
}

func (p *Panel) report(w *watch, first bool) {
	count, _ := p.Count(w.Condition)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.ended() {
		return
	}
	if w.total, w.count = w.total+count-w.count, count; first {
		w.unheard--
	}
	if p.engine.Closed() && !w.closed {
		w.closed = true
		w.open--
	}
	if w.open == 0 {
		w.err = engine.ErrClosed
	}
	if w.open == 0 || w.unheard == 0 && w.metBy(w.total) {
		close(w.over)
	}
}

// Count counts this server's clients that a condition is about, and reports whether they are enough.
func (p *Panel) Count(c Condition) (count int, met bool) {
	if c.Subscribed {
		count = p.subscribers([]byte(c.Name))
	} else {
		for db := range p.engine.Data.Count() {
			count += p.engine.Waiters().Count(db, []byte(c.Name))
		}
	}
	return count, c.metBy(count)
}

// subscribers counts the clients that have the name as a channel or a pattern, or a pattern that matches it.
func (p *Panel) subscribers(name []byte) int {
	broker, clients := pubsub.Of(p.engine), map[*engine.Client]bool{}
	topics := slices.AppendSeq([]*pubsub.Topic{
		broker.Find(pubsub.Channel, name), broker.Find(pubsub.Shard, name), broker.Find(pubsub.Pattern, name),
	}, broker.Matching(name))
	for _, topic := range topics {
		if topic != nil {
			for cl := range topic.Subscribers() {
				clients[cl] = true
			}
		}
	}
	return len(clients)
}
