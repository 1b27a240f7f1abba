package transport

import (
	"crypto/tls"
	"net"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

const streamBuffer = 16 << 10

// A stream drives any net.Conn with two goroutines. Reading never waits for writing, so a client
// may send a pipeline of any length before it reads, and a blocked one is seen to disconnect.
type stream struct {
	endpoints
	signal
	conn   net.Conn
	raw    syscall.RawConn // the socket beneath conn, or nil
	client *engine.Client

	writingSince atomic.Int64 // when the write in progress began, in unix nanoseconds, or 0
	rechecking   atomic.Bool  // a timer will call Recheck
}

func (t *Transport) startStream(conn net.Conn) {
	s := &stream{endpoints: endpoints{conn.RemoteAddr(), conn.LocalAddr(), -1}, signal: newSignal(), conn: conn}
	if s.raw = rawSocket(conn); s.raw != nil {
		_ = s.raw.Control(func(fd uintptr) { s.descriptor = int(fd) }) // fails only once it is closed
	}
	t.mu.Lock()
	if t.closed {
		t.mu.Unlock()
		_ = conn.Close()
		return
	}
	if t.streams == nil {
		t.streams = map[*stream]struct{}{}
	}
	t.streams[s] = struct{}{}
	t.work.Add(1)
	t.mu.Unlock()

	s.client = t.engine.Connect(s, 0)
	t.work.Go(s.read)
	go func() {
		defer t.work.Done()
		s.write()
		s.client.Close()
		_ = conn.Close()
		t.mu.Lock()
		delete(t.streams, s)
		t.mu.Unlock()
	}()
}

func rawSocket(conn net.Conn) syscall.RawConn {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	if plain, ok := conn.(syscall.Conn); ok {
		if raw, err := plain.SyscallConn(); err == nil {
			return raw
		}
	}
	return nil
}

// greet completes a TLS handshake, and logs the client in if its certificate names a user.
func (s *stream) greet(conn *tls.Conn) {
	e := s.client.Engine
	if err := conn.Handshake(); err != nil {
		e.Log.Warningf("Error accepting a client connection: %v (addr=%v)", err, conn.RemoteAddr())
	} else if certs := conn.ConnectionState().PeerCertificates; len(certs) > 0 {
		acl.PresentCertificate(s.client, certs[0].Subject.CommonName)
	}
}

func (s *stream) read() {
	if conn, ok := s.conn.(*tls.Conn); ok {
		s.greet(conn)
	}
	buffer := make([]byte, streamBuffer)
	for {
		in := s.client.Room()
		if len(in) == 0 {
			in = buffer
		}
		n, err := s.conn.Read(in)
		if n > 0 {
			s.client.Feed(in[:n])
		}
		if err != nil {
			s.client.Hangup()
			return
		}
	}
}

func (s *stream) write() {
	var out resp.Outgoing
	var pieces, unsent net.Buffers
	for {
		var open bool
		if out, open = s.client.Take(out.Buffer); out.Len() > 0 {
			s.client.Unsent.Store(int64(out.Len()))
			pieces = slices.AppendSeq(pieces[:0], out.Pieces)
			unsent = pieces
			s.writingSince.Store(time.Now().UnixNano())
			if _, err := unsent.WriteTo(s.conn); err != nil {
				return
			}
			s.writingSince.Store(0)
			out.Sent(out.Len())
			s.client.Unsent.Store(0)
			s.client.Offered()
		} else if open {
			<-s.signal
		}
		if !open {
			return
		}
	}
}

func (s *stream) Wake() { s.raise() }

const (
	recheckEvery = time.Millisecond
	// stuckAfter is how long a write may take before it counts as waiting for its reader, where the system cannot tell.
	stuckAfter = 5 * time.Millisecond
)

// Expedite has to poll, since a write that waits for its reader does not say so.
func (s *stream) Expedite(client *engine.Client) bool {
	if s.stuck() {
		return false
	}
	if !s.rechecking.Swap(true) {
		time.AfterFunc(recheckEvery, func() {
			s.rechecking.Store(false)
			client.Recheck()
		})
	}
	return true
}

func (s *stream) stuck() bool {
	since := s.writingSince.Load()
	if since == 0 {
		return false
	}
	if s.raw != nil {
		if room, known := hasRoom(s.raw); known {
			return !room
		}
	}
	return time.Since(time.Unix(0, since)).Abs() > stuckAfter
}

// Abort lets the other end of a plain socket know before it returns. TLS would have to write, which may block.
func (s *stream) Abort() {
	switch conn := s.conn.(type) { // these fail if the other end has gone
	case *net.TCPConn:
		_ = conn.CloseWrite()
	case *net.UnixConn:
		_ = conn.CloseWrite()
	}
	_ = s.conn.SetDeadline(time.Unix(1, 0))
	s.raise()
}
