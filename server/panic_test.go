package server

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// An owner stands for the test that owns a server, and keeps what would have failed it.
type owner struct {
	*testing.T
	cleanup  func()
	failures string
}

func (o *owner) Cleanup(f func())                  { o.cleanup = sync.OnceFunc(f); o.T.Cleanup(o.cleanup) }
func (o *owner) Errorf(format string, args ...any) { o.failures += fmt.Sprintf(format, args...) }

// ask sends inline commands on a new connection, and returns the first lines of the replies, or "closed".
func ask(t *testing.T, s *Server, lines ...string) (replies string) {
	t.Helper()
	conn, err := net.Dial("tcp", s.Addr())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	_, _ = io.WriteString(conn, strings.Join(lines, "\r\n")+"\r\n")
	in := bufio.NewReader(conn)
	for range lines {
		line, err := in.ReadString('\n')
		if os.IsTimeout(err) {
			t.Fatalf("%q is stuck after %q", lines, replies)
		} else if err != nil {
			return replies + "closed"
		}
		replies += strings.TrimSpace(line) + " "
	}
	return replies
}

func TestPanicOutsideAHandlerIsContained(t *testing.T) {
	const slowScript = `EVAL "local t = redis.call('time') for i = 1, 2e6 do end return redis.call('set', 'k', 1)" 0`
	type call = *engine.Call
	for name, plant := range map[string]func(e *engine.Engine, bomb func()){
		"gate": func(e *engine.Engine, bomb func()) {
			e.SetGate(engine.StageReplicas, func(call) error { bomb(); return nil })
		},
		"served waiter": func(e *engine.Engine, bomb func()) {
			e.SetGate(engine.StageReplicas, func(c call) error {
				if c.Origin&engine.Retry != 0 {
					bomb()
				}
				return nil
			})
		},
		"after a script": func(e *engine.Engine, bomb func()) {
			engine.SetHook(&e.Hooks.Ran, "bomb", func(c call, _ error) {
				if c.Command.Name == "eval" {
					bomb()
				}
			})
		},
		"ran": func(e *engine.Engine, bomb func()) {
			engine.SetHook(&e.Hooks.Ran, "bomb", func(call, error) { bomb() })
		},
		"effects": func(e *engine.Engine, bomb func()) {
			engine.SetHook(&e.Hooks.Propagate, "bomb", func(*engine.Propagation) { bomb() })
		},
		"unit":     func(e *engine.Engine, bomb func()) { engine.SetHook(&e.Hooks.UnitEnded, "bomb", bomb) },
		"replying": func(e *engine.Engine, bomb func()) { e.Durability = replyBomb{replying: bomb, sending: func() {}} },
		"sending": func(e *engine.Engine, bomb func()) {
			e.Durability = replyBomb{replying: func() {}, sending: bomb}
		},
		"connected": func(e *engine.Engine, bomb func()) {
			engine.SetHook(&e.Hooks.Connected, "bomb", func(*engine.Client) { bomb() })
		},
		"cleared": func(e *engine.Engine, bomb func()) {
			engine.SetHook(&e.Hooks.Cleared, "bomb", func(*engine.Client) { bomb() })
		},
		"closing":   func(e *engine.Engine, bomb func()) { engine.SetHook(&e.Hooks.Closing, "bomb", bomb) },
		"timer":     func(e *engine.Engine, bomb func()) { e.After(0, bomb) },
		"goroutine": func(e *engine.Engine, bomb func()) { e.Go(bomb) },
		"do":        func(_ *engine.Engine, bomb func()) { bomb() },
	} {
		for _, times := range []string{"once", "always"} {
			t.Run(name+"/"+times, func(t *testing.T) {
				o := &owner{T: t}
				s := Run(o)
				fuse, lit := make(chan struct{}, 1), make(chan struct{})
				light := sync.OnceFunc(func() { close(lit) })
				fuse <- struct{}{}
				s.engine.Do(func() {
					plant(s.engine, func() {
						select {
						case <-fuse:
						default:
							if times == "once" {
								return
							}
						}
						light()
						panic("boom")
					})
				})
				if name == "timer" || name == "goroutine" {
					<-lit
				}
				queue := func() string {
					waiter, _ := s.Dial(t.Context(), "", "")
					_, _ = io.WriteString(waiter, "BLPOP q 0\r\n")
					return ask(t, s, "RPUSH q a", slowScript, "DEL q")
				}
				queue()
				_, _ = s.Do("PING") // it must return
				if times == "once" {
					if queue(); name != "cleared" && queue() != ":1 +OK :0 " {
						t.Error("the server no longer serves waiters and scripts")
					}
				}
				if o.cleanup(); !strings.Contains(o.failures, "boom") || !strings.Contains(o.failures, "panic_test.go") {
					t.Errorf("the owner was not given the stack: %q", o.failures)
				}
			})
		}
	}
}

