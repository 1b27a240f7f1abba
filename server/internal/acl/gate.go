package acl

import (
	"github.com/understudy-db/understudy/server/internal/clientinfo"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// Facts is a command's row as rules know it.
func (a *Access) Facts(cmd *engine.Command) *Command { return &a.commands[cmd.ID] }

// trusted reports whether the client is the server's own, or its primary. They may do anything.
func trusted(cl *engine.Client) bool { return cl.Flags&(engine.Hidden|engine.MustObey) != 0 }

// VerdictOn judges a resolved call, and neither logs nor counts a refusal.
func VerdictOn(c *engine.Call) Verdict {
	u := UserOf(c.Client)
	if u.Unrestricted() || trusted(c.Client) {
		return Verdict{}
	}
	facts := *Of(c.Engine).Facts(c.Command)
	if c.Origin&(engine.InExec|engine.InScript) == engine.InExec {
		facts.Keys = nil // Redis 8.8 checks a transaction's keys only as they are queued
	}
	return u.Check(&facts, c.Args.All())
}

// MayReadAnyKey reports whether a call may read keys that its arguments do not name, as SORT's patterns do.
func MayReadAnyKey(c *engine.Call) bool {
	return trusted(c.Client) || UserOf(c.Client).MayReadAnyKey(Of(c.Engine).Facts(c.Command), c.Args.All())
}

// MayUseKey reports whether a call's user may use a key as flags say, under any selector. Modules ask so about the keys that they reach.
func MayUseKey(c *engine.Call, key []byte, flags spec.KeyFlags) bool {
	u := UserOf(c.Client)
	return u.Unrestricted() || trusted(c.Client) || u.anySelector(func(s *Selector) bool { return s.allowsKey(key, flags) })
}

// MayReadPrefix reports whether a call may read every key that begins with prefix, as an index of them does.
func MayReadPrefix(c *engine.Call, prefix string) bool {
	u := UserOf(c.Client)
	return u.Unrestricted() || trusted(c.Client) || u.anySelector(func(s *Selector) bool { return s.allowsPrefix(prefix) })
}

// admit is the gate of engine.StageAccess. Its error is worded for where the call comes from.
func admit(c *engine.Call) error {
	verdict := VerdictOn(c)
	if verdict.Reason == Allowed {
		return nil
	}
	u, facts := UserOf(c.Client), Of(c.Engine).Facts(c.Command)
	LogRefusal(c, verdict.Reason, verdict.Object(facts, c.Args.All()), u.Name())
	switch {
	case c.Origin&engine.InScript != 0:
		return engine.Error("ERR ACL failure in script: " + verdict.Message(u, facts))
	case c.Origin&engine.InExec != 0:
		what := "execute the command or subcommand"
		if verdict.Reason == BadChannel {
			what = "access one of the channels used as arguments"
		}
		return engine.Error("NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC call. " +
			"This command is no longer allowed for the following reason: no permission to " + what)
	}
	return engine.Error("NOPERM " + verdict.Message(u, facts))
}

// LogRefusal adds to the ACL log.
func LogRefusal(c *engine.Call, reason Reason, object, user string) {
	context := "toplevel"
	if c.Origin&engine.InScript != 0 {
		context = "lua"
	} else if c.Client.Flags&engine.InMulti != 0 {
		context = "multi"
	}
	if c.Origin&(engine.InScript|engine.InExec) == 0 {
		c.Client.LastCommand = c.Command // a gate runs before the dispatcher notes it
	}
	refusal := Refusal{Reason: reason, Context: context, Object: object, User: user}
	Of(c.Engine).Log.Add(refusal, string(clientinfo.Append(nil, c.Client, UserOf(c.Client).Name())), c.Now, c.Config.ACLLogMaxLen)
}
