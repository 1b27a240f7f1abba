package cluster

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/replication"
	"github.com/understudy-db/understudy/server/internal/storage"
)

// Everything in this file takes the nodes' locks in turn, and must be called with none.

// patience bounds the wait for a replica, which may be running a script.
const patience = 5 * time.Second

// Open starts a cluster whose nodes have all joined and listen, and still keep their clients waiting. A primary may have
// loaded keys that are not its own: if every primary loaded the same ones they go, and otherwise they go to their owners.
func (t *Topology) Open(endpoints []config.Endpoint, sameData bool) error {
	l := t.Layout()
	for i, n := range t.nodes {
		n.endpoint = endpoints[i]
	}
	for _, shard := range l.Shards {
		n := shard.Primary
		var strays [][]byte
		n.e.Do(func() {
			if foreign := func(slot int) bool { return l.Owner(slot) != n.Shard }; sameData {
				n.Trim(n.e.System(0), foreign)
			} else {
				strays = n.keysIn(foreign)
			}
		})
		byOwner := make([][][]byte, len(l.Shards))
		for _, key := range strays {
			owner := l.Owner(Slot(key))
			byOwner[owner] = append(byOwner[owner], key)
		}
		for owner, keys := range byOwner {
			if keys == nil {
				continue
			}
			if err := carry(n, l.Shards[owner].Primary, func() [][]byte { return keys }, func() error { return nil }); err != nil {
				return err
			}
		}
	}
	for _, n := range t.nodes {
		n.e.Do(func() {
			n.open = true
			n.controls.Begin()
			n.takeRole(l)
			r := replication.Of(n.e)
			engine.SetHook(&n.e.Hooks.UnitEnded, hookName, func() { n.offset.Store(r.Offset()) })
		})
	}
	return nil
}

// Settle waits until every node has its role, and every replica that can has caught up.
func (t *Topology) Settle() {
	for _, n := range t.nodes {
		n.e.Do(n.adapt)
	}
	for _, n := range t.nodes {
		if l := t.Layout(); !l.Leads(n) && !l.Down(n) && !l.Down(l.PrimaryOf(n)) {
			_ = n.await((*replication.Node).CatchUp) // replication goes on trying
		}
	}
}

