package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

func TestWatchAgainstModel(t *testing.T) {
	type key struct{ db, name int }
	withRig(t, func(r *rig) {
		random := rand.New(rand.NewPCG(1, 1))
		writer, exists := r.connect(), map[key]bool{}
		var conns [5]*conn
		var watches [5]map[key]bool
		var stale [5]bool
		for i := range conns {
			conns[i], watches[i] = r.connect(), map[key]bool{}
		}
		change := func(k key, now bool) {
			for i := range conns {
				if watches[i][k] && (exists[k] || now) {
					stale[i], watches[i] = true, map[key]bool{}
				}
			}
			exists[k] = now
		}
		for step := range 4000 {
			i, k := random.IntN(len(conns)), key{random.IntN(2), random.IntN(4)}
			in := func(format string) string { return fmt.Sprintf("SELECT %d;"+format, k.db, k.name) }
			switch op := random.IntN(20); {
			case op < 10:
				if conns[i].asks(in("WATCH %d"), "+OK +OK"); !stale[i] {
					watches[i][k] = true
				}
			case op < 12:
				writer.send(in("SET %d v"))
				change(k, true)
			case op < 14:
				writer.send(in("DEL %d"))
				change(k, false)
			case op < 15:
				writer.send(in("FLUSHDB;GET %d"))
				for name := range 4 {
					change(key{k.db, name}, false)
				}
			case op < 16:
				writer.send("SWAPDB 0 1")
				for name := range 4 {
					first, second := exists[key{0, name}], exists[key{1, name}]
					change(key{0, name}, second)
					change(key{1, name}, first)
				}
			default:
				conns[i].asks("MULTI;EXEC", map[bool]string{true: "+OK *-1", false: "+OK *0"}[stale[i]])
				stale[i], watches[i] = false, map[key]bool{}
			}
			watched := map[key]bool{}
			for i, c := range conns {
				if n, changed := c.Watching(); n != len(watches[i]) || changed != stale[i] {
					r.t.Fatalf("step %d: client %d watches %d keys, stale %v; want %d, %v", step, i, n, changed, len(watches[i]), stale[i])
				}
				for k := range watches[i] {
					watched[k] = true
				}
			}
			is(r, "watched keys", r.WatchedKeys(), len(watched))
		}
	})
}

func TestOnlyAnExpiryAfterWatchIsAChange(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"SET k v PX 1500", "PING", "*-1"},
		{"SET k v PX 1500", "GET k", "*-1"},
		{"SET k v PX 500", "PING", "*0"},
		{"SET k v PX 500", "GET k", "*0"},
		{"SET k v PX 500", "FLUSHALL", "*0"},
		{"SET k v PX 500", "GET k;SET k v;DEL k", "*-1"},
		{"SET k v PX 500", "SET k v", "*-1"},
		{"SELECT 1;SET k v PX 500", "SWAPDB 0 1", "*0"},
		{"SELECT 1;SET k v PX 500", "SWAPDB 0 1;SELECT 0;GET k", "*0"},
	} {
		withRig(t, func(r *rig) {
			watcher, other := r.connect(), r.connect()
			r.Expiry.SetActive(false)
			other.send(c.before)
			r.sleep(time.Second)
			watcher.asks("WATCH k", "+OK")
			r.sleep(time.Second)
			other.send(c.after)
			watcher.send("MULTI;EXEC")
			is(r, c.before+", then "+c.after, watcher.read(), "+OK "+c.want)
		})
	}
}

func TestRefusalsSpoilATransaction(t *testing.T) {
	withRig(t, func(r *rig) {
		const aborted = "-EXECABORT Transaction discarded because of"
		c := r.connect()
		c.asks("NOSUCH;MULTI;INCR n;LLEN n;INCR n;EXEC", "-ERR unknown command 'NOSUCH' +OK +QUEUED +QUEUED +QUEUED *3 :1 -"+string(engine.ErrWrongType)+" :2")
		c.asks("MULTI;NOSUCH;INCR n;EXEC;MULTI;EXEC", "+OK -ERR unknown command 'NOSUCH' +QUEUED "+aborted+" previous errors. +OK *0")
		for refusal, want := range map[error]string{
			engine.Error("ERR no"):          aborted + ": no",
			engine.Error("OOM no"):          aborted + ": OOM no",
			engine.Redirection("MOVED 1 x"): "-MOVED 1 x",
		} {
			c.asks("WATCH n;MULTI;INCR n", "+OK +OK +QUEUED")
			r.SetGate(engine.StageCluster, func(*engine.Call) error { return refusal })
			c.asks("EXEC", want)
			r.SetGate(engine.StageCluster, nil)
			c.asks("GET n", "$1 2")
			is(r, "watched keys", r.WatchedKeys(), 0)
		}
	})
}

func TestQueuedCommandsMeetOnlyTheAccessGateAgain(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		c.asks("MULTI;INCR n;GET n;DECR n", "+OK +QUEUED +QUEUED +QUEUED")
		for stage, name := range map[engine.Stage]string{engine.StageAccess: "get", engine.StageMemory: "decr"} {
			r.SetGate(stage, func(c *engine.Call) error {
				if c.Command.Name == name {
					return engine.Error("NO " + name)
				}
				return nil
			})
		}
		c.asks("EXEC", "*3 :1 -NO get :0")
	})
}

