//go:build unix

package controls

import (
	"bufio"
	"bytes"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

func TestRunSubcommand(t *testing.T) {
	binary, dir := process.Build(t), t.TempDir()
	cmd := exec.Command(binary, "run", "--requirepass", "pw", "--modules", "none", "--", "sh", "-c", `trap 'exit 7' TERM; echo "$REDIS_URL $REDIS_HOST:$REDIS_PORT"; while :; do sleep 0.01; done`)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	defer func() { _ = cmd.Process.Signal(syscall.SIGTERM) }() // in case the test ends early
	line, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	url, addr, _ := strings.Cut(strings.TrimSpace(line), " ")
	if url != "redis://:pw@"+addr {
		t.Errorf("the environment has %q", line)
	}
	c := client{wire.Dial(t, addr), t}
	c.ok("AUTH pw", "SET k v", "SAVE")
	c.do("json.get k", "(error) ERR unknown command...")
	c.do("CLIENT MAINT_NOTIFICATIONS ON", "(error) ERR unknown subcommand...")
	dialPort(t, c.ask("TEST SPAWN").Int(), nil).ok("AUTH pw", "TEST FAULT DROP COMMAND get", "TEST RESET")

	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 7 || !strings.HasSuffix(stderr.String(), "does not have: JSON.GET\n"+
		"understudy: this fault never struck, so it tested nothing: DROP COMMAND get\n") {
		t.Errorf("it ended with %v, saying %q", err, &stderr)
	}
	if _, err := net.Dial("tcp", addr); err == nil {
		t.Error("the server outlived the command")
	}
	if files, err := os.ReadDir(dir); len(files) > 0 || err != nil {
		t.Errorf("it left %v (%v)", files, err)
	}

	for want, args := range map[int][]string{0: {"--", "true"}, 1: {"true"}, 127: {"--", "no-such-program"}, 137: {"--", "sh", "-c", "kill -9 $$"}} {
		cmd := exec.Command(binary, append([]string{"run"}, args...)...)
		if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != want {
			t.Errorf("run %v: %v, saying %q; want status %d", args, err, out, want)
		}
	}
}
