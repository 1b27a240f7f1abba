// Package acl holds a server's users and decides what each may do. Users and their rules know
// commands only as plain facts; access.go and gate.go tie them to an engine's clients.
// Unless its comment says otherwise, everything here needs the engine's lock.
package acl

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/release"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// Command is what ACL needs to know of a command or subcommand.
type Command struct {
	ID         int    // its index in the list given to NewUsers
	Name       string // in lower case, as "get" or "config|get"
	Shown      string // in refusals, where a module's command may have capitals
	Categories spec.Category
	Flags      spec.Flags
	Keys       spec.Keys
	Since      spec.Version
}

// DefaultName is the user that every connection starts as.
const DefaultName = "default"

// Users is the users of one server. A *User stays the same for as long as its
// name exists, so that connections can hold it through changes of its rules.
type Users struct {
	// AllChannelsByDefault is acl-pubsub-default: new users and selectors start with every channel.
	AllChannelsByDefault bool
	// Version is the release whose rules and names are understood.
	Version    spec.Version
	Categories spec.Categories

	commands []Command
	fallback User
	others   map[string]*User
}

// NewUsers starts with only the default user, who may do anything and needs no
// password. It keeps commands, and never changes them.
func NewUsers(commands []Command) *Users {
	return &Users{Version: spec.Latest, commands: commands, fallback: defaultUser()}
}

func defaultUser() User {
	return User{name: DefaultName, enabled: true, noPassword: true, unrestricted: true,
		root: Selector{startsWithAll: true, allCommands: true, allKeys: true, allChannels: true}}
}

// Default is the user that every connection starts as. It cannot be deleted.
func (us *Users) Default() *User { return &us.fallback }

// Get finds a user, or returns nil.
func (us *Users) Get(name string) *User {
	if name == DefaultName {
		return &us.fallback
	}
	return us.others[name]
}

// All lists the users in order of name.
func (us *Users) All() []*User {
	all := slices.AppendSeq([]*User{&us.fallback}, maps.Values(us.others))
	slices.SortFunc(all, func(a, b *User) int { return strings.Compare(a.name, b.name) })
	return all
}

// Authenticate returns the user with this name and password, or nil if there is none or it is off.
func (us *Users) Authenticate(name string, password []byte) *User {
	if u := us.Get(name); u != nil && u.accepts(password) {
		return u
	}
	return nil
}

// SetRequirePass makes password the default user's only one, or lets anyone in if it is empty.
func (us *Users) SetRequirePass(password string) {
	u := &us.fallback
	u.passwords, u.noPassword = nil, password == ""
	if password != "" {
		u.addPassword(hashPassword([]byte(password)))
	}
}

// Set creates or changes a user as ACL SETUSER does: it applies all the rules or none.
// Errors are in Redis's words, without the ERR code.
func (us *Users) Set(name string, rules []string) (*User, error) {
	if hasSpace(name) {
		return nil, errUserName
	}
	draft := us.newUser(name)
	if old := us.Get(name); old != nil {
		draft = old.clone()
	}
	return us.finish(draft, rules)
}

// Define creates a user afresh, as a "user" line of redis.conf does.
func (us *Users) Define(name string, rules []string) (*User, error) {
	return us.Set(name, append([]string{"reset"}, rules...))
}

func (us *Users) finish(draft User, rules []string) (*User, error) {
	var unclosed string
	if us.hasSelectors() {
		rules, unclosed = joinSelectors(rules)
	}
	if unclosed != "" {
		return nil, ruleError("Unmatched parenthesis in acl selector starting at '" + unclosed + "'.")
	}
	for _, rule := range rules {
		if err := us.apply(&draft, rule); err != nil {
			return nil, ruleError(fmt.Sprintf("Error in ACL SETUSER modifier '%s': %v", rule, err))
		}
	}
	return us.install(draft), nil
}

// hasSelectors also stands for what came with them: %R~, %W~ and rules that deny a subcommand.
func (us *Users) hasSelectors() bool { return release.Selectors.In(us.Version) }

func (us *Users) newUser(name string) User { return User{name: name, root: us.newSelector()} }

func (us *Users) newSelector() Selector { return Selector{allChannels: us.AllChannelsByDefault} }

func (us *Users) install(draft User) *User {
	draft.unrestricted = draft.root.allCommands && draft.root.allKeys && draft.root.allChannels
	u := us.Get(draft.name)
	if u == nil {
		if us.others == nil {
			us.others = make(map[string]*User)
		}
		u = new(User)
		us.others[draft.name] = u
	}
	*u = draft
	return u
}

// Delete removes a user other than the default one, and reports whether it
// existed. Whoever still holds the user finds it Deleted, and allowed nothing.
func (us *Users) Delete(name string) bool {
	u := us.others[name]
	if u != nil {
		*u = User{name: name, deleted: true}
		delete(us.others, name)
	}
	return u != nil
}

// CopyFrom makes the users the same as those of from, which it shares nothing with afterwards.
func (us *Users) CopyFrom(from *Users) {
	for name := range us.others {
		if from.others[name] == nil {
			us.Delete(name)
		}
	}
	us.install(from.fallback.clone())
	for _, u := range from.others {
		us.install(u.clone())
	}
}

// find looks a command up by its full name, in any letter case.
func (us *Users) find(name string) *Command {
	for i := range us.commands {
		if is(name, us.commands[i].Name) {
			return &us.commands[i]
		}
	}
	return nil
}

// is compares s with an ASCII word, ignoring case. Equal lengths rule out Unicode's other foldings.
func is(s, word string) bool { return len(s) == len(word) && strings.EqualFold(s, word) }

func hasSpace(s string) bool { return strings.ContainsAny(s, " \t\n\v\f\r\x00") }

// ruleError is a refusal in Redis's words, which do not follow Go's style for errors.
type ruleError string

func (e ruleError) Error() string { return string(e) }

const (
	errUserName     ruleError = "Usernames can't contain spaces or null characters"
	errSyntax       ruleError = "Syntax error"
	errUnknownName  ruleError = "Unknown command or category name in ACL"
	errNestedFirst  ruleError = "Allowing first-arg of a subcommand is not supported"
	errNoSuchSecret ruleError = "The password you are trying to remove from the user does not exist"
	errBadHash      ruleError = "The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters"
	errAfterAllKeys ruleError = "Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not have any effect. " +
		"Try 'resetkeys' to start with an empty list of patterns"
	errAfterAllChannels ruleError = "Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does not have any effect. " +
		"Try 'resetchannels' to start with an empty list of channels"
)
