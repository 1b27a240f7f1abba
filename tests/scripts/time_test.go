package scripts

import (
	"testing"
	"testing/synctest"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// waitForTime defines wait, which returns by how many microseconds TIME next moves, or nil if it gives up.
const waitForTime = `
local function now() local t = redis.call('TIME') return t[1] * 1e6 + t[2] end
local function wait() local first = now() for i = 1, 5e6 do if now() ~= first then return now() - first end end end
`

func TestTimeMovesInABusyScript(t *testing.T) {
	t.Run("Redis", func(t *testing.T) { checkBusyTime(t, process.Redis(t).Dial(t)) })
	t.Run("running clock", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { checkBusyTime(t, dial(t, server.Run(t, server.Config("port", "0")))) })
	})
	t.Run("frozen clock", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			c := dial(t, server.Run(t, server.Config("port", "0")))
			c.Must(t, "TEST", "CLOCK", "FREEZE")
			before := c.Must(t, "TIME").String()
			checkBusyTime(t, c)
			if after := c.Must(t, "TIME").String(); after != before {
				t.Errorf("the frozen clock went from %s to %s", before, after)
			}
		})
	})
}

func checkBusyTime(t *testing.T, c *wire.Conn) {
	c.Must(t, "CONFIG", "SET", "busy-reply-threshold", "100")
	reply := c.Must(t, "EVAL", waitForTime+`
		redis.call('SET', 'k', 1, 'PX', 20)
		redis.call('HSETEX', 'h', 'PX', 20, 'FIELDS', 1, 'f', 1)
		local nextID = redis.call('XADD', 's', '*', 'a', 1):gsub('0$', '1')
		return {wait() >= 99000, wait() > 0, redis.call('PTTL', 'k'), redis.call('HPTTL', 'h', 'FIELDS', 1, 'f'),
			redis.call('XADD', 's', '*', 'a', 1) == nextID}`, "0")
	if got, want := reply.String(), "[1, 1, 20, [20], 1]"; got != want {
		t.Errorf("TIME should move from the threshold on, and lifetimes and IDs never: got %s, want %s", got, want)
	}

	c.Must(t, "FUNCTION", "LOAD", "#!lua name=l"+waitForTime+`
		redis.register_function('wait', function() assert(wait()) return redis.call('SET', 'seen', now()) end)`)
	c.Must(t, "MULTI")
	c.Must(t, "FCALL", "wait", "0")
	c.Must(t, "EVAL", waitForTime+`return now() >= tonumber(redis.call('GET', 'seen'))`, "0")
	if got, want := c.Must(t, "EXEC").String(), "[OK, 1]"; got != want {
		t.Errorf("the rest of a transaction should not go back in time: got %s, want %s", got, want)
	}
}
