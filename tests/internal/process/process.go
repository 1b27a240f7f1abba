// Package process starts servers as child processes for tests: real Redis, which
// tests/peers installs, and our own binary. Each listens on a free loopback port,
// works in a temporary folder and ends with the test.
package process

import (
	"bytes"
	"cmp"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/understudy-db/understudy/tests/internal/wire"
)

// A Server is a running child process.
type Server struct {
	Addr string // host:port
	Port string
	Dir  string // its working directory

	cmd    *exec.Cmd
	log    serverLog
	exited chan struct{}
}

// Cache returns the folder in which the tests' install scripts leave programs.
func Cache() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache")), "understudy")
}

// RedisTool returns the path of redis-server, redis-cli or another of Redis's programs.
// It skips the test if they are not installed, unless UNDERSTUDY_NEED_PEERS is set.
func RedisTool(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Cache(), "peers", "redis", "bin", name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "real Redis is not installed; tests/peers installs it")
	}
	return path
}

// ValkeyServer is RedisTool for valkey-server, which tests/peers installs with Redis.
func ValkeyServer(t testing.TB) string {
	t.Helper()
	return filepath.Join(RedisTool(t, ""), "..", "..", "valkey", "bin", "valkey-server")
}

// Missing skips a test for want of a program. CI sets UNDERSTUDY_NEED_PEERS, which
// makes that a failure, so that no test is left out there unnoticed.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("UNDERSTUDY_NEED_PEERS") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Redis starts real Redis with extra flags, such as "--appendonly", "yes".
func Redis(t testing.TB, flags ...string) *Server {
	t.Helper()
	return Start(t, RedisTool(t, "redis-server"), flags...)
}

// ReleaseServer returns the path of an older redis-server, of the series of a version such as "7.2" or "7.2.4".
// It skips the test unless tests/older-peers has installed that, even in CI.
func ReleaseServer(t testing.TB, version string) string {
	t.Helper()
	path := filepath.Join(Cache(), "peers", "redis-"+strings.Join(strings.Split(version, ".")[:2], "."), "bin", "redis-server")
	if _, err := os.Stat(path); err != nil {
		t.Skipf("Redis %s is not installed; see tests/older-peers", version)
	}
	return path
}

// Release starts the program that ReleaseServer finds.
func Release(t testing.TB, version string, flags ...string) *Server {
	t.Helper()
	return Start(t, ReleaseServer(t, version), flags...)
}

// Build compiles cmd/understudy and returns the binary's path, for Start.
// Linking takes about a second, so subtests should share one. If UNDERSTUDY_BINARY
// names a program, that is used instead: real Redis, say, to test a test.
func Build(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("UNDERSTUDY_BINARY"); path != "" {
		return path
	}
	path := filepath.Join(t.TempDir(), "understudy.exe")
	// The caller may be in a module of its own, which lacks the server's dependencies.
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/understudy-db/understudy").Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	out, err := exec.Command("go", "build", "-C", string(bytes.TrimSpace(root)), "-o", path, "./cmd/understudy").CombinedOutput()
	if err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	return path
}

// Start runs a program that takes redis-server's flags, with save points off unless
// flags sets some, and waits until it logs that it is ready. Pass "--dir" to restart
// a server on the files of an earlier one.
func Start(t testing.TB, binary string, flags ...string) *Server {
	t.Helper()
	return start(t, binary, flags, 5)
}

// start tries so many ports, since another test may take a free one before the program binds it.
func start(t testing.TB, binary string, flags []string, ports int) *Server {
	t.Helper()
	s := &Server{Port: FreePort(t), Dir: t.TempDir(), exited: make(chan struct{})}
	s.Addr = net.JoinHostPort("127.0.0.1", s.Port)
	s.log.ready = make(chan struct{})
	words := 0 // such as a file's name, which must precede the flags
	for words < len(flags) && !strings.HasPrefix(flags[words], "--") {
		words++
	}
	s.cmd = exec.Command(binary, slices.Insert(slices.Clone(flags), words, "--bind", "127.0.0.1", "--port", s.Port, "--save", "")...)
	s.cmd.Dir, s.cmd.Stdout, s.cmd.Stderr = s.Dir, &s.log, &s.log
	s.cmd.WaitDelay = time.Second // a forked child of Redis may outlive it and hold the pipe
	endWithParent(s.cmd)
	if err := s.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = s.cmd.Wait() // Wait reports the outcome
		close(s.exited)
	}()
	t.Cleanup(s.Kill)
	select {
	case <-s.log.ready:
	case <-s.exited:
		if ports > 1 && strings.Contains(s.Log(), "Failed listening on port "+s.Port) {
			return start(t, binary, flags, ports-1)
		}
		t.Fatalf("%s ended at once:\n%s", binary, s.Log())
	case <-time.After(time.Minute):
		t.Fatalf("%s did not become ready:\n%s", binary, s.Log())
	}
	return s
}

// FreePort returns a loopback port that nothing listens on.
func FreePort(t testing.TB) string {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = l.Close() }()
	return strconv.Itoa(l.Addr().(*net.TCPAddr).Port)
}

// Dial opens a connection that is closed when the test ends.
func (s *Server) Dial(t testing.TB) *wire.Conn {
	t.Helper()
	return wire.Dial(t, s.Addr)
}

// Pid returns the process's id.
func (s *Server) Pid() int { return s.cmd.Process.Pid }

// Signal sends the process a signal.
func (s *Server) Signal(sig os.Signal) error { return s.cmd.Process.Signal(sig) }

// Kill ends the process without warning, as a crash would, and waits for it.
func (s *Server) Kill() {
	_ = s.cmd.Process.Kill() // fails only if it has ended already
	<-s.exited
}

// Wait waits for the process to end and returns its exit code, -1 after a signal.
func (s *Server) Wait() int {
	<-s.exited
	return s.cmd.ProcessState.ExitCode()
}

// Log returns what the process has printed so far.
func (s *Server) Log() string {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	return s.log.text.String()
}

// A serverLog collects output, and closes ready once that says the server listens.
// Probing the port instead would use up a client id and show in the statistics.
type serverLog struct {
	mu      sync.Mutex
	text    bytes.Buffer
	ready   chan struct{}
	isReady bool
}

func (l *serverLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text.Write(p)
	if !l.isReady && (bytes.Contains(l.text.Bytes(), []byte("Ready to accept connections")) || bytes.Contains(l.text.Bytes(), []byte("Sentinel ID is"))) {
		l.isReady = true
		close(l.ready)
	}
	return len(p), nil
}
