package engine_test

import (
	"runtime"
	"testing"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// A sender is a peer whose output is written only when the test says that it has been.
type sender struct {
	conn
	full bool
}

func (s *sender) Expedite(*engine.Client) bool { return !s.full }

func (r *rig) subscribeSender() *sender {
	s := &sender{conn: conn{rig: r}}
	s.Client = r.Connect(s, 0)
	s.asks("SUBSCRIBE c", "*3 $9 subscribe $1 c :1")
	s.Offered()
	return s
}

func TestAReplyWaitsForWhatItsRequestSentToOthers(t *testing.T) {
	for name, release := range map[string]func(*sender){
		"written": func(s *sender) { s.read(); s.Offered() },
		"full":    func(s *sender) { s.full = true; s.Recheck() },
		"gone":    func(s *sender) { s.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				first, second, a, b := r.subscribeSender(), r.subscribeSender(), r.connect(), r.connect()
				a.send("PING")
				a.asks("PUBLISH c m;PING", "+PONG")
				b.asks("PUBLISH c m", "")
				a.gets("")
				for _, s := range []*sender{first, second} {
					a.gets("")
					b.gets("")
					wakes := []int{a.wakes, b.wakes}
					release(s)
					is(r, "both are woken", a.wakes > wakes[0] && b.wakes > wakes[1], true)
				}
				a.gets(":2 +PONG")
				b.gets(":2")
			})
		})
	}
}

func TestAReplyDoesNotWaitForHeldOrLaterOutput(t *testing.T) {
	withRig(t, func(r *rig) {
		s, a, b := r.subscribeSender(), r.connect(), r.connect()
		a.asks("PUBLISH c m", "")
		s.read()
		b.asks("PUBLISH c m", "")
		s.Offered()
		a.gets(":1")
		b.gets("")
		s.read()
		s.Offered()
		r.Do(s.Hold)
		b.asks("PUBLISH c m", ":1 :1")
	})
}

func TestAPublisherThatNeverReadsHoldsOnlyItsReplies(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	withRig(t, func(r *rig) {
		const messages = 5000
		var senders []*sender
		for range 20 {
			senders = append(senders, r.subscribeSender())
		}
		publisher, before := r.connect(), heap()
		for range messages {
			publisher.send("PUBLISH c m")
			for _, s := range senders {
				s.Take(nil)
				s.Offered()
			}
		}
		if grown := heap() - before; grown > 200*messages {
			t.Errorf("%d unread replies hold %d bytes", messages, grown)
		}
		is(r, "unread", publisher.Buffered(), 5*messages)
	})
}

func TestAHeldReplyStillWaitsOnceItIsReleased(t *testing.T) {
	withRig(t, func(r *rig) {
		s, c := r.subscribeSender(), r.connect()
		c.send("PING")
		r.Do(c.Hold)
		c.asks("PUBLISH c m", "+PONG")
		r.Do(c.Unhold)
		c.gets("")
		s.read()
		s.Offered()
		c.gets(":1")
	})
}
