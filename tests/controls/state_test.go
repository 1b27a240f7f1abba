package controls

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

const library = `FUNCTION LOAD "#!lua name=lib\nredis.register_function('one', function() return 1 end)"`

func TestReset(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		c, waiter, watcher, cacher := dial(t, s), dial(t, s), dial(t, s), dial(t, s)
		for _, each := range []client{c, waiter, watcher, cacher} {
			each.ok("AUTH secret")
		}
		c.ok("SET k v", `SCRIPT LOAD "return 1"`, library, "ACL SETUSER extra on", "CONFIG SET maxmemory-policy allkeys-lru requirepass other slowlog-log-slower-than 0",
			"TEST CLOCK FREEZE", "TEST CLOCK SET 5000", "TEST SNAPSHOT kept")
		watcher.ok("WATCH k", "MULTI")
		cacher.ok("HELLO 3", "CLIENT TRACKING ON", "GET k")
		waiter.send("BRPOP jobs 0")
		c.ok("CLIENT PAUSE 100000", "TEST FAULT ERROR OOM", "TEST RESET")

		waiter.expect("(nil array)")
		watcher.do("EXEC", "(nil array)")
		cacher.expect(`(push) ["invalidate", (null)]`)
		c.do("RPUSH jobs x", "(integer) 1")
		c.do("KEYS *", `["jobs"]`)
		c.do("SCRIPT EXISTS e0e1f9fabfc9d4800c877a703b823ac0578ff8db", "[0]")
		c.do("FUNCTION LIST", "[]")
		c.do("ACL USERS", `["default"]`)
		c.do("SLOWLOG LEN", "(integer) 0")
		c.do("CONFIG GET maxmemory-policy", `["maxmemory-policy", "noeviction"]`)
		c.do("TEST CLOCK", fmt.Sprint("(integer) ", time.Now().UnixMilli()))
		late := dial(t, s)
		late.do("PING", "(error) NOAUTH...")
		late.ok("AUTH secret", "TEST RESTORE kept")
	}, server.Config("requirepass", "secret"))
}

func TestResetReturnsToTheFixture(t *testing.T) {
	dir := t.TempDir()
	dial(t, server.Run(t, server.Config("dir", dir))).ok("SET seeded 1", "SAVE")
	c := dial(t, server.Run(t, server.Load(filepath.Join(dir, "dump.rdb"))))
	c.ok("INCR seeded", "SET extra 1", "TEST RESET")
	c.do("MGET seeded extra", `["1", (nil)]`)
}

func TestRestoreRewindsDataAndClock(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		c, waiter := dial(t, s), dial(t, s)
		c.ok("SET session x EX 60", "RPUSH jobs a", library)
		require.NoError(t, s.Snapshot("seed"))
		for range 2 {
			c.ok("FUNCTION FLUSH", "DEL jobs", "SET extra 1")
			waiter.send("BLPOP jobs 0")
			time.Sleep(time.Hour)
			require.NoError(t, s.Restore("seed"))
			waiter.expect(`["jobs", "a"]`)
			c.do("TTL session", "(integer) 60")
			c.do("EXISTS extra", "(integer) 0")
			c.do("FCALL one 0", "(integer) 1")
		}
		time.Sleep(61 * time.Second)
		c.do("DBSIZE", "(integer) 0")
	})
}

func TestAOFFollowsRestore(t *testing.T) {
	opts := []server.Option{server.Config("dir", t.TempDir()), server.Config("appendonly", "yes")}
	s := server.Run(t, opts...)
	dial(t, s).ok("SET a 1 EX 1000", library, "SELECT 3", "HSET h f v", "TEST SNAPSHOT seed", "FLUSHALL", "FUNCTION FLUSH", "SET b 2", "TEST RESTORE seed", "SET c 3")
	s.Close()
	c := dial(t, server.Run(t, opts...))
	c.do("EXPIRE a 5 XX", "(integer) 1")
	c.do("FCALL one 0", "(integer) 1")
	c.ok("SELECT 3")
	c.do("EXISTS h c b", "(integer) 2")
}

func TestSpawn(t *testing.T) {
	dir := t.TempDir()
	s := server.Run(t, server.Config("dir", dir), server.Config("appendonly", "yes"), server.Config("pidfile", "pid"))
	c := dial(t, s)
	c.ok("SET k parent", "TEST SNAPSHOT seed", "ACL SETUSER app on >pw ~* +@all", "SUBSCRIBE news", "UNSUBSCRIBE")
	spawn := func(from client, args ...string) (string, client) {
		port := from.Must(t, append([]string{"TEST", "SPAWN"}, args...)...).Text
		return port, client{wire.Dial(t, "127.0.0.1:"+port), t}
	}
	seededPort, seeded := spawn(c, "seed")
	emptyPort, empty := spawn(c)
	grandPort, _ := spawn(seeded)
	files, err := os.ReadDir(dir)
	require.NoError(t, err)

	empty.do("DBSIZE", "(integer) 0")
	seeded.ok("AUTH app pw", "APPEND k +child", "CONFIG SET save '1 1'", "SAVE")
	seeded.do("GET k", `"parent+child"`)
	c.do("GET k", `"parent"`)
	seeded.ok("TEST RESET")
	seeded.do("GET k", `"parent"`)

	refused := func(port string) {
		t.Helper()
		if conn, err := net.Dial("tcp", "127.0.0.1:"+port); err == nil {
			t.Errorf("port %s still accepts (%v)", port, conn.Close())
		}
	}
	empty.ok("TEST STOP")
	refused(emptyPort)
	c.ok("TEST STOP " + seededPort)
	refused(seededPort)
	refused(grandPort)
	after, err := os.ReadDir(dir)
	require.NoError(t, err)
	if _, err := os.Stat("dump.rdb"); len(after) != len(files) || err == nil {
		t.Errorf("the spawned servers touched files: %v, then %v", files, after)
	}
	lastPort, _ := spawn(c)
	s.Close()
	refused(lastPort)
}

