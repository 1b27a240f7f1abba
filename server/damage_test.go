package server

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// says checks that the reply to a line, or its error, has the wanted text in it.
func says(t *testing.T, s *Server, line, want string) {
	t.Helper()
	var args []any
	for word := range strings.FieldsSeq(line) {
		args = append(args, word)
	}
	if reply, err := s.Do(args...); !strings.Contains(fmt.Sprint(reply, err), want) {
		t.Fatalf("%s gave %v, %v; want %s", line, reply, err, want)
	}
}

// damage leaves the key "half" from a command that panicked.
func damage(t *testing.T, s *Server) {
	t.Helper()
	bomb := &keyBomb{key: "half"}
	s.engine.Do(func() { s.engine.Observers.Add(bomb) })
	says(t, s, "MSET half 1 other 1", "internal error")
	s.engine.Do(func() { s.engine.Observers.Remove(bomb) })
}

// withFiles are the options of a server that has a folder and no socket.
func withFiles(t *testing.T, more ...Option) []Option {
	return append([]Option{Config("dir", t.TempDir()), Config("port", "0"), Config("enable-debug-command", "yes")}, more...)
}

func TestShutdownThatCannotSaveFails(t *testing.T) {
	s := Run(&owner{T: t}, withFiles(t, Config("save", "3600 1"))...)
	damage(t, s)
	if s.Shutdown(syscall.SIGTERM) == nil {
		t.Fatal("the signal ended the server, with nothing saved")
	}
	says(t, s, "SHUTDOWN", "Errors trying to SHUTDOWN")
	says(t, s, "GET half", "1")
	if s.Close(); s.Err() == nil {
		t.Error("Close saved nothing, and did not say so")
	}

	for _, line := range []string{"SHUTDOWN NOSAVE", "SHUTDOWN FORCE"} {
		s := Run(&owner{T: t}, withFiles(t, Config("save", "3600 1"))...)
		damage(t, s)
		_, _ = s.Do("SHUTDOWN", strings.Fields(line)[1])
		if <-s.Done(); (s.Err() == nil) != (line == "SHUTDOWN NOSAVE") {
			t.Errorf("after %s the error is %v", line, s.Err())
		}
	}
}

func TestDiscardingTheDataEndsTheDamage(t *testing.T) {
	for _, line := range []string{"TEST RESET", "TEST RESTORE good", "TEST RESTART NODATA", "FLUSHALL", "DEBUG RELOAD NOSAVE", "DEBUG LOADAOF"} {
		t.Run(line, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				opts := withFiles(t, Config("save", "1 1"), Config("appendonly", "yes"), Config("stop-writes-on-bgsave-error", "yes"))
				s := Run(&owner{T: t}, opts...)
				says(t, s, "SET good 1", "OK")
				says(t, s, "SAVE", "OK")
				says(t, s, "TEST SNAPSHOT good", "OK")
				damage(t, s)
				if line != "FLUSHALL" { // which is a write
					time.Sleep(2 * time.Second)
					says(t, s, "SET after 1", "MISCONF")
				}
				says(t, s, line, "OK")
				says(t, s, "SET after 1", "OK")
				synctest.Wait()
				says(t, s, "SAVE", "OK")
				if err := s.Shutdown(syscall.SIGTERM); err != nil {
					t.Fatal(err)
				}
				if <-s.Done(); s.Err() != nil {
					t.Fatal(s.Err())
				}
				says(t, Run(t, opts...), "MGET half after", "[<nil> 1]")
			})
		})
	}
}

func TestDamageOutlastsWhatKeepsTheData(t *testing.T) {
	s := Run(&owner{T: t}, withFiles(t)...)
	says(t, s, "SAVE", "OK")
	damage(t, s)
	says(t, s, "TEST SNAPSHOT bad", "OK")
	for _, line := range []string{"TEST RESTART", "FLUSHDB", "DEBUG RELOAD NOSAVE NOFLUSH", "DEBUG LOADAOF"} {
		says(t, s, line, "")
		says(t, s, "SAVE", "ERR")
	}
	says(t, s, "TEST RESET", "OK")
	says(t, s, "SAVE", "OK")
	says(t, s, "TEST RESTORE bad", "OK")
	says(t, s, "SAVE", "ERR")
	fork, err := s.Fork("bad")
	if err != nil {
		t.Fatal(err)
	}
	says(t, fork, "BGREWRITEAOF", "ERR")
}

func TestDamagedSnapshotStaysOutOfTheLog(t *testing.T) {
	opts := withFiles(t, Config("appendonly", "yes"))
	s := Run(&owner{T: t}, opts...)
	damage(t, s)
	says(t, s, "TEST SNAPSHOT bad", "OK")
	says(t, s, "TEST RESET", "OK")
	says(t, s, "TEST RESTORE bad", "half changed")
	s.Close()
	says(t, Run(t, opts...), "DBSIZE", "0")
}

func TestResetEndsTheDamageOfAGroup(t *testing.T) {
	s := RunSentinel(&owner{T: t}, 1, withFiles(t, Config("replica-read-only", "no"))...)
	for _, node := range append(s.Replicas(), s.Primary()) {
		says(t, node, "SAVE", "OK")
		damage(t, node)
	}
	if err := s.Reset(); err != nil {
		t.Fatal(err)
	}
	for _, node := range append(s.Replicas(), s.Primary()) {
		says(t, node, "SAVE", "OK")
	}

	old := s.Primary()
	damage(t, old)
	if err := s.Failover(); err != nil {
		t.Fatal(err)
	}
	says(t, old, "EXISTS half", "0")
	says(t, old, "SAVE", "OK")
}
