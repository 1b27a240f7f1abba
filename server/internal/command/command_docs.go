package command

import (
	"slices"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// COMMAND DOCS [name ...]
func commandDocs(c *call) error {
	return replyCommandDocs(c, slices.DeleteFunc(namedCommands(c), func(cmd *engine.Command) bool { return cmd == nil }))
}

func replyCommandDocs(c *call, commands []*engine.Command) error {
	c.Reply.Map(len(commands))
	for _, cmd := range commands {
		if c.Reply.Overflowed {
			return engine.ErrTooLarge
		}
		args, err := spec.ParseSyntax(cmd.Syntax)
		if err != nil {
			return err
		}
		args = spec.AsOf(args, c.Engine.Version())
		flags := chosen(choice{"deprecated", cmd.Flags&spec.Deprecated != 0}, choice{"syscmd", cmd.Flags&spec.SystemCommand != 0})
		c.Reply.Text(cmd.FullName)
		c.Reply.Map(3 + countTrue(flags != nil, args != nil, cmd.Subcommands != nil))
		textField(c, "summary", cmd.Summary)
		textField(c, "since", cmd.Since.String())
		textField(c, "group", cmd.Group)
		if flags != nil {
			c.Reply.Text("doc_flags")
			replySet(c, c.Reply.Status, flags)
		}
		replyArgDocs(c, args)
		if cmd.Subcommands != nil {
			c.Reply.Text("subcommands")
			if err := replyCommandDocs(c, subcommandsOf(c, cmd)); err != nil {
				return err
			}
		}
	}
	return nil
}

// replyArgDocs writes the field "arguments", if there are any.
func replyArgDocs(c *call, args []spec.Arg) {
	if args == nil {
		return
	}
	c.Reply.Text("arguments")
	c.Reply.Array(len(args))
	for _, a := range args {
		flags := chosen(choice{"optional", a.Optional}, choice{"multiple", a.Multiple}, choice{"multiple_token", a.MultipleToken})
		c.Reply.Map(3 + countTrue(a.Type == spec.KeyArg, a.HasToken, a.Since != 0, flags != nil))
		textField(c, "name", a.Name)
		textField(c, "type", string(a.Type))
		if a.Args == nil {
			textField(c, "display_text", a.Display)
		}
		if a.Type == spec.KeyArg {
			intField(c, "key_spec_index", int64(a.KeySpec))
		}
		if a.HasToken {
			textField(c, "token", a.Token)
		}
		if a.Since != 0 {
			textField(c, "since", a.Since.String())
		}
		if flags != nil {
			c.Reply.Text("flags")
			replySet(c, c.Reply.Status, flags)
		}
		replyArgDocs(c, a.Args)
	}
}