func TestHalfChangedDataIsNotSavedOverGoodData(t *testing.T) {
	dir, o := t.TempDir(), &owner{T: t}
	settings := []Option{Config("dir", dir), Config("save", "1 1000"), Config("appendonly", "yes"), Config("enable-debug-command", "yes"),
		Config("enable-protected-configs", "yes")}
	s := Run(o, settings...)
	for info := any(""); !strings.Contains(fmt.Sprint(info), "aof_rewrite_in_progress:0\r\naof_rewrite_scheduled:0"); time.Sleep(time.Millisecond) {
		info, _ = s.Do("INFO", "persistence")
	}
	if got := ask(t, s, "MSET a 1 b 1", "SAVE"); got != "+OK +OK " {
		t.Fatal(got)
	}
	good, _ := os.ReadFile(filepath.Join(dir, "dump.rdb"))
	s.engine.Do(func() { s.engine.Observers.Add(&keyBomb{key: "a"}) })
	if got := ask(t, s, "MSET a 2 b 2", "PING"); got != "-ERR internal error in 'mset'; see the server log +PONG " {
		t.Errorf("the panic gave %s", got)
	}
	ask(t, s, "MULTI", "INCR b", "INCR a", "INCR b", "EXEC")
	for _, line := range []string{"SAVE", "DEBUG RELOAD", "BGREWRITEAOF", "PSYNC ? -1", "SHUTDOWN SAVE"} {
		if got := ask(t, s, line); got[0] != '-' {
			t.Errorf("%s gave %s", line, got)
		}
	}
	if got := ask(t, s, "CONFIG SET dbfilename rescue.rdb", "SAVE", "CONFIG SET dbfilename dump.rdb"); got != "+OK +OK +OK " {
		t.Errorf("saving under a new name gave %s", got)
	}
	ask(t, s, "BGSAVE")
	if o.cleanup(); !strings.Contains(o.failures, "panic in mset: boom") {
		t.Errorf("the owner was told %q", o.failures)
	}
	if now, _ := os.ReadFile(filepath.Join(dir, "dump.rdb")); len(good) == 0 || !bytes.Equal(now, good) {
		t.Error("dump.rdb has changed")
	}
	if got, err := Run(t, settings...).Do("MGET", "a", "b"); fmt.Sprint(got) != "[1 1]" {
		t.Errorf("the append-only file gave %v, %v", got, err)
	}
}

// A keyBomb is an observer that panics when one key changes.
type keyBomb struct{ key string }

func (b *keyBomb) KeyChanged(_ *engine.Call, key []byte) {
	if string(key) == b.key {
		panic("boom")
	}
}

func (*keyBomb) Flushed(*engine.Call, int)      {}
func (*keyBomb) Swapped(*engine.Call, int, int) {}
func (*keyBomb) Loaded(*engine.Call)            {}

type replyBomb struct{ replying, sending func() }

func (b replyBomb) Replying(*engine.Client) { b.replying() }
func (b replyBomb) Sending(bool) error      { b.sending(); return nil }
