package engine_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

func replyOK(c *engine.Call) error { return c.Reply.OK() }

// Every reason to refuse holds at first, and they are lifted one by one.
func TestRefusalsComeInOrder(t *testing.T) {
	withRig(t, func(r *rig) {
		cmd := r.define("probe", spec.Protected|spec.NoMulti|spec.Write, replyOK)
		c := r.connect()
		refuseAt := func(stage engine.Stage) func() {
			r.SetGate(stage, func(*engine.Call) error { return engine.Errorf("STAGE %d", stage) })
			return func() { r.SetGate(stage, nil) }
		}
		lifts := map[engine.Stage]func(){}
		r.Do(func() {
			for _, stage := range []engine.Stage{engine.StageDisk, engine.StageFault, engine.StageReplicas, engine.StageCluster, engine.StageAccess, engine.StageMemory} {
				lifts[stage] = refuseAt(stage)
			}
			cmd.Arity, c.remote = 2, true
			c.SetUnauthenticated(true)
			c.Flags |= engine.InMulti | engine.Subscribed | engine.Monitoring
			r.Pauses.Begin("test", engine.PauseWrites, time.Hour)
		})
		steps := []struct {
			refusal string
			lift    func()
		}{
			{"-ERR wrong number of arguments for 'probe' command", func() { cmd.Arity = 1 }},
			{"-ERR DEBUG command not allowed. If the enable-debug-command option", func() { c.remote = false }},
			{"-NOAUTH", func() { c.SetUnauthenticated(false) }},
			{"-ERR Command not allowed inside a transaction", c.Discard},
			{"-STAGE 1", lifts[engine.StageFault]},
			{"-STAGE 2", lifts[engine.StageAccess]},
			{"-STAGE 3", lifts[engine.StageCluster]},
			{"-STAGE 4", lifts[engine.StageMemory]},
			{"-STAGE 5", lifts[engine.StageDisk]},
			{"-STAGE 6", lifts[engine.StageReplicas]},
			{"-ERR Can't execute 'probe'", func() { c.Flags &^= engine.Subscribed }},
			{"-ERR Replica can't interact with the keyspace", func() { c.Flags &^= engine.Monitoring }},
		}
		for _, step := range steps {
			c.send("PROBE")
			if got := c.read(); !strings.HasPrefix(got, step.refusal) {
				r.t.Errorf("got %q, want %s", got, step.refusal)
			}
			r.Do(step.lift)
		}
		c.asks("PROBE", "")
		r.Do(func() { r.Pauses.End("test") })
		c.gets("+OK")
		stats := r.Stats.Of(cmd)
		is(r, "calls, refusals and requests", []int64{stats.Calls, stats.Rejected, c.Requests}, []int64{1, 12, 13})
	}, "enable-debug-command local")
}

