package replication

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/storage"
)

const (
	tick       = time.Second // between acknowledgements, and between looks at the replicas
	keptBuffer = 1 << 20
	maxPending = 1 << 30 // the most that waits for one replica, whatever the settings

	ping   = "*1\r\n$4\r\nping\r\n"
	getAck = "*3\r\n$8\r\nREPLCONF\r\n$6\r\nGETACK\r\n$1\r\n*\r\n"
)

// A Replica is a client that takes the stream, or is about to.
type Replica struct {
	// What it has said of itself with REPLCONF.
	Address                   config.Endpoint
	KnowsEOF, KnowsPSYNC2     bool
	SnapshotOnly              bool
	SkipsData, SkipsFunctions bool

	client    *engine.Client
	neighbour *Node // if it is in this process
	stage     stage
	legacy    bool   // it sent SYNC, and so need not acknowledge
	pending   []byte // the stream, while it may not be sent
	spoke     bool   // it has acknowledged something
	acked     int64
	synced    int64 // in its append-only file
	heardAt   time.Duration
}

type stage uint8

const (
	receiving stage = iota // the snapshot
	loading                // it finds the snapshot's end by a mark, so nothing may follow until it has spoken
	streaming
)

// Peer returns what is known of a client that may become a replica.
func (n *Node) Peer(cl *engine.Client) *Replica {
	if n.peers == nil {
		n.peers, n.waiters = map[*engine.Client]*Replica{}, map[*engine.Client]waiter{}
		engine.SetHook(&n.e.Hooks.Cleared, hookName, n.cleared)
	}
	if n.peers[cl] == nil {
		n.peers[cl] = &Replica{client: cl, synced: -1}
	}
	return n.peers[cl]
}

func (n *Node) cleared(cl *engine.Client) {
	r := n.peers[cl]
	if r == nil || !cl.Ended() {
		return
	}
	delete(n.peers, cl)
	delete(n.waiters, cl)
	if i := slices.Index(n.replicas, r); i >= 0 {
		n.e.Log.Noticef("Connection with replica %s lost.", r.Address)
		n.replicas = slices.Delete(n.replicas, i, i+1)
		n.tryShutdown()
	}
}

// A Request is what a replica asks with SYNC or PSYNC.
type Request struct {
	Legacy   bool // SYNC
	ID       string
	Next     int64 // the number of the first byte that it lacks
	Failover bool  // it is our primary, and hands its place over
}

// Serve makes a client a replica, and sends it what it lacks.
func (n *Node) Serve(cl *engine.Client, req Request) error {
	if err := n.admit(req); err != nil {
		return err
	}
	n.afterUnit(func() {
		if cl.Ended() {
			return
		}
		r, out := n.Peer(cl), cl.Out()
		switch image := n.attach(r, req); {
		case image != nil:
			if !req.Legacy {
				out.Status(fmt.Sprintf("FULLRESYNC %s %d", n.id, n.offset))
			}
			n.transfer(r, image)
			return
		case r.KnowsPSYNC2:
			out.Status("CONTINUE " + n.id)
		default:
			out.Status("CONTINUE")
		}
		n.stream(r)
	})
	return nil
}

func (n *Node) admit(req Request) error {
	err := n.Refusal(req)
	if err == nil && req.Failover {
		n.Promote()
		n.e.Log.Noticef("MASTER MODE enabled (failover request)")
	}
	return err
}

// Refusal is why the node cannot serve a request now, or nil.
func (n *Node) Refusal(req Request) error {
	switch {
	case n.e.Damaged:
		return engine.Error("ERR Can't SYNC after an internal error, since the data may be half changed")
	case req.Failover && n.link == nil:
		return engine.Error("ERR PSYNC FAILOVER can't be sent to a master.")
	case req.Failover && req.ID != n.id:
		return engine.Error("ERR PSYNC FAILOVER replid must match my replid.")
	case req.Failover:
	case n.failover != nil:
		return engine.Error("NOMASTERLINK Can't SYNC while failing over")
	case n.link != nil && n.link.client == nil:
		return engine.Error("NOMASTERLINK Can't SYNC while not connected with my master")
	}
	return nil
}

