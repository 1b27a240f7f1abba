package sentinel

import (
	"fmt"

	"github.com/understudy-db/understudy/server/internal/clientinfo"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/pubsub"
)

// An event waits in a sentinel's queue until that sentinel's lock can be taken. It is worded
// twice, since clients connect to the addresses in it, and those that use TLS need the TLS ports.
type event struct{ name, plain, secure string }

// A wording gives an event's message for the clients of one sentinel.
type wording func(s *Sentinel, tls bool) string

// spaced is an address as events spell it.
func spaced(address config.Endpoint) string { return fmt.Sprint(address.Host, " ", address.Port) }

// primary is the name and the address with which events end.
func (s *Sentinel) primary(tls bool) string { return s.Name + " " + spaced(s.Monitor.Primary.At(tls)) }

// Announce has every sentinel publish an event about a member.
func (m *Monitor) Announce(name string, member *Member, more string) {
	m.publish(name, m.about(member, more))
}

func (m *Monitor) about(member *Member, more string) wording {
	return func(s *Sentinel, tls bool) string {
		if member == m.Primary {
			return "master " + s.primary(tls) + more
		}
		return fmt.Sprintf("slave %s %s @ %s%s", member.At(tls), spaced(member.At(tls)), s.primary(tls), more)
	}
}

func (m *Monitor) announceSentinel(name string, subject *Sentinel) {
	for _, s := range subject.Others() {
		s.enqueue(name, func(s *Sentinel, tls bool) string {
			return fmt.Sprintf("sentinel %s %s @ %s", subject.ID, spaced(subject.Announced(tls)), s.primary(tls))
		})
	}
}

func (m *Monitor) publish(name string, word wording) {
	for _, s := range m.sentinels {
		s.enqueue(name, word)
	}
}

func (s *Sentinel) enqueue(name string, word wording) {
	if s.Down || s.Name == "" {
		return
	}
	ev := event{name: name, plain: word(s, false)}
	if s.TLSPort != 0 {
		ev.secure = word(s, true)
	}
	s.events = append(s.events, ev)
}

// deliver must be called without any lock.
func (m *Monitor) deliver() {
	for _, s := range m.sentinels {
		s.Engine.Do(s.flush)
	}
}

// flush needs only the lock of the sentinel's engine, which keeps the events in order.
func (s *Sentinel) flush() {
	var events []event
	s.Monitor.Inspect(func() { events, s.events = s.events, nil })
	for _, ev := range events {
		s.Engine.Log.Noticef("%s %s", ev.name, ev.plain)
		broker, channel := pubsub.Of(s.Engine), []byte(ev.name)
		broker.PublishTo(func(cl *engine.Client) bool { return !clientinfo.UsesTLS(cl) }, pubsub.Channel, channel, []byte(ev.plain))
		if ev.secure != "" {
			broker.PublishTo(clientinfo.UsesTLS, pubsub.Channel, channel, []byte(ev.secure))
		}
	}
}
