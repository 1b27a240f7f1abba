//go:build unix

package program

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// A launched program is one that ends when its stdin is closed.
type launched struct {
	*exec.Cmd
	stdin  io.Closer
	stdout *bufio.Scanner
	stderr strings.Builder
}

func launch(t *testing.T, binary, dir string, args ...string) *launched {
	t.Helper()
	l := &launched{Cmd: exec.CommandContext(t.Context(), binary, append(args, "--exit-with-stdin", "yes")...)}
	l.Dir, l.Stderr = dir, &l.stderr
	stdin, err := l.StdinPipe()
	require.NoError(t, err)
	stdout, err := l.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, l.Start())
	l.stdin, l.stdout = stdin, bufio.NewScanner(stdout)
	return l
}

// env reads what --print-env prints.
func (l *launched) env(t *testing.T) map[string]string {
	t.Helper()
	env := map[string]string{}
	for l.stdout.Scan() {
		if l.stdout.Text() == "" {
			return env
		}
		name, value, _ := strings.Cut(l.stdout.Text(), "=")
		env[name] = value
	}
	t.Fatalf("it ended with %v, saying %q", l.Wait(), &l.stderr)
	return nil
}

func (l *launched) end(t *testing.T) {
	t.Helper()
	require.NoError(t, l.stdin.Close())
	if err := l.Wait(); err != nil {
		t.Errorf("it ended with %v, saying %q", err, &l.stderr)
	}
}

func TestLauncher(t *testing.T) {
	binary := process.Build(t)
	for subcommand, variable := range map[string]string{"run": "REDIS_URL", "cluster": "REDIS_CLUSTER_NODES", "sentinel": "REDIS_SENTINEL_MASTER"} {
		t.Run(subcommand, func(t *testing.T) {
			dir := t.TempDir()
			l := launch(t, binary, dir, subcommand, "--print-env", "yes")
			env := l.env(t)
			addr := address(env)
			if env["REDIS_URL"] != "redis://"+addr || env[variable] == "" || strings.HasSuffix(addr, ":6379") || strings.HasSuffix(addr, ":26379") {
				t.Fatalf("it printed %v", env)
			}
			expect(t, wire.Dial(t, addr), "PONG", "PING")
			l.end(t)
			if files, err := os.ReadDir(dir); len(files) > 0 || err != nil {
				t.Errorf("it left %v (%v)", files, err)
			}
		})
	}

	t.Run("a lone server saves", func(t *testing.T) {
		l := launch(t, binary, t.TempDir(), "--port", "auto", "--logfile", "log")
		l.end(t)
		if !exists(l.Dir + "/dump.rdb") {
			t.Error("there is no dump.rdb")
		}
	})

	t.Run("a busy script does not keep it", func(t *testing.T) {
		l := launch(t, binary, t.TempDir(), "run", "--print-env", "yes", "--busy-reply-threshold", "1")
		addr := strings.TrimPrefix(l.env(t)["REDIS_URL"], "redis://")
		busy, other := wire.Dial(t, addr), wire.Dial(t, addr)
		require.NoError(t, busy.Send("EVAL", "while true do end", "0"))
		require.Eventually(t, "the script to be busy", func() bool {
			reply, _ := other.Do("PING")
			return strings.Contains(reply.String(), "BUSY")
		})
		l.end(t)
	})

	for args, want := range map[string]string{
		"--exit-with-stdin":                                 "needs yes or no",
		"--exit-with-stdin 1":                               "needs yes or no",
		"--exit-with-stdin yes -":                           "cannot be used with -",
		"--port auto --exit-with-stdin yes --daemonize yes": "add --daemonize no",
		"run --print-env yes -- true":                       "cannot be used with a command",
		"run --exit-with-stdin yes":                         "needs a command",
		"cluster --shards many":                             "--shards needs a number",
		"help clutser":                                      "there is no subcommand",
	} {
		if out, err := exec.Command(binary, strings.Fields(args)...).CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v, saying %q; want %q", args, err, out, want)
		}
	}
}

func TestHelp(t *testing.T) {
	binary := process.Build(t)
	for usage, ways := range map[string][]string{
		"[redis.conf]": {"help", "-h", "--help", "help --help", "--port 1 --help"},
		"run":          {"help run", "run -h", "run --help", "run --seed 1 --help -- true"},
		"cluster":      {"help cluster", "cluster --help", "cluster help"},
		"sentinel":     {"help sentinel", "sentinel --replicas 2 --help"},
	} {
		for _, args := range ways {
			out, err := exec.Command(binary, strings.Fields(args)...).Output()
			if err != nil || !strings.Contains(string(out), "Usage: understudy "+usage) || !strings.Contains(string(out), "TEST HELP") {
				t.Errorf("%s: %v, saying %q", args, err, out)
			}
		}
	}
	if out, err := exec.Command(binary, "run", "--", binary, "cluster", "--help").Output(); !strings.Contains(string(out), "--shards") {
		t.Errorf("a command's own --help: %v, saying %q", err, out)
	}
}
