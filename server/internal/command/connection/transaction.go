package connection

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var transactionCommands = engine.Family{Group: "transactions", ACL: spec.ACLTransaction, Commands: []engine.Command{
	{Name: "multi", Arity: 1, Flags: spec.NoScript | spec.Loading | spec.Stale | spec.Fast | spec.AllowBusy | engine.Immediate, Since: 1_02_00, Run: multi,
		Summary: "Begins queueing commands for EXEC."},
	{Name: "exec", Arity: 1, Flags: spec.NoScript | spec.Loading | spec.Stale | spec.SkipSlowlog | engine.Immediate | engine.Commits, Since: 1_02_00, Run: exec, Refine: engine.ExecFlags,
		Summary: "Runs the queued commands as one atomic step."},
	{Name: "discard", Arity: 1, Flags: spec.NoScript | spec.Loading | spec.Stale | spec.Fast | spec.AllowBusy | engine.Immediate, Since: 2_00_00, Run: discard,
		Summary: "Drops the queued commands."},
	{Name: "watch", Arity: -2, Flags: spec.NoScript | spec.Loading | spec.Stale | spec.Fast | spec.AllowBusy | engine.Immediate, Keys: spec.KeyRange(1, -1, spec.RO), Since: 2_02_00, Run: watch,
		Syntax: "key...", Summary: "Makes the next EXEC fail if any of these keys changes."},
	{Name: "unwatch", Arity: 1, Flags: spec.NoScript | spec.Loading | spec.Stale | spec.Fast | spec.AllowBusy, Since: 2_02_00, Run: unwatch,
		Summary: "Stops watching every key."},
}}

// MULTI
func multi(c *call) error {
	if c.Client.Flags&engine.InMulti != 0 {
		return engine.Error("ERR MULTI calls can not be nested")
	}
	c.Client.Flags |= engine.InMulti
	return c.Reply.OK()
}

// EXEC
func exec(c *call) error {
	if c.Client.Flags&engine.InMulti == 0 {
		return engine.Error("ERR EXEC without MULTI")
	}
	return c.Exec()
}

// DISCARD
func discard(c *call) error {
	if c.Client.Flags&engine.InMulti == 0 {
		return engine.Error("ERR DISCARD without MULTI")
	}
	c.Client.Discard()
	return c.Reply.OK()
}

// WATCH key [key ...]
func watch(c *call) error {
	if c.Client.Flags&engine.InMulti != 0 {
		return engine.Error("ERR WATCH inside MULTI is not allowed")
	}
	for _, key := range c.Args.Rest() {
		c.Watch(key)
	}
	return c.Reply.OK()
}

// UNWATCH
func unwatch(c *call) error {
	c.Client.Unwatch()
	return c.Reply.OK()
}
