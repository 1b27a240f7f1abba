package cluster

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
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

// The keys b, c and a are in the slots of shards 0, 1 and 2.

// want sends a request, if there is one, and checks that the next reply starts so.
func want(t *testing.T, c *wire.Conn, request, reply string) {
	t.Helper()
	if request != "" {
		send(t, c, request)
	}
	got, err := c.Receive()
	if err != nil || !strings.HasPrefix(got.String(), reply) {
		t.Fatalf("%s: got %s, %v; want %s", request, got, err, reply)
	}
}

func send(t *testing.T, c *wire.Conn, request string) {
	t.Helper()
	require.NoError(t, c.Send(strings.Fields(request)...))
}

func do(t *testing.T, s interface{ Do(...any) (any, error) }, want string, args ...any) {
	t.Helper()
	if got, err := s.Do(args...); err != nil || fmt.Sprint(got) != want {
		t.Fatalf("%v: got %v, %v; want %s", args, got, err, want)
	}
}

func TestMoveSlot(t *testing.T) {
	c := server.RunCluster(t, 3, 1)
	c.Freeze()
	from, to := c.Owner("b"), c.Owner("c")
	old, heir, waiter, listener := wire.Dial(t, from.Addr()), wire.Dial(t, to.Addr()), wire.Dial(t, from.Addr()), wire.Dial(t, from.Addr())
	want(t, old, "SET b 1 PX 5000", "OK")
	want(t, old, "HSETEX {b}h PX 7000 FIELDS 1 f v", "(integer) 1")
	want(t, listener, "SSUBSCRIBE b", `["ssubscribe"`)
	send(t, waiter, "BLPOP {b}queue 0")
	require.NoError(t, from.AwaitBlocked("{b}queue", 1, time.Minute))

	require.NoError(t, c.MoveSlotHalfway(3300, to, "{b}h"))
	want(t, old, "GET b", `"1"`)
	want(t, old, "HGET {b}h f", "(error) ASK 3300 "+to.Addr())
	want(t, old, "EXISTS b {b}h", "(error) TRYAGAIN")
	do(t, c, "v", "HGET", "{b}h", "f")
	do(t, c, "1", "GET", "b")
	if c.MoveSlot(3300, c.Owner("a")) == nil || c.MoveSlotHalfway(3300, to, "a") == nil || c.MoveSlot(16384, to) == nil || c.MoveSlot(1, server.Run(t)) == nil {
		t.Error("a move that makes no sense was accepted")
	}

	require.NoError(t, c.MoveSlot(3300, to))
	want(t, old, "GET b", "(error) MOVED 3300 "+to.Addr())
	want(t, old, "DBSIZE", "(integer) 0")
	want(t, waiter, "", "(error) MOVED 3300 "+to.Addr())
	want(t, listener, "", `["sunsubscribe", "b", 0]`)
	want(t, heir, "PTTL b", "(integer) 5000")
	want(t, heir, "HPTTL {b}h FIELDS 1 f", "[7000]")
	do(t, c.Shard(1)[1], "1", "GET", "b")
	do(t, c.Shard(0)[1], "0", "DBSIZE")
}

func TestStopAndFailOver(t *testing.T) {
	c := server.RunCluster(t, 3, 1)
	old, heir := c.Shard(0)[0], c.Shard(0)[1]
	other, waiter := wire.Dial(t, c.Owner("a").Addr()), wire.Dial(t, c.Owner("a").Addr())
	do(t, c, "OK", "SET", "b", "1")
	send(t, waiter, "BLPOP a 0")
	require.NoError(t, c.Owner("a").AwaitBlocked("a", 1, time.Minute))

	want(t, other, "TEST CLUSTER STOP "+wire.Port(old.Addr()), "OK")
	if conn, err := net.Dial("tcp", old.Addr()); err == nil {
		t.Error("a stopped node took a connection", conn.Close())
	}
	want(t, other, "GET a", "(error) CLUSTERDOWN The cluster is down")
	want(t, waiter, "", "(error) CLUSTERDOWN The cluster is down")
	await(t, other, "master,fail", "CLUSTER", "NODES")
	want(t, wire.Dial(t, heir.Addr()), "CLUSTER FAILOVER", "(error) ERR Master is down")

	want(t, other, "TEST CLUSTER FAILOVER "+wire.Port(old.Addr()), "OK")
	want(t, other, "GET b", "(error) MOVED 3300 "+heir.Addr())
	do(t, c, "2", "INCR", "b")
	want(t, other, "TEST CLUSTER FAILOVER "+wire.Port(heir.Addr()), "(error) ERR the node on port "+wire.Port(heir.Addr())+" has no running replica")
	want(t, other, "TEST CLUSTER START "+wire.Port(old.Addr()), "OK")
	do(t, old, "2", "GET", "b")

	// The connection that asks outlives its own node's change of role.
	own := wire.Dial(t, heir.Addr())
	want(t, own, "TEST CLUSTER FAILOVER "+wire.Port(heir.Addr()), "OK")
	want(t, own, "GET b", "(error) MOVED 3300 "+old.Addr())
	want(t, own, "TEST CLUSTER STOP 1", "(error) ERR no node of this cluster has port 1")
}

