package controls

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
)

// An innerTest stands in for a test whose output is under test.
type innerTest struct {
	*testing.T
	mu       sync.Mutex
	cleanups []func()
	output   strings.Builder
	failed   bool
}

func (t *innerTest) Cleanup(f func()) { t.cleanups = append(t.cleanups, f) }
func (t *innerTest) Failed() bool     { return t.failed }

func (t *innerTest) Logf(format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	fmt.Fprintf(&t.output, format+"\n", args...)
}

func (t *innerTest) Errorf(format string, args ...any) {
	t.failed = true
	t.Logf(format, args...)
}

func (t *innerTest) end() string {
	for _, f := range slices.Backward(t.cleanups) {
		f()
	}
	return t.output.String()
}

func TestFaultNamesSeveralCommandsOrACategory(t *testing.T) {
	s := server.Run(t)
	c := dial(t, s)
	for _, filter := range []string{`COMMAND get COMMAND "client id" COMMAND @write`, `COMMAND "GET, client|id,@WRITE"`} {
		c.ok("TEST FAULT CLEAR", "TEST FAULT ERROR boom "+filter, "EXISTS k", "CLIENT GETNAME", "PING")
		for _, line := range []string{"GET k", "CLIENT ID", "SET k v", "DEL k", "JSON.SET j $ 1"} {
			c.do(line, "(error) ERR boom")
		}
	}
	c.ok("TEST FAULT CLEAR", "TEST FAULT ERROR boom COMMAND @json", "GET k")
	c.do("JSON.DEBUG MEMORY j", "(error) ERR boom")
	c.ok("TEST FAULT ERROR all COMMAND @all")
	c.do("GET k", "(error) ERR all")
	for _, filter := range []string{"@nosuch", "get,nosuch", "get,", "@"} {
		c.do("TEST FAULT DROP COMMAND "+filter, "(error) ERR there is no c...")
	}
}

func TestFaultList(t *testing.T) {
	s := server.Run(t)
	c := dial(t, s)
	c.ok(`TEST FAULT ERROR "no luck" COMMAND get KEY a* COUNT 2`, "TEST FAULT DELAY 5 CLIENT w RATE 0.5")
	for struck, active := range []int{1, 1, 0} {
		c.do("TEST FAULT LIST", fmt.Sprintf(`[["fault", "ERROR \"no luck\" COMMAND get KEY a* COUNT 2", "node", 0, "struck", %d, "active", %d], `+
			`["fault", "DELAY 5 CLIENT w RATE 0.5", "node", 0, "struck", 0, "active", 1]]`, struck, active))
		c.do("GET a", "...")
	}
	equal(t, s.Faults()[0], server.FaultStatus{Fault: server.Fault{Error: "no luck", Command: "get", Key: "a*", Count: 2}, Struck: 2})
	c.ok("TEST RESET")
	c.do("TEST FAULT LIST", "[]")
}

func TestUnusedFaultsAreToldOnce(t *testing.T) {
	c := dial(t, server.Run(t))
	c.ok("TEST FAULT DROP KEY cleared", "TEST FAULT CLEAR", "TEST FAULT HANG KEY reset", "TEST RESET", "TEST FAULT ERROR x KEY armed", "TEST FAULT ERROR x KEY used")
	c.do("GET used", "(error) ERR x")
	c.do("TEST FAULT UNUSED", `["DROP KEY cleared", "HANG KEY reset", "ERROR x KEY armed"]`)
	c.do("TEST FAULT UNUSED", "[]")
}

func TestUnusedFaultsAreLoggedAtTheEnd(t *testing.T) {
	const note = "understudy: this fault never struck, so it tested nothing: "
	inner := &innerTest{T: t}
	s := server.Run(inner)
	require.NoError(t, s.Inject(server.Fault{Drop: true, Command: "get"}))
	require.NoError(t, s.Reset())
	fork, err := s.Fork("")
	require.NoError(t, err)
	require.NoError(t, fork.Inject(server.Fault{Hang: true}))
	equal(t, inner.end(), note+"DROP COMMAND get\n"+note+"HANG\n")

	inner = &innerTest{T: t}
	c := server.RunCluster(inner, 2, 0)
	require.NoError(t, c.Inject(server.Fault{Drop: true}))
	forked, err := c.Fork("")
	require.NoError(t, err)
	require.NoError(t, forked.Inject(server.Fault{Hang: true}))
	equal(t, inner.end(), note+"DROP\n"+note+"HANG\n")
	equal(t, inner.failed, false)
}
