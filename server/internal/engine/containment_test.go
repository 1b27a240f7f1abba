package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
)

func TestAPanicInAHandlerFailsOnlyItsCommandAndVoidsItsUnit(t *testing.T) {
	withRig(t, func(r *rig) {
		var reports, units int
		r.OnPanic = func(report string) {
			reports += strings.Count(report, "panic in probe: planned")
			panic("again")
		}
		engine.SetHook(&r.Hooks.Propagate, "test", func(*engine.Propagation) { units++ })
		r.define("probe", 0, func(c *engine.Call) error { _ = c.Reply.Array(9); panic("planned") })
		c := r.connect()
		c.asks("MULTI;INCR n;PROBE;INCR n;EXEC", "+OK +QUEUED +QUEUED +QUEUED *3 :1 -ERR internal error in 'probe'; see the server log :2")
		is(r, "reports and units", []int{reports, units}, []int{1, 0})
		c.asks("INCR n", ":3")
		is(r, "units", units, 1)
		is(r, "logged", strings.Contains(r.log.String(), "planned"), true)
		r.damage = true
	})
}

func TestAPanicElsewhereEndsEveryConnection(t *testing.T) {
	for name, provoke := range map[string]func(r *rig, c *conn, fail func()){
		"gate": func(r *rig, c *conn, fail func()) {
			r.SetGate(engine.StageDisk, func(*engine.Call) error { fail(); return nil })
			c.send("PING;PING")
		},
		"hook after a write": func(r *rig, c *conn, fail func()) {
			engine.SetHook(&r.Hooks.Ran, "test", func(*engine.Call, error) { fail() })
			c.send("SET k v")
		},
		"hook after an occupant": func(r *rig, c *conn, fail func()) {
			r.define("nap", engine.Long, func(c *engine.Call) error { return c.Reply.Flag(c.Sleep(time.Second)) })
			engine.SetHook(&r.Hooks.Ran, "test", func(*engine.Call, error) { fail() })
			c.send("NAP")
		},
		"replying": func(r *rig, c *conn, fail func()) {
			r.Durability = durability{replying: func(*engine.Client) { fail() }}
			c.send("PING")
		},
		"sending": func(r *rig, c *conn, fail func()) {
			r.Durability = durability{sending: func(bool) error { fail(); return nil }}
			c.asks("PING", "+PONG")
		},
		"timer":      func(r *rig, _ *conn, fail func()) { r.Do(func() { r.After(time.Second, fail) }) },
		"background": func(r *rig, _ *conn, fail func()) { r.Go(fail) },
		"Do":         func(r *rig, _ *conn, fail func()) { is(r, "Do succeeded", r.Do(fail), false) },
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				var seen notes
				engine.SetHook(&r.Hooks.Propagate, "test", func(u *engine.Propagation) { seen.add(oneLine(string(u.Append(nil, new(int))))) })
				c, waiter, internal, failed := r.connect(), r.connect(), r.NewClient(nil, engine.Hidden), false
				waiter.send("BLPOP q 0")
				provoke(r, c, func() {
					if !failed {
						failed = true
						panic("planned")
					}
				})
				r.sleep(time.Minute)
				c.gets("(closed)")
				waiter.gets("(closed)")
				is(r, "aborted, but for the server's own", c.aborted > 0 && waiter.aborted > 0 && !internal.Ended(), true)
				is(r, "clients", r.Stats.Clients, 0)
				r.connect().asks("RPUSH q x;LLEN q", ":1 :1")
				is(r, "effects", seen.take(), "*3 $5 RPUSH $1 q $1 x")
				r.damage = true
			})
		})
	}
}
