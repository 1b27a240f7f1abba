package config

// A Parameter is a setting that a module adds. Files, flags and CONFIG treat it as any other.
type Parameter struct{ row parameter }

// A Value reads one of a module's settings.
type Value[T any] func(*Config) T

// Integer declares a setting that is a whole number from least to most.
func Integer(name string, initial, least, most int64) (Parameter, Value[int64]) {
	return added(name, initial, integer[int64](least, most))
}

func added[T any](name string, initial T, k kind[T]) (Parameter, Value[T]) {
	row := stored(name, k.format(initial), k)
	return Parameter{row}, func(c *Config) T {
		v, _ := k.parse(row.get(c)) // it was valid when stored
		return v
	}
}

// A Table is the core's parameters and those of some modules. The zero Table has only the core's.
type Table struct{ parameters *table }

// NewTable adds the parameters of modules to the core's.
func NewTable(added []Parameter) Table {
	if len(added) == 0 {
		return Table{}
	}
	var rows []parameter
	for _, p := range added {
		rows = append(rows, p.row)
	}
	return Table{newTable(rows)}
}

func (t Table) get() *table {
	if t.parameters == nil {
		return parameters()
	}
	return t.parameters
}

// Default returns the settings of an embedded server. They are Redis's, except
// that it listens on a free port of 127.0.0.1 and has no save points.
func (t Table) Default() *Config { return t.get().embedded.Clone() }

// Standalone returns the settings that the binary starts from. They are
// Redis's, except that it listens on loopback only.
func (t Table) Standalone() *Config { return t.get().standalone.Clone() }
