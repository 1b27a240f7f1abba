package controls

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// shardKeys has a key of each of three shards, in order.
var shardKeys = []string{"b", "c", "a"}

func portOf(s *server.Server) string { return wire.Port(s.Addr()) }

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func isDown(t *testing.T, s *server.Server) bool {
	conn, err := s.Dial(t.Context(), "", "")
	if err == nil {
		require.NoError(t, conn.Close())
	}
	return err != nil
}

func expectDown(t *testing.T, nodes []*server.Server, down ...*server.Server) {
	t.Helper()
	for i, node := range nodes {
		if want := slices.Contains(down, node); isDown(t, node) != want {
			t.Fatalf("node %d: down is %v, want %v", i, !want, want)
		}
	}
}

func TestFaultCoversTheClusterWhicheverNodeIsAsked(t *testing.T) {
	c := server.RunCluster(t, 3, 1)
	for _, asked := range c.Nodes() {
		for _, key := range shardKeys {
			dial(t, asked).ok("TEST FAULT ERROR boom COMMAND set COUNT 1")
			dial(t, c.Owner(key)).do("SET "+key+" 1", "(error) ERR boom")
			for _, key := range shardKeys {
				dial(t, c.Owner(key)).ok("SET " + key + " 1")
			}
		}
	}
}

func TestCountIsExactAcrossNodes(t *testing.T) {
	const count, clients, each = 100, 9, 50
	c := server.RunCluster(t, 3, 0)
	require.NoError(t, c.Inject(server.Fault{Error: "boom", Count: count}))
	var failed atomic.Int64
	var wg sync.WaitGroup
	for i := range clients {
		conn := dial(t, c.Nodes()[i%3])
		wg.Go(func() {
			for range each {
				conn.send("PING")
				if reply, _ := conn.Receive(); reply.Kind == wire.Error {
					failed.Add(1)
				}
			}
		})
	}
	wg.Wait()
	equal(t, failed.Load(), count)
	equal(t, c.Faults()[0].Struck, count)
}

func TestRateDrawsOneSequenceForTheGroup(t *testing.T) {
	strikes := func(spread int) (struck string) {
		c := server.RunCluster(t, 3, 0, server.Config("seed", "7"))
		require.NoError(t, c.Inject(server.Fault{Error: "boom", Rate: 0.5}))
		for i := range 40 {
			conn := dial(t, c.Nodes()[i%spread])
			conn.send("PING")
			reply, _ := conn.Receive()
			struck += reply.Text[:1]
		}
		return struck
	}
	onOne := strikes(1)
	equal(t, strings.Contains(onOne, "E") && strings.Contains(onOne, "P"), true)
	equal(t, strikes(3), onOne)
}

func TestFaultSentToEveryNodeIsOneFault(t *testing.T) {
	c := server.RunCluster(t, 3, 0)
	for range 2 { // once it has struck, the same words arm another
		for _, node := range c.Nodes() {
			dial(t, node).ok("TEST FAULT ERROR boom COUNT 1")
		}
		dial(t, c.Nodes()[1]).do("PING", "(error) ERR boom")
		dial(t, c.Nodes()[2]).do("PING", "PONG")
	}
	conn := dial(t, c.Nodes()[0])
	conn.ok("TEST FAULT ERROR boom", "TEST FAULT CLEAR", "TEST FAULT ERROR boom")
	conn.do("PING", "(error) ERR boom")
}

func TestNamingANode(t *testing.T) {
	c := server.RunCluster(t, 3, 0)
	nodes := c.Nodes()
	asker, second := dial(t, nodes[0]), "TEST NODE "+portOf(nodes[1])+" "
	asker.ok(second + "FAULT ERROR own")
	asker.do("PING", "PONG")
	dial(t, nodes[1]).do("PING", "(error) ERR own")
	asker.ok("TEST FAULT ERROR shared", second+"FAULT CLEAR")
	dial(t, nodes[1]).do("PING", "PONG")
	asker.do("PING", "(error) ERR shared")

	asker.ok("TEST FAULT CLEAR", second+"OUTAGE")
	expectDown(t, nodes, nodes[1])
	asker.ok(second+"SHOW", second+"OUTAGE END")
	expectDown(t, nodes)
	other := dial(t, nodes[1])
	asker.ok(second+"RESTART", "PING")
	other.expectClosed()

	for _, line := range []string{"CLOCK FREEZE", "RESET", "NODE 1 SHOW", "NOSUCH", "FAULT", "SHOW a b", "AWAIT BLOCKED k", "SPAWN"} {
		asker.do(second+line, "(error) ERR...")
	}
	asker.do("TEST NODE 1 FAULT DROP", "(error) ERR no node has port 1")
	asker.do("TEST NODE x SHOW", "(error) ERR Invalid port")
	asker.ok("ACL SETUSER u on nopass +test -test|fault", "AUTH u x", second+"SHOW")
	asker.do(second+"FAULT DROP", "(error) NOPERM...")
}

