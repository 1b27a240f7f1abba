package controls

import (
	"cmp"
	"math"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
)

var spawnRows = []engine.Command{
	{Name: "spawn", Arity: -2, Flags: testFlags, Run: testSpawn, Syntax: "[name]",
		Summary: "Starts a separate server, empty or from a snapshot, and tells its port."},
	{Name: "stop", Arity: -2, Flags: testFlags, Run: testStop, Syntax: "[port:int]",
		Summary: "Ends the spawned server on that port, or this one if it was spawned."},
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
