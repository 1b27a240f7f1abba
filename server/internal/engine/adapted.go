package engine

import (
	"slices"
	"sync"

	"github.com/understudy-db/understudy/server/internal/spec"
)

// adaptations holds the table of each adaptation that has been asked for, so that its servers share one.
var adaptations = struct {
	sync.Mutex
	tables map[adaptation]*Table
}{tables: map[adaptation]*Table{}}

type adaptation struct {
	of *Table
	to spec.Version
}

// asOf returns a table with rows of its own, which the modules have adapted to an older release.
func (t *Table) asOf(v spec.Version) *Table {
	adaptations.Lock()
	defer adaptations.Unlock()
	if known, ok := adaptations.tables[adaptation{t, v}]; ok {
		return known
	}
	older := *t
	older.All, older.adapted = make([]*Command, len(t.All)), true
	for _, original := range t.All {
		if original.Parent != nil {
			continue
		}
		row := *original
		row.Subcommands = slices.Clone(row.Subcommands)
		older.All[row.ID], *older.slotOf([]byte(row.Name)) = &row, &row
		for i := range row.Subcommands {
			sub := &row.Subcommands[i]
			sub.Parent, older.All[sub.ID] = &row, sub
		}
	}
	for _, row := range older.All {
		if v < row.Widened {
			row.Arity = -row.Arity
		}
	}
	for _, module := range t.modules {
		if module.Adapt != nil {
			module.Adapt(v, older.All)
		}
	}
	adaptations.tables[adaptation{t, v}] = &older
	return &older
}
