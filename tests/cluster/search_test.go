package cluster

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
	_ "github.com/understudy-db/understudy/server/search"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

func words(line string) (args []any) {
	for word := range strings.FieldsSeq(line) {
		args = append(args, word)
	}
	return args
}

// Whatever becomes of keys, slots and primaries, any node answers as one server with all the keys would.
func TestSearchCoversAllShards(t *testing.T) {
	c, one := server.RunCluster(t, 3, 1), server.Run(t)
	c.Freeze()
	one.Freeze()
	random := rand.New(rand.NewPCG(1, 2))
	both := func(node *server.Server, format string, args ...any) {
		t.Helper()
		request := words(fmt.Sprintf(format, args...))
		if got, want := fmt.Sprint(node.Do(request...)), fmt.Sprint(one.Do(request...)); got != want {
			t.Fatalf("%v: got %s, want %s", request, got, want)
		}
	}
	anyNode := func() *server.Server { return c.Owner(fmt.Sprint(random.Int())) }
	both(anyNode(), "FT.CREATE idx SCHEMA t TEXT n NUMERIC SORTABLE g TAG")
	both(anyNode(), "FT.ALIASADD alias idx")
	for step := range 600 {
		key := fmt.Sprint("k", random.IntN(40))
		switch owner := c.Owner(key); random.IntN(20) {
		case 0:
			both(owner, "DEL %s", key)
		case 1:
			both(owner, "EXPIRE %s 3", key)
		case 2:
			c.Advance(time.Second)
			one.Advance(time.Second)
		case 3:
			slot, _ := owner.Do("CLUSTER", "KEYSLOT", key)
			if to := anyNode(); to != owner {
				require.NoError(t, c.MoveSlot(int(slot.(int64)), to))
			}
		default:
			both(owner, "HSET %s t w%d,w%d n %d g g%d late %d", key, random.IntN(5), random.IntN(5), step, random.IntN(3), step%2)
		}
		switch step {
		case 200:
			both(anyNode(), "FT.ALTER idx SCHEMA ADD late TAG")
		case 300:
			require.NoError(t, c.Failover(c.Owner(key)))
		}
		if step%7 == 0 {
			both(anyNode(), "FT.SEARCH alias w%d|@n:[0,%d] SORTBY n WITHSCORES LIMIT 1 5", random.IntN(5), step/2)
			both(anyNode(), "FT.AGGREGATE idx * GROUPBY 1 @g REDUCE SUM 1 @n AS sum SORTBY 1 @g")
			both(anyNode(), "FT.SEARCH idx @late:{1} LIMIT 0 0")
			both(anyNode(), "FT.MGET idx k1 k2 k3")
		}
	}
	both(anyNode(), "FT.TAGVALS idx g")
	both(anyNode(), "FT.DROPINDEX idx DD")
	for _, key := range []string{"a", "b", "c"} {
		both(c.Owner(key), "DBSIZE")
		both(c.Owner(key), "FT._LIST")
	}
}

func TestSearchNeedsEveryShard(t *testing.T) {
	c := server.RunCluster(t, 3, 0, server.Config("cluster-require-full-coverage", "no"))
	conn := wire.Dial(t, c.Owner("a").Addr())
	want(t, conn, "FT.CREATE idx SCHEMA t TEXT", "OK")
	want(t, conn, "MULTI", "OK")
	want(t, conn, "ft.search idx *", "QUEUED")
	want(t, conn, "EXEC", "[(error) \"Cannot perform `ft.search`: Cannot block")
	do(t, c.Owner("b"), "OK", "FLUSHALL")
	want(t, conn, "FT.SEARCH idx *", "(error) SEARCH_INDEX_NOT_FOUND")
	want(t, conn, "FT.CREATE idx SCHEMA t TEXT", "(error) SEARCH_INDEX_EXISTS")
	want(t, conn, "FT.SEARCH idx *", "[0]")
	require.NoError(t, c.StopNode(c.Owner("b")))
	want(t, conn, "FT.SEARCH idx *", "(error) Could not send query to cluster")
}

