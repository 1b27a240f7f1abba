package engine

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/understudy-db/understudy/server/internal/resp"
)

// A Peer is the transport's end of a client.
type Peer interface {
	// Wake says that Take has output, or that the connection is to end. It is called with
	// the engine's lock held, so it must not block or call the engine.
	Wake()
	// Abort says, as Wake does, that the connection is to end without sending what it has taken.
	Abort()
	// Addrs are the two ends, as CLIENT LIST shows them.
	Addrs() (remote, local string)
	// Local reports whether the client is on this machine.
	Local() bool
}

// A Socket is a Peer that may have a file descriptor.
type Socket interface {
	// Descriptor is its number, or -1.
	Descriptor() int
}

// A Client is the state of one connection.
type Client struct {
	Engine *Engine
	Peer   Peer
	ID     int64
	DB     int
	Flags  ClientFlags

	Name, LibName, LibVersion string
	LastCommand               *Command
	Created, LastActive       time.Duration // on the clock of Engine.Uptime
	Batches, Batched          int64         // turns that it has begun, and the requests in them
	Requests                  int64         // top-level ones that were run, queued or refused
	Commands, Sent            int64
	Replicated                int64 // the replication offset after its last write
	// Received counts bytes, and Unsent those that the transport took and could not write. Neither needs the lock.
	Received, Unsent atomic.Int64

	reader          resp.Reader // belongs to whoever calls Feed
	unauthenticated atomic.Bool
	partial         atomic.Int64 // the reader's held bytes

	call      Call
	backlog   resp.Queue // requests that could not run when they arrived
	outdated  int        // how many of them came before a reset; see OutdateRequests
	parked    parking
	postponed bool  // it is in Engine.postponed
	scheduled bool  // it is in Engine.runnable, or being run from there
	failure   error // a protocol error that waits behind the backlog
	ended     bool

	output
	wait   wait
	tx     transaction
	locals locals
}

// parking is whether a client's backlog may run.
type parking uint8

const (
	notParked       parking = iota
	parked                  // until Resume
	parkedForFeeder         // only until its event loop becomes the runner
)

// ClientFlags are a client's modes.
type ClientFlags uint32

// The modes.
const (
	InMulti      ClientFlags = 1 << iota
	Subscribed               // to at least one channel or pattern
	Monitoring               // it receives MONITOR's lines
	ReplyOff                 // CLIENT REPLY OFF
	ReplySkip                // the next reply is dropped
	Silent                   // every reply is dropped, as on a replication link
	NoTouch                  // its reads leave access stamps alone
	NoEvict                  // CLIENT NO-EVICT
	ReadOnly                 // READONLY, in a cluster
	Asking                   // ASKING, in a cluster
	Replica                  // it receives the replication stream
	MustObey                 // it is a primary or the AOF, so no key expires under it and it never blocks
	Hidden                   // it is the server's own: unlisted, uncounted and trusted
	SeeksPrimary             // a replica refuses all its requests, so that they can go to the primary
	Cut                      // with Silent, it ends in place of its next reply
	Closing                  // it ends once its replies are sent
	doomed                   // killed while it was running
)

func (cl *Client) init(e *Engine, peer Peer, flags ClientFlags) {
	cl.Engine, cl.Peer, cl.Flags = e, peer, flags
	cl.sender, _ = peer.(Sender)
	cl.out.Budget = cl
	cl.call.init(cl, &cl.out)
	cl.wait.waiter.Owner = cl
}

// Connect makes a client for a new connection. It takes the lock itself. If the
// connection is refused, the client has an error to send and is closing.
func (e *Engine) Connect(peer Peer, flags ClientFlags) (cl *Client) {
	e.enter()
	defer e.leave()
	cl = new(Client) // returned, and ended, even if a hook panics
	e.register(cl, peer, flags)
	return cl
}

// NewClient is Connect for a caller that holds the lock. With a nil peer, the client runs only what Apply gives it.
func (e *Engine) NewClient(peer Peer, flags ClientFlags) *Client {
	cl := new(Client)
	e.register(cl, peer, flags)
	return cl
}

