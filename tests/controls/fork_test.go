package controls

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

func dialPort(t *testing.T, port int64, conf *tls.Config) client {
	t.Helper()
	return client{wire.InMemory(t, func(context.Context, string, string) (net.Conn, error) {
		if conf != nil {
			return tls.Dial("tcp", fmt.Sprint("127.0.0.1:", port), conf)
		}
		return net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
	}), t}
}

func (c client) ask(line string) wire.Value {
	c.t.Helper()
	c.send(line)
	reply, err := c.Receive()
	if err != nil || reply.Kind == wire.Error {
		c.t.Fatalf("%s: %v (%v)", line, reply, err)
	}
	return reply
}

func (c client) nodes() (ports []int64) {
	c.t.Helper()
	for _, port := range c.ask("TEST NODES").Elems {
		ports = append(ports, port.Int())
	}
	return ports
}

func expectRefused(t *testing.T, ports []int64) {
	t.Helper()
	for _, port := range ports {
		if conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			t.Errorf("port %d still takes connections (%v)", port, conn.Close())
		}
	}
}

func expectDo(t *testing.T, do func(...any) (any, error), want string, args ...any) {
	t.Helper()
	if got := fmt.Sprint(do(args...)); got != want+" <nil>" && got != want+"<nil>" {
		t.Fatalf("%v: got %s, want %s", args, got, want)
	}
}

func TestForkOfACluster(t *testing.T) {
	c := server.RunCluster(t, 3, 1, server.Config("maxmemory", "77mb"))
	expectDo(t, c.Do, "OK", "SET", "a", "seeded")
	require.NoError(t, c.MoveSlot(server.Slot("a"), c.Nodes()[0]))
	require.NoError(t, c.Failover(c.Nodes()[3]))
	require.NoError(t, c.Snapshot("seeded"))
	require.NoError(t, c.Reset())

	fork := c.RunFork(t, "seeded")
	for range 2 {
		equal(t, fork.Owner("a"), fork.Nodes()[3])
		expectDo(t, fork.Do, "seeded", "GET", "a")
		expectDo(t, fork.Nodes()[0].Do, "1", "DBSIZE")
		expectDo(t, fork.Do, "OK", "SET", "a", "changed")
		require.NoError(t, fork.Failover(fork.Nodes()[0]))
		require.NoError(t, fork.Reset())
	}
	expectDo(t, c.Do, "0", "EXISTS", "a")
	expectDo(t, fork.Do, "[maxmemory 80740352]", "CONFIG", "GET", "maxmemory")
	dial(t, fork.Nodes()[1]).do("GET a", fmt.Sprint("(error) MOVED 15495 ", fork.Addrs()[3]))

	empty := c.RunFork(t, "")
	equal(t, empty.Owner("a"), empty.Nodes()[2])
	require.NoError(t, empty.Restore("seeded"))
	expectDo(t, empty.Do, "seeded", "GET", "a")
	require.NoError(t, empty.Reset())
	equal(t, empty.Owner("a"), empty.Nodes()[2])
	equal(t, empty.Show("*"), "no keys\n")

	_, err := c.Fork("nosuch")
	equal(t, fmt.Sprint(err), "ERR no snapshot is named 'nosuch'")
	c.Nodes()[0].Close()
	expectDown(t, fork.Nodes())
	c.Close()
	for _, node := range fork.Nodes() {
		select {
		case <-node.Done():
		default:
			t.Error("a fork has outlived its parent")
		}
	}
}

func TestForkOfASentinel(t *testing.T) {
	s := server.RunSentinel(t, 2, server.MasterName("main"), server.Sentinels(2), server.SentinelPassword("watch"), server.Config("requirepass", "data"),
		server.Config("dir", t.TempDir()), server.Config("appendonly", "yes"))
	require.NoError(t, s.Failover())
	require.NoError(t, s.HoldReplication()) // so that only the primary's snapshot has the key
	expectDo(t, s.Do, "OK", "SET", "k", "seeded")
	require.NoError(t, s.Snapshot("seeded"))

	fork := s.RunFork(t, "seeded")
	equal(t, len(fork.Nodes()), 5)
	expectDo(t, fork.Replicas()[1].Do, "seeded", "GET", "k")
	front := dial(t, fork.Sentinels()[1])
	front.ok("AUTH watch")
	front.do("SENTINEL GET-MASTER-ADDR-BY-NAME main", `["127.0.0.1", "`+portOf(fork.Primary())+`"]`)
	dial(t, fork.Primary()).ok("AUTH data", "SET k changed")
	require.NoError(t, fork.Failover())
	require.NoError(t, fork.Reset())
	expectDo(t, fork.Do, "seeded", "GET", "k")
	expectDo(t, fork.Do, "[appendonly no]", "CONFIG", "GET", "appendonly")
	expectDo(t, s.RunFork(t, "").Do, "0", "DBSIZE")
}

func TestSpawnAndStopAGroup(t *testing.T) {
	for name, nodes := range map[string][]*server.Server{"cluster": server.RunCluster(t, 2, 1).Nodes(), "sentinel": server.RunSentinel(t, 1).Nodes()} {
		t.Run(name, func(t *testing.T) {
			first, last := dial(t, nodes[0]), dial(t, nodes[len(nodes)-1])
			first.ok("TEST SNAPSHOT s")
			port := last.ask("TEST SPAWN s").Int()
			spawned := dialPort(t, port, nil)
			ports := spawned.nodes()
			equal(t, len(ports), len(nodes))
			equal(t, ports[0], port)
			spawned.ok("TEST FAULT ERROR boom COUNT 1")
			dial(t, nodes[1]).ok("PING")
			dialPort(t, ports[1], nil).do("PING", "(error) ERR boom")
			nested := dialPort(t, spawned.ask("TEST SPAWN").Int(), nil).nodes()
			first.ok(fmt.Sprint("TEST STOP ", ports[1]))
			expectRefused(t, append(ports, nested...))

			ports = dialPort(t, first.ask("TEST SPAWN").Int(), nil).nodes()
			dialPort(t, ports[2], nil).ok("TEST STOP")
			expectRefused(t, ports)
			first.do("TEST STOP", "(error) ERR this server was not spawned...")
			first.do("TEST STOP "+portOf(nodes[1]), "(error) ERR no spawned server...")
		})
	}
}

