package admin

import (
	"fmt"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var lolwutCommands = engine.Family{Group: "server", Commands: []engine.Command{
	{Name: "lolwut", Arity: -1, Flags: spec.ReadOnly | spec.Fast, Since: 5_00_00, Run: lolwut,
		Syntax: "[VERSION=version:int]", Summary: "Gives the server's version."},
}}

// LOLWUT [VERSION version]
func lolwut(c *call) error {
	if c.Args.Option("VERSION", 1) {
		c.Args.Int()
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	return c.Reply.Verbatim("txt", fmt.Appendf(nil, "Redis ver. %s\n", c.Engine.Served.Version()))
}
