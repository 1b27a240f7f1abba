// Package pubsub tests delivery at sizes that do not suit a transcript, and measures it beside Redis.
package pubsub

import (
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

func TestSubscriberPastItsLimitIsDropped(t *testing.T) {
	s := server.Run(t, server.Config("client-output-buffer-limit", "pubsub", "64kb", "0", "0"))
	dial := func() *wire.Conn { return wire.InMemory(t, s.Dial) }
	publisher, listener, bystander := dial(), dial(), dial()
	listener.Must(t, "PSUBSCRIBE", "b*", "bi*", "big*")
	bystander.Must(t, "PSUBSCRIBE", "small")
	publisher.Must(t, "PUBLISH", "big", strings.Repeat("x", 1<<17))
	if n := publisher.Must(t, "PUBSUB", "NUMPAT").Int(); n != 1 {
		t.Errorf("%d patterns are left, want 1", n)
	}
	publisher.Must(t, "PUBLISH", "small", "x")
	if got, err := bystander.Receive(); err != nil || got.String() != `["pmessage", "small", "small", "x"]` {
		t.Errorf("the other subscriber got %v (%v)", got, err)
	}
}

// BenchmarkFanOut publishes to 100 subscribers, 64 messages to a pipeline. An operation is one message that all have read.
func BenchmarkFanOut(b *testing.B) {
	b.Run("understudy", func(b *testing.B) { fanOut(b, process.Start(b, process.Build(b))) })
	b.Run("redis", func(b *testing.B) { fanOut(b, process.Redis(b)) })
	b.Run("valkey", func(b *testing.B) {
		fanOut(b, process.Start(b, process.ValkeyServer(b)))
	})
}

func fanOut(b *testing.B, s *process.Server) {
	const subscribers, depth, payload = 100, 64, "0123456789abcdef"
	frame := len(wire.AppendCommand(nil, "message", "news", payload))
	batches := (b.N + depth - 1) / depth
	var readers sync.WaitGroup
	for range subscribers {
		conn := s.Dial(b)
		conn.Must(b, "SUBSCRIBE", "news")
		if err := conn.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
			b.Fatal(err)
		}
		readers.Go(func() {
			if _, err := io.CopyN(io.Discard, conn.Conn, int64(batches*depth*frame)); err != nil {
				b.Error(err)
			}
		})
	}
	publisher := s.Dial(b)
	batch := []byte(strings.Repeat(string(wire.AppendCommand(nil, "PUBLISH", "news", payload)), depth))
	b.ResetTimer()
	for range batches {
		if _, err := publisher.Write(batch); err != nil {
			b.Fatal(err)
		}
		for range depth {
			if reply, err := publisher.Receive(); err != nil || reply.Int() != subscribers {
				b.Fatalf("PUBLISH gave %v (%v)", reply, err)
			}
		}
	}
	readers.Wait()
}
