package control

import (
	"slices"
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

type awaiter struct {
	Condition
	asker *engine.Client
	timer *engine.Timer
	done  func(count int, err error)
}

// Await calls done when the condition holds, perhaps at once, or with an error after a timeout
// of real time. If the client that asked, which may be nil, has gone by then, it does not.
func (p *Panel) Await(c Condition, timeout time.Duration, asker *engine.Client, done func(count int, err error)) {
	if count, met := p.Count(c); met {
		done(count, nil)
		return
	}
	a := &awaiter{Condition: c, asker: asker, done: done}
	a.timer = p.engine.After(timeout, func() {
		count, _ := p.Count(c)
		what := "blocked on"
		if c.Subscribed {
			what = "subscribed to"
		}
		p.finish(a, count, engine.Errorf("TIMEOUT after %v, %d clients are %s '%s', not %d", timeout, count, what, engine.Quote([]byte(c.Name), 128), c.Clients))
	})
	p.awaiting = append(p.awaiting, a)
	engine.SetHook(&p.engine.Hooks.TurnEnding, "await", p.review)
}

func (p *Panel) review() {
	for _, a := range slices.Clone(p.awaiting) {
		if count, met := p.Count(a.Condition); met || a.gone() {
			p.finish(a, count, nil)
		}
	}
}

func (a *awaiter) gone() bool { return a.asker != nil && !a.asker.Blocked() }

func (p *Panel) finish(a *awaiter, count int, err error) {
	a.timer.Stop()
	if p.awaiting = slices.DeleteFunc(p.awaiting, func(other *awaiter) bool { return other == a }); len(p.awaiting) == 0 {
		engine.UnsetHook(&p.engine.Hooks.TurnEnding, "await")
	}
	if !a.gone() {
		a.done(count, err)
	}
}

// Count counts the clients that a condition is about, and reports whether it holds.
func (p *Panel) Count(c Condition) (count int, met bool) {
	if c.Subscribed {
		count = p.subscribers([]byte(c.Name))
	} else {
		for db := range p.engine.Data.Count() {
			count += p.engine.Waiters().Count(db, []byte(c.Name))
		}
	}
	return count, count == c.Clients || c.Clients > 0 && count > c.Clients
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
