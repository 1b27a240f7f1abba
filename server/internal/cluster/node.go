package cluster

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"sync/atomic"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/pubsub"
	"github.com/understudy-db/understudy/server/internal/replication"
	"github.com/understudy-db/understudy/server/internal/spec"
	"github.com/understudy-db/understudy/server/internal/storage"
)

const hookName = "cluster"

// A Node is one engine's place in a cluster.
type Node struct {
	Topology *Topology
	Shard    int

	index    int
	e        *engine.Engine
	endpoint config.Endpoint // at which its replicas find it
	card     atomic.Pointer[card]
	offset   atomic.Int64
	mailbox  mailbox

	open       bool // every node has joined and listens
	names      *rand.Rand
	adapted    *Layout          // the one that its clients and role were last fitted to
	pause      engine.PauseMode // that a control has imposed
	held       []*engine.Client // Go callers, who wait out a pause before they are routed
	sorted     *keyIndex
	found      []spec.Key
	scriptSlot int // the one that the running script keeps to
	dropped    int
	controls   Controls
}

// Controls are what a node needs of its server's test controls. Each needs the node's lock.
type Controls interface {
	// Begin records the state that a reset returns to.
	Begin()
	// Outage drops every client but asker, and takes no new one until EndOutage.
	Outage(asker *engine.Client) error
	EndOutage() error
}

type membership struct{ node *Node }

var membershipLocal = engine.NewLocal[membership]()

// Of returns the Node of an engine that has cluster-enabled. It needs the engine's lock.
func Of(e *engine.Engine) *Node { return membershipLocal.Of(e).node }

// Join makes an engine that has no clients yet the node. It needs that engine's lock.
func (n *Node) Join(e *engine.Engine, controls Controls) {
	n.controls = controls
	n.e, membershipLocal.Of(e).node = e, n
	e.Config.Databases, n.open = 1, len(n.Topology.nodes) == 1
	n.names = rand.New(rand.NewPCG(e.Config.Seed, 1))
	// Nobody is reading yet, so the first layout can be filled in.
	n.adapted = n.Topology.Layout()
	n.Rename(n.adapted)
	n.mailbox.open()
	n.Announce()

	e.SetGate(engine.StageCluster, n.check)
	engine.SetHook(&e.Hooks.Ran, hookName, n.ran)
	engine.SetHook(&e.Hooks.Refused, hookName, func(c *engine.Call, _ error) { endAsking(c) })
	engine.SetHook(&e.Hooks.Reconfigured, hookName, n.Announce)
	engine.SetHook(&e.Hooks.Closing, hookName, func() {
		n.mailbox.close()
		n.SetDown(true)
	})
}

// Restore goes back to an earlier layout of this cluster, or of one that it was forked from.
func (n *Node) Restore(saved *Layout) {
	n.Topology.restore(saved)
	n.adapt()
}

// Rename draws a new ID for the node and, if it is a primary, another for its shard. It is for the copy that Change passes.
func (n *Node) Rename(l *Layout) {
	draw := func() string {
		return fmt.Sprintf("%016x%016x%08x", n.names.Uint64(), n.names.Uint64(), n.names.Uint32())
	}
	if l.ids[n.index] = draw(); l.Leads(n) {
		l.Shards[n.Shard].ID = draw()
	}
}

// Change lets edit change a copy of the layout, and unless it fails puts that in force on every node.
func (n *Node) Change(edit func(*Layout) error) error {
	defer n.adapt()
	return n.Topology.change(edit)
}

// SetDown tells the cluster that the node has stopped, or is back. It needs no lock.
func (n *Node) SetDown(down bool) {
	_ = n.Topology.replace(func(l *Layout) error { // this edit cannot fail
		l.down[n.index] = down
		return nil
	})
}

// Healthy reports whether the node takes the cluster to be up.
func (n *Node) Healthy(l *Layout) bool {
	return l.quorate && (l.Assigned-l.Failed == Slots || !n.e.Config.ClusterRequireFullCoverage)
}

// Offset is how far the node is in its shard's replication stream. It needs no lock.
func (n *Node) Offset() int64 { return n.offset.Load() }

