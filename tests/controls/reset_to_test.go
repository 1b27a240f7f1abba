package controls

import (
	"fmt"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
)

func TestResetToASnapshot(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		c, waiter := dial(t, s), dial(t, s)
		c.ok("SET seeded x EX 60", "TEST SNAPSHOT seed", "SET extra 1", "TEST CLOCK ADVANCE 500000", "TEST CLOCK FREEZE")
		waiter.send("BLPOP jobs 0")
		time.Sleep(10 * time.Second)
		c.ok("TEST FAULT ERROR OOM")
		c.do("TEST RESET nothing", "(error) ERR no snapshot is named 'nothing'")
		c.do("GET extra", "(error) OOM...")
		c.ok("TEST RESET seed")

		waiter.expect("(nil array)")
		c.do("KEYS *", `["seeded"]`)
		c.do("TTL seeded", "(integer) 50")
		time.Sleep(time.Second)
		c.do("TEST CLOCK", fmt.Sprint("(integer) ", time.Now().UnixMilli()))

		c.ok("TEST CLOCK FREEZE", "TEST CLOCK SET 5000", "TEST SNAPSHOT still", "TEST CLOCK RESUME")
		time.Sleep(time.Hour)
		require.NoError(t, s.ResetTo("still"))
		time.Sleep(time.Second)
		c.do("TEST CLOCK", "(integer) 5000")
	})
}
