// Package pubsub records who is subscribed to what, and delivers messages and
// keyspace notifications. Everything here needs the engine's lock.
//
// A subscription is an element of two lists, its topic's and its subscriber's,
// both in the order of subscribing. A message goes to its channel's
// subscribers first, and then to those of each pattern that matches.
package pubsub

import (
	"iter"

	"github.com/understudy-db/understudy/server/internal/engine"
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
type Topic struct {
	name        string
	subscribers list[*engine.Client]
	place       element[*Topic]
	first       *subscription // that of the topic's maker, while it lasts; most topics never have another
}

// Name is the channel or pattern. The caller must not change it.
func (t *Topic) Name() []byte { return nocopy.Bytes(t.name) }

// Len counts the subscribers.
func (t *Topic) Len() int { return t.subscribers.len }

// Subscribers yields the subscribers, oldest first. The current one may unsubscribe meanwhile.
func (t *Topic) Subscribers() iter.Seq[*engine.Client] { return t.subscribers.all() }

// Subscriptions is what one subscriber is subscribed to. Its zero value is nothing.
type Subscriptions struct {
	topics [kinds]list[*Topic]
	later  map[*Topic]*subscription // those that are not their topic's first
}

type subscription struct {
	owner        *Subscriptions
	inTopic      element[*engine.Client]
	inSubscriber element[*Topic]
}

func (s *Subscriptions) to(t *Topic) *subscription {
	if t.first != nil && t.first.owner == s {
		return t.first
	}
	return s.later[t]
}

// Len counts the subscriptions of one kind. A nil s has none.
func (s *Subscriptions) Len(k Kind) int {
	if s == nil {
		return 0
	}
	return s.topics[k].len
}

// Topics yields those of one kind, oldest first. The current one may be unsubscribed from meanwhile.
func (s *Subscriptions) Topics(k Kind) iter.Seq[*Topic] { return s.topics[k].all() }

// Hub is the topics of one server. Its zero value is empty.
type Hub struct {
	byName [kinds]map[string]*Topic
	topics [kinds]list[*Topic]
}

// Len counts the topics of one kind.
func (h *Hub) Len(k Kind) int { return h.topics[k].len }

// Topics yields those of one kind, oldest first.
func (h *Hub) Topics(k Kind) iter.Seq[*Topic] { return h.topics[k].all() }

// Find returns a topic, or nil if it has no subscriber.
func (h *Hub) Find(k Kind, name []byte) *Topic { return h.byName[k][string(name)] }

// Matching yields the patterns that match a channel, in O(all patterns).
func (h *Hub) Matching(channel []byte) iter.Seq[*Topic] {
	return func(yield func(*Topic) bool) {
		for t := range h.topics[Pattern].all() {
			if glob.Match(t.Name(), channel) && !yield(t) {
				return
			}
		}
	}
}

// Subscribe adds who, whose subscriptions are s, to a topic, unless it is there already. It takes O(1).
func (h *Hub) Subscribe(who *engine.Client, s *Subscriptions, k Kind, name []byte) {
	var sub *subscription
	t := h.Find(k, name)
	switch {
	case t == nil:
		if h.byName[k] == nil {
			h.byName[k] = make(map[string]*Topic)
		}
		t = &Topic{name: string(name), first: new(subscription)}
		h.byName[k][t.name], sub = t, t.first
		h.topics[k].push(&t.place, t)
	case s.to(t) == nil:
		if s.later == nil {
			s.later = make(map[*Topic]*subscription)
		}
		sub = new(subscription)
		s.later[t] = sub
	default:
		return
	}
	sub.owner = s
	t.subscribers.push(&sub.inTopic, who)
	s.topics[k].push(&sub.inSubscriber, t)
}

// Unsubscribe removes a subscription, if s has it. It takes O(1).
func (h *Hub) Unsubscribe(s *Subscriptions, k Kind, name []byte) {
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
func (h *Hub) UnsubscribeAll(s *Subscriptions) {
	for k := range kinds {
		for t := range s.Topics(k) {
			h.Unsubscribe(s, k, t.Name())
		}
	}
}
