package server

import (
	"cmp"
	"slices"

	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// A group is forked by starting another from the same options, in which each member takes the settings, users and
// snapshots of one of the parent's. The fork belongs to the parent as a whole, and so outlives any one of its nodes.

// An origin is what the members of a forked group start from.
type origin struct {
	parents []*Server
	seeds   []*control.Seed
}

// Fork is [Server.Fork] for the whole cluster. From a snapshot, it has that one's slots and roles, and otherwise the first arrangement.
func (c *Cluster) Fork(snapshot string) (fork *Cluster, err error) {
	shards := len(c.topology.Layout().Shards)
	err = c.fork(snapshot, c.members, func(inherit Option) (_ *group, err error) {
		if fork, err = StartCluster(shards, len(c.members)/shards-1, inherit); err != nil {
			return nil, err
		}
		return &fork.group, nil
	})
	if err != nil {
		return nil, err
	}
	return fork, nil
}

// Fork is [Server.Fork] for the whole set-up. Its primary is its second node, whichever is the primary here.
func (s *Sentinel) Fork(snapshot string) (fork *Sentinel, err error) {
	parents := s.Nodes()
	primary := slices.Index(parents, s.Primary())
	parents[1], parents[primary] = parents[primary], parents[1]
	err = s.fork(snapshot, parents, func(inherit Option) (_ *group, err error) {
		if fork, err = StartSentinel(s.replicas, inherit); err != nil {
			return nil, err
		}
		return &fork.group, nil
	})
	if err != nil {
		return nil, err
	}
	return fork, nil
}

// RunFork is Fork for a test, as [Run] is [Start].
func (c *Cluster) RunFork(t TB, snapshot string) *Cluster {
	t.Helper()
	return runFork(t, c.Fork, snapshot)
}

// RunFork is Fork for a test, as [Run] is [Start].
func (s *Sentinel) RunFork(t TB, snapshot string) *Sentinel {
	t.Helper()
	return runFork(t, s.Fork, snapshot)
}

// spawner is a group's Fork as TEST SPAWN calls it.
func spawner[G interface{ engines() []*engine.Engine }](fork func(string) (G, error)) func(string) (*engine.Engine, error) {
	return func(snapshot string) (*engine.Engine, error) {
		g, err := fork(snapshot)
		if err != nil {
			return nil, err
		}
		return g.engines()[0], nil
	}
}

// fork has start make a group with the option that it is given, in which member i descends from parents[i].
func (g *group) fork(snapshot string, parents []*Server, start func(Option) (*group, error)) error {
	l, from := g.lineage(), &origin{parents: parents}
	if err := l.checkRoom(len(parents)); err != nil {
		return err
	}
	for _, parent := range parents {
		err := control.With(parent.engine, func(p *control.Panel) error {
			seed, err := p.Seed("")
			from.seeds = append(from.seeds, seed)
			return cmp.Or(err, detach(seed.Config))
		})
		if err == engine.ErrClosed {
			return engine.Error("ERR a group cannot be spawned once a node of it has closed")
		} else if err != nil {
			return err
		}
	}
	fork, err := start(func(set *settings) error {
		*set = g.settings
		set.config, set.fixture, set.origin = from.seeds[0].Config.Clone(), "", from
		return nil
	})
	if err != nil {
		return err
	}
	// The data comes once the nodes have their first roles, since the snapshot may give them others.
	if snapshot != "" {
		err = fork.everywhere(func(p *control.Panel) error { return p.BeginAt(snapshot) })
	}
	if err == nil {
		err = g.adopt(fork)
	}
	if err != nil {
		fork.Close()
	}
	return err
}

func (g *group) lineage() *lineage { return g.members[0].lineage }

// parent is the group that this one is a fork of, or nil.
func (g *group) parent() *group {
	if first := g.members[0]; first.parent != nil {
		return first.parent.group
	}
	return nil
}

// adopt fails if the group has closed meanwhile, and so would never close the fork.
func (g *group) adopt(fork *group) error {
	l := g.lineage()
	l.mu.Lock()
	defer l.mu.Unlock()
	if g.running.Load() == 0 {
		return engine.ErrClosed
	}
	l.groups = append(l.groups, fork)
	return nil
}

// memberClosed closes the group's forks after its last member.
func (g *group) memberClosed() {
	if g.running.Add(-1) > 0 {
		return
	}
	l := g.lineage()
	_, forks := l.living()
	for _, fork := range forks {
		if fork.parent() == g {
			fork.Close()
		}
	}
	if parent := g.parent(); parent != nil {
		g.scope().Ledger().PassTo(parent.scope().Ledger())
		l.mu.Lock()
		defer l.mu.Unlock()
		l.groups = slices.DeleteFunc(l.groups, func(fork *group) bool { return fork == g })
	}
}
