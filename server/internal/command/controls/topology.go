package controls

import (
	"github.com/understudy-db/understudy/server/internal/command/topology"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
)

var topologyRows = []engine.Command{
	{Name: "cluster", Arity: -4, Flags: testFlags, Run: topology.InCluster(topology.TestCluster),
		Syntax:  "action<MOVE=move(slot:int to-port:int [halfway(HALFWAY [key-name...])])|FAILOVER=failover/port:int|STOP=stop/port:int|START=start/port:int>",
		Summary: "Moves a slot to a node's shard, or with HALFWAY only the given keys; fails a node's shard over; stops or starts a node."},
	{Name: "replication", Arity: 3, Flags: testFlags, Run: testReplication, Syntax: "action<HOLD|RELEASE>",
		Summary: "Causes stale reads: until released, replicas apply no writes, or a primary that is named sends none."},
}

// TEST REPLICATION HOLD | RELEASE
func testReplication(c *call) error {
	change := control.Scope.HoldReplication
	if c.Args.Flag("RELEASE") {
		change = control.Scope.ReleaseReplication
	} else if !c.Args.Flag("HOLD") {
		return engine.ErrSyntax
	}
	return askOffLock(c, change, func(c *call) error { return c.Reply.OK() })
}
