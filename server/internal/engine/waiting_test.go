package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/blocking"
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/array"
	"github.com/understudy-db/understudy/datatypes/list"
	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

func TestTimeoutsEndOnTheDot(t *testing.T) {
	withRig(t, func(r *rig) {
		slow, quick, never := r.connect(), r.connect(), r.connect()
		slow.asks("BLPOP a b 2;PING", "")
		r.sleep(time.Second / 2)
		quick.asks("BLPOP a 0.5", "")
		never.asks("BLPOP a 0", "")
		is(r, "keys", slices.Collect(slow.BlockedKeys), []blocking.Key{{Name: "a"}, {Name: "b"}})
		for _, step := range []struct {
			c    *conn
			wait time.Duration
			want string
		}{{quick, time.Second / 2, "*-1"}, {slow, time.Second, "*-1 +PONG"}} {
			r.sleep(step.wait - 1)
			step.c.gets("")
			r.sleep(1)
			step.c.gets(step.want)
			is(r, "last active", step.c.LastActive, r.Clock.Uptime())
		}
		r.sleep(time.Hour)
		r.connect().asks("RPUSH a x", ":1")
		never.gets("*2 $1 a $1 x")
		is(r, "last active", never.LastActive, r.Clock.Uptime())
		is(r, "calls of BLPOP", r.Stats.Of(r.Commands.Find("blpop")).Calls, 3)
	})
}

func TestWhatRunsAWaiterAgain(t *testing.T) {
	for _, c := range []struct {
		wait         engine.Wait
		first, later string
		retries      int
	}{
		{engine.Wait{Type: list.Type}, "", "RPUSH k x", 1},
		{engine.Wait{Type: list.Type}, "", "SET k x;DEL k;RPUSH other x;SELECT 1;RPUSH k x", 0},
		{engine.Wait{Type: list.Type}, "", "MULTI;RPUSH k x;DEL k;EXEC", 0},
		{engine.Wait{Type: list.Type}, "RPUSH k x", "RPUSH k x;LPOP k", 0},
		{engine.Wait{Type: list.Type}, "RPUSH l x", "RENAME l k", 1},
		{engine.Wait{Type: list.Type}, "RPUSH l 1", "SORT l STORE k", 1},
		{engine.Wait{Type: list.Type}, "SELECT 1;RPUSH k x", "SWAPDB 1 2;SWAPDB 2 0", 1},
		{engine.Wait{Type: stream.Type}, "XADD k 1 a b", "XADD k 2 a b;XADD k 3 a b", 2},
		{engine.Wait{Type: stream.Type}, "XADD k 1 a b", "DEL k", 0},
		{engine.Wait{Type: stream.Type, AnyChange: true}, "XADD k 1 a b", "DEL k", 1},
		{engine.Wait{Type: stream.Type, AnyChange: true}, "XADD k 1 a b", "FLUSHALL", 1},
		{engine.Wait{Type: stream.Type, AnyChange: true}, "XADD k 1 a b;ZADD z 1 a", "ZUNIONSTORE k 1 z", 1},
		{engine.Wait{Type: stream.Type}, "XADD k 1 a b;XGROUP CREATE k g 0", "XREADGROUP GROUP g c CLAIM 9 STREAMS k >", 0},
		{engine.Wait{Type: stream.Type, Ripens: true}, "XADD k 1 a b;XGROUP CREATE k g 0", "XREADGROUP GROUP g c CLAIM 9 STREAMS k >", 1},
		{engine.Wait{Type: stream.Type, Ripens: true, RipensIn: 9}, "XADD k 1 a b;XGROUP CREATE k g 0", "XREADGROUP GROUP g c CLAIM 9 STREAMS k >", 0},
	} {
		withRig(t, func(r *rig) {
			retries, wait := 0, engine.Wait{}
			r.define("probe", 0, func(call *engine.Call) error {
				if call.Origin&engine.Retry != 0 && call.Args.Flag("COUNTED") {
					retries++
				}
				wait.Keys = request("k")
				return call.Block(wait)
			})
			other := r.connect()
			other.send(c.first)
			// One that has come and gone leaves no trace, and one that cannot be served hides nobody.
			gone := r.connect()
			wait = engine.Wait{AnyChange: true}
			gone.send("PROBE")
			gone.Close()
			wait = engine.Wait{Type: array.Type}
			r.connect().send("PROBE")
			wait = c.wait
			r.connect().asks("PROBE counted", "")
			other.send(c.later)
			is(r, fmt.Sprintf("%+v", c), retries, c.retries)
		})
	}
}

