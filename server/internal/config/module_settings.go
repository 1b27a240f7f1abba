package config

import "strings"

// A Parameter is a setting that a module adds. Files, flags and CONFIG treat it as any other.
type Parameter struct{ row parameter }

// Immutable returns p as one that is set only at the start.
func (p Parameter) Immutable() Parameter { return Parameter{*p.row.is(immutable)} }

// Argument returns p with the name by which a loadmodule line may set it, as "RETENTION_POLICY".
func (p Parameter) Argument(name string) Parameter {
	p.row.argument = name
	return p
}

// Checked returns p as one that takes only what check allows, given the other settings as they stand.
func (p Parameter) Checked(check func(c *Config, text string) error) Parameter {
	set := p.row.set
	p.row.set = func(c *Config, text string) error {
		if err := check(c, text); err != nil {
			return err
		}
		return set(c, text)
	}
	return p
}

// A Guard is a check that only CONFIG SET makes. A file, or a module's own command, may give a value that it refuses.
type Guard func(c *Config, text string) error

// Guarded returns p with a Guard.
func (p Parameter) Guarded(guard Guard) Parameter {
	p.row.guard = guard
	return p
}

// Admits holds the settings of one CONFIG SET to their guards, each of which sees the settings before it.
func (c *Config) Admits(settings []Setting, local bool) error {
	for i, s := range settings {
		p := c.lookup(s.Name)
		if c.lacks(p, strings.ToLower(s.Name)) || p.guard == nil {
			continue
		}
		before, err := c.With(settings[:i], local)
		if err != nil {
			return err
		}
		if err := p.guard(before, s.Value); err != nil {
			return c.badValue(p, s, err)
		}
	}
	return nil
}

// A Value reads one of a module's settings. It is quick for a default, and parses any other value each time.
type Value[T any] func(*Config) T

// Integer declares a setting that is a whole number from least to most.
func Integer(name string, initial, least, most int64) (Parameter, Value[int64]) {
	return added(name, initial, integer[int64](least, most))
}

// Boolean declares a setting that is yes or no.
func Boolean(name string, initial bool) (Parameter, Value[bool]) {
	return added(name, initial, yesNo())
}

// Custom declares a setting with a syntax of its own. parse must take what format gives; its error should be a Reason.
func Custom[T any](name string, initial T, parse func(string) (T, error), format func(T) string) (Parameter, Value[T]) {
	return added(name, initial, kind[T]{parse: parse, format: format, spell: func(v T) []string { return []string{spellWords([]string{format(v)})} }})
}

func added[T any](name string, initial T, k kind[T]) (Parameter, Value[T]) {
	return Parameter{*stored(name, k.format(initial), k)}, func(c *Config) T {
		text, set := c.stored[name]
		if !set {
			return initial
		}
		v, _ := k.parse(text) // it was valid when stored
		return v
	}
}

// A Table is the core's parameters and those of some modules. The zero Table has only the core's.
type Table struct{ parameters *table }

// An Addition is the settings of one module. Unless Module is nil, CONFIG knows them only on a server that has it.
type Addition struct {
	Module   *Module
	Settings func() []Parameter // or nil
}

// NewTable adds modules and their parameters to the core's.
func NewTable(additions []Addition) Table { return Table{newTable(additions)} }

func (t Table) get() *table {
	if t.parameters == nil {
		return parameters()
	}
	return t.parameters
}

// Default returns the settings of an embedded server. They are Redis's, except
// that it listens on a free port of loopback and has no save points.
func (t Table) Default() *Config { return t.get().embedded.Clone() }

// Standalone returns the settings that the binary starts from. They are
// Redis's, except that it listens on loopback only.
func (t Table) Standalone() *Config { return t.get().standalone.Clone() }

// Stored is the text of one of a module's settings, for a module that has too many to keep a Value for each.
func (c *Config) Stored(name string) string {
	if text, set := c.stored[name]; set {
		return text
	}
	return c.table.all().byName[name].initial
}

// Hidden returns p as one that no pattern of CONFIG GET matches.
func (p Parameter) Hidden() Parameter { return Parameter{*p.row.is(hidden)} }
