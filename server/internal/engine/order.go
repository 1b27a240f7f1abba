package engine

import (
	"slices"

	"github.com/understudy-db/understudy/server/internal/resp"
)

// What a request sends to other clients (invalidations, messages, the replies of waiters) is written to
// their sockets before its own reply can be read. So whoever has seen FLUSHALL's OK knows that every
// cache has been told. Invariants:
//  1. A reply waits only for output of its own turn or an earlier one, so waits form no cycle.
//  2. It waits for the transport, and never for a reader: not for a full socket, nor for held output.
//
// Offsets are those of Client.Produced.
type order struct {
	sender     Sender       // the peer, if it is one
	began      int64        // where the output of this turn starts
	precedent  []precedence // oldest first
	offered    int64        // how far the transport has tried to write; kept only while watched is set
	dependents []*Client    // to wake when that moves
}

// A precedence holds back a client's output, from offset at onwards, until the transport has tried to write other's as far as upTo.
type precedence struct {
	at, upTo int64
	other    *Client
}

// A Sender is a Peer that writes on a goroutine of the server's, some time after Wake.
type Sender interface {
	// Expedite says that another client's reply waits for this one's output. It reports false if the
	// connection has no room, and otherwise promises a call of Client.Offered or Client.Recheck soon.
	// It is called as Wake is.
	Expedite(*Client) bool
}

// leadTurn makes the client the author of this turn, with a reply that starts at mark.
func (cl *Client) leadTurn(mark resp.Mark) {
	cl.Out()
	written := cl.Engine.written
	i := slices.Index(written, cl)
	written[0], written[i] = cl, written[0]
	cl.began = min(cl.began, cl.taken+int64(mark))
}

// sendAfter puts the client's output of this turn behind that of other.
func (cl *Client) sendAfter(other *Client) {
	if other.sender == nil || other.ended || other.Produced() <= other.began {
		return
	}
	if !other.watched.Load() {
		other.offered = other.began
		other.watched.Store(true)
	}
	if len(cl.precedent) == cap(cl.precedent) { // a client that never reads must not pile them up
		cl.precedent = slices.DeleteFunc(cl.precedent, func(p precedence) bool { return p.other.ended || p.other.offered >= p.upTo })
		cl.precedent = slices.Grow(cl.precedent, len(cl.precedent))
	}
	if other.Unsent.Load() == 0 || other.sender.Expedite(other) {
		cl.precedent = append(cl.precedent, precedence{cl.began, other.Produced(), other})
	}
}

func (p precedence) met() bool {
	o := p.other
	return o.ended || o == o.Engine.Script.client || o.offered >= min(p.upTo, o.taken+int64(o.ready)) || !o.sender.Expedite(o)
}

// cleared returns how much of the ready output may be sent, and whether that is all. If not, the peer will be woken.
func (cl *Client) cleared() (n int, all bool) {
	for i, p := range cl.precedent {
		n = int(p.at - cl.taken)
		if held := n >= cl.ready && cl.holds > 0; held {
			cl.precedent = slices.Delete(cl.precedent, 0, i)
			return cl.ready, true
		}
		if o := p.other; !p.met() {
			if last := len(o.dependents) - 1; last < 0 || o.dependents[last] != cl {
				o.dependents = append(o.dependents, cl)
			}
			clear(cl.precedent[:i])
			cl.precedent = cl.precedent[i:]
			return max(0, min(n, cl.ready)), false
		}
	}
	clear(cl.precedent)
	if cl.precedent = cl.precedent[:0]; cap(cl.precedent) > keptPrecedences {
		cl.precedent = nil
	}
	return cl.ready, true
}

const keptPrecedences = 1024

// Offered tells the engine that the transport has written what it last took, or as much as there was room for.
// It takes the lock itself, if anybody may be waiting.
func (cl *Client) Offered() {
	if cl.watched.Load() {
		cl.Engine.mu.Lock()
		defer cl.Engine.mu.Unlock()
		if cl.offered = max(cl.offered, cl.taken); cl.offered >= cl.Produced() {
			cl.watched.Store(false)
		}
		cl.wakeDependents()
	}
}

// Recheck has those that wait for the client's output ask its Sender again. It takes the lock itself.
func (cl *Client) Recheck() {
	cl.Engine.mu.Lock()
	defer cl.Engine.mu.Unlock()
	cl.wakeDependents()
}

func (cl *Client) wakeDependents() {
	for _, dependent := range cl.dependents {
		dependent.Peer.Wake()
	}
	clear(cl.dependents)
	cl.dependents = cl.dependents[:0]
}
