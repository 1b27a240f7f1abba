package transcripts

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// realRedis is the stage for recording. It learns that Redis has finished from the
// kernel, because asking over a connection of its own would show in CLIENT LIST,
// MONITOR and the statistics, and a fixed wait would be slow or wrong on a busy machine.
type realRedis struct {
	*process.Server
	threads []string // their stat files
}

func startRedis(t *testing.T, config [][]string) stage {
	if name, ok := sentinelName(config); ok {
		return startRedisSentinel(t, name)
	}
	var flags []string
	start := process.Redis
	for _, directive := range config {
		if directive[0] == "redis-version" {
			start = func(t testing.TB, flags ...string) *process.Server { return process.Release(t, directive[1], flags...) }
			continue
		}
		if directive[0] == "modules" {
			flags = append(flags, process.LoadModules(t, directive[1:]...)...)
			continue
		}
		flags = append(append(flags, "--"+directive[0]), directive[1:]...)
	}
	return watch(start(t, flags...))
}

// startRedisSentinel starts the sentinels last, so that their first look finds the replica in sync.
func startRedisSentinel(t *testing.T, name string) stage {
	primary := process.Redis(t, "--repl-diskless-sync-delay", "0")
	replica := process.Redis(t, "--replicaof", "127.0.0.1", primary.Port)
	primary.Dial(t).Must(t, "WAIT", "1", "0")
	time.Sleep(time.Second)
	var sentinel *process.Server
	for range 3 {
		file := filepath.Join(t.TempDir(), "sentinel.conf")
		if err := os.WriteFile(file, fmt.Appendf(nil, "sentinel monitor %s 127.0.0.1 %s 2\n", name, primary.Port), 0o600); err != nil {
			t.Fatal(err)
		}
		sentinel = process.Redis(t, file, "--sentinel")
	}
	time.Sleep(5 * time.Second) // they greet each other every two
	return watched{watch(sentinel), watch(primary), watch(replica)}
}

func watch(s *process.Server) realRedis {
	r := realRedis{Server: s}
	r.threads, _ = filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", r.Pid()))
	return r
}

func (r realRedis) dial(t *testing.T) *wire.Conn { return r.Dial(t) }

func (r realRedis) advance(d time.Duration) { time.Sleep(d) }

func (r realRedis) settle(sender *wire.Conn) {
	if sender != nil {
		sender.Ready(30 * time.Millisecond)
	}
	// A script that never ends keeps Redis awake, hence the limit.
	for limit := time.Now().Add(2 * time.Second); !r.asleep() && time.Now().Before(limit); {
		time.Sleep(100 * time.Microsecond)
	}
}

// asleep looks at the main thread last, since the others hand their results to it.
func (r realRedis) asleep() bool {
	for _, path := range append(r.threads, fmt.Sprintf("/proc/%d/stat", r.Pid())) {
		stat, _ := os.ReadFile(path) // a thread that has ended is not at work
		if bytes.Contains(stat, []byte(") R ")) || bytes.Contains(stat, []byte(") D ")) {
			return false
		}
	}
	return true
}

func (r realRedis) ready(c *wire.Conn) bool {
	raw, err := c.Conn.(syscall.Conn).SyscallConn()
	if err != nil || c.Buffered() {
		return true
	}
	var peeked error
	err = raw.Control(func(fd uintptr) {
		_, _, peeked = syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
	})
	return err != nil || peeked != syscall.EAGAIN
}
