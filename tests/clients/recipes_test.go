package clients

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
)

// TestRecipes runs the programs in docs/testing.md, as that page says to.
func TestRecipes(t *testing.T) {
	page, err := os.ReadFile("../../docs/testing.md")
	require.NoError(t, err)
	modules, err := filepath.Abs("node/node_modules")
	require.NoError(t, err)
	binary, python := process.Build(t), filepath.Join(process.Cache(), "clients", "python", "bin", "python")
	for _, recipe := range []struct {
		language, file, needs string
		command               []string
	}{
		{"python", "test_app.py", python, []string{binary, "run", "--", python, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"}},
		{"js", "app.test.mjs", modules, []string{binary, "run", "--", "node", "--test"}},
	} {
		t.Run(recipe.language, func(t *testing.T) {
			if _, err := os.Stat(recipe.needs); err != nil {
				process.Missing(t, "the libraries are not installed; tests/clients/install installs them")
			}
			_, program, found := strings.Cut(string(page), "```"+recipe.language+"\n")
			if !found {
				t.Fatal("the page has no such program")
			}
			program, _, _ = strings.Cut(program, "```")
			path := filepath.Join(t.TempDir(), recipe.file)
			require.NoError(t, os.WriteFile(path, []byte(program), 0o644))
			require.NoError(t, os.Symlink(modules, filepath.Join(filepath.Dir(path), "node_modules")))
			cmd := exec.CommandContext(t.Context(), recipe.command[0], append(recipe.command[1:], path)...)
			cmd.Dir = "../.."
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}
