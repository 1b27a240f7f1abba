package storage_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/understudy-db/understudy/internal/disk"
	"github.com/understudy-db/understudy/persistence/memfs"
	"github.com/understudy-db/understudy/server/internal/command"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/storage"
	"github.com/understudy-db/understudy/server/internal/transport"
)

// A node is a server on a file system of the test's, with one client. It must be inside a synctest bubble.
type node struct {
	t       *testing.T
	e       *engine.Engine
	conn    net.Conn
	replies *bufio.Reader
}

func start(t *testing.T, fs disk.FS, directives ...string) *node {
	t.Helper()
	cfg := config.Default()
	cfg.DBFilename = "test.rdb"
	for _, directive := range directives {
		name, value, _ := strings.Cut(directive, " ")
		if err := cfg.Apply(name, value); err != nil {
			t.Fatal(err)
		}
	}
	n := &node{t: t, e: engine.New(command.Table(), cfg, nil)}
	t.Cleanup(n.e.Close)
	var err error
	n.e.Do(func() {
		storage.Of(n.e).FS, storage.Of(n.e).Stop = fs, func() { t.Error("the server stopped") }
		err = storage.Of(n.e).Start("")
	})
	if err != nil {
		t.Fatal(err)
	}
	return n.dial()
}

func (n *node) dial() *node {
	conn, err := transport.New(n.e).Dial(0)
	if err != nil {
		n.t.Fatal(err)
	}
	return &node{n.t, n.e, conn, bufio.NewReader(conn)}
}

func (n *node) send(command string) { _, _ = io.WriteString(n.conn, command+"\r\n") } // receive notices a failure

// receive returns a reply on one line, or "closed".
func (n *node) receive() string {
	line, err := n.replies.ReadString('\n')
	if err != nil {
		return "closed"
	}
	line = strings.TrimSpace(line)
	size, _ := strconv.Atoi(line[1:])
	switch {
	case line[0] == '$' && size >= 0:
		text := make([]byte, size+2)
		_, _ = io.ReadFull(n.replies, text) // a short one fails the comparison
		return string(text[:size])
	case line[0] == '*':
		for line = ""; size > 0; size-- {
			line += " " + n.receive()
		}
	}
	return strings.TrimSpace(line)
}

func (n *node) do(command string) string {
	n.send(command)
	return n.receive()
}

// expect checks that a command's reply contains want.
func (n *node) expect(command, want string) {
	n.t.Helper()
	if got := n.do(command); !strings.Contains(got, want) {
		n.t.Fatalf("%s: got %q, want %q", command, got, want)
	}
}

func (n *node) silent() bool {
	synctest.Wait()
	_ = n.conn.SetReadDeadline(time.Now().Add(time.Millisecond))
	_, err := n.replies.Peek(1)
	_ = n.conn.SetReadDeadline(time.Time{})
	return err != nil
}

func wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

const logged, always = "appendonly yes", "appendfsync always"

func TestSavePoints(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fs := memfs.NewStrict()
		n := start(t, fs, "save 100 1 10 3")
		saved := func(want string) { t.Helper(); start(t, fs.Crash(nil)).expect("INCRBY n 0", want) }
		n.do("INCR n")
		wait(99 * time.Second)
		saved(":0")
		wait(time.Second)
		saved(":1")
		n.expect("LASTSAVE", fmt.Sprint(":", time.Now().Unix()))
		wait(20 * time.Second)
		n.do("INCR n")
		n.do("INCR n")
		wait(time.Second)
		saved(":1")
		n.do("INCR n")
		wait(0)
		saved(":4")
		n.do("FLUSHALL")
		saved(":0")
		before := fs.Ops()
		if wait(time.Hour); fs.Ops() != before {
			t.Error("it saved although nothing had changed")
		}
	})
}

func TestBackgroundSaveHoldsOneInstant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fs := memfs.NewStrict()
		n := start(t, fs, "rdb-key-save-delay 1000000")
		n.do("MSET a 1 b 1")
		n.do("RPUSH list " + strings.Repeat("element ", 500))
		n.do("BGSAVE")
		n.do("MSET a 2 b 2 c 2")
		n.do("LPOP list 400")
		wait(time.Minute)
		n.expect("INFO persistence", "rdb_changes_since_last_save:403\r")
		after := start(t, fs.Crash(nil))
		after.expect("MGET a b c", "1 1 $-1")
		after.expect("LLEN list", ":500")
	})
}

