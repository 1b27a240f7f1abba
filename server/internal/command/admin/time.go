package admin

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var timeCommands = engine.Family{Group: "server", Commands: []engine.Command{
	{Name: "time", Arity: 1, Flags: spec.Loading | spec.Stale | spec.Fast, Since: 2_06_00, Run: timeCommand,
		Tips: "nondeterministic_output", Summary: "Gives the server's time, in seconds and microseconds."},
}}

// TIME
func timeCommand(c *call) error {
	now := c.CalendarTime()
	c.Reply.Array(2)
	c.Reply.BulkInt(now.Unix())
	return c.Reply.BulkInt(int64(now.Nanosecond() / 1000))
}
