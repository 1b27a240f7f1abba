package persistence

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

var seed = flag.Uint64("seed", 1, "the seed of the random data")

// notLogged are the facts about a stream that Redis's own append-only file does not keep.
var notLogged = []string{"seen-time", "active-time", "iids-duplicates"}

func check(t *testing.T, tool, path string) {
	t.Helper()
	if out, err := exec.Command(process.RedisTool(t, tool), path).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", tool, err, out)
	}
}

func TestRDBGoesFromRedisToUsAndBack(t *testing.T) {
	for _, version := range []int{11, 14} {
		t.Run(strconv.Itoa(version), func(t *testing.T) {
			redis := process.Redis(t)
			c := redis.Dial(t)
			scribble(t, c, *seed, version)
			want := contents(t, c)
			c.Must(t, "SAVE")

			dir := t.TempDir()
			_, c = embedded(t, server.Load(filepath.Join(redis.Dir, "dump.rdb")), server.Config("dir", dir))
			mustEqual(t, "loaded by us", contents(t, c), want)
			scribble(t, c, *seed+1, version)
			want = contents(t, c)
			c.Must(t, "BGSAVE")
			settle(t, c)

			path := filepath.Join(dir, "dump.rdb")
			check(t, "redis-check-rdb", path)
			mustEqual(t, "loaded by Redis", contents(t, process.Redis(t, "--dir", dir, "--sanitize-dump-payload", "yes").Dial(t)), want)
			if file, err := os.ReadFile(path); err != nil || !strings.HasPrefix(string(file), fmt.Sprintf("REDIS%04d", version)) {
				t.Errorf("the file begins %.9q: %v", file, err)
			}
			if version == 11 {
				mustEqual(t, "loaded by Valkey", contents(t, process.Start(t, process.ValkeyServer(t), "--dir", dir).Dial(t), "stream"), contents(t, c, "stream"))
			}
		})
	}
}

func TestAOFGoesFromRedisToUsAndBack(t *testing.T) {
	for _, preamble := range []string{"yes", "no"} {
		t.Run("preamble="+preamble, func(t *testing.T) {
			flags := []string{"--appendonly", "yes", "--aof-use-rdb-preamble", preamble, "--aof-timestamp-enabled", "yes"}
			redis := process.Redis(t, flags...)
			// fill leaves data in both the base and the increment.
			fill := func(c *wire.Conn, seed uint64) {
				scribble(t, c, seed, 14)
				c.Must(t, "BGREWRITEAOF")
				scribble(t, c, seed+1, 14)
				settle(t, c)
			}
			c := redis.Dial(t)
			fill(c, *seed)
			redis.Kill()
			// What Redis gets back from its own log is the standard.
			again := process.Redis(t, append(flags, "--dir", redis.Dir)...)
			want := contents(t, again.Dial(t), notLogged...)
			again.Kill()

			options := []server.Option{server.Config("dir", redis.Dir)}
			for i := 0; i < len(flags); i += 2 {
				options = append(options, server.Config(flags[i][2:], flags[i+1]))
			}
			ours, c := embedded(t, options...)
			mustEqual(t, "loaded by us", contents(t, c, notLogged...), want)
			fill(c, *seed+2)
			want = contents(t, c, notLogged...)
			ours.Close()

			ours, c = embedded(t, options...)
			mustEqual(t, "loaded by us again", contents(t, c, notLogged...), want)
			ours.Close()
			check(t, "redis-check-aof", filepath.Join(redis.Dir, "appendonlydir", "appendonly.aof.manifest"))
			mustEqual(t, "loaded by Redis", contents(t, process.Redis(t, append(flags, "--dir", redis.Dir)...).Dial(t), notLogged...), want)
		})
	}
}

func TestKeysMigrateFromRedisToUsAndBack(t *testing.T) {
	redis := process.Redis(t, "--sanitize-dump-payload", "yes")
	theirs := redis.Dial(t)
	s, ours := embedded(t)
	// move uses MIGRATE, and then mends the deadlines that its relative TTLs blur.
	move := func(from, to *wire.Conn, port string) {
		to.Must(t, "FUNCTION", "RESTORE", from.Must(t, "FUNCTION", "DUMP").Text, "REPLACE")
		for i := range databases {
			db := strconv.Itoa(i)
			from.Must(t, "SELECT", db)
			to.Must(t, "SELECT", db)
			keys, deadlines := from.Must(t, "KEYS", "*").Strings(), map[string]string{}
			for _, key := range keys {
				deadlines[key] = from.Must(t, "PEXPIRETIME", key).Text
			}
			from.Must(t, append([]string{"MIGRATE", "127.0.0.1", port, "", db, "10000", "KEYS"}, keys...)...)
			for key, deadline := range deadlines {
				if deadline != "-1" {
					to.Must(t, "PEXPIREAT", key, deadline, "XX")
				}
			}
			if left := from.Must(t, "DBSIZE").Int(); left != 0 {
				t.Fatalf("%d keys stayed behind", left)
			}
		}
	}
	scribble(t, theirs, *seed, 14)
	want := contents(t, theirs)
	move(theirs, ours, wire.Port(s.Addr()))
	mustEqual(t, "restored by us", contents(t, ours), want)
	scribble(t, ours, *seed+1, 14)
	want = contents(t, ours)
	move(ours, theirs, redis.Port)
	mustEqual(t, "restored by Redis", contents(t, theirs), want)
}

func TestReloadingChangesNothing(t *testing.T) {
	_, c := embedded(t, server.Config("dir", t.TempDir()), server.Config("enable-debug-command", "yes"))
	scribble(t, c, *seed, 14)
	c.Must(t, "CONFIG", "SET", "appendonly", "yes")
	scribble(t, c, *seed+1, 14)
	want := contents(t, c)
	c.Must(t, "DEBUG", "RELOAD")
	mustEqual(t, "DEBUG RELOAD", contents(t, c), want)
	want = contents(t, c, notLogged...)
	c.Must(t, "DEBUG", "LOADAOF")
	mustEqual(t, "DEBUG LOADAOF", contents(t, c, notLogged...), want)
}