// TestNoWriteIsLost counts in a slot that keeps moving between shards that keep failing over.
func TestNoWriteIsLost(t *testing.T) {
	c := server.RunCluster(t, 2, 1)
	overConnection := func() (counted bool) {
		conn, err := c.Dial(t.Context(), "tcp", c.Owner("b").Addr())
		if err != nil {
			t.Error(err)
			return false
		}
		defer func() { _ = conn.Close() }()
		reply, err := wire.NewConn(conn).Do("INCR", "b")
		counted = strings.HasPrefix(reply.String(), "(integer)")
		if !counted && !strings.HasPrefix(reply.Text, "MOVED") && !strings.HasPrefix(reply.Text, "ASK") {
			t.Errorf("INCR: %s, %v", reply, err)
		}
		return counted
	}
	fromGo := func() bool {
		_, err := c.Do("INCR", "b")
		if err != nil {
			t.Error(err)
		}
		return err == nil
	}
	var writers sync.WaitGroup
	var total atomic.Int64
	var done atomic.Bool
	for _, incr := range []func() bool{overConnection, fromGo} {
		writers.Go(func() {
			for ; !done.Load(); runtime.Gosched() {
				if incr() {
					total.Add(1)
				}
			}
		})
	}
	stop := sync.OnceFunc(func() { done.Store(true); writers.Wait() })
	defer stop()
	for round := range 20 {
		to := c.Shard(1 - round%2)[0]
		require.NoError(t, c.MoveSlotHalfway(3300, to, "b"))
		require.NoError(t, c.Failover(to))
		require.NoError(t, c.MoveSlot(3300, to))
		require.NoError(t, c.Failover(c.Owner("b")))
	}
	stop()
	do(t, c, fmt.Sprint(total.Load()), "INCRBY", "b", 0)
}

func TestControlsCoverTheGroup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := server.RunCluster(t, 3, 1, server.Config("port", "0"))
		first := c.Owner("b")
		for _, key := range []string{"a", "b", "c"} {
			do(t, c, "OK", "SET", key, "v", "EX", 60)
		}
		require.NoError(t, c.Snapshot("three"))
		c.Advance(61 * time.Second)
		for _, node := range c.Nodes() {
			do(t, node, "0", "DBSIZE")
		}
		require.NoError(t, c.Failover(first))
		require.NoError(t, c.MoveSlot(server.Slot("a"), first))

		require.NoError(t, c.Restore("three"))
		if c.Owner("b") != first || c.Owner("a") != c.Nodes()[2] {
			t.Error("the snapshot did not bring back the slots and the roles")
		}
		for _, node := range c.Nodes() {
			do(t, node, "1", "DBSIZE")
		}

		require.NoError(t, c.StopNode(first))
		require.NoError(t, c.Failover(first))
		conn, err := c.Dial(t.Context(), "tcp", c.Addrs()[3])
		require.NoError(t, err)
		want(t, wire.NewConn(conn), "TEST RESET", "OK")
		want(t, wire.NewConn(conn), "GET b", "(error) MOVED 3300 "+c.Addrs()[0])
		for _, node := range c.Nodes() {
			do(t, node, "0", "DBSIZE")
		}
		do(t, c, "OK", "SET", "b", "again")
	})
}

func TestFiles(t *testing.T) {
	dir := t.TempDir()
	options := []server.Option{server.Config("dir", dir), server.Config("appendonly", "yes")}
	c := server.RunCluster(t, 3, 1, options...)
	do(t, c, "OK", "SET", "a", "1")
	do(t, c, "OK", "SET", "b", "2")
	require.NoError(t, c.MoveSlot(server.Slot("b"), c.Owner("a")))
	c.Close()
	if folders, _ := os.ReadDir(dir); len(folders) != 6 {
		t.Errorf("six nodes made %v", folders)
	}
	c = server.RunCluster(t, 3, 1, options...)
	do(t, c, "1", "GET", "a")
	do(t, c, "2", "GET", "b")
	do(t, c.Owner("a"), "1", "DBSIZE")
}

