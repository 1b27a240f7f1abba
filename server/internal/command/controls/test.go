package controls

import (
	"cmp"
	"math"
	"time"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/command/topology"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const testFlags = spec.Admin | spec.NoScript | spec.NoMulti | spec.Loading | spec.Stale | spec.Protected | engine.Own | engine.External

var testCommands = engine.Family{Group: "test", Setup: control.FollowShuffle, Commands: []engine.Command{
	{Name: "test", Arity: -2, Flags: engine.Own, Summary: "Steers the server for a test.", Subcommands: []engine.Command{
		{Name: "clock", Arity: -2, Flags: testFlags, Run: testClock,
			Syntax:  "[change<ADVANCE=milliseconds:int|SET=unix-milliseconds:time|FREEZE|RESUME>]",
			Summary: "Moves, stops or restarts the clock of TTLs, TIME and stream IDs. Alone, tells its time."},
		{Name: "reset", Arity: 2, Flags: testFlags, Run: testReset,
			Summary: "Makes the server as it started, and releases blocked clients. Connections and snapshots stay."},
		{Name: "snapshot", Arity: 3, Flags: testFlags, Run: testSnapshot, Syntax: "name",
			Summary: "Records the keys, the functions and the clock under a name."},
		{Name: "restore", Arity: 3, Flags: testFlags, Run: testRestore, Syntax: "name",
			Summary: "Goes back to a snapshot, clock included."},
		{Name: "spawn", Arity: -2, Flags: testFlags, Run: testSpawn, Syntax: "[name]",
			Summary: "Starts a separate server, empty or from a snapshot, and tells its port."},
		{Name: "stop", Arity: -2, Flags: testFlags, Run: testStop, Syntax: "[port:int]",
			Summary: "Ends the spawned server on that port, or this one if it was spawned."},
		{Name: "fault", Arity: -3, Flags: testFlags, Run: testFault,
			Syntax: "action<ERROR=text|DELAY=milliseconds:int|HANG|DROP|DROP-REPLY|CLEAR> [COMMAND=name] [KEY=key-pattern:pattern] " +
				"[CLIENT=name-pattern:pattern] [COUNT=times:int] [RATE=share:float]",
			Summary: "Fails matching commands. DROP hangs up before one runs, and DROP-REPLY after. CLEAR ends all faults."},
		{Name: "outage", Arity: -2, Flags: testFlags, Run: testOutage, Syntax: "[length<milliseconds:int|END>]",
			Summary: "Drops every client and refuses new ones, for so long or until this connection sends END or TEST RESTART."},
		{Name: "restart", Arity: -2, Flags: testFlags, Run: testRestart, Syntax: "[NODATA]",
			Summary: "Restarts on the same port: connections, scripts and changed settings are lost, and with NODATA the data too."},
		{Name: "await", Arity: -5, Flags: testFlags, Run: testAwait,
			Syntax:  "state<BLOCKED=key-name|SUBSCRIBED=channel> clients:int [timeout-milliseconds:int]",
			Summary: "Waits until at least so many clients, or for 0 none, are blocked on a key or subscribed to a channel."},
		{Name: "log", Arity: -2, Flags: testFlags, Run: testLog, Syntax: "[action<on(ON [limit:int])|OFF|CLEAR>]",
			Summary: "Records the commands that clients send, refused ones too. Alone, gives them, oldest first."},
		{Name: "show", Arity: -2, Flags: testFlags, Run: testShow, Syntax: "[pattern:pattern]",
			Summary: "Lists keys with their values, for people to read."},
		{Name: "unsupported", Arity: 2, Flags: testFlags, Run: testUnsupported,
			Summary: "Lists the commands that clients have sent and this server lacks."},
		{Name: "cluster", Arity: -4, Flags: testFlags, Run: topology.InCluster(topology.TestCluster),
			Syntax:  "action<MOVE=move(slot:int to-port:int [halfway(HALFWAY [key-name...])])|FAILOVER=failover/port:int|STOP=stop/port:int|START=start/port:int>",
			Summary: "Moves a slot to a node's shard, or with HALFWAY only the given keys; fails a node's shard over; stops or starts a node."},
		{Name: "replication", Arity: 3, Flags: testFlags, Run: topology.TestReplication, Syntax: "action<HOLD|RELEASE>",
			Summary: "Causes stale reads: until released, a replica applies no writes, and a primary sends none."},
		{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale | engine.Own, Run: handler.Help, Summary: "Lists these subcommands."},
	}},
}}

// everywhere applies a control to this server, or to its whole group, once the arguments have proved sound.
func everywhere(c *call, apply func(*control.Panel) error) error {
	if err := c.Args.Done(); err != nil {
		return err
	}
	e := c.Engine
	if control.Of(e).Group != nil {
		return handler.OffLock(c, func() error { return control.Everywhere(e, apply) })
	}
	return handler.ReplyOK(c, apply(control.Of(e)))
}

// TEST CLOCK [ADVANCE milliseconds | SET unix-milliseconds | FREEZE | RESUME]
func testClock(c *call) error {
	switch {
	case !c.Args.More():
		return c.Reply.Int64(c.Now)
	case c.Args.Flag("ADVANCE"):
		d := handler.TakeMillis(c)
		return everywhere(c, func(p *control.Panel) error { return p.Advance(d) })
	case c.Args.Flag("SET"):
		t := time.UnixMilli(c.Args.Int64())
		return everywhere(c, func(p *control.Panel) error { return p.SetTime(t) })
	case c.Args.Flag("FREEZE"):
		return everywhere(c, (*control.Panel).Freeze)
	case c.Args.Flag("RESUME"):
		return everywhere(c, (*control.Panel).Resume)
	}
	return c.SubcommandError()
}

// TEST RESET
func testReset(c *call) error {
	asker := c.Client
	return everywhere(c, func(p *control.Panel) error { return p.Reset(asker) })
}

// TEST SNAPSHOT name
func testSnapshot(c *call) error {
	name := c.Args.Text()
	return everywhere(c, func(p *control.Panel) error { return p.Snapshot(name) })
}

// TEST RESTORE name
func testRestore(c *call) error {
	name, asker := c.Args.Text(), c.Client
	return everywhere(c, func(p *control.Panel) error { return p.Restore(name, asker) })
}

// TEST SPAWN [name]
func testSpawn(c *call) error {
	p := control.Of(c.Engine)
	seed, err := p.Seed(handler.OptionalText(c, ""))
	if err := cmp.Or(c.Args.Done(), err); err != nil {
		return err
	}
	if seed.Config.Port == 0 {
		return engine.Error("ERR this server has no plain TCP port, so one that it spawned could not be reached")
	}
	port, err := p.Host.Spawn(seed)
	if err != nil {
		return err
	}
	return c.Reply.Int(port)
}

// TEST STOP [port]
func testStop(c *call) error {
	port := 0
	if c.Args.More() {
		port = c.Args.IntIn(1, math.MaxUint16, "ERR Invalid port")
	}
	if err := c.Args.Done(); err != nil {
		return err
	}
	stopped, err := control.Of(c.Engine).Host.Stop(port)
	if err != nil || port == 0 || port == c.Config.Port {
		return handler.ReplyOK(c, err)
	}
	done := c.Engine.Done()
	return handler.OffLock(c, func() error {
		select {
		case <-stopped:
		case <-done:
		}
		return nil
	})
}

// TEST FAULT CLEAR, or TEST FAULT action [COMMAND name] [KEY pattern] [CLIENT pattern] [COUNT times] [RATE share]
func testFault(c *call) error {
	a, faults := &c.Args, &control.Of(c.Engine).Faults
	if a.Len() == 1 && a.Flag("CLEAR") {
		faults.Clear()
		return c.Reply.OK()
	}
	var f control.Fault
	act := func(action control.Action) {
		if f.Action != 0 {
			a.Fail(engine.Error("ERR a fault has one action"))
		}
		f.Action = action
	}
	for a.More() {
		switch {
		case a.Flag("ERROR"):
			act(control.Fail)
			f.Error = a.Text()
		case a.Flag("DELAY"):
			act(control.Delay)
			f.Delay = handler.TakeMillis(c)
		case a.Flag("HANG"):
			act(control.Hang)
		case a.Flag("DROP"):
			act(control.Drop)
		case a.Flag("DROP-REPLY"):
			act(control.DropReply)
		case f.Command == "" && a.Flag("COMMAND"):
			f.Command = a.Text()
		case f.Key == "" && a.Flag("KEY"):
			f.Key = a.Text()
		case f.Client == "" && a.Flag("CLIENT"):
			f.Client = a.Text()
		case a.Flag("COUNT"):
			f.Count = a.IntIn(1, math.MaxInt, "ERR COUNT must be a positive integer")
		case a.Flag("RATE"):
			if f.Rate = a.Float(); f.Rate <= 0 || f.Rate > 1 {
				a.Fail(engine.Error("ERR RATE must be above 0, and at most 1"))
			}
		default:
			return c.SubcommandError()
		}
	}
	if f.Action == 0 {
		a.Fail(engine.Error("ERR a fault needs an action: ERROR, DELAY, HANG, DROP or DROP-REPLY"))
	}
	if err := a.Err(); err != nil {
		return err
	}
	return handler.ReplyOK(c, faults.Add(f))
}

// TEST OUTAGE [milliseconds | END]
func testOutage(c *call) error {
	p := control.Of(c.Engine)
	if c.Args.Len() == 1 && c.Args.Flag("END") {
		return handler.ReplyOK(c, p.EndOutage())
	}
	var d time.Duration
	if c.Args.More() {
		d = max(handler.TakeMillis(c), time.Nanosecond)
	}
	if err := c.Args.Done(); err != nil {
		return err
	}
	return handler.ReplyOK(c, p.Outage(d, c.Client))
}

// TEST RESTART [NODATA]
func testRestart(c *call) error {
	keepData := !c.Args.Flag("NODATA")
	if err := c.Args.Done(); err != nil {
		return err
	}
	return handler.ReplyOK(c, control.Of(c.Engine).Restart(keepData, c.Client))
}

// TEST AWAIT BLOCKED key clients [timeout], or TEST AWAIT SUBSCRIBED channel clients [timeout]
func testAwait(c *call) error {
	condition, timeout := control.Condition{Subscribed: c.Args.Flag("SUBSCRIBED")}, 5*time.Second
	if !condition.Subscribed && !c.Args.Flag("BLOCKED") {
		return c.SubcommandError()
	}
	if condition.Name, condition.Clients = c.Args.Text(), c.Args.Count(); c.Args.More() {
		timeout = handler.TakeMillis(c)
	}
	if err := c.Args.Done(); err != nil {
		return err
	}
	p, cl := control.Of(c.Engine), c.Client
	count, met := p.Count(condition)
	if met {
		return c.Reply.Int(count)
	}
	p.Await(condition, timeout, cl, func(n int, err error) {
		count = n
		cl.Unblock(err)
	})
	return c.Suspend(0, func(c *call) error { return c.Reply.Int(count) })
}

// TEST LOG [ON [limit] | OFF | CLEAR]
func testLog(c *call) error {
	log, limit := &control.Of(c.Engine).Log, control.DefaultLogLimit
	switch {
	case !c.Args.More():
		return replyLog(c, log.Entries())
	case c.Args.Len() == 1 && c.Args.Flag("CLEAR"):
		log.Clear()
		return c.Reply.OK()
	case c.Args.Flag("OFF"):
		limit = 0
	case !c.Args.Flag("ON"):
		return c.SubcommandError()
	case c.Args.More():
		limit = c.Args.IntIn(1, control.MaxLogLimit, "")
	}
	if err := c.Args.Done(); err != nil {
		return err
	}
	log.Record(limit)
	return c.Reply.OK()
}

func replyLog(c *call, entries []control.Entry) error {
	c.Reply.Array(len(entries))
	for _, entry := range entries {
		m := handler.BeginFields(c)
		m.Name("args").Texts(entry.Args...)
		m.Name("error").BulkOrNull([]byte(entry.Error), entry.Error != "")
		m.Name("client").Int64(entry.Client)
		m.Name("name").Text(entry.Name)
		m.Name("db").Int(entry.DB)
		m.Name("script").Flag(entry.Script)
		m.End()
	}
	return nil
}

// TEST SHOW [pattern]
func testShow(c *call) error {
	pattern := handler.OptionalText(c, "*")
	if err := c.Args.Done(); err != nil {
		return err
	}
	return c.Reply.Verbatim("txt", control.Of(c.Engine).Show(pattern))
}

// TEST UNSUPPORTED
func testUnsupported(c *call) error { return c.Reply.Texts(control.Of(c.Engine).Host.Unsupported()...) }
