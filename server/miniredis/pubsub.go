package miniredis

import (
	"cmp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/tidwall/redcon"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/pubsub"
)

// Publish sends a message, and counts its receivers.
func (m *Miniredis) Publish(channel, message string) int {
	return m.do("PUBLISH", channel, message).number()
}

// PubSubChannels lists the channels that have subscribers and match a pattern, sorted. "" matches all.
func (m *Miniredis) PubSubChannels(pattern string) []string {
	channels, _ := m.do("PUBSUB", "CHANNELS", cmp.Or(pattern, "*")).sorted()
	return channels
}

// PubSubNumSub counts the subscribers of each channel.
func (m *Miniredis) PubSubNumSub(channels ...string) map[string]int {
	counts := map[string]int{}
	for pair := range slices.Chunk(m.doAll([]string{"PUBSUB", "NUMSUB"}, channels).words, 2) {
		counts[pair[0]], _ = strconv.Atoi(pair[1])
	}
	return counts
}

// PubSubNumPat counts the subscriptions to patterns. Unlike PUBSUB NUMPAT, it counts a pattern once for each subscriber.
func (m *Miniredis) PubSubNumPat() (n int) {
	m.locked(func() {
		for topic := range pubsub.Of(m.engine).Topics(pubsub.Pattern) {
			n += topic.Len()
		}
	})
	return n
}

// A PubsubMessage came by a subscription to its channel.
type PubsubMessage struct{ Channel, Message string }

// A PubsubPmessage came by a subscription to a pattern.
type PubsubPmessage struct{ Pattern, Channel, Message string }

// A Subscriber gets messages on Go channels, in the order of their publishing. A publisher does not wait for it.
type Subscriber struct {
	server    *Miniredis
	client    *engine.Client
	messages  chan PubsubMessage
	pmessages chan PubsubPmessage

	wakes      atomic.Int64 // that deliver has yet to answer; it runs only while there are some
	delivering sync.WaitGroup
	closing    sync.Once
	closed     chan struct{}
}

// NewSubscriber makes a subscriber with no subscriptions. The caller must Close it.
func (m *Miniredis) NewSubscriber() *Subscriber {
	must(m.engine.CheckBubble())
	s := &Subscriber{server: m, messages: make(chan PubsubMessage), pmessages: make(chan PubsubPmessage), closed: make(chan struct{})}
	s.client = m.engine.Connect((*subscriberPeer)(s), engine.Hidden)
	return s
}

// Messages gives what comes by [Subscriber.Subscribe].
func (s *Subscriber) Messages() <-chan PubsubMessage { return s.messages }

// Pmessages gives what comes by [Subscriber.Psubscribe].
func (s *Subscriber) Pmessages() <-chan PubsubPmessage { return s.pmessages }

// Subscribe adds a channel, and returns the Count.
func (s *Subscriber) Subscribe(c string) int {
	return s.change((*pubsub.Broker).Join, pubsub.Channel, c)
}

// Unsubscribe removes a channel, and returns the Count.
func (s *Subscriber) Unsubscribe(c string) int {
	return s.change((*pubsub.Broker).Leave, pubsub.Channel, c)
}

// Psubscribe adds a pattern, and returns the Count.
func (s *Subscriber) Psubscribe(pat string) int {
	return s.change((*pubsub.Broker).Join, pubsub.Pattern, pat)
}

// Punsubscribe removes a pattern, and returns the Count.
func (s *Subscriber) Punsubscribe(pat string) int {
	return s.change((*pubsub.Broker).Leave, pubsub.Pattern, pat)
}

func (s *Subscriber) change(change func(*pubsub.Broker, *engine.Client, pubsub.Kind, []byte), kind pubsub.Kind, name string) int {
	s.server.locked(func() {
		if !s.client.Ended() {
			change(pubsub.Of(s.server.engine), s.client, kind, []byte(name))
		}
	})
	return s.Count()
}

// Count is the number of channels and patterns.
func (s *Subscriber) Count() int { return len(s.Channels()) + len(s.Patterns()) }

// Channels lists the channels, sorted.
func (s *Subscriber) Channels() []string { return s.topics(pubsub.Channel) }

// Patterns lists the patterns, sorted.
func (s *Subscriber) Patterns() []string { return s.topics(pubsub.Pattern) }

func (s *Subscriber) topics(kind pubsub.Kind) (names []string) {
	s.server.locked(func() {
		if all := pubsub.SubscriptionsOf(s.client); all != nil {
			for topic := range all.Topics(kind) {
				names = append(names, string(topic.Name()))
			}
		}
	})
	slices.Sort(names)
	return names
}

// Close ends the subscriptions, and closes both Go channels.
func (s *Subscriber) Close() {
	s.closing.Do(func() {
		s.client.Close()
		close(s.closed)
		s.delivering.Wait()
		close(s.messages)
		close(s.pmessages)
	})
}

func (s *Subscriber) deliver() {
	for wakes := s.wakes.Load(); wakes > 0; wakes = s.wakes.Add(-wakes) {
		out, _ := s.client.Take(nil)
		frames := make([]byte, out.Len())
		out.Fill(frames)
		for len(frames) > 0 {
			n, frame := redcon.ReadNextRESP(frames)
			var words []string
			frame.ForEach(func(word redcon.RESP) bool {
				words = append(words, word.String())
				return true
			})
			if frames = frames[n:]; words[0] == "message" {
				send(s.messages, PubsubMessage{words[1], words[2]}, s.closed)
			} else {
				send(s.pmessages, PubsubPmessage{words[1], words[2], words[3]}, s.closed)
			}
		}
	}
}

func send[M any](to chan<- M, message M, closed <-chan struct{}) {
	select {
	case to <- message:
	case <-closed:
	}
}

// subscriberPeer is a Subscriber as the engine sees it.
type subscriberPeer Subscriber

func (p *subscriberPeer) Wake() {
	if p.wakes.Add(1) == 1 {
		p.delivering.Go((*Subscriber)(p).deliver)
	}
}

func (*subscriberPeer) Abort()                        {}
func (*subscriberPeer) Addrs() (remote, local string) { return "go:0", "go:0" }
func (*subscriberPeer) Local() bool                   { return true }
