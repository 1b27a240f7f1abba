package stream

import (
	"bytes"
	"iter"
	"maps"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/ordered"
)

// Idempotency says how long a stream remembers which messages its producers
// have sent, so that one sent again is not added twice, and counts them.
type Idempotency struct {
	Duration   int64 // in seconds from the time in the entry's ID
	MaxSize    int64 // messages for each producer
	Added      int64 // messages ever remembered
	Duplicates int64 // messages ever recognised
}

// A Producer is a sender of messages that the stream remembers.
type Producer struct {
	Name []byte

	mark     *datatypes.ForkMark
	messages []sentMessage // oldest first
	ids      map[string]ID
}

type sentMessage struct {
	name string
	// expires is the first instant at which the message is forgotten, in Unix milliseconds.
	expires uint64
}

const (
	producerBytes = 400
	messageBytes  = 96
	// sweepInterval is how often Redis looks for expired messages, in milliseconds.
	sweepInterval = 1000
)

// expired counts the oldest messages that are forgotten by the time now.
func (p *Producer) expired(now int64) int {
	n := 0
	for n < len(p.messages) && p.messages[n].expires <= uint64(max(now, 0)) {
		n++
	}
	return n
}

// Len counts the messages remembered at the time now, in Unix milliseconds.
func (p *Producer) Len(now int64) int { return len(p.messages) - p.expired(now) }

// Messages yields the name and entry of each message remembered at the time now, oldest first.
func (p *Producer) Messages(now int64) iter.Seq2[string, ID] {
	return func(yield func(string, ID) bool) {
		for _, m := range p.messages[p.expired(now):] {
			if !yield(m.name, p.ids[m.name]) {
				return
			}
		}
	}
}

// Producers yields, in the order of their names, those with a message remembered at the time now.
func (s *Stream) Producers(now int64) iter.Seq[*Producer] {
	return func(yield func(*Producer) bool) { s.eachProducer(now, yield) }
}

//go:noinline
func (s *Stream) eachProducer(now int64, yield func(*Producer) bool) {
	eachByName(&s.producers, func(p *Producer) bool { return p.Len(now) == 0 || yield(p) })
}

// Recall returns the entry that a producer's message became, if that is still
// remembered. It forgets what has expired, so it counts as a change.
func (s *Stream) Recall(producer, message []byte, now int64) (ID, bool) {
	item, ok := ordered.Get(&s.producers, byName[*Producer]{name: producer})
	if !ok {
		return ID{}, false
	}
	id, ok := s.forget(item.value, item.value.expired(now)).ids[string(message)]
	return id, ok
}

// Remember records that a producer's message became the entry id, in place of any earlier record of it, under
// the limits in Idempotency, whose counts it leaves alone. Its window opens at the time in id, whatever now is.
func (s *Stream) Remember(producer, message []byte, id ID, now int64) {
	s.remember(producer, message, id, now, 0)
}

// RememberAwhile is Remember, but keeps even a message whose window has closed for as long as Redis may take to notice.
func (s *Stream) RememberAwhile(producer, message []byte, id ID, now int64) {
	s.remember(producer, message, id, now, uint64(max(now, 0))+sweepInterval)
}

func (s *Stream) remember(producer, message []byte, id ID, now int64, atLeastUntil uint64) {
	s.Sweep(now)
	item, ok := ordered.Get(&s.producers, byName[*Producer]{name: producer})
	if !ok {
		item.name = bytes.Clone(producer)
		item.value = &Producer{Name: item.name, mark: s.mark, ids: map[string]ID{}}
		ordered.Put(&s.producers, item)
		s.bytes += producerBytes + len(producer)
	}
	p := s.forget(item.value, 0)
	if _, known := p.ids[string(message)]; known {
		p.messages = slices.DeleteFunc(p.messages, func(m sentMessage) bool { return m.name == string(message) })
		s.bytes -= messageBytes + len(message)
	}
	const farFuture = 1 << 63
	expires := max(min(id.Ms, farFuture)+uint64(s.Idempotency.Duration)*1000, atLeastUntil)
	name := string(message)
	p.messages, p.ids[name] = append(p.messages, sentMessage{name, expires}), id
	s.bytes += messageBytes + len(name)
	if int64(len(p.messages)) > s.Idempotency.MaxSize {
		s.forget(p, 1)
	}
}

// forget drops p's n oldest messages, and returns the writable producer that is now in p's place.
func (s *Stream) forget(p *Producer, n int) *Producer {
	if p.mark != s.mark {
		p = &Producer{p.Name, s.mark, slices.Clone(p.messages), maps.Clone(p.ids)}
		ordered.Put(&s.producers, byName[*Producer]{p.Name, p})
	}
	for _, m := range p.messages[:n] {
		delete(p.ids, m.name)
		s.bytes -= messageBytes + len(m.name)
	}
	clear(p.messages[:n])
	p.messages = p.messages[n:]
	return p
}

// Sweep frees the producers that have gone quiet. It walks them all, but at most once a second.
func (s *Stream) Sweep(now int64) {
	if ordered.Len(&s.producers) > 0 && (now < s.sweptAt || now-s.sweptAt >= sweepInterval) {
		s.sweptAt = now
		s.dropProducers(func(p *Producer) bool { return p.Len(now) == 0 })
	}
}

// ForgetProducers forgets every message.
func (s *Stream) ForgetProducers() { s.dropProducers(func(*Producer) bool { return true }) }

func (s *Stream) dropProducers(drop func(*Producer) bool) {
	var gone []*Producer
	for item := range ordered.All(&s.producers) {
		if p := item.value; drop(p) {
			gone = append(gone, p)
		}
	}
	for _, p := range gone {
		ordered.Delete(&s.producers, byName[*Producer]{name: p.Name})
		s.bytes -= producerBytes + len(p.Name)
		for _, m := range p.messages {
			s.bytes -= messageBytes + len(m.name)
		}
	}
}
