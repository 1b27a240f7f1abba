package topology

import (
	"cmp"
	"slices"

	"github.com/understudy-db/understudy/server/internal/cluster"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var clusterCommands = engine.Family{Group: "cluster", Commands: []engine.Command{
	{Name: "cluster", Arity: -2, Since: 3_00_00,
		Summary: "Inspects and arranges a cluster.", Subcommands: []engine.Command{
			{Name: "addslots", Arity: -3, Flags: spec.Admin | spec.Stale | spec.NoAsyncLoading, Since: 3_00_00, Run: InCluster(clusterAssign),
				Syntax: "slot:int...", Summary: "Gives this node slots that have no owner."},
			{Name: "addslotsrange", Arity: -4, Flags: spec.Admin | spec.Stale | spec.NoAsyncLoading, Since: 7_00_00, Run: InCluster(clusterAssign),
				Syntax: "range(start-slot:int end-slot:int)...", Summary: "Gives this node ranges of slots that have no owner."},
			{Name: "bumpepoch", Arity: 2, Flags: spec.Admin | spec.Stale | spec.NoAsyncLoading, Since: 3_00_00, Run: InCluster(clusterBumpepoch),
				Tips: "nondeterministic_output", Summary: "Gives this shard the highest epoch."},
			{Name: "count-failure-reports", Arity: 3, Flags: spec.Admin | spec.Loading | spec.Stale, Since: 3_00_00, Run: InCluster(clusterCountFailureReports),
				Tips: "nondeterministic_output", Syntax: "node-id", Summary: "Counts the other primaries that take a node to have failed."},
			{Name: "countkeysinslot", Arity: 3, Flags: spec.Stale, Since: 3_00_00, Run: InCluster(clusterCountkeysinslot),
				Syntax: "slot:int", Summary: "Counts this node's keys in a slot."},
			{Name: "delslots", Arity: -3, Flags: spec.Admin | spec.Stale | spec.NoAsyncLoading, Since: 3_00_00, Run: InCluster(clusterAssign),
				Syntax: "slot:int...", Summary: "Leaves slots without an owner."},
			{Name: "delslotsrange", Arity: -4, Flags: spec.Admin | spec.Stale | spec.NoAsyncLoading, Since: 7_00_00, Run: InCluster(clusterAssign),
				Syntax: "range(start-slot:int end-slot:int)...", Summary: "Leaves ranges of slots without an owner."},
			{Name: "failover", Arity: -2, Flags: spec.Admin | spec.Stale | spec.NoAsyncLoading, Since: 3_00_00, Run: InCluster(clusterFailover),
				Syntax: "[options<FORCE|TAKEOVER>]", Summary: "Makes this replica the primary of its shard."},
			{Name: "flushslots", Arity: 2, Flags: spec.Admin | spec.Stale | spec.NoAsyncLoading, Since: 3_00_00, Run: InCluster(clusterFlushslots),
				Summary: "Gives up all the slots of an empty node."},
			{Name: "forget", Arity: 3, Flags: spec.Admin | spec.Stale | spec.NoAsyncLoading, Since: 3_00_00, Run: InCluster(clusterForget),
				Syntax: "node-id", Summary: "Is refused: a cluster keeps the nodes that it started with."},
			{Name: "getkeysinslot", Arity: 4, Flags: spec.Stale, Since: 3_00_00, Run: InCluster(clusterGetkeysinslot),
				Tips: "nondeterministic_output", Syntax: "slot:int count:int", Summary: "Lists this node's keys in a slot."},
			{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale, Since: 5_00_00, Run: InCluster(clusterHelp),
				Summary: "Lists these subcommands."},
			{Name: "info", Arity: 2, Flags: spec.Loading | spec.Stale, Since: 3_00_00, Run: InCluster(clusterInfo),
				Tips: "nondeterministic_output", Summary: "Tells the state and the size of the cluster."},
			{Name: "keyslot", Arity: 3, Flags: spec.Loading | spec.Stale, Since: 3_00_00, Run: InCluster(clusterKeyslot),
				Syntax: "key:string", Summary: "Tells the slot of a key."},
			{Name: "links", Arity: 2, Flags: spec.Loading | spec.Stale, Since: 7_00_00, Run: InCluster(clusterLinks),
				Tips: "nondeterministic_output", Summary: "Lists the links of the cluster bus, of which there are none."},
			{Name: "meet", Arity: -4, Flags: spec.Admin | spec.Stale | spec.NoAsyncLoading, Since: 3_00_00, Run: InCluster(clusterMeet),
				Syntax: "ip port:int [cluster-bus-port:int@4.0]", Summary: "Is refused unless the node is known: a cluster keeps the nodes that it started with."},
			{Name: "migration", Arity: -4, Flags: spec.Admin | spec.Stale | spec.NoAsyncLoading, Since: 8_04_00, Run: InCluster(clusterMigration),
				Syntax:  "subcommand<IMPORT=import(start-slot:int end-slot:int)...|CANCEL=cancel<ID=task-id|ALL>|STATUS=status<[ID=task-id]|[ALL]>>",
				Summary: "Lists or cancels atomic slot migrations, of which there are none: IMPORT is refused."},
			{Name: "myid", Arity: 2, Flags: spec.Loading | spec.Stale, Since: 3_00_00, Run: InCluster(clusterMyid),
				Summary: "Tells this node's ID."},
			{Name: "myshardid", Arity: 2, Flags: spec.Loading | spec.Stale, Since: 7_02_00, Run: InCluster(clusterMyshardid),
				Tips: "nondeterministic_output", Summary: "Tells the ID of this node's shard."},
			{Name: "nodes", Arity: 2, Flags: spec.Loading | spec.Stale, Since: 3_00_00, Run: InCluster(clusterNodes),
				Tips: "nondeterministic_output", Summary: "Describes every node, a line each."},
			{Name: "replicas", Arity: 3, Flags: spec.Admin | spec.Loading | spec.Stale, Since: 5_00_00, Run: InCluster(clusterReplicas),
				Tips: "nondeterministic_output", Syntax: "node-id", Summary: "Describes the replicas of a primary."},
			{Name: "replicate", Arity: 3, Flags: spec.Admin | spec.Stale | spec.NoAsyncLoading, Since: 3_00_00, Run: InCluster(clusterReplicate),
				Syntax: "node-id", Summary: "Is refused unless this node follows that one already: a node keeps its shard."},
			{Name: "reset", Arity: -2, Flags: spec.Admin | spec.NoScript | spec.Stale, Since: 3_00_00, Run: InCluster(clusterReset),
				Syntax: "[reset-type<HARD|SOFT>]", Summary: "Takes all slots from an empty lone node, and with HARD its ID and epoch."},
			{Name: "saveconfig", Arity: 2, Flags: spec.Admin | spec.Stale | spec.NoAsyncLoading, Since: 3_00_00, Run: InCluster(clusterSaveconfig),
				Summary: "Is refused: there is no cluster-config-file."},
			{Name: "set-config-epoch", Arity: 3, Flags: spec.Admin | spec.Stale | spec.NoAsyncLoading, Since: 3_00_00, Run: InCluster(clusterSetConfigEpoch),
				Syntax: "config-epoch:int", Summary: "Sets the first epoch of a lone node."},
			{Name: "setslot", Arity: -4, Flags: spec.Admin | spec.Stale | spec.NoAsyncLoading, Since: 3_00_00, Run: InCluster(clusterSetslot),
				Syntax:  "slot:int subcommand<IMPORTING=importing/node-id|MIGRATING=migrating/node-id|NODE=node/node-id|STABLE>",
				Summary: "Begins, ends or gives up the migration of a slot."},
			{Name: "shards", Arity: 2, Flags: spec.Loading | spec.Stale, Since: 7_00_00, Run: InCluster(clusterShards),
				Tips: "nondeterministic_output", Summary: "Describes each shard's slots and nodes."},
			{Name: "slaves", Arity: 3, Flags: spec.Admin | spec.Loading | spec.Stale | spec.Deprecated, Since: 3_00_00, Run: InCluster(clusterReplicas),
				Tips: "nondeterministic_output", Syntax: "node-id", Summary: "Describes the replicas of a primary."},
			{Name: "slot-stats", Arity: -4, Flags: spec.Loading | spec.Stale, Since: 8_02_00, Run: InCluster(clusterSlotStats),
				Tips: "nondeterministic_output request_policy:all_shards", Syntax: "filter<SLOTSRANGE=slotsrange(start-slot:int end-slot:int)|ORDERBY=orderby(metric [LIMIT=limit:int] [order<ASC|DESC>])>",
				Summary: "Counts the keys in this node's slots."},
			{Name: "slots", Arity: 2, Flags: spec.Loading | spec.Stale | spec.Deprecated, Since: 3_00_00, Run: InCluster(clusterSlots),
				Tips: "nondeterministic_output", Summary: "Tells which nodes serve each range of slots."},
			{Name: "syncslots", Arity: -3, Flags: spec.Admin | spec.Stale | spec.NoAsyncLoading, Since: 8_04_00, Run: InCluster(clusterSyncslots),
				Tips: "nondeterministic_output", Syntax: "subcommand<SYNC=sync(task-id slot-range(start-slot:int end-slot:int)...)|RDBCHANNEL=task-id|SNAPSHOT-EOF|STREAM-EOF|ACK=ack(state offset:int)|FAIL=error|CONF=conf(option... value...)>",
				Summary: "Is refused: it is for Redis's own nodes."},
		}},
	{Name: "readonly", Arity: 1, Flags: spec.Loading | spec.Stale | spec.Fast, ACL: spec.ACLConnection, Since: 3_00_00, Run: InCluster(clusterMode(engine.ReadOnly, true)),
		Summary: "Lets this connection read from a replica in a cluster."},
	{Name: "readwrite", Arity: 1, Flags: spec.Loading | spec.Stale | spec.Fast, ACL: spec.ACLConnection, Since: 3_00_00, Run: InCluster(clusterMode(engine.ReadOnly, false)),
		Summary: "Undoes READONLY."},
	{Name: "asking", Arity: 1, Flags: spec.Fast, ACL: spec.ACLConnection, Since: 3_00_00, Run: InCluster(clusterMode(engine.Asking, true)),
		Summary: "Lets the next command use a slot that this node is importing."},
}}

var trimCommands = engine.Family{Group: "server", Commands: []engine.Command{
	{Name: "trimslots", Arity: -5, Flags: spec.Write, ACL: spec.ACLKeyspace | spec.ACLDangerous, Since: 8_04_00, Run: InCluster(trimslots),
		Syntax:  "RANGES=ranges(numranges:int slots(startslot:int endslot:int)...)",
		Summary: "Removes the keys in slots that this node does not serve."},
}}

const errNoCluster engine.Error = "ERR This instance has cluster support disabled"

// InCluster makes a handler of one that needs the server to be a node.
func InCluster(run func(*call, *cluster.Node) error) func(*call) error {
	return func(c *call) error {
		if c.Config.ClusterEnabled {
			return run(c, cluster.Of(c.Engine))
		}
		if n := cluster.Posed(c); n != nil {
			return run(c, n)
		}
		return errNoCluster
	}
}

// READONLY, READWRITE or ASKING
func clusterMode(mode engine.ClientFlags, on bool) func(*call, *cluster.Node) error {
	return func(c *call, _ *cluster.Node) error {
		if c.Client.Flags &^= mode; on {
			c.Client.Flags |= mode
		}
		return c.Reply.OK()
	}
}

// CLUSTER HELP
func clusterHelp(c *call, _ *cluster.Node) error { return handler.Help(c) }

// CLUSTER KEYSLOT key
func clusterKeyslot(c *call, _ *cluster.Node) error { return c.Reply.Int(cluster.Slot(c.Args.Key())) }

// holdsSlot reports whether the node's keys in a slot count.
func holdsSlot(n *cluster.Node, slot int) bool {
	l := n.Topology.Layout()
	_, moving := l.Move(n.Shard, slot)
	return moving || l.Owner(slot) == n.Shard
}

// CLUSTER COUNTKEYSINSLOT slot
func clusterCountkeysinslot(c *call, n *cluster.Node) error {
	switch slot := c.Args.Int(); {
	case c.Args.Err() != nil:
		return c.Args.Err()
	case slot < 0 || slot >= cluster.Slots:
		return engine.Error("ERR Invalid slot")
	case !holdsSlot(n, slot):
		return c.Reply.Int(0)
	default:
		return c.Reply.Int(n.CountKeys(slot))
	}
}

// CLUSTER GETKEYSINSLOT slot count
func clusterGetkeysinslot(c *call, n *cluster.Node) error {
	switch slot, limit := c.Args.Int(), c.Args.Int(); {
	case c.Args.Err() != nil:
		return c.Args.Err()
	case slot < 0 || slot >= cluster.Slots || limit < 0:
		return engine.Error("ERR Invalid slot or number of keys")
	case !holdsSlot(n, slot):
		return c.Reply.Array(0)
	default:
		return c.Reply.Texts(n.Keys(slot, limit)...)
	}
}

// CLUSTER SLOT-STATS <SLOTSRANGE start end | ORDERBY metric [LIMIT limit] [ASC | DESC]>
func clusterSlotStats(c *call, n *cluster.Node) error {
	a := &c.Args
	first, last, limit, order := 0, cluster.Slots-1, cluster.Slots, 0
	switch {
	case a.Len() == 3 && a.Flag("SLOTSRANGE"):
		if first, last = takeSlot(a), takeSlot(a); first > last {
			a.Fail(engine.Errorf("ERR Start slot number %d is greater than end slot number %d", first, last))
		}
	case !a.Flag("ORDERBY"):
		return c.SubcommandError()
	case !a.Flag("KEY-COUNT"):
		return engine.Error("ERR Unrecognized sort metric for ORDERBY.")
	default:
		limit, order = takeSlotOrder(a)
	}
	if err := a.Err(); err != nil {
		return err
	}
	var slots []int
	for l, slot := n.Topology.Layout(), first; slot <= last; slot++ {
		if l.Owner(slot) == n.Shard {
			slots = append(slots, slot)
		}
	}
	slices.SortStableFunc(slots, func(x, y int) int { return order * (n.CountKeys(x) - n.CountKeys(y)) })
	slots = slots[:min(len(slots), limit)]
	c.Reply.Array(len(slots))
	for _, slot := range slots {
		c.Reply.Array(2)
		c.Reply.Int(slot)
		c.Reply.Map(1)
		c.Reply.Text("key-count")
		c.Reply.Int(n.CountKeys(slot))
	}
	return nil
}

func takeSlotOrder(a *engine.Args) (limit, order int) {
	for a.More() {
		repeated := order != 0
		switch {
		case a.Option("LIMIT", 1):
			repeated = limit != 0
			limit = a.IntIn(1, cluster.Slots, "ERR Limit has to lie in between 1 and 16384 (maximum number of slots).")
		case a.Flag("ASC"):
			order = 1
		case a.Flag("DESC"):
			order = -1
		default:
			a.Fail(engine.ErrSyntax)
		}
		if repeated {
			a.Fail(engine.Error("ERR Multiple filters of the same type are disallowed."))
		}
	}
	return cmp.Or(limit, cluster.Slots), cmp.Or(order, -1)
}
