package command

import (
	"bytes"
	"strings"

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
			{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale | spec.Sentinel, Since: 5_00_00, Run: help,
				Summary: "Lists these subcommands."},
			{Name: "info", Arity: -2, Flags: spec.Loading | spec.Stale | spec.Sentinel, Since: 2_08_13, Run: commandInfo,
				Tips: "nondeterministic_output_order", Syntax: "[command-name...]", Summary: "Gives the arity, flags and key positions of commands."},
			{Name: "list", Arity: -2, Flags: spec.Loading | spec.Stale | spec.Sentinel, Since: 7_00_00, Run: commandList,
				Tips: "nondeterministic_output_order", Syntax: "[FILTERBY=filterby<MODULE=module-name|ACLCAT=category|PATTERN=pattern:pattern>]",
				Summary: "Lists the names of commands."},
		}},
}}

func isServed(c *call, cmd *engine.Command) bool {
	return c.Engine.Serves(cmd) && !c.Engine.Removed(cmd) && (cmd.Parent == nil || c.Engine.Serves(cmd.Parent))
}

// servedCommands lists the commands that clients can reach and that keep accepts.
func servedCommands(c *call, keep func(*engine.Command) bool) []*engine.Command {
	var served []*engine.Command
	for _, cmd := range c.Engine.Commands.All {
		if keep(cmd) && isServed(c, cmd) {
			served = append(served, cmd)
		}
	}
	return served
}

func subcommandsOf(c *call, parent *engine.Command) []*engine.Command {
	if parent != nil && parent.Subcommands == nil {
		return nil
	}
	return servedCommands(c, func(cmd *engine.Command) bool { return cmd.Parent == parent })
}

// commandFor returns the row that a request would run, whatever its arity, or nil.
func commandFor(c *call, args [][]byte) *engine.Command {
	cmd := c.Engine.Lookup(args[0])
	if cmd != nil && cmd.Subcommands != nil && len(args) > 1 {
		if cmd = cmd.Subcommand(args[1]); cmd != nil && !c.Engine.Serves(cmd) {
			return nil
		}
	}
	return cmd
}

// namedCommands takes names such as "config|get", with nil for an unknown one. No names means every command.
func namedCommands(c *call) []*engine.Command {
	if !c.Args.More() {
		return subcommandsOf(c, nil)
	}
	named := make([]*engine.Command, c.Args.Len())
	for i, name := range c.Args.Rest() {
		words := bytes.SplitN(name, []byte("|"), 2)
		if cmd := commandFor(c, words); cmd != nil && (len(words) == 1 || cmd.Parent != nil) {
			named[i] = cmd
		}
	}
	return named
}

// COMMAND COUNT
func commandCount(c *call) error {
	n := 0
	for _, cmd := range c.Engine.Commands.All {
		if cmd.Parent == nil && isServed(c, cmd) {
			n++
		}
	}
	return c.Reply.Int(n)
}

// COMMAND LIST [FILTERBY MODULE name | ACLCAT category | PATTERN pattern]
func commandList(c *call) error {
	keep := func(*engine.Command) bool { return true }
	if c.Args.Option("FILTERBY", 2) {
		switch kind, value := c.Args.Bytes(), c.Args.Bytes(); {
		case engine.EqualFold(kind, "MODULE"):
			keep = func(*engine.Command) bool { return false }
		case engine.EqualFold(kind, "ACLCAT"):
			category, _ := spec.ParseCategory(string(value))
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
	return replyCommandNames(c, keep)
}

func replyCommandNames(c *call, keep func(*engine.Command) bool) error {
	commands := servedCommands(c, keep)
	c.Reply.Array(len(commands))
	for _, cmd := range commands {
		c.Reply.Text(cmd.FullName)
	}
	return nil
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
		replySet(c, c.Reply.Status, flags.Names())
	})
}

func replyRequestKeys(c *call, write func(name []byte, flags spec.KeyFlags)) error {
	args := c.Args.Rest()
	cmd := commandFor(c, args)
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
	for _, cmd := range commands {
		if c.Reply.Overflowed {
			return engine.ErrTooLarge
		}
		if cmd == nil {
			c.Reply.Null()
		} else if err := replyCommandInfo(c, cmd); err != nil {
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
	c.Reply.Int(c.Engine.Arity(cmd))
	replySet(c, c.Reply.Status, flags.Names())
	c.Reply.Int(first)
	c.Reply.Int(last)
	c.Reply.Int(step)
	replySet(c, func(name string) error { return c.Reply.Status("@" + name) }, cmd.ACL.Names())
	replySet(c, c.Reply.Text, strings.Fields(cmd.Tips))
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
	begin := func(part, kind string, fields int) {
		c.Reply.Text(part)
		c.Reply.Map(2)
		textField(c, "type", kind)
		c.Reply.Text("spec")
		c.Reply.Map(fields)
	}
	c.Reply.Map(3)
	c.Reply.Text("flags")
	replySet(c, c.Reply.Status, s.Flags.Names())
	switch {
	case s.Search == spec.Unknown:
		begin("begin_search", "unknown", 0)
	case s.Keyword != "":
		begin("begin_search", "keyword", 2)
		textField(c, "keyword", s.Keyword)
		intField(c, "startfrom", int64(s.Index))
	default:
		begin("begin_search", "index", 1)
		intField(c, "index", int64(s.Index))
	}
	switch s.Search {
	case spec.Unknown:
		begin("find_keys", "unknown", 0)
	case spec.ByCount:
		begin("find_keys", "keynum", 3)
		intField(c, "keynumidx", 0)
		intField(c, "firstkey", 1)
		intField(c, "keystep", int64(s.Step))
	case spec.ByRange:
		begin("find_keys", "range", 3)
		intField(c, "lastkey", int64(s.Last))
		intField(c, "keystep", int64(s.Step))
		intField(c, "limit", int64(s.Limit))
	}
}
