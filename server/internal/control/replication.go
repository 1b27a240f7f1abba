package control

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/replication"
)

// HoldReplication causes stale reads: on one node as replication.Node.Stall does, and in a
// whole group on each replica. It must be called without any lock.
func (s Scope) HoldReplication() error {
	nodes, err := s.streams(func(e *engine.Engine) bool { return s.Node != nil || e.IsReplica })
	if err == nil && len(nodes) == 0 {
		err = engine.Error("ERR this group has no replica to hold; TEST NODE port REPLICATION HOLD holds a primary's stream to other servers")
	}
	for _, node := range nodes {
		node.Stall()
	}
	return err
}

// ReleaseReplication ends the holds on the scope's servers. It must be called without any lock.
func (s Scope) ReleaseReplication() error {
	nodes, err := s.streams(func(*engine.Engine) bool { return true })
	for _, node := range nodes {
		node.Unstall()
	}
	return err
}

func (s Scope) streams(picks func(*engine.Engine) bool) (nodes []*replication.Node, err error) {
	if s.Node != nil && s.Node.Served.Sentinel {
		return nil, engine.Error("ERR a sentinel has no stream; name the primary or a replica")
	}
	err = s.Each(func(p *Panel) error {
		if e := p.engine; !e.Served.Sentinel && picks(e) {
			nodes = append(nodes, replication.Of(e))
		}
		return nil
	})
	return nodes, err
}
