package config

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/release"
)

// A Module is one of those that Redis 8 bundles, and that a server may therefore have or lack.
type Module struct {
	Name    string // in the modules directive, as "json"
	Listed  string // in MODULE LIST, as "ReJSON"
	Version int
	File    string // that loadmodule names, or "" if Redis has it built in
	Options string // that INFO modules lists
	// Arguments, if set, reads the rest of a loadmodule line, for a module that takes more than pairs of a name and a value.
	Arguments func([]string) ([]Setting, error)
}

// A Load is a loadmodule line.
type Load struct {
	Module *Module
	Path   string
	Args   []string
}

// SearchImport is what to tell a program that wants the search module and has not imported it.
const SearchImport = `a Go program gets the search module with: import _ "github.com/understudy-db/understudy/server/search"`

// Has reports whether a server with these settings has m.
func (c *Config) Has(m *Module) bool {
	switch {
	case c.LoadOf(m).Args != nil:
		return true
	case c.modules != nil:
		return slices.Contains(c.modules, m)
	}
	return release.Modules.In(c.RedisVersion)
}

// LoadOf returns the line that loads m. If there is none, its Args are nil.
func (c *Config) LoadOf(m *Module) Load {
	for _, load := range c.loads {
		if load.Module == m {
			return load
		}
	}
	return Load{Module: m, Path: m.File}
}

// modulesParameter is "none", or names with spaces or commas between them. Unless it is given, Has goes by the version.
func modulesParameter() *parameter {
	get := func(c *Config) string {
		var names []string
		for _, m := range c.table.modules {
			if c.Has(m) {
				names = append(names, m.Name)
			}
		}
		if names == nil {
			return "none"
		}
		return strings.Join(names, " ")
	}
	set := func(c *Config, text string) error {
		names := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
		if c.modules = []*Module{}; len(names) == 1 && strings.EqualFold(names[0], "none") {
			return nil
		}
		for _, name := range names {
			i := slices.IndexFunc(c.table.modules, func(m *Module) bool { return strings.EqualFold(name, m.Name) || strings.EqualFold(name, m.Listed) })
			if i < 0 && strings.EqualFold(name, "search") {
				return Reason(SearchImport)
			} else if i < 0 {
				return Reason("argument must be none, or some of the following: " + strings.Join(mapped(c.table.modules, func(m *Module) string { return m.Name }), ", "))
			}
			c.modules = append(c.modules, c.table.modules[i])
		}
		return nil
	}
	spell := func(c *Config) []string {
		if c.modules == nil {
			return nil
		}
		return []string{get(c)}
	}
	return &parameter{name: "modules", traits: immutable | hidden | manyWords, get: get, set: set, spell: spell}
}

// loadModule applies a loadmodule line. No file is opened: its name says which of ours is meant.
func (c *Config) loadModule(values []string) error {
	if len(values) == 0 {
		return errArgumentCount
	}
	file := strings.ToLower(path.Base(strings.ReplaceAll(values[0], `\`, "/")))
	stem := func(file string) string { return strings.TrimPrefix(file[:strings.IndexByte(file+".", '.')], "lib") }
	i := slices.IndexFunc(c.table.modules, func(m *Module) bool { return m.File != "" && stem(m.File) == stem(file) })
	if i < 0 && stem(file) == "redisearch" { // Redis's own redis.conf loads it, needed or not
		c.LacksSearch = true
		return nil
	} else if i < 0 {
		return Reason("modules are not supported, apart from those that Redis 8 bundles")
	}
	load := Load{c.table.modules[i], values[0], append([]string{}, values[1:]...)}
	if c.LoadOf(load.Module).Args != nil {
		return fmt.Errorf("the module %s is loaded twice", load.Module.Listed)
	}
	c.loads = append(slices.Clip(c.loads), load)
	pairs := load.Args
	if load.Module.Arguments != nil {
		settings, err := load.Module.Arguments(load.Args)
		if err != nil {
			return err
		}
		pairs = nil
		for _, s := range settings {
			pairs = append(pairs, s.Name, s.Value)
		}
	}
	for pair := range slices.Chunk(pairs, 2) {
		if err := c.applyModuleArgument(load.Module, pair); err != nil {
			return fmt.Errorf("%.64s: %w", pair[0], err)
		}
	}
	return nil
}

func (c *Config) applyModuleArgument(m *Module, pair []string) error {
	rows := c.table.all().rows
	i := slices.IndexFunc(rows, func(p *parameter) bool {
		return p.module == m && (strings.EqualFold(pair[0], p.name) || p.argument != "" && strings.EqualFold(pair[0], p.argument))
	})
	switch {
	case i < 0:
		return Reason("the module has no such argument")
	case len(pair) < 2:
		return errArgumentCount
	}
	return rows[i].set(c, pair[1])
}
