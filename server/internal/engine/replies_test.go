package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/tracking"
)

// defineFill adds FILL n, whose reply takes exactly n bytes.
func (r *rig) defineFill() {
	r.define("fill", 0, func(c *engine.Call) error { return c.Reply.Status(strings.Repeat("x", c.Args.Int()-3)) })
}

func TestHardOutputLimitOfEachClass(t *testing.T) {
	for flags, limit := range map[engine.ClientFlags]int{0: 1000, engine.Replica: 200_000, engine.Subscribed: 3000} {
		withRig(t, func(r *rig) {
			r.define("fill", engine.WhileSubscribed, func(c *engine.Call) error { return c.Reply.Status(strings.Repeat("x", c.Args.Int()-3)) })
			c := r.connectAs(flags)
			c.send(fmt.Sprint("FILL ", limit-1))
			is(r, "buffered", c.Buffered(), limit-1)
			is(r, "sent", len(c.read()), limit-3)
			c.Unsent.Store(100)
			c.asks(fmt.Sprint("FILL ", limit-100), "(closed)")
			is(r, "counted and logged", r.Stats.OutputLimitKills == 1 && strings.Contains(r.log.String(), "output buffer limits"), true)
		}, "client-output-buffer-limit normal 1000 0 0 replica 200000 0 0 pubsub 3000 0 0")
	}
}

func TestSoftOutputLimitMustBePassedThroughout(t *testing.T) {
	withRig(t, func(r *rig) {
		r.defineFill()
		c := r.connect()
		fillAfter := func(wait time.Duration, n int, ended bool) {
			t.Helper()
			r.sleep(wait)
			c.send(fmt.Sprint("FILL ", n))
			is(r, "ended", c.Ended(), ended)
		}
		fillAfter(time.Minute, 1000, false)
		c.read()
		fillAfter(time.Minute, 990, false)
		fillAfter(time.Minute, 10, false)
		fillAfter(3*time.Second-1, 10, false)
		fillAfter(1, 10, true)
	}, "client-output-buffer-limit normal 0 1000 2")
}

func TestAPipelineStopsAtTheOutputLimit(t *testing.T) {
	withRig(t, func(r *rig) {
		r.defineFill()
		r.connect().asks("INCR n;FILL 100000;INCR n", "(closed)")
		r.connect().asks("GET n", "$1 1")
	}, "client-output-buffer-limit normal 100000 0 0")
}

func TestASubscriberIsDroppedAtItsLimitAndOthersAreNot(t *testing.T) {
	withRig(t, func(r *rig) {
		slow, quick, publisher := r.connect(), r.connect(), r.connect()
		for _, c := range []*conn{slow, quick} {
			c.asks("SUBSCRIBE c", "*3 $9 subscribe $1 c :1")
		}
		for range 4 { // of 31 bytes each
			is(r, "ended", slow.Ended(), false)
			publisher.asks("PUBLISH c m", ":2")
			quick.gets("*3 $7 message $1 c $1 m")
		}
		slow.gets("(closed)")
		publisher.asks("PUBLISH c m", ":1")
	}, "client-output-buffer-limit pubsub 124 0 0")
}

func TestHeldReplies(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		c.asks("PING", "+PONG")
		c.send("ECHO a")
		r.Do(c.Hold)
		c.asks("ECHO b", "$1 a")
		afterB := c.Produced()
		c.asks("ECHO c", "")
		r.Do(func() { c.Hold(); c.ReleaseTo(afterB) })
		c.gets("")
		r.Do(c.Unhold)
		c.gets("")
		wakes := c.wakes
		r.Do(func() { c.ReleaseTo(afterB); c.ReleaseTo(afterB - 1) })
		is(r, "wakes", c.wakes-wakes, 1)
		c.gets("$1 b")
		r.Do(func() { c.Unhold(); c.Hold() })
		c.gets("$1 c")
		c.asks("QUIT", "")
		r.Do(func() { c.Unhold(); c.Unhold() })
		c.gets("+OK (closed)")
	})
}

func TestPushesNeverLandInsideAReply(t *testing.T) {
	withRig(t, func(r *rig) {
		other := r.connect()
		r.define("probe", 0, func(c *engine.Call) error {
			_ = c.Reply.Array(1)
			_ = c.Client.Push().Null()
			_ = other.Push().Status("news")
			return c.Reply.OK()
		})
		c := r.connect()
		c.asks("PROBE;PING", "*1 +OK $-1 +PONG")
		c.send("HELLO 3")
		c.read()
		c.asks("CLIENT REPLY OFF;PROBE", "_")
		other.gets("+news +news")
	})
}