func TestForksAreLimited(t *testing.T) {
	s := server.Run(t, server.Config("port", "0"))
	var last *server.Server
	for range 1024 {
		fork, err := s.Fork("")
		require.NoError(t, err)
		last = fork
	}
	if _, err := last.Fork(""); err == nil {
		t.Fatal("there is no limit")
	}
	last.Close()
	_, err := s.Fork("")
	require.NoError(t, err)
}

func TestSeedRepeatsDraws(t *testing.T) {
	draws := func(c client) string {
		for i := range 300 {
			c.ok(fmt.Sprintf("SET k%d 1", i), fmt.Sprintf("SADD s m%d", i))
		}
		return fmt.Sprint(c.Must(t, "KEYS", "*"), c.Must(t, "RANDOMKEY"), c.Must(t, "SPOP", "s", "5"))
	}
	seeded := func(seed string) client { return dial(t, server.Run(t, server.Config("seed", seed))) }
	c := seeded("7")
	first := draws(c)
	if c.ok("TEST RESET"); draws(c) != first || draws(seeded("7")) != first {
		t.Error("one seed gave two results")
	}
	if one, other := dial(t, server.Run(t)), dial(t, server.Run(t)); draws(seeded("8")) == first || draws(one) == draws(other) {
		t.Error("the seed makes no difference")
	}
}

func TestShuffleScramblesThePathsOfJSONGet(t *testing.T) {
	c, seen := dial(t, server.Run(t, server.Config("shuffle", "yes"), server.Config("seed", "1"))), map[string]bool{}
	c.Must(t, "JSON.SET", "j", "$", `{"a":1,"b":2}`)
	for range 20 {
		seen[c.Must(t, "JSON.GET", "j", "a", "b").Text] = true
	}
	if len(seen) != 2 || !seen[`{"a":1,"b":2}`] || !seen[`{"b":2,"a":1}`] {
		t.Errorf("got %v", seen)
	}
}

func TestShuffleScramblesOnlyWhatIsNotPromised(t *testing.T) {
	for _, protocol := range []string{"2", "3"} {
		plain, mixed := dial(t, server.Run(t)), dial(t, server.Run(t, server.Config("shuffle", "yes"), server.Config("seed", "1")))
		for _, c := range []client{plain, mixed} {
			c.ok("HELLO " + protocol)
			for i := range 20 {
				c.ok(fmt.Sprintf("SADD s %d", i), fmt.Sprintf("HSET h f%d v%d", i, i), fmt.Sprintf("ZADD z %d m%d", i, i), fmt.Sprintf("RPUSH l %d", i))
			}
		}
		for _, c := range []struct {
			width int // 0 if the order is promised
			args  []string
		}{
			{1, []string{"SMEMBERS", "s"}}, {1, []string{"SINTER", "s", "s"}}, {1, []string{"SSCAN", "s", "0"}}, {1, []string{"SRANDMEMBER", "s", "20"}},
			{2, []string{"HGETALL", "h"}}, {1, []string{"HKEYS", "h"}}, {2, []string{"HSCAN", "h", "0", "MATCH", "*"}}, {1, []string{"HSCAN", "h", "0", "NOVALUES"}},
			{2, []string{"ZSCAN", "z", "0"}}, {2, []string{"EVAL", "return redis.call('HGETALL', 'h')", "0"}},
			{1, []string{"EVAL", "local t = {} for k in pairs({a=1,b=1,c=1,d=1,e=1,f=1,g=1,h=1}) do t[#t+1] = k end return t", "0"}},
			{0, []string{"LRANGE", "l", "0", "-1"}}, {0, []string{"ZRANGE", "z", "0", "-1"}}, {0, []string{"SORT", "s"}}, {0, []string{"HMGET", "h", "f1", "f2", "f3"}},
		} {
			want, got := plain.Must(t, c.args...), mixed.Must(t, c.args...)
			if slices.Contains([]string{"SSCAN", "HSCAN", "ZSCAN"}, c.args[0]) {
				want, got = want.Elems[1], got.Elems[1]
			}
			if got.Equal(want) != (c.width == 0) || c.width > 0 && !got.Sorted(c.width).Equal(want.Sorted(c.width)) {
				t.Errorf("RESP%s %v: %v, and unshuffled %v", protocol, c.args, got, want)
			}
		}
	}
}
