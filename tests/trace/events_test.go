package trace

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
)

func TestCommandsHaveTheirClientTimeAndReply(t *testing.T) {
	recording(t, func(t *testing.T, s *server.Server) {
		c := dial(t, s).send("CLIENT SETNAME api", `SET k "a\n\xff"`)
		time.Sleep(1500 * time.Microsecond)
		c.send("SELECT 2", "GET k", "HSET h f 1", "INCR h", "HELLO 3", "HGETALL h", "ZINCRBY z 1.5 m")
		_, err := s.Do("MGET", "k", "none")
		require.NoError(t, err)
		got := dial(t, s).do("TEST LOG TEXT").Elems
		equal(t, got[1].Text, `    0.000 ms  client 1 (api)       SET k "a\n\xff" -> OK`)
		equal(t, got[3].Text, `    1.500 ms  client 1 (api) db 2  GET k -> (nil)`)
		for i, want := range map[int]string{5: "INCR h -> (error) WRONGTYPE Operation against a key holding the wrong kind of value",
			7: `HGETALL h -> {"f": "1"}`, 8: "ZINCRBY z 1.5 m -> 1.5", 9: `Do                   MGET k none -> ["a\n\xff", (nil)]`} {
			if !strings.HasSuffix(got[i].Text, want) {
				t.Errorf("got %s, want %s", got[i].Text, want)
			}
		}
		equal(t, len(dial(t, s).do("TEST LOG TEXT 2").Elems), 2)
		equal(t, len(s.Commands()), 9)
		equal(t, dial(t, s).do("TEST LOG").Elems[4].String(),
			`["args", ["HSET", "h", "f", "1"], "error", (nil), "client", 1, "name", "api", "db", 2, "script", 0, "reply", "1", "time", 946684800001]`)
	})
}

func TestScriptsAndTransactions(t *testing.T) {
	recording(t, func(t *testing.T, s *server.Server) {
		c := dial(t, s).send("MULTI", `EVAL "redis.call('SET','k',1) return redis.call('MGET','k')" 0`, "DEL k", "EXEC", "WATCH k")
		dial(t, s).send("SET k 2")
		c.send("MULTI", "INCR k", "EXEC")
		expectLines(t, s, "client 1 MULTI -> OK",
			`client 1 (multi) EVAL "redis.call('SET','k',1) return redis.call('MGET','k')" 0 -> ["1"]`,
			"client 1 (multi) (script) SET k 1 -> OK", `client 1 (multi) (script) MGET k -> ["1"]`, "client 1 (multi) DEL k -> 1", `client 1 EXEC -> [["1"], 1]`,
			"client 1 WATCH k -> OK", "client 2 SET k 2 -> OK", "client 1 MULTI -> OK", "client 1 (multi) INCR k -> (not run)", "client 1 EXEC -> (nil)")
	})
}

func TestAWaiterIsWokenByTheWriteThatServedIt(t *testing.T) {
	recording(t, func(t *testing.T, s *server.Server) {
		dial(t, s).send("BLMOVE a b LEFT LEFT 0")
		dial(t, s).send("BLPOP c b 0")
		dial(t, s).send(`EVAL "redis.call('RPUSH','a','x') redis.call('EXPIRE','a',9)" 0`)
		c := dial(t, s).send("BLPOP d 1", "BLPOP e 0")
		s.Advance(time.Second)
		dial(t, s).send("CLIENT UNBLOCK 4 ERROR")
		require.NoError(t, c.Close())
		expectLines(t, s, "client 1 BLMOVE a b LEFT LEFT 0 -> (blocked)", "client 2 BLPOP c b 0 -> (blocked)",
			`client 3 EVAL "redis.call('RPUSH','a','x') redis.call('EXPIRE','a',9)" 0 -> (nil)`, "client 3 (script) RPUSH a x -> 1", "client 3 (script) EXPIRE a 9 -> 1",
			`client 1 woken: BLMOVE a b LEFT LEFT 0 -> "x", by RPUSH of client 3`, `client 2 woken: BLPOP c b 0 -> ["b", "x"], by BLMOVE of client 1`,
			"client 4 BLPOP d 1 -> (blocked)", "server the clock advanced by 1s", "client 4 woken: BLPOP d 1 -> (nil)", "client 4 BLPOP e 0 -> (blocked)",
			"client 5 CLIENT UNBLOCK 4 ERROR -> 1", "client 4 woken: BLPOP e 0 -> (error) UNBLOCKED client unblocked via CLIENT UNBLOCK, by CLIENT of client 5",
			"client 4 disconnected")
	})
}

