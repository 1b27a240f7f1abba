package differential

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// unusualIndexes have what drawn ones lack.
var unusualIndexes = []string{
	"FT.CREATE graphs TEMPORARY 9000 PREFIX 1 g: SCHEMA h VECTOR HNSW 14 TYPE BFLOAT16 DIM 3 DISTANCE_METRIC COSINE M 5 EF_CONSTRUCTION 7 EF_RUNTIME 9 EPSILON 0.5" +
		" s VECTOR SVS-VAMANA 12 TYPE FLOAT16 DIM 8 DISTANCE_METRIC IP COMPRESSION LeanVec4x8 REDUCE 4 TRAINING_THRESHOLD 2048" +
		" p VECTOR SVS-VAMANA 8 TYPE FLOAT32 DIM 2 DISTANCE_METRIC L2 GRAPH_MAX_DEGREE 6 t TEXT NOINDEX SORTABLE globe GEOSHAPE",
	"FT.ALTER graphs SCHEMA ADD SORTABLE TAG",
	"FT.CREATE many ON JSON STOPWORDS 0 PREFIX 1 m: SCHEMA $.v[*] AS v VECTOR FLAT 6 TYPE UINT8 DIM 2 DISTANCE_METRIC L2",
	`JSON.SET m:1 $ {"v":[[1,2],[3,4]]}`,
	"FT.SYNUPDATE many two SKIPINITIALSCAN a b", "FT.SYNUPDATE many one SKIPINITIALSCAN a", "FT.ALIASADD several many", "FT.DICTADD words b a",
	"FT.CREATE gone PREFIX 1 gone: SCHEMA t TEXT", "HSET gone:1 t x", "FT.DROPINDEX gone DD",
}

// defineIndexes gives a server indexes and documents of many kinds.
func defineIndexes(t *testing.T, c *wire.Conn) {
	for _, line := range unusualIndexes {
		c.Must(t, strings.Fields(line)...)
	}
	for episode := range uint64(25) {
		w, name := newSearchWorld(*seed, episode), "i"+string(rune('a'+episode))
		args := slices.DeleteFunc(w.create(), func(arg string) bool { return arg == "SKIPINITIALSCAN" }) // which a load ignores
		args[1] = name
		c.Must(t, args...)
		c.Must(t, "FT.SYNUPDATE", name, "g", "SKIPINITIALSCAN", w.pick(w.words...))
		c.Must(t, w.write("d:"+name)...)
	}
}

// describeIndexes is all that a server says of its indexes, once it has none to scan.
func describeIndexes(t *testing.T, c *wire.Conn) (all []string) {
	for _, name := range append(c.Must(t, "FT._LIST").Sorted(1).Strings(), "several") {
		for c.Must(t, "FT.INFO", name).Get("indexing").Int() != 0 {
			time.Sleep(time.Millisecond)
		}
		info := c.Must(t, "FT.INFO", name)
		for _, part := range []string{"index_name", "index_options", "index_definition", "attributes", "stopwords_list"} {
			all = append(all, info.Get(part).String())
		}
		all = append(all, c.Must(t, "FT.SYNDUMP", name).Sorted(2).String())
	}
	nearest := c.Must(t, "FT.SEARCH", "many", "*=>[KNN 1 @v $b AS d]", "RETURN", "1", "d", "PARAMS", "2", "b", "\x03\x04", "DIALECT", "2")
	return append(all, nearest.String(), c.Must(t, "FT.DICTDUMP", "words").String(), c.Must(t, "KEYS", "*").Sorted(1).String())
}

func expectSameIndexes(t *testing.T, copied, original *wire.Conn) {
	t.Helper()
	got, want := describeIndexes(t, copied), describeIndexes(t, original)
	if len(got) != len(want) {
		t.Fatalf("the copy has %d facts, and the original %d", len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("the copy has %s\nand the original %s", got[i], want[i])
		}
	}
}

// eachWay runs a test from our server to Redis, and from Redis to ours.
func eachWay(t *testing.T, test func(t *testing.T, from, to string)) {
	process.LoadModules(t, "search", "json")
	ours, redis := process.Build(t), process.RedisTool(t, "redis-server")
	t.Run("to Redis", func(t *testing.T) { test(t, ours, redis) })
	t.Run("from Redis", func(t *testing.T) { test(t, redis, ours) })
}

func TestIndexesCrossInFiles(t *testing.T) {
	for name, form := range map[string]struct{ flags, finish string }{
		"RDB":              {"--appendonly no", "SAVE"},
		"AOF":              {"--appendonly yes --appendfsync always", "PING"},
		"AOF of commands":  {"--appendonly yes --aof-use-rdb-preamble no", "BGREWRITEAOF"},
		"AOF with its RDB": {"--appendonly yes", "BGREWRITEAOF"},
	} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, func(t *testing.T, from, to string) {
				flags := strings.Fields(form.flags)
				if name == "AOF of commands" && from != process.Build(t) {
					t.Skip("Redis's search does not start without the preamble")
				}
				dir, copied := t.TempDir(), filepath.Join(t.TempDir(), "copy")
				original := startSearch(t, from, append(flags, "--dir", dir)...).Dial(t)
				defineIndexes(t, original)
				for original.Must(t, form.finish); strings.Contains(original.Must(t, "INFO", "persistence").Text, "aof_rewrite_in_progress:1"); {
					time.Sleep(time.Millisecond)
				}
				if err := os.CopyFS(copied, os.DirFS(dir)); err != nil {
					t.Fatal(err)
				}
				expectSameIndexes(t, startSearch(t, to, append(flags[:2], "--dir", copied)...).Dial(t), original)
			})
		})
	}
}

func TestIndexesReplicate(t *testing.T) {
	eachWay(t, func(t *testing.T, from, to string) {
		server := startSearch(t, from, "--repl-diskless-sync-delay", "0")
		primary := server.Dial(t)
		defineIndexes(t, primary)
		replica := startSearch(t, to, "--replicaof", "127.0.0.1", wire.Port(server.Addr)).Dial(t)
		catchUp := func() {
			t.Helper()
			for primary.Must(t, "SET", "mark", time.Now().String()); primary.Must(t, "WAIT", "1", "1000").Int() == 0; {
				t.Log("waiting for the replica")
			}
			expectSameIndexes(t, replica, primary)
		}
		catchUp()
		primary.Must(t, "FLUSHALL")
		defineIndexes(t, primary)
		if catchUp(); from == process.Build(t) {
			primary.Must(t, "TEST", "SNAPSHOT", "s")
			primary.Must(t, "FT.DROPINDEX", "many")
			primary.Must(t, "TEST", "RESTORE", "s")
			catchUp()
		}
	})
}
