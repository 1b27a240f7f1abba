//go:build unix

package program

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

func TestBinary(t *testing.T) {
	binary := process.Build(t)
	for name, test := range map[string]func(*testing.T, string){
		"version and help": testVersionAndHelp,
		"failed starts":    testFailedStarts,
		"signals":          testSignals,
		"failed save":      testFailedSave,
		"daemon":           testDaemon,
		"systemd":          testSystemd,
		"log":              testLog,
	} {
		t.Run(name, func(t *testing.T) { test(t, binary) })
	}
}

// finish runs the binary in a new folder until it exits.
func finish(t *testing.T, binary, stdin string, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	var out, errOut strings.Builder
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = t.TempDir(), strings.NewReader(stdin), &out, &errOut
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

func testVersionAndHelp(t *testing.T, binary string) {
	shape := regexp.MustCompile(`^Redis server v=8\.8\.0 sha=[0-9a-f]{8}:[01] malloc=\S+ bits=\d+ build=[0-9a-f]{16} understudy=\S+\n$`)
	if out, _, code := finish(t, binary, "", "--version"); code != 0 || !shape.MatchString(out) {
		t.Errorf("--version: %d, %q", code, out)
	}
	if out, _, code := finish(t, binary, "", "-h"); code != 0 || !strings.Contains(out, "Usage:") {
		t.Errorf("-h: %d, %q", code, out)
	}
}

func testFailedStarts(t *testing.T, binary string) {
	taken := takePort(t)
	for directives, want := range map[string]string{
		"port " + taken:                   "Failed listening on port " + taken + " of 127.0.0.1: Address already in use",
		"daemonize yes\nport " + taken:    "understudy: Failed listening on port " + taken,
		"hz x":                            "standard input, line 2: 'hz x': argument couldn't be parsed",
		"rename-command nothing x":        "line 2: 'rename-command \"nothing\"': No such command",
		"rename-command get set":          "Target command name already exists",
		"logfile missing/log":             "can't open the log file",
		"unixsocket missing/socket":       "can't open Unix socket missing/socket: No such file or directory",
		"tls-port " + process.FreePort(t): "TLS needs both tls-cert-file and tls-key-file",
	} {
		_, stderr, code := finish(t, binary, "port auto\n"+directives, "-", "--pidfile", "pid")
		if code != 1 || !strings.Contains(stderr, want) || strings.Count(stderr, "\n") != 1 {
			t.Errorf("%q: exit %d, %q", directives, code, stderr)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func testSignals(t *testing.T, binary string) {
	for _, test := range []struct {
		signal os.Signal
		flags  string
		saves  bool
	}{
		{syscall.SIGTERM, "", false},
		{syscall.SIGTERM, "--save 1000 1", true},
		{syscall.SIGINT, "--save 1000 1", true},
		{syscall.SIGINT, "--save 1000 1 --shutdown-on-sigint nosave", false},
		{syscall.SIGTERM, "--shutdown-on-sigterm save --rename-command shutdown other", true},
	} {
		s := process.Start(t, binary, strings.Fields("--pidfile pid "+test.flags)...)
		if pid, _ := os.ReadFile(filepath.Join(s.Dir, "pid")); string(pid) != strconv.Itoa(s.Pid())+"\n" {
			t.Errorf("the pidfile holds %q", pid)
		}
		require.NoError(t, s.Signal(syscall.SIGHUP))
		s.Dial(t).Must(t, "SET", "k", "v")
		require.NoError(t, s.Signal(test.signal))
		if code := s.Wait(); code != 0 || exists(filepath.Join(s.Dir, "dump.rdb")) != test.saves || exists(filepath.Join(s.Dir, "pid")) {
			t.Errorf("%+v: exit %d\n%s", test, code, s.Log())
		}
	}
}

func testFailedSave(t *testing.T, binary string) {
	s := process.Start(t, binary, "--save", "1000 1")
	dump, c := filepath.Join(s.Dir, "dump.rdb"), s.Dial(t)
	c.Must(t, "SET", "k", "v")
	require.NoError(t, os.Mkdir(dump, 0o700))
	require.NoError(t, s.Signal(syscall.SIGTERM))
	require.Eventually(t, "the failure", func() bool { return strings.Contains(s.Log(), "Errors trying to shut down") })
	expect(t, c, `"v"`, "GET", "k")
	require.NoError(t, os.Remove(dump))
	require.NoError(t, s.Signal(syscall.SIGTERM))
	if code := s.Wait(); code != 0 || !exists(dump) {
		t.Errorf("exit %d\n%s", code, s.Log())
	}
}

func testDaemon(t *testing.T, binary string) {
	pidfile := filepath.Join(t.TempDir(), "pid")
	out, stderr, code := finish(t, binary, "hz 33", "--daemonize", "yes", "--port", "auto", "--save", "", "--pidfile", pidfile, "-")
	text, _ := os.ReadFile(pidfile)
	if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
		t.Cleanup(func() {
			if exists(pidfile) {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		})
	}
	_, addr, found := strings.Cut(out, "Listening on ")
	if code != 0 || !found || len(text) == 0 {
		t.Fatalf("exit %d, pidfile %q\n%s%s", code, text, out, stderr)
	}
	c := wire.Dial(t, strings.TrimSpace(addr))
	expect(t, c, `["hz", "33"]`, "CONFIG", "GET", "hz")
	require.NoError(t, c.Send("SHUTDOWN"))
	require.Eventually(t, "the pidfile to go", func() bool { return !exists(pidfile) })
}

func testSystemd(t *testing.T, binary string) {
	path := socketPath(t)
	systemd, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: path})
	require.NoError(t, err)
	defer func() { _ = systemd.Close() }()
	t.Setenv("NOTIFY_SOCKET", path)
	process.Start(t, binary, "--supervised", "systemd", "--daemonize", "yes", "--pidfile", "pid")
	require.NoError(t, systemd.SetDeadline(time.Now().Add(time.Minute)))
	state := make([]byte, len("READY=1"))
	if _, err := io.ReadFull(systemd, state); err != nil || string(state) != "READY=1" {
		t.Errorf("got %q, %v", state, err)
	}
}

func testLog(t *testing.T, binary string) {
	s := process.Start(t, binary, "--requirepass", "hunter2", "--modules", "none")
	c := s.Dial(t)
	c.Must(t, "AUTH", "hunter2")
	for _, name := range []string{"json.get", "JSON.SET", "FT.\nforged", "ft.info", "nothing"} {
		expect(t, c, "unknown command", name)
	}
	c.Must(t, "CONFIG", "SET", "loglevel", "nothing")
	expect(t, c, "unknown command", "TS.ADD")
	require.NoError(t, c.Send("SHUTDOWN"))
	code, log := s.Wait(), s.Log()
	if code != 0 || strings.Count(log, "was started without") != 2 || strings.Contains(log, "hunter2") {
		t.Errorf("exit %d\n%s", code, log)
	}
	for line := range strings.Lines(log) {
		if !strings.HasPrefix(line, strconv.Itoa(s.Pid())+":M ") {
			t.Errorf("not a log line: %q", line)
		}
	}
}