func TestRetryInKeepsThePlaceAndTheTimeout(t *testing.T) {
	withRig(t, func(r *rig) {
		var seen notes
		r.define("probe", 0, func(c *engine.Call) error {
			seen.add(r.Clock.Uptime().String())
			return c.Block(engine.Wait{Keys: request("k"), Type: datatypes.String, Timeout: c.Args.Millis(), RetryIn: 400})
		})
		c := r.connect()
		c.asks("SET k v;PROBE 1200", "+OK")
		r.sleep(1200*time.Millisecond - 1)
		c.gets("")
		r.sleep(1)
		c.gets("*-1")
		is(r, "runs", seen.take(), "0s, 400ms, 800ms")
		c.asks("PROBE 0", "")
		r.sleep(time.Second)
		c.gets("")
		is(r, "runs", seen.take(), "1.2s, 1.6s, 2s")
	})
}

func TestUnblocking(t *testing.T) {
	withRig(t, func(r *rig) {
		var failure error
		cmd := r.define("probe", 0, func(c *engine.Call) error {
			return c.Suspend(c.Args.Millis(), func(c *engine.Call) error {
				_ = c.Reply.Status("finished " + spelled(c.Args.Rest()))
				return failure
			})
		})
		c := r.connect()
		unblock := func(err error, was bool, want string) {
			t.Helper()
			r.Do(func() { is(r, "was blocked", c.Unblock(err), was) })
			c.gets(want)
		}
		unblock(nil, false, "")
		c.asks("PROBE 0;PROBE 00;PROBE 0;PROBE 5;PING", "")
		r.Do(c.Resume)
		unblock(nil, true, "+finished 0")
		unblock(engine.Error("UNBLOCKED now"), true, "-UNBLOCKED now")
		failure = engine.ErrSyntax
		unblock(nil, true, "-ERR syntax error")
		failure = nil
		r.sleep(5 * time.Millisecond)
		c.gets("+finished 5 +PONG")
		is(r, "calls and failures", []int64{r.Stats.Of(cmd).Calls, r.Stats.Of(cmd).Failed}, []int64{4, 2})
		c.Flags |= engine.Silent | engine.Cut
		c.asks("PROBE 0", "")
		unblock(nil, true, "(closed)")
		r.connectAs(engine.MustObey).asks("BLPOP k 0", "*-1")
	})
}

func TestAWaiterMeetsTheGatesAgainButNoPause(t *testing.T) {
	withRig(t, func(r *rig) {
		refused, postponed, pusher := r.connect(), r.connect(), r.connectAs(engine.Hidden)
		refused.send("BLPOP q 0")
		postponed.send("BLPOP q 0")
		r.Do(func() {
			r.Pauses.Begin(engine.ClientPause, engine.PauseAll, time.Hour)
			r.SetGate(engine.StageCluster, func(c *engine.Call) error {
				if c.Client == refused.Client {
					return engine.Error("MOVED")
				}
				return nil
			})
		})
		pusher.asks("RPUSH q x", ":1")
		refused.gets("-MOVED")
		postponed.gets("*2 $1 q $1 x")
	})
}

func TestPauses(t *testing.T) {
	withRig(t, func(r *rig) {
		reader, writer, gone := r.connect(), r.connect(), r.connect()
		r.define("own", engine.Own|spec.Write, replyOK)
		r.sleep(time.Minute)
		r.Do(func() {
			r.Pauses.Begin("a", engine.PauseWrites, 3*time.Second)
			r.Pauses.Begin("a", engine.PauseWrites, time.Second)
		})
		writer.asks("GET k;SET k v;GET k", "$-1")
		gone.asks("PUBLISH c m", "")
		reader.asks("MULTI;GET k;EXEC", "+OK +QUEUED *1 $-1")
		is(r, "postponed", r.Postponed(), 2)
		gone.Close()
		is(r, "postponed", r.Postponed() == 1 && writer.Postponed() && writer.LastCommand.Name == "set", true)
		r.Do(func() {
			r.Pauses.Begin("b", engine.PauseAll, time.Second)
			r.Pauses.Begin("b", engine.PauseWrites, 2*time.Second)
		})
		reader.asks("OWN;PING", "+OK")
		r.connectAs(engine.Replica).asks("PING", "+PONG")
		r.connectAs(engine.Hidden).asks("PING;QUIT", "") // it passes only CLIENT PAUSE
		r.sleep(2*time.Second - 1)
		reader.gets("")
		r.sleep(1)
		reader.gets("+PONG")
		is(r, "paused", r.Pauses.Mode() == engine.PauseWrites && r.Pauses.Has("a") && !r.Pauses.Has("b") && r.Postponed() == 1, true)
		r.sleep(time.Second - 1)
		writer.gets("")
		r.sleep(1)
		writer.gets("+OK $1 v")
		is(r, "resumed", !writer.Postponed() && writer.LastActive == r.Clock.Uptime() && r.Postponed() == 0, true)

		// The timer of a pause that has ended does not end the next.
		r.Do(func() {
			r.Pauses.Begin("a", engine.PauseAll, time.Second)
			r.Pauses.End("a")
			r.Pauses.Begin("a", engine.PauseAll, 1<<63-1)
		})
		r.sleep(time.Hour)
		reader.asks("PING", "")
	})
}

