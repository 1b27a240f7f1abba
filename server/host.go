package server

import (
	"slices"

	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// controlHost is a Server as its control.Panel sees it.
type controlHost Server

func (h *controlHost) Spawn(snapshot string) (*engine.Engine, error) {
	fork, err := (*Server)(h).sprout(control.Of(h.engine), snapshot)
	if err != nil {
		return nil, err
	}
	return fork.engine, nil
}

func (h *controlHost) Stop(port int, cancel <-chan struct{}) (finish func(), err error) {
	s := (*Server)(h)
	stopping := s.findFork(port)
	if stopping == nil && port == 0 {
		return nil, engine.Error("ERR this server was not spawned; SHUTDOWN ends it")
	} else if stopping == nil {
		return nil, engine.Errorf("ERR no spawned server has port %d", port)
	}
	for _, fork := range slices.Backward(stopping) {
		if fork == s {
			finish = func() {
				s.sockets.close() // before the reply, so that nobody who has heard it can still connect
				go s.Close()
			}
			continue
		}
		go fork.Close() // it may be an ancestor, which waits for this server
		defer func() {
			select {
			case <-fork.done:
			case <-cancel:
			}
		}()
	}
	return finish, nil
}

// findFork gives the fork that listens on a port, or for 0 this server if it is one, with the rest of its group. It takes their locks.
func (s *Server) findFork(port int) []*Server {
	wanted := func(fork *Server) (found bool) {
		fork.engine.Inspect(func(bool) { found = fork.engine.Config.Port == port || fork.engine.Config.TLS.Port == port })
		return port == 0 && fork == s || port != 0 && found
	}
	// A lone fork of any node may be stopped through any other, and a group's forks are listed by its first.
	asked := []*Server{s}
	for ancestor := s; ancestor != nil; ancestor = ancestor.parent {
		if ancestor.group != nil {
			asked = ancestor.group.members
		}
	}
	for _, member := range asked {
		forks, groups := member.lineage.living()
		if i := slices.IndexFunc(forks, wanted); i >= 0 {
			return forks[i : i+1]
		}
		for _, g := range groups {
			if slices.ContainsFunc(g.members, wanted) {
				return g.members
			}
		}
	}
	return nil
}

func (h *controlHost) Listen(on bool) error {
	s := (*Server)(h)
	if !on {
		s.transport.Refuse(true)
		s.sockets.suspend()
		return nil
	}
	s.sockets.unreserve()
	if err := s.sockets.open(s.engine.Config); err != nil {
		return err
	}
	s.accept()
	s.transport.Refuse(false)
	return nil
}

func (h *controlHost) Unsupported() []string { return (*Server)(h).Unsupported() }
