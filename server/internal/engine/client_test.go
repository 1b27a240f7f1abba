package engine_test

import (
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/pubsub"
	"github.com/understudy-db/understudy/server/internal/tracking"
)

func TestClientsAreCountedUnlessHidden(t *testing.T) {
	withRig(t, func(r *rig) {
		r.sleep(time.Second)
		a, hidden, b := r.connect(), r.connectAs(engine.Hidden), r.connect()
		is(r, "listed", len(r.Clients()) == 2 && r.Clients()[0] == a.Client && r.Clients()[1] == b.Client, true)
		is(r, "found", r.Client(b.ID) == b.Client && r.Client(hidden.ID) == nil && r.Client(99) == nil, true)
		r.sleep(time.Second)
		a.asks("PING", "+PONG")
		is(r, "times", []time.Duration{a.Created, a.LastActive, b.LastActive}, []time.Duration{time.Second, 2 * time.Second, time.Second})
		for _, c := range []*conn{a, a, hidden} {
			c.Close()
		}
		is(r, "connected now, and ever", []int{r.Stats.Clients, len(r.Clients()), int(r.Stats.Connections)}, []int{1, 1, 2})
		is(r, "aborts", a.aborted, 1)
	})
}

func TestWaysToEndAConnection(t *testing.T) {
	for name, c := range map[string]struct {
		end     func(*rig, *conn)
		want    string
		aborted int
	}{
		"quit":     {func(_ *rig, c *conn) { c.send("QUIT;SET k v") }, "+PONG +OK (closed)", 0},
		"hang up":  {func(_ *rig, c *conn) { c.send("BLPOP q 0;SET k v"); c.Hangup() }, "+PONG (closed)", 0},
		"close":    {func(_ *rig, c *conn) { c.send("BLPOP q 0;SET k v"); c.Close() }, "(closed)", 1},
		"kill":     {func(r *rig, c *conn) { r.Do(c.Kill) }, "(closed)", 1},
		"suicide":  {func(_ *rig, c *conn) { c.send("DIE;SET k v") }, "(closed)", 1},
		"http":     {func(_ *rig, c *conn) { c.send("Host: x;SET k v") }, "(closed)", 1},
		"nonsense": {func(_ *rig, c *conn) { c.send("PING;*x\r;SET k v") }, "+PONG +PONG -ERR Protocol error: invalid multibulk length (closed)", 0},
		"cut":      {func(_ *rig, c *conn) { c.Flags |= engine.Silent | engine.Cut; c.send("PING;SET k v") }, "+PONG (closed)", 0},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				r.define("die", 0, func(c *engine.Call) error { c.Client.Kill(); return c.Reply.OK() })
				victim := r.connect()
				victim.asks("WATCH w", "+OK")
				victim.send("PING")
				wakes := victim.wakes
				c.end(r, victim)
				is(r, "told", victim.wakes > wakes || victim.aborted > 0, true)
				victim.send("SET k v")
				victim.gets(c.want)
				is(r, "aborts", victim.aborted, c.aborted)
				is(r, "left behind", []int{r.Stats.Clients, r.WatchedKeys(), r.Waiters().Len(), victim.Buffered()}, []int{0, 0, 0, 0})
				r.connect().asks("RPUSH q x;LLEN q;EXISTS k", ":1 :1 :0")
			})
		})
	}
}

func TestAProtocolErrorWaitsBehindABlockedCommand(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		c.asks("BLPOP q 0;PING;*x\r", "")
		c.asks("ECHO late", "")
		r.connect().asks("RPUSH q x", ":1")
		c.gets("*2 $1 q $1 x +PONG -ERR Protocol error: invalid multibulk length (closed)")
	})
}

func TestInputThatHasNotRunIsLimited(t *testing.T) {
	echo := "ECHO " + strings.Repeat("x", 50_000)
	for name, c := range map[string]struct{ first, each string }{
		"behind a block":   {"BLPOP q 0", echo + "\n"},
		"in a transaction": {"MULTI", echo + "\n"},
		"unfinished":       {"*2\r\n$4\r\nECHO\r\n$2000000\r", echo},
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				victim := r.connect()
				victim.send(c.first)
				for range 20 {
					victim.Feed([]byte(c.each))
				}
				is(r, "ended within the limit", victim.Ended(), false)
				is(r, "held", (victim.Pending()+victim.Queued().Size())/1000, 1000)
				victim.Feed([]byte(c.each))
				victim.gets("(closed)")
				is(r, "counted", r.Stats.QueryLimitKills, 1)
				is(r, "logged", strings.Contains(r.log.String(), "Closing client id=1"), true)
			}, "client-query-buffer-limit 1mb")
		})
	}
}

