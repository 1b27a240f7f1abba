package acl

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/understudy-db/understudy/server/internal/glob"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// Reason is why a request was refused. When every selector refuses, the greatest reason is given.
type Reason uint8

// The reasons.
const (
	Allowed Reason = iota
	BadCommand
	BadKey
	BadAuth
	BadChannel
)

// String is the reason as ACL LOG gives it.
func (r Reason) String() string { return [...]string{"", "command", "key", "auth", "channel"}[r] }

// Verdict is the outcome of Check.
type Verdict struct {
	Reason Reason
	Pos    int // the argument that was refused, for a key or channel
}

// Object names what was refused.
func (v Verdict) Object(cmd *Command, args [][]byte) string {
	if v.Reason == BadCommand {
		return cmp.Or(cmd.Shown, cmd.Name)
	}
	return string(args[v.Pos])
}

// Message explains a refusal to the user who met it, who is not told which key or channel it was.
func (v Verdict) Message(u *User, cmd *Command) string {
	if v.Reason == BadCommand {
		return v.Explain(u, cmd, nil)
	}
	return "No permissions to access a " + v.Reason.String()
}

// Explain explains a refusal in full, as ACL DRYRUN does.
func (v Verdict) Explain(u *User, cmd *Command, args [][]byte) string {
	verb := "access"
	if v.Reason == BadCommand {
		verb = "run"
	}
	return "User " + u.name + " has no permissions to " + verb + " the '" + v.Object(cmd, args) + "' " + v.Reason.String()
}

// Check decides whether u may make a request, whose first argument is the command's name.
func (u *User) Check(cmd *Command, args [][]byte) Verdict {
	if u.unrestricted {
		return Verdict{}
	}
	var scratch [16]spec.Key
	keys := cmd.Keys.Append(scratch[:0], args)
	verdict := u.root.check(cmd, args, keys)
	for i := 0; i < len(u.selectors) && verdict.Reason != Allowed; i++ {
		v := u.selectors[i].check(cmd, args, keys)
		if v.Reason == Allowed || v.Reason > verdict.Reason || v.Reason == verdict.Reason && v.Pos > verdict.Pos {
			verdict = v
		}
	}
	return verdict
}

// MayReadAnyKey reports whether a selector that allows the request also lets
// it read every key, which SORT needs for its BY and GET patterns.
func (u *User) MayReadAnyKey(cmd *Command, args [][]byte) bool {
	if u.unrestricted {
		return true
	}
	keys := cmd.Keys.Append(nil, args)
	return u.anySelector(func(s *Selector) bool {
		everyKey := func(k keyPattern) bool { return k.access&read != 0 && string(k.glob) == "*" }
		return (s.allKeys || slices.ContainsFunc(s.keys, everyKey)) && s.check(cmd, args, keys).Reason == Allowed
	})
}

// MayKeep reports whether u may stay subscribed to a channel or pattern.
func (u *User) MayKeep(channel []byte, isPattern bool) bool {
	return u.anySelector(func(s *Selector) bool { return s.allowsChannel(channel, isPattern) })
}

func (u *User) anySelector(test func(*Selector) bool) bool {
	found := test(&u.root)
	for i := 0; i < len(u.selectors) && !found; i++ {
		found = test(&u.selectors[i])
	}
	return found
}

func (s *Selector) check(cmd *Command, args [][]byte, keys []spec.Key) Verdict {
	if !s.allowsCommand(cmd, args) {
		return Verdict{Reason: BadCommand}
	}
	for _, k := range keys {
		if k.Flags&spec.NotKey == 0 && !s.allowsKey(args[k.Pos], k.Flags) {
			return Verdict{BadKey, k.Pos}
		}
	}
	end := 0
	switch cmd.Name {
	case "subscribe", "ssubscribe", "psubscribe":
		end = len(args)
	case "publish", "spublish":
		end = min(2, len(args))
	}
	for i := 1; i < end; i++ {
		if !s.allowsChannel(args[i], cmd.Name == "psubscribe") {
			return Verdict{BadChannel, i}
		}
	}
	return Verdict{}
}

func (s *Selector) allowsCommand(cmd *Command, args [][]byte) bool {
	if s.allCommands || cmd.Flags&spec.NoAuth != 0 {
		return true
	}
	if s.grants == nil {
		return false
	}
	g := &s.grants[cmd.ID]
	return g.allowed || len(args) > 1 && slices.ContainsFunc(g.firstArgs, func(a string) bool { return is(string(args[1]), a) })
}

func (s *Selector) allowsKey(key []byte, flags spec.KeyFlags) bool {
	var need access
	if flags&spec.Access != 0 {
		need |= read
	}
	if flags&(spec.Insert|spec.Update|spec.Delete) != 0 {
		need |= write
	}
	return s.allKeys || slices.ContainsFunc(s.keys, func(p keyPattern) bool { return p.access&need == need && glob.Match(p.glob, key) })
}

// allowsPrefix looks for a pattern that ends in a star, and so matches whatever follows a prefix that it matches.
func (s *Selector) allowsPrefix(prefix string) bool {
	return s.allKeys || slices.ContainsFunc(s.keys, func(p keyPattern) bool {
		rest, open := bytes.CutSuffix(p.glob, []byte("*"))
		escaped := (len(rest)-len(bytes.TrimRight(rest, `\`)))%2 == 1
		return p.access&read != 0 && open && !escaped && glob.Match(p.glob, []byte(prefix))
	})
}

// allowsChannel matches a channel against the patterns. A subscription pattern must be one of them exactly.
func (s *Selector) allowsChannel(channel []byte, isPattern bool) bool {
	return s.allChannels || slices.ContainsFunc(s.channels, func(p []byte) bool {
		if isPattern {
			return bytes.Equal(p, channel)
		}
		return glob.Match(p, channel)
	})
}
