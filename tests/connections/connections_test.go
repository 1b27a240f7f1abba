// Package connections tests what transcripts cannot show, on each kind of connection:
// long pipelines, disconnects, deadlines and closing.
package connections

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

func onEach(t *testing.T, test func(t *testing.T, s *server.Server, dial func() *wire.Conn)) {
	t.Run("memory", func(t *testing.T) {
		s := server.Run(t)
		test(t, s, func() *wire.Conn { return wire.InMemory(t, s.Dial) })
	})
	t.Run("tcp", func(t *testing.T) {
		s := server.Run(t)
		test(t, s, func() *wire.Conn { return wire.Dial(t, s.Addr()) })
	})
}

func write(t *testing.T, conn net.Conn, text string) {
	t.Helper()
	if _, err := io.WriteString(conn, text); err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, conn *wire.Conn, replies ...string) {
	t.Helper()
	for _, want := range replies {
		if got, err := conn.Receive(); err != nil || got.String() != want {
			t.Fatalf("got %v (%v), want %s", got, err, want)
		}
	}
}

func awaitBlocked(t *testing.T, s *server.Server, n int) {
	t.Helper()
	require.Eventually(t, fmt.Sprint(n, " blocked clients"), func() bool {
		info, _ := s.Do("INFO", "clients")
		return strings.Contains(info.(string), fmt.Sprintf("\nblocked_clients:%d\r", n))
	})
}

func TestPipelineWrittenBeforeAnyRead(t *testing.T) {
	onEach(t, func(t *testing.T, _ *server.Server, dial func() *wire.Conn) {
		const n = 30_000 // far more, each way, than socket buffers hold
		conn, text := dial(), strings.Repeat("x", 1000)
		write(t, conn, strings.Repeat(string(wire.AppendCommand(nil, "ECHO", text)), n))
		want := bytes.Repeat([]byte("$1000\r\n"+text+"\r\n"), n)
		got := make([]byte, len(want))
		if _, err := io.ReadFull(conn, got); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("the replies are not the echoes (%v)", err)
		}
	})
}

func TestWaiterThatLeavesTakesNothing(t *testing.T) {
	onEach(t, func(t *testing.T, s *server.Server, dial func() *wire.Conn) {
		gone, stays := dial(), dial()
		write(t, gone, "BLPOP jobs 0\r\nSET behind 1\r\n")
		awaitBlocked(t, s, 1)
		write(t, stays, "BLPOP jobs 0\r\n")
		awaitBlocked(t, s, 2)
		if err := gone.Close(); err != nil {
			t.Fatal(err)
		}
		awaitBlocked(t, s, 1)
		dial().Must(t, "RPUSH", "jobs", "x")
		expect(t, stays, `["jobs", "x"]`)
		if n := stays.Must(t, "EXISTS", "behind").Int(); n != 0 {
			t.Error("the command behind the abandoned wait ran")
		}
	})
}

func TestRepliesBeforeABlockAreSentAndCommandsBehindItWait(t *testing.T) {
	onEach(t, func(t *testing.T, s *server.Server, dial func() *wire.Conn) {
		conn, other := dial(), dial()
		write(t, conn, "INCR n\r\nBLPOP jobs 0\r\nINCR n\r\n*x\r\n")
		expect(t, conn, "(integer) 1")
		awaitBlocked(t, s, 1)
		if n := other.Must(t, "GET", "n").Int(); n != 1 {
			t.Fatalf("n is %d while its client is blocked", n)
		}
		other.Must(t, "RPUSH", "jobs", "x")
		expect(t, conn, `["jobs", "x"]`, "(integer) 2", "(error) ERR Protocol error: invalid multibulk length")
		if got, err := conn.Receive(); err == nil {
			t.Errorf("got %v after a protocol error", got)
		}
	})
}

func TestNothingRunsAfterQuit(t *testing.T) {
	onEach(t, func(t *testing.T, s *server.Server, dial func() *wire.Conn) {
		conn := dial()
		write(t, conn, "QUIT\r\nSET after 1\r\n")
		if rest, err := io.ReadAll(conn); string(rest) != "+OK\r\n" {
			t.Errorf("got %q (%v)", rest, err)
		}
		if n, _ := s.Do("DBSIZE"); n != int64(0) {
			t.Error("the SET ran")
		}
	})
}

