package server

import (
	"context"
	"net"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/replication"
)

// acquaint lets the members, once they have their addresses, follow each other through memory, and has
// the group's controls wait for the replicas. It must precede the first Follow.
func (g *group) acquaint() {
	neighbours := make(map[config.Endpoint]*replication.Neighbour, len(g.addresses))
	find := func(address config.Endpoint) *replication.Neighbour { return neighbours[address] }
	for i, s := range g.members {
		s.engine.Do(func() {
			node := replication.Of(s.engine)
			node.Address, node.Neighbours = g.addresses[i], find
			neighbour := &replication.Neighbour{Node: node, TLSPort: s.engine.Config.TLS.Port, Dial: func() (net.Conn, *engine.Client, error) {
				return s.transport.DialClient(g.addresses[i].Port)
			}}
			if neighbours[g.addresses[i]] = neighbour; neighbour.TLSPort != 0 {
				neighbours[config.Endpoint{Host: g.addresses[i].Host, Port: neighbour.TLSPort}] = neighbour
			}
		})
	}
	g.control.Settle = g.catchUp
}

// catchUp waits for each replica that is neither held nor cut off from its primary.
func (g *group) catchUp() {
	for _, s := range g.members {
		_ = s.CatchUp(context.Background()) // one that is down catches up when it is back
	}
}

// replication returns the server's node. It takes the lock itself.
func (s *Server) replication() (node *replication.Node, err error) {
	err = s.engine.Try(func() error {
		node = replication.Of(s.engine)
		return nil
	})
	return node, err
}

// CatchUp waits until this server, if it is a replica, and its own replicas have applied all that was sent to
// them. That is known only within a group: a replica of any other server waits just until it is connected.
// It fails if a replica cannot connect.
func (s *Server) CatchUp(ctx context.Context) error {
	node, err := s.replication()
	if err != nil {
		return err
	}
	return node.Settle(ctx)
}

// HoldReplication causes stale reads: a replica stops applying its primary's writes, and a primary
// stops sending them. Links stay up. ReleaseReplication, Reset or a change of role ends it.
func (s *Server) HoldReplication() error { return s.scope().HoldReplication() }

// ReleaseReplication lets the writes through. In a group, the replicas have applied them when it returns.
func (s *Server) ReleaseReplication() error { return s.scope().ReleaseReplication() }
