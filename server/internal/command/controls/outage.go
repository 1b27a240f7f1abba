package controls

import (
	"time"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
)

var outageRows = []engine.Command{
	{Name: "outage", Arity: -2, Flags: testFlags, Run: testOutage, Syntax: "[length<milliseconds:int|END>]",
		Summary: "Drops every client and refuses new ones, for so long or until this connection sends END or TEST RESTART."},
	{Name: "restart", Arity: -2, Flags: testFlags, Run: testRestart, Syntax: "[NODATA]",
		Summary: "Restarts on the same port: connections, scripts and changed settings are lost, and with NODATA the data too."},
}

// TEST OUTAGE [milliseconds | END]
func testOutage(c *call) error {
	if c.Args.Flag("END") {
		return steer(c, control.Scope.EndOutage)
	}
	asker := c.Client
	if !c.Args.More() {
		return steer(c, func(s control.Scope) error { return s.Outage(0, asker) })
	}
	d := max(handler.TakeMillis(c), time.Nanosecond)
	return steerAndHangUp(c, func(s control.Scope) error { return s.Outage(d, asker) })
}

// TEST RESTART [NODATA]
func testRestart(c *call) error {
	keepData, asker := !c.Args.Flag("NODATA"), c.Client
	return steerAndHangUp(c, func(s control.Scope) error { return s.Restart(keepData, asker) })
}

// steerAndHangUp is steer for work that drops every client but the one that asked, which goes once it has its reply.
func steerAndHangUp(c *call, work func(control.Scope) error) error {
	e, struck := c.Engine, false
	return ask(c, func(s control.Scope) error {
		struck = s.Strikes(e)
		return work(s)
	}, func(c *call) error {
		if struck {
			c.Client.Quit()
		}
		return c.Reply.OK()
	})
}
