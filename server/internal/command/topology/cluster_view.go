package topology

import (
	"fmt"
	"slices"

	"github.com/understudy-db/understudy/server/internal/cluster"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/command/info"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// CLUSTER MYID
func clusterMyid(c *call, n *cluster.Node) error { return c.Reply.Text(n.Topology.Layout().ID(n)) }

// CLUSTER MYSHARDID
func clusterMyshardid(c *call, n *cluster.Node) error {
	return c.Reply.Text(n.Topology.Layout().Shards[n.Shard].ID)
}

// CLUSTER LINKS
func clusterLinks(c *call, _ *cluster.Node) error { return c.Reply.Array(0) } // there is no bus

// CLUSTER INFO
func clusterInfo(c *call, n *cluster.Node) error {
	l, state := n.Topology.Layout(), "fail"
	if n.Healthy(l) {
		state = "ok"
	}
	var r info.Report
	r.Text("cluster_state", state)
	r.Int("cluster_slots_assigned", l.Assigned)
	r.Int("cluster_slots_ok", l.Assigned-l.Failed)
	r.Zero("cluster_slots_pfail")
	r.Int("cluster_slots_fail", l.Failed)
	r.Int("cluster_known_nodes", len(n.Topology.Nodes()))
	r.Int("cluster_size", l.Size)
	r.Count("cluster_current_epoch", l.Epoch)
	r.Count("cluster_my_epoch", l.Shards[n.Shard].Epoch)
	r.Zero("cluster_stats_messages_sent", "cluster_stats_messages_received")
	r.Int("total_cluster_links_buffer_limit_exceeded", n.Dropped())
	r.Zero("cluster_slot_migration_active_tasks", "cluster_slot_migration_active_trim_running",
		"cluster_slot_migration_active_trim_current_job_keys", "cluster_slot_migration_active_trim_current_job_trimmed",
		"cluster_slot_migration_stats_active_trim_started", "cluster_slot_migration_stats_active_trim_completed",
		"cluster_slot_migration_stats_active_trim_cancelled")
	return c.Reply.Verbatim("txt", r.Lines)
}

// CLUSTER NODES
func clusterNodes(c *call, n *cluster.Node) error {
	var text []byte
	l := n.Topology.Layout()
	for _, node := range n.Topology.Nodes() {
		text = append(appendNode(text, c, l, node), '\n')
	}
	return c.Reply.Verbatim("txt", text)
}

// appendNode writes a line of CLUSTER NODES.
func appendNode(text []byte, c *call, l *cluster.Layout, n *cluster.Node) []byte {
	a, myself := n.AddressFor(c.Client), n == cluster.Of(c.Engine)
	if text = fmt.Appendf(text, "%s %s:%d@%d", l.ID(n), a.IP, a.Port, a.BusPort); a.Hostname != "" {
		text = fmt.Appendf(text, ",%s", a.Hostname)
	}
	flags, primary, heard, link := "master", "-", c.Now, "connected"
	if !l.Leads(n) {
		flags, primary = "slave", l.ID(l.PrimaryOf(n))
	}
	if myself {
		flags, heard = "myself,"+flags, 0
	} else if l.Down(n) {
		flags, heard, link = flags+",fail", 0, "disconnected"
	}
	text = fmt.Appendf(text, " %s %s 0 %d %d %s", flags, primary, heard, l.Shards[n.Shard].Epoch, link)
	if !l.Leads(n) {
		return text
	}
	for _, r := range l.RangesOf(n.Shard) {
		if text = fmt.Appendf(text, " %d", r.First); r.Last > r.First {
			text = fmt.Appendf(text, "-%d", r.Last)
		}
	}
	for slot := 0; myself && slot < cluster.Slots; slot++ {
		if move, moving := l.Move(n.Shard, slot); move.Importing {
			text = fmt.Appendf(text, " [%d-<-%s]", slot, l.ID(l.Shards[move.Peer].Primary))
		} else if moving {
			text = fmt.Appendf(text, " [%d->-%s]", slot, l.ID(l.Shards[move.Peer].Primary))
		}
	}
	return text
}

// takeNode takes the ID of a known node. unknown begins the error for any other.
func takeNode(c *call, n *cluster.Node, unknown string) (*cluster.Node, error) {
	id := c.Args.Bytes()
	if node := n.Topology.Find(id); node != nil {
		return node, nil
	}
	return nil, engine.Errorf("ERR %s %s", unknown, handler.CString(id))
}

const unknownNode = "Unknown node"

// CLUSTER REPLICAS or SLAVES node-id
func clusterReplicas(c *call, n *cluster.Node) error {
	primary, err := takeNode(c, n, unknownNode)
	l := n.Topology.Layout()
	if err != nil {
		return err
	} else if !l.Leads(primary) {
		return engine.Error("ERR The specified node is not a master")
	}
	replicas := l.Members(primary.Shard)[1:]
	c.Reply.Array(len(replicas))
	for _, replica := range replicas {
		c.Reply.Bulk(appendNode(nil, c, l, replica))
	}
	return nil
}

// CLUSTER COUNT-FAILURE-REPORTS node-id
func clusterCountFailureReports(c *call, n *cluster.Node) error {
	node, err := takeNode(c, n, unknownNode)
	if err != nil {
		return err
	}
	l, reports := n.Topology.Layout(), 0
	for _, shard := range l.Shards {
		if l.Down(node) && shard.Primary != n && !l.Down(shard.Primary) {
			reports++
		}
	}
	return c.Reply.Int(reports)
}

// CLUSTER SLOTS
func clusterSlots(c *call, n *cluster.Node) error {
	l, w := n.Topology.Layout(), c.Reply
	mark, count := w.Mark(), 0
	for r, shard := range l.Ranges() {
		members := slices.DeleteFunc(l.Members(shard), func(node *cluster.Node) bool { return l.Down(node) && !l.Leads(node) })
		w.Array(2 + len(members))
		w.Int(r.First)
		w.Int(r.Last)
		for _, node := range members {
			replySlotNode(c, l, node)
		}
		count++
	}
	return w.Enclose(mark, (*resp.Writer).Array, count)
}

func replySlotNode(c *call, l *cluster.Layout, n *cluster.Node) {
	w, a, preferred := c.Reply, n.AddressFor(c.Client), c.Config.ClusterPreferredEndpointType
	w.Array(4)
	w.BulkOrNull([]byte(a.Endpoint), preferred != config.EndpointUnknown)
	w.Int(a.Port)
	w.Text(l.ID(n))
	others := handler.BeginFields(c)
	if preferred != config.EndpointIP {
		others.Name("ip").Text(a.IP)
	}
	if preferred != config.EndpointHostname && a.Hostname != "" {
		others.Name("hostname").Text(a.Hostname)
	}
	others.End()
}

// CLUSTER SHARDS
func clusterShards(c *call, n *cluster.Node) error {
	l, w := n.Topology.Layout(), c.Reply
	w.Array(len(l.Shards))
	for shard := range l.Shards {
		ranges, members := l.RangesOf(shard), l.Members(shard)
		m := handler.BeginFields(c)
		m.Name("slots").Array(2 * len(ranges))
		for _, r := range ranges {
			w.Int(r.First)
			w.Int(r.Last)
		}
		m.Name("nodes").Array(len(members))
		for _, node := range members {
			replyShardNode(c, l, node)
		}
		m.End()
	}
	return nil
}

func replyShardNode(c *call, l *cluster.Layout, n *cluster.Node) {
	a, role, health := n.AddressFor(c.Client), "replica", "online"
	if l.Leads(n) {
		role = "master"
	}
	if l.Down(n) {
		health = "fail"
	}
	m := handler.BeginFields(c)
	m.Name("id").Text(l.ID(n))
	if a.PlainPort != 0 || a.TLSPort == 0 {
		m.Name("port").Int(a.PlainPort)
	}
	if a.TLSPort != 0 {
		m.Name("tls-port").Int(a.TLSPort)
	}
	m.Name("ip").Text(a.IP)
	m.Name("endpoint").Text(a.Endpoint)
	if a.Hostname != "" {
		m.Name("hostname").Text(a.Hostname)
	}
	m.Name("role").Text(role)
	m.Name("replication-offset").Int64(n.Offset())
	m.Name("health").Text(health)
	m.End()
}
