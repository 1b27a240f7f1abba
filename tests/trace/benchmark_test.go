package trace

import (
	"fmt"
	"io"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

const pipelined = 64

// pipeline returns a function that sends a batch of SETs and GETs in memory, and reads the replies.
func pipeline(tb testing.TB, log string) func() {
	conn, err := server.Run(tb, server.Config("test-log", log)).Dial(tb.Context(), "", "")
	require.NoError(tb, err)
	var requests []byte
	for i := range pipelined / 2 {
		key := fmt.Sprintf("key:%012d", i)
		requests = wire.AppendCommand(wire.AppendCommand(requests, "SET", key, "value"), "GET", key)
	}
	replies := make([]byte, pipelined/2*len("+OK\r\n$5\r\nvalue\r\n"))
	return func() {
		if _, err := conn.Write(requests); err != nil {
			tb.Fatal(err)
		}
		if _, err := io.ReadFull(conn, replies); err != nil {
			tb.Fatal(err)
		}
	}
}

// BenchmarkPipeline has no socket to share the cost with, so it shows the log at its dearest.
func BenchmarkPipeline(b *testing.B) {
	for _, log := range []string{"no", "yes", "100000"} {
		b.Run("test-log="+log, func(b *testing.B) {
			batch := pipeline(b, log)
			for b.Loop() {
				batch()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*pipelined), "ns/command")
		})
	}
}

func TestAFullLogMakesNoGarbage(t *testing.T) {
	garbage := func(log string) float64 {
		batch := pipeline(t, log)
		batches := func() {
			for range 100 {
				batch()
			}
		}
		return testing.AllocsPerRun(3, batches)
	}
	if off, on := garbage("no"), garbage("1000"); on > off+2 {
		t.Errorf("%v allocations with the log on, and %v with it off", on, off)
	}
}
