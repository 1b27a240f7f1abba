//go:build !understudy_portable

package transport

import (
	"errors"
	"os"
	"runtime"
	"sync"
	"syscall"
)

// A loop serves every plain socket from one goroutine, with one read and one write for each
// batch of requests; a goroutine for each socket would add a failed read and two switches.
// It alone reads, writes and closes the descriptors. When idle it parks in Go's own poller, so it holds no thread.
type loop struct {
	transport *Transport
	start     func() // runs the loop on a new goroutine
	epoll     int
	gate      int      // a second epoll, which holds the first only while the loop is parked
	file      *os.File // gate, for parking on
	bell      int      // an eventfd, rung to end a wait
	sockets   map[int32]*socket
	input     []byte
	spare     []byte          // the last reply buffer, to give back
	vectors   []syscall.Iovec // spare
	events    [128]syscall.EpollEvent

	mu      sync.Mutex
	woken   []*socket
	waiting bool
	stopped bool
}

const (
	firstInput = 4 << 10
	maxInput   = 256 << 10
)

func newLoop(t *Transport) (*loop, error) {
	l := &loop{transport: t, sockets: map[int32]*socket{}, input: make([]byte, firstInput)}
	var errs [3]error
	l.epoll, errs[0] = syscall.EpollCreate1(syscall.EPOLL_CLOEXEC)
	l.gate, errs[1] = syscall.EpollCreate1(syscall.EPOLL_CLOEXEC)
	l.bell, errs[2] = newEventfd()
	err := errors.Join(errs[:]...)
	if err == nil {
		err = errors.Join(l.watch(syscall.EPOLL_CTL_ADD, l.bell, syscall.EPOLLIN), l.setGate(syscall.EPOLL_CTL_ADD, 0), syscall.SetNonblock(l.gate, true))
	}
	if err != nil {
		for i, fd := range [...]int{l.epoll, l.gate, l.bell} {
			if errs[i] == nil {
				_ = syscall.Close(fd)
			}
		}
		return nil, err
	}
	l.file = os.NewFile(uintptr(l.gate), "epoll")
	return l, nil
}

// setGate lets one of these events through to Go's poller. It must stay shut unless the loop is about to park:
// only parking shuts it again, and until then each event would wake a thread for nothing.
func (l *loop) setGate(op int, events uint32) error {
	return syscall.EpollCtl(l.gate, op, l.epoll, &syscall.EpollEvent{Events: events | syscall.EPOLLONESHOT})
}

func (l *loop) watch(op, fd int, events uint32) error {
	return syscall.EpollCtl(l.epoll, op, fd, &syscall.EpollEvent{Events: events, Fd: int32(fd)})
}

// wake has the loop look at s. It reports false if the loop has stopped.
func (l *loop) wake(s *socket) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !s.woken && !l.stopped {
		s.woken, l.woken = true, append(l.woken, s)
		l.ring()
	}
	return !l.stopped
}

func (l *loop) ring() {
	if l.waiting {
		l.waiting = false
		_, _ = syscall.Write(l.bell, []byte{1, 0, 0, 0, 0, 0, 0, 0}) // fails only if it is already ringing
	}
}

func (l *loop) stop() {
	if l != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.stopped = true
		l.ring()
	}
}

func (l *loop) run() {
	parker, _ := l.file.SyscallConn() // fails only for a nil file
	passed := func(uintptr) bool {
		n, _ := syscall.EpollWait(l.gate, l.events[:1], 0)
		return n > 0
	}
	var batch []*socket
	for alone := true; ; {
		if alone = alone && runtime.GOMAXPROCS(0) == 1; alone {
			runtime.Gosched() // timers and saves have no other processor to run on
		}
		if batch = l.attend(batch); l.ended() {
			break
		}
		ready := l.linger(alone)
		if ready == 0 {
			if l.setGate(syscall.EPOLL_CTL_MOD, syscall.EPOLLIN) == nil && parker.Read(passed) == nil {
				ready = l.poll(0)
			} else {
				ready = l.poll(-1) // Go's poller had no room for us
			}
		}
		l.mu.Lock()
		l.waiting = false
		l.mu.Unlock()
		for _, event := range l.events[:ready] {
			if s := l.sockets[event.Fd]; s != nil {
				if s.handle(event.Events) {
					return
				}
			} else if int(event.Fd) == l.bell {
				_, _ = syscall.Read(l.bell, l.input[:8])
			}
		}
	}
	for _, s := range l.sockets {
		s.close()
	}
	_ = errors.Join(l.file.Close(), syscall.Close(l.epoll), syscall.Close(l.bell))
}

// ended reports whether the loop has stopped with nothing left to attend to.
func (l *loop) ended() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.stopped && len(l.woken) == 0
}

// attend flushes woken sockets until there are none, and the loop can wait. Replies go out together, after all
// that was ready has been read: each write that finds its reader asleep costs a wake-up, the dearest part of it.
func (l *loop) attend(batch []*socket) []*socket {
	for {
		l.mu.Lock()
		batch, l.woken = l.woken, batch[:0]
		for _, s := range batch {
			s.woken = false
		}
		l.waiting = len(batch) == 0
		l.mu.Unlock()
		for i, s := range batch {
			s.attend()
			batch[i] = nil
		}
		if len(batch) == 0 {
			return batch
		}
	}
}

func (l *loop) poll(millis int) int {
	n, _ := syscall.EpollWait(l.epoll, l.events[:], millis) // an interruption is no events
	return max(n, 0)
}