func TestTakenRepliesAreCountedAndTheirBuffersLentToOneClient(t *testing.T) {
	withRig(t, func(r *rig) {
		r.defineFill()
		a, b := r.connect(), r.connect()
		a.send("FILL 100;FILL 20")
		is(r, "bulky", a.Bulky(), false)
		a.read()
		a.Take(append(make([]byte, 0, 64), "stale"...))
		a.send("ECHO a")
		b.send("ECHO b")
		a.gets("$1 a")
		b.gets("$1 b")
		s := &r.Stats
		is(r, "a", []int64{a.Sent, a.Received.Load(), a.Batches, a.Batched, a.Requests, a.Commands}, []int64{127, 24, 2, 3, 3, 3})
		is(r, "all", []int64{s.Sent, s.Received.Load(), s.Batches, s.Batched, s.Writes, s.Processed}, []int64{134, 31, 3, 4, 3, 4})
		a.send("FILL 100000")
		is(r, "bulky, once", a.Bulky() && !a.Bulky(), true)
	})
}

func TestTrackingAgainstItsModes(t *testing.T) {
	invalidate := func(keys ...string) string {
		text := fmt.Sprint(">2 $10 invalidate *", len(keys))
		for _, key := range keys {
			text += fmt.Sprint(" $", len(key), " ", key)
		}
		return text
	}
	for _, c := range []struct{ mode, reads, writes, want string }{
		{"", "GET a;SET b 1", "MSET a 1 b 1 c 1;SET a 2", invalidate("a")},
		{"", "MULTI;MGET a b;EXEC", "MSET b 1 a 1", invalidate("b") + " " + invalidate("a")},
		{"", "GET a;CLIENT TRACKING OFF", "SET a 1;FLUSHALL", ""},
		{"", "GET a;CLIENT TRACKING OFF;CLIENT TRACKING ON BCAST PREFIX z", "SET a 1", ""},
		{"", "GET a", "FLUSHALL;SET a 1", ">2 $10 invalidate _"},
		{"OPTIN", "GET a;CLIENT CACHING YES;CLIENT ID;GET b;GET c", "MSET a 1 b 1 c 1", invalidate("b")},
		{"OPTIN", "CLIENT CACHING YES;NOSUCH;GET a", "SET a 1", ""},
		{"OPTIN", "CLIENT CACHING YES;CONFIG GET hz;GET a", "SET a 1", ""},
		{"OPTIN", "CLIENT CACHING YES;MULTI;PING;GET a;EXEC;GET b", "MSET a 1 b 1", invalidate("a")},
		{"OPTOUT", "CLIENT CACHING NO;GET a;GET b", "MSET a 1 b 1", invalidate("b")},
		{"NOLOOP", "GET a;GET b;SET a 1", "MSET a 1 b 1", invalidate("b")},
		{"BCAST", "", "SET a 1;SET a 2", invalidate("a")},
		{"BCAST PREFIX a", "GET b", "MSET ab 1 b 1", invalidate("ab")},
		{"BCAST", "CLIENT TRACKING OFF;CLIENT TRACKING ON", "SET a 1", ""},
		{"", "GET a", "CONFIG SET tracking-table-max-keys 1", ""},
	} {
		withRig(t, func(r *rig) {
			reader, bystander := r.connect(), r.connect()
			bystander.send("CLIENT TRACKING ON;CLIENT TRACKING ON;CLIENT TRACKING OFF;CLIENT TRACKING OFF")
			reader.send("HELLO 3;CLIENT TRACKING ON " + c.mode + ";" + c.reads)
			reader.read()
			bystander.send(c.writes)
			is(r, fmt.Sprint(c), reader.read(), c.want)
			reader.Close()
			is(r, "tracking clients", tracking.Of(r.Engine).Clients(), 0)
		})
	}
}

func TestTheTrackingTableIsKeptWithinItsLimit(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		c.send("HELLO 3;CLIENT TRACKING ON;MGET a b c d e")
		is(r, "invalidations", strings.Count(c.read(), "invalidate"), 3)
		is(r, "keys", tracking.Of(r.Engine).Table.Keys(), 2)
	}, "tracking-table-max-keys 2")
}
