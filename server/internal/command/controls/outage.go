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
