package server_test

import (
	"errors"
	"net"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
)

func TestDoRefusesTimes(t *testing.T) {
	for name, do := range map[string]func(...any) (any, error){
		"Server": server.Run(t).Do, "Cluster": server.RunCluster(t, 2, 0).Do, "Sentinel": server.RunSentinel(t, 0).Do,
	} {
		for arg, advice := range map[any]string{time.Minute: "d.Milliseconds()", time.Now(): "t.UnixMilli()"} {
			if _, err := do("SET", "k", "v", "EX", arg); err == nil || !strings.Contains(err.Error(), advice) {
				t.Errorf("%s.Do with a %T: %v", name, arg, err)
			}
		}
		if n, err := do("EXISTS", "k"); n != int64(0) {
			t.Errorf("%s.Do ran the command: %v, %v", name, n, err)
		}
	}
}

func TestDoStartsAfreshAfterAReset(t *testing.T) {
	s := server.Run(t)
	do := func(args ...any) any {
		t.Helper()
		reply, err := s.Do(args...)
		if err != nil {
			t.Fatalf("%v: %v", args, err)
		}
		return reply
	}
	for name, reset := range map[string]func() error{
		"Reset":   s.Reset,
		"Restart": func() error { return s.Restart(false) },
		"TEST RESET": func() error {
			conn, err := s.Dial(t.Context(), "", "")
			if err == nil {
				_, err = conn.Write([]byte("TEST RESET\r\n"))
			}
			return err
		},
	} {
		for _, left := range [][]any{{"SELECT", 3}, {"MULTI"}, {"WATCH", "k"}, {"HELLO", 3}, {"CLIENT", "REPLY", "OFF"}} {
			do(left...)
			if err := reset(); err != nil {
				t.Fatal(err)
			}
			do("ZADD", "k", 1, "m")
			do("MULTI")
			do("ZSCORE", "k", "m")
			do("MOVE", "k", 3)
			if got, _ := do("EXEC").([]any); len(got) != 2 || got[0] != "1" || got[1] != int64(1) {
				t.Errorf("%v, then %s: got %#v", left, name, got)
			}
		}
	}
}

func TestADoThatAResetUnblocksLeavesNoDatabaseSelected(t *testing.T) {
	s, done := server.Run(t), make(chan error)
	go func() {
		_, _ = s.Do("SELECT", 3)
		_, err := s.Do("BLPOP", "jobs", 0)
		done <- err
	}()
	if err := errors.Join(s.AwaitBlocked("jobs", 1, time.Minute), s.Reset(), <-done); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Do("MOVE", "k", 3); err != nil {
		t.Error(err)
	}
}

func TestDialIsRefusedAsASocketIs(t *testing.T) {
	s := server.Run(t)
	for _, end := range []func(){func() { _ = s.Outage() }, s.Close} {
		end()
		_, err := s.Dial(t.Context(), "tcp", s.Addr())
		if op := new(net.OpError); !errors.Is(err, syscall.ECONNREFUSED) || !errors.As(err, &op) || op.Op != "dial" || op.Addr.String() != s.Addr() {
			t.Errorf("got %v", err)
		}
	}
}
