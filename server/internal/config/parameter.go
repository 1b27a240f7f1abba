package config

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/understudy-db/understudy/server/internal/release"
)

// A parameter is one row of the table.
type parameter struct {
	name, alias string
	initial     string // the default; if empty, the zero value is
	traits      traits
	set         func(*Config, string) error
	get         func(*Config) string
	spell       func(*Config) []string // the arguments of each line that a file needs
	check       func(*Config) error    // holds a value just set against the other settings
	guard       Guard
	honours     func(*Config) bool // for an unhonoured one, whether its value is met although it is not the default
	refusal     Reason             // for an unhonoured one, Redis's own words for CONFIG SET, if it has any
	module      *Module            // that a server must have for CONFIG to know it, if any
	argument    string             // its name on that module's loadmodule line
}

type traits uint8

const (
	immutable  traits = 1 << iota // set only at the start
	hidden                        // matched by no CONFIG GET pattern
	protected                     // guarded by enable-protected-configs
	secret                        // kept out of SLOWLOG and the log
	manyWords                     // a file may give the value as several arguments
	inert                         // stored, and without effect
	unhonoured                    // inert, and more than tuning: a value but the default gets a warning at the start, and an error from CONFIG SET
)

func (p *parameter) is(t traits) *parameter {
	p.traits |= t
	return p
}

func (p *parameter) aka(alias string) *parameter {
	p.alias = alias
	return p
}

func (p *parameter) checked(check func(*Config) error) *parameter {
	p.check = check
	return p
}

func (p *parameter) honouredIf(honours func(*Config) bool) *parameter {
	p.honours = honours
	return p.is(unhonoured)
}

func (p *parameter) refusedWith(why Reason) *parameter {
	p.refusal = why
	return p.is(unhonoured)
}

// maxListSize bounds a value that is split into words, each of which costs memory and, in INFO, time.
const maxListSize = 64 << 10

// assign sets p in a running server's c, which may be left half changed by an error.
func (p *parameter) assign(c *Config, text string) error {
	if p.traits&manyWords != 0 && len(text) > maxListSize {
		return Reason("argument must not be longer than 64 KB")
	}
	if err := p.set(c, text); err != nil || p.check == nil {
		return err
	}
	return p.check(c)
}

// declare makes a parameter whose value has kind k and is kept by load and store.
func declare[T any](name, initial string, k kind[T], load func(*Config) T, store func(*Config, T)) *parameter {
	p := &parameter{
		name:    name,
		initial: initial,
		get:     func(c *Config) string { return k.format(load(c)) },
		set: func(c *Config, text string) error {
			v, err := k.parse(text)
			if err == nil {
				store(c, v)
			}
			return err
		},
		spell: func(c *Config) []string {
			if k.spell != nil {
				return k.spell(load(c))
			}
			return []string{k.format(load(c))}
		},
	}
	if k.words {
		p.traits = manyWords
	}
	return p
}

// field declares a parameter that is a field of Config.
func field[T any](name, initial string, k kind[T], at func(*Config) *T) *parameter {
	return declare(name, initial, k, func(c *Config) T { return *at(c) }, func(c *Config, v T) { *at(c) = v })
}

// stored declares a parameter that has no effect here.
func stored[T any](name, initial string, k kind[T]) *parameter {
	load := func(c *Config) T {
		text, ok := c.stored[name]
		if !ok {
			text = initial
		}
		v, _ := k.parse(text) // it was valid when stored
		return v
	}
	store := func(c *Config, v T) { c.store(name, k.format(v)) }
	return declare(name, initial, k, load, store).is(inert)
}

func (c *Config) store(name, text string) {
	next := make(map[string]string, len(c.stored)+1)
	maps.Copy(next, c.stored)
	next[name] = text
	c.stored = next
}

// A table is every parameter, with the defaults that follow from them.
type table struct {
	effective []*parameter
	// all has the stored parameters too. A start needs none of those unless it sets one, so they are made on first use.
	all                  func() *index
	modules              []*Module
	standalone, embedded Config
}

type index struct {
	rows   []*parameter
	byName map[string]*parameter // aliases too
}

// parameters returns the core's table, which is built on first use and never changed.
var parameters = sync.OnceValue(func() *table { return newTable(nil) })