func TestHooksFollowACommandInOrder(t *testing.T) {
	withRig(t, func(r *rig) {
		var seen notes
		h := &r.Hooks
		engine.SetHook(&h.Connected, "test", func(cl *engine.Client) { seen.add(fmt.Sprint("connected ", cl.ID)) })
		r.Observers.Add(&seen)
		r.Notifier = func(_ *engine.Call, _ []byte, e engine.Event) { seen.add(e.Name) }
		engine.SetHook(&h.Ran, "test", func(c *engine.Call, err error) {
			seen.add(fmt.Sprint("ran ", c.Command.FullName, " ", c.Origin, " ", c.Blocked, " ", err != nil))
		})
		engine.SetHook(&h.Refused, "test", func(c *engine.Call, _ error) { seen.add(fmt.Sprint("refused ", c.Command != nil)) })
		engine.SetHook(&h.Propagate, "test", func(*engine.Propagation) { seen.add("effects") })
		engine.SetHook(&h.UnitEnded, "test", func() { seen.add("unit") })
		r.Durability = durability{
			replying: func(cl *engine.Client) { seen.add(fmt.Sprint("replying ", cl.ID)) },
			sending:  func(mayWait bool) error { seen.add(fmt.Sprint("sending ", mayWait)); return nil },
		}
		engine.SetHook(&h.Cleared, "test", func(cl *engine.Client) { seen.add(fmt.Sprint("cleared ", cl.ID)) })
		engine.SetHook(&h.Reconfigured, "test", func() { seen.add("reconfigured") })
		engine.SetHook(&h.Closing, "test", func() { seen.add("closing") })
		a, b := r.connect(), r.connect()
		is(r, "hooks", seen.take(), "connected 1, connected 2")
		const sent = "unit, replying 1, sending false"
		for _, step := range [][2]string{
			{"SET k v", "new, changed k, set, ran set 0 false false, effects, " + sent},
			{"GET none", "keymiss, ran get 0 false false, " + sent},
			{"INCR k", "ran incr 0 false true, " + sent},
			{"GET", "refused true, " + sent},
			{"NOSUCH", "refused false, " + sent},
			{"MULTI;DEL k;EXEC", "ran multi 0 false false, unit, unit, changed k, del, ran del 1 false false, ran exec 0 false false, effects, " + sent},
			{"SELECT 3;FLUSHDB", "ran select 0 false false, unit, flushed 3, ran flushdb 0 false false, effects, " + sent},
			{"FLUSHALL", "flushed -1, ran flushall 0 false false, effects, " + sent},
			{"SWAPDB 1 2", "swapped 1 2, ran swapdb 0 false false, effects, " + sent},
			{"CONFIG SET hz 20", "reconfigured, ran config|set 0 false false, " + sent},
			{"RESET", "cleared 1, ran reset 0 false false, " + sent},
			{"BLPOP q 0", "ran blpop 0 true false, unit"},
		} {
			a.send(step[0])
			a.read()
			is(r, step[0], seen.take(), step[1])
		}
		b.send("RPUSH q x")
		is(r, "serving", seen.take(), "new, changed q, rpush, ran rpush 0 false false, effects, unit, "+
			"changed q, lpop, del, ran blpop 4 false false, effects, unit, replying 1, replying 2")
		r.Do(func() { r.System(0).Load(r.Data.Snapshot(), false) })
		is(r, "loading", seen.take(), "loaded, unit")
		r.Do(func() {})
		a.Close()
		r.Close()
		r.Close()
		is(r, "the end", seen.take(), "unit, cleared 1, closing, cleared 2")
	}, "notify-keyspace-events EAnm")
}

func TestAHookMayChangeItsList(t *testing.T) {
	withRig(t, func(r *rig) {
		var seen notes
		h := &r.Hooks.UnitEnded
		engine.SetHook(h, "a", func() { seen.add("old a") })
		engine.SetHook(h, "b", func() { seen.add("b"); engine.UnsetHook(h, "b"); engine.UnsetHook(h, "missing") })
		engine.SetHook(h, "c", func() { seen.add("c") })
		engine.SetHook(h, "a", func() { seen.add("a") })
		r.Do(func() {})
		r.Do(func() {})
		is(r, "calls", seen.take(), "b, c, a, c, a")
	})
}

func TestTheEndOfATurnMaySetClientsGoing(t *testing.T) {
	withRig(t, func(r *rig) {
		c := r.connect()
		c.asks("BLPOP q 0;PING", "")
		engine.SetHook(&r.Hooks.TurnEnding, "test", func() { c.Unblock(nil) })
		r.Do(func() {})
		c.gets("*-1 +PONG")
	})
}

func TestAFailedCommandLeavesOnlyItsError(t *testing.T) {
	withRig(t, func(r *rig) {
		var failure error
		r.define("probe", 0, func(c *engine.Call) error {
			_ = c.Reply.Array(2)
			return failure
		})
		c := r.connect()
		for err, want := range map[error]string{
			errors.New("plain"):                           "-ERR plain",
			engine.Error("CODE text"):                     "-CODE text",
			fmt.Errorf("outer: %w", engine.Error("IN x")): "-IN x",
		} {
			failure = err
			c.asks("PING;PROBE;PING", "+PONG "+want+" +PONG")
		}
	})
}

