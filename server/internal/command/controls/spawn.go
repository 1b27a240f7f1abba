package controls

import (
	"math"

	"github.com/understudy-db/understudy/server/internal/clientinfo"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
)

var spawnRows = []engine.Command{
	{Name: "spawn", Arity: -2, Flags: testFlags, Run: testSpawn, Syntax: "[name]",
		Summary: "Starts a separate server or group, empty or from a snapshot, and tells its first port."},
	{Name: "stop", Arity: -2, Flags: testFlags, Run: testStop, Syntax: "[port:int]",
		Summary: "Ends the spawned server or group on that port, or this one if it was spawned."},
}

// TEST SPAWN [name]
func testSpawn(c *call) error {
	name, secure, port := handler.OptionalText(c, ""), clientinfo.UsesTLS(c.Client), 0
	return ask(c, func(s control.Scope) (err error) {
		port, err = s.Spawn(name, secure)
		return err
	}, func(c *call) error { return c.Reply.Int(port) })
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
	e, cl, host, closing := c.Engine, c.Client, control.Of(c.Engine).Host, c.Engine.Done()
	return handler.OffLock(c, func() error {
		finish, err := host.Stop(port, closing)
		if finish != nil {
			e.Do(func() { whenAnswered(cl, finish) })
		}
		return err
	})
}