// adapt fits the node to the present layout: its role, and the clients that wait for slots that it has lost.
func (n *Node) adapt() {
	l := n.Topology.Layout()
	if l == n.adapted || !n.open {
		return
	}
	n.adapted = l
	n.takeRole(l)
	for cl := range n.e.BlockedClients {
		for key := range cl.BlockedKeys {
			if refusal := n.strands(l, cl, Slot([]byte(key.Name))); refusal != nil {
				cl.Unblock(refusal)
			}
			break // all its keys have one slot
		}
	}
	if b := pubsub.Peek(n.e); b != nil {
		for topic := range b.Topics(pubsub.Shard) {
			if l.Owner(Slot(topic.Name())) != n.Shard {
				dismiss(b, topic)
			}
		}
	}
}

func (n *Node) takeRole(l *Layout) {
	if len(l.Members(n.Shard)) == 1 {
		return
	}
	r := replication.Of(n.e)
	if primary := l.PrimaryOf(n); primary == n {
		r.Promote()
		storage.Of(n.e).Lead()
	} else if r.Primary() != primary.endpoint {
		r.Follow(primary.endpoint)
	}
}

// strands returns the error that ends a client's wait on a slot, or nil if it may go on waiting.
func (n *Node) strands(l *Layout, cl *engine.Client, slot int) error {
	move, _ := l.Move(n.Shard, slot)
	reads := cl.Flags&(engine.ReadOnly|engine.Hidden) != 0 && cl.LastCommand.Flags&spec.Write == 0
	switch owner := l.Owner(slot); {
	case !n.Healthy(l):
		return n.refusal(cl, verdict{outcome: clusterDown})
	case owner == Nobody:
		return n.refusal(cl, verdict{outcome: unserved})
	case l.Leads(n) && move.Importing, owner == n.Shard && (l.Leads(n) || reads):
		return nil
	default:
		return n.refusal(cl, verdict{moved, slot, l.Shards[owner].Primary})
	}
}

// dismiss unsubscribes everyone from a shard channel.
func dismiss(b *pubsub.Broker, topic *pubsub.Topic) {
	for cl := range topic.Subscribers() {
		b.Leave(cl, pubsub.Shard, topic.Name())
		w := cl.Push()
		w.Push(3)
		w.Text("sunsubscribe")
		w.Bulk(topic.Name())
		w.Int(pubsub.SubscriptionsOf(cl).Len(pubsub.Shard))
	}
}

func (n *Node) ran(c *engine.Call, err error) {
	if c.Origin&engine.InScript == 0 {
		n.scriptSlot = noSlot
		endAsking(c)
	}
	if c.Command.Flags&spec.PubSub == 0 || err != nil || len(n.Topology.nodes) == 1 {
		return
	}
	switch args := c.Args.All(); c.Command.Name {
	case "publish":
		n.forward(pubsub.Channel, args[1], args[2])
	case "spublish":
		n.forward(pubsub.Shard, args[1], args[2])
	}
}

// endAsking ends the effect of ASKING, which outlasts an open transaction.
func endAsking(c *engine.Call) {
	if cl := c.Client; cl.Flags&(engine.Asking|engine.InMulti) == engine.Asking && c.Parent == nil && (c.Command == nil || c.Command.Name != "asking") {
		cl.Flags &^= engine.Asking
	}
}

// forward takes a message to the other nodes, or for a shard channel to those of the shard.
func (n *Node) forward(kind pubsub.Kind, channel, message []byte) {
	channel, message = bytes.Clone(channel), bytes.Clone(message)
	for _, other := range n.Topology.nodes {
		if other == n || kind == pubsub.Shard && other.Shard != n.Shard {
			continue
		}
		sent := other.post(len(channel)+len(message)+messageOverhead, func() {
			if b := pubsub.Peek(other.e); b != nil {
				b.Publish(kind, channel, message)
			}
		})
		if !sent {
			n.dropped++
		}
	}
}

// Dropped counts the messages that were lost because another node's mailbox was full.
func (n *Node) Dropped() int { return n.dropped }
