package sentinel

import (
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// listed gives one field of each replica or sentinel that a sentinel knows.
func listed(t *testing.T, c *wire.Conn, kind, field string) (values []string) {
	t.Helper()
	for _, instance := range c.Must(t, "SENTINEL", kind, "mymaster").Elems {
		values = append(values, instance.Get(field).Text)
	}
	return values
}

func lists(t *testing.T, s *server.Server, kind, field string, want ...string) {
	t.Helper()
	synctest.Wait()
	if got := listed(t, dial(t, s), kind, field); !slices.Equal(got, want) {
		t.Errorf("SENTINEL %s has the %s %q, want %q", kind, field, got, want)
	}
}

// hears checks the next message.
func hears(t *testing.T, c *wire.Conn, event, message string) {
	t.Helper()
	if got, err := c.Receive(); err != nil || got.Elems[1].Text != event || !strings.HasSuffix(got.Elems[2].Text, message) {
		t.Errorf("heard %v (%v), want %s %s", got, err, event, message)
	}
}

func subscriber(t *testing.T, s *server.Server, events ...string) *wire.Conn {
	c := dial(t, s)
	for _, event := range events {
		c.Must(t, "SUBSCRIBE", event)
	}
	return c
}

func TestFurtherSentinelsComeLast(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Sentinel, front, a, b, c *server.Server) {
		if got := fmt.Sprint(s.Addrs()); got != "[127.0.0.1:26379 127.0.0.1:26383 127.0.0.1:26384]" {
			t.Errorf("the sentinels are at %s", got)
		}
		if n := s.Nodes(); !slices.Equal(s.Sentinels(), []*server.Server{front, n[4], n[5]}) || s.Primary() != a || !slices.Equal(s.Replicas(), []*server.Server{b, c}) {
			t.Error("the nodes are out of order")
		}
		lists(t, s.Sentinels()[1], "SENTINELS", "port", "26379", "26384")
	})
}

func TestQuorumIsAMajority(t *testing.T) {
	for sentinels, quorum := range map[int]int{1: 1, 2: 2, 3: 2, 5: 3} {
		s := server.RunSentinel(t, 0, server.Config("port", "0"), server.Sentinels(sentinels))
		master := dial(t, s.Sentinels()[sentinels-1]).Must(t, "SENTINEL", "MASTER", "mymaster")
		if master.Get("quorum").Text != fmt.Sprint(quorum) || master.Get("num-other-sentinels").Text != fmt.Sprint(sentinels-1) {
			t.Errorf("with %d sentinels: %v", sentinels, master)
		}
	}
}

func TestEverySentinelPublishes(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Sentinel, _, _, _, _ *server.Server) {
		var subscribers []*wire.Conn
		for _, sentinel := range s.Sentinels() {
			subscribers = append(subscribers, subscriber(t, sentinel, "+set", "+slave-reconf-done", "+switch-master"))
		}
		is(t, s.Sentinels()[1], "SENTINEL SET mymaster parallel-syncs 2", "OK")
		is(t, s.Sentinels()[2], "SENTINEL FAILOVER mymaster", "OK")
		for _, c := range subscribers {
			hears(t, c, "+set", "master mymaster 127.0.0.1 26380 parallel-syncs 2")
			hears(t, c, "+slave-reconf-done", "slave 127.0.0.1:26382 127.0.0.1 26382 @ mymaster 127.0.0.1 26380")
			hears(t, c, "+switch-master", "mymaster 127.0.0.1 26380 127.0.0.1 26381")
		}
	})
}