func TestRepliesCanBeTurnedOff(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		c.asks("CLIENT REPLY SKIP;INCR n;INCR n", ":2")
		c.asks("CLIENT REPLY SKIP;NOSUCH;CLIENT REPLY SKIP;CLIENT REPLY ON", "+OK")
		c.asks("CLIENT REPLY OFF;INCR n;NOSUCH;BLPOP q 1;INCR n", "")
		r.sleep(time.Second)
		c.asks("RESET;GET n", "+RESET $1 4")
		r.connectAs(engine.Silent).asks("PING;CLIENT REPLY ON;RESET", "")
	})
}

func TestResetForgetsEveryMode(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		c.send("HELLO 3 SETNAME ann;SELECT 2;CLIENT NO-TOUCH ON;CLIENT NO-EVICT ON;CLIENT TRACKING ON;WATCH k;SUBSCRIBE news;MULTI;PING")
		c.read()
		c.Flags |= engine.ReadOnly | engine.Asking
		c.asks("RESET;GET k", "+RESET $-1")
		is(r, "modes", c.Flags, 0)
		is(r, "name", c.Name, "")
		is(r, "the rest", []int{c.DB, c.Queued().Len(), r.WatchedKeys(), pubsub.Of(r.Engine).Clients, tracking.Of(r.Engine).Clients()}, make([]int, 5))
	})
}

func TestAParkedClientKeepsItsOrder(t *testing.T) {
	withRig(t, func(r *rig) {
		r.define("park", 0, func(c *engine.Call) error { c.Client.Park(); return c.Reply.OK() })
		c := r.connect()
		c.asks("PARK;ECHO a;PARK", "+OK")
		c.asks("ECHO b", "")
		is(r, "pending", c.Pending() > 0, true)
		r.Do(func() { c.Resume(); c.Resume() })
		c.gets("$1 a +OK")
		r.Do(c.Resume)
		c.gets("$1 b")
		is(r, "pending", c.Pending(), 0)
	})
}

func TestSession(t *testing.T) {
	withRig(t, func(r *rig) {
		s, c := r.NewSession(2), r.connect()
		var failure error
		r.Durability = durability{sending: func(mayWait bool) error {
			if mayWait {
				return failure
			}
			return nil
		}}
		do := func(text string, tokens, db int, wantErr error) {
			reply, in, err := s.Do(request(text))
			is(r, text, []int{len(reply), in}, []int{tokens, db})
			is(r, text+" gives its error", errors.Is(err, wantErr), true)
		}
		do("SET k v", 1, 2, nil)
		c.asks("SELECT 2;GET k", "+OK $1 v")
		do("SELECT 5", 1, 5, nil)
		is(r, "entered", s.Enter(2, 0), true)
		go func() {
			time.Sleep(time.Second)
			c.send("RPUSH q x")
		}()
		do("BLPOP q 0", 3, 2, nil)
		do("BLPOP q 1", 1, 2, nil)
		failure = errors.New("the disk is full")
		do("PING", 0, 2, failure)
		failure = nil
		do("QUIT", 1, 2, nil)
		do("PING", 0, 2, net.ErrClosed)
		is(r, "entered", s.Enter(2, 0), false)
	})
}

func TestCloseEndsEverything(t *testing.T) {
	withRig(t, func(r *rig) {
		c, finished := r.connect(), false
		c.send("PING;BLPOP q 5")
		r.Do(func() {
			done := r.Done()
			r.After(time.Second, func() { t.Error("a timer outlived the engine") })
			r.Go(func() {
				<-done
				time.Sleep(time.Millisecond)
				finished = true
			})
		})
		start := time.Now()
		r.Close()
		is(r, "waited for the work and no timer", finished && time.Since(start) == time.Millisecond, true)
		c.gets("+PONG (closed)")
		r.connect().asks("PING", "(closed)")
		is(r, "closed", r.Closed() && !r.Do(func() { t.Error("Do ran") }) && !r.After(0, nil).Pending(), true)
		r.sleep(time.Minute)
	})
	withRig(t, func(r *rig) {
		r.Close()
		<-r.Done()
	})
}

func TestTimers(t *testing.T) {
	withRig(t, func(r *rig) {
		var seen notes
		var first, stopped *engine.Timer
		r.Do(func() {
			first = r.After(time.Second, func() { seen.add(r.Clock.Uptime().String()); stopped.Stop() })
			stopped = r.After(2*time.Second, func() { seen.add("stopped") })
			is(r, "pending", first.Pending(), true)
		})
		r.sleep(time.Minute)
		is(r, "ran", seen.take(), "1s")
		is(r, "pending", first.Pending() || stopped.Pending(), false)
		first.Stop()
	})
}

type counting struct{ inits, refreshes int }

var counter = engine.NewLocal[counting]()

func (p *counting) Init(*engine.Engine)    { p.inits++ }
func (p *counting) Refresh(*engine.Engine) { p.refreshes++ }

