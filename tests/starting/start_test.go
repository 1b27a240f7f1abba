//go:build unix

package starting

import (
	"bufio"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// peers gives every server that is installed, by its folder's name.
func peers(t *testing.T) map[string]string {
	all := map[string]string{"redis": process.RedisTool(t, "redis-server"), "valkey": process.ValkeyServer(t)}
	older, _ := filepath.Glob(filepath.Join(process.Cache(), "peers", "redis-*", "bin", "redis-server"))
	for _, path := range older {
		all[filepath.Base(filepath.Dir(filepath.Dir(path)))] = path
	}
	return all
}

// start runs a server in a new folder, on a Unix socket alone. It returns a connection if
// the server became ready, and what it printed until then. Only file, if any, precedes those settings.
func start(t *testing.T, binary, file string, args ...string) (*wire.Conn, string) {
	t.Helper()
	dir, err := os.MkdirTemp("", "start") // t.TempDir's can be too long for a socket
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket := filepath.Join(dir, "socket")
	args = slices.Concat([]string{"--port", "0", "--unixsocket", socket, "--daemonize", "no", "--pidfile", "", "--logfile", ""}, args)
	if file != "" {
		args = slices.Insert(args, 0, file)
	}
	cmd := exec.CommandContext(t.Context(), binary, args...)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	cmd.Dir, cmd.Stderr = dir, cmd.Stdout
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the context has killed it
	var log strings.Builder
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if log.WriteString(lines.Text() + "\n"); strings.Contains(strings.ToLower(lines.Text()), "ready to accept connections") {
			conn, err := net.Dial("unix", socket)
			require.NoError(t, err)
			t.Cleanup(func() { _ = conn.Close() })
			return wire.NewConn(conn), log.String()
		}
	}
	return nil, log.String()
}

func mustStart(t *testing.T, binary, file string, args ...string) (*wire.Conn, string) {
	t.Helper()
	c, log := start(t, binary, file, args...)
	if c == nil {
		t.Fatalf("%s did not start:\n%s", binary, log)
	}
	return c, log
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
