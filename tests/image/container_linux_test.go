package image

import (
	"bufio"
	"cmp"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/require"
)

// outside is an address of each container that is not loopback, so that a client there counts as another machine's.
const outside = "192.0.2.1"

// options are those of docker run.
type options struct {
	user    string // a number
	env     []string
	capDrop bool // --cap-drop ALL
}

// A container is the entry point as process 1, with a network of its own.
type container struct {
	*exec.Cmd
	t   *testing.T
	log string // what it printed until it was ready or had ended
}

func (im *image) run(t *testing.T, o options, args ...string) *container {
	t.Helper()
	user := cmp.Or(o.user, "0")
	enter := []string{"unshare", "--mount-proc", "--root", im.root, "--wd", im.workdir, "--setuid", user, "--setgid", user}
	if o.capDrop {
		enter = append(enter, "setpriv", "--bounding-set", "-all", "--inh-caps", "-all")
	}
	network := []string{"-c", `ip link set lo up && ip address add ` + outside + ` dev lo && exec "$@"`, "sh"}
	c := &container{t: t, Cmd: exec.CommandContext(t.Context(), "sh", slices.Concat(network, enter, im.entrypoint, args)...)}
	c.Env = append([]string{path}, o.env...)
	c.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWPID}
	out, err := c.StdoutPipe()
	require.NoError(t, err)
	c.Stderr = c.Stdout
	require.NoError(t, c.Start())
	t.Cleanup(func() { _ = c.Wait() }) // the context has killed it
	for lines := bufio.NewScanner(out); !strings.Contains(c.log, "Ready to accept connections") && lines.Scan(); {
		c.log += lines.Text() + "\n"
	}
	return c
}

// expect runs a line in the container's shell, as docker exec and --health-cmd do.
func (c *container) expect(line, want string) {
	c.t.Helper()
	cmd := exec.Command("nsenter", "--target", strconv.Itoa(c.Process.Pid), "--net", "--pid", "--mount", "--root", "--wd", "sh", "-c", line)
	cmd.Env = []string{path}
	if out, err := cmd.CombinedOutput(); err != nil || strings.Join(strings.Fields(string(out)), " ") != want {
		c.t.Errorf("%s: %v, saying %q; want %q. The log:\n%s", line, err, out, want, c.log)
	}
}

func (c *container) expectUser(uid string) {
	c.t.Helper()
	c.expect("awk '/^Uid/ { print $2, $3 }' /proc/1/status", uid+" "+uid)
}

func (c *container) expectLog(want string) {
	c.t.Helper()
	if !strings.Contains(c.log, want) {
		c.t.Errorf("the log lacks %q:\n%s", want, c.log)
	}
}

// stop is docker stop.
func (c *container) stop() {
	c.t.Helper()
	require.NoError(c.t, c.Process.Signal(syscall.SIGTERM))
	require.NoError(c.t, c.Wait())
}