// attach starts keeping the stream for r. It returns the image that r needs first, or nil if it can resume.
func (n *Node) attach(r *Replica, req Request) *storage.Image {
	e := n.e
	remote, _ := r.client.Peer.Addrs()
	host, _, _ := net.SplitHostPort(remote) // of a Unix socket, its path
	r.Address.Host = cmp.Or(r.Address.Host, host)
	r.client.Flags |= engine.Replica | engine.Silent
	r.legacy, r.heardAt = req.Legacy, e.Clock.Uptime()
	if len(n.replicas) == 0 {
		n.pingedAt = e.Clock.Uptime()
	}
	n.replicas = append(n.replicas, r)
	defer n.tendSoon()
	e.Log.Noticef("Replica %s asks for synchronization", r.Address)
	if !req.Legacy && !r.SnapshotOnly && n.reaches(strings.ToLower(req.ID), req.Next) {
		e.Stats.PartialSyncs++
		r.pending = n.backlog.appendLast(nil, int(n.offset+1-req.Next))
		e.Log.Noticef("Partial resynchronization request from %s accepted. Sending %d bytes of backlog starting from offset %d.", r.Address, len(r.pending), req.Next)
		return nil
	}
	if e.Stats.FullSyncs++; !req.Legacy && req.ID != "?" {
		e.Stats.RefusedPartialSyncs++
	}
	if n.backlog == nil && !r.SnapshotOnly {
		n.Forget()
		n.keep()
	}
	if n.link == nil {
		n.db = -1
	}
	return storage.Capture(e)
}

// record has the effects feed the stream, for as long as this is a primary that keeps one.
func (n *Node) record() {
	if n.backlog == nil || n.e.IsReplica {
		engine.UnsetHook(&n.e.Hooks.Propagate, hookName)
		return
	}
	engine.SetHook(&n.e.Hooks.Propagate, hookName, func(effects *engine.Propagation) {
		if n.encoded = effects.For(engine.ToReplicas).Append(n.encoded, &n.db); len(n.encoded) > 0 {
			n.feed()
			effects.Author.Replicated = n.offset
		}
	})
}

// feed adds what has been encoded to the stream.
func (n *Node) feed() {
	p := n.encoded
	if n.encoded = p[:0]; cap(p) > keptBuffer {
		n.encoded = nil
	}
	n.offset += int64(len(p))
	n.backlog.write(p)
	for i := len(n.replicas) - 1; i >= 0; i-- { // one that is killed leaves the list
		switch r := n.replicas[i]; {
		case r.SnapshotOnly:
		case r.stage == streaming && !n.withholds():
			n.send(r, p)
		case int64(len(r.pending)+len(p)) > cmp.Or(n.e.Config.ClientOutputBufferLimit[config.ClassReplica].Hard, maxPending):
			n.e.Log.Warningf("Client id=%d closed for overcoming of output buffer limits.", r.client.ID)
			n.e.Stats.OutputLimitKills++
			r.client.Kill()
		default:
			r.pending = append(r.pending, p...)
		}
	}
}

// say adds a command that is no change to a primary's stream.
func (n *Node) say(command string) {
	if n.link == nil && n.backlog != nil && len(n.replicas) > 0 {
		n.encoded = append(n.encoded, command...)
		n.feed()
	}
}

func (n *Node) send(r *Replica, p []byte) {
	out := r.client.Out()
	out.Buffer = append(out.Buffer, p...)
	n.e.Stats.SentToReplicas += int64(len(p))
}

// stream lets r have the stream from now on.
func (n *Node) stream(r *Replica) {
	if r.stage = streaming; !n.withholds() {
		n.send(r, r.pending)
		r.pending = nil
	}
}

func (n *Node) tendSoon() {
	n.timer.Stop()
	n.timer = n.e.After(tick, n.tend)
}

// tend pings the replicas and drops those that have gone silent. Once there are
// none it runs only once more, to give up the backlog.
func (n *Node) tend() {
	e, now := n.e, n.e.Clock.Uptime()
	if len(n.replicas) == 0 {
		if ttl := e.Config.ReplBacklogTTL; ttl > 0 && n.backlog != nil {
			n.timer = e.After(ttl.Duration(), n.dropBacklog)
		}
		return
	}
	if now-n.pingedAt >= e.Config.ReplPingReplicaPeriod.Duration() && n.failover == nil && !e.CronPaused() {
		n.pingedAt = now
		n.say(ping)
	}
	for _, r := range slices.Clone(n.replicas) {
		if now-r.heardAt > e.Config.ReplTimeout.Duration() && (!r.legacy || r.stage != streaming) && r.neighbour == nil {
			e.Log.Warningf("Disconnecting timedout replica: %s", r.Address)
			r.client.Kill()
		}
	}
	n.tendSoon()
}

func (n *Node) dropBacklog() {
	if n.link == nil {
		n.backlog = nil
		n.Forget()
		n.record()
	}
}
