package acl

import (
	"bytes"
	"slices"
	"strings"
)

// Selector is one set of permissions: a request must have its command, all
// its keys and all its channels allowed by the same selector.
type Selector struct {
	allCommands   bool
	allKeys       bool
	allChannels   bool
	startsWithAll bool          // the rules follow +@all, not -@all
	rules         []string      // the command rules since then, less those that a later one replaced
	grants        []commandRule // their outcome for each command ID; nil while there are none
	keys          []keyPattern
	channels      [][]byte
}

type commandRule struct {
	allowed   bool
	firstArgs []string // if not allowed, the first arguments with which it is all the same
}

type keyPattern struct {
	glob   []byte
	access access
}

type access uint8

const (
	read access = 1 << iota
	write
)

func (s *Selector) clone() Selector {
	c := *s
	c.rules, c.grants = slices.Clone(s.rules), slices.Clone(s.grants)
	c.keys, c.channels = slices.Clone(s.keys), slices.Clone(s.channels)
	return c
}

func (s *Selector) apply(us *Users, rule string) error {
	switch {
	case rule == "":
		return errSyntax
	case rule == "~*", is(rule, "allkeys"), is(rule, "resetkeys"):
		s.keys, s.allKeys = nil, !is(rule, "resetkeys")
	case rule == "&*", is(rule, "allchannels"), is(rule, "resetchannels"):
		s.channels, s.allChannels = nil, !is(rule, "resetchannels")
	case is(rule, "+@all"), is(rule, "allcommands"):
		s.rules, s.grants, s.startsWithAll, s.allCommands = nil, nil, true, true
	case is(rule, "-@all"), is(rule, "nocommands"):
		s.rules, s.grants, s.startsWithAll, s.allCommands = nil, nil, false, false
	case rule[0] == '~', rule[0] == '%' && us.hasSelectors():
		return s.addKeyPattern(rule)
	case rule[0] == '&':
		return s.addChannel(rule[1:])
	case rule[0] == '+', rule[0] == '-':
		return s.addCommandRule(us, rule)
	default:
		return errSyntax
	}
	return nil
}

func (s *Selector) addKeyPattern(rule string) error {
	if s.allKeys {
		return errAfterAllKeys
	}
	mode, glob, _ := strings.Cut(rule, "~")
	p := keyPattern{glob: []byte(glob)}
	switch strings.ToUpper(mode) {
	case "%R":
		p.access = read
	case "%W":
		p.access = write
	case "", "%RW", "%WR":
		p.access = read | write
	}
	if p.access == 0 || hasSpace(glob) {
		return errSyntax
	}
	if i := slices.IndexFunc(s.keys, func(k keyPattern) bool { return bytes.Equal(k.glob, p.glob) }); i >= 0 {
		s.keys[i].access |= p.access
	} else {
		s.keys = append(s.keys, p)
	}
	return nil
}

func (s *Selector) addChannel(glob string) error {
	switch {
	case s.allChannels:
		return errAfterAllChannels
	case hasSpace(glob):
		return errSyntax
	case !slices.ContainsFunc(s.channels, func(c []byte) bool { return string(c) == glob }):
		s.channels = append(s.channels, []byte(glob))
	}
	return nil
}

// addCommandRule applies +name or -name, for a category, command, subcommand or first argument.
func (s *Selector) addCommandRule(us *Users, rule string) error {
	if s.grants == nil {
		s.grants = slices.Repeat([]commandRule{{allowed: s.startsWithAll}}, len(us.commands))
	}
	allow, name := rule[0] == '+', rule[1:]
	if category, ok := strings.CutPrefix(name, "@"); ok {
		c, ok := us.Categories.Parse(category, us.Version)
		if !ok {
			return errUnknownName
		}
		for i := range us.commands {
			if us.commands[i].Categories&c != 0 {
				s.grant(us, &us.commands[i], allow)
			}
		}
	} else if cmd := us.find(name); cmd != nil {
		// Before subcommands had rows, any first argument could be allowed, and none denied.
		if loose := !us.hasSelectors() && strings.Contains(name, "|"); loose && !allow || !loose && cmd.Since > us.Version {
			return errUnknownName
		}
		s.grant(us, cmd, allow)
	} else if !allow {
		return errUnknownName
	} else if err := s.grantFirstArg(us, name); err != nil {
		return err
	}
	rule = lowerASCII(rule)
	s.rules = append(slices.DeleteFunc(s.rules, func(old string) bool { return within(old[1:], rule[1:]) }), rule)
	return nil
}

// grant allows or forbids a command with all its subcommands.
func (s *Selector) grant(us *Users, cmd *Command, allow bool) {
	s.allCommands = s.allCommands && allow
	for i := range us.commands {
		if within(us.commands[i].Name, cmd.Name) {
			s.grants[i] = commandRule{allowed: allow}
		}
	}
}

// grantFirstArg applies a rule such as +select|0.
func (s *Selector) grantFirstArg(us *Users, name string) error {
	bar := strings.LastIndexByte(name, '|')
	cmd, arg := us.find(name[:max(bar, 0)]), name[bar+1:]
	switch {
	case cmd == nil || cmd.Since > us.Version:
		return errUnknownName
	case strings.Contains(cmd.Name, "|"):
		return errNestedFirst
	case arg == "" || hasSpace(arg): // with a space, the rule could not be written down and read back
		return errSyntax
	case slices.ContainsFunc(us.commands, func(c Command) bool { return c.ID != cmd.ID && within(c.Name, cmd.Name) }):
		return errUnknownName
	}
	g := &s.grants[cmd.ID]
	g.firstArgs = append(slices.Clip(g.firstArgs), arg) // clones share the old array
	return nil
}

// within reports whether name is parent, or parent followed by "|" and more.
func within(name, parent string) bool {
	rest, ok := strings.CutPrefix(name, parent)
	return ok && (rest == "" || rest[0] == '|')
}

func lowerASCII(s string) string {
	b := []byte(s)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] += 'a' - 'A'
		}
	}
	return string(b)
}

// Commands spells the command rules.
func (s *Selector) Commands() string {
	start := "-@all"
	if s.startsWithAll {
		start = "+@all"
	}
	return strings.Join(append([]string{start}, s.rules...), " ")
}

// Keys spells the key patterns.
func (s *Selector) Keys() string {
	if s.allKeys {
		return "~*"
	}
	words := make([]string, len(s.keys))
	for i, k := range s.keys {
		words[i] = [...]string{read: "%R~", write: "%W~", read | write: "~"}[k.access] + string(k.glob)
	}
	return strings.Join(words, " ")
}

// Channels spells the channel patterns.
func (s *Selector) Channels() string {
	if s.allChannels {
		return "&*"
	}
	if len(s.channels) == 0 {
		return ""
	}
	return "&" + string(bytes.Join(s.channels, []byte(" &")))
}

func (s *Selector) describe() string {
	words := []string{s.Keys(), "resetchannels", s.Channels(), s.Commands()}
	if s.allChannels {
		words[1] = ""
	}
	return strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " ")
}
