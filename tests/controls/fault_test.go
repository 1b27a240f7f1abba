package controls

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/understudy-db/understudy/internal/errno"
	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

func TestFaultFilters(t *testing.T) {
	s := server.Run(t)
	c, worker := dial(t, s), dial(t, s)
	worker.ok("CLIENT SETNAME worker-1")
	c.ok("TEST FAULT ERROR READONLY COMMAND set KEY user:* COUNT 2", "SET other 1", "GET user:1")
	c.do("SET user:1 x", "(error) READONLY You can't write against a read only replica.")
	c.ok("MULTI")
	c.do("SET user:1 x", "(error) READONLY...")
	c.do("EXEC", "(error) EXECABORT...")
	c.do("SET user:1 x NX", "OK")

	require.NoError(t, s.Inject(server.Fault{Error: "out of order", Client: "worker-*"}))
	worker.do("PING", "(error) ERR out of order")
	c.do("PING", "PONG")
	worker.ok("TEST FAULT CLEAR", "PING")
	if s.Inject(server.Fault{Command: "GET"}) == nil || s.Inject(server.Fault{Drop: true, Hang: true}) == nil {
		t.Error("a fault without exactly one action was taken")
	}
}

func TestFaultRateFollowsTheSeed(t *testing.T) {
	outcomes := func() (pattern string) {
		c := dial(t, server.Run(t, server.Config("seed", "3")))
		c.ok("TEST FAULT ERROR OOM RATE 0.25")
		for range 400 {
			reply, err := c.Do("PING")
			require.NoError(t, err)
			pattern += string(reply.Kind)
		}
		return pattern
	}
	if first := outcomes(); first != outcomes() || strings.Count(first, "-") < 70 || strings.Count(first, "-") > 130 {
		t.Errorf("outcomes: %s", first)
	}
}

func TestDelayAndHangHoldUpOnlyTheirClient(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		slow, hung, other := dial(t, s), dial(t, s), dial(t, s)
		other.ok("TEST FAULT DELAY 300 KEY slow", "TEST FAULT HANG KEY hung COUNT 1")
		start := time.Now()
		slow.send("INCR slow", "INCR slow")
		hung.send("INCR hung")
		other.do("KEYS *", `["slow"]`)
		slow.expect("(integer) 1")
		if time.Since(start) != 300*time.Millisecond {
			t.Errorf("the first reply took %v", time.Since(start))
		}
		slow.expect("(integer) 2")
		other.ok("CLIENT PAUSE 1", "PING")
		hung.expectSilence()
		require.NoError(t, s.ClearFaults())
		hung.expect("(integer) 1")
	})
}

func TestDrops(t *testing.T) {
	s := server.Run(t)
	c := dial(t, s)
	for _, drop := range []struct{ action, count string }{{"DROP", "(nil)"}, {"DROP-REPLY", `"1"`}} {
		victim := client{wire.Dial(t, s.Addr()), t}
		c.ok("TEST FAULT " + drop.action + " COMMAND incr COUNT 1")
		victim.send("PING", "INCR n", "INCR n")
		victim.expect("PONG")
		victim.expectClosed()
		c.do("GET n", drop.count)
	}
	waiter := dial(t, s)
	c.ok("TEST FAULT DROP-REPLY COMMAND blpop")
	waiter.send("BLPOP jobs 0")
	c.ok("RPUSH jobs lost")
	waiter.expectClosed()
	c.do("LLEN jobs", "(integer) 0")
}