func TestMessagesExpiriesAndEvictions(t *testing.T) {
	recording(t, func(t *testing.T, s *server.Server) {
		dial(t, s).send("PSUBSCRIBE n*")
		dial(t, s).send("HELLO 3", "CLIENT TRACKING ON", "GET k", "TEST LOG CLEAR")
		dial(t, s).send("PUBLISH news hi", "SET k v PX 5", "HSETEX h PX 9 FIELDS 1 f v", "TEST CLOCK ADVANCE 10", "SET old v",
			"CONFIG SET maxmemory-policy allkeys-lru maxmemory 1", "PING")
		expectLines(t, s, "client 3 PUBLISH news hi -> 1", "client 1 message: news hi, from PUBLISH of client 3",
			"client 3 SET k v PX 5 -> OK", "client 2 invalidated: k, by SET of client 3", "client 3 HSETEX h PX 9 FIELDS 1 f v -> 1",
			"server the clock advanced by 10ms", "server expired: k", "server expired: fields of h", "client 3 SET old v -> OK",
			"client 3 CONFIG SET maxmemory-policy allkeys-lru maxmemory 1 -> OK", "server evicted: old", "client 3 PING -> PONG")
	})
}

func TestASubscriptionHasItsConfirmations(t *testing.T) {
	recording(t, func(t *testing.T, s *server.Server) {
		dial(t, s).send("HELLO 3", "TEST LOG CLEAR", "PSUBSCRIBE n*", "PUBLISH news hi")
		dial(t, s).send("SUBSCRIBE a b", "UNSUBSCRIBE a")
		expectLines(t, s, `client 1 PSUBSCRIBE n* -> ["psubscribe", "n*", 1]`,
			"client 1 PUBLISH news hi -> 1", "client 1 message: news hi, from PUBLISH of client 1",
			`client 2 SUBSCRIBE a b -> ["subscribe", "a", 1] ["subscribe", "b", 2]`, `client 2 UNSUBSCRIBE a -> ["unsubscribe", "a", 1]`)
	})
}

func TestFaultsAndControls(t *testing.T) {
	recording(t, func(t *testing.T, s *server.Server) {
		s.Intercept("get", func(r *server.Request) { r.Reply("made up") })
		c := dial(t, s)
		c.do("GET k")
		c.send("TEST FAULT ERROR LOADING COMMAND set", "SET k v", "TEST FAULT DROP-REPLY COMMAND incr", "INCR n")
		s.Freeze()
		s.SetTime(time.UnixMilli(1e12))
		dial(t, s).send("TEST CLOCK RESUME", "TEST SNAPSHOT seed", "TEST RESTORE seed", "TEST OUTAGE", "TEST RESTART NODATA")
		expectLines(t, s, "client 1 FAULT Intercept struck: GET k", `client 1 GET k -> "made up"`,
			"client 1 FAULT ERROR LOADING COMMAND set struck: SET k v", "client 1 SET k v -> (error) LOADING Redis is loading the dataset in memory",
			"client 1 FAULT DROP-REPLY COMMAND incr struck: INCR n", "client 1 INCR n -> 1", "client 1 disconnected",
			"server the clock was frozen", "server the clock was set to 2001-09-09T01:46:40Z", "server the clock resumed", "server restored the snapshot seed",
			"server an outage began", "server restarted without its data", "server the outage ended")
	})
}

func TestTheReplyIsTheOneThatWasSent(t *testing.T) {
	recording(t, func(t *testing.T, s *server.Server) {
		c := dial(t, s)
		c.do("SADD s 1 2 3 4 5 6 7 8 9")
		c.do("CONFIG SET shuffle yes")
		sent := c.do("SMEMBERS s").String()
		equal(t, lines(t, s)[2], "client 1 SMEMBERS s -> "+sent)
	})
}

func TestARefusalIsTheOneThatWasSent(t *testing.T) {
	s := server.RunCluster(t, 2, 0, server.Record()).Nodes()[0]
	c := dial(t, s)
	moved := c.do("GET a").Text
	c.do("MULTI")
	aborted := c.do("EXEC now").Text
	equal(t, moved[:5]+aborted[:9], "MOVEDEXECABORT")
	equal(t, s.Commands()[0].Error, moved)
	equal(t, s.Commands()[2].Error, aborted)
}

func TestAnErrorIsInTheWordsOfTheRelease(t *testing.T) {
	s := server.Run(t, server.Record(), server.Config("redis-version", "6.2"))
	sent := dial(t, s).do("SET k v EX 0").Text
	equal(t, sent, "ERR invalid expire time in set")
	equal(t, s.Commands()[0].Error, sent)
}

func TestOnlyTheDirectiveOutlastsAReset(t *testing.T) {
	s := server.Run(t, server.Config("test-log", "YES"))
	dial(t, s).send("SET old 1", "TEST LOG OFF", "TEST RESET", "SET new 1")
	expectLines(t, s, "server reset", "client 1 SET new 1 -> OK")

	c := dial(t, server.Run(t))
	c.do("TEST LOG ON")
	c.do("TEST RESET")
	c.do("PING")
	equal(t, c.do("TEST LOG TEXT").Text, "ERR the log is off; TEST LOG ON or the directive test-log turns it on")
	for _, bad := range []string{"-1", "1000001", "on"} {
		if _, err := server.Start(server.Config("test-log", bad)); err == nil || !strings.Contains(err.Error(), "'yes', 'no' or a number") {
			t.Errorf("test-log %s: %v", bad, err)
		}
	}
}

