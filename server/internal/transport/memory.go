package transport

import (
	"io"
	"math"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// memoryConn is the user's end of an in-memory connection. There is no other end and no
// goroutine: Write runs the commands, and Read takes their replies from the engine.
type memoryConn struct {
	client *engine.Client
	signal
	local, remote net.TCPAddr
	opened        time.Time
	closed        atomic.Bool
	aborted       atomic.Bool

	// Deadlines are durations since opened.
	readBy, writeBy atomic.Int64

	writing sync.Mutex
	reading sync.Mutex
	unread  resp.Outgoing
}

// firstMemoryPort is where the made-up client ports start. CLIENT LIST and CLIENT KILL need each connection to have its own.
const firstMemoryPort = 1024

// Dial opens an in-memory connection that claims to be to the given port.
func (t *Transport) Dial(port int) (net.Conn, error) {
	conn, _, err := t.DialClient(port)
	return conn, err
}

// DialClient is Dial, and also gives the connection's client.
func (t *Transport) DialClient(port int) (net.Conn, *engine.Client, error) {
	remote := net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port}
	err := t.engine.CheckBubble()
	if t.refusing.Load() {
		err = os.NewSyscallError("connect", syscall.ECONNREFUSED)
	}
	if err != nil {
		return nil, nil, &net.OpError{Op: "dial", Net: "tcp", Addr: &remote, Err: err}
	}
	n := t.dialled.Add(1)
	c := &memoryConn{signal: newSignal(), remote: remote, opened: time.Now()}
	c.local = net.TCPAddr{IP: net.IPv4(127, 1, byte(n>>23), byte(n>>15)), Port: firstMemoryPort + int(n&(1<<15-1))}
	c.readBy.Store(math.MaxInt64)
	c.writeBy.Store(math.MaxInt64)
	c.client = t.engine.Connect((*memoryPeer)(c), 0)
	return c, c.client, nil
}

// left is the time until a deadline, or the error that ends an operation now.
func (c *memoryConn) left(op string, deadline *atomic.Int64) (time.Duration, error) {
	left, age := time.Duration(deadline.Load()), time.Since(c.opened)
	if left != math.MaxInt64 {
		left -= age
	}
	switch {
	case c.closed.Load():
		return 0, c.failure(op, net.ErrClosed)
	case age < 0: // CheckBubble at no cost, since a bubble's clock starts in the year 2000
		return 0, c.failure(op, engine.ErrStartedOutside)
	case left <= 0:
		return 0, c.failure(op, os.ErrDeadlineExceeded)
	}
	return left, nil
}

func (c *memoryConn) failure(op string, err error) error {
	return &net.OpError{Op: op, Net: "memory", Source: &c.local, Addr: &c.remote, Err: err}
}

// Write succeeds even after the server has closed the connection, as it does on a socket; Read then says so.
func (c *memoryConn) Write(b []byte) (int, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if _, err := c.left("write", &c.writeBy); err != nil {
		return 0, err
	}
	c.client.Feed(b)
	return len(b), nil
}

func (c *memoryConn) Read(b []byte) (int, error) {
	c.reading.Lock()
	defer c.reading.Unlock()
	for {
		left, err := c.left("read", &c.readBy)
		if err != nil || len(b) == 0 {
			return 0, err
		}
		open := true
		fresh := c.unread.Len() == 0 || c.aborted.Load()
		if fresh {
			c.unread, open = c.client.Take(c.unread.Buffer)
		}
		if n := c.unread.Fill(b); n > 0 {
			if !fresh || c.unread.Len() > 0 {
				c.client.Unsent.Store(int64(c.unread.Len()))
			}
			return n, nil
		}
		if !open {
			return 0, io.EOF
		}
		c.await(left)
	}
}

func (c *memoryConn) await(left time.Duration) {
	if left == math.MaxInt64 {
		<-c.signal
		return
	}
	timer := time.NewTimer(left)
	defer timer.Stop()
	select {
	case <-c.signal:
	case <-timer.C:
	}
}

func (c *memoryConn) Close() error {
	if c.closed.Swap(true) {
		return c.failure("close", net.ErrClosed)
	}
	c.client.Close()
	c.raise()
	return nil
}

func (c *memoryConn) LocalAddr() net.Addr  { return &c.local }
func (c *memoryConn) RemoteAddr() net.Addr { return &c.remote }

func (c *memoryConn) SetDeadline(t time.Time) error {
	c.setDeadline(&c.writeBy, t)
	return c.SetReadDeadline(t)
}

func (c *memoryConn) SetReadDeadline(t time.Time) error {
	c.setDeadline(&c.readBy, t)
	c.raise()
	return nil
}

func (c *memoryConn) SetWriteDeadline(t time.Time) error {
	c.setDeadline(&c.writeBy, t)
	return nil
}

func (c *memoryConn) setDeadline(deadline *atomic.Int64, t time.Time) {
	if t.IsZero() {
		deadline.Store(math.MaxInt64)
	} else {
		deadline.Store(int64(max(t.Sub(c.opened), 0)))
	}
}

// memoryPeer is a memoryConn as the engine sees it.
type memoryPeer memoryConn

func (p *memoryPeer) Wake()       { p.raise() }
func (p *memoryPeer) Local() bool { return true }

func (p *memoryPeer) Abort() {
	p.aborted.Store(true)
	p.raise()
}

func (p *memoryPeer) Addrs() (remote, local string) { return p.local.String(), p.remote.String() }