func TestExecHasTheFlagsOfItsQueue(t *testing.T) {
	withRig(t, func(r *rig) {
		var flags spec.Flags
		r.SetGate(engine.StageDisk, func(c *engine.Call) error {
			flags = c.Flags() & (spec.Write | spec.ReadOnly | spec.DenyOOM | spec.MayReplicate | spec.Loading | spec.Stale)
			return nil
		})
		c := r.connect()
		for queue, want := range map[string]spec.Flags{
			"":                 spec.Loading | spec.Stale,
			"TIME;GET k":       spec.ReadOnly,
			"SET k v;GET k":    spec.Write | spec.DenyOOM | spec.ReadOnly,
			"DEL k;TIME":       spec.Write,
			"PUBLISH c m;TIME": spec.MayReplicate | spec.Loading | spec.Stale,
		} {
			c.send("MULTI;" + queue + ";EXEC")
			is(r, queue, flags, want)
		}
	})
}

func TestEffects(t *testing.T) {
	withRig(t, func(r *rig) {
		var seen notes
		var author *engine.Client
		inAOF, inReplicas := -1, -1
		selected := map[engine.Target]*int{engine.ToAOF: &inAOF, engine.ToReplicas: &inReplicas}
		engine.SetHook(&r.Hooks.Propagate, "test", func(u *engine.Propagation) {
			author = u.Author
			for _, to := range []engine.Target{engine.ToAOF, engine.ToReplicas} {
				var words []string
				for word := range strings.FieldsSeq(string(u.For(to).Append(nil, selected[to]))) {
					if word[0] != '$' {
						words = append(words, word)
					}
				}
				seen.add(strings.Join(words, " "))
			}
		})
		r.define("probe", spec.Write, func(c *engine.Call) error {
			c.Dirty(1)
			for c.Args.More() {
				switch word := c.Args.Text(); word {
				case "none":
					c.PreventPropagation()
				case "before":
					c.AlsoPropagate([]byte("BEFORE")).All(request("a b"))
				case "as":
					c.Propagate("AS").Text("t").Bytes([]byte("b")).Int(-1 << 63).Double(0.1)
				default:
					c.Withhold = map[string]engine.Target{"log": engine.ToReplicas, "replicas": engine.ToAOF}[word]
					c.Propagate(word)
					c.Withhold = 0
				}
			}
			return c.Reply.OK()
		})
		c := r.connect()
		both := func(effects string) string { return effects + ", " + effects }
		for _, step := range [][2]string{
			{"PROBE", both("*2 SELECT 0 *1 PROBE")},
			{"PROBE none;GET k;DEL k;LPOP k", ""},
			{"PROBE as", both("*5 AS t b -9223372036854775808 0.1")},
			{"PROBE before", both("*1 MULTI *3 BEFORE a b *2 PROBE before *1 EXEC")},
			{"MULTI;GET k;SET k v;EXEC", both("*3 SET k v")},
			{"MULTI;SELECT 1;INCR n;SELECT 2;INCR n;EXEC", both("*2 SELECT 1 *1 MULTI *2 INCR n *2 SELECT 2 *2 INCR n *1 EXEC")},
			{"PROBE log", "*1 log, "},
			{"PROBE replicas all log", "*1 MULTI *1 all *1 log *1 EXEC, *1 MULTI *1 replicas *1 all *1 EXEC"},
		} {
			c.send(step[0])
			is(r, step[0], seen.take(), step[1])
			is(r, "author", author == c.Client, true)
		}
		c.send("SET k v PX 10")
		seen.take()
		r.sleep(time.Second)
		c.read()
		is(r, "expiry", seen.take(), both("*2 DEL k"))
		is(r, "the server is the author", author != nil && author != c.Client, true)
	})
}

func TestChangesAreCountedAndAnnounced(t *testing.T) {
	withRig(t, func(r *rig) {
		var seen notes
		r.Notifier = func(_ *engine.Call, key []byte, e engine.Event) { seen.add(e.Name + " " + string(key)) }
		c := r.connect()
		for _, step := range []struct {
			request, events string
			changes         int64
		}{
			{"SADD s a b c", "new s, sadd s", 3},
			{"SADD s a", "", 0},
			{"SUNIONSTORE t s", "new t, sunionstore t", 1},
			{"SUNIONSTORE t s", "overwritten t, sunionstore t", 1},
			{"ZUNIONSTORE t 1 s", "overwritten t, type_changed t, zunionstore t", 1},
			{"ZUNIONSTORE t 1 none", "del t", 1},
			{"ZUNIONSTORE t 1 none", "", 0},
			{"SREM s a b c", "srem s, del s", 3},
			{"MSET a 1 b 2;SELECT 1;SET a 1", "new a, set a, new b, set b, new a, set a", 3},
			{"EXPIRE a 100", "expire a", 1},
			{"FLUSHDB", "", 1},
		} {
			before := r.Stats.Changes
			c.send(step.request)
			is(r, step.request, seen.take(), step.events)
			is(r, step.request+" changes", r.Stats.Changes-before, step.changes)
		}
	}, "notify-keyspace-events EAnoc")
}
