package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// followEffects notes each unit's commands.
func (r *rig) followEffects() *notes {
	seen := new(notes)
	engine.SetHook(&r.Hooks.Propagate, "test", func(u *engine.Propagation) {
		var words []string
		for word := range strings.FieldsSeq(string(u.Append(nil, new(int)))) {
			if word[0] != '$' && word[0] != '*' {
				words = append(words, word)
			}
		}
		seen.add(strings.Join(words, " "))
	})
	return seen
}

func TestWhoRemovesAnExpiredKey(t *testing.T) {
	follow := func(r *rig) { r.IsReplica = true }
	lazy := func(r *rig) { r.Expiry.SetActive(false) }
	for _, c := range []struct {
		name                    string
		prepare                 func(*rig)
		flags                   engine.ClientFlags
		request, reply, effects string
		expired, actively       int64
	}{
		{"the sweep", func(*rig) {}, 0, "DBSIZE", ":0", "DEL a, DEL b", 2, 2},
		{"a read", lazy, 0, "GET a;DBSIZE", "$-1 :1", "DEL a", 1, 0},
		{"a write", lazy, 0, "INCR a", ":1", "MULTI DEL a INCR a EXEC", 1, 0},
		{"several reads", lazy, 0, "EXISTS a b", ":0", "MULTI DEL a DEL b EXEC", 2, 0},
		{"a replica's reader", follow, 0, "GET a;DBSIZE", "$-1 :2", "", 0, 0},
		{"a replica's writer", follow, 0, "INCR a", ":1", "MULTI DEL a INCR a EXEC", 1, 0},
		{"a replica's primary", follow, engine.MustObey, "INCR a", ":8", "INCR a", 0, 0},
		{"a reader in a pause", func(r *rig) { r.Pauses.Begin("test", engine.PauseWrites, time.Hour) }, 0, "GET a;DBSIZE", "$-1 :2", "", 0, 0},
		{"the sweep after a pause", func(r *rig) { r.Pauses.Begin("test", engine.PauseWrites, time.Second/2) }, 0, "DBSIZE", ":0", "DEL a, DEL b", 2, 2},
		{"the sweep after a refresh", func(r *rig) { lazy(r); r.After(time.Second/2, r.Refresh) }, 0, "DBSIZE", ":0", "DEL a, DEL b", 2, 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				r.connect().asks("SET a 7 PX 10;SET b 7 PX 20", "+OK +OK")
				effects := r.followEffects()
				r.Do(func() { c.prepare(r) })
				r.sleep(time.Second)
				r.connectAs(c.flags).asks(c.request, c.reply)
				is(r, "effects", effects.take(), c.effects)
				is(r, "expired", []int64{r.Stats.Expired, r.Stats.ExpiredActively}, []int64{c.expired, c.actively})
			})
		})
	}
}

func TestUntouchedKeysGoInTheMillisecondAfterTheirDeadline(t *testing.T) {
	withRig(t, func(r *rig) {
		var seen notes
		sweeps := 0
		r.Notifier = func(_ *engine.Call, key []byte, e engine.Event) {
			if strings.HasSuffix(e.Name, "expired") {
				seen.add(string(key) + " " + r.Clock.Uptime().String())
			}
		}
		engine.SetHook(&r.Hooks.Swept, "test", func(_ *engine.Engine, took time.Duration) { sweeps += 1 + int(took) })
		c := r.connect()
		c.send("SET late v PX 900;HSET h f v g v;HPEXPIRE h 300 FIELDS 1 f")
		c.send("SET soon v PX 100;SELECT 5;SET other v PX 600")
		r.sleep(time.Hour)
		c.read()
		is(r, "expiries", seen.take(), "soon 101ms, h 301ms, other 601ms, late 901ms")
		is(r, "sweeps", sweeps, 4)
		is(r, "fields", []int64{r.Stats.ExpiredFields, r.Stats.ExpiredFieldsActively}, []int64{1, 1})
	}, "notify-keyspace-events EA")
}

func TestAnExpiryReachesWaitersAndCaches(t *testing.T) {
	withRig(t, func(r *rig) {
		waiter, cacher := r.connect(), r.connect()
		cacher.send("HELLO 3;CLIENT TRACKING ON NOLOOP;XGROUP CREATE s g 0 MKSTREAM;PEXPIRE s 10;XLEN s")
		cacher.read()
		waiter.asks("XREADGROUP GROUP g c BLOCK 0 STREAMS s >", "")
		r.sleep(time.Second)
		waiter.gets("-NOGROUP No such key 's' or consumer group 'g' in XREADGROUP with GROUP option")
		cacher.gets(">2 $10 invalidate *1 $1 s")
	})
}
