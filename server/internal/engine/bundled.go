package engine

import (
	"slices"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// For returns the table of a server with these settings: t as its release has it, less the bundled modules that it lacks.
// Their rows stay in All, since all tables share the rows' IDs, but no name leads to them.
func (t *Table) For(cfg *config.Config) *Table {
	if cfg.RedisVersion < spec.Latest && !t.adapted {
		t = t.asOf(cfg.RedisVersion)
	}
	lacks := func(m Module) bool { return m.Bundled != nil && !cfg.Has(m.Bundled) }
	if !slices.ContainsFunc(t.modules, lacks) {
		return t
	}
	less := &Table{All: t.All, Categories: t.Categories, Settings: t.Settings, adapted: t.adapted, modules: slices.DeleteFunc(slices.Clone(t.modules), lacks)}
	less.gather()
	for _, module := range t.modules {
		if lacks(module) {
			less.Categories = less.Categories.Without(module.Categories)
		}
	}
	for _, cmd := range t.All {
		if cmd.Parent == nil && less.Has(cmd.Module) {
			*less.slotOf([]byte(cmd.Name)) = cmd
		}
	}
	return less
}

// Has reports whether the table has a bundled module. Every table has nil, which stands for the core.
func (t *Table) Has(m *config.Module) bool { return m == nil || slices.Contains(t.bundled, m) }

// Modules lists the bundled modules that the server has. A sentinel has none.
func (s *Served) Modules() []*config.Module {
	if s.Sentinel {
		return nil
	}
	return s.table.bundled
}
