package controls

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
)

// listen subscribes to the keyspace events of database 0 that remove something.
func listen(t *testing.T, s *server.Server) client {
	c := dial(t, s)
	c.ok("CONFIG SET notify-keyspace-events Exh", "SUBSCRIBE __keyevent@0__:expired", "SUBSCRIBE __keyevent@0__:hexpired")
	return c
}

func (c client) expectEvent(event, key string) {
	c.t.Helper()
	c.expect(fmt.Sprintf(`["message", "__keyevent@0__:%s", "%s"]`, event, key))
}

func TestHashExpiresAfterItsFirstField(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		c := dial(t, s)
		c.ok("HSETEX h PX 100 FIELDS 1 a 1", "HSETEX h EX 3600 FIELDS 2 b 1 c 1", "PEXPIRE h 500")
		time.Sleep(510 * time.Millisecond)
		c.do("DBSIZE", "(integer) 0")
	})
}

func TestResetForgetsTheDeadlinesOfAnEmptiedDatabase(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		c := dial(t, s)
		c.ok("TEST CLOCK FREEZE", "SET lock 1 PX 100", "DEL lock", "TEST RESET", "SET k v PX 200")
		listener := listen(t, s)
		time.Sleep(210 * time.Millisecond)
		listener.expectEvent("expired", "k")
	})
}

func TestAdvanceTakesFieldsAndKeysInTurn(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		c, listener := dial(t, s), listen(t, s)
		c.ok("HSETEX h EX 1 FIELDS 1 a 1", "HSETEX h EX 9 FIELDS 1 b 1", "HSETEX h EX 11 FIELDS 1 c 1", "EXPIRE h 10", "SET k v EX 5", "TEST CLOCK ADVANCE 20000")
		listener.expectEvent("hexpired", "h")
		listener.expectEvent("expired", "k")
		listener.expectEvent("hexpired", "h")
		listener.expectEvent("expired", "h")
		listener.expectSilence()
	})
}

func TestExpiryAnswersAWaiterBeforeItsTimeout(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		c, waiter := dial(t, s), dial(t, s)
		c.ok("XGROUP CREATE s g $ MKSTREAM", "EXPIRE s 1")
		waiter.send("XREADGROUP GROUP g c BLOCK 5000 STREAMS s >")
		s.Advance(time.Minute)
		waiter.expect("(error) NOGROUP...")
	})
}

func TestDeadlineThatTheClockIsMovedToHasPassed(t *testing.T) {
	for _, move := range []string{"TEST CLOCK ADVANCE 60000", "TEST CLOCK SET 1060000"} {
		for _, active := range []string{"0", "1"} {
			inBubble(t, func(t *testing.T, s *server.Server) {
				c := dial(t, s)
				c.ok("DEBUG SET-ACTIVE-EXPIRE "+active, "TEST CLOCK SET 1000000", "SET k v EX 60", "SET later v PX 60001", "HSETEX h EX 60 FIELDS 1 f v", "HSET h g v", move)
				c.do("DBSIZE", map[string]string{"0": "(integer) 3", "1": "(integer) 2"}[active])
				c.do("KEYS k", "[]")
				c.do("HKEYS h", `["g"]`)
				c.do("HGET h f", "(nil)")
				c.do("GET k", "(nil)")
				c.do("PTTL later", "(integer) 1")
			}, server.Config("enable-debug-command", "yes"))
		}
	}
}

func TestRunningClockNeverCutsALifetimeShort(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		c := dial(t, s)
		time.Sleep(900 * time.Microsecond)
		c.ok("SET k v PX 1")
		time.Sleep(900 * time.Microsecond)
		c.do("GET k", `"v"`)
	})
}

// On fake time, work takes none, so this counts the pauses that expiry makes.
func TestExpiryDrainsLargeValuesInFewSlices(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		c := dial(t, s)
		c.ok(`EVAL "for i = 1, 20000 do redis.call('SET', i, string.rep('v', 4100), 'PX', 100) end" 0`)
		time.Sleep(115 * time.Millisecond)
		c.do("DBSIZE", "(integer) 0")
	})
}

