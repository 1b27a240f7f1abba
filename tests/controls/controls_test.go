// Package controls tests the TEST command, and the methods of server.Server that do the same.
package controls

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// A client says what it sends as one line, and what it expects in wire.Value's notation.
type client struct {
	*wire.Conn
	t *testing.T
}

func dial(t *testing.T, s *server.Server) client {
	t.Helper()
	return client{wire.InMemory(t, s.Dial), t}
}

func (c client) send(lines ...string) {
	c.t.Helper()
	_, err := c.Write([]byte(strings.Join(lines, "\r\n") + "\r\n"))
	require.NoError(c.t, err)
}

// expect reads a reply. A want that ends in "..." is its beginning.
func (c client) expect(want string) {
	c.t.Helper()
	got, err := c.Receive()
	text := got.String()
	if got.Kind == wire.Error {
		text = "(error) " + got.Text
	}
	if prefix, open := strings.CutSuffix(want, "..."); err != nil || text != want && (!open || !strings.HasPrefix(text, prefix)) {
		c.t.Fatalf("got %v (%v), want %s", got, err, want)
	}
}

func (c client) do(line, want string) {
	c.t.Helper()
	c.send(line)
	c.expect(want)
}

func (c client) ok(lines ...string) {
	c.t.Helper()
	for _, line := range lines {
		c.send(line)
		if got, err := c.Receive(); err != nil || got.Kind == wire.Error {
			c.t.Fatalf("%s: %v (%v)", line, got, err)
		}
	}
}

func (c client) expectClosed() {
	c.t.Helper()
	if got, err := c.Receive(); err == nil || strings.Contains(err.Error(), "timeout") {
		c.t.Fatalf("got %v (%v), want the end of the connection", got, err)
	}
}

func (c client) expectSilence() {
	c.t.Helper()
	if c.Ready(1000) {
		got, err := c.Receive()
		c.t.Fatalf("got %v (%v), want nothing yet", got, err)
	}
}

// inBubble runs a test on fake time, with a server that has no socket.
func inBubble(t *testing.T, test func(t *testing.T, s *server.Server), opts ...server.Option) {
	synctest.Test(t, func(t *testing.T) { test(t, server.Run(t, append(opts, server.Config("port", "0"))...)) })
}

func TestWhoMaySendTest(t *testing.T) {
	s := server.Run(t)
	c := dial(t, s)
	c.do("TEST HELP", `[(status) "TEST <subcommand>...`)
	c.do(`EVAL "return redis.call('TEST', 'RESET')" 0`, "(error) ERR This Redis command is not allowed from script...")
	c.ok("MULTI")
	c.do("TEST RESET", "(error) ERR Command not allowed inside a transaction")
	c.ok("DISCARD")
	for _, category := range []string{"admin", "dangerous"} {
		c.ok("AUTH default x", "ACL SETUSER u reset on nopass +@all -@"+category, "AUTH u x")
		c.do("TEST RESET", "(error) NOPERM...")
	}
	dial(t, server.Run(t, server.Config("enable-test-command", "no"))).do("TEST RESET", "(error) ERR TEST command not allowed. If the enable-test-command...")
}

func TestBadArgumentsChangeNothing(t *testing.T) {
	c := dial(t, server.Run(t))
	for _, line := range []string{"CLOCK ADVANCE -1", "CLOCK ADVANCE 1 2", "CLOCK ADVANCE 9223372036854775807", "CLOCK SET -1", "CLOCK SET 9223372036854775807",
		"CLOCK WIND", "RESTORE none", "SPAWN none", `SNAPSHOT ""`, "STOP", "STOP 1", "FAULT COUNT 1", "FAULT HANG DROP", "FAULT DROP COMMAND nosuch",
		"FAULT DROP RATE 2", "FAULT DROP COUNT 0", "FAULT DROP KEY", "OUTAGE soon", "RESTART now", "AWAIT IDLE k 1", "AWAIT BLOCKED k -1", "LOG ON 0"} {
		c.do("TEST "+line, "(error) ERR...")
	}
	c.do("PING", "PONG")
}
