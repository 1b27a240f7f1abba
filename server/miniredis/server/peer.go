package server

import (
	"sync"

	understudy "github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// A Peer is a client's connection. What a [Hook] or [Cmd] writes to it is sent when that returns.
type Peer struct {
	Writer

	Resp3      bool   // the client speaks RESP3
	ClientName string // as CLIENT SETNAME gave
	Ctx        any    // for the test's own use

	// These need the engine's lock.
	client       *engine.Client
	seen         int64 // how many of the client's requests have been shown, or let by
	closed       bool
	onDisconnect []func()
}

// peerOf returns nil if the client has gone, or if this request was shown before the additions last changed.
func (s *Server) peerOf(r *understudy.Request) (p *Peer) {
	e := s.engine
	e.Inspect(func(bool) {
		cl := e.Client(r.Client)
		if cl == nil {
			return
		}
		if s.peers == nil {
			s.peers = map[*engine.Client]*Peer{}
			engine.SetHook(&e.Hooks.Cleared, hookName, s.disconnect)
		}
		known := s.peers[cl]
		if known == nil {
			known = &Peer{client: cl}
			s.peers[cl] = known
		}
		if known.seen <= cl.Requests {
			p, known.seen = known, cl.Requests+1
			p.Resp3, p.ClientName = r.Protocol == 3, r.Name
			p.write(func(w *resp.Writer) { w.RESP3 = p.Resp3 })
		}
	})
	return p
}

func (s *Server) disconnect(cl *engine.Client) {
	if p := s.peers[cl]; p != nil && cl.Ended() {
		delete(s.peers, cl)
		p.closed = true
		for _, f := range p.onDisconnect {
			go f()
		}
	}
}

func (c *Peer) inspect(f func()) { c.client.Engine.Inspect(func(bool) { f() }) }

// OnDisconnect has f called when the connection ends.
func (c *Peer) OnDisconnect(f func()) {
	c.inspect(func() { c.onDisconnect = append(c.onDisconnect, f) })
}

// Close ends the connection once the present command has been dealt with, or at the next Flush.
func (c *Peer) Close() { c.inspect(func() { c.closed = true }) }

// Closed reports whether the connection has ended, or is to.
func (c *Peer) Closed() (closed bool) {
	c.inspect(func() { closed = c.closed })
	return closed
}

// Flush sends what has been written. Only a goroutine that writes outside a Hook or Cmd needs it.
func (c *Peer) Flush() {
	c.client.Engine.Do(func() {
		if cl, written := c.client, c.take(); !cl.Ended() {
			if cl.Out().Encoded(written); c.closed {
				cl.Quit()
			}
		}
	})
}

// Block keeps what f writes together, whatever other goroutines write.
func (c *Peer) Block(f func(*Writer)) {
	var block Writer
	c.write(func(w *resp.Writer) { block.out.RESP3 = w.RESP3 })
	f(&block)
	if c.WriteRaw(string(block.take())); block.flushed {
		c.Flush()
	}
}

// A Writer encodes replies in the client's protocol.
type Writer struct {
	mu      sync.Mutex // taken after the engine's lock
	out     resp.Writer
	flushed bool
}

// Flush has the replies sent when [Peer.Block] returns.
func (w *Writer) Flush() { w.flushed = true }

func (w *Writer) write(f func(*resp.Writer)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f(&w.out)
}

func (w *Writer) take() (written []byte) {
	w.write(func(w *resp.Writer) { written, w.Buffer = w.Buffer, nil })
	return written
}

// WriteOK writes the status OK.
func (w *Writer) WriteOK() { w.write(func(w *resp.Writer) { w.OK() }) }

// WriteInline writes a status.
func (w *Writer) WriteInline(s string) { w.write(func(w *resp.Writer) { w.Status(s) }) }

// WriteError writes an error, which should begin with its code.
func (w *Writer) WriteError(e string) { w.write(func(w *resp.Writer) { w.Error(e) }) }

// WriteBulk writes a string.
func (w *Writer) WriteBulk(s string) { w.write(func(w *resp.Writer) { w.Text(s) }) }

// WriteStrings writes an array of strings.
func (w *Writer) WriteStrings(strs []string) { w.write(func(w *resp.Writer) { w.Texts(strs...) }) }

// WriteInt writes an integer.
func (w *Writer) WriteInt(n int) { w.write(func(w *resp.Writer) { w.Int(n) }) }

// WriteFloat writes a double, which under RESP2 is a string.
func (w *Writer) WriteFloat(n float64) { w.write(func(w *resp.Writer) { w.Double(n) }) }

// WriteNull writes a null.
func (w *Writer) WriteNull() { w.write(func(w *resp.Writer) { w.Null() }) }

// WriteLen writes the head of an array.
func (w *Writer) WriteLen(n int) { w.write(func(w *resp.Writer) { w.Array(n) }) }

// WriteMapLen writes the head of a map of n pairs.
func (w *Writer) WriteMapLen(n int) { w.write(func(w *resp.Writer) { w.Map(n) }) }

// WriteSetLen writes the head of a set.
func (w *Writer) WriteSetLen(n int) { w.write(func(w *resp.Writer) { w.Set(n) }) }

// WritePushLen writes the head of a push message.
func (w *Writer) WritePushLen(n int) { w.write(func(w *resp.Writer) { w.Push(n) }) }

// WriteRaw writes bytes that are RESP already.
func (w *Writer) WriteRaw(s string) { w.write(func(w *resp.Writer) { w.Encoded([]byte(s)) }) }
