// Package transport carries bytes between connections and the engine's clients:
// sockets, and in-memory connections that need no goroutine.
package transport

import (
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// A Transport is all the listeners and sockets of one engine. It is safe for concurrent use.
type Transport struct {
	engine     *engine.Engine
	program    bool // the process is ours, so a thread may wait in the kernel
	standalone bool // and no other server needs its processor
	dialled    atomic.Uint32
	refusing   atomic.Bool
	work       sync.WaitGroup

	mu        sync.Mutex
	listeners map[net.Listener]struct{}
	streams   map[*stream]struct{}
	loop      *loop // made for the first socket
	closed    bool
}

// New returns a transport with no listeners.
func New(e *engine.Engine) *Transport {
	return &Transport{engine: e, program: e.Config.Standalone || e.Config.Throwaway, standalone: e.Config.Standalone}
}

// Serve accepts connections from l until either is closed.
func (t *Transport) Serve(l net.Listener) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		_ = l.Close()
		return
	}
	if t.listeners == nil {
		t.listeners = map[net.Listener]struct{}{}
	}
	t.listeners[l] = struct{}{}
	t.work.Go(func() { t.accept(l) })
}

// acceptRest is the pause after a failure such as running out of descriptors, which passes when a client leaves.
const acceptRest = 10 * time.Millisecond

func (t *Transport) accept(l net.Listener) {
	for failing := false; ; {
		conn, err := l.Accept()
		if errors.Is(err, net.ErrClosed) {
			t.mu.Lock()
			delete(t.listeners, l)
			t.mu.Unlock()
			return
		}
		if err == nil {
			t.Adopt(conn)
		} else {
			if !failing {
				t.engine.Log.Warningf("Accepting client connection: %v", err)
			}
			time.Sleep(acceptRest)
		}
		failing = err != nil
	}
}

// Adopt serves a connection that is already open. It must not be called with the engine's lock held.
func (t *Transport) Adopt(conn net.Conn) {
	if !t.startSocket(conn) {
		t.startStream(conn)
	}
}

// Refuse makes Dial fail, or work again.
func (t *Transport) Refuse(refusing bool) { t.refusing.Store(refusing) }

// Close closes every listener and socket, and waits for their goroutines.
func (t *Transport) Close() {
	t.Refuse(true)
	t.mu.Lock()
	t.closed = true
	for l := range t.listeners {
		_ = l.Close()
	}
	for s := range t.streams {
		s.Abort()
	}
	t.loop.stop()
	t.mu.Unlock()
	t.work.Wait()
}

// Reopen lets a transport that has closed serve and dial again.
func (t *Transport) Reopen() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		t.closed, t.loop = false, nil
	}
	t.Refuse(false)
}

// endpoints are the two addresses of a socket, and its descriptor.
type endpoints struct {
	remote, local net.Addr
	descriptor    int // only to show; the socket may have closed
}

func (e endpoints) Descriptor() int { return e.descriptor }

func (e endpoints) Addrs() (remote, local string) {
	if path, ok := e.local.(*net.UnixAddr); ok {
		return path.Name + ":0", path.Name + ":0"
	}
	return e.remote.String(), e.local.String()
}

func (e endpoints) Local() bool {
	remote, tcp := e.remote.(*net.TCPAddr)
	return !tcp || remote.IP.IsLoopback()
}

// A signal tells one goroutine to look again. Raising it never blocks, and raising it twice is raising it once.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
