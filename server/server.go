package server

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/understudy-db/understudy/server/internal/cluster"
	"github.com/understudy-db/understudy/server/internal/command"
	"github.com/understudy-db/understudy/server/internal/command/connection"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/inside"
	"github.com/understudy-db/understudy/server/internal/transport"
)

// A Server is one running server. Its methods are safe for concurrent use.
type Server struct {
	door
	engine    *engine.Engine
	transport *transport.Transport
	sockets   sockets
	sessions  sessions
	closing   sync.Once
	done      chan struct{}
	announced bool
	lineage   *lineage
	parent    *Server             // that forked it
	group     *group              // that it is a member of
	panicked  func(report string) // set if it belongs to a test; it needs the lineage's lock
	pidFile   string              // to be removed at the end

	warnedOfLookup sync.Once
}

// door is an alias so that the embedded field is not exported.
type door = inside.Door

// TB is the part of testing.TB that [Run] needs.
type TB interface {
	Helper()
	Cleanup(func())
	Failed() bool
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Run starts a server for a test, and closes it when the test ends. The test
// fails if the server cannot start, or if it meets a fault of its own.
func Run(t TB, opts ...Option) *Server {
	t.Helper()
	s, err := Start(opts...)
	if err != nil {
		t.Fatalf("understudy: %v", err)
	}
	s.serveTest(t)
	return s
}

func (s *Server) serveTest(t TB) {
	s.logWarning(t)
	var panics []string
	s.lineage.mu.Lock()
	s.panicked = func(report string) { panics = append(panics, report) }
	s.lineage.mu.Unlock()
	t.Cleanup(func() {
		if t.Failed() {
			s.explain(t)
		}
		s.logUnusedFaults(t) // before Close passes them to a parent
		if s.Close(); s.Err() != nil {
			t.Logf("understudy: closed without saving: %v", s.Err())
		}
		s.awaitInterceptors(t)
		s.logUnusedFaults(t) // those of its forks
		if len(command.Imported) == 0 && slices.ContainsFunc(s.Unsupported(), func(name string) bool { return strings.HasPrefix(name, "FT.") }) {
			t.Logf("understudy: %s", config.SearchImport)
		}
		s.lineage.mu.Lock()
		defer s.lineage.mu.Unlock()
		for _, report := range panics {
			t.Errorf("understudy: %s", report)
		}
	})
}

// Start starts a server, by default on a free port of 127.0.0.1. The caller must Close it.
func Start(opts ...Option) (*Server, error) {
	set, err := gather(opts)
	if err != nil {
		return nil, err
	}
	return start(set)
}

func gather(opts []Option) (settings, error) {
	set := settings{table: command.Table(), config: command.Table().Settings.Default()}
	for _, opt := range opts {
		if err := opt(&set); err != nil {
			return set, err
		}
	}
	return set, nil
}

func start(set settings) (*Server, error) {
	cfg := set.config
	if err := cfg.Check(); err != nil {
		return nil, err
	}
	if !cfg.SeedGiven {
		cfg.Seed = rand.Uint64()
	}
	log, err := openLog(cfg)
	if err != nil {
		return nil, err
	}
	s := &Server{done: make(chan struct{}), parent: set.parent}
	// Listening comes first. A second server started by mistake then fails on the port before it can touch the
	// first one's files. Early connections wait in the kernel, and accepting comes last: a goroutine that starts sooner
	// is taken by another thread, which then contends with this one.
	if err = s.sockets.open(cfg); err == nil {
		s.engine = engine.New(set.table, cfg, log)
		s.transport = transport.New(s.engine)
		s.door = inside.NewDoor(s.engine, s.transport)
		if err = s.open(set); err != nil {
			s.sockets.close()
			defer s.Close()
		}
	}
	if err != nil {
		if cfg.LogFile != "" {
			log.Warningf("%v", err)
		}
		return nil, err
	}
	s.engine.Do(func() {
		s.accept()
		if cfg.ClusterEnabled {
			cluster.Of(s.engine).Announce()
		}
		s.announce()
	})
	return s, nil
}

// prepare does all that must precede the first client. It needs the engine's lock.
func (s *Server) prepare(set settings) error {
	e, panel := s.engine, control.Of(s.engine)
	if s.lineage = new(lineage); s.parent != nil {
		s.lineage = s.parent.lineage
	}
	e.Relisten = s.relisten
	e.OnPanic = s.notePanic
	engine.SetHook(&e.Hooks.Refused, "lineage", s.lineage.noteRefusal)
	if set.onFlush != nil {
		e.Observers.AddForDrops(func(int) { set.onFlush() })
	}
	if panel.Host = (*controlHost)(s); set.group != nil {
		enlist(e, set.group)
	}
	panel.Log.Record(e.Config.TestLog)
	if set.join != nil {
		set.join(s)
	} else if e.Config.ClusterEnabled {
		joinCluster(cluster.NewTopology(1, 0).Nodes()[0], e)
	}
	if set.seed != nil {
		return errors.Join(panel.Sprout(set.seed), renameCommands(e))
	}
	return errors.Join(connection.LoadUsers(e), renameCommands(e))
}

// Addr is the server's host and port, such as "127.0.0.1:49152". The port is 0 if it has none.
func (s *Server) Addr() string { return s.sockets.addr.Load().String() }

// URL is the server's address as a redis:// URL, with the password if requirepass is set.
func (s *Server) URL() string {
	u := url.URL{Scheme: "redis", Host: s.Addr()}
	s.engine.Inspect(func(bool) {
		if cfg := s.engine.Config; cfg.Port == 0 && cfg.TLS.Port != 0 {
			u.Scheme = "rediss"
		}
		if password := s.engine.Config.RequirePass; password != "" {
			u.User = url.UserPassword("", password)
		}
	})
	return u.String()
}

// Dial opens an in-memory connection, whatever the network and address. It fits go-redis's
// Options.Dialer. A Write runs its commands on the caller's goroutine. In an outage, it fails as a refused connection does.
func (s *Server) Dial(ctx context.Context, network, addr string) (net.Conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.warnOfLookup(addr)
	return s.transport.Dial(s.sockets.addr.Load().Port)
}

// Close ends every connection and waits until the server has no goroutine left. It may be called more than once.
// It saves as [Server.Shutdown] does, but waits for no replica, and closes even if saving fails; [Server.Err] then tells why.
func (s *Server) Close() {
	s.closing.Do(func() {
		s.engine.Close()
		s.transport.Close()
		s.sockets.unreserve()
		s.closeForks()
		s.signOff()
	})
}