func TestSpawnOneNodeOfASentinel(t *testing.T) {
	s := server.RunSentinel(t, 1)
	front := dial(t, s.Nodes()[0])
	port := front.ask("TEST NODE " + portOf(s.Primary()) + " SPAWN").Int()
	equal(t, len(dialPort(t, port, nil).nodes()), 1)
	front.ok(fmt.Sprint("TEST STOP ", port))
	expectRefused(t, []int64{port})
}

func TestForksRaceWithClose(t *testing.T) {
	c := server.RunCluster(t, 2, 1, server.Config("port", "0"))
	require.NoError(t, c.Snapshot("s"))
	forks := make(chan *server.Cluster)
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			for fork, err := c.Fork("s"); err == nil; fork, err = c.Fork("s") {
				forks <- fork
			}
		})
	}
	first := <-forks
	wg.Go(c.Close)
	go func() { wg.Wait(); close(forks) }()
	all := []*server.Cluster{first}
	for fork := range forks {
		all = append(all, fork)
	}
	for _, fork := range all {
		<-fork.Nodes()[0].Done()
	}
}

func TestForksServeTLS(t *testing.T) {
	s := server.Run(t, server.TLS())
	fork := s.RunFork(t, "")
	conn, err := tls.Dial("tcp", fork.Addr(), s.TLSConfig())
	require.NoError(t, err)
	require.NoError(t, conn.Close())
	port := dial(t, s).ask("TEST SPAWN").Int()
	dialPort(t, port, s.TLSConfig()).ok("PING")

	// With both kinds of port, a client is told of the kind that it uses.
	c := server.RunCluster(t, 2, 0, server.TLS(), server.Config("port", "auto"))
	for conf, addr := range map[*tls.Config]string{nil: c.Addrs()[0], c.TLSConfig(): c.Nodes()[0].TLSAddr()} {
		parent := dialPort(t, int64(netip.MustParseAddrPort(addr).Port()), conf)
		ports := dialPort(t, parent.ask("TEST SPAWN").Int(), conf).nodes()
		dialPort(t, ports[0], conf).do("GET a", fmt.Sprint("(error) MOVED 15495 127.0.0.1:", ports[1]))
		dialPort(t, ports[0], conf).ok(fmt.Sprint("TEST NODE ", ports[1], " SHOW"))
		parent.ok(fmt.Sprint("TEST STOP ", ports[0]))
		expectRefused(t, ports)
	}
}

func TestTLSPortsOfACluster(t *testing.T) {
	c := server.RunCluster(t, 2, 0, server.TLS(), server.Config("port", "auto"), server.Config("tls-cluster", "yes"))
	ports := make([]int64, 2)
	for i, node := range c.Nodes() {
		ports[i] = int64(netip.MustParseAddrPort(node.TLSAddr()).Port())
	}
	secure := dialPort(t, ports[0], c.TLSConfig())
	for conn, addr := range map[client]string{secure: c.Nodes()[1].TLSAddr(), dial(t, c.Nodes()[0]): c.Addrs()[1]} {
		conn.do("GET a", "(error) MOVED 15495 "+addr)
		equal(t, conn.ask("CLUSTER SLOTS").Elems[1].Elems[2].Elems[1].Text, wire.Port(addr))
		equal(t, strings.Contains(conn.ask("CLUSTER NODES").Text, fmt.Sprint(addr, "@", uint16(ports[1]+10000), " ")), true)
	}
	secure.ok(fmt.Sprint("TEST CLUSTER MOVE 15495 ", ports[0]), "GET a")
}

func TestForkOfALoneClusterNode(t *testing.T) {
	s := server.Run(t, server.Config("cluster-enabled", "yes"))
	dial(t, s).ok("SET a 1", "TEST SNAPSHOT s")
	c := dial(t, s.RunFork(t, "s"))
	c.do("GET a", `"1"`)
	c.do("MGET a b", "(error) CROSSSLOT...")
}

func TestRunForkBelongsToItsTest(t *testing.T) {
	t.Setenv("UNDERSTUDY_TRACE_DIR", t.TempDir())
	outer := &innerTest{T: t}
	s, c := server.Run(outer, server.Record()), server.RunCluster(outer, 1, 1, server.Record())
	for _, fork := range []func(server.TB) *server.Server{
		func(t server.TB) *server.Server { return s.RunFork(t, "") },
		func(t server.TB) *server.Server { return c.RunFork(t, "").Nodes()[0] },
	} {
		inner := &innerTest{T: t}
		node := fork(inner)
		require.NoError(t, node.Reset())
		require.NoError(t, node.Inject(server.Fault{Drop: true, Command: "del"}))
		node.Intercept("get", func(*server.Request) { panic("oops") })
		conn := dial(t, node)
		conn.ok("SET recorded yes")
		conn.do("GET k", "(error) ERR...")
		inner.failed = true
		output := inner.end()
		for _, want := range []string{"SET recorded yes", "never struck", "panic in an Intercept function: oops"} {
			if !strings.Contains(output, want) {
				t.Errorf("no %q in:\n%s", want, output)
			}
		}
		<-node.Done()
	}
	equal(t, outer.end(), "")
}