func TestFixtureIsDealtOut(t *testing.T) {
	dir := t.TempDir()
	s := server.Run(t, server.Config("dir", dir))
	do(t, s, "OK", "MSET", "a", 1, "b", 2, "c", 3)
	do(t, s, "OK", "SAVE")
	fixture := server.Load(filepath.Join(dir, "dump.rdb"))
	c := server.RunCluster(t, 3, 1, fixture)
	do(t, c, "1", "DEL", "b")
	require.NoError(t, c.Reset())
	for _, node := range c.Nodes() {
		do(t, node, "1", "DBSIZE")
	}
	do(t, c, "2", "GET", "b")
}

func TestLoneNode(t *testing.T) {
	s := server.Run(t, server.Config("cluster-enabled", "yes"))
	c := wire.Dial(t, s.Addr())
	want(t, c, "SET b 1", "OK")
	want(t, c, "CLUSTER SLOTS", `[[0, 16383, ["127.0.0.1", `+wire.Port(s.Addr()))
	want(t, c, "CLUSTER MEET 127.0.0.1 1", "(error) ERR CLUSTER MEET is not supported")
	want(t, c, "CLUSTER COUNTKEYSINSLOT 3300", "(integer) 1")
	want(t, c, "RENAME b {b}2", "OK")
	want(t, c, "RPUSH {b}3 x", "(integer) 1")
	want(t, c, "CLUSTER GETKEYSINSLOT 3300 5", `["{b}2", "{b}3"]`)
	want(t, c, "LPOP {b}3", `"x"`)
	want(t, c, "CLUSTER COUNTKEYSINSLOT 3300", "(integer) 1")
	want(t, c, "CLUSTER DELSLOTS 3300", "OK")
	require.NoError(t, s.Reset())
	want(t, c, "CLUSTER COUNTKEYSINSLOT 3300", "(integer) 0")
	want(t, c, "SET b 1", "OK")
}

func TestBadShapes(t *testing.T) {
	for _, shape := range [][2]int{{0, 0}, {1, -1}, {257, 0}, {2, 128}, {3, 1 << 30}} {
		if c, err := server.StartCluster(shape[0], shape[1]); err == nil {
			c.Close()
			t.Errorf("%d shards with %d replicas were accepted", shape[0], shape[1])
		}
	}
}

func TestFrozenClocksAgree(t *testing.T) {
	c := server.RunCluster(t, 3, 1)
	c.Freeze()
	now, err := c.Do("TIME")
	require.NoError(t, err)
	for _, node := range c.Nodes() {
		do(t, node, fmt.Sprint(now), "TIME")
	}
}

func TestPassword(t *testing.T) {
	c := server.RunCluster(t, 1, 1, server.Config("requirepass", "secret"))
	do(t, c, "OK", "SET", "b", "1")
	require.NoError(t, c.Failover(c.Owner("b")))
	conn := wire.Dial(t, c.Owner("b").Addr())
	want(t, conn, "GET b", "(error) NOAUTH")
	want(t, conn, "AUTH secret", "OK")
	want(t, conn, "GET b", `"1"`)
}

func TestRoutingMakesNoGarbage(t *testing.T) {
	allocations := func(enabled string) float64 {
		conn, err := server.Run(t, server.Config("cluster-enabled", enabled)).Dial(t.Context(), "tcp", "")
		require.NoError(t, err)
		request, reply := wire.AppendCommand(nil, "MSET", "{b}1", "v", "{b}2", "v"), make([]byte, 64)
		return testing.AllocsPerRun(100, func() {
			_, err := conn.Write(request)
			require.NoError(t, err)
			_, err = conn.Read(reply)
			require.NoError(t, err)
		})
	}
	if alone, node := allocations("no"), allocations("yes"); node > alone {
		t.Errorf("a command allocates %v times on a node, and %v times otherwise", node, alone)
	}
}

func TestATakenSlotLeavesNoKeysBehind(t *testing.T) {
	c := server.RunCluster(t, 2, 0)
	for range 50 {
		loser, taker := c.Owner("b"), c.Nodes()[0]
		if taker == loser {
			taker = c.Nodes()[1]
		}
		do(t, loser, "OK", "SET", "b", "1")
		id, err := taker.Do("CLUSTER", "MYID")
		require.NoError(t, err)
		do(t, taker, "OK", "CLUSTER", "SETSLOT", server.Slot("b"), "NODE", id)
		require.Eventually(t, "the old owner to drop the key", func() bool {
			size, _ := loser.Do("DBSIZE")
			return size == int64(0)
		})
	}
}
