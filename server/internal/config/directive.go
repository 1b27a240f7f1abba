package config

import (
	"fmt"
	"slices"
	"strings"
)

// maxDeclarations bounds the user lines, the rename-command lines and the save points.
const maxDeclarations = 10_000

const errSentinel Reason = "watching other processes is not supported; use 'understudy sentinel', which starts sentinels with a primary and replicas of their own"

// Apply takes one directive of a starting server, as a line of redis.conf
// would give it. After an error, c should be thrown away.
func (c *Config) Apply(name string, values ...string) error {
	return (&reader{config: c}).directive("configuration", append([]string{name}, values...))
}

// directive applies one line. An error gives its place and name, and never a
// value that could be a password.
func (r *reader) directive(where string, words []string) error {
	name, values := strings.ToLower(words[0]), words[1:]
	borrowed := r.throwaway != nil && len(r.open) > 0
	if name == "aclfile" {
		r.config.ACLFileReadOnly = borrowed
	}
	if borrowed {
		var applies bool
		if values, applies = r.throwaway.adapt(name, values); !applies {
			return nil
		}
	}
	var err error
	if name == "include" && len(values) == 1 {
		err = r.include(values[0])
	} else {
		err = r.config.apply(where, ownName(name), values)
	}
	if err == nil {
		return nil
	}
	shown := []string{name}
	if p := r.config.lookup(name); p != nil && p.traits&secret == 0 || name == "include" {
		shown = words
	}
	if slices.ContainsFunc(values, isComment) {
		err = fmt.Errorf("%w (a comment needs a line of its own)", err)
	}
	return fmt.Errorf("%s: '%.200s': %w", where, spellWords(shown), err)
}

func isComment(text string) bool { return strings.HasPrefix(text, "#") }

func (c *Config) apply(where, name string, values []string) error {
	if max(len(c.Users), len(c.RenameCommands), len(c.Save)) > maxDeclarations {
		return fmt.Errorf("more than %d users, renamed commands or save points", maxDeclarations)
	}
	if p := c.lookupAtStart(name); p != nil {
		return c.applyParameter(p, values)
	}
	switch name {
	case "user":
		if len(values) == 0 {
			return errArgumentCount
		}
		if slices.ContainsFunc(c.Users, func(u User) bool { return u.Name == values[0] }) {
			return Reason("Duplicate user found. A user can only be defined once in config files")
		}
		c.Users = append(slices.Clip(c.Users), User{Name: values[0], Rules: values[1:], Where: where})
	case "rename-command":
		if len(values) != 2 {
			return errArgumentCount
		}
		c.RenameCommands = append(slices.Clip(c.RenameCommands), Rename{From: values[0], To: values[1], Where: where})
	case "list-max-ziplist-entries", "list-max-ziplist-value", "lua-replicate-commands", "io-threads-do-reads":
		// Redis still reads these from old files, and ignores them.
	case "loadmodule":
		return c.loadModule(values)
	case "sentinel":
		return errSentinel
	default:
		return c.applyForeign(name, values)
	}
	return nil
}

func (c *Config) applyParameter(p *parameter, values []string) error {
	// A list given as one word is split again, quotes and all: launchers without a shell send --save '""'.
	if p.traits&manyWords != 0 && len(values) == 1 && values[0] != "" {
		var err error
		if values, err = splitQuoted(values[0]); err != nil {
			return err
		}
	}
	switch {
	case p.traits&manyWords == 0 && len(values) != 1,
		p.name != "save" && len(values) == 0,
		len(values) > 1 && slices.ContainsFunc(values, isComment):
		return errArgumentCount
	}
	earlier, own := c.Save, ownValues(p, values)
	if err := p.set(c, strings.Join(own, " ")); err != nil {
		return err
	}
	if p.traits&inert == 0 {
		c.noteIgnored(p.name, values, !slices.Equal(own, values))
	}
	if p.name == "save" {
		if c.saveGiven && len(c.Save) > 0 {
			c.Save = slices.Concat(earlier, c.Save)
		}
		c.saveGiven = true
	}
	return nil
}

// Check reports settings that are each valid, but cannot start a server together.
func (c *Config) Check() error {
	switch {
	case c.ACLFile != "" && len(c.Users) > 0:
		return Reason("users are declared both by user lines and by aclfile: keep one of the two")
	case c.ClusterEnabled && c.ReplicaOf.Host != "":
		return Reason("replicaof directive not allowed in cluster mode")
	case c.Standalone && c.UnixSocket == "" && (len(c.Bind) == 0 || c.Port == 0 && !c.PortAuto && !c.TLS.Listens()):
		return Reason("configured to not listen anywhere: give a port, tls-port or unixsocket ('port auto' picks a free port)")
	}
	return checkSparseKmax(c)
}
