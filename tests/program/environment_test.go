//go:build unix

package program

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

func TestSettingsFromTheEnvironment(t *testing.T) {
	binary := process.Build(t)
	defaults, err := filepath.Abs("../../packaging/image/defaults.conf")
	require.NoError(t, err)
	t.Setenv("UNDERSTUDY_DEFAULTS", defaults)
	t.Setenv("REDIS_ARGS", "--enable-test-command yes\n --requirepass 'two $words' --databases 3")
	c := process.Start(t, binary, "--databases", "5").Dial(t)
	c.Must(t, "AUTH", "two $words")
	for name, want := range map[string]string{"protected-mode": "no", "enable-test-command": "yes", "databases": "5"} {
		if got := c.Must(t, "CONFIG", "GET", name).Get(name).Text; got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}

	l := launch(t, binary, t.TempDir(), "run", "--print-env", "yes")
	wire.Dial(t, address(l.env(t))).Expect(t, "CONFIG GET protected-mode", `["protected-mode", "yes"]`)
	l.end(t)

	for _, bad := range []string{"--requirepass 'secret", "requirepass secret"} {
		t.Setenv("REDIS_ARGS", bad)
		if _, stderr, code := finish(t, binary, "", "--port", "none"); code != 1 || !strings.Contains(stderr, "REDIS_ARGS") || strings.Contains(stderr, "secret") {
			t.Errorf("%s: exit %d, %q", bad, code, stderr)
		}
	}
}