// defineSpin adds SPIN, which runs as a script would until STOP, and returns how often it has yielded.
func (r *rig) defineSpin() *int {
	stop, yields := false, new(int)
	r.define("spin", engine.Long, func(c *engine.Call) error {
		for stop = false; !stop; *yields++ {
			if !c.Yield("BUSY spinning") {
				return engine.Error("ERR closing")
			}
		}
		return c.Reply.OK()
	})
	r.define("stop", spec.AllowBusy, func(c *engine.Call) error {
		stop = true
		r.Script.Killed()
		return c.Reply.OK()
	})
	return yields
}

func TestALongCommandOccupiesTheEngine(t *testing.T) {
	for _, c := range [][3]string{{"ECHO a;SPIN;ECHO b", "$1 a +OK $1 b"}, {"MULTI;SPIN;PING;EXEC", "+OK +QUEUED +QUEUED *2 +OK +PONG"}} {
		withRig(t, func(r *rig) {
			r.defineSpin()
			spinner, other, leaver := r.connect(), r.connect(), r.connect()
			r.sleep(time.Hour) // the threshold counts from the command's start, not the server's
			spinner.send(c[0])
			done := false
			go r.Do(func() { done = true })
			other.asks("PING", "")
			r.sleep(time.Second - time.Millisecond)
			other.gets("")
			r.Inspect(func(inScript bool) { is(r, "inScript and not yet busy", inScript && r.Script.Busy() == nil, true) })
			r.sleep(time.Millisecond)
			other.gets("-BUSY spinning")
			is(r, "logged once", strings.Count(r.log.String(), "has run for 1000 ms"), 1)
			leaver.Hangup()
			leaver.gets("(closed)")
			replies := spinner.read()
			is(r, "Do has run", done, false)
			other.asks("STOP;PING", "+OK +PONG")
			is(r, "the occupant's replies", strings.TrimSpace(replies+" "+spinner.read()), c[1])
			is(r, "Do has run", done, true)
			r.Inspect(func(inScript bool) { is(r, "inScript or busy", inScript || r.Script.Busy() != nil, false) })
		}, "busy-reply-threshold 1000")
	}
}

func TestRequestsBehindAnOccupantRunThoughTheirClientHasGone(t *testing.T) {
	withRig(t, func(r *rig) {
		r.define("nap", engine.Long, func(c *engine.Call) error { return c.Reply.Flag(c.Sleep(time.Second)) })
		napper, closed, hungUp, waiter := r.connect(), r.connect(), r.connect(), r.connect()
		waiter.send("BLPOP q 0;INCR n")
		napper.asks("NAP", "")
		closed.send("INCR n;BLPOP q 0;INCR n")
		closed.Close()
		hungUp.send("INCR n")
		hungUp.Hangup()
		waiter.Hangup()
		waiter.gets("(closed)")
		r.sleep(time.Second)
		napper.gets(":1")
		hungUp.gets(":2 (closed)")
		napper.asks("RPUSH q x;GET n", ":1 $1 2")
		is(r, "clients", r.Stats.Clients, 1)
	})
}

func TestAFeederLendsItsGoroutine(t *testing.T) {
	withRig(t, func(r *rig) {
		r.define("nap", engine.Long, func(c *engine.Call) error {
			for range c.Args.Int() {
				c.Sleep(time.Second)
			}
			return c.Reply.OK()
		})
		c, reliefs := r.connect(), 0
		for _, step := range []struct {
			requests, want string
			reliefs        int
		}{{"PING\n", "+PONG", 0}, {"NAP 0\nPING\n", "+OK +PONG", 0}, {"PING\nNAP 2\nPING\n", "+PONG +OK +PONG", 1}, {"NAP 0\n", "+OK", 0}} {
			reliefs = 0
			is(r, "relieved", c.FeedFromLoop([]byte(step.requests), func() { reliefs++ }), step.reliefs > 0)
			is(r, "reliefs", reliefs, step.reliefs)
			c.gets(step.want)
		}
		c.asks("NAP 0", "+OK")
	})
}

func TestClosingStopsAnOccupant(t *testing.T) {
	withRig(t, func(r *rig) {
		yields := r.defineSpin()
		r.connect().send("SPIN")
		r.sleep(time.Minute)
		r.connect().asks("PING", "")
		go func() { is(r, "Do ran", r.Do(func() {}), false) }()
		r.Close()
		is(r, "yielded", *yields > 1000, true)
		r.damage = true
	}, "busy-reply-threshold 0")
	withRig(t, func(r *rig) {
		open, start := true, time.Now()
		r.define("nap", engine.Long, func(c *engine.Call) error { open = c.Sleep(time.Hour); return c.Reply.OK() })
		r.connect().asks("NAP", "")
		r.Close()
		is(r, "woken at once", !open && time.Since(start) == 0, true)
	})
}
