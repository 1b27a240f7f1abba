package command

import (
	"testing"

	"github.com/understudy-db/understudy/server/internal/spec"
)

func TestRowsAreComplete(t *testing.T) {
	for _, cmd := range Table().All {
		if _, err := spec.ParseSyntax(cmd.Syntax); err != nil {
			t.Errorf("%s: %v", cmd.FullName, err)
		}
		if cmd.Summary == "" || cmd.Group == "" || cmd.Arity == 0 {
			t.Errorf("%s lacks a summary, a group or an arity", cmd.FullName)
		}
		if cmd.Run == nil && (cmd.Subcommands == nil || cmd.Accepts(1)) {
			t.Errorf("%s has no handler", cmd.FullName)
		}
		if Table().Find(cmd.FullName) != cmd {
			t.Errorf("%s is declared twice", cmd.FullName)
		}
	}
}