func TestOutageAndRestart(t *testing.T) {
	s := server.Run(t)
	connect := func() client { return client{wire.Dial(t, s.Addr()), t} }
	c, other := connect(), connect()
	runID := func(c client) string {
		_, id, _ := strings.Cut(c.Must(t, "INFO", "server").Text, "run_id:")
		return id[:40]
	}
	before := runID(other)
	c.ok("SET k v", `SCRIPT LOAD "return 1"`, "TEST OUTAGE")
	other.expectClosed()
	c.do("GET k", "(error) ERR the server is down...")
	if _, err := net.Dial("tcp", s.Addr()); errno.Of(err) != syscall.ECONNREFUSED {
		t.Errorf("dialling in an outage: %v", err)
	}
	if _, err := s.Dial(t.Context(), "", ""); err == nil {
		t.Error("Dial works in an outage")
	}
	const exists = "SCRIPT EXISTS e0e1f9fabfc9d4800c877a703b823ac0578ff8db"
	c.ok("TEST OUTAGE END")
	connect().do(exists, "[1]")

	c.ok("TEST OUTAGE", "TEST RESTART")
	c.expectClosed()
	c = connect()
	c.do("GET k", `"v"`)
	c.do(exists, "[0]")
	if runID(c) == before {
		t.Error("the run ID is the same after a restart")
	}
	require.NoError(t, s.Restart(false))
	c.expectClosed()
	connect().do("GET k", "(nil)")
}

func TestTimedOutage(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		c := dial(t, s)
		c.ok("TEST OUTAGE 2000")
		c.expectClosed()
		time.Sleep(1999 * time.Millisecond)
		if _, err := s.Dial(t.Context(), "", ""); err == nil {
			t.Error("the outage ended early")
		}
		time.Sleep(2 * time.Millisecond)
		dial(t, s).ok("PING")
	})
}

func TestAwait(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		c, first, second := dial(t, s), dial(t, s), dial(t, s)
		c.do("TEST AWAIT BLOCKED jobs 1 50", "(error) TIMEOUT after 50ms, 0 clients are blocked on 'jobs', not 1")
		c.send("TEST AWAIT BLOCKED jobs 2")
		first.send("BLPOP jobs 0")
		s.Advance(time.Hour)
		c.expectSilence()
		second.send("SELECT 1", "XREAD BLOCK 0 STREAMS jobs $")
		c.expect("(integer) 2")

		time.AfterFunc(time.Second, func() { _, _ = first.Close(), second.Close() })
		require.NoError(t, s.AwaitBlocked("jobs", 0, time.Minute))
		time.AfterFunc(time.Second, func() { c.send("PSUBSCRIBE news.*") })
		require.NoError(t, s.AwaitSubscribed("news.today", 1, time.Minute))
		if s.AwaitSubscribed("weather", 1, time.Second) == nil {
			t.Error("a wait for nobody succeeded")
		}
	})
}

func TestLog(t *testing.T) {
	s := server.Run(t)
	c := dial(t, s)
	c.ok("SET early 1", "TEST LOG ON")
	for _, line := range []string{"SET k 'a b'", "INCR k", "NOSUCH 1", `EVAL "redis.call('DEL','k')" 0`, "AUTH default hunter2", "HELLO 9 AUTH default hunter2",
		"ACL SETUSER u >hunter2 hunter2", "CONFIG SET requirepass hunter2 x", "MIGRATE hunter2"} {
		c.send(line)
		_, err := c.Receive()
		require.NoError(t, err)
	}
	var got []string
	for _, command := range s.Commands() {
		got = append(got, command.String())
	}
	want := []string{`SET k "a b"`, `INCR k -> "ERR value is not an integer or out of range"`, `NOSUCH 1 -> "ERR unknown command 'NOSUCH', with args beginning with: '1' "`,
		`EVAL "redis.call('DEL','k')" 0`, "DEL k", "AUTH (redacted) (redacted)"}
	if len(got) != 10 || !slices.Equal(got[:len(want)], want) || strings.Contains(fmt.Sprint(got, c.Must(t, "TEST", "LOG")), "hunter2") {
		t.Errorf("got %q", got)
	}
	c.do("TEST UNSUPPORTED", `["NOSUCH"]`)
	c.ok("TEST LOG CLEAR", "TEST LOG ON 2", "ECHO 1", "ECHO 2", "ECHO 3", "ECHO 4", "ECHO 5", "TEST LOG OFF", "ECHO 6")
	if got := fmt.Sprint(s.Commands()); got != "[ECHO 4 ECHO 5]" {
		t.Errorf("with a limit of two: %s", got)
	}
}