func TestOneSentinelDownLeavesTheOthersAtWork(t *testing.T) {
	for how, stop := range map[string]func(*server.Server) error{
		"Outage": func(s *server.Server) error { return s.Outage() },
		"Close":  func(s *server.Server) error { s.Close(); return nil },
		"SHUTDOWN": func(s *server.Server) error {
			_, _ = s.Do("SHUTDOWN") // it has no reply
			return nil
		},
		"TEST NODE": func(s *server.Server) error {
			_, err := s.Do("TEST", "NODE", 26379, "OUTAGE")
			return err
		},
	} {
		t.Run(how, func(t *testing.T) {
			inBubble(t, func(t *testing.T, s *server.Sentinel, front, a, b, _ *server.Server) {
				other := s.Sentinels()[1]
				events := subscriber(t, other, "+sdown", "+odown", "+switch-master")
				is(t, front, "SENTINEL SET mymaster down-after-milliseconds 100", "OK")
				require.NoError(t, stop(front))
				lists(t, other, "SENTINELS", "flags", "sentinel,disconnected", "sentinel")
				hears(t, events, "+sdown", " 127.0.0.1 26379 @ mymaster 127.0.0.1 26380")
				lists(t, other, "SENTINELS", "flags", "s_down,sentinel,disconnected", "sentinel")
				is(t, other, "SENTINEL CKQUORUM mymaster", "OK 2 usable")

				require.NoError(t, a.Outage())
				hears(t, events, "+sdown", "master mymaster 127.0.0.1 26380")
				hears(t, events, "+odown", "#quorum 2/2")
				hears(t, events, "+switch-master", "26381")
				if synctest.Wait(); s.Primary() != b {
					t.Error("the primary is not the one that was announced")
				}
				require.NoError(t, s.Failover())
			})
		})
	}
}

func TestAMinorityFailsNothingOver(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Sentinel, front, a, _, _ *server.Server) {
		is(t, front, "SENTINEL SET mymaster down-after-milliseconds 100", "OK")
		for _, node := range []*server.Server{s.Sentinels()[1], s.Sentinels()[2], a} {
			require.NoError(t, node.Outage())
		}
		time.Sleep(time.Minute)
		is(t, front, "INFO sentinel", "status=sdown,address=127.0.0.1:26380")
		is(t, front, "SENTINEL IS-MASTER-DOWN-BY-ADDR 127.0.0.1 26380 0 *", "[1 * 0]")
		is(t, front, "SENTINEL CKQUORUM mymaster", "NOQUORUM 1 usable Sentinels. Not enough available Sentinels to reach the specified quorum "+
			"for this master. Not enough available Sentinels to reach the majority and authorize a failover")

		is(t, front, "SENTINEL SET mymaster quorum 1", "OK")
		time.Sleep(time.Minute)
		is(t, front, "INFO sentinel", "status=odown,address=127.0.0.1:26380")

		require.NoError(t, s.Sentinels()[1].Restart(true))
		time.Sleep(101 * time.Millisecond)
		is(t, front, "INFO sentinel", "status=ok,address=127.0.0.1:26381")
	})
}

func TestResetOfTheGroupStartsNoFailover(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Sentinel, front, a, _, _ *server.Server) {
		is(t, front, "SENTINEL SET mymaster down-after-milliseconds 100", "OK")
		for _, node := range []*server.Server{front, s.Sentinels()[1], a} {
			require.NoError(t, node.Outage())
		}
		time.Sleep(time.Second)
		require.NoError(t, s.Reset())
		time.Sleep(time.Minute)
		is(t, front, "INFO sentinel", "status=ok,address=127.0.0.1:26380")
		is(t, front, "SENTINEL MASTER mymaster", "30000")
	})
}

