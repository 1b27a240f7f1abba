// Package server has the names of github.com/alicebob/miniredis/v2/server: the sockets of a
// Miniredis, and the hooks and commands that a test adds to it.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"

	understudy "github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/host"
	"github.com/understudy-db/understudy/server/internal/inside"
	"github.com/understudy-db/understudy/server/internal/transport"
)

// A Server takes the connections of an Understudy server. Its methods are safe for concurrent use.
type Server struct {
	beneath   *understudy.Server
	engine    *engine.Engine
	transport *transport.Transport
	bare      bool // it has only the registered commands, and owns the server beneath

	mu        sync.Mutex // taken before the engine's lock
	listening bool
	addr      net.TCPAddr // where it listens, or last did
	bind      string
	tls       *tls.Config

	additions

	// These need the engine's lock.
	commands, connections int // since the last Close
	peers                 map[*engine.Client]*Peer
}

const hookName = "miniredis"

// Over is for package miniredis. It takes charge of a server that has no socket.
func Over(beneath *understudy.Server) *Server {
	s := &Server{beneath: beneath, addr: net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, bind: "127.0.0.1"}
	s.engine, s.transport = inside.Of(beneath)
	s.engine.Do(s.keepCounts)
	return s
}

// NewServer starts a server that has no commands but those given to [Server.Register]. The caller must Close it.
func NewServer(addr string) (*Server, error) { return NewServerTLS(addr, nil) }

// NewServerTLS is [NewServer] with TLS.
func NewServerTLS(addr string, cfg *tls.Config) (*Server, error) {
	beneath, err := understudy.Start(understudy.Config("port", "0"), understudy.Config("protected-mode", "no"), understudy.Config("enable-test-command", "no"))
	if err != nil {
		return nil, err
	}
	s := Over(beneath)
	s.bare = true
	s.change(func() {})
	if err := s.Listen(addr, cfg); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Listen is for package miniredis. It opens an address, with TLS unless cfg is nil.
func (s *Server) Listen(addr string, cfg *tls.Config) error {
	name, service, err := net.SplitHostPort(addr)
	if err != nil {
		return err
	}
	port, err := strconv.ParseUint(cmp.Or(service, "0"), 10, 16)
	if err != nil {
		return fmt.Errorf("address %s: invalid port", addr)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listen(name, int(port), cfg)
}

// Relisten is for package miniredis. It repeats the last Listen, on the port that that got.
func (s *Server) Relisten() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listen(s.bind, s.addr.Port, s.tls)
}

func (s *Server) listen(name string, port int, conf *tls.Config) error {
	switch {
	case s.listening:
		return fmt.Errorf("the server is listening on %s already; Close it first", &s.addr)
	case host.InBubble():
		return errors.New("a socket would stop the clock of this testing/synctest bubble: use miniredis.NewMiniRedis, and connect through its Dial")
	}
	s.transport.Reopen()
	return control.With(s.engine, func(p *control.Panel) error {
		cfg := s.engine.Config
		before := *cfg
		if cfg.Bind = []string{name}; name == "" {
			cfg.Bind = []string{"*", "-::*"}
		}
		if cfg.TLS.Given = conf; conf == nil {
			cfg.Port, cfg.PortAuto = port, port == 0
		} else {
			cfg.TLS.Port, cfg.TLS.PortAuto = port, port == 0
		}
		if err := p.Host.Listen(true); err != nil {
			*cfg = before
			return err
		}
		addr, err := net.ResolveTCPAddr("tcp", s.beneath.Addr())
		if err == nil {
			s.listening, s.addr, s.bind, s.tls = true, *addr, name, conf
		}
		return err
	})
}

// Dial is for package miniredis. It opens an in-memory connection, even after a Close.
func (s *Server) Dial() (net.Conn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.transport.Reopen()
	return s.beneath.Dial(context.Background(), "", "")
}

// Addr is where the server listens, or last did.
func (s *Server) Addr() *net.TCPAddr {
	s.mu.Lock()
	defer s.mu.Unlock()
	addr := s.addr
	return &addr
}

// Close frees the port, drops every connection, and forgets hooks, registered commands and counts.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listening = false; s.bare {
		s.beneath.Close()
		return
	}
	e := s.engine
	e.Do(func() {
		_ = control.Of(e).EndOutage() // an outage keeps the port; if it cannot end, that is free already
		silent := *e.Config
		silent.Port, silent.PortAuto, silent.TLS.Port, silent.TLS.PortAuto = 0, false, 0, false
		_ = e.Relisten(&silent, nil) // opening nothing cannot fail
		*e.Config = silent
	})
	s.transport.Close()
	e.Do(func() {
		for _, cl := range e.Clients() {
			cl.Kill()
		}
		s.commands, s.connections = 0, 0
	})
	s.change(func() { s.hook, s.registered = nil, nil })
}

func (s *Server) keepCounts() {
	e := s.engine
	engine.SetHook(&e.Hooks.Connected, hookName, func(cl *engine.Client) {
		if cl.Flags&engine.Hidden == 0 {
			s.connections++
		}
	})
	engine.SetHook(&e.Hooks.Ran, hookName, func(c *engine.Call, _ error) {
		if c.Client.Flags&engine.Hidden == 0 && c.Origin&engine.Retry == 0 {
			s.commands++
		}
	})
	engine.SetHook(&e.Hooks.Refused, hookName, func(c *engine.Call, err error) {
		answered := errors.As(err, new(engine.Answer))
		if c.Client.Flags&engine.Hidden == 0 && !answered && e.Served.Lookup(c.Args.All()[0]) != nil {
			s.commands++
		}
	})
}

func (s *Server) read(count *int) (n int) {
	s.engine.Inspect(func(bool) { n = *count })
	return n
}

// TotalCommands counts the known commands of clients and their scripts, less those that a hook answered.
func (s *Server) TotalCommands() int { return s.read(&s.commands) }

// TotalConnections counts the connections so far.
func (s *Server) TotalConnections() int { return s.read(&s.connections) }

// ClientsLen counts the clients that are connected.
func (s *Server) ClientsLen() int { return s.read(&s.engine.Stats.Clients) }
