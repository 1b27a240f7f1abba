package acl

import (
	"math"
	"strings"

	"slices"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/pubsub"
)

// Access is a server's users and its ACL log. Until something needs it, every client is the default user, who may do anything.
type Access struct {
	*Users
	Log Log

	engine *engine.Engine
}

// A login is who a client is. A client that has none is the default user, and needs no password.
type login struct {
	user    *User
	unknown bool // it arrived when a password was needed, and has given none
}

var (
	accesses = engine.NewLocal[Access]()
	logins   = engine.NewClientLocal[login]()
)

const hookName = "acl"

// Of returns an engine's Access.
func Of(e *engine.Engine) *Access { return accesses.Of(e) }

// Init makes the users govern new connections.
func (a *Access) Init(e *engine.Engine) {
	commands := make([]Command, len(e.Commands.All))
	for id, cmd := range e.Commands.All {
		commands[id] = Command{ID: id, Name: strings.ToLower(cmd.FullName), Shown: cmd.FullName, Categories: cmd.ACL, Flags: cmd.Flags, Keys: cmd.Keys, Since: cmd.Needs()}
		if !e.Commands.Has(cmd.Module) {
			commands[id].Since = math.MaxUint32 // so that no rule can name it
		}
	}
	a.engine, a.Users = e, NewUsers(commands)
	a.Version, a.Categories = e.Config.RedisVersion, e.Commands.Categories
	a.followChannelDefault()
	engine.SetHook(&e.Hooks.Connected, hookName, a.LogOut)
	engine.SetHook(&e.Hooks.Cleared, hookName, a.LogOut)
}

// ResetStats clears the counts of refusals.
func (a *Access) ResetStats() { clear(a.Log.Denied[:]) }

// Denied counts an engine's refusals for one reason.
func Denied(e *engine.Engine, reason Reason) int64 {
	if a := accesses.Peek(e); a != nil {
		return a.Log.Denied[reason]
	}
	return 0
}

// Setup has a new engine follow the settings of access. It applies requirepass when that
// changes, and only then, so that it does not undo ACL SETUSER.
func Setup(e *engine.Engine) {
	var applied string
	engine.SetHook(&e.Hooks.Reconfigured, hookName, func() {
		if password := e.Config.RequirePass; password != applied {
			applied = password
			Of(e).SetRequirePass(password)
			Of(e).settleClients()
		}
		if a := accesses.Peek(e); a != nil {
			a.followChannelDefault()
		}
	})
}

func (a *Access) followChannelDefault() {
	a.AllChannelsByDefault = a.engine.Config.NewUsersChannels() == config.AllChannels
}

// LogOut makes a client the default user, who has given no password.
func (a *Access) LogOut(cl *engine.Client) {
	unknown := cl.Flags&engine.Hidden == 0 && !a.Default().Open()
	*logins.Of(cl) = login{unknown: unknown}
	cl.SetUnauthenticated(unknown)
}

// LogIn makes a client act as u.
func LogIn(cl *engine.Client, u *User) {
	*logins.Of(cl) = login{user: u}
	cl.SetUnauthenticated(false)
}

// UserOf is the user that a client acts as.
func UserOf(cl *engine.Client) *User {
	l := logins.Of(cl)
	if l.user == nil {
		l.user = Of(cl.Engine).Default()
	}
	return l.user
}

// PresentCertificate logs a client in as the user that its verified certificate
// names, if tls-auth-clients-user asks for that. It takes the lock itself.
func PresentCertificate(cl *engine.Client, commonName string) {
	e := cl.Engine
	e.Inspect(func(bool) {
		if e.Config.TLS.AuthClientsUser != config.ClientUserCN {
			return
		}
		if u := Of(e).Get(commonName); u != nil && slices.Contains(u.Flags(), "on") {
			LogIn(cl, u)
		} else {
			e.Stats.UnknownCertificates++
		}
	})
}

// RulesChanged follows any change to the users' rules. Until the first, no request needs checking.
func (a *Access) RulesChanged() {
	a.engine.SetGate(engine.StageAccess, admit)
	a.settleClients()
}

// settleClients drops the clients of deleted users and the subscribers that have lost a channel,
// and decides who still has to authenticate.
func (a *Access) settleClients() {
	current := a.engine.Current()
	for _, cl := range a.engine.Clients() {
		cl.SetUnauthenticated(logins.Of(cl).unknown && !a.Default().Open())
		switch {
		case !UserOf(cl).Deleted() && mayKeepSubscriptions(cl):
		case current != nil && current.Client == cl:
			cl.Quit()
		default:
			cl.Kill()
		}
	}
}

func mayKeepSubscriptions(cl *engine.Client) bool {
	subscriptions := pubsub.SubscriptionsOf(cl)
	if subscriptions == nil {
		return true
	}
	for _, kind := range [...]pubsub.Kind{pubsub.Channel, pubsub.Pattern, pubsub.Shard} {
		for topic := range subscriptions.Topics(kind) {
			if !UserOf(cl).MayKeep(topic.Name(), kind == pubsub.Pattern) {
				return false
			}
		}
	}
	return true
}

// CopyUsers returns a copy of an engine's users, or nil if nothing has yet needed more than the default one.
func CopyUsers(e *engine.Engine) *Users {
	a := accesses.Peek(e)
	if a == nil {
		return nil
	}
	users := NewUsers(a.commands)
	users.CopyFrom(a.Users)
	return users
}

// SetUsers puts back what CopyUsers gave. Clients of the users that this removes are dropped.
func SetUsers(e *engine.Engine, users *Users) {
	if users == nil && accesses.Peek(e) == nil {
		return
	}
	a := Of(e)
	if users == nil {
		users = NewUsers(a.commands)
	}
	a.CopyFrom(users)
	a.Log.Clear()
	a.RulesChanged()
}