func (e *Engine) register(cl *Client, peer Peer, flags ClientFlags) {
	cl.Created, cl.LastActive = e.Clock.uptime, e.Clock.uptime
	cl.init(e, peer, flags)
	if e.closed {
		cl.Kill()
		return
	}
	if e.clients == nil {
		e.clients = map[int64]*Client{}
	}
	e.lastID++
	cl.ID, e.clients[e.lastID] = e.lastID, cl
	if flags&Hidden == 0 {
		e.Stats.Clients++
		e.Stats.Connections++
	}
	for _, l := range e.Hooks.Connected {
		l.f(cl)
	}
}

// Client returns the client with an ID, or nil.
func (e *Engine) Client(id int64) *Client {
	if cl := e.clients[id]; cl != nil && cl.Flags&Hidden == 0 {
		return cl
	}
	return nil
}

// Current is the top-level call that is running, or nil between commands.
func (e *Engine) Current() *Call {
	if e.current == nil {
		return nil
	}
	return &e.current.call
}

// Clients lists the clients that are not hidden, oldest first.
func (e *Engine) Clients() []*Client {
	return slices.DeleteFunc(e.clientsByArrival(), func(cl *Client) bool { return cl.Flags&Hidden != 0 })
}

func (e *Engine) clientsByArrival() []*Client {
	return slices.SortedFunc(maps.Values(e.clients), func(a, b *Client) int { return cmp.Compare(a.ID, b.ID) })
}

// Unauthenticated reports whether the client has yet to authenticate. It needs no lock.
func (cl *Client) Unauthenticated() bool { return cl.unauthenticated.Load() }

// SetUnauthenticated demands authentication, or records it.
func (cl *Client) SetUnauthenticated(unauthenticated bool) { cl.unauthenticated.Store(unauthenticated) }

// Pending is the size of the input that has not yet run.
func (cl *Client) Pending() int { return int(cl.partial.Load()) + cl.backlog.Size() }

// Reset returns the client to the state of a new connection.
func (cl *Client) Reset() {
	cl.Discard()
	for _, l := range cl.Engine.Hooks.Cleared {
		l.f(cl)
	}
	cl.Flags &^= ReplyOff | ReplySkip | NoTouch | NoEvict | ReadOnly | Asking | Monitoring
	cl.DB, cl.Name, cl.out.RESP3 = 0, "", false
}

// Quit ends the connection once its replies are sent, and runs nothing more.
func (cl *Client) Quit() {
	cl.Flags |= Closing
	cl.parked = parked
	cl.Out()
}

// Kill ends the connection at once, dropping its unsent replies.
func (cl *Client) Kill() {
	if cl.Quit(); cl == cl.Engine.current || cl == cl.Engine.Script.client {
		cl.Flags |= doomed
		return
	}
	cl.dropOutput()
	cl.release()
	if cl.Peer != nil {
		cl.Peer.Abort()
	}
}

// Ended reports whether the client is gone.
func (cl *Client) Ended() bool { return cl.ended }

// Close tells the engine that the connection has ended. It takes the lock itself.
func (cl *Client) Close() {
	e := cl.Engine
	e.enter()
	defer e.leave()
	if !cl.ended && !cl.lingers() {
		cl.Kill()
	}
}

// Hangup tells the engine that the client will send nothing more. As in Redis it is gone at once,
// and takes nothing that it was waiting for, but the replies so far are sent. It takes the lock itself.
func (cl *Client) Hangup() {
	cl.Engine.enter()
	defer cl.Engine.leave()
	if !cl.lingers() {
		cl.stopWaiting()
		cl.Quit()
	}
}

var errHungUp = errors.New("the client hung up")

// lingers keeps a client that has gone until the requests that a script is holding up have run.
// Redis reads nothing during a script, so it runs them before it sees the connection end.
func (cl *Client) lingers() bool {
	if cl.Engine.Script.client == nil || cl.backlog.Len() == 0 || cl.Blocked() || cl.Flags&Closing != 0 {
		return false
	}
	cl.failure = errHungUp
	return true
}

func (cl *Client) release() {
	e := cl.Engine
	if cl.ended {
		return
	}
	cl.ended = true
	if e.clients[cl.ID] == nil {
		return
	}
	cl.stopWaiting()
	cl.Discard()
	for _, l := range e.Hooks.Cleared {
		l.f(cl)
	}
	cl.forget()
}

func (cl *Client) forget() {
	e := cl.Engine
	if cl.ended = true; e.clients[cl.ID] != nil && cl.Flags&Hidden == 0 {
		e.Stats.Clients--
	}
	delete(e.clients, cl.ID)
}
