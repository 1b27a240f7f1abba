package clients

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
)

// TestSentinelClients gives each library a sentinel of its own, and fails over under the library's feet.
func TestSentinelClients(t *testing.T) {
	for name, test := range map[string]func(*testing.T, *server.Sentinel){
		"go-redis": testGoRedisSentinel, "rueidis": testRueidisSentinel, "ioredis": testIORedisSentinel, "redis-py": testRedisPySentinel,
	} {
		t.Run(name, func(t *testing.T) { test(t, server.RunSentinel(t, 2)) })
	}
}

// countThroughFailovers has incr count once after each. The last is the sentinel's own, after an outage.
func countThroughFailovers(t *testing.T, s *server.Sentinel, incr func() (int64, error)) {
	of(incr()).is(t, 1)
	of(s.Sentinels()[1].Do("SENTINEL", "SET", s.Name(), "down-after-milliseconds", 10)).must(t)
	for i, change := range []func() error{s.Failover, s.Failover, func() error { return s.Primary().Outage() }} {
		require.NoError(t, s.Primary().CatchUp(t.Context()))
		old := s.Primary()
		require.NoError(t, change())
		require.Eventually(t, "the client finds the new primary", func() bool {
			got, err := incr()
			if err == nil && (got != int64(i+2) || s.Primary() == old) {
				t.Fatalf("the count is %d after change %d", got, i)
			}
			return err == nil
		})
	}
}

func testGoRedisSentinel(t *testing.T, s *server.Sentinel) {
	ctx, options := t.Context(), redis.FailoverOptions{MasterName: s.Name(), SentinelAddrs: []string{s.Addr()}}
	readOnly, inMemory := options, options
	readOnly.ReplicaOnly, inMemory.Dialer = true, s.Dial
	writer, reader, dialled := redis.NewFailoverClient(&options), redis.NewFailoverClient(&readOnly), redis.NewFailoverClient(&inMemory)
	require.NoError(t, dialled.Set(ctx, "k", "old", 0).Err())
	require.NoError(t, s.Primary().HoldReplication())
	require.NoError(t, writer.Set(ctx, "k", "new", 0).Err())
	of(reader.Get(ctx, "k").Result()).is(t, "old")
	require.NoError(t, s.Primary().ReleaseReplication())
	of(reader.Get(ctx, "k").Result()).is(t, "new")
	require.NoError(t, reader.Close())
	require.NoError(t, dialled.Close())
	// It has learnt of the other sentinels from the one that it was given.
	require.NoError(t, s.Sentinels()[0].Outage())
	countThroughFailovers(t, s, func() (int64, error) { return writer.Incr(ctx, "n").Result() })
	require.NoError(t, writer.Close())
}

func testRueidisSentinel(t *testing.T, s *server.Sentinel) {
	r := of(rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{s.Addr()}, Sentinel: rueidis.SentinelOption{MasterSet: s.Name()}})).must(t)
	defer r.Close()
	countThroughFailovers(t, s, func() (int64, error) { return r.Do(t.Context(), r.B().Incr().Key("n").Build()).AsInt64() })
}

// sentinelPort is for run, which needs only a port.
func sentinelPort(s *server.Sentinel) *process.Server {
	_, port, _ := net.SplitHostPort(s.Addr())
	return &process.Server{Port: port}
}

func testIORedisSentinel(t *testing.T, s *server.Sentinel) {
	testNode(t, sentinelPort(s), "sentinel.test.js")
}

func testRedisPySentinel(t *testing.T, s *server.Sentinel) {
	python := filepath.Join(process.Cache(), "clients", "python", "bin", "python")
	if _, err := os.Stat(python); err != nil {
		process.Missing(t, "redis-py is not installed; tests/clients/install installs it")
	}
	t.Log(run(t, sentinelPort(s), python, "-B", "python/sentinel.py"))
}
