package controls

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
)

const notRun = "(error) ERR not run..."

// rewinds are the controls after which a test expects to start afresh. Each needs a snapshot named "seed".
var rewinds = []string{"TEST RESET", "TEST RESTORE seed"}

func TestRequestsFromBeforeARewindDoNotRun(t *testing.T) {
	for name, hold := range map[string]struct {
		control string // holds requests up
		first   string // is sent first, and gets the reply
		reply   string
	}{
		"hang":    {"TEST FAULT HANG KEY left COUNT 1", "SET left 1", notRun},
		"delay":   {"TEST FAULT DELAY 5000 COMMAND echo", "ECHO late", `"late"`},
		"pause":   {"CLIENT PAUSE 5000 WRITE", "SET left 1", notRun},
		"blocked": {"PING", "BLPOP jobs 5", "(nil array)"},
		"wait":    {"PING", "WAIT 1 5000", "(integer) 0"},
		"await":   {"PING", "TEST AWAIT BLOCKED jobs 9 5000", "(error) TIMEOUT..."},
	} {
		for _, rewind := range rewinds {
			t.Run(name+"/"+rewind, func(t *testing.T) {
				inBubble(t, func(t *testing.T, s *server.Server) {
					c, old, listener := dial(t, s), dial(t, s), dial(t, s)
					listener.ok("SUBSCRIBE news")
					c.ok("TEST SNAPSHOT seed", hold.control)
					old.send(hold.first, "SET left 1", `EVAL "redis.call('SET', 'left', 1)" 0`, "PUBLISH news old", "CONFIG SET maxmemory 1",
						"TEST FAULT DROP", "CLIENT PAUSE 9999999", "BLPOP jobs 0", "NOSUCH", "MULTI", "SET left 1", "EXEC", "CLIENT SETNAME kept")
					c.send(rewind, "SET mine 1")
					old.send("RPUSH later 1")
					time.Sleep(6 * time.Second)
					c.expect("OK")
					c.expect("OK")
					c.ok("TEST FAULT CLEAR")

					old.expect(hold.reply)
					for range 8 {
						old.expect(notRun)
					}
					for _, want := range []string{"OK", notRun, "(error) EXECABORT...", "OK", "(integer) 1"} {
						old.expect(want)
					}
					old.do("CLIENT GETNAME", `"kept"`)
					c.do("EXISTS left", "(integer) 0")
					c.do("EXISTS mine later", "(integer) 2")
					c.do("TEST UNSUPPORTED", "[]")
					listener.expectSilence()
				})
			})
		}
	}
}

func TestTransactionFromBeforeARewindDoesNotRun(t *testing.T) {
	for _, rewind := range rewinds {
		s := server.Run(t, server.Config("port", "0"))
		c, plain, watching, empty := dial(t, s), dial(t, s), dial(t, s), dial(t, s)
		plain.ok("MULTI", "SET left 1")
		watching.ok("WATCH absent", "MULTI", "SET left 1")
		empty.ok("MULTI")
		c.ok("TEST SNAPSHOT seed", rewind)
		plain.do("EXEC", "(error) EXECABORT...")
		watching.do("EXEC", "(nil array)")
		empty.ok("EXISTS left")
		empty.do("EXEC", "[0]")
	}
}

func TestRequestsThatAreNotRunLeaveNoTrace(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		old := dial(t, s)
		old.send("BLPOP jobs 0", "SET left 1", "SET left 2")
		require.NoError(t, s.Reset())
		if log := s.Commands(); len(log) > 0 {
			t.Errorf("the log has %v", log)
		}
		if stats, _ := s.Do("INFO", "errorstats"); stats != "# Errorstats\r\n" {
			t.Errorf("the statistics are %q", stats)
		}

		muted := dial(t, s)
		muted.send("BLPOP jobs 0", "CLIENT REPLY SKIP", "SET left 1", "SET left 2", "CLIENT REPLY OFF", "SET left 3", "CLIENT REPLY ON")
		require.NoError(t, s.Reset())
		for _, want := range []string{"(nil array)", notRun, "OK"} {
			muted.expect(want)
		}
		muted.do("DBSIZE", "(integer) 0")
	}, server.Record())
}

func TestGroupRewindStopsRequestsOnEveryNode(t *testing.T) {
	for _, rewind := range rewinds {
		synctest.Test(t, func(t *testing.T) {
			cluster := server.RunCluster(t, 3, 1, server.Config("port", "0"))
			require.NoError(t, cluster.Snapshot("seed"))
			c, old := dial(t, cluster.Owner("b")), dial(t, cluster.Owner("a"))
			old.send("BLPOP {a}jobs 5", "SET a 1")
			c.send(rewind, "SET b 1")
			c.expect("OK")
			c.expect("OK")
			time.Sleep(6 * time.Second)
			old.expect("(nil array)")
			old.expect(notRun)
			old.do("EXISTS a", "(integer) 0")
		})
	}
}

const counter = `FUNCTION LOAD "#!lua name=counter\nlocal n = 0\n` +
	`redis.register_function{function_name='count', flags={'no-writes'}, callback=function() n = n + 1 return n end}"`

func TestFunctionsForgetTheirVariables(t *testing.T) {
	dir := t.TempDir()
	dial(t, server.Run(t, server.Config("dir", dir))).ok(counter, "SAVE")
	for _, control := range append(rewinds, "TEST RESTART") {
		s := server.RunSentinel(t, 1, server.Load(dir+"/dump.rdb"), server.Config("port", "0"))
		require.NoError(t, s.Snapshot("seed"))
		for _, node := range append(s.Replicas(), s.Primary()) {
			c := dial(t, node)
			c.do("FCALL_RO count 0", "(integer) 1")
			c.do("FCALL_RO count 0", "(integer) 2")
			c.ok(control)
			require.NoError(t, node.CatchUp(t.Context()))
			dial(t, node).do("FCALL_RO count 0", "(integer) 1")
		}
	}
}

func TestScriptsDrawTheSameAfterARewind(t *testing.T) {
	for _, control := range append(rewinds, "TEST RESTART") {
		s := server.Run(t, server.Config("port", "0"))
		draw := func() any {
			n, err := s.Do("EVAL", "return math.random(1e9)", 0)
			require.NoError(t, err)
			return n
		}
		first := draw()
		if dial(t, s).ok("TEST SNAPSHOT seed", control); draw() != first {
			t.Errorf("math.random carried on over %s", control)
		}
	}
}
