package connection

import (
	"slices"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var connectionCommands = engine.Family{Group: "connection", ACL: spec.ACLConnection, Commands: []engine.Command{
	{Name: "ping", Arity: -1, Flags: spec.Sentinel | spec.Fast | engine.WhileSubscribed, Since: 1_00_00, Run: ping,
		Tips: "request_policy:all_shards response_policy:all_succeeded", Syntax: "[message]",
		Summary: "Answers PONG, or the message."},
	{Name: "echo", Arity: 2, Flags: spec.Loading | spec.Stale | spec.Fast, Since: 1_00_00, Run: echo,
		Syntax: "message", Summary: "Answers with the message."},
	{Name: "select", Arity: 2, Flags: spec.Loading | spec.Stale | spec.Fast, Since: 1_00_00, Run: selectDB,
		Syntax: "index:int", Summary: "Changes this connection's database."},
	{Name: "hello", Arity: -1, Flags: spec.Sentinel | spec.NoScript | spec.Loading | spec.Stale | spec.Fast | spec.NoAuth | spec.AllowBusy | engine.Secret, Since: 6_00_00, Run: hello,
		Syntax:  "[arguments(protover:int [AUTH=auth(username password)] [SETNAME=clientname])]",
		Summary: "Chooses the protocol, and describes the server."},
	{Name: "quit", Arity: -1, Flags: spec.NoScript | spec.Loading | spec.Stale | spec.Fast | spec.NoAuth | spec.AllowBusy | spec.Deprecated | engine.Immediate | engine.WhileSubscribed, Since: 1_00_00, Run: quit,
		Summary: "Ends this connection."},
	{Name: "reset", Arity: 1, Flags: spec.NoScript | spec.Loading | spec.Stale | spec.Fast | spec.NoAuth | spec.AllowBusy | engine.Unmutes | engine.Immediate | engine.WhileSubscribed, Since: 6_02_00, Run: reset,
		Summary: "Returns this connection to the state of a new one."},
}}

// PING [message]
func ping(c *call) error {
	args := c.Args.Rest()
	switch {
	case len(args) > 1:
		return c.ArityError()
	case c.Client.Flags&engine.Subscribed != 0 && !c.Reply.RESP3 && c.Origin&engine.InScript == 0:
		return c.Reply.Texts("pong", string(slices.Concat(args...)))
	case len(args) == 1:
		return c.Reply.Bulk(args[0])
	}
	return c.Reply.Status("PONG")
}

// ECHO message
func echo(c *call) error { return c.Reply.Bulk(c.Args.Bytes()) }

// SELECT index
func selectDB(c *call) error {
	db := handler.TakeDatabase(c)
	if db != 0 && c.Config.ClusterEnabled {
		return engine.Error("ERR SELECT is not allowed in cluster mode")
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	c.Select(db)
	return c.Reply.OK()
}

const errClientName engine.Error = "ERR Client names cannot contain spaces, newlines or special characters."

// plainWord reports whether a name can stand in a line of CLIENT LIST.
func plainWord(name []byte) bool {
	return !slices.ContainsFunc(name, func(b byte) bool { return b < '!' || b > '~' })
}

// HELLO [protover [AUTH username password] [SETNAME clientname]]
func hello(c *call) error {
	protocol := int64(2)
	if c.Args.More() {
		if protocol = c.Args.Int64Or("ERR Protocol version is not an integer or out of range"); protocol != 2 && protocol != 3 {
			c.Args.Fail(engine.Error("NOPROTO unsupported protocol version"))
		}
	} else if c.Reply.RESP3 {
		protocol = 3
	}
	var login [][]byte
	name := c.Client.Name
	for c.Args.More() {
		switch {
		case c.Args.Option("AUTH", 2):
			c.Redact(c.Args.Pos())
			c.Redact(c.Args.Pos() + 1)
			login = c.Args.Take(2)
		case c.Args.Option("SETNAME", 1):
			if name = c.Args.Text(); !plainWord([]byte(name)) {
				return errClientName
			}
		default:
			return engine.Errorf("ERR Syntax error in HELLO option '%s'", handler.CString(c.Args.Bytes()))
		}
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	if login != nil {
		if err := authenticate(c, login[0], login[1]); err != nil {
			return err
		}
	}
	if c.Client.Unauthenticated() {
		return engine.Error("NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH <user> <pass> option can be used to authenticate the client and select the RESP protocol version at the same time")
	}
	c.Client.Name, c.Reply.RESP3 = name, protocol == 3
	role := "master"
	if c.Engine.IsReplica {
		role = "replica"
	}
	m := handler.BeginFields(c)
	m.Name("server").Text("redis")
	m.Name("version").Text(c.Engine.Served.Version().String())
	m.Name("proto").Int64(protocol)
	m.Name("id").Int64(c.Client.ID)
	m.Name("mode").Text(c.Engine.Mode())
	if !c.Engine.Served.Sentinel {
		m.Name("role").Text(role)
	}
	m.Name("modules")
	if err := handler.ReplyModules(c); err != nil {
		return err
	}
	return m.End()
}

// QUIT
func quit(c *call) error {
	c.Client.Quit()
	return c.Reply.OK()
}

// RESET
func reset(c *call) error {
	if c.Client.Flags&(engine.Replica|engine.MustObey) != 0 {
		return engine.Error("ERR can only reset normal client connections")
	}
	c.Client.Reset()
	return c.Reply.Status("RESET")
}