func (n *Node) await(catchUp func(*replication.Node, context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var r *replication.Node
	if !n.e.Do(func() { r = replication.Of(n.e) }) {
		return engine.ErrClosed
	}
	return catchUp(r, ctx)
}

// steer runs one control at a time, and leaves the cluster settled.
func (t *Topology) steer(control func(*Layout) error) error {
	t.steering <- struct{}{}
	defer func() { <-t.steering }()
	defer t.Settle()
	return control(t.Layout())
}

func (n *Node) errStopped() error {
	return engine.Errorf("ERR the node on port %d has stopped", n.Port())
}

// Receive moves a slot to the node's shard. If halfway is set it moves only the given keys, and leaves the slot migrating.
func (n *Node) Receive(slot int, halfway bool, keys [][]byte) error {
	if slot < 0 || slot >= Slots {
		return engine.Error("ERR Invalid or out of range slot")
	}
	for _, key := range keys {
		if Slot(key) != slot {
			return engine.Errorf("ERR the key '%s' is in slot %d, not %d", engine.Quote(key, 128), Slot(key), slot)
		}
	}
	return n.Topology.steer(func(l *Layout) error {
		owner := l.Owner(slot)
		if owner == Nobody || owner == n.Shard {
			return engine.Errorf("ERR slot %d does not belong to another shard", slot)
		}
		from, to := l.Shards[owner].Primary, l.PrimaryOf(n)
		for _, end := range []*Node{from, to} {
			if l.Down(end) {
				return end.errStopped()
			}
		}
		if move, moving := l.Move(owner, slot); moving && move.Peer != n.Shard {
			return engine.Errorf("ERR slot %d is half way to port %d: finish that move first", slot, l.Shards[move.Peer].Primary.Port())
		}
		pick := func() [][]byte {
			if halfway {
				return keys
			}
			return from.keysOf(slot)
		}
		return carry(from, to, pick, func() error {
			return from.Change(func(l *Layout) error {
				if halfway {
					from.e.Reshaped(fmt.Sprintf("moved slot %d half way to port %d", slot, to.Port()))
					l.SetMove(owner, slot, Move{Peer: n.Shard})
					l.SetMove(n.Shard, slot, Move{Peer: owner, Importing: true})
					return nil
				}
				from.e.Reshaped(fmt.Sprintf("moved slot %d to port %d", slot, to.Port()))
				l.EndMove(owner, slot)
				l.EndMove(n.Shard, slot)
				l.Assign(slot, n.Shard)
				l.Bump(n.Shard)
				return nil
			})
		})
	})
}

// paused runs f while the node's clients wait.
func (n *Node) paused(mode engine.PauseMode, f func() error) error {
	n.e.Do(func() {
		n.pause = mode
		n.e.Pauses.Begin(hookName, mode, math.MaxInt64)
	})
	defer n.e.Do(func() {
		n.e.Pauses.End(hookName)
		for _, cl := range n.held {
			cl.Resume()
		}
		n.pause, n.held = engine.NotPaused, nil
	})
	return f()
}

// carry moves the keys that pick returns, and calls commit before the giver lets go of them. Both run under the giver's lock.
//
// The keys are in the taker's files before they leave the giver's, so a kill may leave them in both but never in neither.
// The clients of both nodes wait meanwhile, so the two copies are equal and the next start may keep either.
func carry(from, to *Node, pick func() [][]byte, commit func() error) error {
	var parcels []parcel
	move := func() error {
		err := from.e.Try(func() error { parcels = from.pack(pick()); return nil })
		if err == nil {
			err = to.store(parcels, to.unpack)
		}
		if err == nil {
			err = from.e.Try(commit)
		}
		if err != nil {
			_ = to.store(parcels, to.discard) // the first failure is the one to tell
			return err
		}
		return from.store(parcels, from.discard)
	}
	return from.paused(engine.PauseAll, func() error { return to.paused(engine.PauseAll, move) })
}

// store applies change to the node's keys, and then to its files.
func (n *Node) store(parcels []parcel, change func([]parcel) error) error {
	if len(parcels) == 0 {
		return nil
	}
	if err := n.e.Try(func() error { return change(parcels) }); err != nil {
		return err
	}
	// The log gets the change only when the atomic unit above has ended.
	if err := n.e.Try(func() error { return storage.Of(n.e).Persist() }); err != nil {
		return engine.Errorf("ERR the node on port %d cannot store its data: %v", n.Port(), err)
	}
	return nil
}

// Failover makes the node its shard's primary, or if it is that, the first of its replicas that runs.
// The old primary takes no writes while the new one catches up, so none is lost unless it has stopped or a stream is held.
func (n *Node) Failover() error {
	return n.Topology.steer(func(l *Layout) error {
		old, heir := l.PrimaryOf(n), n
		for _, replica := range l.Members(n.Shard)[1:] {
			if heir == old && !l.Down(replica) {
				heir = replica
			}
		}
		if heir == old {
			return engine.Errorf("ERR the node on port %d has no running replica", n.Port())
		} else if l.Down(heir) {
			return heir.errStopped()
		}
		return old.paused(engine.PauseWrites, func() error {
			if !l.Down(old) {
				if err := heir.await((*replication.Node).Drain); err != nil {
					return engine.Errorf("ERR the replica on port %d has not caught up: %v", heir.Port(), err)
				}
			}
			defer old.e.Do(old.adapt)
			return heir.e.Try(func() error {
				return heir.Change(func(l *Layout) error {
					l.Epoch++
					l.Shards[n.Shard].Primary, l.Shards[n.Shard].Epoch = heir, l.Epoch
					return nil
				})
			})
		})
	})
}

// Stop begins an outage of the node, once the replicas have caught up. asker, which may be nil, stays connected.
func (n *Node) Stop(asker *engine.Client) error {
	return n.Topology.steer(func(l *Layout) error {
		n.Topology.Settle()
		for _, replica := range l.Members(n.Shard)[1:] {
			if l.Leads(n) && !l.Down(n) && !l.Down(replica) {
				_ = replica.await((*replication.Node).Drain) // the node stops whatever the links do
			}
		}
		return n.e.Try(func() error { return n.controls.Outage(asker) })
	})
}

// Start undoes Stop.
func (n *Node) Start() error {
	return n.Topology.steer(func(*Layout) error { return n.e.Try(n.controls.EndOutage) })
}
