package server

import (
	"fmt"
	"strings"
	"sync"

	understudy "github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// A Hook sees a client's command, with its name in upper case, before it runs. It returns true if it has dealt with the command.
type Hook func(*Peer, string, ...string) bool

// A Cmd is a command of the test's own.
type Cmd func(c *Peer, cmd string, args []string)

// A CmdOption tells [Server.Register] more about a command.
type CmdOption func(*command)

// ReadOnlyOption marks a command for [Server.IsReadOnlyCommand].
func ReadOnlyOption() CmdOption { return func(c *command) { c.readOnly = true } }

type command struct {
	run      Cmd
	readOnly bool
}

// additions are what a test has added to a server. Requests are intercepted only while there are some.
type additions struct {
	adding     sync.Mutex // taken before the engine's lock
	hook       Hook
	registered map[string]command
	remove     func()
}

// SetPreHook sets the hook, or with nil removes it. It does not see the commands inside scripts.
func (s *Server) SetPreHook(h Hook) { s.change(func() { s.hook = h }) }

// Register adds a command, under a name that the server lacks. Scripts cannot call it, and MULTI does not queue it.
func (s *Server) Register(cmd string, f Cmd, options ...CmdOption) (err error) {
	c := command{run: f}
	for _, option := range options {
		option(&c)
	}
	s.change(func() {
		if _, taken := s.lookup(cmd); taken {
			err = fmt.Errorf("there is a command %s already; SetPreHook can answer in its place", strings.ToUpper(cmd))
			return
		}
		if s.registered == nil {
			s.registered = map[string]command{}
		}
		s.registered[strings.ToUpper(cmd)] = c
	})
	return err
}

// lookup needs the lock adding.
func (s *Server) lookup(name string) (c command, found bool) {
	if c, found = s.registered[strings.ToUpper(name)]; !found && !s.bare {
		s.engine.Inspect(func(bool) {
			if row := s.engine.Served.Lookup([]byte(name)); row != nil {
				c.readOnly, found = row.Flags&spec.ReadOnly != 0, true
			}
		})
	}
	return c, found
}

// IsRegisteredCommand reports whether the server has a command.
func (s *Server) IsRegisteredCommand(cmd string) bool {
	s.adding.Lock()
	defer s.adding.Unlock()
	_, found := s.lookup(cmd)
	return found
}

// IsReadOnlyCommand reports whether the server has a command, and it only reads.
func (s *Server) IsReadOnlyCommand(cmd string) bool {
	s.adding.Lock()
	defer s.adding.Unlock()
	c, _ := s.lookup(cmd)
	return c.readOnly
}

// change edits the additions. It intercepts afresh, since a Reset of the server beneath may have ended that.
func (s *Server) change(edit func()) {
	s.adding.Lock()
	defer s.adding.Unlock()
	edit()
	old := s.remove
	if s.remove = nil; s.bare || s.hook != nil || len(s.registered) > 0 {
		s.remove = s.beneath.Intercept("", s.dispatch)
	}
	if old != nil {
		old()
	}
}

func (s *Server) dispatch(r *understudy.Request) {
	peer := s.peerOf(r)
	if peer == nil {
		return
	}
	name, args := strings.ToUpper(r.Args[0]), r.Args[1:]
	s.adding.Lock()
	hook, c := s.hook, s.registered[name]
	s.adding.Unlock()
	switch {
	case hook != nil && hook(peer, name, args...):
	case c.run != nil:
		s.engine.Inspect(func(bool) { s.commands++ })
		c.run(peer, name, args)
	case s.bare:
		peer.WriteError(fmt.Sprintf("ERR unknown command '%s'", engine.Quote([]byte(r.Args[0]), 128)))
	default:
		peer.Flush()
		return
	}
	if peer.Closed() {
		peer.Flush()
	}
	r.Reply(understudy.RESP(peer.take()))
}
