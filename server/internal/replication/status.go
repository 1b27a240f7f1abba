package replication

import (
	"cmp"
	"time"

	"github.com/understudy-db/understudy/server/internal/config"
)

// A Status is what INFO and ROLE tell of a node.
type Status struct {
	ID, FormerID      string
	Offset, FormerEnd int64
	Backlog           int // its length, or -1 if there is none
	Failover          string
	Held              bool
	Replicas          []ReplicaStatus
	GoodReplicas      int         // or -1 if writes need none
	Link              *LinkStatus // nil on a primary
}

// A ReplicaStatus is a replica as its primary sees it.
type ReplicaStatus struct {
	Address config.Endpoint
	Online  bool
	Offset  int64
	Lag     time.Duration
}

// A LinkStatus is a replica's view of its primary.
type LinkStatus struct {
	Primary                 config.Endpoint
	State                   string // connect, connecting, sync or connected
	Up, WasUp               bool
	Attempts, TotalAttempts int
	Silent                  time.Duration // since it last applied anything
	Since                   time.Duration // since it came up or went down
	TotalDown               time.Duration
}

// Offset is how many bytes of the stream the node has written or applied.
func (n *Node) Offset() int64 { return n.offset }

// BacklogMemory is the bytes that the backlog takes.
func (n *Node) BacklogMemory() int {
	if n.backlog == nil {
		return 0
	}
	return cap(n.backlog.ring)
}

// Status describes the node.
func (n *Node) Status() Status {
	s := Status{ID: n.id, FormerID: n.formerID, Offset: n.offset, FormerEnd: n.formerEnd, Backlog: -1, Failover: "no-failover", Held: n.held.Load(), GoodReplicas: -1}
	if n.backlog != nil {
		s.Backlog = len(n.backlog.ring)
	}
	if n.needsReplicas() {
		s.GoodReplicas = n.goodReplicas()
	}
	if n.failover != nil {
		if s.Failover = "waiting-for-sync"; n.link != nil {
			s.Failover = "failover-in-progress"
		}
	}
	for _, r := range n.replicas {
		s.Replicas = append(s.Replicas, ReplicaStatus{Address: r.Address, Online: r.stage != receiving, Offset: r.acked, Lag: n.lag(r)})
	}
	if l, now := n.link, n.e.Clock.Uptime(); l != nil {
		s.Link = &LinkStatus{
			Primary: l.primary, State: l.state, Up: l.client != nil, WasUp: l.wasUp,
			Attempts: l.attempts, TotalAttempts: l.total, Since: now - l.since, TotalDown: l.downFor,
		}
		if l.client != nil {
			s.Link.Silent = now - l.client.LastActive
		} else if l.wasUp {
			s.Link.TotalDown += s.Link.Since
		}
	}
	return s
}

// StatusFor is Status for a client, which if it uses TLS is told the TLS ports of the node's neighbours.
func (n *Node) StatusFor(tls bool) Status {
	s := n.Status()
	if !tls {
		return s
	}
	secure := func(address *config.Endpoint) {
		if neighbour := n.neighbourAt(*address); neighbour != nil {
			address.Port = cmp.Or(neighbour.TLSPort, address.Port)
		}
	}
	for i := range s.Replicas {
		secure(&s.Replicas[i].Address)
	}
	if s.Link != nil {
		secure(&s.Link.Primary)
	}
	return s
}
