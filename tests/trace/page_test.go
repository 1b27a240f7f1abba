package trace

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
)

// innerTest keeps what is logged, and ends when it is told to.
type innerTest struct {
	testing.TB
	failed   bool
	cleanups []func()
	log      string
}

func (t *innerTest) Name() string                    { return "TestIt/../a b" }
func (t *innerTest) Failed() bool                    { return t.failed }
func (t *innerTest) Cleanup(cleanup func())          { t.cleanups = append([]func(){cleanup}, t.cleanups...) }
func (t *innerTest) Logf(format string, args ...any) { t.log += fmt.Sprintf(format, args...) }

func (t *innerTest) end() string {
	for _, cleanup := range t.cleanups {
		cleanup()
	}
	return t.log
}

func traceDir(t *testing.T) (files func() []string) {
	dir := filepath.Join(t.TempDir(), "new")
	t.Setenv("UNDERSTUDY_TRACE_DIR", dir)
	return func() []string {
		names, err := filepath.Glob(filepath.Join(dir, "*"))
		require.NoError(t, err)
		return names
	}
}

func readPrivate(t *testing.T, path string) pageData {
	t.Helper()
	info, err := os.Stat(path)
	require.NoError(t, err)
	if runtime.GOOS != "windows" {
		equal(t, info.Mode().Perm(), 0o600)
	}
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	return dataOf(t, string(page))
}

func TestRecordExplainsAFailure(t *testing.T) {
	files := traceDir(t)
	passed, unrecorded := &innerTest{TB: t}, &innerTest{TB: t, failed: true}
	server.Run(passed, server.Record())
	server.Run(unrecorded)
	equal(t, fmt.Sprint(passed.end(), unrecorded.end(), files()), "[]")

	failed := &innerTest{TB: t, failed: true}
	s := server.Run(failed, server.Record())
	dial(t, s).do(`SET greeting "hi\n"`)
	log := failed.end()
	equal(t, log, `understudy: the last 1 of 1 events:
    0.000 ms  client 1  SET greeting "hi\n" -> OK
understudy: the data:
db 0
  greeting (string) "hi\n"
understudy: the trace is in `+files()[0])
	equal(t, strings.HasPrefix(filepath.Base(files()[0]), "understudy-TestIt_.._a_b-"), true)
	equal(t, readPrivate(t, files()[0]).Title, failed.Name())
}

func TestAGroupIsExplainedOnce(t *testing.T) {
	files, failed := traceDir(t), &innerTest{TB: t, failed: true}
	c := server.RunCluster(failed, 3, 0, server.Record())
	dial(t, c.Owner("b")).do("SET b 1")
	c.Nodes()[2].Close()
	equal(t, strings.Count(failed.end(), "SET b 1"), 1)
	equal(t, len(files()), 1)
	equal(t, readPrivate(t, files()[0]).Nodes[0].Keys[0].Key, "b")
}

func TestAnEndlessScriptDoesNotHoldUpTheExplanation(t *testing.T) {
	files, failed := traceDir(t), &innerTest{TB: t, failed: true}
	dial(t, server.Run(failed, server.Record())).send(`EVAL "redis.call('SET','k',1) while true do end" 0`)
	equal(t, strings.Contains(failed.end(), "(script) SET k 1"), true)
	equal(t, readPrivate(t, files()[0]).Nodes[0].Busy, true)
}

func TestThePageHasTheKeysThatMatterAndOldWaiters(t *testing.T) {
	s := server.Run(t, server.Record(), server.Config("enable-debug-command", "yes"))
	dial(t, s).send("DEBUG POPULATE 20000", "GET key:123")
	node := dataOf(t, string(s.Trace())).Nodes[0]
	equal(t, fmt.Sprint(node.Keys[0].Key, len(node.Keys), node.Omitted), fmt.Sprint("key:123", 5000, 15000))

	require.NoError(t, s.Reset())
	dial(t, s).send("BLPOP jobs 0")
	c := dial(t, s)
	c.do("TEST LOG CLEAR")
	equal(t, fmt.Sprint(dataOf(t, c.do("TEST TRACE").Text).Nodes[0].Waiters), "[{[jobs]}]")
	c.do("TEST OUTAGE")
	equal(t, dataOf(t, c.do("TEST TRACE </script>").Text).Title, "</script>")
}

func TestThePageIsBoundedInBytes(t *testing.T) {
	s := server.Run(t, server.Record())
	c, binary := dial(t, s), strings.Repeat("\xff", 4000) // a page spends six bytes on each of these
	for range 3000 {
		c.Must(t, "SET", "k", binary)
	}
	c.Must(t, "GET", "last")
	page := string(s.Trace())
	if len(page) < 63<<20 || len(page) > 65<<20 {
		t.Errorf("it has %d bytes", len(page))
	}
	data := dataOf(t, page)
	equal(t, data.Lost+len(data.Events), 3001)
	equal(t, data.Events[len(data.Events)-1].Args[1], "last")
}

func TestTraceFlag(t *testing.T) {
	binary, dir := process.Build(t), t.TempDir()
	failing := []string{"--", binary, "--no-such-directive", "x"}
	for subcommand, nodes := range map[string]int{"run": 1, "cluster --shards 2 --replicas 0": 2, "sentinel --replicas 0 --sentinels 1": 2} {
		file := filepath.Join(dir, strings.Fields(subcommand)[0])
		out, err := exec.Command(binary, append(append(strings.Fields(subcommand), "--trace", file), failing...)...).CombinedOutput()
		if err == nil || !strings.Contains(string(out), "the trace is in "+file) {
			t.Fatalf("%s: %v: %s", subcommand, err, out)
		}
		equal(t, len(readPrivate(t, file).Nodes), nodes)
	}
	out, err := exec.Command(binary, "run", "--trace", filepath.Join(dir, "absent", "file"), "--", binary, "--version").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "--trace: ") || strings.Count(string(out), "\n") != 1 {
		t.Errorf("with a bad path: %v: %s", err, out)
	}
}
