package engine

import (
	"sync/atomic"
	"time"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/resp"
)

const (
	smallOutput = 64 << 10 // checked against its limits once a turn, not once a command
	pooledBytes = 4 << 20
)

// output is a client's unsent replies. The engine appends, and the transport takes the
// first ready bytes whenever it can write, so a slow reader holds up nobody.
type output struct {
	out       resp.Writer
	pushes    *resp.Writer // messages that wait for the end of the running command's reply
	ready     int          // an offset in out.Buffer
	taken     int64        // the sum of those that have been taken
	holds     int
	bulky     atomic.Bool
	watched   atomic.Bool   // another client's reply may wait for this output
	charge    int           // its part of budget.unsent
	sending   int           // the size of the buffer that the transport took last
	written   bool          // it is in Engine.written
	overSince time.Duration // when it passed its soft limit, or 0
	order
}

// A bufferPool lends buffers to the clients that have something to send, so that an
// idle one holds none and a busy server reuses the few that are in its cache.
type bufferPool struct {
	pushes *sparePushes
	free   [][]byte
	bytes  int
}

func (p *bufferPool) get() []byte {
	if len(p.free) == 0 {
		return nil
	}
	last := len(p.free) - 1
	b := p.free[last]
	p.free[last], p.free = nil, p.free[:last]
	p.bytes -= cap(b)
	return b
}

func (p *bufferPool) put(b []byte) {
	if cap(b) > 0 && p.bytes+cap(b) <= pooledBytes {
		p.free = append(p.free, b[:0])
		p.bytes += cap(b)
	} else {
		resp.Recycle(b)
	}
}

// Out returns the writer of the client's replies, to be sent at the end of the turn.
func (cl *Client) Out() *resp.Writer {
	if !cl.written {
		cl.startWriting()
	}
	return &cl.out
}

// Not inlined, so that its caller stays small; docs/architecture.md has the measurement.
//
//go:noinline
func (cl *Client) startWriting() {
	e := cl.Engine
	cl.written, cl.began = true, cl.Produced()
	e.written = append(e.written, cl)
	if cl.out.Buffer == nil {
		cl.out.Buffer = e.buffers.get()
	}
}

// Push returns the writer for a message that answers no request. It is sent even under
// CLIENT REPLY OFF, and never lands inside the reply to the client's own running command.
func (cl *Client) Push() *resp.Writer {
	if e := cl.Engine; cl != e.current && cl != e.Script.client && cl.out.Tape == nil {
		return cl.Out()
	}
	if cl.pushes == nil {
		cl.pushes = cl.Engine.newPushes(cl)
	}
	cl.pushes.RESP3 = cl.out.RESP3
	return cl.pushes
}

// Pushed holds the messages that are to follow the running command's reply. It is nil if there are none.
func (cl *Client) Pushed() *resp.Writer { return cl.pushes }

// newPushes makes no garbage for the few messages that most commands send their own client, as SUBSCRIBE does.
func (e *Engine) newPushes(cl *Client) *resp.Writer {
	if cl != e.current || e.Script.phase != idle || cl.out.Tape != nil {
		return &resp.Writer{Budget: cl}
	}
	if e.buffers.pushes == nil {
		e.buffers.pushes = new(sparePushes)
	}
	spare := e.buffers.pushes
	spare.Writer = resp.Writer{Buffer: spare.room[:0], Budget: cl}
	return &spare.Writer
}

type sparePushes struct {
	resp.Writer
	room [256]byte
}

// PushEncoded is Push for a message that is encoded as an array, once for many subscribers.
// A client that it would take past limit is dropped before anything is copied for it.
func (cl *Client) PushEncoded(message []byte, limit int) {
	w := cl.Push()
	start := len(w.Buffer)
	if start+len(message) >= limit || !w.Fits(len(message)) {
		w.Overflowed = true
		cl.checkOutput()
	} else if w.Buffer = append(w.Buffer, message...); w.RESP3 {
		w.Buffer[start] = '>'
	}
}

// HasConnection reports whether messages can reach the client, as they cannot a Session.
func (cl *Client) HasConnection() bool { return cl.out.Tape == nil }

// RESP3 reports whether the client speaks RESP3.
func (cl *Client) RESP3() bool { return cl.out.RESP3 }

// Buffered is the size of the replies that have not been sent.
func (cl *Client) Buffered() int { return cl.out.Bytes() + int(cl.Unsent.Load()) }

func (cl *Client) discardReply(mark resp.Mark) {
	// CLIENT REPLY ON and RESET answer, although replies were off when they began.
	if cl.Flags&(ReplyOff|ReplySkip|Silent) != 0 || cl.call.Command == nil || cl.call.Command.Flags&Unmutes == 0 {
		cl.out.Rewind(mark)
	}
}

func (cl *Client) afterReply() {
	if cl.pushes != nil && cl.out.Tape == nil {
		cl.out.Buffer = append(cl.out.Buffer, cl.pushes.Buffer...)
		cl.out.Overflowed = cl.out.Overflowed || cl.pushes.Overflowed
	}
	cl.pushes = nil
	if cl.Flags&doomed != 0 {
		cl.Kill()
	} else {
		cl.checkOutput()
	}
}

