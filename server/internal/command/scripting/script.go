package scripting

import (
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/script"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// runsProgram is what EVAL, FCALL and their variants have in common.
const runsProgram = spec.NoScript | spec.Stale | spec.SkipMonitor | spec.NoMandatoryKeys | engine.Long

var scriptCommands = engine.Family{Group: "scripting", ACL: spec.ACLScripting, Commands: []engine.Command{
	{Name: "eval", Arity: -3, Flags: runsProgram | spec.MayReplicate, Keys: spec.KeyCount(2, spec.RW|spec.Access|spec.Update), Since: 2_06_00, Run: eval, Refine: evalFlags,
		Syntax: "script numkeys:int [key...] [arg...]", Summary: "Runs a Lua script atomically."},
	{Name: "eval_ro", Arity: -3, Flags: runsProgram | spec.ReadOnly, Keys: spec.KeyCount(2, spec.RO|spec.Access), Since: 7_00_00, Run: eval, Refine: evalFlags,
		Syntax: "script numkeys:int [key...] [arg...]", Summary: "Runs a Lua script that may not write."},
	{Name: "evalsha", Arity: -3, Flags: runsProgram | spec.MayReplicate, Keys: spec.KeyCount(2, spec.RW|spec.Access|spec.Update), Since: 2_06_00, Run: evalsha, Refine: evalshaFlags,
		Syntax: "sha1 numkeys:int [key...] [arg...]", Summary: "Runs a cached script, named by its SHA-1."},
	{Name: "evalsha_ro", Arity: -3, Flags: runsProgram | spec.ReadOnly, Keys: spec.KeyCount(2, spec.RO|spec.Access), Since: 7_00_00, Run: evalsha, Refine: evalshaFlags,
		Syntax: "sha1 numkeys:int [key...] [arg...]", Summary: "Runs a cached script that may not write."},
	{Name: "script", Arity: -2, Since: 2_06_00, Summary: "Manages the cache of Lua scripts.", Subcommands: []engine.Command{
		{Name: "debug", Arity: 3, Flags: spec.NoScript, Since: 3_02_00, Run: scriptDebug,
			Syntax: "mode<YES|SYNC|NO>", Summary: "Accepts only NO, since there is no Lua debugger."},
		{Name: "exists", Arity: -3, Flags: spec.NoScript, Since: 2_06_00, Run: scriptExists,
			Tips: "request_policy:all_shards response_policy:agg_logical_and", Syntax: "sha1...",
			Summary: "Tells which of the scripts are cached."},
		{Name: "flush", Arity: -2, Flags: spec.NoScript, Since: 2_06_00, Run: scriptFlush,
			Tips: "request_policy:all_nodes response_policy:all_succeeded", Syntax: "[flush-type<ASYNC|SYNC>@6.2]",
			Summary: "Empties the cache."},
		{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale, Since: 5_00_00, Run: handler.Help,
			Summary: "Lists these subcommands."},
		{Name: "kill", Arity: 2, Flags: spec.NoScript | spec.AllowBusy, Since: 2_06_00, Run: scriptKill,
			Tips: "request_policy:all_shards response_policy:one_succeeded", Summary: "Stops a script that has overrun, unless it has written."},
		{Name: "load", Arity: 3, Flags: spec.NoScript | spec.Stale, Since: 2_06_00, Run: scriptLoad,
			Tips: "request_policy:all_nodes response_policy:all_succeeded", Syntax: "script",
			Summary: "Compiles and caches a script, and gives its SHA-1."},
	}},
}}

const errNoScript engine.Error = "NOSCRIPT No matching script. Please use EVAL."

// programArguments splits "numkeys [key ...] [arg ...]".
func programArguments(c *call, notInteger engine.Error) (keys, args [][]byte, err error) {
	switch count := c.Args.Int64Or(notInteger); {
	case c.Args.Err() != nil:
		return nil, nil, c.Args.Err()
	case count > int64(c.Args.Len()):
		return nil, nil, engine.Error("ERR Number of keys can't be greater than number of args")
	case count < 0:
		return nil, nil, engine.Error("ERR Number of keys can't be negative")
	default:
		return c.Args.Take(int(count)), c.Args.Rest(), nil
	}
}

// isReadOnlyForm reports whether the command is one of the _RO variants.
func isReadOnlyForm(c *call) bool { return c.Command.Flags&spec.ReadOnly != 0 }

func evalFlags(c *call) spec.Flags { return script.FlagsOf(c.Args.All()[1]).Refine(c.Command.Flags) }

func evalshaFlags(c *call) spec.Flags {
	if s := script.Of(c.Engine).Find(c.Args.All()[1]); s != nil {
		return s.Flags.Refine(c.Command.Flags)
	}
	return c.Command.Flags
}

// EVAL script numkeys [key ...] [arg ...]
func eval(c *call) error {
	runtime, body := script.Of(c.Engine), c.Args.Bytes()
	keys, args, err := programArguments(c, engine.ErrNotInteger)
	if err != nil {
		return err
	}
	s, err := runtime.Load(body, true)
	if err != nil {
		return err
	}
	return runtime.Eval(c, s, keys, args, isReadOnlyForm(c))
}

// EVALSHA sha1 numkeys [key ...] [arg ...]
func evalsha(c *call) error {
	runtime, digest := script.Of(c.Engine), c.Args.Bytes()
	if len(digest) != script.DigestLen {
		return errNoScript
	}
	keys, args, err := programArguments(c, engine.ErrNotInteger)
	if err != nil {
		return err
	}
	s := runtime.Find(digest)
	if s == nil {
		return errNoScript
	}
	return runtime.Eval(c, s, keys, args, isReadOnlyForm(c))
}

// SCRIPT DEBUG YES | SYNC | NO
func scriptDebug(c *call) error {
	switch {
	case c.Origin&engine.InExec != 0:
		return engine.Error("ERR SCRIPT DEBUG must be called outside a pipeline")
	case c.Args.Flag("NO"):
		return c.Reply.OK()
	case c.Args.Flag("YES"), c.Args.Flag("SYNC"):
		return engine.Error("ERR this server has no Lua debugger")
	}
	return engine.Error("ERR Use SCRIPT DEBUG YES/SYNC/NO")
}

// SCRIPT EXISTS sha1 [sha1 ...]
func scriptExists(c *call) error {
	c.Reply.Array(c.Args.Len())
	for _, digest := range c.Args.Rest() {
		c.Reply.Flag(script.Of(c.Engine).Find(digest) != nil)
	}
	return nil
}

// SCRIPT FLUSH [ASYNC | SYNC]
func scriptFlush(c *call) error {
	handler.TakeFlushMode(c)
	if c.Args.More() {
		return engine.Error("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	}
	script.Of(c.Engine).FlushScripts()
	return c.Reply.OK()
}

// SCRIPT KILL and FUNCTION KILL
func scriptKill(c *call) error {
	return handler.ReplyOK(c, script.Of(c.Engine).Kill(c.Command.Parent.Name == "function"))
}

// SCRIPT LOAD script
func scriptLoad(c *call) error {
	s, err := script.Of(c.Engine).Load(c.Args.Bytes(), false)
	if err != nil {
		return err
	}
	return c.Reply.Text(s.Name)
}
