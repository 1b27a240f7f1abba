package server

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/cluster"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/replication"
)

// A Cluster is several servers that clients take for a Redis Cluster. It is a stand-in for tests: the nodes share one
// map of the slots, with no gossip and no elections, so it changes only when told to. Its methods are safe for concurrent use.
type Cluster struct {
	group
	topology *cluster.Topology
}

// firstMadeUpPort begins the ports by which nodes that have no socket are told apart.
const firstMadeUpPort = 7000

// RunCluster is [StartCluster] for a test, as [Run] is [Start].
func RunCluster(t TB, shards, replicas int, opts ...Option) *Cluster {
	t.Helper()
	c, err := StartCluster(shards, replicas, opts...)
	if err != nil {
		t.Fatalf("understudy: %v", err)
	}
	c.serveTest(t)
	return c
}

// StartCluster starts shards that share the slots evenly, each a primary with so many replicas. The options apply
// to every node. A port that they name is the first node's, and the rest follow it. The caller must Close the cluster.
func StartCluster(shards, replicas int, opts ...Option) (*Cluster, error) {
	if shards < 1 || replicas < 0 || shards > maxGroup || replicas >= maxGroup/shards {
		return nil, fmt.Errorf("a cluster needs 1 or more shards, 0 or more replicas of each, and at most %d nodes in all", maxGroup)
	}
	c := &Cluster{topology: cluster.NewTopology(shards, replicas)}
	c.folder = fmt.Sprintf("shards-%d-", shards) // with another number, a primary's files could fall to a replica
	c.firstPrimary = func(i int) int { return i % shards }
	nodes, fixture := c.topology.Nodes(), false
	err := c.start(len(nodes), opts, func(i int, set *settings) {
		cfg := set.config
		if cfg.ClusterEnabled = true; cfg.Port == 0 && !cfg.PortAuto && !cfg.TLS.Listens() && cfg.ClusterAnnouncePort == 0 {
			cfg.ClusterAnnouncePort = firstMadeUpPort + i
		}
		if fixture = fixture || set.fixture != ""; i >= shards {
			set.fixture = ""
		}
		set.join = func(s *Server) {
			joinCluster(nodes[i], s.engine)
			panel := control.Of(s.engine)
			panel.Host = nodeHost{panel.Host, nodes[i]}
		}
	})
	if err != nil {
		return nil, err
	}
	for i, s := range c.members {
		addr := s.sockets.addr.Load()
		c.addresses = append(c.addresses, config.Endpoint{Host: addr.IP.String(), Port: cmp.Or(addr.Port, nodes[i].Port())})
	}
	c.acquaint()
	c.control.Spawn = spawner(c.Fork)
	c.control.Settle = c.topology.Settle
	if err := c.topology.Open(c.addresses, fixture); err != nil {
		c.Close()
		return nil, err
	}
	c.open()
	c.topology.Settle()
	return c, nil
}

// joinCluster makes an engine the node, under its test controls.
func joinCluster(n *cluster.Node, e *engine.Engine) {
	panel := control.Of(e)
	n.Join(e, panel)
	panel.Node = n
}

// nodeHost makes any outage of a node known to the others.
type nodeHost struct {
	control.Host
	node *cluster.Node
}

func (h nodeHost) Listen(on bool) error {
	err := h.Host.Listen(on)
	if err == nil {
		h.node.SetDown(!on)
	}
	return err
}

// Addrs lists the host and port of each node, in the order of Nodes: first those that start as primaries.
func (c *Cluster) Addrs() (addrs []string) {
	for _, e := range c.addresses {
		addrs = append(addrs, e.String())
	}
	return addrs
}

// Slot is the hash slot of a key, as CLUSTER KEYSLOT tells.
func Slot(key string) int { return cluster.Slot([]byte(key)) }

// Owner is the primary that has a key's slot, or nil if none has.
func (c *Cluster) Owner(key string) *Server {
	l := c.topology.Layout()
	if shard := l.Owner(Slot(key)); shard != cluster.Nobody {
		return c.server(l.Shards[shard].Primary)
	}
	return nil
}

// Shard lists the nodes of a shard, its primary first. Shards count from 0, in the order of the slots that they started with.
func (c *Cluster) Shard(i int) (nodes []*Server) {
	for _, n := range c.topology.Layout().Members(i) {
		nodes = append(nodes, c.server(n))
	}
	return nodes
}

func (c *Cluster) server(n *cluster.Node) *Server {
	return c.members[slices.Index(c.topology.Nodes(), n)]
}

func (c *Cluster) steer(s *Server, control func(*cluster.Node) error) error {
	i := slices.Index(c.members, s)
	if i < 0 {
		return errors.New("understudy: that server is not a node of this cluster")
	}
	return control(c.topology.Nodes()[i])
}

// Do is [Server.Do] on the node that serves the command's keys, or without keys on the first shard's primary.
func (c *Cluster) Do(args ...any) (any, error) {
	request, err := spellAll(args)
	if err != nil {
		return nil, err
	}
	for {
		before := c.topology.Layout()
		first, asked := c.topology.Route(c.members[0].engine.Commands, request)
		reply, err := c.server(first).Do(args...)
		if hasCode(err, "ASK") {
			reply, err = c.server(asked).Do(args...)
		}
		// A redirection is followed if the cluster changed meanwhile.
		redirected := hasCode(err, "ASK") || hasCode(err, "MOVED") || isReply(err, replication.ErrDemoted)
		if !redirected || c.topology.Layout() == before {
			return reply, err
		}
	}
}

func hasCode(err error, code string) bool {
	return err != nil && strings.HasPrefix(err.Error(), code+" ")
}

// MoveSlot moves a slot and its keys to the shard of a node, or finishes a move that was left half way.
// Clients that go to the old owner get MOVED.
func (c *Cluster) MoveSlot(slot int, to *Server) error {
	return c.steer(to, func(n *cluster.Node) error { return n.Receive(slot, false, nil) })
}

// MoveSlotHalfway begins or continues a move, and takes only the given keys across. Until [Cluster.MoveSlot]
// finishes it, the old owner answers ASK for a key that it lacks, and TRYAGAIN if it has only some of a command's keys.
func (c *Cluster) MoveSlotHalfway(slot int, to *Server, keys ...string) error {
	names := make([][]byte, len(keys))
	for i, key := range keys {
		names[i] = []byte(key)
	}
	return c.steer(to, func(n *cluster.Node) error { return n.Receive(slot, true, names) })
}

// Failover makes a replica its shard's primary. Given a primary, it picks the first of its replicas that runs.
// The old primary becomes a replica, and no write is lost.
func (c *Cluster) Failover(node *Server) error { return c.steer(node, (*cluster.Node).Failover) }

// StopNode drops a node's connections and refuses new ones, and the others show it as failed. Nothing fails
// over by itself: while a primary is stopped, the cluster answers CLUSTERDOWN until [Cluster.Failover].
func (c *Cluster) StopNode(node *Server) error {
	return c.steer(node, func(n *cluster.Node) error { return n.Stop(nil) })
}

// StartNode brings a stopped node back, with its data: as a replica if its shard has failed over meanwhile.
func (c *Cluster) StartNode(node *Server) error { return c.steer(node, (*cluster.Node).Start) }
