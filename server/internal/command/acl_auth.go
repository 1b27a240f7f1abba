package command

import (
	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var authCommands = engine.Family{Group: "connection", ACL: spec.ACLConnection, Setup: followAccessSettings, Commands: []engine.Command{
	{Name: "auth", Arity: -2, Flags: spec.Sentinel | spec.NoScript | spec.Loading | spec.Stale | spec.Fast | spec.NoAuth | spec.AllowBusy | engine.Secret, Since: 1_00_00, Run: auth,
		Syntax: "[username@6.0] password", Summary: "Logs this connection in."},
}}

func access(c *call) *engine.Access { return engine.Part[engine.Access](c.Engine) }

// followAccessSettings applies requirepass when it changes, and only then, so that it does not undo ACL SETUSER.
func followAccessSettings(e *engine.Engine) {
	var applied string
	e.Hooks.UsersReplaced.Set("acl", func() { usersChanged(e) })
	e.Hooks.Reconfigured.Set("acl", func() {
		if password := e.Config.RequirePass; password != applied {
			a := engine.Part[engine.Access](e)
			applied = password
			a.SetRequirePass(password)
			a.Changed()
		}
		if a := engine.FindPart[engine.Access](e); a != nil {
			a.FollowChannelDefault()
		}
	})
}

// usersChanged follows a change of rules. Until the first, no request needs checking.
func usersChanged(e *engine.Engine) {
	e.SetGate(engine.StageAccess, checkAccess)
	engine.Part[engine.Access](e).Changed()
}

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
		return replyOK(c, authenticate(c, args[0], args[1]))
	case access(c).Default().NoPassword():
		return engine.Error("ERR AUTH <password> called without any password configured for the default user. Are you sure your configuration is correct?")
	default:
		return replyOK(c, authenticate(c, []byte(acl.DefaultName), args[0]))
	}
}

// authenticate logs the client in, or records its failure.
func authenticate(c *call, name, password []byte) error {
	u := access(c).Authenticate(string(name), password)
	if u == nil {
		logRefusal(c, acl.BadAuth, string(c.Args.All()[0]), string(name))
		return engine.Error("WRONGPASS invalid username-password pair or user is disabled.")
	}
	c.Client.LogIn(u)
	return nil
}

// checkAccess is the gate of engine.StageAccess. Its error is worded for where the call comes from.
func checkAccess(c *call) error {
	verdict := c.Verdict()
	if verdict.Reason == acl.Allowed {
		return nil
	}
	u, facts := c.Client.User(), c.Engine.Commands.Facts(c.Command)
	logRefusal(c, verdict.Reason, verdict.Object(facts, c.Args.All()), u.Name())
	switch {
	case c.Origin&engine.InScript != 0:
		return engine.Error("ERR ACL failure in script: " + verdict.Message(u, facts))
	case c.Origin&engine.InExec != 0:
		what := "execute the command or subcommand"
		if verdict.Reason == acl.BadChannel {
			what = "access one of the channels used as arguments"
		}
		return engine.Error("NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC call. " +
			"This command is no longer allowed for the following reason: no permission to " + what)
	}
	return engine.Error("NOPERM " + verdict.Message(u, facts))
}

func logRefusal(c *call, reason acl.Reason, object, user string) {
	context := "toplevel"
	if c.Origin&engine.InScript != 0 {
		context = "lua"
	} else if c.Client.Flags&engine.InMulti != 0 {
		context = "multi"
	}
	if c.Origin&(engine.InScript|engine.InExec) == 0 {
		c.Client.LastCommand = c.Command // a gate runs before the dispatcher notes it
	}
	refusal := acl.Refusal{Reason: reason, Context: context, Object: object, User: user}
	access(c).Log.Add(refusal, string(describeClient(nil, c.Client)), c.Now, c.Engine.Config.ACLLogMaxLen)
}
