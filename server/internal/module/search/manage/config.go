package manage

import (
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/settings"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
	"github.com/understudy-db/understudy/server/internal/spec"
)

func configCommands() []engine.Command {
	return []engine.Command{
		{Name: "GET", Arity: -2, Flags: spec.ReadOnly, Since: 1_00_00, Run: configGet, Syntax: "option", Summary: "Gets a setting, or with * all of them."},
		{Name: "SET", Arity: -3, Flags: spec.Write, Since: 1_00_00, Run: configSet, Syntax: "option value", Summary: "Changes a setting."},
		{Name: "HELP", Arity: -2, Flags: spec.ReadOnly, Since: 1_00_00, Run: configHelp, Syntax: "option", Summary: "Describes a setting, or with * all of them."},
	}
}

// outsideClusters makes subcommands unknown in a cluster, where Redis has only _FT.CONFIG.
func outsideClusters(rows []engine.Command) []engine.Command {
	for i, row := range rows {
		rows[i].Run = func(c *call) error {
			if c.Config.ClusterEnabled {
				return c.UnknownCommand()
			}
			return row.Run(c)
		}
	}
	return rows
}

// FT.CONFIG GET option
func configGet(c *call) error {
	return replySettings(c, 1, func(o *settings.Option) { replySetting(c, o) })
}

// FT.CONFIG HELP option
func configHelp(c *call) error {
	return replySettings(c, 4, func(o *settings.Option) {
		if c.Reply.RESP3 {
			c.Reply.Map(2)
		}
		c.Reply.Status("Description")
		c.Reply.Status(o.Description())
		c.Reply.Status("Value")
		replySetting(c, o)
	})
}

func replySetting(c *call, o *settings.Option) {
	value := o.Get(c.Config)
	c.Reply.BulkOrNull([]byte(value), value != "")
}

// replySettings writes the options that the argument names. In RESP2, describe writes width elements.
func replySettings(c *call, width int, describe func(*settings.Option)) error {
	if !c.Args.More() {
		return c.ArityError()
	}
	options := settings.Options(string(words.CString(c.Args.Bytes())))
	if c.Reply.RESP3 {
		c.Reply.Map(len(options))
	} else {
		c.Reply.Array(len(options))
	}
	for _, o := range options {
		if !c.Reply.RESP3 {
			c.Reply.Array(1 + width)
		}
		c.Reply.Status(o.Name)
		describe(&o)
	}
	return nil
}

// FT.CONFIG SET option value
func configSet(c *call) error {
	name, args := c.Args.Bytes(), words.Cursor(c.Args.Rest())
	change, err := settings.Change(c.Config, string(words.CString(name)), &args)
	if err != nil {
		return err
	}
	if err := c.Engine.Configure([]config.Setting{change}, false); err != nil {
		return err
	}
	if args.More() {
		return c.Reply.Status("EXCESSARGS")
	}
	return c.Reply.OK()
}
