package admin

import (
	"bytes"
	"strings"

	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/glob"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
	"github.com/understudy-db/understudy/server/internal/storage"
)

var configCommands = engine.Family{Group: "server", Commands: []engine.Command{
	{Name: "config", Arity: -2, Since: 2_00_00, Summary: "Reads and changes settings.", Subcommands: []engine.Command{
		{Name: "get", Arity: -3, Flags: handler.Administrative, Since: 2_00_00, Widened: 7_00_00, Run: configGet,
			Syntax: "parameter...", Summary: "Gives the settings that have these names or match these patterns."},
		{Name: "set", Arity: -4, Flags: handler.Administrative | engine.External | engine.Secret, Since: 2_00_00, Widened: 7_00_00, Run: configSet, Tips: handler.TipAllNodes,
			Syntax: "data(parameter value)...", Summary: "Changes settings, all of them or none."},
		{Name: "resetstat", Arity: 2, Flags: handler.Administrative, Since: 2_00_00, Run: configResetstat, Tips: handler.TipAllNodes,
			Summary: "Clears the counters of INFO."},
		{Name: "rewrite", Arity: 2, Flags: handler.Administrative | engine.External, Since: 2_08_00, Run: configRewrite, Tips: handler.TipAllNodes,
			Summary: "Writes the present settings into the configuration file."},
		{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale, Since: 5_00_00, Run: handler.Help, Summary: "Lists these subcommands."},
	}},
}}

// CONFIG GET parameter [parameter ...]
func configGet(c *call) error {
	start, seen := c.Reply.Mark(), map[string]bool{}
	add := func(name string) {
		if value, ok := c.Config.Get(name); ok && !seen[strings.ToLower(name)] {
			seen[strings.ToLower(name)] = true
			c.Reply.Text(name)
			c.Reply.Text(value)
		}
	}
	for _, pattern := range c.Args.Rest() {
		if !bytes.ContainsAny(pattern, "*?[") {
			add(string(pattern))
			continue
		}
		pattern = bytes.ToLower(pattern)
		for name := range c.Config.Names() {
			if glob.Match(pattern, []byte(name)) {
				add(name)
			}
		}
	}
	return c.Reply.Enclose(start, (*resp.Writer).Map, len(seen))
}

// CONFIG SET parameter value [parameter value ...]
func configSet(c *call) error {
	var settings []config.Setting
	for c.Args.More() {
		setting := config.Setting{Name: c.Args.Text()}
		if c.Args.More() && c.Config.Secret(setting.Name) {
			c.Redact(c.Args.Pos())
		}
		setting.Value = c.Args.Text()
		settings = append(settings, setting)
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	if err := c.Config.Admits(settings, c.Client.Local()); err != nil {
		return err
	}
	return handler.ReplyOK(c, c.Engine.Configure(settings, c.Client.Local()))
}

// CONFIG RESETSTAT
func configResetstat(c *call) error {
	c.Engine.ResetStats()
	storage.Of(c.Engine).ResetStats()
	return c.Reply.OK()
}

// CONFIG REWRITE
func configRewrite(c *call) error {
	e := c.Engine
	if e.Config.File == "" {
		return engine.Error("ERR The server is running without a config file")
	}
	var users []string
	if e.Config.ACLFile == "" {
		for _, u := range acl.Of(c.Engine).All() {
			users = append(users, strings.TrimPrefix(u.String(), "user "))
		}
	}
	if err := e.Config.Rewrite(users); err != nil {
		e.Log.Warningf("CONFIG REWRITE failed: %v", err)
		return engine.Errorf("ERR Rewriting config file: %v", config.SystemReason(err))
	}
	e.Log.Noticef("CONFIG REWRITE executed with success.")
	return c.Reply.OK()
}
