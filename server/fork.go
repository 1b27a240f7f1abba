package server

import (
	"cmp"
	"slices"
	"sync"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
)

const maxForks = 1024 // of one server or group, their own forks included

// A lineage is what a server shares with all that descend from it. Its lock is never held while an engine's is taken.
type lineage struct {
	mu          sync.Mutex
	forks       []*Server // that are in no group
	groups      []*group  // forks, if the server is the first member of a group
	unsupported map[string]struct{}
}

// Fork starts a wholly separate server on new ports, from a snapshot or for "" empty. It has this one's
// settings, users and [Record], and none of its files. It lasts until its own Close, or this server's.
func (s *Server) Fork(snapshot string) (fork *Server, err error) {
	err = control.With(s.engine, func(p *control.Panel) (err error) {
		fork, err = s.sprout(p, snapshot)
		return err
	})
	return fork, err
}

// RunFork is Fork for a test, as [Run] is [Start].
func (s *Server) RunFork(t TB, snapshot string) *Server {
	t.Helper()
	return runFork(t, s.Fork, snapshot)
}

func runFork[F interface{ serveTest(TB) }](t TB, fork func(string) (F, error), snapshot string) F {
	t.Helper()
	forked, err := fork(snapshot)
	if err != nil {
		t.Fatalf("understudy: %v", err)
	}
	forked.serveTest(t)
	return forked
}

// sprout needs the engine's lock, which keeps it from racing with Close.
func (s *Server) sprout(p *control.Panel, snapshot string) (*Server, error) {
	if s.group != nil && s.engine.Mode() != "standalone" {
		return nil, engine.Error("ERR a node of a cluster, or a sentinel, can be spawned only with the whole of its group")
	}
	seed, err := p.Seed(snapshot)
	if err != nil {
		return nil, err
	}
	l := s.lineage
	if err := cmp.Or(l.checkRoom(1), detach(seed.Config)); err != nil {
		return nil, err
	}
	fork, err := start(settings{table: s.engine.Commands, config: seed.Config, seed: seed, parent: s})
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.forks = append(l.forks, fork)
	return fork, nil
}

// detach takes from a copy of a server's settings all that a fork must not share with it.
func detach(cfg *config.Config) error {
	if err := anchor(cfg); err != nil {
		return err
	}
	none := config.Default()
	cfg.PortAuto, cfg.Port, cfg.TLS.PortAuto, cfg.TLS.Port, cfg.UnixSocket = cfg.Port != 0, 0, cfg.TLS.Port != 0, 0, ""
	cfg.ClusterAnnouncePort, cfg.ClusterAnnounceTLSPort, cfg.ReplicaAnnouncePort = 0, 0, 0
	cfg.Standalone, cfg.File, cfg.PidFile, cfg.LogFile, cfg.ACLFile, cfg.Users = false, "", "", "", "", nil
	cfg.Dir, cfg.DBFilename, cfg.Save, cfg.AppendOnly, cfg.ReplicaOf = "", none.DBFilename, nil, false, none.ReplicaOf
	cfg.EnableProtectedConfigs = config.AccessNo
	return nil
}

// living lists the forks that have not closed.
func (l *lineage) living() ([]*Server, []*group) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.forks), slices.Clone(l.groups)
}

// checkRoom refuses so many more servers if they would be too many.
func (l *lineage) checkRoom(more int) error {
	forks, groups := l.living()
	count := len(forks)
	for _, g := range groups {
		count += len(g.members)
	}
	if count+more > maxForks {
		return engine.Errorf("ERR there are %d spawned servers already; TEST STOP ends one", count)
	}
	return nil
}

// closeForks follows the closing of the engine, after which there can be no new ones.
func (s *Server) closeForks() {
	l := s.lineage
	forks, _ := l.living()
	for _, fork := range forks {
		if fork.parent == s {
			fork.Close()
		}
	}
	if s.group != nil {
		s.group.memberClosed()
	} else if slices.Contains(forks, s) {
		s.scope().Ledger().PassTo(s.parent.scope().Ledger())
		l.mu.Lock()
		defer l.mu.Unlock()
		l.forks = slices.DeleteFunc(l.forks, func(fork *Server) bool { return fork == s })
	}
}

// notePanic tells the test that the server belongs to, or else that of its nearest ancestor.
func (s *Server) notePanic(report string) {
	s.lineage.mu.Lock()
	defer s.lineage.mu.Unlock()
	for ; s != nil; s = s.parent {
		if s.panicked != nil {
			s.panicked(report)
			return
		}
	}
}