// checkOutput ends a client that is past client-output-buffer-limit, or past our own limit.
func (cl *Client) checkOutput() {
	e := cl.Engine
	limit := e.Config.ClientOutputBufferLimit[config.ClassNormal]
	if cl.Flags&Replica != 0 {
		limit = e.Config.ClientOutputBufferLimit[config.ClassReplica]
	} else if cl.Flags&Subscribed != 0 {
		limit = e.Config.ClientOutputBufferLimit[config.ClassPubsub]
	}
	size := int64(cl.Buffered())
	over := cl.out.Overflowed || limit.Hard > 0 && size >= limit.Hard || !cl.out.Fits(0)
	if limit.Soft == 0 || size < limit.Soft {
		cl.overSince = 0
	} else if cl.overSince == 0 {
		cl.overSince = max(e.Clock.uptime, 1)
	} else if (e.Clock.uptime - cl.overSince).Truncate(time.Second) > limit.SoftSeconds.Duration() {
		over = true
	}
	if over {
		cl.overflow()
	}
}

func (cl *Client) overflow() {
	if e := cl.Engine; !cl.ended && cl.Flags&doomed == 0 {
		e.Log.Warningf("Client id=%d closed for overcoming of output buffer limits.", cl.ID)
		e.Stats.OutputLimitKills++
		cl.Kill()
	}
}

func (cl *Client) dropOutput() {
	cl.out.Cut(len(cl.out.Buffer))
	cl.pushes, cl.ready, cl.holds, cl.precedent = nil, 0, 0, nil
	cl.wakeDependents()
}

// Hold keeps back all that has not been released to the transport, until a matching Unhold.
func (cl *Client) Hold() { cl.holds++ }

// Produced marks how far the client's output has come.
func (cl *Client) Produced() int64 { return cl.taken + int64(len(cl.out.Buffer)) }

// ReleaseTo lets through the output up to an earlier Produced, if the caller's Hold is the only one.
func (cl *Client) ReleaseTo(produced int64) {
	if n := int(produced - cl.taken); cl.holds == 1 && n > cl.ready && !cl.ended {
		cl.ready = n
		cl.Peer.Wake()
	}
}

// Unhold undoes one Hold.
func (cl *Client) Unhold() {
	if cl.holds > 0 {
		// What has been through Durability.Replying is ready now, even if a new hold comes in this turn.
		if cl.holds--; cl.holds == 0 && !cl.written && cl != cl.Engine.Script.client {
			cl.ready = len(cl.out.Buffer)
		}
		cl.Out()
	}
}

// publish releases the turn's output. The first client in the list is the one whose request began the
// turn, if any did, and so it goes last. Hooks may add to the list meanwhile.
func (e *Engine) publish() {
	for next := 0; next < len(e.written); {
		author, at := e.written[next], next
		for next++; next < len(e.written); next++ {
			other := e.written[next]
			if other != e.Script.client && author.Peer != nil {
				author.sendAfter(other)
			}
			e.publishAt(next)
		}
		e.publishAt(at)
	}
	e.written = e.written[:0]
}

func (e *Engine) publishAt(i int) {
	cl := e.written[i]
	if cl != e.Script.client {
		cl.publish()
	}
	cl.written, e.written[i] = false, nil
}

func (cl *Client) publish() {
	if len(cl.out.Buffer) > cl.ready || cl.out.Overflowed {
		cl.checkOutput()
		if d := cl.Engine.Durability; d != nil {
			d.Replying(cl)
		}
	}
	if cl.holds == 0 {
		if cl.ready = len(cl.out.Buffer); cl.ready > smallOutput/2 {
			cl.bulky.Store(true)
		}
		if cl.Flags&Closing != 0 {
			cl.release()
			cl.wakeDependents()
		}
	}
	if cl.Peer != nil && (cl.ready > 0 || cl.ended || cl.out.Tape != nil && !cl.Blocked()) {
		cl.Peer.Wake()
	}
}

// Bulky reports, once, that much is ready to send, and had better go while it is in the cache. It needs no lock.
func (cl *Client) Bulky() bool { return cl.bulky.Load() && cl.bulky.Swap(false) }

// Take returns the bytes that are ready to send, and false if the connection is to end
// after them. It takes the lock itself. The caller passes back a buffer that it is done with.
func (cl *Client) Take(done []byte) (out resp.Outgoing, open bool) {
	e := cl.Engine
	e.mu.Lock()
	e.buffers.put(done)
	n, all := cl.ready, true
	if len(cl.precedent) > 0 {
		n, all = cl.cleared()
	}
	if cl == e.Script.client {
		cl.wakeDependents()
	} else if n > 0 {
		out = cl.out.Cut(n)
		cl.taken += int64(n)
		cl.Sent += int64(out.Len())
		e.Stats.Writes++
		e.Stats.Sent += int64(out.Len())
		cl.ready, cl.sending = cl.ready-n, n
	}
	open = !cl.ended || !all
	durability := e.Durability
	e.mu.Unlock()
	if durability != nil && out.Len() > 0 {
		_ = e.beforeSending(durability, false) // only a Session can be told
	}
	return out, open
}

func (e *Engine) beforeSending(d Durability, mayWait bool) error {
	if d == nil {
		return nil
	}
	defer e.Contain("the append-only file")
	return d.Sending(mayWait)
}
