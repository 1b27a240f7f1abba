package controls

import (
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
)

var showRows = []engine.Command{
	{Name: "show", Arity: -2, Flags: testFlags, Run: testShow, Syntax: "[pattern:pattern]",
		Summary: "Lists keys with their values, for people to read."},
	{Name: "unsupported", Arity: 2, Flags: testFlags, Run: testUnsupported,
		Summary: "Lists the commands that clients have sent and this server lacks."},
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
