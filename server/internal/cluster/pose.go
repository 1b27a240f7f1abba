package cluster

import (
	"math/rand/v2"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// A pose is a server that is in no cluster describing itself, when asked, as the only node of one.
// Cluster clients can then use it, while it keeps its databases and lets a command span slots.
type pose struct{ node *Node }

var poseLocal = engine.NewLocal[pose]()

// Pose begins a pose. It needs the engine's lock.
func Pose(e *engine.Engine) { poseLocal.Of(e) }

// Posed returns the node that a posing server shows to a command, or nil if the command would need a real one.
func Posed(c *engine.Call) *Node {
	e, p := c.Engine, poseLocal.Peek(c.Engine)
	switch c.Command.Name {
	case "slots", "shards", "nodes", "info", "keyslot", "myid", "myshardid", "readonly", "readwrite":
	default:
		return nil
	}
	if p == nil {
		return nil
	}
	if p.node == nil {
		n := NewTopology(1, 0).Nodes()[0]
		n.e, n.names = e, rand.New(rand.NewPCG(e.Config.Seed, 1))
		n.Rename(n.Topology.Layout())
		p.node, membershipLocal.Of(e).node = n, n
	}
	p.node.Announce()
	return p.node
}