func newTable(additions []Addition) *table {
	t := &table{effective: effectiveParameters()}
	t.all = sync.OnceValue(func() *index { return newIndex(t.effective, additions) })
	t.standalone.table = t
	for _, p := range t.effective {
		if p.initial != "" && p.set(&t.standalone, p.initial) != nil {
			panic("config: bad default for " + p.name)
		}
	}
	for _, a := range additions {
		if a.Module != nil {
			t.modules = append(t.modules, a.Module)
		}
	}
	t.embedded = t.standalone
	t.embedded.Port, t.embedded.PortAuto, t.embedded.Save = 0, true, nil
	t.standalone.Standalone = true
	return t
}

func newIndex(effective []*parameter, additions []Addition) *index {
	all := &index{rows: slices.Concat(effective, storedParameters())}
	for _, a := range additions {
		if a.Settings == nil {
			continue
		}
		for _, p := range a.Settings() {
			p.row.module = a.Module
			all.rows = append(all.rows, &p.row)
		}
	}
	all.byName = make(map[string]*parameter, 2*len(all.rows))
	for _, p := range all.rows {
		if all.byName[p.name] = p; p.alias != "" {
			all.byName[p.alias] = p
		}
	}
	return all
}

func (c *Config) lookup(name string) *parameter { return c.table.all().byName[strings.ToLower(name)] }

// lookupAtStart is lookup for a directive, which seldom needs the index.
func (c *Config) lookupAtStart(name string) *parameter {
	for _, p := range c.table.effective {
		if p.name == name {
			return p
		}
	}
	return c.lookup(name)
}

// Get returns the named parameter's value as CONFIG GET gives it.
func (c *Config) Get(name string) (value string, ok bool) {
	p := c.lookup(name)
	if c.lacks(p, name) {
		return "", false
	}
	return p.get(c), true
}

// Names yields the names and aliases that a CONFIG GET pattern can match.
func (c *Config) Names() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, p := range c.table.all().rows {
			if p.traits&hidden == 0 && (!yield(p.name) || p.alias != "" && !yield(p.alias)) {
				return
			}
		}
	}
}

// Secret reports whether the named parameter's value must stay out of logs.
func (c *Config) Secret(name string) bool {
	p := c.lookup(name)
	return p != nil && p.traits&secret != 0
}

// A Setting is one name and value of a CONFIG SET.
type Setting struct{ Name, Value string }

// SetFailed returns CONFIG SET's error for a parameter that could not be set.
func SetFailed(name string, cause error) error {
	return fmt.Errorf("CONFIG SET failed (possibly related to argument '%s') - %w", name, cause)
}

// With returns a copy of c with all the settings of one CONFIG SET, or that
// command's error, less its code. local tells whether the client is.
func (c *Config) With(settings []Setting, local bool) (*Config, error) {
	seen := make(map[string]bool)
	for _, s := range settings {
		p, name := c.lookup(s.Name), strings.ToLower(s.Name)
		switch {
		case !release.ManyParameters.In(c.RedisVersion) && (c.lacks(p, name) || p.traits&immutable != 0):
			return nil, Reason("Unsupported CONFIG parameter: " + s.Name)
		case c.lacks(p, name):
			return nil, Reason("Unknown option or number of arguments for CONFIG SET - '" + s.Name + "'")
		case p.traits&immutable != 0:
			return nil, SetFailed(s.Name, Reason("can't set immutable config"))
		case p.traits&protected != 0 && !c.EnableProtectedConfigs.Allows(local):
			return nil, SetFailed(s.Name, Reason("can't set protected config"))
		case seen[name]:
			return nil, SetFailed(s.Name, Reason("duplicate parameter"))
		}
		seen[name] = true
	}
	next := c.Clone()
	for _, s := range settings {
		p := c.lookup(s.Name)
		err := c.refusesValue(p, s.Value)
		if err == nil {
			err = p.assign(next, s.Value)
		}
		if err == nil && p.unmet(next) && p.get(next) != p.get(c) {
			err = cmp.Or(p.refusal, Reason("a value other than '"+p.initial+"' is not supported"))
		}
		if err != nil {
			return nil, c.badValue(p, s, err)
		}
	}
	return next, nil
}
