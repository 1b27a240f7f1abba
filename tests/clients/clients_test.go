package clients

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
)

// TestClients gives each library a server of its own, from one build.
func TestClients(t *testing.T) {
	binary := process.Build(t)
	for name, test := range map[string]func(*testing.T, *process.Server){
		"go-redis": testGoRedis, "rueidis": testRueidis, "bullmq": testBullMQ, "redis-om": testRedisOM, "python": testPython,
		"redis-cli": testRedisCLI, "redis-benchmark": testRedisBenchmark,
	} {
		t.Run(name, func(t *testing.T) { test(t, process.Start(t, binary)) })
	}
}

func testBullMQ(t *testing.T, s *process.Server)  { testNode(t, s, "queues.test.js") }
func testRedisOM(t *testing.T, s *process.Server) { testNode(t, s, "om.test.js") }

func testNode(t *testing.T, s *process.Server, file string) {
	if _, err := os.Stat("node/node_modules"); err != nil {
		process.Missing(t, "the npm packages are not installed; tests/clients/install installs them")
	}
	t.Log(run(t, s, "node", "--test", "node/"+file))
}

func testPython(t *testing.T, s *process.Server) {
	python := filepath.Join(process.Cache(), "clients", "python", "bin", "python")
	if _, err := os.Stat(python); err != nil {
		process.Missing(t, "redis-py and RQ are not installed; tests/clients/install installs them")
	}
	t.Log(run(t, s, python, "-B", "-m", "unittest", "discover", "-s", "python"))
}

// run runs a program that finds the server's port in PORT, and returns its output.
func run(t *testing.T, s *process.Server, program string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.WaitDelay = append(os.Environ(), "PORT="+s.Port), time.Second
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", filepath.Base(program), args, err, out)
	}
	return string(out)
}

// A result is what a client call returned, to be checked with is.
type result[T any] struct {
	value T
	err   error
}

func of[T any](value T, err error) result[T] { return result[T]{value, err} }

func (r result[T]) is(t *testing.T, want T) {
	t.Helper()
	if got := r.must(t); !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func (r result[T]) must(t *testing.T) T {
	t.Helper()
	require.NoError(t, r.err)
	return r.value
}
