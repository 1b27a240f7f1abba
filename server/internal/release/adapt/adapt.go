// Package adapt turns the latest release's commands into an older one's, from outside their handlers.
//
// Each file named before* lists what one release changed, as rules that undo it. A server gets the rules of every
// release after its own, the newest first, so a rule sees the command as its own release has it.
// A server of the latest release gets none.
package adapt

import (
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// Module has no commands of its own.
var Module = engine.Module{Adapt: adapt, Families: []engine.Family{{Setup: setUp}}}

type (
	call    = engine.Call
	handler = func(*call) error
	// A change alters a row, which is the older release's own copy.
	change func(*engine.Command)
)

// A rule undoes one thing that a release did.
type rule struct {
	// rows are full names. "client|*" is all of a command's subcommands, "@geo" a group of COMMAND DOCS, and "*" every row. All are in lower case.
	rows string
	undo change
}

// A step is the rules that lead back from one release.
type step struct {
	from  spec.Version
	rules []rule
}

func steps() []step {
	return []step{
		{spec.Latest, slices.Concat(reports(), before88())},
		{8_06_00, before86()},
		{8_02_00, before82()},
		{8_00_00, before80()},
		{7_04_00, before74()},
		{7_02_00, before72()},
		{7_00_00, before70()},
		{6_02_07, before627()},
	}
}

func adapt(v spec.Version, rows []*engine.Command) {
	for _, s := range steps() {
		if v >= s.from {
			return
		}
		for _, r := range s.rules {
			for name := range strings.FieldsSeq(r.rows) {
				for _, row := range rows {
					if names(name, row) {
						r.undo(row)
					}
				}
			}
		}
	}
}

// names reports whether one word of a rule's rows stands for a row.
func names(word string, row *engine.Command) bool {
	if group, ok := strings.CutPrefix(word, "@"); ok {
		return row.Group == group
	}
	return matches(word, strings.ToLower(row.FullName))
}

// matches reports whether a name is the word, in which a last star stands for any text.
func matches(word, name string) bool {
	prefix, starred := strings.CutSuffix(word, "*")
	return name == word || starred && strings.HasPrefix(name, prefix)
}
