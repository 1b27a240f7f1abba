package server

import (
	"fmt"
	"sync"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
)

const maxForks = 1024 // of one server, their own forks included

// A lineage is what a server shares with all that descend from it. Its lock is never held while an engine's is taken.
type lineage struct {
	mu          sync.Mutex
	forks       map[*Server]struct{}
	unsupported map[string]struct{}
	panicked    func(report string)
}

// Fork starts a wholly separate server on a new port, from a snapshot or for "" empty. It has this
// one's settings and users, and none of its files. It lasts until its own Close, or this server's.
func (s *Server) Fork(snapshot string) (fork *Server, err error) {
	err = control.With(s.engine, func(p *control.Panel) error {
		seed, err := p.Seed(snapshot)
		if err == nil {
			fork, err = s.sprout(seed)
		}
		return err
	})
	return fork, err
}

// sprout needs the engine's lock, which keeps it from racing with Close.
func (s *Server) sprout(seed *control.Seed) (*Server, error) {
	cfg, none := seed.Config, config.Default()
	if cfg.ClusterEnabled || s.engine.Served.Sentinel {
		return nil, engine.Error("ERR a cluster node or a sentinel cannot spawn a server")
	}
	cfg.PortAuto, cfg.Port, cfg.TLS.Port, cfg.UnixSocket = cfg.Port != 0, 0, 0, ""
	cfg.Standalone, cfg.File, cfg.PidFile, cfg.LogFile, cfg.ACLFile, cfg.Users = false, "", "", "", "", nil
	cfg.Dir, cfg.DBFilename, cfg.Save, cfg.AppendOnly, cfg.ReplicaOf = "", none.DBFilename, nil, false, none.ReplicaOf
	cfg.EnableProtectedConfigs = config.AccessNo

	l := s.lineage
	l.mu.Lock()
	full := len(l.forks) >= maxForks
	l.mu.Unlock()
	if full {
		return nil, engine.Errorf("ERR there are %d spawned servers already; TEST STOP ends one", maxForks)
	}
	fork, err := start(settings{table: s.engine.Commands, config: cfg, seed: seed, parent: s})
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.forks == nil {
		l.forks = map[*Server]struct{}{}
	}
	l.forks[fork] = struct{}{}
	return fork, nil
}

func (l *lineage) find(picks func(*Server) bool) []*Server {
	l.mu.Lock()
	defer l.mu.Unlock()
	var found []*Server
	for fork := range l.forks {
		if picks(fork) {
			found = append(found, fork)
		}
	}
	return found
}

// closeForks follows the closing of the engine, after which there can be no new ones.
func (s *Server) closeForks() {
	for _, fork := range s.lineage.find(func(fork *Server) bool { return fork.parent == s }) {
		fork.Close()
	}
	s.lineage.mu.Lock()
	defer s.lineage.mu.Unlock()
	delete(s.lineage.forks, s)
}

func (l *lineage) notePanic(report string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.panicked != nil {
		l.panicked(report)
	}
}

// controlHost is a Server as its control.Panel sees it.
type controlHost Server

func (h *controlHost) Spawn(seed *control.Seed) (int, error) {
	fork, err := (*Server)(h).sprout(seed)
	if err != nil {
		return 0, err
	}
	return fork.sockets.addr.Load().Port, nil
}

func (h *controlHost) Stop(port int) (<-chan struct{}, error) {
	s := (*Server)(h)
	found := s.lineage.find(func(fork *Server) bool {
		return port == 0 && fork == s || port != 0 && fork.sockets.addr.Load().Port == port
	})
	if len(found) == 0 && port == 0 {
		return nil, engine.Error("ERR this server was not spawned; SHUTDOWN ends it")
	} else if len(found) == 0 {
		return nil, fmt.Errorf("no spawned server has port %d", port)
	}
	if found[0] == s {
		s.sockets.close() // before the reply, so that nobody who has heard it can still connect
	}
	go found[0].Close()
	return found[0].done, nil
}

func (h *controlHost) Listen(on bool) error {
	s := (*Server)(h)
	if !on {
		s.transport.Refuse(true)
		s.sockets.suspend()
		return nil
	}
	s.sockets.unreserve()
	if err := s.listen(s.engine.Config); err != nil {
		return err
	}
	s.transport.Refuse(false)
	return nil
}

func (h *controlHost) Unsupported() []string { return (*Server)(h).Unsupported() }