func TestFailedSaveRefusesWritesAndKeepsTheOldFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fs := memfs.NewStrict()
		n := start(t, fs, "save 1 1")
		n.do("SET a old")
		wait(time.Second)
		fs.Fail(1, 1000)
		n.do("SET a new")
		wait(time.Second)
		n.expect("SET a newer", "-MISCONF Redis is configured to save RDB snapshots")
		n.expect("PING", "-MISCONF")
		n.expect(`EVAL "return redis.call('SET', 'a', 'newer')" 0`, "-MISCONF")
		n.expect("GET a", "new")
		n.expect("SHUTDOWN", "-ERR Errors trying to SHUTDOWN")
		start(t, fs.Crash(nil)).expect("GET a", "old")
		fs.Fail(0, 0)
		wait(5 * time.Second)
		n.expect("PING", "+PONG")
		start(t, fs.Crash(nil)).expect("GET a", "new")
	})
}

func TestEverySecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fs := memfs.NewStrict()
		n := start(t, fs, logged)
		n.do("SET a 1")
		if file, _ := fs.Bytes("appendonlydir/appendonly.aof.1.incr.aof"); !bytes.Contains(file, []byte("SET")) {
			t.Fatal("the reply came before the write")
		}
		wait(time.Second)
		start(t, fs.Crash(nil), logged).expect("GET a", "1")

		n.do("SET a 2")
		n.expect("WAITAOF 0 0 0", ":0 :0")
		n.expect("WAITAOF 1 0 0", ":1 :0")
		start(t, fs.Crash(nil), logged).expect("GET a", "2")
		n.expect("WAITAOF 1 1 50", ":1 :0")

		fs.Fail(0, 1000)
		n.do("SET a 3")
		wait(time.Second)
		n.expect("SET a 4", "-MISCONF Errors writing to the AOF file: No space left on device")
		fs.Fail(0, 0)
		wait(2 * time.Second)
		n.expect("PING", "+PONG")
		start(t, fs.Crash(nil), logged).expect("GET a", "3")
	})
}

// A slowFS takes a second over each sync of an increment.
type slowFS struct {
	*memfs.FS
	syncs *int
}

type slowFile struct {
	disk.File
	syncs *int
}

func (s slowFS) Append(name string) (disk.File, error) {
	f, err := s.FS.Append(name)
	return slowFile{f, s.syncs}, err
}

func (f slowFile) Sync() error {
	*f.syncs++
	time.Sleep(time.Second)
	return f.File.Sync()
}

func TestAlwaysHoldsRepliesForASharedSync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fs := slowFS{memfs.NewStrict(), new(int)}
		start(t, fs.FS, logged).e.Close()
		first := start(t, fs, logged, always)
		first.send("INCR n")
		synctest.Wait()
		first.send("INCR n")
		others := []*node{first.dial(), first.dial(), first.dial()}
		for _, n := range others {
			n.send("GET n")
		}
		if !first.silent() {
			t.Fatal("a reply came before the sync")
		}
		// The first reply must not wait for what the client has sent since.
		if wait(time.Second); first.silent() || first.receive() != ":1" || !first.silent() || !others[0].silent() {
			t.Fatal("the first sync did not release just the first reply")
		}
		for _, n := range append(others, first) {
			if got := n.receive(); !strings.HasSuffix(got, "2") {
				t.Fatalf("got %s", got)
			}
		}
		if *fs.syncs != 2 {
			t.Errorf("it took %d syncs", *fs.syncs)
		}
	})
}

func TestFailingAnyOperationLosesNoAcknowledgedWrite(t *testing.T) {
	luck := rand.New(rand.NewPCG(1, 2))
	for _, failures := range []int{1, 1000} {
		for skip, reached := 0, true; reached; skip++ {
			synctest.Test(t, func(t *testing.T) {
				fs := memfs.NewStrict()
				n := start(t, fs, logged, always, "rdb-key-save-delay 1000")
				first, acknowledged := fs.Ops(), 0
				fs.Fail(skip, failures)
				for _, command := range []string{"", "BGREWRITEAOF", "", "", "SAVE", "BGREWRITEAOF", "", "BGSAVE SCHEDULE", "", ""} {
					if command != "" {
						n.do(command)
					} else if reply := n.do(`EVAL "redis.call('INCR', 'a') return redis.call('INCR', 'b')" 0`); reply == "closed" {
						n = n.dial()
					} else if _, err := fmt.Sscanf(reply, ":%d", &acknowledged); err != nil && !strings.HasPrefix(reply, "-MISCONF") {
						t.Fatal(reply)
					}
					wait(700 * time.Microsecond)
					for _, after := range []*memfs.FS{fs.Crash(nil), fs.Crash(luck)} {
						var a, b int
						restarted := start(t, after, logged)
						if _, err := fmt.Sscanf(restarted.do("INCRBY a 0")+restarted.do("INCRBY b 0"), ":%d:%d", &a, &b); err != nil || a != b || a < acknowledged {
							t.Fatalf("%d failures after %d: restarted with %d and %d, but %d were acknowledged", failures, skip, a, b, acknowledged)
						}
					}
				}
				wait(time.Second)
				reached = fs.Ops()-first > skip

				fs.Fail(0, 0)
				wait(time.Minute)
				if want := n.do("INCR a"); want[0] != ':' || start(t, fs.Crash(nil), logged).do("INCRBY a 0") != want {
					t.Fatalf("%d failures after %d: a sound disk did not mend the log: %s", failures, skip, want)
				}
			})
			if t.Failed() {
				return
			}
		}
	}
}

