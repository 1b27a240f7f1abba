package replication

import (
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// A waiter is a wait for acknowledgements. It is over, in whatever way, once its client has finished another command.
type waiter struct {
	commands int64
	enough   func() bool
}

// Ack records how much of the stream a replica has applied, and how much is synced in its append-only file.
func (n *Node) Ack(cl *engine.Client, applied, synced int64) {
	r := n.peers[cl]
	if r == nil || cl.Flags&engine.Replica == 0 {
		return
	}
	r.acked, r.synced, r.spoke, r.heardAt = max(r.acked, applied), max(r.synced, synced), true, n.e.Clock.Uptime()
	// The acknowledgement's own reply is discarded, and with it whatever else its client is sent meanwhile.
	n.afterUnit(func() {
		if r.stage == loading && !cl.Ended() {
			n.e.Log.Noticef("Synchronization with replica %s succeeded", r.Address)
			n.stream(r)
		}
		for client, w := range n.waiters {
			if !client.Blocked() || client.Commands != w.commands || w.enough() && client.Unblock(nil) {
				delete(n.waiters, client)
			}
		}
		n.tryFailover()
		n.tryShutdown()
	})
}

// Applied counts the replicas that have applied all that a client has written.
func (n *Node) Applied(cl *engine.Client) int {
	return n.count(func(r *Replica) bool { return r.acked >= min(cl.Replicated, n.offset) })
}

// Synced counts the replicas whose append-only files durably hold all that a client has written.
func (n *Node) Synced(cl *engine.Client) int {
	return n.count(func(r *Replica) bool { return r.synced >= min(cl.Replicated, n.offset) })
}

func (n *Node) goodReplicas() int {
	return n.count(func(r *Replica) bool { return n.lag(r) <= n.e.Config.MinReplicasMaxLag.Duration() })
}

func (n *Node) lag(r *Replica) time.Duration {
	return (n.e.Clock.Uptime() - r.heardAt).Truncate(time.Second)
}

func (n *Node) count(counts func(*Replica) bool) (total int) {
	for _, r := range n.replicas {
		if r.stage != receiving && counts(r) {
			total++
		}
	}
	return total
}

// Await asks the replicas how far they are, for a client that is about to be suspended in
// WAIT or WAITAOF. It unblocks the client at the first answer after which enough is true.
func (n *Node) Await(cl *engine.Client, enough func() bool) {
	n.Peer(cl)
	n.waiters[cl] = waiter{cl.Commands, enough}
	if n.failover == nil {
		n.afterUnit(n.askForAcks)
	}
}

func (n *Node) askForAcks() {
	if n.offset != n.askedAt {
		n.say(getAck)
		n.askedAt = n.offset
	}
}
