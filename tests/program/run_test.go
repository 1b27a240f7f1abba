//go:build unix

package program

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

func address(env map[string]string) string {
	return net.JoinHostPort(env["REDIS_HOST"], env["REDIS_PORT"])
}

func TestRunKeepsItsPromiseWithATeamsFile(t *testing.T) {
	binary, home, taken := process.Build(t), t.TempDir(), takePort(t)
	file := filepath.Join(t.TempDir(), "redis.conf")
	require.NoError(t, os.WriteFile(filepath.Join(home, "more.conf"), []byte("hz 33\nappendonly yes\ndir /missing"), 0o600))
	text := strings.Join([]string{"port " + taken, "tls-port " + taken, "bind 127.0.0.2", "dir " + home, "include more.conf",
		"save 1 1", "dbfilename team.rdb", "shutdown-on-sigterm save", "daemonize yes", "pidfile pid", "logfile log", "unixsocket socket"}, "\n")
	require.NoError(t, os.WriteFile(file, []byte(text+"\n"), 0o600))

	for _, subcommand := range []string{"run", "run", "cluster --shards 1"} {
		l := launch(t, binary, home, append(strings.Fields(subcommand), file, "--print-env", "yes")...)
		env := l.env(t)
		c := wire.Dial(t, address(env))
		c.Expect(t, "CONFIG GET hz", `["hz", "33"]`)
		c.Expect(t, "INCR runs", "(integer) 1")
		c.Expect(t, "SAVE", "OK")
		c.Must(t, "CONFIG", "SET", "save", "1 1", "appendonly", "yes")
		expect(t, c, "without a config file", "CONFIG", "REWRITE")
		l.end(t)
		if files, _ := os.ReadDir(home); len(files) != 1 || env["REDIS_HOST"] != "127.0.0.1" {
			t.Errorf("%s was at %s, and left %v", subcommand, address(env), files)
		}
	}

	port, data := process.FreePort(t), t.TempDir()
	for _, runs := range []string{"1", "2"} {
		l := launch(t, binary, home, "run", file, "--print-env", "yes", "--port", port, "--dir", data)
		l.env(t)
		wire.Dial(t, "127.0.0.1:"+port).Expect(t, "INCR runs", "(integer) "+runs)
		l.end(t)
	}
	if !exists(filepath.Join(data, "team.rdb")) || !exists(filepath.Join(data, "appendonlydir")) {
		t.Error("--dir did not bring back the file's ways of saving")
	}
}

func TestRunLeavesATeamsACLFileAlone(t *testing.T) {
	const users = "user ann on nopass\n"
	binary, home := process.Build(t), t.TempDir()
	path := filepath.Join(home, "users.acl")
	require.NoError(t, os.WriteFile(filepath.Join(home, "redis.conf"), []byte("aclfile users.acl\n"), 0o600))
	for args, written := range map[string]bool{
		"run redis.conf": false, "run redis.conf --dir " + t.TempDir(): false, "cluster redis.conf --shards 1": false,
		"run redis.conf --aclfile users.acl": true,
	} {
		require.NoError(t, os.WriteFile(path, []byte(users), 0o600))
		l := launch(t, binary, home, append(strings.Fields(args), "--print-env", "yes")...)
		c := wire.Dial(t, address(l.env(t)))
		for _, request := range []string{"ACL SETUSER bob", "ACL SAVE", "ACL DELUSER bob", "ACL SETUSER eve", "ACL LOAD"} {
			c.Must(t, strings.Fields(request)...)
		}
		c.Expect(t, "ACL USERS", `["ann", "bob", "default"]`)
		l.end(t)
		if text, err := os.ReadFile(path); err != nil || (string(text) != users) != written {
			t.Errorf("%s left %q, %v", args, text, err)
		}
	}
}

func TestRunRunsWhatAShellWould(t *testing.T) {
	binary, dir := process.Build(t), t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "bin"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "bin", "bare"), []byte(`echo "$1 ${REDIS_URL%%:*}"; exit 3`), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "bin", "plain"), nil, 0o600))
	for script, want := range map[string]string{
		`PATH=./bin "$0" run -- bare 'a b'`:                         "a b redis\n3\n",
		`"$0" run -- bin/bare -c`:                                   "-c redis\n3\n",
		`"$0" run -- bin/plain 2>/dev/null`:                         "126\n",
		`"$0" run -- bin/none 2>/dev/null`:                          "127\n",
		`trap '' HUP; "$0" run -- sh -c 'kill -HUP $PPID $$; echo'`: "\n0\n",
	} {
		cmd := exec.Command("sh", "-c", script+"; echo $?", binary)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); string(out) != want {
			t.Errorf("%s: %v, saying %q", script, err, out)
		}
	}
}

func TestTheClosingListHoldsOnlyWhatIsMissing(t *testing.T) {
	binary := process.Build(t)
	for subcommand, want := range map[string]string{"run": "does not have: JSON.GET\n", "sentinel": ""} {
		l := launch(t, binary, t.TempDir(), subcommand, "--print-env", "yes", "--modules", "none")
		c := wire.Dial(t, address(l.env(t)))
		expect(t, c, "unknown", "TEST", "RESTE")
		expect(t, c, "unknown", "JSON.GET", "k")
		if l.end(t); !strings.HasSuffix(l.stderr.String(), want) || want == "" && l.stderr.Len() > 0 {
			t.Errorf("%s said %q", subcommand, &l.stderr)
		}
	}
}

func TestLocalhostMayBeIPv6(t *testing.T) {
	probe, err := net.Listen("tcp6", "[::1]:0")
	if err != nil {
		t.Skip(err)
	}
	require.NoError(t, probe.Close())
	l := launch(t, process.Build(t), t.TempDir(), "run", "--print-env", "yes")
	defer l.end(t)
	for _, port := range []string{l.env(t)["REDIS_PORT"], wire.Port(server.Run(t).Addr())} {
		wire.Dial(t, "[::1]:"+port).Expect(t, "TEST RESET", "OK")
	}
}
