package connection

import (
	"crypto/rand"
	"encoding/hex"
	"slices"

	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const aclFlags = spec.NoScript | spec.Loading | spec.Stale

var aclCommands = engine.Family{Group: "server", Commands: []engine.Command{
	{Name: "acl", Arity: -2, Flags: spec.Sentinel, Since: 6_00_00,
		Summary: "Manages users and their permissions.", Subcommands: []engine.Command{
			{Name: "cat", Arity: -2, Flags: aclFlags | spec.Sentinel, Since: 6_00_00, Run: aclCat,
				Syntax: "[category]", Summary: "Lists the categories, or the commands in one."},
			{Name: "deluser", Arity: -3, Flags: spec.Admin | aclFlags | spec.Sentinel, Since: 6_00_00, Run: aclDeluser,
				Tips: "request_policy:all_nodes response_policy:all_succeeded", Syntax: "username...",
				Summary: "Removes users and drops their connections."},
			{Name: "dryrun", Arity: -4, Flags: spec.Admin | aclFlags | spec.Sentinel, Since: 7_00_00, Run: aclDryrun,
				Syntax: "username command [arg...]", Summary: "Says whether a user could run a command, without running it."},
			{Name: "genpass", Arity: -2, Flags: aclFlags | spec.Sentinel, Since: 6_00_00, Run: aclGenpass,
				Syntax: "[bits:int]", Summary: "Makes a random password."},
			{Name: "getuser", Arity: 3, Flags: spec.Admin | aclFlags | spec.Sentinel, Since: 6_00_00, Run: aclGetuser,
				Syntax: "username", Summary: "Describes one user's rules."},
			{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale | spec.Sentinel, Since: 6_00_00, Run: handler.Help,
				Summary: "Lists these subcommands."},
			{Name: "list", Arity: 2, Flags: spec.Admin | aclFlags | spec.Sentinel, Since: 6_00_00, Run: aclList,
				Summary: "Gives every user's rules as lines of an ACL file."},
			{Name: "load", Arity: 2, Flags: spec.Admin | aclFlags | spec.Sentinel, Since: 6_00_00, Run: aclLoad,
				Summary: "Replaces the users with those in aclfile."},
			{Name: "log", Arity: -2, Flags: spec.Admin | aclFlags | spec.Sentinel, Since: 6_00_00, Run: aclLog,
				Syntax: "[operation<count:int|RESET>]", Summary: "Shows or clears the record of refusals."},
			{Name: "save", Arity: 2, Flags: spec.Admin | aclFlags | spec.Sentinel, Since: 6_00_00, Run: aclSave,
				Tips: "request_policy:all_nodes response_policy:all_succeeded", Summary: "Writes the users to aclfile."},
			{Name: "setuser", Arity: -3, Flags: spec.Admin | aclFlags | engine.Secret | spec.Sentinel, Since: 6_00_00, Run: aclSetuser,
				Tips: "request_policy:all_nodes response_policy:all_succeeded", Syntax: "username [rule...]",
				Summary: "Creates a user, or changes its rules."},
			{Name: "users", Arity: 2, Flags: spec.Admin | aclFlags | spec.Sentinel, Since: 6_00_00, Run: aclUsers,
				Summary: "Lists the names of the users."},
			{Name: "whoami", Arity: 2, Flags: aclFlags | spec.Sentinel, Since: 6_00_00, Run: aclWhoami,
				Summary: "Gives the name of this connection's user."},
		}},
}}

// ACL CAT [category]
func aclCat(c *call) error {
	categories, version := c.Engine.Commands.Categories, c.Engine.Served.Version()
	switch c.Args.Len() {
	case 0:
		return c.Reply.Texts(categories.Names(categories.Of(version))...)
	case 1:
		name := c.Args.Bytes()
		category, ok := categories.Parse(string(name), version)
		if !ok {
			return engine.Errorf("ERR Unknown category '%s'", engine.Quote(name, 128))
		}
		return handler.ReplyCommandNames(c, func(cmd *engine.Command) bool { return cmd.ACL&category != 0 })
	}
	return c.SubcommandError()
}

// ACL SETUSER username [rule ...]
func aclSetuser(c *call) error {
	words := secretWords(c)
	if _, err := acl.Of(c.Engine).Set(words[0], words[1:]); err != nil {
		return err
	}
	acl.Of(c.Engine).RulesChanged()
	return c.Reply.OK()
}

// ACL DELUSER username [username ...]
func aclDeluser(c *call) error {
	names, n := secretWords(c), 0
	if slices.Contains(names, acl.DefaultName) {
		return engine.Error("ERR The 'default' user cannot be removed")
	}
	for _, name := range names {
		if acl.Of(c.Engine).Delete(name) {
			n++
		}
	}
	acl.Of(c.Engine).RulesChanged()
	return c.Reply.Int(n)
}

// ACL GETUSER username
func aclGetuser(c *call) error {
	u := acl.Of(c.Engine).Get(secretWords(c)[0])
	if u == nil {
		return c.Reply.Null()
	}
	describe := func(m *handler.FieldMap, s *acl.Selector) {
		m.Name("commands").Text(s.Commands())
		m.Name("keys").Text(s.Keys())
		m.Name("channels").Text(s.Channels())
	}
	m := handler.BeginFields(c)
	handler.ReplySet(c, m.Name("flags").Text, u.Flags())
	m.Name("passwords").Texts(u.Passwords()...)
	describe(&m, u.Root())
	m.Name("selectors").Array(len(u.Selectors()))
	for _, s := range u.Selectors() {
		selector := handler.BeginFields(c)
		describe(&selector, &s)
		selector.End()
	}
	return m.End()
}

// ACL LIST
func aclList(c *call) error { return replyUsers(c, (*acl.User).String) }

// ACL USERS
func aclUsers(c *call) error { return replyUsers(c, (*acl.User).Name) }

func replyUsers(c *call, spell func(*acl.User) string) error {
	users := acl.Of(c.Engine).All()
	c.Reply.Array(len(users))
	for _, u := range users {
		c.Reply.Text(spell(u))
	}
	return nil
}

// ACL WHOAMI
func aclWhoami(c *call) error { return c.Reply.Text(acl.UserOf(c.Client).Name()) }

// ACL GENPASS [bits]
func aclGenpass(c *call) error {
	bits := 256
	if c.Args.Len() > 1 {
		return c.SubcommandError()
	}
	if c.Args.More() {
		if bits = c.Args.Int(); bits < 1 || bits > 4096 {
			c.Args.Fail(engine.Error("ERR ACL GENPASS argument must be the number of bits for the output password, a positive number up to 4096"))
		}
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	secret := make([]byte, (bits+7)/8)
	rand.Read(secret) // not the seeded source: a password must not be repeatable
	return c.Reply.Text(hex.EncodeToString(secret)[:(bits+3)/4])
}

// ACL DRYRUN username command [arg ...]
func aclDryrun(c *call) error {
	name, args := c.Args.Bytes(), c.Args.Rest()
	u, cmd := acl.Of(c.Engine).Get(string(name)), handler.CommandFor(c, args)
	switch {
	case u == nil:
		return engine.Errorf("ERR User '%s' not found", handler.CString(name))
	case cmd == nil:
		return engine.Errorf("ERR Command '%s' not found", handler.CString(args[0]))
	case !cmd.Accepts(len(args)):
		return engine.Errorf("ERR wrong number of arguments for '%s' command", cmd.FullName)
	}
	facts := acl.Of(c.Engine).Facts(cmd)
	if verdict := u.Check(facts, args); verdict.Reason != acl.Allowed {
		return c.Reply.Text(verdict.Explain(u, facts, args))
	}
	return c.Reply.OK()
}

// ACL LOG [count | RESET]
func aclLog(c *call) error {
	count := int64(10)
	switch {
	case c.Args.Len() > 1:
		return c.SubcommandError()
	case c.Args.Flag("RESET"):
		acl.Of(c.Engine).Log.Clear()
		return c.Reply.OK()
	case c.Args.More():
		count = c.Args.Int64()
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	entries := acl.Of(c.Engine).Log.Latest(count)
	c.Reply.Array(len(entries))
	for _, e := range entries {
		m := handler.BeginFields(c)
		m.Name("count").Int64(e.Count)
		m.Name("reason").Text(e.Reason.String())
		m.Name("context").Text(e.Context)
		m.Name("object").Text(e.Object)
		m.Name("username").Text(e.User)
		m.Name("age-seconds").Double(float64(c.Now-e.Updated) / 1000)
		m.Name("client-info").Text(e.Client)
		m.Name("entry-id").Int64(e.ID)
		m.Name("timestamp-created").Int64(e.Created)
		m.Name("timestamp-last-updated").Int64(e.Updated)
		m.End()
	}
	return nil
}