func TestLogHoldsEffects(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fs := memfs.NewStrict()
		n := start(t, fs, "save ")
		// The log begins between two transactions, never inside one.
		for _, command := range []string{"MULTI", "INCR n", "CONFIG SET appendonly yes", "INCR n", "EXEC", "INCR n"} {
			n.do(command)
		}
		waiter := n.dial()
		waiter.send("BLPOP jobs 0")
		n.do("RPUSH jobs a b")
		n.do("SET short 1 EX 5")
		n.do("INCR short")
		n.do("SET extended 1 EX 5")
		n.do("EXPIRE extended 100")
		n.do("HSETEX hash EX 5 FIELDS 2 a 1 b 2")
		n.do("HPERSIST hash FIELDS 1 a")
		wait(2 * time.Second)
		after := fs.Crash(nil)
		wait(8 * time.Second)
		n = start(t, after, logged)
		n.expect("MGET n short extended", "3 $-1 1")
		n.expect("TTL extended", ":90")
		n.expect("HMGET hash a b", "1 $-1")
		n.expect("LPOP jobs", "b")
	})
}

func TestDuplicateThatRedisLoggedIsNotAdded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var file []byte
		for _, words := range []string{"s 1-1 a 1", "s IDMPAUTO p * a 1", "s 1-2 a 2"} {
			file = storage.AppendCommand(file, "XADD", bytes.Fields([]byte(words))...)
		}
		fs := memfs.NewStrict()
		fs.Put("appendonly.aof", file)
		start(t, fs, logged).expect("XRANGE s - +", "1-1 a 1 1-2 a 2")
	})
}

func TestLogThatCannotStartFailsTheWholeConfigSet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fs := memfs.NewStrict()
		n := start(t, fs)
		fs.Fail(0, 1)
		n.expect("CONFIG SET appendonly yes maxclients 7", "Unable to turn on AOF")
		n.expect("CONFIG GET appendonly maxclients", "appendonly no maxclients 10000")
		n.expect("SET a 1", "+OK")
	})
}

func TestLogIsRewrittenOnceItDoubles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fs := memfs.NewStrict()
		n := start(t, fs, logged, "auto-aof-rewrite-min-size 2kb")
		for range 1000 {
			n.do("INCR n")
			wait(50 * time.Millisecond)
		}
		wait(time.Second)
		var size int64
		for _, name := range fs.Names() {
			s, _ := fs.Size(name)
			size += s
		}
		if size > 2500 {
			t.Errorf("%v hold %d bytes", fs.Names(), size)
		}
		start(t, fs.Crash(nil), logged).expect("GET n", "1000")
	})
}

func TestCloseSavesNothingOfAScriptThatItInterrupts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fs := memfs.NewStrict()
		n := start(t, fs, logged, "save 1000 1")
		n.do("SET a 1")
		n.do("SAVE")
		n.send(`EVAL "redis.call('SET', 'a', 2) while true do end" 0`)
		wait(6 * time.Second)
		n.dial().expect("SHUTDOWN", "-BUSY")
		n.e.Close()
		start(t, fs.Crash(nil)).expect("GET a", "1")
		start(t, fs.Crash(nil), logged).expect("GET a", "1")
	})
}

func TestFailedReloadKeepsTheData(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fs := memfs.NewStrict()
		n := start(t, fs, logged, "enable-debug-command yes")
		n.do("SET a 1")
		fs.Put("test.rdb", []byte("REDIS0011\x00\x01b\x01c"))
		fs.Put("appendonlydir/appendonly.aof.1.incr.aof", []byte("junk"))
		n.expect("DEBUG RELOAD NOSAVE", "-ERR")
		n.expect("DEBUG LOADAOF", "-ERR")
		n.expect("MGET a b", "1 $-1")
	})
}
