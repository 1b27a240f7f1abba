package admin

import (
	"bytes"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/glob"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var commandCommands = engine.Family{Group: "server", ACL: spec.ACLConnection, Commands: []engine.Command{
	{Name: "command", Arity: -1, Flags: spec.Sentinel | spec.Loading | spec.Stale, ACL: spec.ACLConnection, Since: 2_08_13, Run: commandInfo,
		Tips: "nondeterministic_output_order", Summary: "Describes every command.", Subcommands: []engine.Command{
			{Name: "count", Arity: 2, Flags: spec.Loading | spec.Stale | spec.Sentinel, Since: 2_08_13, Run: commandCount,
				Summary: "Counts the commands."},
			{Name: "docs", Arity: -2, Flags: spec.Loading | spec.Stale | spec.Sentinel, Since: 7_00_00, Run: commandDocs,
				Tips: "nondeterministic_output_order", Syntax: "[command-name...]", Summary: "Gives the summary and syntax of commands."},
			{Name: "getkeys", Arity: -3, Flags: spec.Loading | spec.Stale | spec.Sentinel, Since: 2_08_13, Run: commandGetkeys,
				Syntax: "command [arg...]", Summary: "Finds the keys in a request."},
			{Name: "getkeysandflags", Arity: -3, Flags: spec.Loading | spec.Stale | spec.Sentinel, Since: 7_00_00, Run: commandGetkeysandflags,
				Syntax: "command [arg...]", Summary: "Finds the keys in a request, and what it does with each."},
			{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale | spec.Sentinel, Since: 5_00_00, Run: handler.Help,
				Summary: "Lists these subcommands."},
			{Name: "info", Arity: -2, Flags: spec.Loading | spec.Stale | spec.Sentinel, Since: 2_08_13, Run: commandInfo,
				Tips: "nondeterministic_output_order", Syntax: "[command-name...]", Summary: "Gives the arity, flags and key positions of commands."},
			{Name: "list", Arity: -2, Flags: spec.Loading | spec.Stale | spec.Sentinel, Since: 7_00_00, Run: commandList,
				Tips: "nondeterministic_output_order", Syntax: "[FILTERBY=filterby<MODULE=module-name|ACLCAT=category|PATTERN=pattern:pattern>]",
				Summary: "Lists the names of commands."},
		}},
}}

func subcommandsOf(c *call, parent *engine.Command) []*engine.Command {
	return handler.ServedCommands(c.Engine, func(cmd *engine.Command) bool { return cmd.Parent == parent })
}

// namedCommands takes names such as "config|get", with nil for an unknown one. No names means every command.
func namedCommands(c *call) []*engine.Command {
	if !c.Args.More() {
		return slices.Clone(catalogOf(c).served)
	}
	named := make([]*engine.Command, c.Args.Len())
	for i, name := range c.Args.Rest() {
		words := bytes.SplitN(name, []byte("|"), 2)
		if cmd := handler.CommandFor(c, words); cmd != nil && (len(words) == 1 || cmd.Parent != nil) {
			named[i] = cmd
		}
	}
	return named
}

// COMMAND COUNT
func commandCount(c *call) error { return c.Reply.Int(len(catalogOf(c).served)) }

// COMMAND LIST [FILTERBY MODULE name | ACLCAT category | PATTERN pattern]
func commandList(c *call) error {
	keep := func(*engine.Command) bool { return true }
	if c.Args.Option("FILTERBY", 2) {
		switch kind, value := c.Args.Bytes(), c.Args.Bytes(); {
		case engine.EqualFold(kind, "MODULE"):
			keep = func(cmd *engine.Command) bool { return cmd.Module != nil && engine.EqualFold(value, cmd.Module.Listed) }
		case engine.EqualFold(kind, "ACLCAT"):
			category, _ := c.Engine.Commands.Categories.Parse(string(value), spec.Latest)
			keep = func(cmd *engine.Command) bool { return cmd.ACL&category != 0 }
		case engine.EqualFold(kind, "PATTERN"):
			keep = func(cmd *engine.Command) bool { return glob.MatchFold(value, []byte(cmd.FullName)) }
		default:
			return engine.ErrSyntax
		}
	}
	if err := c.Args.Done(); err != nil {
		return err
	}
	return handler.ReplyCommandNames(c, keep)
}

// COMMAND GETKEYS command [arg ...]
func commandGetkeys(c *call) error {
	return replyRequestKeys(c, func(name []byte, _ spec.KeyFlags) { c.Reply.Bulk(name) })
}

