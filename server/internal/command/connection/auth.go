package connection

import (
	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var authCommands = engine.Family{Group: "connection", ACL: spec.ACLConnection, Setup: acl.Setup, Commands: []engine.Command{
	{Name: "auth", Arity: -2, Flags: spec.Sentinel | spec.NoScript | spec.Loading | spec.Stale | spec.Fast | spec.NoAuth | spec.AllowBusy | engine.Secret, Since: 1_00_00, Run: auth,
		Syntax: "[username@6.0] password", Summary: "Logs this connection in."},
}}

// secretArgs takes the remaining arguments, and keeps them out of MONITOR and the logs.
func secretArgs(c *call) [][]byte {
	for i := range c.Args.Len() {
		c.Redact(c.Args.Pos() + i)
	}
	return c.Args.Rest()
}

// secretWords is secretArgs for a handler that keeps them.
func secretWords(c *call) (words []string) {
	for _, arg := range secretArgs(c) {
		words = append(words, string(arg))
	}
	return words
}

// AUTH [username] password
func auth(c *call) error {
	switch args := secretArgs(c); {
	case len(args) > 2:
		return engine.ErrSyntax
	case len(args) == 2:
		return handler.ReplyOK(c, authenticate(c, args[0], args[1]))
	case acl.Of(c.Engine).Default().NoPassword():
		return engine.Error("ERR AUTH <password> called without any password configured for the default user. Are you sure your configuration is correct?")
	default:
		return handler.ReplyOK(c, authenticate(c, []byte(acl.DefaultName), args[0]))
	}
}

// authenticate logs the client in, or records its failure.
func authenticate(c *call, name, password []byte) error {
	u := acl.Of(c.Engine).Authenticate(string(name), password)
	if u == nil {
		acl.LogRefusal(c, acl.BadAuth, string(c.Args.All()[0]), string(name))
		return engine.Error("WRONGPASS invalid username-password pair or user is disabled.")
	}
	acl.LogIn(c.Client, u)
	return nil
}
