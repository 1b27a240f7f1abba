package replication

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
)

// lagging returns a primary, and a replica that lacks its last write until it is unpaused.
func lagging(t *testing.T, primary *node, second starter) (replica *node) {
	replica = second(t)
	replica.follow(primary)
	replica.is("CLIENT PAUSE 60000 WRITE", "OK")
	primary.is("SET last 1", "OK")
	return replica
}

// begin sends a line on a connection of its own. The channel gives the reply, or "closed".
func (n *node) begin(line string) <-chan string {
	other, result := at(n.t, "127.0.0.1:"+n.port), make(chan string, 1)
	go func() {
		if reply, err := other.conn.Do(strings.Fields(line)...); errors.Is(err, os.ErrDeadlineExceeded) {
			result <- "no reply"
		} else if err != nil {
			result <- "closed"
		} else {
			result <- reply.String()
		}
	}()
	return result
}

func gives(t *testing.T, result <-chan string, want string) {
	t.Helper()
	if got := <-result; !strings.Contains(got, want) {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func TestShutdownWaitsForAReplicaThatLags(t *testing.T) {
	eachPair(t, func(t *testing.T, first, second starter) {
		primary := first(t, "--shutdown-timeout", "3600")
		replica := lagging(t, primary, second)

		ended := primary.begin("SHUTDOWN")
		primary.becomes("INFO server", "shutdown_in_milliseconds:")
		written := primary.begin("SET late 1")
		primary.becomes("INFO clients", "blocked_clients:2")
		primary.is("GET late", "nil")
		primary.is("SHUTDOWN ABORT", "OK")
		gives(t, ended, "ERR Errors trying to SHUTDOWN. Check logs.")
		gives(t, written, "OK")
		primary.is("SHUTDOWN ABORT", "ERR No shutdown in progress.")

		ended = primary.begin("SHUTDOWN")
		primary.becomes("INFO server", "shutdown_in_milliseconds:")
		replica.is("CLIENT UNPAUSE", "OK")
		gives(t, ended, "closed")
		replica.is("EXISTS last late", "2")
	})
}

func TestShutdownStopsWaiting(t *testing.T) {
	eachPair(t, func(t *testing.T, first, second starter) {
		for line, timeout := range map[string]string{"SHUTDOWN NOW": "3600", "SHUTDOWN": "1", "SHUTDOWN NOSAVE": "0"} {
			primary := first(t, "--shutdown-timeout", timeout)
			lagging(t, primary, second)
			gives(t, primary.begin(line), "closed")
		}

		primary := first(t, "--shutdown-timeout", "3600")
		replica := lagging(t, primary, second)
		ended := primary.begin("SHUTDOWN")
		primary.becomes("INFO server", "shutdown_in_milliseconds:")
		replica.is("REPLICAOF NO ONE", "OK")
		gives(t, ended, "closed")
	})
}

func TestASignalWaitsForAReplicaThatLags(t *testing.T) {
	s := server.Run(t, server.Config("shutdown-timeout", "3600"))
	primary := at(t, s.Addr())
	replica := lagging(t, primary, ours)
	outcome := make(chan error)
	signal := func() {
		go func() { outcome <- s.Shutdown(syscall.SIGTERM) }()
		primary.becomes("INFO server", "shutdown_in_milliseconds:")
	}

	signal()
	primary.is("TEST RESET", "OK")
	if <-outcome == nil {
		t.Fatal("the shutdown outlived a reset")
	}

	primary.is("SET last 2", "OK")
	signal()
	replica.is("CLIENT UNPAUSE", "OK")
	require.NoError(t, <-outcome)
	replica.is("GET last", "2")
}

func TestShutdownDoesNotWaitForAHeldStream(t *testing.T) {
	for _, onPrimary := range []bool{false, true} {
		s := server.RunSentinel(t, 1, server.Config("shutdown-timeout", "3600"))
		primary := at(t, s.Primary().Addr())
		if onPrimary {
			primary.is("TEST NODE "+primary.port+" REPLICATION HOLD", "OK")
		} else {
			primary.is("TEST REPLICATION HOLD", "OK")
		}
		primary.is("SET lost 1", "OK")
		gives(t, primary.begin("SHUTDOWN"), "closed")
	}
}
