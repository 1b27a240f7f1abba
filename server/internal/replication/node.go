// Package replication makes an engine a primary or a replica, in Redis's protocol.
//
// A primary turns its effects into a stream of commands. An ID names the stream's
// history and an offset counts its bytes, so two servers with the same ID and offset hold
// the same data. A replica applies the stream, and passes the same bytes on to its own replicas.
//
// Unless its comment says otherwise, everything here needs the engine's lock. Nothing holds
// two engines' locks at once. A server has no Node until it has to do with replication.
package replication

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/logging"
	"github.com/understudy-db/understudy/server/internal/spec"
	"github.com/understudy-db/understudy/server/internal/storage"
)

const hookName = "replication"

// The replies to a request that did nothing here, and can be sent to the primary instead.
const (
	ErrDemoted    engine.Error = "UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)"
	ErrNotPrimary engine.Error = "READONLY this server is no longer the primary"
)

// A Node is one engine's part in replication.
type Node struct {
	// Neighbours, if set, finds the server of this process that has an address, or returns nil.
	// It must take no lock.
	Neighbours func(config.Endpoint) *Neighbour
	// Address, if set, is how the node's neighbours list it.
	Address config.Endpoint
	// RoleChanged, if set, follows each change of primary, whoever asked for it.
	RoleChanged func()

	e *engine.Engine
	history
	held   atomic.Bool // a primary in this process reads it without this lock
	heldAt int64       // the offset at which the hold began
	drains int         // calls of Drain that are waiting

	// As a source of the stream.
	peers    map[*engine.Client]*Replica // also those that have only sent REPLCONF
	replicas []*Replica
	waiters  map[*engine.Client]waiter
	askedAt  int64 // the offset just after the last request for acknowledgements
	pingedAt time.Duration
	timer    *engine.Timer
	failover *failover
	shutdown *shutdown
	encoded  []byte

	link     *link         // nil on a primary
	progress chan struct{} // if not nil, closed when the link gets anywhere
	deferred []func()
}

var nodeLocal = engine.NewLocal[Node]()

// Of returns e's Node.
func Of(e *engine.Engine) *Node { return nodeLocal.Of(e) }

// Init is for engine.Local.
func (n *Node) Init(e *engine.Engine) {
	n.e = e
	n.begin(NewID(), 0)
}

// Setup has a new engine follow the settings of replication.
func Setup(e *engine.Engine) {
	engine.SetHook(&e.Hooks.Reconfigured, hookName, func() {
		if nodeLocal.Peek(e) != nil || e.Config.MinReplicasToWrite > 0 {
			Of(e).reconfigure()
		}
	})
}

// Start loads the data through load, and then obeys the replicaof directive. A replica
// whose RDB file says where it was in the stream asks only for what came after.
func Start(e *engine.Engine, load func() error) error {
	primary := e.Config.ReplicaOf
	e.IsReplica = primary.Host != ""
	if err := load(); err != nil || !e.IsReplica {
		return err
	}
	n := Of(e)
	n.resume(storage.Of(e).StartNotes)
	n.Follow(primary)
	return nil
}

// Refresh is for engine.Engine.Refresh.
func (n *Node) Refresh(*engine.Engine) {
	n.AbortFailover("the server was reset")
	n.AbortShutdown()
	n.Release()
}

func (n *Node) reconfigure() {
	e := n.e
	if n.link != nil || !e.IsReplica { // but not while the data loads
		e.Config.ReplicaOf = n.Primary()
	}
	if n.backlog != nil {
		n.backlog.resize(e.Config.ReplBacklogSize)
	}
	if e.IsReplica || n.needsReplicas() {
		e.SetGate(engine.StageReplicas, n.check)
	} else {
		e.SetGate(engine.StageReplicas, nil)
	}
}

func (n *Node) needsReplicas() bool {
	return n.e.Config.MinReplicasToWrite > 0 && n.e.Config.MinReplicasMaxLag > 0
}

func (n *Node) check(c *engine.Call) error {
	cfg, flags := n.e.Config, c.Flags()
	writes := flags&spec.Write != 0
	stale := n.link != nil && n.link.client == nil && !cfg.ReplicaServeStaleData && flags&spec.Stale == 0
	switch {
	case n.link != nil && c.Client.Flags&engine.SeeksPrimary != 0 && c.Parent == nil:
		return ErrNotPrimary
	case n.link == nil && writes && n.goodReplicas() < cfg.MinReplicasToWrite:
		return engine.Error("NOREPLICAS Not enough good replicas to write.")
	case n.link != nil && writes && cfg.ReplicaReadOnly && (!stale || c.Origin&engine.InScript == 0):
		return engine.Error("READONLY You can't write against a read only replica.")
	case stale:
		return engine.Error("MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.")
	}
	return nil
}

// Primary is the server that the node follows, or the zero Endpoint if it is a primary.
func (n *Node) Primary() config.Endpoint {
	if n.link == nil {
		return config.Endpoint{}
	}
	return n.link.primary
}

// Follow makes the node a replica of primary. It connects in the background, and keeps trying.
func (n *Node) Follow(primary config.Endpoint) {
	n.endFailover()
	n.follow(primary)
}

func (n *Node) follow(primary config.Endpoint) {
	e := n.e
	n.dropLink()
	for cl := range e.BlockedClients {
		cl.Unblock(ErrDemoted)
		cl.Quit()
	}
	e.IsReplica, n.link = true, newLink(n, primary)
	e.Log.SetRole(logging.Replica)
	engine.SetHook(&e.Hooks.Closing, hookName, n.dropLink)
	n.afterUnit(n.record) // what this transaction has already written belongs to the old history
	e.Go(n.link.run)
	e.Reshaped("became a replica of " + primary.String())
	n.roleChanged()
}

// Promote makes a replica a primary. What it has not yet applied is lost.
func (n *Node) Promote() {
	n.endFailover()
	if n.link == nil {
		return
	}
	n.dropLink()
	n.e.IsReplica = false
	n.e.Log.SetRole(logging.Master)
	n.branch(NewID())
	n.db = -1
	n.record()
	n.tendSoon()
	n.e.Reshaped("became a primary")
	n.roleChanged()
}

func (n *Node) roleChanged() {
	n.Release()
	if n.reconfigure(); n.RoleChanged != nil {
		n.RoleChanged()
	}
}

func (n *Node) dropLink() {
	if l := n.link; l != nil {
		n.link = nil
		l.cancel()
		if l.client != nil {
			l.client.Kill()
		}
		n.progressed()
	}
}

// branch goes on under a new ID. The replicas reconnect to learn it, and lose nothing.
func (n *Node) branch(id string) {
	n.formerID, n.formerEnd, n.id = n.id, n.offset+1, id
	n.DropReplicas()
}

// DropReplicas ends the connections of the node's replicas, which will come back.
func (n *Node) DropReplicas() {
	for _, r := range slices.Clone(n.replicas) {
		r.client.Kill()
	}
}

// Forget gives the stream a new ID, so that no replica can resume it.
func (n *Node) Forget() { n.id, n.formerID, n.formerEnd = NewID(), noID, -1 }

// afterUnit runs f once the effects of the present atomic unit are in the stream.
func (n *Node) afterUnit(f func()) {
	if n.deferred = append(n.deferred, f); len(n.deferred) > 1 {
		return
	}
	engine.SetHook(&n.e.Hooks.UnitEnded, hookName, func() {
		engine.UnsetHook(&n.e.Hooks.UnitEnded, hookName)
		deferred := n.deferred
		n.deferred = nil
		for _, f := range deferred {
			f()
		}
	})
}
