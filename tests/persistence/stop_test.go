package persistence

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

func needUnix(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs signals, sh and flock")
	}
}

func testKillDuringSave(t *testing.T, binary string) {
	needUnix(t)
	dir, ofRedis := folderWith(t, "temp-1234.rdb", nil)
	temps := func() []string {
		files, err := filepath.Glob(filepath.Join(dir, "temp-*"))
		require.NoError(t, err)
		return files
	}
	s := process.Start(t, binary, "--dir", dir, "--rdb-key-save-delay", "600000000")
	c := s.Dial(t)
	c.Must(t, "SET", "key", "value")
	c.Must(t, "BGSAVE")
	for deadline := time.Now().Add(time.Minute); len(temps()) < 2; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the save made no file")
		}
	}
	if process.Start(t, binary, "--dir", dir).Dial(t).Must(t, "PING"); len(temps()) != 2 {
		t.Fatalf("while one server was saving, the start of another left %q", temps())
	}
	s.Kill()
	if process.Start(t, binary, "--dir", dir).Dial(t).Must(t, "PING"); len(temps()) != 1 || temps()[0] != ofRedis {
		t.Errorf("the start after the kill left %q", temps())
	}
}

func testSubcommandsThatCannotSave(t *testing.T, binary string) {
	needUnix(t)
	dir := t.TempDir()
	run := exec.Command(binary, "run", "--dir", dir, "--save", "3600 1", "--", "mkdir", "-p", filepath.Join(dir, "dump.rdb", "in the way"))
	if out, _ := run.CombinedOutput(); run.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), "not saved") {
		t.Errorf("run ended with status %d, saying %q", run.ProcessState.ExitCode(), out)
	}

	group := exec.Command(binary, "cluster", "--shards", "1", "--port", "auto", "--dir", dir, "--save", "3600 1")
	out, err := group.StdoutPipe()
	require.NoError(t, err)
	group.Stderr = group.Stdout
	require.NoError(t, group.Start())
	defer func() { _ = group.Process.Kill() }() // in case the test ends early
	lines := bufio.NewScanner(out)
	await := func(text string) string {
		t.Helper()
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return lines.Text()
			}
		}
		t.Fatalf("the cluster ended without saying %q", text)
		return ""
	}
	c := wire.Dial(t, strings.TrimSuffix(strings.Fields(await("Listening on"))[2], ":"))
	dump := filepath.Join(dir, "shards-1-node-0", "dump.rdb")
	require.NoError(t, os.MkdirAll(filepath.Join(dump, "in the way"), 0o755))
	require.NoError(t, group.Process.Signal(syscall.SIGTERM))
	await("still running")
	c.Must(t, "SET", "key", "value")
	require.NoError(t, os.RemoveAll(dump))
	require.NoError(t, group.Process.Signal(syscall.SIGTERM))
	require.NoError(t, group.Wait())
	if !strings.Contains(string(mustRead(t, dump)), "value") {
		t.Error("the second signal did not save the key")
	}
}
