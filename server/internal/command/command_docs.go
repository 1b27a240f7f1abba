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
	docs := &catalogOf(c).docs
	for _, cmd := range commands {
		if err := docs.reply(c, cmd, replyCommandDoc); err != nil {
			return err
		}
	}
	return nil
}

func replyCommandDoc(c *call, cmd *engine.Command) error {
	args, err := spec.ParseSyntax(cmd.Syntax)
	if err != nil {
		return err
	}
	args = spec.AsOf(args, c.Engine.Served.Version())
	flags := chosen(choice{"deprecated", cmd.Flags&spec.Deprecated != 0}, choice{"syscmd", cmd.Flags&spec.SystemCommand != 0})
	c.Reply.Text(cmd.FullName)
	m := beginFields(c)
	m.name("summary").Text(cmd.Summary)
	m.name("since").Text(cmd.Since.String())
	m.name("group").Text(cmd.Group)
	if flags != nil {
		replySet(c, m.name("doc_flags").Status, flags)
	}
	replyArgDocs(c, &m, args)
	if cmd.Subcommands != nil {
		m.name("subcommands")
		if err := replyCommandDocs(c, subcommandsOf(c, cmd)); err != nil {
			return err
		}
	}
	return m.end()
}

// replyArgDocs writes the field "arguments", if there are any.
func replyArgDocs(c *call, owner *fieldMap, args []spec.Arg) {
	if args == nil {
		return
	}
	owner.name("arguments").Array(len(args))
	for _, a := range args {
		flags := chosen(choice{"optional", a.Optional}, choice{"multiple", a.Multiple}, choice{"multiple_token", a.MultipleToken})
		m := beginFields(c)
		m.name("name").Text(a.Name)
		m.name("type").Text(string(a.Type))
		if a.Args == nil {
			m.name("display_text").Text(a.Display)
		}
		if a.Type == spec.KeyArg {
			m.name("key_spec_index").Int(a.KeySpec)
		}
		if a.HasToken {
			m.name("token").Text(a.Token)
		}
		if a.Since != 0 {
			m.name("since").Text(a.Since.String())
		}
		if flags != nil {
			replySet(c, m.name("flags").Status, flags)
		}
		replyArgDocs(c, &m, a.Args)
		m.end()
	}
}
