package handler

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// ServedCommands lists the commands that clients can reach and that keep accepts.
func ServedCommands(e *engine.Engine, keep func(*engine.Command) bool) []*engine.Command {
	var served []*engine.Command
	for _, cmd := range e.Commands.All {
		if keep(cmd) && IsServed(e, cmd) {
			served = append(served, cmd)
		}
	}
	return served
}

// CommandFor returns the row that a request would run, whatever its arity, or nil.
func CommandFor(c *call, args [][]byte) *engine.Command {
	if cmd := c.Engine.Served.Lookup(args[0]).For(args); cmd != nil && c.Engine.Served.Serves(cmd) {
		return cmd
	}
	return nil
}

// ReplyCommandNames replies with the names of the served commands that keep accepts.
func ReplyCommandNames(c *call, keep func(*engine.Command) bool) error {
	commands := ServedCommands(c.Engine, keep)
	c.Reply.Array(len(commands))
	for _, cmd := range commands {
		c.Reply.Text(cmd.FullName)
	}
	return nil
}

// Administrative are the flags of most commands that look at or steer the server itself.
const Administrative = spec.Admin | spec.NoScript | spec.Loading | spec.Stale

// TipAllNodes is the tips of a command that a cluster client should send to every node.
const TipAllNodes = "request_policy:all_nodes response_policy:all_succeeded"

// ErrPayloadSeal refuses a payload that DUMP or FUNCTION DUMP cannot have made.
const ErrPayloadSeal engine.Error = "ERR DUMP payload version or checksum are wrong"

// SavingFlags are the flags of the commands that write out all the data.
const SavingFlags = spec.Admin | spec.NoScript | spec.NoAsyncLoading | engine.External

// IsServed reports whether clients can reach a command by some name.
func IsServed(e *engine.Engine, cmd *engine.Command) bool {
	return e.Served.Serves(cmd) && !e.Served.Removed(cmd) && (cmd.Parent == nil || e.Served.Serves(cmd.Parent))
}