func TestRefreshForgetsWhatWasGathered(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		is(r, "unused local", counter.Peek(r.Engine), nil)
		part := counter.Of(r.Engine)
		c.asks("SET k v;CLIENT PAUSE 100000;PING", "+OK +OK")
		r.Do(r.Refresh)
		c.gets("+PONG")
		is(r, "local", counter.Of(r.Engine) == part && *part == counting{1, 1}, true)
		is(r, "processed", r.Stats.Processed, 1)
	})
}

func TestConfigureIsAllOrNothing(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		failure := error(engine.Error("ERR cannot listen"))
		r.Relisten = func(*config.Config, []config.Setting) error { return failure }
		c.asks("CONFIG SET hash-max-listpack-entries 7", "-ERR cannot listen")
		is(r, "limit", r.Env.HashMaxListpackEntries, 512)
		failure = nil
		c.asks("CONFIG SET hash-max-listpack-entries 7 loglevel notice", "+OK")
		is(r, "limit", r.Env.HashMaxListpackEntries, 7)
		r.Log.Noticef("now shown")
		is(r, "logged", strings.Contains(r.log.String(), "now shown"), true)
	})
}

func TestUsersGovernConnections(t *testing.T) {
	withRig(t, func(r *rig) {
		const refused = "-" + string(engine.ErrNoAuth)
		admin := r.connect()
		before := acl.CopyUsers(r.Engine)
		admin.asks("ACL SETUSER ann on nopass +@all &a* ~*;ACL SETUSER bob off;ACL SETUSER default >pw;PING", "+OK +OK +OK +PONG")
		unauthenticated, ann, hidden := r.connect(), r.connect(), r.connectAs(engine.Hidden)
		hidden.asks("PING", "+PONG")
		for _, name := range []string{"nobody", "bob"} {
			acl.PresentCertificate(unauthenticated.Client, name)
			unauthenticated.asks("PING", refused)
		}
		is(r, "unknown certificates", r.Stats.UnknownCertificates, 2)
		acl.PresentCertificate(ann.Client, "ann")
		ann.asks("ACL WHOAMI;PSUBSCRIBE a*", "$3 ann *3 $10 psubscribe $2 a* :1")
		admin.asks("ACL SETUSER ann &b*", "+OK")
		ann.gets("")
		admin.asks("ACL SETUSER ann resetchannels &*a*", "+OK")
		ann.gets("(closed)")
		ann = r.connect()
		ann.asks("AUTH ann x", "+OK")
		r.Do(func() { acl.SetUsers(r.Engine, before) })
		ann.gets("(closed)")
		unauthenticated.asks("PING", "+PONG")
	}, "tls-auth-clients-user CN")
}

func TestAccessStamps(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		c.asks("MSET a 1 b 1 c 1;CLIENT NO-TOUCH ON", "+OK +OK")
		r.sleep(100 * time.Second)
		c.asks("GET a;TOUCH b;CLIENT NO-TOUCH OFF;GET c", "$1 1 :1 +OK $1 1")
		r.sleep(5 * time.Second)
		c.asks("EXISTS a;OBJECT IDLETIME a;OBJECT IDLETIME b;OBJECT IDLETIME c", ":1 :105 :5 :5")
		c.asks("CONFIG SET maxmemory-policy allkeys-lrm;GET b;INCR c;OBJECT IDLETIME b;OBJECT IDLETIME c", "+OK $1 1 :2 :5 :0")
	})
	withRig(t, func(r *rig) {
		c := r.connect()
		c.asks("SET k 1;OBJECT FREQ k;GET k;OBJECT FREQ k", "+OK :5 $1 1 :6")
		c.send(strings.Repeat("GET k;", 300))
		c.read()
		c.asks("OBJECT FREQ k", ":255")
		r.sleep(6*time.Minute - time.Millisecond)
		c.asks("OBJECT FREQ k", ":253")
		r.sleep(time.Millisecond)
		c.asks("OBJECT FREQ k;GET k;OBJECT FREQ k", ":252 $1 1 :253")
		r.sleep(10 * time.Hour)
		c.asks("OBJECT FREQ k;CONFIG SET lfu-decay-time 0;OBJECT FREQ k", ":0 +OK :253")
		// From 5 to 5+n takes about 10*n*n/2 reads at the default factor.
		c.send("CONFIG SET lfu-log-factor 10;SET n 1;" + strings.Repeat("GET n;", 2000))
		c.read()
		c.send("OBJECT FREQ n")
		if got := c.read(); got < ":19" || got > ":32" || len(got) != 3 {
			t.Errorf("2000 reads give the frequency %s, want about 25", got)
		}
	}, "maxmemory-policy allkeys-lfu", "lfu-log-factor 0", "lfu-decay-time 2", "seed 1")
}
