package release

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/process"
)

var dist = flag.String("dist", "", "the folder that scripts/release wrote")

const (
	root   = "../.."
	module = "github.com/understudy-db/understudy"
)

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	b, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(b)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
}

func needDist(t *testing.T) {
	if *dist == "" {
		t.Skip("needs -dist")
	}
}

func TestTheArchiveServesRedisCLI(t *testing.T) {
	needDist(t)
	var native string
	for line := range strings.Lines(read(t, *dist, "SHA256SUMS")) {
		sum, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		if got := fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, *dist, name)))); got != sum {
			t.Errorf("%s has the checksum %s, not %s", name, got, sum)
		}
		if strings.HasSuffix(name, runtime.GOOS+"-"+runtime.GOARCH+".tar.gz") {
			native = name
		}
	}
	dir := t.TempDir()
	run(t, *dist, "tar", "-xzf", native, "-C", dir)
	binary := filepath.Join(dir, strings.TrimSuffix(native, ".tar.gz"), "understudy")
	_, version, _ := strings.Cut(run(t, dir, binary, "--version"), "understudy=")
	if version == "" || !strings.HasPrefix(native, "understudy-"+version+"-") {
		t.Errorf("%s says that it is version %q", native, version)
	}
	if build := run(t, dir, "go", "version", "-m", binary); !strings.Contains(build, "CGO_ENABLED=0") {
		t.Errorf("it is not static:\n%s", build)
	}
	s, cli := process.Start(t, binary), process.RedisTool(t, "redis-cli")
	if got := run(t, dir, cli, "-p", s.Port, "INCRBY", "n", "42"); got != "42" {
		t.Errorf("redis-cli got %q", got)
	}
}

// example returns a page's first Go test, with a package clause and imports if it shows none.
func example(t *testing.T, page string) string {
	for _, block := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read(t, root, page), -1) {
		code, head := block[1], ""
		if !strings.Contains(code, "func Test") {
			continue
		}
		if !strings.HasPrefix(code, "package ") {
			head = "package example\n"
		}
		for name, path := range map[string]string{"testing": "testing", "time": "time", "context": "context",
			"server": module + "/server", "redis": "github.com/redis/go-redis/v9"} {
			if !strings.Contains(code, "import ") && regexp.MustCompile(`\b`+name+`\.[A-Z]`).MatchString(code) {
				head += fmt.Sprintf("import %q\n", path)
			}
		}
		return head + code
	}
	t.Fatalf("%s has no Go test", page)
	return ""
}

// The module comes from what is committed, by way of git, as it would from a host.
func TestANewModulePassesTheExamples(t *testing.T) {
	needDist(t)
	repository := t.TempDir()
	run(t, repository, "git", "init", "-q", "--bare", "-b", "main")
	run(t, root, "git", "-C", repository, "fetch", "-q", "--update-shallow", run(t, root, "git", "rev-parse", "--show-toplevel"), "HEAD:main")
	commit := run(t, repository, "git", "rev-parse", "main")
	for name, value := range map[string]string{"GOPRIVATE": module, "GOWORK": "off", "GIT_ALLOW_PROTOCOL": "file",
		"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0": "https://" + module} {
		t.Setenv(name, value)
	}
	for _, page := range []string{"README.md", "docs/go.md"} {
		t.Run(filepath.Base(page), func(t *testing.T) {
			dir := t.TempDir()
			write(t, filepath.Join(dir, "example_test.go"), example(t, page))
			run(t, dir, "go", "mod", "init", "example")
			run(t, dir, "go", "get", module+"@"+commit)
			run(t, dir, "go", "mod", "tidy")
			if out := run(t, dir, "go", "test", "-v", "."); !strings.Contains(out, "--- PASS") {
				t.Errorf("no test ran:\n%s", out)
			}
			if graph := run(t, dir, "go", "mod", "graph"); strings.Contains(graph, "porcupine") {
				t.Error("our users require porcupine")
			}
		})
	}
}
