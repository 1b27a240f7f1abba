package replication

import (
	"math"
	"slices"
	"time"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// A failover hands a primary's place to a replica and loses no write. Writes are paused until a
// replica has them all; then the primary follows it, and its PSYNC tells it to take over.
type failover struct {
	target config.Endpoint // zero for whichever catches up first
	timer  *engine.Timer
}

// FailingOver reports whether a failover is under way.
func (n *Node) FailingOver() bool { return n.failover != nil }

// Failover begins one. After the timeout, unless that is zero, it is given up, or with force goes ahead.
func (n *Node) Failover(target config.Endpoint, timeout time.Duration, force bool) error {
	i := slices.IndexFunc(n.replicas, func(r *Replica) bool { return r.Address == target })
	switch named := target.Host != ""; {
	case n.failover != nil:
		return engine.Error("ERR FAILOVER already in progress.")
	case n.link != nil:
		return engine.Error("ERR FAILOVER is not valid when server is a replica.")
	case len(n.replicas) == 0:
		return engine.Error("ERR FAILOVER requires connected replicas.")
	case force && (timeout == 0 || !named):
		return engine.Error("ERR FAILOVER with force option requires both a timeout and target HOST and IP.")
	case named && i < 0:
		return engine.Error("ERR FAILOVER target HOST and PORT is not a replica.")
	case named && n.replicas[i].stage == receiving:
		return engine.Error("ERR FAILOVER target replica is not online.")
	}
	n.failover = &failover{target: target}
	n.e.Pauses.Begin(hookName, engine.PauseWrites, math.MaxInt64)
	if timeout > 0 {
		n.failover.timer = n.e.After(timeout, func() {
			if force {
				n.follow(target)
			} else {
				n.AbortFailover("Replica never caught up before timeout")
			}
		})
	}
	n.afterUnit(n.tryFailover)
	n.afterUnit(n.askForAcks)
	return nil
}

func (n *Node) tryFailover() {
	f := n.failover
	if f == nil || n.link != nil {
		return
	}
	for _, r := range n.replicas {
		if r.acked == n.offset && r.Address.Port != 0 && (f.target.Host == "" || f.target == r.Address) {
			n.e.Log.Noticef("Failover target %s is synced, failing over.", r.Address)
			f.timer.Stop()
			n.follow(r.Address)
			return
		}
	}
}

// AbortFailover leaves the node a primary, if a failover is under way.
func (n *Node) AbortFailover(reason string) {
	if n.failover != nil {
		n.e.Log.Noticef("FAILOVER aborted: %s", reason)
		n.Promote()
	}
}

func (n *Node) endFailover() {
	if n.failover != nil {
		n.failover.timer.Stop()
		n.failover = nil
		n.e.Pauses.End(hookName)
	}
}
