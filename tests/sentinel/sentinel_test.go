package sentinel

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// is checks that the reply to a line, or its error, has the wanted text in it.
func is(t *testing.T, s *server.Server, line, want string) {
	t.Helper()
	var args []any
	for word := range strings.FieldsSeq(line) {
		args = append(args, word)
	}
	if reply, err := s.Do(args...); !strings.Contains(fmt.Sprint(reply, err), want) || err != nil && !strings.Contains(err.Error(), want) {
		t.Fatalf("%s gave %v, %v; want %s", line, reply, err, want)
	}
}

func dial(t *testing.T, s *server.Server) *wire.Conn { return wire.InMemory(t, s.Dial) }

// inBubble gives a test a sentinel with two replicas, on a clock that moves only when all of them sleep.
func inBubble(t *testing.T, test func(t *testing.T, s *server.Sentinel, front, a, b, c *server.Server)) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		s := server.RunSentinel(t, 2, server.Config("port", "0"), server.Config("enable-debug-command", "yes"))
		if took := time.Since(began); took != 0 {
			t.Errorf("starting slept for %v", took)
		}
		n := s.Nodes()
		test(t, s, n[0], n[1], n[2], n[3])
	})
}

func TestFailover(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Sentinel, front, a, b, c *server.Server) {
		events, app := dial(t, front), dial(t, a)
		events.Must(t, "SUBSCRIBE", "+switch-master")
		app.Must(t, "SET", "k", "1")
		is(t, c, "CONFIG SET replica-priority 1", "OK")
		is(t, front, "SENTINEL FAILOVER mymaster", "OK")
		if event, _ := events.Receive(); event.Elems[2].Text != "mymaster 127.0.0.1 26380 127.0.0.1 26382" || s.Primary() != c {
			t.Fatalf("the event is %s", event)
		}
		if _, err := app.Do("PING"); err == nil {
			t.Error("the old primary kept its client")
		}
		is(t, c, "INCR k", "2")
		is(t, c, "WAIT 2 0", "2")
		is(t, c, "INFO stats", "sync_full:0\r\nsync_partial_ok:2")
		is(t, a, "INCR k", "READONLY")

		is(t, a, "CONFIG SET replica-priority 0", "OK")
		require.NoError(t, b.Outage())
		is(t, front, "SENTINEL FAILOVER mymaster", "NOGOODSLAVE")
		require.NoError(t, b.ClearFaults())

		is(t, c, "FAILOVER TO 127.0.0.1 26380", "OK")
		synctest.Wait()
		is(t, front, "SENTINEL GET-MASTER-ADDR-BY-NAME mymaster", "26380")
	})
}

func TestFailoverLosesNoAcknowledgedWrite(t *testing.T) {
	s := server.RunSentinel(t, 2, server.Config("port", "0"))
	var writer sync.WaitGroup
	acknowledged, stop := 0, make(chan struct{})
	writer.Go(func() {
		for {
			conn := dial(t, s.Primary())
			for reply, err := conn.Do("INCR", "n"); err == nil && reply.Kind != wire.Error; reply, err = conn.Do("INCR", "n") {
				acknowledged++
				select {
				case <-stop:
					return
				default:
				}
			}
			_ = conn.Close()
		}
	})
	for range 100 {
		require.NoError(t, s.Failover())
	}
	close(stop)
	writer.Wait()
	require.NoError(t, s.Primary().CatchUp(t.Context()))
	for _, node := range append(s.Replicas(), s.Primary()) {
		// A write may run and lose its reply, but not the other way round.
		if n := dial(t, node).Must(t, "GET", "n").Int(); n < int64(acknowledged) {
			t.Errorf("%d writes were acknowledged, and a node has %d", acknowledged, n)
		}
	}
}

func TestOutageFailsOverInTime(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Sentinel, front, a, b, _ *server.Server) {
		is(t, front, "SENTINEL SET mymaster down-after-milliseconds 500", "OK")
		is(t, a, "SET k 1", "OK")
		require.NoError(t, a.CatchUp(t.Context()))
		require.NoError(t, a.Outage())
		time.Sleep(499 * time.Millisecond)
		is(t, front, "SENTINEL MASTER mymaster", "master,disconnected")
		time.Sleep(2 * time.Millisecond)
		is(t, b, "INCR k", "2")
		is(t, front, "SENTINEL REPLICAS mymaster", "s_down,slave,disconnected")
		require.NoError(t, a.ClearFaults())
		require.NoError(t, a.CatchUp(t.Context()))
		is(t, a, "GET k", "2")

		b.Close()
		time.Sleep(time.Second)
		is(t, s.Primary(), "INCR k", "3")
	})
}

