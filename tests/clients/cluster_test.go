package clients

import (
	"cmp"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
)

// TestClusterClients gives each library a cluster of its own, and changes it under the library's feet.
func TestClusterClients(t *testing.T) {
	for name, test := range map[string]func(*testing.T, *server.Cluster){
		"go-redis": testGoRedisCluster, "rueidis": testRueidisCluster, "ioredis": testIORedisCluster,
		"redis-py": testRedisPyCluster, "redis-cli": testRedisCLICluster,
	} {
		t.Run(name, func(t *testing.T) { test(t, server.RunCluster(t, 3, 1)) })
	}
}

// countThroughChanges has incr count in one key after each kind of change.
func countThroughChanges(t *testing.T, c *server.Cluster, incr func(key string) (int64, error)) {
	for i := range 100 {
		of(incr("key"+strconv.Itoa(i))).is(t, 1)
	}
	slot, to, n := server.Slot("b"), c.Owner("a"), int64(0)
	for _, change := range []func() error{
		func() error { return c.MoveSlotHalfway(slot, to) },
		func() error { return c.MoveSlotHalfway(slot, to, "b") },
		func() error { return c.MoveSlot(slot, to) },
		func() error { return c.Failover(to) },
	} {
		n++
		of(incr("b")).is(t, n)
		require.NoError(t, change())
	}
	of(incr("b")).is(t, n+1)

	// A library learns of a dead node from its errors, so some calls may fail first.
	dead := c.Owner("b")
	require.NoError(t, c.StopNode(dead))
	require.NoError(t, c.Failover(dead))
	require.Eventually(t, "the client finds the new primary", func() bool {
		got, err := incr("b")
		return err == nil && got == n+2
	})
}

func testGoRedisCluster(t *testing.T, c *server.Cluster) {
	ctx := t.Context()
	r := redis.NewClusterClient(&redis.ClusterOptions{Addrs: c.Addrs()[:1], ClusterStateReloadInterval: 100 * time.Millisecond})
	defer func() { require.NoError(t, r.Close()) }()

	news, sharded := r.Subscribe(ctx, "news"), r.SSubscribe(ctx, "c")
	of(news.Receive(ctx)).must(t)
	of(sharded.Receive(ctx)).must(t)
	of(c.Nodes()[5].Do("PUBLISH", "news", "all")).must(t)
	of(r.SPublish(ctx, "c", "shard").Result()).is(t, 1)
	of(of(news.ReceiveMessage(ctx)).must(t).Payload, nil).is(t, "all")
	of(of(sharded.ReceiveMessage(ctx)).must(t).Payload, nil).is(t, "shard")
	require.NoError(t, news.Close())
	require.NoError(t, sharded.Close())

	of(r.TxPipelined(ctx, func(p redis.Pipeliner) error {
		p.Set(ctx, "{user}name", "ada", 0)
		return p.Incr(ctx, "{user}visits").Err()
	})).must(t)
	of(redis.NewScript("return redis.call('GET', KEYS[1])").Run(ctx, r, []string{"{user}name"}).Text()).is(t, "ada")
	of(r.DBSize(ctx).Result()).is(t, 2)

	reader := redis.NewClusterClient(&redis.ClusterOptions{Addrs: c.Addrs(), Dialer: c.Dial, ReadOnly: true})
	require.Eventually(t, "a replica has the key", func() bool { return reader.Get(ctx, "{user}name").Val() == "ada" })
	require.NoError(t, reader.Close())

	countThroughChanges(t, c, func(key string) (int64, error) { return r.Incr(ctx, key).Result() })
}

func testRueidisCluster(t *testing.T, c *server.Cluster) {
	ctx := t.Context()
	r := of(rueidis.NewClient(rueidis.ClientOption{InitAddress: c.Addrs()[:1]})).must(t)
	defer r.Close()
	of(r.Mode(), nil).is(t, rueidis.ClientModeCluster)
	cached := func() string {
		value, _ := r.DoCache(ctx, r.B().Get().Key("c").Cache(), time.Minute).ToString()
		return value
	}
	for _, value := range []string{"old", "new"} {
		of(c.Do("SET", "c", value)).must(t)
		require.Eventually(t, "the cache has "+value, func() bool { return cached() == value })
	}
	countThroughChanges(t, c, func(key string) (int64, error) { return r.Do(ctx, r.B().Incr().Key(key).Build()).AsInt64() })
}

// firstNode is for run, which needs only a port: the TLS one, if there is one.
func firstNode(c *server.Cluster) *process.Server {
	_, port, _ := net.SplitHostPort(cmp.Or(c.Nodes()[0].TLSAddr(), c.Addrs()[0]))
	return &process.Server{Port: port}
}

func testIORedisCluster(t *testing.T, c *server.Cluster) {
	testNode(t, firstNode(c), "cluster.test.js")
}

func testRedisPyCluster(t *testing.T, c *server.Cluster) {
	python := filepath.Join(process.Cache(), "clients", "python", "bin", "python")
	if _, err := os.Stat(python); err != nil {
		process.Missing(t, "redis-py is not installed; tests/clients/install installs it")
	}
	t.Log(run(t, firstNode(c), python, "-B", "python/cluster.py"))
}

func testRedisCLICluster(t *testing.T, c *server.Cluster) {
	cli, first := process.RedisTool(t, "redis-cli"), firstNode(c)
	prints := func(want string, args ...string) {
		t.Helper()
		if out := run(t, first, cli, append([]string{"-p", first.Port}, args...)...); !strings.Contains(out, want) {
			t.Fatalf("redis-cli %q did not print %q:\n%s", args, want, out)
		}
	}
	id := func(key string) string { return of(c.Owner(key).Do("CLUSTER", "MYID")).must(t).(string) }
	for i := range 1000 {
		of(c.Do("SET", i, i)).must(t)
	}
	prints("OK", "-c", "SET", "a", "found")
	require.NoError(t, c.MoveSlotHalfway(server.Slot("a"), c.Owner("c"), "a"))
	prints("found", "-c", "GET", "a")
	prints("Fixing open slot", "--cluster", "fix", c.Addrs()[0], "--cluster-yes")
	prints("Moving slot 299", "--cluster", "reshard", c.Addrs()[0], "--cluster-from", id("b"), "--cluster-to", id("c"), "--cluster-slots", "300", "--cluster-yes")
	require.NoError(t, c.Failover(c.Owner("a")))
	prints("All 16384 slots covered", "--cluster", "check", c.Addrs()[0])
	prints("1001 keys in 3 masters", "--cluster", "info", c.Addrs()[0])
	prints("found", "-c", "GET", "a")
}