func TestOtherEventsDoNotPushCommandsOut(t *testing.T) {
	recording(t, func(t *testing.T, s *server.Server) {
		c := dial(t, s)
		for i := range 3000 {
			c.do(fmt.Sprint("SET key", i, " v EX 1"))
		}
		s.Advance(time.Second)
		commands, data := s.Commands(), dataOf(t, string(s.Trace()))
		equal(t, len(commands), 700)
		equal(t, commands[0].Args[1], "key2300")
		equal(t, len(data.Events), 1400)
		equal(t, data.Lost, 6001-1400)
	}, server.Config("test-log", "700"))
}

func TestTheRecordIsBoundedInBytes(t *testing.T) {
	s := server.Run(t, server.Config("test-log", "1000000"))
	c, value := dial(t, s), strings.Repeat("v", 4000)
	for range 40_000 {
		c.Must(t, "SET", "k", value, "GET")
	}
	if n := len(s.Commands()); n < 10_000 || n > 128<<20/6000 {
		t.Errorf("it kept %d commands of 6 KB", n)
	}
}

func TestALongRequestKeepsItsKeys(t *testing.T) {
	s := server.Run(t, server.Record())
	c, long := dial(t, s), strings.Repeat("x", 100_000)
	c.Must(t, "EVAL", "--"+long, "1", "declared", "argument")
	c.Must(t, slices.Concat([]string{"MSET"}, slices.Repeat([]string{"k", long}, 40), []string{"last", "v"})...)
	c.Must(t, "MGET", "last", "k", "k")
	events := dataOf(t, string(s.Trace())).Events
	equal(t, events[0].Args[1][3000:], long[:68]+"... (96934 more bytes)")
	equal(t, fmt.Sprint(events[0].Args[2:], events[0].Keys), "[1 declared argument] [declared]")
	equal(t, events[1].Keys[40], "last")
	if size := len(strings.Join(events[1].Args, "")); size > 4500 {
		t.Errorf("its arguments take %d bytes", size)
	}
	equal(t, c.do("TEST LOG").Elems[2].Elems[13].Text, `["v", "`+long[:2028]+`"... (97972 more bytes) ... (1 more)]`)
}

func TestALineHasOnlyTheStartOfALongArgument(t *testing.T) {
	s := server.Run(t, server.Record())
	long := strings.Repeat("x", 121)
	dial(t, s).Must(t, "SET", long[1:], long, "NX")
	expectLines(t, s, "client 1 SET "+long[1:]+" "+long[1:]+"... NX -> OK")
	equal(t, s.Commands()[0].Args[2], long)
}

func TestAGroupHasOneRecord(t *testing.T) {
	c := server.RunCluster(t, 2, 1, server.Record(), server.Config("port", "0"))
	nodes := c.Nodes()
	dial(t, nodes[1]).do("SET a 1")
	dial(t, nodes[0]).do("SET b 2")
	c.Advance(time.Second)
	require.NoError(t, c.Failover(nodes[0]))
	got := lines(t, nodes[3])
	slices.Sort(got[min(3, len(got)):]) // the two nodes change roles side by side
	if len(got) != 5 || !strings.HasPrefix(got[0], ":7001 client") || !strings.HasSuffix(got[1], "SET b 2 -> OK") || got[2] != "server the clock advanced by 1s" ||
		!strings.HasPrefix(got[3], ":7000 server became a replica of") || got[4] != ":7002 server became a primary" {
		t.Errorf("got %q", got)
	}
	equal(t, fmt.Sprint(c.Commands(), c.Commands()[0].Port, nodes[0].Commands()), "[SET a 1 SET b 2] 7001 [SET b 2]")
	asker := dial(t, nodes[0])
	equal(t, len(asker.do("TEST LOG").Elems), 2)
	equal(t, len(asker.do("TEST NODE 7001 LOG").Elems), 1)
	equal(t, len(dataOf(t, asker.do("TEST TRACE").Text).Nodes), 4)
	equal(t, asker.do("TEST NODE 7001 LOG CLEAR").Text, "ERR the nodes share one log: turn it on or off, or clear it, without NODE")
	require.NoError(t, c.MoveSlot(server.Slot("a"), nodes[2]))
	equal(t, lines(t, nodes[0])[5], ":7001 server moved slot 15495 to port 7002")
}

func TestNodesWriteWhileTheRecordIsRead(t *testing.T) {
	s := server.RunSentinel(t, 1, server.Config("test-log", "600"))
	var writers sync.WaitGroup
	for _, node := range s.Nodes() {
		c := dial(t, node)
		writers.Go(func() {
			for range 1000 {
				_, _ = c.Write([]byte("PING\r\n"))
			}
		})
	}
	for range 5 {
		dataOf(t, string(s.Trace()))
	}
	writers.Wait()
	equal(t, len(s.Commands()), 600)
}
