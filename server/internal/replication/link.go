package replication

import (
	"context"
	"errors"
	"time"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/storage"
)

// firstRetry is the wait after a failure. It doubles, up to a tick.
const firstRetry = 10 * time.Millisecond

// A link is a replica's effort to follow one primary, through any number of connections.
// Its goroutine does the I/O, and touches the node only through do and step.
type link struct {
	node    *Node
	primary config.Endpoint
	ctx     context.Context
	cancel  context.CancelFunc
	retry   signal // cuts the wait after a failure short

	state    string         // as ROLE names it
	client   *engine.Client // that applies the stream; nil unless connected
	attempts int            // since it was last connected
	total    int
	failure  error // of the last attempt
	wasUp    bool
	since    time.Duration // when it last came up or went down
	downFor  time.Duration // in all, between connections
	synced   int64         // the offset that the append-only file durably holds
}

func newLink(n *Node, primary config.Endpoint) *link {
	l := &link{node: n, primary: primary, retry: newSignal(), state: "connect", synced: -1}
	l.ctx, l.cancel = context.WithCancel(context.Background())
	return l
}

var errEnded = errors.New("the link was ended")

// do runs f with the lock, unless the link has ended.
func (l *link) do(f func() error) error {
	err := errEnded
	l.node.e.Do(func() {
		if l.node.link == l {
			err = f()
		}
	})
	return err
}

// pauseRest is how often a link that CLIENT PAUSE has stopped looks again.
const pauseRest = 5 * time.Millisecond

// step is do for what changes the data. It waits while the node is held or paused.
func (l *link) step(ctx context.Context, f func() error) error {
	for n := l.node; ; {
		var released <-chan struct{}
		var rested <-chan time.Time
		err := l.do(func() error {
			switch {
			case ctx.Err() != nil:
				return errEnded
			case n.held.Load():
				released = n.nextProgress()
			case n.pausesStream():
				rested = time.After(pauseRest)
			default:
				defer n.progressed()
				return f()
			}
			return nil
		})
		if released == nil && rested == nil {
			return err
		}
		select {
		case <-released:
		case <-rested:
		case <-ctx.Done():
		}
	}
}

func (l *link) run() {
	for rest := firstRetry; l.ctx.Err() == nil; {
		failure, wasUp := l.connect(), false
		if l.do(func() error { wasUp = l.lost(failure); return nil }) != nil {
			return
		}
		if wasUp {
			rest = firstRetry
			continue
		}
		select {
		case <-time.After(rest):
			rest = min(2*rest, tick)
		case <-l.retry:
		case <-l.ctx.Done():
		}
	}
}

// lost follows the end of a connection, and reports whether it had been working.
func (l *link) lost(failure error) bool {
	n := l.node
	defer n.progressed()
	worked := l.client != nil && !errors.Is(failure, errBadStream)
	if l.client != nil {
		n.e.Log.Noticef("Connection with master lost.")
		l.client.Kill()
		l.client, l.since, l.attempts = nil, n.e.Clock.Uptime(), 0
	}
	if l.state = "connect"; !worked {
		if l.failure == nil || l.failure.Error() != failure.Error() {
			n.e.Log.Warningf("Can't replicate from MASTER %s: %v", l.primary, failure)
		}
		l.failure = failure
		n.AbortFailover("Failover target rejected psync request")
	}
	return worked
}

// An offer is a primary's answer to a Request.
type offer struct {
	id     string // of its stream, if it said
	offset int64
	db     int
	// snapshot is nil if the stream resumes where the replica is.
	snapshot *storage.Loader
}

// connect makes one connection, and follows the stream until that fails.
func (l *link) connect() error {
	n, c := l.node, &connection{link: l, ackNow: newSignal()}
	c.ctx, c.cancel = context.WithCancel(l.ctx)
	defer c.close()
	req := Request{ID: "?", Next: -1}
	err := l.do(func() error {
		if n.backlog != nil && (!n.e.Damaged || n.failover != nil) { // a snapshot ends the damage
			req = Request{ID: n.id, Next: n.offset + 1, Failover: n.failover != nil}
		}
		l.state, l.attempts, l.total = "connecting", l.attempts+1, l.total+1
		c.config, c.address, c.neighbour = n.e.Config.Clone(), n.Address, n.neighbourAt(l.primary)
		if n.e.Down {
			return errors.New("this server has an outage")
		}
		return nil
	})
	if err != nil {
		return err
	}
	handshake := c.handshake
	if c.neighbour != nil {
		handshake = c.meet
	}
	o, err := handshake(req)
	if err == nil {
		err = l.step(c.ctx, func() error { return l.accept(c, o) })
	}
	if err != nil {
		return err
	}
	return c.follow()
}

// accept brings the link up.
func (l *link) accept(c *connection, o offer) error {
	n, e := l.node, l.node.e
	if o.snapshot == nil {
		if o.id != "" && o.id != n.id {
			n.branch(o.id)
		}
		e.Log.Noticef("MASTER <-> REPLICA sync: Master accepted a Partial Resynchronization.")
	} else {
		store := storage.Of(e)
		if err := store.Install(o.snapshot); err != nil {
			return err
		}
		n.DropReplicas()
		n.begin(o.id, o.offset)
		n.db, l.synced = o.db, -1
		n.keep()
		store.Replaced()
		e.Log.Noticef("MASTER <-> REPLICA sync: Finished with success")
	}
	if l.wasUp {
		l.downFor += e.Clock.Uptime() - l.since
	}
	l.state, l.wasUp, l.since, l.failure = "connected", true, e.Clock.Uptime(), nil
	l.client = e.NewClient(c, engine.MustObey|engine.Silent)
	l.client.DB = max(n.db, 0)
	n.endFailover()
	return nil
}

// A signal tells one goroutine to look again. Raising it never blocks.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
