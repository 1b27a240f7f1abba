package persistence

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

var kills = flag.Int("kills", 6, "how many times to kill the server")

func TestProcess(t *testing.T) {
	binary := process.Build(t)
	t.Run("Kill/always", func(t *testing.T) { testKills(t, binary, "always", *kills) })
	// The system keeps what was written, synced or not, so only a power cut could tell these from always.
	t.Run("Kill/everysec", func(t *testing.T) { testKills(t, binary, "everysec", *kills/3) })
	t.Run("Shutdown", func(t *testing.T) { testShutdown(t, binary) })
	t.Run("KillDuringSave", func(t *testing.T) { testKillDuringSave(t, binary) })
	t.Run("Subcommands", func(t *testing.T) { testSubcommandsThatCannotSave(t, binary) })
}

// testKills has each writer add to a counter and to a list in one transaction, while rewrites follow one another.
func testKills(t *testing.T, binary, policy string, kills int) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(*seed, 0))
	var acknowledged [4]int64
	duringRewrites := 0
	for round := 0; ; round++ {
		s := process.Start(t, binary, "--dir", dir, "--appendonly", "yes", "--appendfsync", policy)
		c := s.Dial(t)
		for i, least := range acknowledged {
			count, length := c.Must(t, "INCRBY", "count"+strconv.Itoa(i), "0").Int(), c.Must(t, "LLEN", "list"+strconv.Itoa(i)).Int()
			if count < least || count > least+1 || length != count {
				t.Fatalf("after %d kills, writer %d has a count of %d and a list of %d, with %d acknowledged\n%s", round, i, count, length, least, s.Log())
			}
			acknowledged[i] = count
		}
		if files, err := filepath.Glob(filepath.Join(dir, "*", "*")); len(files) != 3 {
			t.Fatalf("after %d kills, there is more than a manifest, a base and an increment: %q, %v", round, files, err)
		}
		if round == kills {
			t.Logf("%d kills, %d of them during rewrites; acknowledged %v", kills, duringRewrites, acknowledged)
			return
		}
		var clients sync.WaitGroup
		wrote := make(chan struct{}, len(acknowledged))
		for i := range acknowledged {
			c := s.Dial(t)
			clients.Go(func() { write(c, strconv.Itoa(i), &acknowledged[i], wrote) })
		}
		if round%4 != 3 {
			clients.Go(func() {
				for _, err := c.Do("BGREWRITEAOF"); err == nil; _, err = c.Do("BGREWRITEAOF") {
					time.Sleep(time.Millisecond)
				}
			})
		}
		select {
		case <-wrote:
		case <-time.After(time.Minute):
			t.Errorf("no write was acknowledged\n%s", s.Log())
		}
		time.Sleep(time.Duration(random.IntN(60_000)) * time.Microsecond)
		s.Kill()
		clients.Wait()
		_ = c.Close()
		if strings.Count(s.Log(), "rewriting started") > strings.Count(s.Log(), "rewrite finished") {
			duringRewrites++
		}
	}
}

func write(c *wire.Conn, id string, acknowledged *int64, wrote chan<- struct{}) {
	defer c.Close() //nolint:errcheck // its server is gone
	var request []byte
	for _, command := range [][]string{{"MULTI"}, {"INCR", "count" + id}, {"RPUSH", "list" + id, "x"}, {"EXEC"}} {
		request = wire.AppendCommand(request, command...)
	}
	for {
		_, err := c.Write(request)
		var reply wire.Value
		for i := 0; i < 4 && err == nil; i++ {
			reply, err = c.Receive()
		}
		if err != nil || len(reply.Elems) != 2 {
			return
		}
		*acknowledged = reply.Elems[0].Int()
		select {
		case wrote <- struct{}{}:
		default:
		}
	}
}

func testShutdown(t *testing.T, binary string) {
	points := []string{"--save", "3600 1"}
	for name, c := range map[string]struct {
		flags   []string
		signal  os.Signal
		command string
		saves   bool
	}{
		"SIGTERM":                  {flags: points, signal: syscall.SIGTERM, saves: true},
		"SIGINT":                   {flags: points, signal: syscall.SIGINT, saves: true},
		"SIGTERM, no save points":  {signal: syscall.SIGTERM},
		"SIGTERM set to nosave":    {flags: append(points, "--shutdown-on-sigterm", "nosave"), signal: syscall.SIGTERM},
		"SIGINT set to save":       {flags: []string{"--shutdown-on-sigint", "save"}, signal: syscall.SIGINT, saves: true},
		"SHUTDOWN":                 {flags: points, command: "SHUTDOWN", saves: true},
		"SHUTDOWN, no save points": {command: "SHUTDOWN"},
		"SHUTDOWN SAVE":            {command: "SHUTDOWN SAVE", saves: true},
		"SHUTDOWN NOSAVE":          {flags: points, command: "SHUTDOWN NOSAVE"},
	} {
		s := process.Start(t, binary, c.flags...)
		conn := s.Dial(t)
		conn.Must(t, "SET", "key", "value")
		if c.signal != nil {
			if s.Signal(c.signal) != nil {
				continue // this system has no such signal
			}
		} else if reply, err := conn.Do(strings.Fields(c.command)...); err == nil {
			t.Fatalf("%s: got the reply %v", name, reply)
		}
		code := s.Wait()
		if kept := process.Start(t, binary, "--dir", s.Dir).Dial(t).Must(t, "EXISTS", "key").Int() == 1; code != 0 || kept != c.saves {
			t.Errorf("%s: exit code %d, key kept: %v\n%s", name, code, kept, s.Log())
		}
	}

	// A server that cannot save stays up, unless it is forced.
	s := process.Start(t, binary, points...)
	if err := os.MkdirAll(filepath.Join(s.Dir, "dump.rdb", "in the way"), 0o755); err != nil {
		t.Fatal(err)
	}
	c := s.Dial(t)
	if s.Signal(syscall.SIGTERM) == nil {
		for deadline := time.Now().Add(time.Minute); !strings.Contains(s.Log(), "Errors trying to shut down"); time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("SIGTERM logged no failure:\n%s", s.Log())
			}
		}
	}
	if reply, _ := c.Do("SHUTDOWN"); reply.Text != "ERR Errors trying to SHUTDOWN. Check logs." {
		t.Errorf("got %v", reply)
	}
	c.Must(t, "SET", "key", "value")
	if reply, err := c.Do("SHUTDOWN", "FORCE"); err == nil || s.Wait() != 0 {
		t.Errorf("SHUTDOWN FORCE gave %v", reply)
	}
}