func TestRepliesOutliveAHalfClose(t *testing.T) {
	conn := wire.Dial(t, server.Run(t).Addr())
	write(t, conn, "SETRANGE big 19999999 x\r\nGET big\r\n")
	if err := conn.Conn.(*net.TCPConn).CloseWrite(); err != nil {
		t.Fatal(err)
	}
	if all, err := io.ReadAll(conn); !bytes.HasSuffix(all, []byte("\x00x\r\n")) {
		t.Errorf("got %d bytes (%v)", len(all), err)
	}
}

func TestCloseLeavesNoGoroutine(t *testing.T) {
	onEach(t, func(t *testing.T, s *server.Server, dial func() *wire.Conn) {
		blocked, unread := dial(), dial()
		write(t, unread, "SETRANGE big 19999999 x\r\nEXPIRE big 100\r\nGET big\r\n")
		write(t, blocked, "BLPOP jobs 100\r\n")
		awaitBlocked(t, s, 1)
		s.Close()
		if got, err := blocked.Receive(); err == nil {
			t.Errorf("the waiter got %v", got)
		}
		// A goroutine that Close waited for may still be on its way out.
		stacks := make([]byte, 1<<20)
		for start := time.Now(); ; time.Sleep(time.Millisecond) {
			if all := stacks[:runtime.Stack(stacks, true)]; !bytes.Contains(all, []byte("understudy/server/")) {
				break
			} else if time.Since(start) > 10*time.Second {
				t.Fatalf("left running:\n%s", all)
			}
		}
	})
}

func TestMemoryConnectionHonoursDeadlines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := server.Run(t, server.Config("port", "0"), server.Config("enable-debug-command", "yes"))
		for _, request := range []string{"BLPOP jobs 0\r\n", "DEBUG SLEEP 100\r\n"} {
			conn, start := wire.InMemory(t, s.Dial).Conn, time.Now()
			if err := conn.SetDeadline(start.Add(time.Second)); err != nil {
				t.Fatal(err)
			}
			write(t, conn, request)
			if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) || time.Since(start) != time.Second {
				t.Errorf("%q: Read ended after %v with %v", request, time.Since(start), err)
			}
			if _, err := conn.Write([]byte("PING\r\n")); !errors.Is(err, os.ErrDeadlineExceeded) {
				t.Errorf("a late Write gave %v", err)
			}
		}
	})
}

// In a bubble, any polling would make the ten years take for ever.
func TestIdleWaitersAreNotPolled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := server.Run(t, server.Config("port", "0"))
		waiters := make([]*wire.Conn, 10_000)
		for i := range waiters {
			waiters[i] = wire.InMemory(t, s.Dial)
			write(t, waiters[i], "BLPOP jobs 0\r\n")
		}
		time.Sleep(10 * 365 * 24 * time.Hour)
		for i, waiter := range waiters {
			if _, err := s.Do("RPUSH", "jobs", i); err != nil {
				t.Fatal(err)
			}
			expect(t, waiter, fmt.Sprintf(`["jobs", "%d"]`, i))
		}
	})
}

func TestGetAndOverwritingSetAllocateNothing(t *testing.T) {
	conn := wire.InMemory(t, server.Run(t).Dial).Conn
	requests := wire.AppendCommand(wire.AppendCommand(nil, "SET", "key", "value"), "GET", "key")
	replies := make([]byte, len("+OK\r\n$5\r\nvalue\r\n"))
	allocations := testing.AllocsPerRun(1000, func() {
		if _, err := conn.Write(requests); err != nil {
			t.Fatal(err)
		}
		if _, err := io.ReadFull(conn, replies); err != nil {
			t.Fatal(err)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestOthersAreServedPastARunawayScript(t *testing.T) {
	onEach(t, func(t *testing.T, _ *server.Server, dial func() *wire.Conn) {
		runaway, other := dial(), dial()
		other.Must(t, "CONFIG", "SET", "busy-reply-threshold", "1")
		for range 3 {
			write(t, runaway, "ECHO before\r\nEVAL 'while true do end' 0\r\nECHO behind\r\n")
			for reply, err := other.Do("PING"); !strings.HasPrefix(reply.Text, "BUSY"); reply, err = other.Do("PING") {
				if err != nil {
					t.Fatal(err)
				}
			}
			write(t, runaway, "ECHO later\r\n")
			other.Must(t, "SCRIPT", "KILL")
			expect(t, runaway, `"before"`)
			if killed, err := runaway.Receive(); !strings.Contains(killed.Text, "killed") {
				t.Fatalf("the script gave %v (%v)", killed, err)
			}
			expect(t, runaway, `"behind"`, `"later"`)
		}
	})
}