func TestSecretsAreNotShown(t *testing.T) {
	withRig(t, func(r *rig) {
		var shown string
		engine.SetHook(&r.Hooks.Ran, "test", func(c *engine.Call, _ error) { shown = spelled(c.Shown()) })
		engine.SetHook(&r.Hooks.Refused, "test", func(c *engine.Call, _ error) { shown = spelled(c.Shown()) })
		r.define("probe", engine.Secret, func(c *engine.Call) error {
			if c.Args.Flag("HIDE") {
				c.Redact(2)
			}
			if c.Args.Flag("FAIL") {
				return engine.ErrSyntax
			}
			return c.Reply.OK()
		})
		c := r.connect()
		for _, step := range [][2]string{
			{"PROBE hide a b", "PROBE hide (redacted) b"},
			{"PROBE fail a", "PROBE (redacted) (redacted)"},
			{"PROBE a b", "PROBE a b"},
			{"PROBE hide fail b", "PROBE hide (redacted) b"},
			{"CONFIG SET requirepass", "CONFIG SET (redacted)"},
			{"GET a b", "GET a b"},
			{"NOSUCH a", "NOSUCH a"},
		} {
			c.send(step[0])
			is(r, step[0], shown, step[1])
		}
	})
}

func TestNamesAreFoundInAnyCaseAndOnlyExactly(t *testing.T) {
	withRig(t, func(r *rig) {
		for id, cmd := range r.Commands.All {
			if cmd.ID != id || r.Commands.Find(strings.ToUpper(cmd.FullName)) != cmd {
				r.t.Fatalf("%s is not found", cmd.FullName)
			}
			if cmd.Parent != nil {
				continue
			}
			others := []string{cmd.Name + "\x00", cmd.Name + " ", cmd.Name[:len(cmd.Name)-1]}
			for i := range len(cmd.Name) {
				for bit := range 8 {
					other := []byte(cmd.Name)
					other[i] ^= 1 << bit
					others = append(others, string(other))
				}
			}
			for _, other := range others {
				roomy := append([]byte(other), "trailing"...)[:len(other)]
				for _, name := range [][]byte{roomy, roomy[:len(other):len(other)]} {
					if same := strings.EqualFold(other, cmd.Name); (r.Served.Lookup(name) == cmd) != (same && r.Served.Serves(cmd)) {
						r.t.Fatalf("%q is mistaken about %s", other, cmd.Name)
					}
				}
			}
		}
		for pair := range 128 * 128 {
			a, b := string(rune(pair/128)), string(rune(pair%128))
			if engine.EqualFold(a, b) != strings.EqualFold(a, b) {
				r.t.Fatalf("EqualFold(%q, %q)", a, b)
			}
		}
	})
}

func TestAliases(t *testing.T) {
	withRig(t, func(r *rig) {
		c, find := r.connect(), r.Commands.Find
		r.Served.Alias("GET", nil)
		r.Served.Alias("Fetch", find("get"))
		r.Served.Alias("config", nil)
		c.asks("FETCH k;GET", "$-1 -ERR unknown command 'GET'")
		c.asks("CONFIG", "-ERR unknown command 'CONFIG'")
		r.Reconfigure()
		c.asks("GET k", "-ERR unknown command 'GET', with args beginning with: 'k'")
		for name, want := range map[string]bool{"get": false, "set": false, "config": true, "config|get": true} {
			is(r, name+" removed", r.Served.Removed(find(name)), want)
		}
	})
}