func TestACursorCoversAllShards(t *testing.T) {
	c := server.RunCluster(t, 3, 0)
	node := c.Owner("a")
	do(t, node, "OK", words("FT.CREATE idx SCHEMA t TEXT")...)
	do(t, node, "OK", words("FT.CREATE other SCHEMA t TEXT")...)
	const documents = 30
	for i := range documents {
		do(t, c.Owner(fmt.Sprint(i)), "1", "HSET", fmt.Sprint(i), "t", "word")
	}
	request, rows := words("FT.AGGREGATE idx * LOAD 1 @t WITHCURSOR COUNT 4"), 0
	for i, more := 0, true; more; i++ {
		reply, err := node.Do(request...)
		require.NoError(t, err)
		id := reply.([]any)[1].(int64)
		rows += strings.Count(fmt.Sprint(reply), "word")
		request, more = []any{"FT.CURSOR", "READ", []string{"idx", "other"}[i%2], id}, id != 0
	}
	if rows != documents {
		t.Errorf("got %d rows, want %d", rows, documents)
	}
}

func TestAQueryKeepsATemporaryIndexOnAllShards(t *testing.T) {
	c := server.RunCluster(t, 3, 0)
	c.Freeze()
	do(t, c.Owner("a"), "OK", words("FT.CREATE idx TEMPORARY 10 SCHEMA t TEXT")...)
	do(t, c.Owner("b"), "1", words("HSET b t word")...)
	for range 3 {
		c.Advance(6 * time.Second)
		want(t, wire.Dial(t, c.Owner("a").Addr()), "FT.SEARCH idx * LIMIT 0 0", "[1]")
	}
}

// Queries that overlap finish in any order. Each must still see all that was written before it.
func TestOverlappingQueriesSeeEarlierWrites(t *testing.T) {
	c := server.RunCluster(t, 3, 0)
	node := c.Owner("a")
	do(t, node, "OK", words("FT.CREATE idx SCHEMA g TAG n NUMERIC")...)
	var clients sync.WaitGroup
	for client := range 6 {
		writer, reader := wire.Dial(t, c.Owner(fmt.Sprint(client)).Addr()), wire.Dial(t, node.Addr())
		clients.Add(1)
		go func() {
			defer clients.Done()
			t.Run(fmt.Sprint(client), func(t *testing.T) {
				for n := range 150 {
					want(t, writer, fmt.Sprintf("HSET %d g g%[1]d n %d", client, n), "")
					want(t, reader, fmt.Sprintf("FT.SEARCH idx @g:{g%d}@n:[%d,%[2]d] LIMIT 0 0 DIALECT 2", client, n), "[1]")
				}
			})
		}()
	}
	clients.Wait()
}

func TestANodeWithoutAnIndexDropsItForNoRestrictedUser(t *testing.T) {
	c := server.RunCluster(t, 3, 0)
	conn := wire.Dial(t, c.Owner("a").Addr())
	want(t, conn, "FT.CREATE idx PREFIX 1 secret: SCHEMA t TEXT", "OK")
	want(t, conn, "FLUSHALL", "OK")
	want(t, conn, "ACL SETUSER u on nopass +@all ~public:*", "OK")
	want(t, conn, "AUTH u any", "OK")
	want(t, conn, "FT.DROPINDEX idx DD", "(error) SEARCH_INDEX_NOT_FOUND")
	do(t, c.Owner("b"), "[idx]", "FT._LIST")
}

func TestARenamedKeyThatWasSkippedStaysOutOfAQueryAcrossShards(t *testing.T) {
	c := server.RunCluster(t, 3, 0)
	owner, conn := c.Owner("{b}"), wire.Dial(t, c.Owner("a").Addr())
	do(t, owner, "1", words("HSET {b}old t word")...)
	want(t, conn, "FT.CREATE idx SKIPINITIALSCAN SCHEMA t TEXT", "OK")
	do(t, owner, "1", words("HSET {b}1 t word")...)
	do(t, owner, "1", words("HSET {b}2 t word")...)
	want(t, conn, "FT.SEARCH idx * LIMIT 0 0", "[2]")
	do(t, owner, "OK", words("RENAME {b}old {b}1")...)
	do(t, owner, "OK", words("RENAME {b}2 {b}3")...)
	want(t, conn, "FT.SEARCH idx * NOCONTENT", `[1, "{b}3"]`)
}

func TestOnlyTheInternalConfigCommandIsInACluster(t *testing.T) {
	conn := wire.Dial(t, server.RunCluster(t, 3, 0).Owner("a").Addr())
	want(t, conn, "FT.CONFIG GET TIMEOUT", `(error) "ERR unknown command 'FT.CONFIG', with args beginning with: 'GET' 'TIMEOUT'`)
	want(t, conn, "_FT.CONFIG SET TIMEOUT 100", "OK")
}
