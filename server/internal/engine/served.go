package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/release"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// Served is the commands of a Table that one server has, and their names there.
type Served struct {
	// Sentinel is set on a server that has only a sentinel's commands.
	Sentinel bool

	table   *Table
	version spec.Version
	aliases map[string]*Command
	stock   bool // it serves the latest release's commands, under their own names
}

func (s *Served) setVersion(v spec.Version) {
	s.version = v
	s.stock = !s.predates(spec.Latest) && s.aliases == nil
}

// Lookup returns the command that this server's clients reach by name, or nil.
func (s *Served) Lookup(name []byte) *Command {
	cmd := s.table.named(name)
	if s.aliases != nil {
		if alias, ok := s.aliases[strings.ToLower(string(name))]; ok {
			cmd = alias
		}
	}
	if cmd == nil || !s.Serves(cmd) {
		return nil
	}
	return cmd
}

// LookupPropagated is Lookup for a command from a primary or an AOF. Redis's search sends those under internal
// names, which are the public ones after an underscore.
func (s *Served) LookupPropagated(name []byte) *Command {
	cmd := s.Lookup(name)
	if cmd == nil && len(name) > 1 && name[0] == '_' {
		return s.Lookup(name[1:])
	}
	return cmd
}

// Serves reports whether cmd exists in the version and the mode that this server stands in for.
func (s *Served) Serves(cmd *Command) bool {
	if s.predates(cmd.Needs()) || !s.table.Has(cmd.Module) {
		return false
	}
	if s.Sentinel {
		return cmd.Flags&(spec.Sentinel|spec.OnlySentinel|Own) != 0
	}
	return cmd.Flags&spec.OnlySentinel == 0
}

// Needs is the release that a server must stand in for to have cmd. A module's Since may be
// a version of its own; what it had when it was first bundled goes with any release.
func (cmd *Command) Needs() spec.Version {
	if cmd.Module != nil && cmd.Since <= spec.Bundling {
		return 0
	}
	return cmd.Since
}

// predates reports whether the release that this server stands in for came before v.
func (s *Served) predates(v spec.Version) bool { return s.version != 0 && s.version < v }

// Lacks reports whether the release that this server stands in for came before a feature.
func (s *Served) Lacks(f release.Feature) bool { return s.predates(spec.Version(f)) }

// Alias makes a name mean cmd, or nothing if cmd is nil.
func (s *Served) Alias(name string, cmd *Command) {
	if s.aliases == nil {
		s.aliases = map[string]*Command{}
	}
	s.aliases[strings.ToLower(name)], s.stock = cmd, false
}

// Removed reports whether rename-command has left cmd, or its parent, without a name.
func (s *Served) Removed(cmd *Command) bool {
	cmd = cmp.Or(cmd.Parent, cmd)
	_, renamed := s.aliases[cmd.Name]
	return renamed && !slices.Contains(slices.Collect(maps.Values(s.aliases)), cmd)
}

// Version is the Redis release that this server reports.
func (s *Served) Version() spec.Version { return cmp.Or(s.version, spec.Latest) }

// Mode is "standalone", "cluster" or "sentinel".
func (e *Engine) Mode() string {
	switch {
	case e.Served.Sentinel:
		return "sentinel"
	case e.Config.ClusterEnabled:
		return "cluster"
	}
	return "standalone"
}
