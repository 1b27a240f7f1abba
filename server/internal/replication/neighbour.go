package replication

import (
	"cmp"
	"context"
	"net"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/storage"
)

// A Neighbour is another server of the same group, in this process. Following one takes no
// handshake, password or RDB file: the replica shares its snapshot, and reads its stream from memory.
type Neighbour struct {
	Node    *Node
	TLSPort int
	// Dial opens an in-memory connection, and gives its client in the neighbour's engine.
	Dial func() (net.Conn, *engine.Client, error)
}

func (n *Node) neighbourAt(address config.Endpoint) *Neighbour {
	if n.Neighbours == nil {
		return nil
	}
	return n.Neighbours(address)
}

// meet is the handshake with a neighbour.
func (c *connection) meet(req Request) (o offer, err error) {
	conn, seat, err := c.neighbour.Dial()
	if err != nil {
		return o, err
	}
	c.open(conn)
	c.seat, err = seat, net.ErrClosed
	n, primary := c.link.node, c.neighbour.Node
	var image *storage.Image
	primary.e.Do(func() {
		if seat.Flags&engine.Closing != 0 {
			return
		}
		if err = primary.admit(req); err != nil {
			return
		}
		r := primary.Peer(seat)
		r.Address, r.neighbour = c.announced(), n
		image = primary.attach(r, req)
		o = offer{id: primary.id, offset: primary.offset, db: primary.db}
		r.acked = primary.offset - int64(len(r.pending))
		primary.stream(r)
	})
	if err != nil || image == nil {
		return o, err
	}
	return o, c.link.do(func() error {
		o.snapshot = storage.Of(n.e).NewLoader()
		o.snapshot.Share(image)
		return nil
	})
}

// Hold stops the stream at this node until Release or a change of role: a primary sends none of
// it, and a replica applies none. The links stay up.
func (n *Node) Hold() {
	if !n.held.Swap(true) {
		n.heldAt = n.offset
		n.progressed()
	}
}

// Release undoes Hold.
func (n *Node) Release() {
	n.held.Store(false)
	for _, r := range n.replicas {
		if r.stage == streaming && len(r.pending) > 0 {
			n.stream(r)
		}
	}
	n.progressed()
}

func (n *Node) withholds() bool { return n.held.Load() && n.link == nil }

func (n *Node) nextProgress() <-chan struct{} {
	if n.progress == nil {
		n.progress = make(chan struct{})
	}
	return n.progress
}

func (n *Node) progressed() {
	if n.progress != nil {
		close(n.progress)
		n.progress = nil
	}
}

// CatchUp waits until a replica is connected and, if its primary is a neighbour, has applied all that was
// sent to it before the call. It fails if an attempt to connect does. A primary, or a replica that is held or paused,
// has nothing to wait for. It must be called without the lock.
func (n *Node) CatchUp(ctx context.Context) error {
	var l *link
	var primary *Neighbour
	var attempts int
	n.e.Do(func() {
		if l = n.link; l != nil {
			primary, attempts = n.neighbourAt(l.primary), l.total
			l.retry.raise()
		}
	})
	var goal history
	for l != nil {
		if primary != nil {
			primary.Node.aim(&goal)
		}
		var progress <-chan struct{}
		var failure error
		n.e.Do(func() {
			switch {
			case n.link != l || n.held.Load() || n.pausesStream():
			case l.client != nil && (primary == nil || n.id == goal.id && n.offset >= goal.offset):
			case l.state == "connect" && l.failure != nil && l.total > attempts:
				failure = l.failure
			default:
				progress = n.nextProgress()
			}
		})
		if progress == nil {
			return failure
		}
		// The first replica to arrive gives the stream a new ID, which may have happened just now.
		if primary != nil && primary.Node.aim(&goal) {
			continue
		}
		select {
		case <-progress:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Drain is CatchUp for a replica that may have to take over: CLIENT PAUSE does not hold it back.
func (n *Node) Drain(ctx context.Context) error {
	n.e.Do(func() { n.drains++ })
	defer n.e.Do(func() { n.drains-- })
	return n.CatchUp(ctx)
}

// pausesStream reports whether CLIENT PAUSE keeps a replica from applying its stream. A failover overrides it.
func (n *Node) pausesStream() bool {
	return n.e.Pauses.Has(engine.ClientPause) && n.failover == nil && n.drains == 0
}

// aim sets goal to the end of what the node has sent, and reports whether that changed it. Later
// writes leave a goal alone, so that a busy primary can be caught up with. It takes the lock itself.
func (n *Node) aim(goal *history) (changed bool) {
	n.e.Do(func() {
		sent := n.offset
		if n.withholds() {
			sent = n.heldAt
		}
		if changed = goal.id != n.id || sent < goal.offset; changed {
			goal.id, goal.offset = n.id, sent
		}
	})
	return changed
}

// Settle is CatchUp for the node, and then for the neighbours that follow it, directly or not.
func (n *Node) Settle(ctx context.Context) (failure error) {
	seen := map[*Node]bool{}
	for queue := []*Node{n}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		failure, seen[next] = cmp.Or(failure, next.CatchUp(ctx)), true
		next.e.Do(func() {
			for _, r := range next.replicas {
				if r.neighbour != nil && !seen[r.neighbour] {
					queue = append(queue, r.neighbour)
				}
			}
		})
	}
	return failure
}

// Stall is Hold at a known place: the neighbours that it affects have every earlier write
// when it returns, unless they are cut off. It must be called without the lock.
func (n *Node) Stall() {
	n.settleLocally()
	n.e.Do(n.Hold)
	n.settleLocally()
}

// Unstall is Release, and waits for the neighbours that it affects. It must be called without the lock.
func (n *Node) Unstall() {
	n.e.Do(n.Release)
	n.settleLocally()
}

// settleLocally never waits for a server outside the process, which might take any time.
func (n *Node) settleLocally() {
	local := false
	n.e.Do(func() { local = n.link == nil || n.neighbourAt(n.link.primary) != nil })
	if local {
		_ = n.Settle(context.Background()) // one that is cut off has nothing to apply
	}
}