func TestSentinelResetForgetsWhatHasGone(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Sentinel, front, a, b, c *server.Server) {
		other, last := s.Sentinels()[1], s.Sentinels()[2]
		is(t, b, "REPLICAOF NO ONE", "OK")
		require.NoError(t, last.Outage())
		lists(t, front, "REPLICAS", "role-reported", "master", "slave")
		is(t, front, "SENTINEL RESET my*", "1")
		lists(t, other, "REPLICAS", "port", "26382")
		lists(t, other, "SENTINELS", "port", "26379")

		require.NoError(t, s.Failover())
		is(t, b, "ROLE", "master")
		lists(t, front, "REPLICAS", "port", "26380")

		events := subscriber(t, front, "+slave", "+sentinel")
		is(t, b, "REPLICAOF 127.0.0.1 26382", "OK")
		hears(t, events, "+slave", "26381 @ mymaster 127.0.0.1 26382")
		require.NoError(t, last.ClearFaults())
		hears(t, events, "+sentinel", "26384 @ mymaster 127.0.0.1 26382")
		lists(t, last, "REPLICAS", "port", "26380", "26381")

		require.NoError(t, a.Outage())
		is(t, front, "SENTINEL RESET *", "1")
		lists(t, front, "REPLICAS", "port", "26381")
		require.NoError(t, a.ClearFaults())
		lists(t, front, "REPLICAS", "port", "26380", "26381")
		is(t, c, "WAIT 2 0", "2")
	})
}

func TestRemoveAndMonitorConcernOneSentinel(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Sentinel, front, _, _, _ *server.Server) {
		events := subscriber(t, front, "-monitor", "+monitor", "+switch-master")
		is(t, front, "SENTINEL MONITOR second 127.0.0.1 26380 2", "only its own primary")
		is(t, front, "SENTINEL REMOVE mymaster", "OK")
		hears(t, events, "-monitor", "master mymaster 127.0.0.1 26380")
		is(t, s.Sentinels()[1], "SENTINEL FAILOVER mymaster", "OK")
		is(t, front, "SENTINEL MONITOR cache 127.0.0.1 26380 2", "only its own primary, at 127.0.0.1:26381")
		is(t, front, "SENTINEL MONITOR cache 127.0.0.1 26381 2", "OK")
		hears(t, events, "+monitor", "master cache 127.0.0.1 26381 quorum 2")
		require.NoError(t, s.Failover())
		hears(t, events, "+switch-master", "cache 127.0.0.1 26381 127.0.0.1 26380")

		is(t, front, "SENTINEL CONFIG SET announce-ip 127.0.0.2 announce-port 7", "OK")
		lists(t, s.Sentinels()[1], "SENTINELS", "port", "7", "26384")
		require.NoError(t, s.Reset())
		is(t, front, "ROLE", "[sentinel [mymaster]]")
		lists(t, s.Sentinels()[1], "SENTINELS", "ip", "127.0.0.1", "127.0.0.1")
	})
}

// The error is that of Redis's sentinel when its file's folder has gone. With no file at all, it does not start.
func TestFlushconfigHasNoFileToWrite(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *server.Sentinel, front, _, _, _ *server.Server) {
		is(t, front, "SENTINEL FLUSHCONFIG", "ERR Failed to save config file. Check server logs.")
	})
}

func TestPasswords(t *testing.T) {
	nodes, user := server.Config("requirepass", "nodes"), server.Config("user", "default", "on", ">nodes", "~*", "&*", "+@all")
	for _, c := range []struct {
		options []server.Option
		want    string // what a sentinel takes
	}{
		{[]server.Option{nodes}, "nodes"},
		{[]server.Option{server.SentinelPassword("own"), nodes}, "own"},
		{[]server.Option{user, server.SentinelPassword("own")}, "own"},
		{[]server.Option{nodes, server.SentinelPassword("")}, ""},
	} {
		s := server.RunSentinel(t, 1, append(c.options, server.Config("port", "0"))...)
		require.NoError(t, s.Reset())
		for _, node := range s.Nodes() {
			want := "nodes"
			if slices.Contains(s.Sentinels(), node) {
				want = c.want
			}
			for _, password := range []string{"", "nodes", "own"} {
				conn := dial(t, node)
				if password != "" {
					_, _ = conn.Do("AUTH", password) // PING tells
				}
				if reply, _ := conn.Do("PING"); (reply.Text == "PONG") != (password == want || want == "") {
					t.Errorf("a node whose password is %q, given %q: %v", want, password, reply)
				}
			}
		}
	}
}

