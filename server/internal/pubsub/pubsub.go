// Package pubsub records who is subscribed to what, and delivers messages and
// keyspace notifications. Everything here needs the engine's lock.
//
// A subscription is an element of two lists, its topic's and its subscriber's,
// both in the order of subscribing. A message goes to its channel's
// subscribers first, and then to those of each pattern that matches.
package pubsub

import (
	"iter"

	"github.com/understudy-db/understudy/server/internal/glob"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// Kind is a namespace of topics.
type Kind uint8

// The kinds of topic.
const (
	Channel Kind = iota
	Pattern
	Shard
	kinds
)

// Topic is a channel or pattern that has at least one subscriber.
type Topic[S any] struct {
	name        string
	subscribers list[S]
	place       element[*Topic[S]]
	first       *subscription[S] // that of the topic's maker, while it lasts; most topics never have another
}

// Name is the channel or pattern. The caller must not change it.
func (t *Topic[S]) Name() []byte { return nocopy.Bytes(t.name) }

// Len counts the subscribers.
func (t *Topic[S]) Len() int { return t.subscribers.len }

// Subscribers yields the subscribers, oldest first. The current one may unsubscribe meanwhile.
func (t *Topic[S]) Subscribers() iter.Seq[S] { return t.subscribers.all() }

// Subscriptions is what one subscriber is subscribed to. Its zero value is nothing.
type Subscriptions[S any] struct {
	topics [kinds]list[*Topic[S]]
	later  map[*Topic[S]]*subscription[S] // those that are not their topic's first
}

type subscription[S any] struct {
	owner        *Subscriptions[S]
	inTopic      element[S]
	inSubscriber element[*Topic[S]]
}

func (s *Subscriptions[S]) to(t *Topic[S]) *subscription[S] {
	if t.first != nil && t.first.owner == s {
		return t.first
	}
	return s.later[t]
}

// Len counts the subscriptions of one kind. A nil s has none.
func (s *Subscriptions[S]) Len(k Kind) int {
	if s == nil {
		return 0
	}
	return s.topics[k].len
}

// Topics yields those of one kind, oldest first. The current one may be unsubscribed from meanwhile.
func (s *Subscriptions[S]) Topics(k Kind) iter.Seq[*Topic[S]] { return s.topics[k].all() }

// Hub is the topics of one server. Its zero value is empty.
type Hub[S any] struct {
	byName [kinds]map[string]*Topic[S]
	topics [kinds]list[*Topic[S]]
}

// Len counts the topics of one kind.
func (h *Hub[S]) Len(k Kind) int { return h.topics[k].len }

// Topics yields those of one kind, oldest first.
func (h *Hub[S]) Topics(k Kind) iter.Seq[*Topic[S]] { return h.topics[k].all() }

// Find returns a topic, or nil if it has no subscriber.
func (h *Hub[S]) Find(k Kind, name []byte) *Topic[S] { return h.byName[k][string(name)] }

// Matching yields the patterns that match a channel, in O(all patterns).
func (h *Hub[S]) Matching(channel []byte) iter.Seq[*Topic[S]] {
	return func(yield func(*Topic[S]) bool) {
		for t := range h.topics[Pattern].all() {
			if glob.Match(t.Name(), channel) && !yield(t) {
				return
			}
		}
	}
}

// Subscribe adds who, whose subscriptions are s, to a topic, unless it is there already. It takes O(1).
func (h *Hub[S]) Subscribe(who S, s *Subscriptions[S], k Kind, name []byte) {
	var sub *subscription[S]
	t := h.Find(k, name)
	switch {
	case t == nil:
		if h.byName[k] == nil {
			h.byName[k] = make(map[string]*Topic[S])
		}
		t = &Topic[S]{name: string(name), first: new(subscription[S])}
		h.byName[k][t.name], sub = t, t.first
		h.topics[k].push(&t.place, t)
	case s.to(t) == nil:
		if s.later == nil {
			s.later = make(map[*Topic[S]]*subscription[S])
		}
		sub = new(subscription[S])
		s.later[t] = sub
	default:
		return
	}
	sub.owner = s
	t.subscribers.push(&sub.inTopic, who)
	s.topics[k].push(&sub.inSubscriber, t)
}

// Unsubscribe removes a subscription, if s has it. It takes O(1).
func (h *Hub[S]) Unsubscribe(s *Subscriptions[S], k Kind, name []byte) {
	t := h.Find(k, name)
	if t == nil {
		return
	}
	sub := s.to(t)
	if sub == nil {
		return
	}
	if sub == t.first {
		t.first = nil
	} else {
		delete(s.later, t)
	}
	s.topics[k].remove(&sub.inSubscriber)
	if t.subscribers.remove(&sub.inTopic); t.Len() == 0 {
		h.topics[k].remove(&t.place)
		delete(h.byName[k], t.name)
	}
}

// UnsubscribeAll removes all of s, of every kind.
func (h *Hub[S]) UnsubscribeAll(s *Subscriptions[S]) {
	for k := range kinds {
		for t := range s.Topics(k) {
			h.Unsubscribe(s, k, t.Name())
		}
	}
}