func TestArgumentsAreReadToTheirLimits(t *testing.T) {
	withRig(t, func(r *rig) {
		var read func(*engine.Args) int64
		r.define("probe", 0, func(c *engine.Call) error {
			n := read(&c.Args)
			if err := c.Args.Done(); err != nil {
				return err
			}
			return c.Reply.Int64(n)
		})
		c := r.connect()
		check := func(f func(*engine.Args) int64, answers map[string]string) {
			read = f
			for args, want := range answers {
				c.asks("PROBE "+args, want)
			}
		}
		const outside, syntax = "-ERR value is out of range, value must between -2 and 5", "-ERR syntax error"
		check(func(a *engine.Args) int64 { return int64(a.IntIn(-2, 5, "")) }, map[string]string{
			"-2": ":-2", "5": ":5", "-3": outside, "6": outside, "x": "-" + string(engine.ErrNotInteger), "": syntax, "1 2": syntax,
		})
		check(func(a *engine.Args) int64 { return int64(a.Count()) }, map[string]string{"0": ":0", "-1": "-" + string(engine.ErrNotPositive)})
		check(func(a *engine.Args) int64 { return int64(len(a.Take(a.Int()))) }, map[string]string{
			"0": ":0", "2 a b": ":2", "3 a b": syntax, "-1": syntax, "1 a b": syntax,
		})
		check(func(a *engine.Args) int64 {
			if a.Option("TWO", 2) {
				return int64(len(a.Rest()))
			}
			return -int64(len(a.Rest()))
		}, map[string]string{"two a b": ":2", "two a": ":-2", "twos a b": ":-3", "": ":0"})
		const negative, tooLong = "-ERR timeout is negative", "-ERR timeout is out of range"
		check(func(a *engine.Args) int64 { return int64(a.Seconds()) }, map[string]string{
			"0": ":0", "2": ":2000", "0.25": ":250", "2147483647": ":2147483647000", "-1": negative, "1e30": tooLong,
			"9223372036854775807": tooLong, "x": "-ERR timeout is not a float or out of range",
		})
		longest := 1<<63 - 1 - r.Clock.Time().UnixMilli()
		check(func(a *engine.Args) int64 { return int64(a.Millis()) }, map[string]string{
			"0": ":0", "-1": negative, fmt.Sprint(longest): fmt.Sprint(":", longest), fmt.Sprint(longest + 1): tooLong,
		})
	})
}

func TestErrorsQuoteOnlySoMuch(t *testing.T) {
	withRig(t, func(r *rig) {
		c, x := r.connect(), func(n int) string { return strings.Repeat("x", n) }
		c.asks(x(200)+" "+x(200)+" y", "-ERR unknown command '"+x(128)+"', with args beginning with: '"+x(128)+"'")
		c.asks("x "+x(125)+" y", "-ERR unknown command 'x', with args beginning with: '"+x(125)+"'")
		c.asks("x "+x(124)+" yz", "-ERR unknown command 'x', with args beginning with: '"+x(124)+"' 'y'")
		c.asks("CONFIG "+x(200), "-ERR unknown subcommand '"+x(128)+"'. Try CONFIG HELP.")
	})
	withRig(t, func(r *rig) {
		x := strings.Repeat("x", 128)
		r.connect().asks("CONFIG "+x+"y", "-ERR Unknown subcommand or wrong number of arguments for '"+x+"'. Try CONFIG HELP.")
	}, "redis-version 6.2")
}

func TestApplyRunsAtOnceAndPassesNoGate(t *testing.T) {
	withRig(t, func(r *rig) {
		r.Do(func() {
			r.SetGate(engine.StageReplicas, func(*engine.Call) error { return engine.Error("READONLY") })
			cl := r.NewClient(nil, engine.Hidden)
			is(r, "SET", cl.Apply(request("SET k v")), nil)
			is(r, "INCR", cl.Apply(request("INCR k")), error(engine.ErrNotInteger))
			is(r, "GET fails", cl.Apply(request("GET")) != nil, true)
			is(r, "BLPOP", cl.Apply(request("BLPOP q 0")), nil)
			is(r, "blocked", cl.Blocked(), false)
			is(r, "kept replies", cl.Buffered(), 0)
			is(r, "local", cl.Local(), true)
		})
	})
}

func TestNestedCallsShareTheInstantAndScriptsKeepTheirDatabase(t *testing.T) {
	withRig(t, func(r *rig) {
		r.define("nest", 0, func(c *engine.Call) error {
			time.Sleep(time.Second)
			n := c.Nested(engine.Origin(c.Args.Int()), c.Reply)
			is(r, "time", []int64{n.Now, n.Time().UnixMicro()}, []int64{c.Now, c.Time().UnixMicro()})
			is(r, "parent", n.Parent == c, true)
			return errors.Join(n.Resolve(c.Args.Rest()), n.Run())
		})
		c := r.connect()
		c.asks(fmt.Sprint("NEST ", engine.InScript, " SELECT 4"), "+OK")
		is(r, "database", c.DB, 0)
		c.asks(fmt.Sprint("NEST ", engine.InExec, " SELECT 4;SET k v;NEST ", engine.InScript, " GET k"), "+OK +OK $1 v")
		is(r, "database", c.DB, 4)
	})
}