// The third replica's folder has the number that a further sentinel has when there is only one replica.
func TestFurtherSentinelsHaveNoFolders(t *testing.T) {
	dir := t.TempDir()
	options := []server.Option{server.Config("port", "0"), server.Config("dir", dir), server.Config("appendonly", "yes")}
	s := server.RunSentinel(t, 2, options...)
	is(t, s.Replicas()[1], "CONFIG SET replica-priority 1", "OK")
	require.NoError(t, s.Failover())
	is(t, s.Primary(), "SET k v", "OK")
	s.Close()
	is(t, server.RunSentinel(t, 1, options...).Primary(), "GET k", "v")
	if folders, _ := os.ReadDir(dir); len(folders) != 4 {
		t.Errorf("the folders are %v", folders)
	}
}

// Redisson tries a sentinel with no password, asks these three questions, and starts only if at least two sentinels then answer.
func TestRedissonsStart(t *testing.T) {
	s := server.RunSentinel(t, 1, server.Config("requirepass", "nodes"), server.SentinelPassword("own"))
	login := func(password, host, port string) *wire.Conn {
		c := wire.Dial(t, net.JoinHostPort(host, port))
		c.Expect(t, "PING", "(error) NOAUTH Authentication required.")
		c.Expect(t, "AUTH "+password, "OK")
		c.Expect(t, "PING", "PONG")
		return c
	}
	first := login("own", "127.0.0.1", wire.Port(s.Addr()))
	primary := first.Must(t, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", "mymaster").Strings()
	login("nodes", primary[0], primary[1]).Expect(t, "SET k v", "OK")
	replicas := first.Must(t, "SENTINEL", "SLAVES", "mymaster").Elems
	if len(replicas) != 1 || replicas[0].Get("flags").Text != "slave" || replicas[0].Get("master-link-status").Text != "ok" ||
		replicas[0].Get("master-host").Text != primary[0] || replicas[0].Get("master-port").Text != primary[1] {
		t.Fatalf("it would use none of %v", replicas)
	}
	login("nodes", replicas[0].Get("ip").Text, replicas[0].Get("port").Text)
	found := []string{s.Addr()}
	for _, other := range first.Must(t, "SENTINEL", "SENTINELS", "mymaster").Elems {
		host, port := other.Get("ip").Text, other.Get("port").Text
		if got := login("own", host, port).Must(t, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", "mymaster").Strings(); !slices.Equal(got, primary) {
			t.Errorf("another sentinel names %v", got)
		}
		found = append(found, net.JoinHostPort(host, port))
	}
	if len(found) != 3 || !slices.Equal(found, s.Addrs()) {
		t.Errorf("it found %v of %v", found, s.Addrs())
	}
}

func TestSentinelsAskedAndStoppedAllAtOnce(t *testing.T) {
	for range 10 {
		s := server.RunSentinel(t, 2, server.Config("port", "0"))
		var all sync.WaitGroup
		for _, sentinel := range s.Sentinels() {
			all.Go(func() {
				for range 5 {
					for _, line := range [][]any{
						{"SET", "mymaster", "down-after-milliseconds", 1}, {"FAILOVER", "mymaster"}, {"RESET", "*"}, {"SENTINELS", "mymaster"},
					} {
						reply, err := sentinel.Do(append([]any{"SENTINEL"}, line...)...)
						if err != nil && !strings.Contains(err.Error(), "INPROG") && !strings.Contains(err.Error(), "NOGOODSLAVE") {
							t.Errorf("%v: %v, %v", line, reply, err)
						}
					}
					if err := sentinel.Outage(); err != nil || sentinel.Restart(true) != nil {
						t.Errorf("a sentinel did not come back: %v", err)
					}
				}
				sentinel.Close()
			})
		}
		s.Primary().Close()
		all.Wait()
		s.Close()
	}
}
