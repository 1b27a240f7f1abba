package reliability

import (
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

const (
	mb          = 1 << 20
	smallBudget = 32 * mb
	overBudget  = "memory-budget"
)

// filled starts a server whose plain strings take a percentage of its budget.
func filled(t *testing.T, percent int) (*server.Server, *wire.Conn) {
	s := server.Run(t, server.Config("memory-budget", strconv.Itoa(smallBudget)))
	c, value := wire.Dial(t, s.Addr()), strings.Repeat("x", 64<<10-64)
	for i := range smallBudget / len(value) * percent / 100 {
		c.Must(t, "SET", "plain"+strconv.Itoa(i), value)
	}
	return s, c
}

const rotate = `local job = redis.call('lpop', KEYS[1]) return redis.call('rpush', KEYS[1], job)`

func TestOrdinaryWorkIsServedHoweverFullTheServer(t *testing.T) {
	for _, percent := range []int{40, 70, 110} {
		t.Run(strconv.Itoa(percent), func(t *testing.T) {
			_, c := filled(t, percent)
			c.Must(t, "RPUSH", "jobs", strings.Repeat("j", 20_000), strings.Repeat("k", 20_000))
			for range 500 { // in all, they push a third of the budget
				c.Must(t, "EVAL", rotate, "1", "jobs")
			}
			for _, line := range []string{
				"SETBIT bits 7 1", "SETRANGE plain0 70000 x", "BITFIELD bits SET u8 800 1", "BITOP NOT flipped bits", "APPEND plain1 x",
				"RPUSH l 3 1 2", "SORT l", "SORT l STORE sorted", "LMOVE l m LEFT LEFT", "COPY plain0 copy", "DUMP plain0",
				"PFADD h a", "PFMERGE merged h", "SADD s a", "SUNIONSTORE u s s", "ZUNIONSTORE z 1 s", "ZRANGESTORE part z 0 0",
				"EVAL return(#('x'):rep(2^19)) 0",
			} {
				c.Must(t, strings.Fields(line)...)
			}
			c.Must(t, "HSET", "hash", "field", strings.Repeat("f", 100_000))
			c.Must(t, "HMGET", "hash", "field", "field", "field")

			c.Must(t, "SET", "long", strings.Repeat("x", mb))
			const gets = 2 * smallBudget / mb
			if _, err := io.WriteString(c, strings.Repeat("GET long\r\n", gets)); err != nil {
				t.Fatal(err)
			}
			for i := range gets {
				if reply, err := c.Receive(); len(reply.Text) != mb {
					t.Fatalf("GET number %d gave %.80v, %v", i, reply, err)
				}
			}
		})
	}
}

func TestLargeWorkIsServedWhileThereIsRoom(t *testing.T) {
	_, c := filled(t, 0)
	c.Must(t, "EVAL", `return #('x'):rep(2^23)`, "0")
	c.Must(t, "HSET", "hash", "field", strings.Repeat("f", mb))
	c.Must(t, append([]string{"HMGET", "hash"}, times(8, "field")...)...)
	c.Must(t, "EVAL", `for i = 1, 20 do redis.call('setrange', i, 2^20, 'x') end`, "0")
}

func TestWithoutMemoryAScriptIsRefusedBeforeItWrites(t *testing.T) {
	_, c := filled(t, 70)
	refused := func(args ...string) bool {
		reply, err := c.Do(args...)
		if err != nil {
			t.Fatal(err)
		}
		return strings.Contains(reply.Text, overBudget)
	}
	const hoard = `redis.call('incr', 'begun') redis.call('rpush', 'hoard', ('x'):rep(50000)) redis.call('incr', 'ended')`
	for runs := 0; !refused("EVAL", hoard, "0"); runs++ {
		if runs*50_000 > smallBudget*30/100 {
			t.Fatal("scripts took the data past the budget")
		}
	}
	if begun, ended := c.Must(t, "GET", "begun").Text, c.Must(t, "GET", "ended").Text; begun != ended {
		t.Errorf("%s scripts began, and %s ended", begun, ended)
	}
	c.Must(t, "SETBIT", "bits", "7", "1")
	if !refused("SETRANGE", "long", "100000", "x") {
		t.Error("SETRANGE was served")
	}
	c.Must(t, "DEL", "hoard")
	c.Must(t, "EVAL", hoard, "0")
}

func TestWhatAStoreWouldMakeIsCountedFirst(t *testing.T) {
	_, c := filled(t, 0)
	c.Must(t, "EVAL", `for i = 1, 100 do local member = ('x'):rep(2^15) .. i
		redis.call('sadd', 's', member) redis.call('geoadd', 'z', 1, 1, member) redis.call('rpush', 'l', member) end`, "0")
	c.Must(t, "SETRANGE", "string", strconv.Itoa(4*mb), "x")
	c.Must(t, "SET", "ballast", strings.Repeat("x", 10*mb))
	for _, line := range []string{
		"COPY s d", "COPY string d", "BITOP NOT d string", "SUNIONSTORE d s", "SINTERSTORE d s s", "SDIFFSTORE d s none",
		"ZUNIONSTORE d 1 z", "ZINTERSTORE d 2 z s", "ZDIFFSTORE d 1 z", "ZRANGESTORE d z 0 -1", "SORT l BY nosort STORE d",
		"GEOSEARCHSTORE d z FROMLONLAT 1 1 BYRADIUS 1 km",
	} {
		if reply, err := c.Do(strings.Fields(line)...); !strings.Contains(reply.Text, overBudget) {
			t.Errorf("%s gave %v, %v", line, reply, err)
		}
	}
	c.Must(t, "SADD", "few", "a")
	for _, line := range []string{"SINTERSTORE d s few", "SDIFFSTORE d few s", "ZRANGESTORE d z 0 1", "SORT l BY nosort LIMIT 0 1 STORE d"} {
		c.Must(t, strings.Fields(line)...)
	}
}

func times(n int, format string) (lines []string) {
	for i := range n {
		lines = append(lines, strings.ReplaceAll(format, "<i>", strconv.Itoa(i)))
	}
	return lines
}
