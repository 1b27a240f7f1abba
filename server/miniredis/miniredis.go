// Package miniredis runs Understudy under the names of github.com/alicebob/miniredis/v2, so that
// tests written for that package move by changing one import.
//
// The Go methods keep their meanings, among them a clock by which TTLs stand still until
// [Miniredis.FastForward]. Clients get the replies of Redis, and a cluster client takes the server for a
// cluster of one node. [Miniredis.Understudy] gives the server beneath, with its snapshots and faults.
package miniredis

import (
	"context"
	"crypto/tls"
	"net"
	"strconv"
	"sync"

	understudy "github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/server/internal/cluster"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/inside"
	"github.com/understudy-db/understudy/server/miniredis/server"
)

// A Miniredis is one server. The methods of [RedisDB] act on the database that [Miniredis.Select] chose.
// They work whether or not the server is started. All methods are safe for concurrent use.
type Miniredis struct {
	*RedisDB

	// Ctx ends at the first Close, or when CtxCancel is called.
	Ctx       context.Context
	CtxCancel context.CancelFunc

	understudy *understudy.Server
	engine     *engine.Engine
	front      *server.Server
	clock      clock

	mu    sync.Mutex
	users map[string]struct{} // those who have a password
	boot  int64               // the engine's Boots that users belongs to
}

// Tester is the part of testing.TB that [RunT] needs.
type Tester interface {
	Fatalf(string, ...any)
	Cleanup(func())
	Logf(format string, args ...any)
}

// NewMiniRedis makes a server that has no socket yet. [Miniredis.Dial] needs none.
func NewMiniRedis() *Miniredis {
	// miniredis has as many databases as are asked for, and serves whoever can reach its address.
	s, err := understudy.Start(understudy.Config("port", "0"), understudy.Config("databases", "65536"), understudy.Config("protected-mode", "no"))
	must(err)
	e, _ := inside.Of(s)
	m := &Miniredis{RedisDB: &RedisDB{link: &link{engine: e}}, understudy: s, engine: e, front: server.Over(s), users: map[string]struct{}{}}
	m.Ctx, m.CtxCancel = context.WithCancel(context.Background())
	m.locked(func() {
		m.clock.start(e)
		cluster.Pose(e)
	})
	return m
}

// Run starts a server on a free port of 127.0.0.1. The caller must Close it.
func Run() (*Miniredis, error) {
	m := NewMiniRedis()
	return m, m.Start()
}

// RunTLS is [Run] with TLS.
func RunTLS(cfg *tls.Config) (*Miniredis, error) {
	m := NewMiniRedis()
	return m, m.StartTLS(cfg)
}

// RunT is [Run] for a test, and closes the server when that ends. The test fails if the server meets a fault of its own.
func RunT(t Tester) *Miniredis {
	m, err := Run()
	if err != nil {
		t.Fatalf("understudy: %v", err)
	}
	var panics []string
	m.locked(func() { m.engine.OnPanic = func(report string) { panics = append(panics, report) } })
	t.Cleanup(func() {
		m.Close()
		for _, fault := range m.understudy.UnusedFaults() {
			t.Logf("understudy: this fault never struck, so it tested nothing: %s", fault)
		}
		if len(panics) > 0 {
			t.Fatalf("understudy: %s", panics[0])
		}
	})
	return m
}

// must is for what fails only through a mistake in the calling code, or harmlessly once the server beneath has closed.
func must(err error) {
	if err != nil && err != engine.ErrClosed && err != net.ErrClosed {
		panic("understudy: " + err.Error())
	}
}

// locked runs f with the engine's lock.
func (m *Miniredis) locked(f func()) {
	must(m.engine.CheckBubble())
	m.engine.Do(f)
}

// Understudy is the server beneath. Leave its clock to [Miniredis.FastForward] and [Miniredis.SetTime].
// It outlasts [Miniredis.Close], as the data does, so a fork needs RunFork or a Close of its own.
func (m *Miniredis) Understudy() *understudy.Server { return m.understudy }

// Server is for hooks and commands of the test's own.
func (m *Miniredis) Server() *server.Server { return m.front }

// Start listens on 127.0.0.1: on a free port at first, and after a Close on the same one.
func (m *Miniredis) Start() error { return m.StartTLS(nil) }

// StartTLS is [Miniredis.Start] with TLS.
func (m *Miniredis) StartTLS(cfg *tls.Config) error {
	return m.StartAddrTLS("127.0.0.1:"+m.Port(), cfg)
}

// StartAddr listens on an address such as "127.0.0.1:6379" or ":0".
func (m *Miniredis) StartAddr(addr string) error { return m.StartAddrTLS(addr, nil) }

// StartAddrTLS is [Miniredis.StartAddr] with TLS.
func (m *Miniredis) StartAddrTLS(addr string, cfg *tls.Config) error {
	return m.front.Listen(addr, cfg)
}

// Close drops every connection, frees the port, and removes hooks and any SetError. Data, scripts and passwords stay.
func (m *Miniredis) Close() {
	m.CtxCancel()
	m.front.Close()
}

// Restart listens again after a Close, as it did before.
func (m *Miniredis) Restart() error { return m.front.Relisten() }

// Dial opens an in-memory connection, which also works inside testing/synctest.
func (m *Miniredis) Dial() (net.Conn, error) { return m.front.Dial() }

// Addr is the server's host and port, such as "127.0.0.1:49152".
func (m *Miniredis) Addr() string { return m.front.Addr().String() }

// Host is the host in [Miniredis.Addr].
func (m *Miniredis) Host() string { return m.front.Addr().IP.String() }

// Port is the port in [Miniredis.Addr].
func (m *Miniredis) Port() string { return strconv.Itoa(m.front.Addr().Port) }

// CommandCount counts the known commands of clients and their scripts since the server was last started.
func (m *Miniredis) CommandCount() int { return m.front.TotalCommands() }

// CurrentConnectionCount counts the clients that are connected.
func (m *Miniredis) CurrentConnectionCount() int { return m.front.ClientsLen() }

// TotalConnectionCount counts the connections since the server was last started.
func (m *Miniredis) TotalConnectionCount() int { return m.front.TotalConnections() }

// IsReadOnlyCommand reports whether Redis flags a command as readonly.
func (m *Miniredis) IsReadOnlyCommand(cmd string) bool { return m.front.IsReadOnlyCommand(cmd) }

// SetError answers every command with this error, or for "" serves them again. It takes the place of any pre-hook.
func (m *Miniredis) SetError(msg string) {
	if msg == "" {
		m.front.SetPreHook(nil)
		return
	}
	m.front.SetPreHook(func(c *server.Peer, _ string, _ ...string) bool {
		c.WriteError(msg)
		return true
	})
}

// Seed makes the draws of RANDOMKEY, SPOP and SRANDMEMBER repeatable.
func (m *Miniredis) Seed(seed int) {
	m.locked(func() {
		m.engine.Config.Seed, m.engine.Config.SeedGiven = uint64(seed), true
		m.engine.Reseed()
	})
}