func TestLoneServerIsItsOnlyNode(t *testing.T) {
	s := server.Run(t)
	c := dial(t, s)
	for _, line := range []string{"FAULT DROP", "AWAIT BLOCKED k 0", "REPLICATION HOLD", "SPAWN"} {
		c.do("TEST NODE 1 "+line, "(error) ERR no node has port 1")
	}
	c.ok("TEST NODE " + portOf(s) + " FAULT ERROR boom")
	c.do("PING", "(error) ERR boom")
	c.do("TEST NODES", "["+portOf(s)+"]")
}

func TestANodesOwnMethodsStayItsOwn(t *testing.T) {
	c := server.RunCluster(t, 3, 0)
	nodes := c.Nodes()
	require.NoError(t, nodes[1].Inject(server.Fault{Error: "own"}))
	dial(t, nodes[0]).do("PING", "PONG")
	equal(t, len(nodes[0].Faults())+len(nodes[0].UnusedFaults()), 0)
	equal(t, fmt.Sprint(c.Faults()[0].Port), portOf(nodes[1]))
	equal(t, fmt.Sprint(c.UnusedFaults()), "[ERROR own, on node "+portOf(nodes[1])+"]")
	require.NoError(t, nodes[2].Outage())
	expectDown(t, nodes, nodes[2])
	require.NoError(t, c.Outage())
	expectDown(t, nodes, nodes...)
	require.NoError(t, c.ClearFaults())
	dial(t, nodes[1]).do("GET c", "(nil)")
}

func TestSentinelsAreSparedUnlessNamed(t *testing.T) {
	s := server.RunSentinel(t, 1)
	front, data := dial(t, s.Nodes()[0]), append(s.Replicas(), s.Primary())
	front.ok("TEST FAULT ERROR boom", "PING", "SENTINEL MASTERS")
	for _, node := range data {
		dial(t, node).do("PING", "(error) ERR boom")
	}
	dial(t, s.Primary()).ok("TEST FAULT CLEAR", "TEST FAULT ERROR lost COMMAND sentinel|masters,ping", "TEST FAULT ERROR named COMMAND sentinel")
	front.ok("PING")
	front.do("SENTINEL MASTERS", "(error) ERR lost")
	front.do("SENTINEL MYID", "(error) ERR named")
	front.ok("TEST FAULT CLEAR", "TEST NODE "+portOf(s.Nodes()[0])+" FAULT ERROR own COUNT 1")
	front.do("PING", "(error) ERR own")

	front.ok("TEST OUTAGE", "PING")
	expectDown(t, s.Nodes(), data...)
	front.ok("TEST OUTAGE END")
	expectDown(t, s.Nodes())
	dial(t, s.Primary()).ok("SET k v")
	front.ok("TEST RESTART", "PING")
	dial(t, s.Replicas()[0]).do("GET k", `"v"`)
	front.ok("TEST RESTART NODATA")
	dial(t, s.Replicas()[0]).do("GET k", "(nil)")
}

func TestOutageOfAGroupLeavesItsRoles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := server.RunSentinel(t, 1, server.Config("port", "0"))
		front := dial(t, s.Nodes()[0])
		for range 10 {
			for _, lines := range [][]string{{"TEST OUTAGE 50000", "PING"}, {"TEST OUTAGE", "TEST OUTAGE END"}, {"TEST OUTAGE", "TEST RESTART"}, {"TEST OUTAGE", "TEST RESET"}} {
				primary := s.Primary()
				front.ok(lines[0])
				time.Sleep(time.Minute) // longer than the sentinels wait before they fail over
				front.ok(lines[1])
				time.Sleep(time.Minute)
				expectDown(t, s.Nodes())
				if s.Primary() != primary {
					t.Fatalf("after %q, the primary has changed", lines)
				}
			}
			require.NoError(t, s.Failover())
		}
	})
}

func TestOutageAndRestartOfACluster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := server.RunCluster(t, 3, 1, server.Config("port", "0"))
		nodes := c.Nodes()
		dial(t, c.Owner("a")).ok("SET a 1")
		for _, end := range []string{"TEST OUTAGE END", "TEST RESTART", "TEST RESET"} {
			asker := dial(t, nodes[4])
			asker.ok("TEST OUTAGE")
			expectDown(t, nodes, nodes...)
			asker.do(end, "OK")
			expectDown(t, nodes)
			dial(t, c.Owner("a")).ok("INCR a")
		}
		asker := dial(t, nodes[1])
		asker.do("TEST OUTAGE 2000", "OK")
		asker.expectClosed()
		expectDown(t, nodes, nodes...)
		time.Sleep(2 * time.Second)
		synctest.Wait()
		expectDown(t, nodes)

		asker = dial(t, nodes[0])
		asker.do("TEST RESTART NODATA", "OK")
		asker.expectClosed()
		for _, node := range nodes {
			dial(t, node).do("DBSIZE", "(integer) 0")
		}
	})
}