// COMMAND GETKEYSANDFLAGS command [arg ...]
func commandGetkeysandflags(c *call) error {
	return replyRequestKeys(c, func(name []byte, flags spec.KeyFlags) {
		c.Reply.Array(2)
		c.Reply.Bulk(name)
		handler.ReplySet(c, c.Reply.Status, flags.Names())
	})
}

func replyRequestKeys(c *call, write func(name []byte, flags spec.KeyFlags)) error {
	args := c.Args.Rest()
	cmd := handler.CommandFor(c, args)
	switch {
	case cmd == nil:
		return engine.Error("ERR Invalid command specified")
	case !cmd.Keys.HasKeys():
		return engine.Error("ERR The command has no key arguments")
	case !cmd.Accepts(len(args)):
		return engine.Error("ERR Invalid number of arguments specified for command")
	}
	keys := cmd.Keys.Append(nil, args)
	if len(keys) == 0 && cmd.Flags&spec.NoMandatoryKeys == 0 {
		return engine.Error("ERR Invalid arguments specified for command")
	}
	c.Reply.Array(len(keys))
	for _, key := range keys {
		write(args[key.Pos], key.Flags)
	}
	return nil
}

// COMMAND, or COMMAND INFO [name ...]
func commandInfo(c *call) error { return replyCommandInfos(c, namedCommands(c)) }

func replyCommandInfos(c *call, commands []*engine.Command) error {
	c.Reply.Array(len(commands))
	infos := &catalogOf(c).infos
	for _, cmd := range commands {
		if cmd == nil {
			c.Reply.Null()
		} else if err := infos.reply(c, cmd, replyCommandInfo); err != nil {
			return err
		}
	}
	return nil
}

func replyCommandInfo(c *call, cmd *engine.Command) error {
	flags := cmd.Flags
	if cmd.Keys.Movable() {
		flags |= spec.MovableKeys
	}
	first, last, step := cmd.Keys.Range()
	c.Reply.Array(10)
	c.Reply.Text(cmd.FullName)
	c.Reply.Int(cmd.Arity)
	handler.ReplySet(c, c.Reply.Status, flags.Names())
	c.Reply.Int(first)
	c.Reply.Int(last)
	c.Reply.Int(step)
	handler.ReplySet(c, func(name string) error { return c.Reply.Status("@" + name) }, c.Engine.Commands.Categories.Names(cmd.ACL))
	handler.ReplySet(c, c.Reply.Text, strings.Fields(cmd.Tips))
	c.Reply.Set(len(cmd.Keys))
	for _, s := range cmd.Keys {
		replyKeySpec(c, s)
	}
	if cmd.Subcommands == nil {
		return c.Reply.Set(0)
	}
	return replyCommandInfos(c, subcommandsOf(c, cmd))
}

func replyKeySpec(c *call, s spec.KeySpec) {
	m := handler.BeginFields(c)
	if s.Notes != nil {
		m.Name("notes").Text(*s.Notes)
	}
	handler.ReplySet(c, m.Name("flags").Status, s.Flags.Names())
	// step begins one of the two steps that find keys, as far as the fields of its spec.
	step := func(name, kind string) handler.FieldMap {
		m.Name(name).Map(2)
		c.Reply.Text("type")
		c.Reply.Text(kind)
		c.Reply.Text("spec")
		return handler.BeginFields(c)
	}
	var f handler.FieldMap
	switch {
	case s.Search == spec.Unknown:
		f = step("begin_search", "unknown")
	case s.Keyword != "":
		f = step("begin_search", "keyword")
		f.Name("keyword").Text(s.Keyword)
		f.Name("startfrom").Int(int(s.Index))
	default:
		f = step("begin_search", "index")
		f.Name("index").Int(int(s.Index))
	}
	f.End()
	switch s.Search {
	case spec.Unknown:
		f = step("find_keys", "unknown")
	case spec.ByCount:
		f = step("find_keys", "keynum")
		f.Name("keynumidx").Int(0)
		f.Name("firstkey").Int(1)
		f.Name("keystep").Int(int(s.Step))
	case spec.ByRange:
		f = step("find_keys", "range")
		f.Name("lastkey").Int(int(s.Last))
		f.Name("keystep").Int(int(s.Step))
		f.Name("limit").Int(int(s.Limit))
	}
	f.End()
	m.End()
}
