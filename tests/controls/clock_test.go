package controls

import (
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
)

func TestClockGovernsAllDataTime(t *testing.T) {
	c := dial(t, server.Run(t))
	c.ok("TEST CLOCK FREEZE", "TEST CLOCK SET 1000000", "SET k v PX 5000", "HSETEX h PX 3000 FIELDS 1 f v", "SET idle 1", "TEST CLOCK ADVANCE 2500")
	c.do("TEST CLOCK", "(integer) 1002500")
	c.do("TIME", `["1002", "500000"]`)
	c.do("PTTL k", "(integer) 2500")
	c.do("HPTTL h FIELDS 1 f", "[500]")
	c.do("XADD s * f v", `"1002500-0"`)
	c.do("OBJECT IDLETIME idle", "(integer) 2")
	c.do(`EVAL "return redis.call('TIME')[1]" 0`, `"1002"`)
	c.ok("TEST CLOCK SET 253402300799999")
	c.do("DBSIZE", "(integer) 2")
}

func TestAdvanceKeepsOrder(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		c, listener := dial(t, s), dial(t, s)
		listener.ok("HELLO 3", "SUBSCRIBE __keyevent@0__:expired")
		c.ok("SET third 1 EX 30", "SET first 1 EX 10", "SET never 1 EX 100")
		listener.send("BLPOP jobs 20")
		s.Advance(time.Minute)
		listener.expect(`(push) ["message", "__keyevent@0__:expired", "first"]`)
		listener.expect("(null)")
		listener.expect(`(push) ["message", "__keyevent@0__:expired", "third"]`)
		listener.expectSilence()
	}, server.Config("notify-keyspace-events", "Ex"))
}

func TestFrozenClockStillEndsWaits(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		c := dial(t, s)
		s.Freeze()
		c.ok("SET k v PX 100")
		c.do("BLPOP jobs 2", "(nil array)")
		c.do("PTTL k", "(integer) 100")
		s.Resume()
		time.Sleep(110 * time.Millisecond)
		c.do("DBSIZE", "(integer) 0")
	})
}
