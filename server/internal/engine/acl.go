package engine

import (
	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/pubsub"
)

// Access is the Part that holds the users and the ACL log. Until something
// needs it, every client is the default user, who may do anything.
type Access struct {
	*acl.Users
	Log acl.Log

	engine *Engine
}

// login is who a client is. Its zero value is the default user, let in.
type login struct {
	user    *acl.User
	unknown bool // it arrived when a password was needed, and has given none
}

// Init makes the users govern new connections.
func (a *Access) Init(e *Engine) {
	a.engine, a.Users = e, acl.NewUsers(e.Commands.facts())
	a.Version = e.Config.RedisVersion
	a.FollowChannelDefault()
	e.Hooks.Connected.Set("acl", a.logOut)
	e.Hooks.Cleared.Set("acl", a.logOut)
}

// FollowChannelDefault applies acl-pubsub-default.
func (a *Access) FollowChannelDefault() {
	a.AllChannelsByDefault = a.engine.Config.ACLPubsubDefault == config.AllChannels
}

func (a *Access) logOut(cl *Client) {
	cl.login = login{unknown: cl.Flags&Hidden == 0 && !a.Default().Open()}
	cl.SetGuest(cl.login.unknown)
}

// LogIn makes the client act as u.
func (cl *Client) LogIn(u *acl.User) {
	cl.login = login{user: u}
	cl.SetGuest(false)
}

// User is the user that the client acts as.
func (cl *Client) User() *acl.User {
	if cl.login.user == nil {
		cl.login.user = Part[Access](cl.Engine).Default()
	}
	return cl.login.user
}

// Changed follows any change to the users. It drops the clients of deleted users and the
// subscribers that have lost a channel, and settles who still has to authenticate.
func (a *Access) Changed() {
	for _, cl := range a.engine.clients {
		if cl.Flags&Hidden != 0 {
			continue
		}
		cl.SetGuest(cl.login.unknown && !a.Default().Open())
		switch {
		case !cl.User().Deleted() && cl.mayKeepSubscriptions():
		case cl == a.engine.current:
			cl.Quit()
		default:
			cl.Kill()
		}
	}
}

func (cl *Client) mayKeepSubscriptions() bool {
	if cl.Subscriptions == nil {
		return true
	}
	for _, kind := range [...]pubsub.Kind{pubsub.Channel, pubsub.Pattern, pubsub.Shard} {
		for topic := range cl.Subscriptions.Topics(kind) {
			if !cl.User().MayKeep(topic.Name(), kind == pubsub.Pattern) {
				return false
			}
		}
	}
	return true
}

// Facts is the row as package acl knows it.
func (t *Table) Facts(cmd *Command) *acl.Command { return &t.facts()[cmd.ID] }

func (t *Table) gatherFacts() []acl.Command {
	facts := make([]acl.Command, len(t.All))
	for id, cmd := range t.All {
		facts[id] = acl.Command{ID: id, Name: cmd.FullName, Categories: cmd.ACL, Flags: cmd.Flags, Keys: cmd.Keys, Since: cmd.Since}
	}
	return facts
}

// Verdict asks ACL about a resolved call, and neither logs nor counts a refusal. Hidden clients may do anything.
func (c *Call) Verdict() acl.Verdict {
	u := c.Client.User()
	if u.Unrestricted() || c.Client.Flags&(Hidden|Authoritative) != 0 {
		return acl.Verdict{}
	}
	facts := *c.Engine.Commands.Facts(c.Command)
	if c.Origin&(InExec|InScript) == InExec {
		facts.Keys = nil // Redis 8.8 checks a transaction's keys only as they are queued
	}
	return u.Check(&facts, c.Args.all)
}

// MayReadAnyKey reports whether the call may read keys that its arguments do not name, as SORT's patterns do.
func (c *Call) MayReadAnyKey() bool {
	return c.Client.Flags&(Hidden|Authoritative) != 0 || c.Client.User().MayReadAnyKey(c.Engine.Commands.Facts(c.Command), c.Args.all)
}
