package topology

import (
	"fmt"
	"net"
	"net/netip"
	"strings"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/cluster"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// errFixedMembers refuses what would take gossip.
func errFixedMembers(c *call) error {
	return engine.Errorf("ERR CLUSTER %s is not supported: this server has no gossip, so a cluster keeps the nodes and shards "+
		"that it started with; in place of separate servers, run 'understudy cluster --shards N --replicas N', or in Go server.RunCluster", strings.ToUpper(c.Command.Name))
}

// CLUSTER MEET ip port [bus-port]
func clusterMeet(c *call, n *cluster.Node) error {
	if c.Args.Len() > 3 {
		return c.SubcommandError()
	}
	ip, ports := c.Args.Text(), c.Args.Rest()
	for i, text := range ports {
		if _, ok := datatypes.ParseInt(text); !ok {
			return engine.Errorf("ERR Invalid %s port specified: %s", [...]string{"base", "bus"}[i], text)
		}
	}
	address, err := netip.ParseAddrPort(net.JoinHostPort(ip, string(ports[0])))
	if err != nil || address.Port() == 0 {
		return engine.Errorf("ERR Invalid node address specified: %s:%s", ip, ports[0])
	}
	for _, node := range n.Topology.Nodes() {
		if a := node.AddressFor(c.Client); a.IP == ip && a.Port == int(address.Port()) {
			return c.Reply.OK() // they have met
		}
	}
	return errFixedMembers(c)
}

// CLUSTER FORGET node-id
func clusterForget(c *call, n *cluster.Node) error {
	switch node, err := takeNode(c, n, unknownNode); {
	case err != nil:
		return err
	case node == n:
		return engine.Error("ERR I tried hard but I can't forget myself...")
	case node == n.Topology.Layout().PrimaryOf(n):
		return engine.Error("ERR Can't forget my master!")
	}
	return errFixedMembers(c)
}

// CLUSTER REPLICATE node-id
func clusterReplicate(c *call, n *cluster.Node) error {
	l := n.Topology.Layout()
	switch node, err := takeNode(c, n, unknownNode); {
	case err != nil:
		return err
	case node == n:
		return engine.Error("ERR Can't replicate myself")
	case !l.Leads(node):
		return engine.Error("ERR I can only replicate a master, not a replica.")
	case l.Leads(n) && (c.DB.Len() > 0 || l.RangesOf(n.Shard) != nil):
		return engine.Error("ERR To set a master the node must be empty and without assigned slots.")
	case node == l.PrimaryOf(n):
		return c.Reply.OK()
	}
	return errFixedMembers(c)
}

// CLUSTER RESET [HARD | SOFT]
func clusterReset(c *call, n *cluster.Node) error {
	if c.Args.Len() > 1 {
		return c.SubcommandError()
	}
	hard := !c.Args.Flag("SOFT") && c.Args.Flag("HARD")
	switch {
	case c.Args.More():
		return engine.ErrSyntax
	case c.DB.Len() > 0 && !c.Engine.IsReplica:
		return engine.Error("ERR CLUSTER RESET can't be called with master nodes containing keys")
	case len(n.Topology.Nodes()) > 1:
		return errFixedMembers(c)
	}
	return handler.ReplyOK(c, n.Change(func(l *cluster.Layout) error {
		if giveUpSlots(l, n); hard {
			l.Epoch, l.Shards[n.Shard].Epoch = 0, 0
			n.Rename(l)
		}
		return nil
	}))
}

// CLUSTER SAVECONFIG
func clusterSaveconfig(*call, *cluster.Node) error {
	return engine.Error("ERR CLUSTER SAVECONFIG is not supported: this server keeps no cluster-config-file")
}

// CLUSTER SET-CONFIG-EPOCH epoch
func clusterSetConfigEpoch(c *call, n *cluster.Node) error {
	return handler.ReplyOK(c, n.Change(func(l *cluster.Layout) error {
		switch epoch := c.Args.Int64(); {
		case c.Args.Err() != nil:
			return c.Args.Err()
		case epoch < 0:
			return engine.Errorf("ERR Invalid config epoch specified: %d", epoch)
		case len(n.Topology.Nodes()) > 1:
			return engine.Error("ERR The user can assign a config epoch only when the node does not know any other node.")
		case l.Epoch != 0:
			return engine.Error("ERR Node config epoch is already non-zero")
		default:
			l.Epoch, l.Shards[n.Shard].Epoch = epoch, epoch
			return nil
		}
	}))
}

// CLUSTER BUMPEPOCH
func clusterBumpepoch(c *call, n *cluster.Node) error {
	return n.Change(func(l *cluster.Layout) error {
		word := "STILL"
		if l.Bump(n.Shard) {
			word = "BUMPED"
		}
		return c.Reply.Status(fmt.Sprint(word, " ", l.Epoch))
	})
}

// CLUSTER FAILOVER [FORCE | TAKEOVER]
func clusterFailover(c *call, n *cluster.Node) error {
	if c.Args.Len() > 1 {
		return c.SubcommandError()
	}
	forced := c.Args.Flag("FORCE") || c.Args.Flag("TAKEOVER")
	switch l := n.Topology.Layout(); {
	case c.Args.More():
		return engine.ErrSyntax
	case l.Leads(n):
		return engine.Error("ERR You should send CLUSTER FAILOVER to a replica")
	case l.Down(l.PrimaryOf(n)) && !forced:
		return engine.Error("ERR Master is down or failed, please use CLUSTER FAILOVER FORCE")
	case c.CanBlock():
		return handler.OffLock(c, n.Failover)
	}
	log := c.Engine.Log
	c.Engine.Go(func() {
		if err := n.Failover(); err != nil {
			log.Warningf("The failover was given up: %v", err)
		}
	})
	return c.Reply.OK()
}