func TestFailoverDoesNotWaitForABusyPrimary(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Sentinel, _, a, b, _ *server.Server) {
		require.NoError(t, dial(t, a).Send("DEBUG", "SLEEP", "30"))
		began := time.Now()
		require.NoError(t, s.Failover())
		if is(t, b, "SET k 1", "OK"); time.Since(began) != 0 {
			t.Errorf("it took %v", time.Since(began))
		}
		time.Sleep(31 * time.Second)
		is(t, a, "GET k", "1")
	})
}

func TestStaleReadsAndLostWrites(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Sentinel, _, a, b, c *server.Server) {
		is(t, a, "SET k old", "OK")
		require.NoError(t, b.HoldReplication())
		is(t, a, "SET k new", "OK")
		require.NoError(t, a.CatchUp(t.Context()))
		is(t, b, "GET k", "old")
		is(t, c, "GET k", "new")
		require.NoError(t, b.ReleaseReplication())
		is(t, b, "GET k", "new")

		is(t, a, "TEST REPLICATION HOLD", "OK")
		is(t, a, "SET k lost", "OK")
		require.NoError(t, s.Snapshot("before"))
		require.NoError(t, s.Failover())
		is(t, a, "GET k", "new")
		require.NoError(t, s.Restore("before"))
		is(t, c, "GET k", "lost")
	})
}

func TestControlsCoverTheGroup(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Sentinel, front, a, b, c *server.Server) {
		is(t, a, "SET k v EX 60", "OK")
		is(t, b, "TEST SNAPSHOT seeded", "OK")
		is(t, front, "TEST CLOCK ADVANCE 61000", "OK")
		is(t, c, "DBSIZE", "0")
		require.NoError(t, s.Restore("seeded"))
		is(t, c, "TTL k", "60")
		require.NoError(t, c.HoldReplication())
		require.NoError(t, s.Reset())
		is(t, c, "DBSIZE", "0")

		is(t, a, "CONFIG SET requirepass secret", "OK")
		is(t, a, "SET k v", "OK")
		require.NoError(t, a.Restart(true))
		require.NoError(t, b.CatchUp(t.Context()))
		is(t, b, "GET k", "v")
	})
}

func TestNodesKeepTheirOwnFiles(t *testing.T) {
	options := server.Args("--dir", t.TempDir(), "--appendonly", "yes")
	for _, want := range []string{"1", "2"} {
		s := server.RunSentinel(t, 1, options)
		require.NoError(t, s.Failover())
		is(t, s.Primary(), "INCR n", want)
		is(t, s.Primary(), "WAITAOF 1 1 0", "[1 1]")
		s.Close()
	}
}

func TestBadSetUps(t *testing.T) {
	for want, option := range map[string]server.Option{
		"one word":  server.MasterName("two words"),
		"replicaof": server.Config("replicaof", "127.0.0.1", "0"),
		"1 or more": server.Sentinels(0),
		"at most":   server.Sentinels(math.MaxInt),
	} {
		if _, err := server.StartSentinel(1, option); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCommandBesideASentinel(t *testing.T) {
	script := `"$0" -p "$REDIS_PORT" SENTINEL MASTER "$REDIS_SENTINEL_MASTER" | tr '\n' ' '; exit 3`
	cmd := exec.Command(process.Build(t), "sentinel", "--replicas", "2", "--master-name", "cache", "--", "sh", "-c", script, process.RedisTool(t, "redis-cli"))
	cmd.Dir = t.TempDir()
	out, _ := cmd.CombinedOutput()
	files, _ := os.ReadDir(cmd.Dir)
	if cmd.ProcessState.ExitCode() != 3 || !strings.HasPrefix(string(out), "name cache") || !strings.Contains(string(out), "num-slaves 2") || len(files) > 0 {
		t.Errorf("%v, with files %v: %s", cmd.ProcessState, files, out)
	}
}

func TestCommandFindsEverySentinel(t *testing.T) {
	script := `for at in $(echo "$REDIS_SENTINELS" | tr , ' '); do "$0" -u "redis://default:own@$at" --no-auth-warning SENTINEL MYID; done | sort -u | grep -cE '^[0-9a-f]{40}$'`
	cmd := exec.Command(process.Build(t), "sentinel", "--sentinels", "4", "--requirepass", "nodes", "--sentinel-password", "own",
		"--", "sh", "-c", script, process.RedisTool(t, "redis-cli"))
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != "4\n" {
		t.Errorf("%v: %s", err, out)
	}
}

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		s, err := server.StartSentinel(1)
		require.NoError(b, err)
		s.Close()
	}
}

func BenchmarkFailover(b *testing.B) {
	for s := server.RunSentinel(b, 1); b.Loop(); {
		require.NoError(b, s.Failover())
	}
}