// Fake time stands still while this test runs, so no timer can help.
func TestWritersKeepExpiryFromFallingBehind(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		c, value := dial(t, s), strings.Repeat("v", 4100)
		c.ok("DEBUG SET-ACTIVE-EXPIRE 0")
		for i := range 1000 {
			c.ok(fmt.Sprint("SET old", i, " ", value, " PX 100"))
		}
		time.Sleep(time.Second)
		c.ok("DEBUG SET-ACTIVE-EXPIRE 1")
		for i := range 1000 {
			c.ok(fmt.Sprint("SET new", i, " ", value, " PX 100"))
		}
		c.do("DBSIZE", "(integer) 1000")
	}, server.Config("enable-debug-command", "yes"))
}

func TestRestartOpensNoIdempotencyWindowAgain(t *testing.T) {
	files := []server.Option{server.Config("dir", t.TempDir()), server.Config("appendonly", "yes")}
	s := server.Run(t, files...)
	c := dial(t, s)
	c.ok("TEST CLOCK FREEZE", "TEST CLOCK SET 1000000", "XADD s IDMP p one * a 1", "XIDMPRECORD s p two 1000000-0")
	s.Close()
	c = dial(t, server.Run(t, files...))
	c.ok("XADD s IDMP p one * a 2", "XADD s IDMP p two * a 3")
	c.do("XLEN s", "(integer) 3")
}

func TestLogReplayRemembersTheLastSendingOfAMessage(t *testing.T) {
	files := []server.Option{server.Config("dir", t.TempDir()), server.Config("appendonly", "yes")}
	s := server.Run(t, files...)
	c := dial(t, s)
	c.ok("TEST CLOCK FREEZE", "TEST CLOCK SET 9000000000000", "XADD s IDMP p one * a 1", "TEST CLOCK ADVANCE 100000", "XADD s IDMP p one * a 1")
	s.Close()
	dial(t, server.Run(t, files...)).do("XADD s IDMP p one * a 1", `"9000000100000-0"`)
}

func allocatedBy(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func TestReadingASnapshotCopiesNoValue(t *testing.T) {
	const total = 8 << 20
	for _, size := range []int{300, 1100, 4100, 100_000, total} {
		inBubble(t, func(t *testing.T, s *server.Server) {
			c, keys := dial(t, s), total/size
			c.ok("TEST CLOCK FREEZE", fmt.Sprintf(`EVAL "for i = 1, %d do redis.call('SETRANGE', i, %d, 'v') end" 0`, keys, size-1), "TEST SNAPSHOT full", "TEST CLOCK ADVANCE 5000")
			read := fmt.Sprintf(`EVAL "for i = 1, %d do redis.call('STRLEN', i) end" 0`, keys)
			first := allocatedBy(func() { c.ok(read) })
			c.ok("TEST CLOCK ADVANCE 2000")
			c.do("OBJECT IDLETIME 1", "(integer) 2")
			if copied := first - allocatedBy(func() { c.ok(read) }); copied > total/10 {
				t.Errorf("reading %d values of %d bytes took %d more", keys, size, copied)
			}
			c.ok("TEST RESTORE full")
			c.do("OBJECT IDLETIME 1", "(integer) 0")
		})
	}
}

func TestSnapshotOfManyLargeValuesCopiesLittle(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		const keys = 20_000
		c := dial(t, s)
		c.ok(fmt.Sprintf(`EVAL "for i = 1, %d do redis.call('SET', i, string.rep('v', 4100), 'EX', 100) end" 0`, keys))
		if copied := allocatedBy(func() { c.ok("TEST SNAPSHOT full") }); copied > keys {
			t.Errorf("a snapshot of %d keys took %d bytes", keys, copied)
		}
	})
}
