package embedded

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/require"
)

// TestTheExamplesOfTheGoPage runs them with the newest go-redis, and twice, since a fault under synctest may need a second bubble.
// A block that has no package clause continues the one before it.
func TestTheExamplesOfTheGoPage(t *testing.T) {
	page, err := os.ReadFile("../../docs/go.md")
	require.NoError(t, err)
	var programs []string
	for _, rest := range strings.Split(string(page), "```go\n")[1:] {
		if block, _, _ := strings.Cut(rest, "```"); strings.HasPrefix(block, "package ") {
			programs = append(programs, block)
		} else {
			programs[len(programs)-1] += block
		}
	}
	args, dir := []string{"test", "-v", "-count=2"}, t.TempDir()
	for i, program := range programs {
		path := filepath.Join(dir, fmt.Sprintf("app%d_test.go", i))
		require.NoError(t, os.WriteFile(path, []byte(program), 0o644))
		args = append(args, path)
	}
	out, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
	if want := 2 * strings.Count(string(page), "\nfunc Test"); err != nil || strings.Count(string(out), "--- PASS") != want || strings.Contains(string(out), "understudy: ") {
		t.Errorf("want %d passes and no warning: %v\n%s", want, err, out)
	}
}
