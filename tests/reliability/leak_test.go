package reliability

import (
	"errors"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

type holdings struct{ goroutines, descriptors, heap int }

func measure() holdings {
	runtime.GC()
	runtime.GC() // the first only ages the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	open, _ := os.ReadDir("/dev/fd") // none on Windows
	return holdings{runtime.NumGoroutine(), len(open), int(stats.HeapAlloc)}
}

// cycle closes a server while its clients, on sockets and in memory, are blocked, subscribed and in a script.
func cycle(t *testing.T, n int) {
	s, err := server.Start()
	if err != nil {
		t.Fatal(err)
	}
	var conns []*wire.Conn
	for i := range 4 {
		c := connect(s, i%2 == 0)
		if conns = append(conns, c); i < 2 {
			c.Must(t, "SUBSCRIBE", "news")
		} else {
			c.Must(t, "SET", "token", "x", "EX", "100")
			err = errors.Join(err, c.Send("BLPOP", "jobs", "100"))
		}
	}
	scripted := connect(s, true) // so that the script is running once Send returns
	err = errors.Join(err, scripted.Send("EVAL", "while true do redis.call('incr', 'n') end", "0"))
	waiting := make(chan struct{})
	go func() {
		_, _ = s.Do("BLPOP", "jobs", 0) // Close ends it
		close(waiting)
	}()
	s.Close()
	<-waiting
	for _, c := range append(conns, scripted) {
		if reply, err := c.Receive(); err == nil && reply.Kind != wire.Error || os.IsTimeout(err) {
			t.Fatalf("cycle %d: a connection outlived its server: %v, %v", n, reply, err)
		}
		err = errors.Join(err, c.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestStartingAndClosingLeaksNothing(t *testing.T) {
	const slack = 256 << 10 // for the runtime's own caches
	for n := range 20 {
		cycle(t, n)
	}
	before, cycles := measure(), size(100, 10_000)
	for n := range cycles {
		cycle(t, n)
	}
	leaked := func(h holdings) bool {
		return h.goroutines > before.goroutines || h.descriptors > before.descriptors || h.heap > before.heap+slack
	}
	after := measure()
	// A goroutine is still counted for a moment after it has said that it is done.
	for tries := 0; leaked(after) && tries < 100; tries++ {
		time.Sleep(10 * time.Millisecond)
		after = measure()
	}
	if t.Logf("%d cycles: %+v before, %+v after", cycles, before, after); leaked(after) {
		t.Fail()
	}
}
