package controls

import (
	"time"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
)

var stateRows = []engine.Command{
	{Name: "clock", Arity: -2, Flags: testFlags, Run: testClock,
		Syntax:  "[change<ADVANCE=milliseconds:int|SET=unix-milliseconds:time|FREEZE|RESUME>]",
		Summary: "Moves, stops or restarts the clock of TTLs, TIME and stream IDs. Alone, tells its time."},
	{Name: "reset", Arity: -2, Flags: testFlags, Run: testReset, Syntax: "[name]",
		Summary: "Makes the server as it started, and releases blocked clients. Connections and snapshots stay."},
	{Name: "snapshot", Arity: 3, Flags: testFlags, Run: testSnapshot, Syntax: "name",
		Summary: "Records the keys, the functions and the clock under a name."},
	{Name: "restore", Arity: 3, Flags: testFlags, Run: testRestore, Syntax: "name",
		Summary: "Goes back to a snapshot, clock included."},
}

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

// TEST RESET [name]
func testReset(c *call) error {
	asker := c.Client
	if c.Args.More() {
		name := c.Args.Text()
		return everywhere(c, func(p *control.Panel) error { return p.ResetTo(name, asker) })
	}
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
