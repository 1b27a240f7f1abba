package scripting

import (
	"slices"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/glob"
	"github.com/understudy-db/understudy/server/internal/script"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var functionCommands = engine.Family{Group: "scripting", ACL: spec.ACLScripting, Commands: []engine.Command{
	{Name: "fcall", Arity: -3, Flags: runsProgram | spec.MayReplicate, Keys: spec.KeyCount(2, spec.RW|spec.Access|spec.Update), Since: 7_00_00, Run: fcall, Refine: fcallFlags,
		Syntax: "function numkeys:int [key...] [arg...]", Summary: "Runs a library's function atomically."},
	{Name: "fcall_ro", Arity: -3, Flags: runsProgram | spec.ReadOnly, Keys: spec.KeyCount(2, spec.RO|spec.Access), Since: 7_00_00, Run: fcall, Refine: fcallFlags,
		Syntax: "function numkeys:int [key...] [arg...]", Summary: "Runs a function that is flagged no-writes."},
	{Name: "function", Arity: -2, Since: 7_00_00, Summary: "Manages libraries of Lua functions.", Subcommands: []engine.Command{
		{Name: "delete", Arity: 3, Flags: spec.Write | spec.NoScript, Since: 7_00_00, Run: functionDelete,
			Tips: "request_policy:all_shards response_policy:all_succeeded", Syntax: "library-name",
			Summary: "Removes one library."},
		{Name: "dump", Arity: 2, Flags: spec.NoScript, Since: 7_00_00, Run: functionDump,
			Summary: "Gives every library in the form that FUNCTION RESTORE takes."},
		{Name: "flush", Arity: -2, Flags: spec.Write | spec.NoScript, Since: 7_00_00, Run: functionFlush,
			Tips: "request_policy:all_shards response_policy:all_succeeded", Syntax: "[flush-type<ASYNC|SYNC>]",
			Summary: "Removes every library."},
		{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale, Since: 7_00_00, Run: handler.Help,
			Summary: "Lists these subcommands."},
		{Name: "kill", Arity: 2, Flags: spec.NoScript | spec.AllowBusy, Since: 7_00_00, Run: scriptKill,
			Tips: "request_policy:all_shards response_policy:one_succeeded", Summary: "Stops a function that has overrun, unless it has written."},
		{Name: "list", Arity: -2, Flags: spec.NoScript, Since: 7_00_00, Run: functionList,
			Tips: "nondeterministic_output_order", Syntax: "[LIBRARYNAME=library-name-pattern] [WITHCODE]",
			Summary: "Describes the libraries and their functions."},
		{Name: "load", Arity: -3, Flags: spec.Write | spec.DenyOOM | spec.NoScript, Since: 7_00_00, Run: functionLoad,
			Tips: "request_policy:all_shards response_policy:all_succeeded", Syntax: "[REPLACE] function-code",
			Summary: "Adds a library from its source, and gives its name."},
		{Name: "restore", Arity: -3, Flags: spec.Write | spec.DenyOOM | spec.NoScript, Since: 7_00_00, Run: functionRestore,
			Tips: "request_policy:all_shards response_policy:all_succeeded", Syntax: "serialized-value [policy<FLUSH|APPEND|REPLACE>]",
			Summary: "Adds the libraries that FUNCTION DUMP gave."},
		{Name: "stats", Arity: 2, Flags: spec.NoScript | spec.AllowBusy, Since: 7_00_00, Run: functionStats,
			Tips:    "nondeterministic_output request_policy:all_shards response_policy:special",
			Summary: "Shows the function that is running, and counts the libraries."},
	}},
}}

func fcallFlags(c *call) spec.Flags {
	if f := script.Of(c.Engine).Function(c.Args.All()[1]); f != nil {
		return f.Flags.Refine(c.Command.Flags)
	}
	return c.Command.Flags
}

// FCALL function numkeys [key ...] [arg ...]
func fcall(c *call) error {
	runtime := script.Of(c.Engine)
	f := runtime.Function(c.Args.Bytes())
	if f == nil {
		return engine.Error("ERR Function not found")
	}
	keys, args, err := programArguments(c, "ERR Bad number of keys provided")
	if err != nil {
		return err
	}
	return runtime.Call(c, f, keys, args, isReadOnlyForm(c))
}

// FUNCTION DELETE library-name
func functionDelete(c *call) error {
	if !script.Of(c.Engine).DeleteLibrary(c.Args.Text()) {
		return engine.Error("ERR Library not found")
	}
	c.Dirty(1)
	return c.Reply.OK()
}

// FUNCTION FLUSH [ASYNC | SYNC]
func functionFlush(c *call) error {
	if c.Args.Len() > 1 {
		return c.SubcommandError()
	}
	handler.TakeFlushMode(c)
	if c.Args.More() {
		return engine.Error("ERR FUNCTION FLUSH only supports SYNC|ASYNC option")
	}
	if _, err := script.Of(c.Engine).Install(nil, script.Flush); err != nil {
		return err
	}
	c.Dirty(1)
	return c.Reply.OK()
}

// FUNCTION LIST [LIBRARYNAME pattern] [WITHCODE]
func functionList(c *call) error {
	libraries, withCode, filtered := script.Of(c.Engine).Libraries(), false, false
	for c.Args.More() {
		switch {
		case !withCode && c.Args.Flag("WITHCODE"):
			withCode = true
		case !filtered && c.Args.Flag("LIBRARYNAME"):
			if !c.Args.More() {
				return engine.Error("ERR library name argument was not given")
			}
			pattern := c.Args.Bytes()
			libraries = slices.DeleteFunc(libraries, func(l *script.Library) bool { return !glob.MatchFold(pattern, []byte(l.Name)) })
			filtered = true
		default:
			return engine.Errorf("ERR Unknown argument %s", handler.CString(c.Args.Bytes()))
		}
	}
	c.Reply.Array(len(libraries))
	for _, library := range libraries {
		describeLibrary(c, library, withCode)
	}
	return nil
}

func describeLibrary(c *call, library *script.Library, withCode bool) {
	m := handler.BeginFields(c)
	m.Name("library_name").Text(library.Name)
	m.Name("engine").Text("LUA")
	m.Name("functions").Array(len(library.Functions))
	for _, f := range library.Functions {
		function := handler.BeginFields(c)
		function.Name("name").Text(f.Name)
		function.Name("description").BulkOrNull([]byte(f.Description), f.HasDescription)
		handler.ReplySet(c, function.Name("flags").Status, f.Flags.Names())
		function.End()
	}
	if withCode {
		m.Name("library_code").Bulk(library.Source)
	}
	m.End()
}

// FUNCTION LOAD [REPLACE] function-code
func functionLoad(c *call) error {
	policy := script.Create
	for c.Args.Len() > 1 {
		if !c.Args.Flag("REPLACE") {
			return engine.Errorf("ERR Unknown option given: %s", handler.CString(c.Args.Bytes()))
		}
		policy = script.Replace
	}
	added, err := script.Of(c.Engine).Install(c.Args.Rest(), policy)
	if err != nil {
		return err
	}
	c.Dirty(1)
	return c.Reply.Text(added[0].Name)
}

// FUNCTION STATS
func functionStats(c *call) error {
	runtime := script.Of(c.Engine)
	running, err := runtime.Progress()
	if err != nil {
		return err
	}
	m := handler.BeginFields(c)
	if m.Name("running_script"); running == nil {
		c.Reply.Null()
	} else {
		progress := handler.BeginFields(c)
		progress.Name("name").Text(running.Name)
		progress.Name("command").Array(len(running.Request))
		handler.ReplyEach(c, slices.Values(running.Request))
		progress.Name("duration_ms").Int64(running.Elapsed.Milliseconds())
		progress.End()
	}
	libraries, functions := runtime.Libraries(), 0
	for _, library := range libraries {
		functions += len(library.Functions)
	}
	m.Name("engines").Map(1)
	c.Reply.Text("LUA")
	lua := handler.BeginFields(c)
	lua.Name("libraries_count").Int(len(libraries))
	lua.Name("functions_count").Int(functions)
	lua.End()
	return m.End()
}
