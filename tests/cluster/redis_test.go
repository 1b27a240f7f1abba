package cluster

import (
	"strconv"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// startRedis forms three real shards with the slots and the order of nodes that ours have. It sends the commands
// itself and polls often, since redis-cli --cluster create sleeps for a second between its looks.
func startRedis(t testing.TB, replicas int) (nodes []*process.Server) {
	var conns []*wire.Conn
	slots := [][]string{{"0", "5460"}, {"5461", "10922"}, {"10923", "16383"}}
	for i := range 3 * (1 + replicas) {
		bus := process.FreePort(t)
		s := process.Redis(t, "--cluster-enabled", "yes", "--cluster-port", bus, "--repl-diskless-sync-delay", "0")
		c := s.Dial(t)
		if i < len(slots) {
			c.Must(t, "CLUSTER", "ADDSLOTSRANGE", slots[i][0], slots[i][1])
		}
		c.Must(t, "CLUSTER", "SET-CONFIG-EPOCH", strconv.Itoa(i+1))
		for _, earlier := range conns {
			earlier.Must(t, "CLUSTER", "MEET", "127.0.0.1", s.Port, bus)
		}
		nodes, conns = append(nodes, s), append(conns, c)
	}
	for i, c := range conns {
		await(t, c, "cluster_state:ok", "CLUSTER", "INFO")
		if i >= len(slots) {
			c.Must(t, "CLUSTER", "REPLICATE", conns[i%3].Must(t, "CLUSTER", "MYID").Text)
		}
	}
	for _, c := range conns[len(slots):] {
		await(t, c, "master_link_status:up", "INFO", "replication")
	}
	return nodes
}

func await(t testing.TB, c *wire.Conn, want string, request ...string) {
	t.Helper()
	require.Eventually(t, want, func() bool { return strings.Contains(c.Must(t, request...).Text, want) })
}

// BenchmarkReady times three shards, with a replica each, from nothing until every node says that the cluster is up.
func BenchmarkReady(b *testing.B) {
	b.Run("understudy", func(b *testing.B) {
		for b.Loop() {
			c, err := server.StartCluster(3, 1)
			require.NoError(b, err)
			for _, node := range c.Nodes() {
				conn := wire.Dial(b, node.Addr())
				await(b, conn, "cluster_state:ok", "CLUSTER", "INFO")
				require.NoError(b, conn.Close())
			}
			b.StopTimer()
			c.Close()
			b.StartTimer()
		}
	})
	b.Run("redis", func(b *testing.B) {
		for b.Loop() {
			nodes := startRedis(b, 1)
			b.StopTimer()
			for _, node := range nodes {
				node.Kill()
			}
			b.StartTimer()
		}
	})
}
