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
	var listing []byte
	return ask(c, func(s control.Scope) (err error) {
		listing, err = s.Show(pattern)
		return err
	}, func(c *call) error { return c.Reply.Verbatim("txt", listing) })
}

// TEST UNSUPPORTED
func testUnsupported(c *call) error {
	var names []string
	return ask(c, func(s control.Scope) error {
		names = s.Unsupported()
		return nil
	}, func(c *call) error { return c.Reply.Texts(names...) })
}
