package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/understudy-db/understudy/server"
)

func wantError(t *testing.T, what string, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("%s: got %v, want an error with %q", what, err, text)
	}
}

func TestASocketInABubbleIsRefused(t *testing.T) {
	const advice = `server.Config("port", "0")`
	synctest.Test(t, func(t *testing.T) {
		_, err := server.Start()
		wantError(t, "Start", err, advice)
		_, err = server.Start(server.TLS())
		wantError(t, "TLS", err, advice)
		_, err = server.Start(server.Config("port", "0"), server.Config("unixsocket", filepath.Join(t.TempDir(), "s")))
		wantError(t, "unixsocket", err, advice)
		_, err = server.StartCluster(3, 0)
		wantError(t, "StartCluster", err, advice)
		_, err = server.StartSentinel(1)
		wantError(t, "StartSentinel", err, advice)
	})
}

// crossings are the ways into a server, each of which could make or touch a timer.
func crossings(t *testing.T, s *server.Server) map[string]error {
	errs := map[string]error{"Reset": s.Reset(), "Outage": s.Outage(), "AwaitBlocked": s.AwaitBlocked("k", 1, time.Second), "HoldReplication": s.HoldReplication()}
	_, errs["Do"] = s.Do("SET", "k", "v", "PX", 1)
	_, errs["Dial"] = s.Dial(t.Context(), "", "")
	_, errs["Fork"] = s.Fork("")
	func() {
		defer func() { errs["Advance"] = fmt.Errorf("%v", recover()) }()
		s.Advance(time.Second)
	}()
	return errs
}

func TestAServerKeepsToItsSideOfABubble(t *testing.T) {
	outside := server.Run(t)
	conn, err := outside.Dial(t.Context(), "", "")
	if err != nil {
		t.Fatal(err)
	}
	inside, tried := make(chan *server.Server), make(chan struct{})
	go func() {
		defer close(tried)
		for what, err := range crossings(t, <-inside) {
			wantError(t, what, err, "started inside a testing/synctest bubble")
		}
	}()
	synctest.Test(t, func(t *testing.T) {
		errs := crossings(t, outside)
		_, errs["Write"] = conn.Write([]byte("SET k v PX 1\r\n"))
		for what, err := range errs {
			wantError(t, what, err, "started outside a testing/synctest bubble")
		}
		inside <- server.Run(t, server.Config("port", "0"))
		<-tried
	})
	if _, err := outside.Do("SET", "k", "v", "PX", 1); err != nil {
		t.Errorf("after the bubble: %v", err)
	}
}

func TestAHostNameInABubbleIsWarnedOf(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer func(stderr *os.File) { os.Stderr, _ = stderr, log.Close() }(os.Stderr)
	os.Stderr = log
	dial := func(t *testing.T, addrs ...string) {
		s := server.Run(t, server.Config("port", "0"))
		for _, addr := range append([]string{"", s.Addr()}, addrs...) {
			if _, err := s.Dial(t.Context(), "tcp", addr); err != nil {
				t.Error(err)
			}
		}
	}
	dial(t, "outside:6379")
	synctest.Test(t, func(t *testing.T) { dial(t, "localhost:6379", "again:6379") })
	if got, _ := os.ReadFile(log.Name()); strings.Count(string(got), "\n") != 1 || !strings.Contains(string(got), "localhost:6379. Give it Addr: s.Addr()") {
		t.Errorf("it printed %q", got)
	}
}
