package admin

import (
	"slices"

	"github.com/understudy-db/understudy/server/internal/command/handler"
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
	flags := handler.Chosen(handler.Choose("deprecated", cmd.Flags&spec.Deprecated != 0), handler.Choose("syscmd", cmd.Flags&spec.SystemCommand != 0))
	c.Reply.Text(cmd.FullName)
	m := handler.BeginFields(c)
	m.Name("summary").Text(cmd.Summary)
	m.Name("since").Text(cmd.Since.String())
	if cmd.Module == nil {
		m.Name("group").Text(cmd.Group)
	} else {
		m.Name("group").Text("module")
		m.Name("module").Text(cmd.Module.Listed)
	}
	if flags != nil {
		handler.ReplySet(c, m.Name("doc_flags").Status, flags)
	}
	replyArgDocs(c, &m, args)
	if cmd.Subcommands != nil {
		m.Name("subcommands")
		if err := replyCommandDocs(c, subcommandsOf(c, cmd)); err != nil {
			return err
		}
	}
	return m.End()
}

// replyArgDocs writes the field "arguments", if there are any.
func replyArgDocs(c *call, owner *handler.FieldMap, args []spec.Arg) {
	if args == nil {
		return
	}
	owner.Name("arguments").Array(len(args))
	for _, a := range args {
		flags := handler.Chosen(handler.Choose("optional", a.Optional), handler.Choose("multiple", a.Multiple), handler.Choose("multiple_token", a.MultipleToken))
		m := handler.BeginFields(c)
		m.Name("name").Text(a.Name)
		m.Name("type").Text(string(a.Type))
		if a.Args == nil {
			m.Name("display_text").Text(a.Display)
		}
		if a.Type == spec.KeyArg {
			m.Name("key_spec_index").Int(a.KeySpec)
		}
		if a.HasToken {
			m.Name("token").Text(a.Token)
		}
		if a.Since != 0 {
			m.Name("since").Text(a.Since.String())
		}
		if flags != nil {
			handler.ReplySet(c, m.Name("flags").Status, flags)
		}
		replyArgDocs(c, &m, a.Args)
		m.End()
	}
}
