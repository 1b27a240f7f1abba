package command

import (
	"testing"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// The differential fuzzer sees the table only as a client does. It leaves out MIGRATE
// and the admin commands (but for three of ACL's), which must therefore cover every row marked External.
func TestExternalRowsAreOutOfTheFuzzersReach(t *testing.T) {
	for _, cmd := range Table().All {
		if cmd.Flags&engine.External != 0 && cmd.Flags&spec.Admin == 0 && cmd.FullName != "migrate" && len(cmd.Subcommands) == 0 {
			t.Errorf("add %s to undrawn in tests/differential, and here", cmd.FullName)
		}
	}
}
