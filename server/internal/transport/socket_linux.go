//go:build !understudy_portable

package transport

import (
	"cmp"
	"net"
	"sync/atomic"
	"syscall"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// A socket is one connection of the loop.
type socket struct {
	endpoints
	loop   *loop
	fd     int            // -1 once closed
	client *engine.Client // nil until the loop has taken it on
	events uint32         // that epoll watches for
	unsent resp.Outgoing
	last   bool // close once unsent is written
	woken  bool // guarded by loop.mu
	// aborted is set under loop.mu, and before the descriptor is closed, so that Abort never meets another socket's.
	aborted atomic.Bool
}

// startSocket moves a plain socket from Go's poller to the loop, or reports false.
func (t *Transport) startSocket(conn net.Conn) bool {
	plain, ok := conn.(syscall.Conn)
	if !ok {
		return false
	}
	s := &socket{endpoints: endpoints{remote: conn.RemoteAddr(), local: conn.LocalAddr()}, loop: t.startLoop()}
	raw, err := plain.SyscallConn()
	if s.loop == nil || err != nil {
		return false
	}
	var dupErr error
	if err := raw.Control(func(fd uintptr) { s.fd, dupErr = duplicate(fd) }); cmp.Or(err, dupErr) != nil {
		return false // out of descriptors, and a stream needs no more
	}
	_ = conn.Close()
	s.descriptor = s.fd
	if s.Local() {
		// A system that defaults to BBR paces long replies, though loopback has no link to overrun. Reno is open to everyone.
		_ = syscall.SetsockoptString(s.fd, syscall.IPPROTO_TCP, syscall.TCP_CONGESTION, "reno") // a Unix socket refuses
	}
	if !s.loop.wake(s) {
		_ = syscall.Close(s.fd)
	}
	return true
}

func (t *Transport) startLoop() *loop {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.loop == nil && !t.closed {
		if l, err := newLoop(t); err == nil {
			t.loop = l
			l.start = func() { t.work.Go(l.run) }
			l.start()
		}
	}
	return t.loop
}

func (s *socket) Wake() { s.loop.wake(s) }

func (s *socket) Expedite(client *engine.Client) bool { return client.Unsent.Load() == 0 }

// Abort lets the other end know before it returns, since whoever dropped this client is about to be told that it has gone.
func (s *socket) Abort() {
	s.loop.mu.Lock()
	if !s.aborted.Swap(true) {
		_ = syscall.Shutdown(s.descriptor, syscall.SHUT_WR) // fails if the other end has gone
	}
	s.loop.mu.Unlock()
	s.loop.wake(s)
}

func (s *socket) attend() {
	l := s.loop
	switch {
	case s.fd < 0:
	case s.client == nil:
		s.events, l.sockets[int32(s.fd)] = syscall.EPOLLIN, s
		s.client = l.transport.engine.Connect(s, 0)
		if l.watch(syscall.EPOLL_CTL_ADD, s.fd, s.events) != nil {
			s.close()
		}
	case s.aborted.Load():
		s.close()
	case s.unsent.Len() == 0:
		s.flush()
	}
}

// handle reports whether a script has kept this goroutine so long that another is now the loop.
func (s *socket) handle(events uint32) (relieved bool) {
	if s.events&syscall.EPOLLIN != 0 && events&^syscall.EPOLLOUT != 0 {
		if s.read() {
			return true
		}
		if s.client.Bulky() {
			s.attend()
		}
	} else if events&(syscall.EPOLLERR|syscall.EPOLLHUP) != 0 {
		s.close()
	}
	if events&syscall.EPOLLOUT != 0 && s.fd >= 0 {
		s.flush()
	}
	return false
}

func (s *socket) read() (relieved bool) {
	l := s.loop
	input := s.client.Room()
	if len(input) == 0 {
		input = l.input
	}
	n, errno := transfer(trapRecvfrom, s.fd, input)
	switch {
	case n > 0:
		if n == len(l.input) && n < maxInput {
			l.input = make([]byte, 4*n)
		}
		return s.client.FeedFromLoop(input[:n], l.start)
	case errno == 0:
		s.client.Hangup()
		s.expect(s.events &^ syscall.EPOLLIN)
	case errno != syscall.EAGAIN:
		s.close()
	}
	return false
}

// flush writes until the engine has nothing more, or the kernel has no room.
func (s *socket) flush() {
	l := s.loop
	for again := true; again && s.fd >= 0; {
		// Wakes are ignored while a write is unfinished, so look again after it.
		if again = s.unsent.Len() > 0; !again {
			var open bool
			s.unsent, open = s.client.Take(l.spare)
			s.last, l.spare = !open, nil
		}
		if s.unsent.Len() > 0 {
			if errno := l.send(s.fd, &s.unsent); errno != 0 && errno != syscall.EAGAIN {
				s.close()
				return
			}
			if s.unsent.Len() > 0 || again {
				s.client.Unsent.Store(int64(s.unsent.Len()))
			}
			if s.client.Offered(); s.unsent.Len() > 0 {
				s.expect(s.events | syscall.EPOLLOUT)
				return
			}
		}
		if done := s.unsent.Buffer; cap(done) <= 16*maxInput {
			l.spare = done
		} else {
			resp.Recycle(done)
		}
		if s.unsent = (resp.Outgoing{}); s.last {
			s.close()
		}
	}
	s.expect(s.events &^ syscall.EPOLLOUT)
}

func (s *socket) expect(events uint32) {
	if events != s.events && s.fd >= 0 {
		if s.events = events; s.loop.watch(syscall.EPOLL_CTL_MOD, s.fd, events) != nil {
			s.close()
		}
	}
}

func (s *socket) close() {
	if s.fd < 0 {
		return
	}
	s.loop.mu.Lock()
	s.aborted.Store(true)
	s.loop.mu.Unlock()
	// Closing alone would not do: a child process that is being started holds a copy of the descriptor.
	_ = s.loop.watch(syscall.EPOLL_CTL_DEL, s.fd, 0)
	_ = syscall.Close(s.fd)
	delete(s.loop.sockets, int32(s.fd))
	s.fd, s.unsent = -1, resp.Outgoing{}
	s.client.Close()
}
