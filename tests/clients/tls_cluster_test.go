package clients

import (
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// TestTLSClusterClients takes each library through a cluster's changes over TLS. Where the nodes
// have plain ports too, one that was told of those would fail its handshake.
func TestTLSClusterClients(t *testing.T) {
	for kind, port := range map[string]string{"only": "0", "beside plain": "auto"} {
		for name, test := range map[string]func(*testing.T, *server.Cluster){
			"go-redis": testGoRedisTLSCluster, "rueidis": testRueidisTLSCluster, "ioredis": testIORedisCluster,
			"redis-py": testRedisPyCluster, "redis-cli": testRedisCLITLSCluster,
		} {
			t.Run(kind+"/"+name, func(t *testing.T) {
				c := server.RunCluster(t, 3, 1, server.TLS(), server.Config("port", port))
				file := filepath.Join(t.TempDir(), "ca.pem")
				require.NoError(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Nodes()[0].Authority().Raw}), 0o600))
				t.Setenv("CA_FILE", file)
				test(t, c)
			})
		}
	}
}

func testGoRedisTLSCluster(t *testing.T, c *server.Cluster) {
	r := redis.NewClusterClient(&redis.ClusterOptions{
		Addrs: []string{c.Nodes()[0].TLSAddr()}, TLSConfig: c.TLSConfig(), ClusterStateReloadInterval: 100 * time.Millisecond,
	})
	defer func() { require.NoError(t, r.Close()) }()
	countThroughChanges(t, c, func(key string) (int64, error) { return r.Incr(t.Context(), key).Result() })
}

func testRueidisTLSCluster(t *testing.T, c *server.Cluster) {
	r := of(rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{c.Nodes()[0].TLSAddr()}, TLSConfig: c.TLSConfig()})).must(t)
	defer r.Close()
	countThroughChanges(t, c, func(key string) (int64, error) { return r.Do(t.Context(), r.B().Incr().Key(key).Build()).AsInt64() })
}

func testRedisCLITLSCluster(t *testing.T, c *server.Cluster) {
	cli, first := process.RedisTool(t, "redis-cli"), firstNode(c)
	for want, args := range map[string][]string{
		"OK": {"-c", "SET", "a", "1"}, "All 16384 slots covered": {"--cluster", "check", c.Nodes()[0].TLSAddr()},
		"127.0.0.1:" + wire.Port(c.Nodes()[5].TLSAddr()) + "@": {"CLUSTER", "NODES"},
	} {
		out := run(t, first, cli, append([]string{"--tls", "--cacert", os.Getenv("CA_FILE"), "-p", first.Port}, args...)...)
		if !strings.Contains(out, want) {
			t.Errorf("redis-cli %q did not print %q:\n%s", args, want, out)
		}
	}
}
