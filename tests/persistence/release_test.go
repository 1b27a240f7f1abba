package persistence

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// Each folder of testdata holds files that one release wrote, and what it said was in them.
// They are never written again: see record_test.go.

var rdbVersions = []string{"11", "12", "13", "14"}

// unstored are the fields of XINFO that tell of a server's own structures, and unlogged those that the AOF does not keep either.
var (
	unstored = []string{"radix-tree-keys", "radix-tree-nodes"}
	unlogged = append(slices.Clip(unstored), "seen-time", "active-time")
)

// A payload is a key as DUMP gave it.
type payload struct {
	DB, Key, Deadline string
	Bytes             []byte
}

type dumps struct {
	Keys      []payload
	Functions []byte
}

func readJSON[T any](t *testing.T, path string) (v T) {
	t.Helper()
	require.NoError(t, json.Unmarshal(mustRead(t, path), &v))
	return v
}

func TestFilesOfEveryReleaseOpenWhole(t *testing.T) {
	releases, err := filepath.Glob(filepath.Join("testdata", "*.*.*"))
	if len(releases) == 0 {
		t.Fatal("there are no files", err)
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.CopyFS(dir, os.DirFS(release)))
			in := func(name string) string { return filepath.Join(dir, name) }
			holds := func(t *testing.T, c *wire.Conn, name string, leftOut []string) {
				t.Helper()
				mustEqual(t, name, contents(t, c, leftOut...), readJSON[map[string]string](t, in(name+".json")))
			}
			t.Run("RDB", func(t *testing.T) {
				for _, version := range rdbVersions {
					path := in("rdb-" + version + ".rdb")
					if file := mustRead(t, path); !strings.HasPrefix(string(file), "REDIS00"+version) {
						t.Errorf("%s begins %.9q", path, file)
					}
					_, c := embedded(t, server.Load(path))
					holds(t, c, "rdb-"+version, unstored)
				}
			})
			t.Run("DUMP", func(t *testing.T) {
				_, c := embedded(t)
				restoreAll(t, c, readJSON[dumps](t, in("dumps.json")))
				holds(t, c, "rdb-14", unstored)
			})
			t.Run("AOF", func(t *testing.T) {
				for _, preamble := range []string{"yes", "no"} {
					_, c := embedded(t, server.Config("dir", dir), server.Config("appendonly", "yes"), server.Config("appenddirname", "aof-preamble-"+preamble))
					holds(t, c, "aof-preamble-"+preamble, unlogged)
				}
			})
			t.Run("cluster", func(t *testing.T) {
				holdsGroupKeys(t, server.RunCluster(t, 2, 1, server.Config("dir", in("cluster")), server.Config("appendonly", "yes")).Do)
			})
			t.Run("sentinel", func(t *testing.T) {
				holdsGroupKeys(t, server.RunSentinel(t, 1, server.Config("dir", in("sentinel"))).Do)
			})
			t.Run("redis.conf", func(t *testing.T) {
				program, err := server.ParseArgs([]string{in("redis.conf"), "--port", "auto", "--dir", t.TempDir(), "--logfile", in("log")}, nil)
				require.NoError(t, err)
				c := wire.InMemory(t, server.Run(t, program.Option).Dial)
				mustEqual(t, "redis.conf", settingsOf(t, c), readJSON[map[string]string](t, in("redis.conf.json")))
			})
		})
	}
}

func restoreAll(t *testing.T, c *wire.Conn, all dumps) {
	var versions []byte
	for _, p := range all.Keys {
		c.Must(t, "SELECT", p.DB)
		c.Must(t, "RESTORE", p.Key, p.Deadline, string(p.Bytes), "ABSTTL")
		versions = append(versions, p.Bytes[len(p.Bytes)-10]) // its other byte and a checksum follow
	}
	c.Must(t, "FUNCTION", "RESTORE", string(all.Functions))
	if slices.Sort(versions); len(slices.Compact(versions)) != len(rdbVersions) {
		t.Errorf("the payloads do not have each of the versions %v", rdbVersions)
	}
}

// groupKeys are in a cluster's or a sentinel's files, each with its name for a value. They fall in both of two shards.
var groupKeys = []string{"a", "b", "c", "d"}

func holdsGroupKeys(t *testing.T, do func(...any) (any, error)) {
	for _, key := range groupKeys {
		if got, err := do("GET", key); got != key {
			t.Errorf("%s is %v, %v", key, got, err)
		}
	}
}

// changedSettings are those that CONFIG REWRITE had to write, and cover each way of spelling a value.
var changedSettings = [][2]string{
	{"maxmemory", "1gb"}, {"maxmemory-policy", "allkeys-lfu"}, {"notify-keyspace-events", "KEg"}, {"timeout", "300"},
	{"client-output-buffer-limit", "pubsub 1mb 512kb 7"}, {"maxmemory-clients", "5%"}, {"list-max-listpack-size", "-3"},
	{"latency-tracking-info-percentiles", "50 99.5"}, {"shutdown-on-sigterm", "nosave now"}, {"rdbcompression", "no"},
	{"masterauth", "it's \"quoted\"\n"}, {"requirepass", password},
}

const password = "two words"

func settingsOf(t *testing.T, c *wire.Conn) map[string]string {
	c.Must(t, "AUTH", password)
	all := map[string]string{"users": c.Must(t, "ACL", "LIST").String(), "renamed": c.Must(t, "WIPE").String()}
	for _, setting := range append(slices.Clip(changedSettings), [2]string{"databases"}, [2]string{"seed"}) {
		all[setting[0]] = c.Must(t, "CONFIG", "GET", setting[0]).String()
	}
	return all
}
