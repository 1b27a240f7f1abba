package packages

import (
	"context"
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
)

var dist = flag.String("dist", "", "the folder that scripts/release wrote")

// A project is a user's folder, beside which ../understudy/dist has the built files, as the docs assume.
type project struct {
	dir  string
	page string // the text of its page in docs
	env  []string
}

// newProject copies a folder of this package. Its path has nothing but the given programs, and its own folder bin.
func newProject(t *testing.T, name string, programs ...string) project {
	if *dist == "" {
		t.Skip("needs -dist")
	}
	t.Parallel()
	top := t.TempDir()
	p := project{dir: filepath.Join(top, "a project"), page: read(t, "../../docs/"+name+".md")}
	require.NoError(t, os.CopyFS(p.dir, os.DirFS(name)))
	link(t, *dist, filepath.Join(top, "understudy", "dist"))
	for _, program := range append(programs, "sh") {
		path, err := exec.LookPath(program)
		if err != nil {
			process.Missing(t, program+" is not installed; see tests/packages/install")
		}
		link(t, path, filepath.Join(top, "bin", filepath.Base(program)))
	}
	p.env = []string{"HOME=" + os.Getenv("HOME"), "TMPDIR=" + top, "LANG=C.UTF-8", "NO_COLOR=1",
		"PATH=" + filepath.Join(p.dir, "bin") + ":" + filepath.Join(top, "bin")}
	return p
}

func link(t *testing.T, target, name string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(t, os.Symlink(target, name))
}

func read(t *testing.T, path string) string {
	t.Helper()
	b, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(b)
}

// in is the project as seen from one of its folders, with more variables.
func (p project) in(folder string, env ...string) project {
	p.dir, p.env = filepath.Join(p.dir, folder), slices.Concat(p.env, env)
	return p
}

// documented returns the page's code block that starts so.
func (p project) documented(t *testing.T, start string) string {
	t.Helper()
	block := regexp.MustCompile("(?s)```\\w+\n(" + start + ".*?)\n```").FindStringSubmatch(p.page)
	if block == nil {
		t.Fatalf("no block of the page starts with %s", start)
	}
	return block[1]
}

// copyExamples saves the page's blocks whose first line is a comment with one of these file names.
func (p project) copyExamples(t *testing.T, names ...string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(p.dir, 0o755))
	for _, name := range names {
		text := p.documented(t, "(?://|#) "+regexp.QuoteMeta(name)+"\n")
		require.NoError(t, os.WriteFile(filepath.Join(p.dir, name), []byte(text+"\n"), 0o644))
	}
}

func (p project) command(t *testing.T, line string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", "-c", "exec "+line)
	cmd.Dir, cmd.Env, cmd.WaitDelay = p.dir, append(p.env[:len(p.env):len(p.env)], "MEETING="+t.TempDir()), 5*time.Second
	return cmd
}

// run wants a command line to succeed, and its output to match each pattern.
func (p project) run(t *testing.T, line string, patterns ...string) string {
	t.Helper()
	return p.exits(t, 0, line, patterns...)
}

func (p project) exits(t *testing.T, status int, line string, patterns ...string) string {
	t.Helper()
	cmd := p.command(t, line)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%s: %v, want status %d\n%s", line, err, status, out)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).Match(out) {
			t.Fatalf("%s printed nothing like %s:\n%s", line, pattern, out)
		}
	}
	return string(out)
}

// explainsFailures runs the tests in the folder failing, of which so many fail on purpose and one injects a fault in vain.
func (p project) explainsFailures(t *testing.T, line string, failures int) {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "new folder")
	out := p.in(".", "UNDERSTUDY_TRACE_DIR="+folder).exits(t, 1, line, "(?i)never struck: .*lpush", "(?i)set the-clue 1")
	traces, _ := filepath.Glob(filepath.Join(folder, "*"))
	if len(traces) != failures {
		t.Fatalf("%s wrote %q, want %d traces:\n%s", line, traces, failures, out)
	}
	for _, trace := range traces {
		if !strings.Contains(out, "the trace is in "+trace) {
			t.Errorf("%s did not name %s:\n%s", line, trace, out)
		}
		if page := read(t, trace); !strings.Contains(page, "<html") || !strings.Contains(page, "the-clue") || strings.Contains(page, "red-herring") {
			t.Errorf("%s is not a page with the failed test's commands alone", trace)
		}
	}
	// A folder that cannot be made is reported beside the test's own failure.
	p.in(".", "UNDERSTUDY_TRACE_DIR="+traces[0]).exits(t, 1, line, "there is no trace", "never struck")
}

// killLeavesNothing runs a program that prints its server's port and waits, and kills it with no warning.
func (p project) killLeavesNothing(t *testing.T, line string) {
	cmd := p.command(t, line)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	var port string
	_, err = fmt.Fscanln(out, &port)
	require.NoError(t, err)
	conn, err := net.Dial("tcp", "127.0.0.1:"+port)
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()

	require.NoError(t, cmd.Process.Kill())
	_ = cmd.Wait() // it reports the kill
	require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	if _, err := conn.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the server outlived its parent")
	}
}

// hasNotices wants, beside a binary, the licence of Go and of every module that the binary says is linked into it.
func hasNotices(t *testing.T, binary string) {
	t.Helper()
	info, err := buildinfo.ReadFile(binary)
	require.NoError(t, err)
	for _, module := range append(info.Deps, &debug.Module{Path: "go"}) {
		if files, _ := os.ReadDir(filepath.Join(filepath.Dir(binary), "notices", module.Path)); len(files) == 0 {
			t.Errorf("%s comes without the licence of %s", binary, module.Path)
		}
	}
}

func only(t *testing.T, pattern ...string) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(pattern...))
	if len(paths) != 1 {
		t.Fatalf("%s matches %q, want one file", filepath.Join(pattern...), paths)
	}
	return paths[0]
}