func TestAwaitCountsAcrossNodes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := server.RunCluster(t, 3, 0, server.Config("port", "0"))
		nodes := c.Nodes()
		asker, first, second := dial(t, nodes[0]), dial(t, nodes[1]), dial(t, nodes[2])
		asker.send("TEST AWAIT SUBSCRIBED news 2")
		first.ok("SUBSCRIBE news")
		asker.expectSilence()
		second.ok("PSUBSCRIBE n*")
		asker.expect("(integer) 2")
		asker.do("TEST AWAIT SUBSCRIBED news 0 10", "(error) TIMEOUT after 10ms, 2 clients are subscribed to 'news', not 0")
		asker.do("TEST NODE 7001 AWAIT SUBSCRIBED news 1", "(integer) 1")
		require.NoError(t, nodes[0].AwaitSubscribed("news", 0, 0))

		dial(t, c.Owner("a")).send("BLPOP a 0")
		asker.do("TEST AWAIT BLOCKED a 1", "(integer) 1")
		require.NoError(t, c.AwaitBlocked("a", 1, 0))

		time.AfterFunc(time.Second, nodes[1].Close)
		time.AfterFunc(2*time.Second, func() { require.NoError(t, second.Close()) })
		require.NoError(t, c.AwaitSubscribed("news", 0, time.Minute))
		time.AfterFunc(time.Second, c.Close)
		equal(t, fmt.Sprint(c.AwaitBlocked("never", 1, time.Hour)), "ERR the server has closed")
	})
}

func TestShowAndUnsupportedCoverTheGroup(t *testing.T) {
	c := server.RunCluster(t, 3, 1, server.Config("port", "0"))
	nodes := c.Nodes()
	dial(t, nodes[0]).ok("SET b 1")
	dial(t, nodes[2]).ok("SET a 2")
	require.NoError(t, c.CatchUp(t.Context()))
	want := "node 7000, db 0\n  b (string) 1\nnode 7002, db 0\n  a (string) 2\n"
	equal(t, c.Show("*"), want)
	dial(t, nodes[4]).do("TEST SHOW", fmt.Sprintf("%q", want))
	dial(t, nodes[4]).do("TEST NODE 7003 SHOW", `"db 0\n  b (string) 1\n"`)

	for _, node := range nodes[:2] {
		dial(t, node).do("NOSUCH", "(error) ERR unknown...")
	}
	dial(t, nodes[2]).do("TEST UNSUPPORTED", `["NOSUCH"]`)
	dial(t, nodes[0]).do("TEST NODE 7002 UNSUPPORTED", "[]")
}

func TestReplicationHoldCoversTheGroup(t *testing.T) {
	s := server.RunSentinel(t, 2)
	front, primary, replicas := dial(t, s.Nodes()[0]), dial(t, s.Primary()), s.Replicas()
	primary.ok("SET k old")
	front.ok("TEST REPLICATION HOLD")
	primary.ok("SET k new")
	front.ok("TEST NODE " + portOf(replicas[0]) + " REPLICATION RELEASE")
	dial(t, replicas[0]).do("GET k", `"new"`)
	dial(t, replicas[1]).do("GET k", `"old"`)
	front.ok("TEST REPLICATION RELEASE")
	dial(t, replicas[1]).do("GET k", `"new"`)
	front.do("TEST NODE "+portOf(s.Nodes()[0])+" REPLICATION HOLD", "(error) ERR a sentinel has no stream...")
	dial(t, server.RunCluster(t, 2, 0).Nodes()[0]).do("TEST REPLICATION HOLD", "(error) ERR this group has no replica...")
}

// TestGroupsHaveTheMethodsOfAServer keeps a new control from being added to Server alone.
func TestGroupsHaveTheMethodsOfAServer(t *testing.T) {
	ownToAServer := []string{"Addr", "URL", "TLSAddr", "Authority", "Done", "Err", "Shutdown"}
	of := reflect.TypeFor[*server.Server]()
	for _, group := range []reflect.Type{reflect.TypeFor[*server.Cluster](), reflect.TypeFor[*server.Sentinel]()} {
		for i := range of.NumMethod() {
			name := of.Method(i).Name
			if _, has := group.MethodByName(name); !has && !slices.Contains(ownToAServer, name) {
				t.Errorf("%v lacks %s", group, name)
			}
		}
	}
}
